/* Faults as text, the rules of membership, and histories that no real library gives on demand. */
#include "tests/unit/unit.h"

#include "scenarios/faults/faults.h"
#include "scenarios/recovery/history.h"
#include "scenarios/scenario.h"
#include "support/json.h"
#include "support/memory.h"

TEST(a_fault_reads_back_as_it_was_written)
{
    cc_faults faults = {0};
    cc_text text = {0};
    cc_error err;

    assert_int_equal(cc_faults_parse(&faults, "SIGSTOP:for=1.25,at=during,rank=3,call=7+slow:rank=0", &err),
                     CC_OK);
    cc_fault_write(&faults.at[0], &text);
    cc_text_add(&text, " and ");
    cc_fault_write(&faults.at[1], &text);
    assert_string_equal(text.bytes, "stop:rank=3,call=7,when=during,for=1.25 and slow:rank=0,call=1,for=0.2");
    cc_text_free(&text);
}

TEST(the_root_follows_its_process)
{
    int before[] = {0, 1, 2, 3}, without_first[] = {1, 2, 3}, without_root[] = {0, 1, 3},
        replaced[] = {0, 1, 4, 3};

    assert_int_equal(cc_next_root((cc_members){before, 4}, 2, (cc_members){without_first, 3}), 1);
    assert_int_equal(cc_next_root((cc_members){before, 4}, 2, (cc_members){without_root, 3}), 0);
    assert_int_equal(cc_next_root((cc_members){before, 4}, 2, (cc_members){replaced, 4}), 2);
}

static bool keep_the_only_case(void *kept, const cc_scenario_case *s)
{
    assert_int_equal(((cc_scenario_case *)kept)->faults.count, 0);
    *(cc_scenario_case *)kept = *s;
    return true;
}

TEST(a_fault_case_takes_the_root_of_a_schedule_and_its_options_say_all)
{
    static const cc_capabilities schedule = {.collectives = CC_MEMBER(CC_REDUCE),
                                             .forms = CC_EVERYTHING,
                                             .types = CC_EVERYTHING,
                                             .ops = CC_EVERYTHING,
                                             .datatypes = CC_EVERYTHING,
                                             .layouts = CC_EVERYTHING,
                                             .only_size = 5,
                                             .only_root = 4};
    const cc_settings settings = {.patience = 1};
    const cc_selection selection = {.settings = &settings,
                                    .collectives = CC_MEMBER(CC_REDUCE),
                                    .ops = CC_MEMBER(cc_op_index(cc_op_named("user_sum"))),
                                    .injected = {{{CC_DROP, .rank = 1, .call = 2}}, 1}};
    json_t *record = json_object();
    cc_requirements requirements = {0};
    cc_scenario_case s = {0};

    cc_faults_cases(&selection, &schedule,
                    &(cc_case_sink){.take = keep_the_only_case, .context = &s, .scenario = CC_FAULTS});
    assert_int_equal(s.c.pattern.root, 4);
    assert_null(cc_flaw_of(&s));
    cc_inspect_case(&s, &settings, &schedule, &requirements, record);
    assert_string_equal(cc_text_string(&requirements.unsupported), "");
    assert_string_equal(cc_json_get_text(record, "options"),
                        "--np 5 --collective reduce --type f32 --count 1000 --op user_sum "
                        "--inject drop:rank=1,call=2");
    json_decref(record);
}

#define START                                                      \
    "[{'event':'view','generation':0,'members':[0,1,2],'step':0}," \
    "{'event':'fault','process':2,'index':0},{'event':'lost','process':2},"

/* Single quotes stand for double ones. */
static json_t *parse_events(const char *events)
{
    char *text = cc_copy_string(events);

    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';

    json_t *parsed = json_loads(text, 0, NULL);
    free(text);
    assert_non_null(parsed);
    return parsed;
}

/* The first invariant that the events break. */
static void assert_breaks(const char *invariant, const char *events)
{
    const cc_fault_case fault_case = {cc_plain_case(CC_ALLREDUCE, 3, 8), 2,
                                      .faults = {{{CC_KILL, 2, 1, CC_BEFORE, 0, false}}, 1}};
    const cc_settings settings = {.seed = 1, .patience = 1};
    json_t *parsed = parse_events(events);
    cc_finding_list findings = {0};

    cc_check_invariants(&(cc_history){&fault_case, &settings, parsed}, &findings);
    assert_string_equal(findings.count ? findings.at->invariant : "", invariant);
    cc_finding_list_free(&findings);
    json_decref(parsed);
}

TEST(each_invariant_has_a_history_that_breaks_it)
{
    assert_breaks("agreement", START "{'event':'ready','process':0,'round':1,'survivors':[0,1]},"
                                     "{'event':'ready','process':1,'round':1,'survivors':[0,1,2]}]");
    assert_breaks("agreement",
                  START "{'event':'ready','process':0,'round':1,'survivors':[0,1],'agreed_step':1}]");
    assert_breaks("exactly-once", START "{'event':'view','generation':1,'members':[0,1],'step':1}]");
    assert_breaks("no-rejoin", START "{'event':'view','generation':1,'members':[0,1,2],'step':0}]");
    assert_breaks("members", START "{'event':'view','generation':1,'members':[0],'step':0}]");
    assert_breaks("right-result", START "{'event':'rejected','process':0,'step':1,'finding':{}}]");
    assert_breaks("right-result", START "{'event':'completed','process':0,'step':1,'checksum':7}]");
    assert_breaks("only-victims-die", START "{'event':'lost','process':1}]");
    assert_breaks("only-victims-die", START "{'event':'garbled','process':1}]");
    assert_breaks("patience", START "{'event':'expelled','process':1}]");
    assert_breaks("teardown", START "{'event':'stuck','process':1}]");
    assert_breaks("finishes", START "{'event':'finished','process':0},{'event':'finished','process':1}]");
    assert_breaks("no-false-error", START "{'event':'view','generation':1,'members':[0,1],'step':0},"
                                          "{'event':'interrupted','generation':1,'process':0,'error':'x'}]");
}

TEST(each_recovery_has_its_own_cause_and_time)
{
    const cc_fault_case fault_case = {
        cc_plain_case(CC_ALLREDUCE, 3, 8), 7,
        .faults = {{{CC_STOP, .rank = 0, .call = 2}, {CC_DROP, .rank = 1, .call = 4}}, 2}};
    json_t *facts = json_object();
    /* The second fault is heard of after the output that it spoiled. */
    json_t *events =
        parse_events("[{'event':'view','generation':0,'time':0},"
                     "{'event':'fault','generation':0,'time':1,'index':0},"
                     "{'event':'expelled','generation':0,'time':3},"
                     "{'event':'view','generation':1,'time':4},{'event':'go','generation':1,'time':5},"
                     "{'event':'rejected','generation':1,'time':6,'finding':{'cause':'missing-rank'}},"
                     "{'event':'fault','generation':1,'time':6.5,'index':1},"
                     "{'event':'interrupted','generation':1,'time':7},"
                     "{'event':'view','generation':2,'time':8},{'event':'go','generation':2,'time':9}]");

    assert_null(cc_summarise_fault_case(&(cc_history){&fault_case, &(cc_settings){0}, events}, facts));

    const json_t *recoveries = json_object_get(facts, "recoveries");
    const json_t *stop = json_array_get(recoveries, 0), *drop = json_array_get(recoveries, 1);
    assert_true(json_is_null(json_object_get(stop, "detected_cause")));
    assert_string_equal(cc_json_get_text(drop, "detected_cause"), "missing-rank");
    assert_string_equal(cc_json_get_text(facts, "detected_cause"), "missing-rank");
    assert_true(cc_json_get_number(stop, "detect_seconds") == 2);
    assert_true(cc_json_get_number(drop, "detect_seconds") == 1);
    json_decref(events);
    json_decref(facts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_reads_back_as_it_was_written),
        cmocka_unit_test(the_root_follows_its_process),
        cmocka_unit_test(a_fault_case_takes_the_root_of_a_schedule_and_its_options_say_all),
        cmocka_unit_test(each_invariant_has_a_history_that_breaks_it),
        cmocka_unit_test(each_recovery_has_its_own_cause_and_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
