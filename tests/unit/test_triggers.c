/* Shrinks and measures generated bugs in a simulated library, which takes no ranks. */
#include "tests/unit/unit.h"

#include "harness/supervisor/bugs/find_bug.h"
#include "scenarios/matched/different_calls.h"
#include "support/clock.h"
#include "support/json.h"

enum { MOST_RANKS = 8, MOST_BUGS = 2 };

static const cc_capabilities everything = {
    CC_EVERYTHING, CC_EVERYTHING,           CC_EVERYTHING,          CC_EVERYTHING,           CC_EVERYTHING,
    CC_EVERYTHING, .idioms = CC_EVERYTHING, .comms = CC_EVERYTHING, .has_large_counts = true};
static const cc_settings settings = {.repeat = 2};
static const cc_exclusions nothing;
static const cc_variant_space space = {&everything, &settings, &nothing, CC_MEMBER(CC_PARAMETER_PLACEMENT),
                                       MOST_RANKS};

/* Zero allows everything. */
typedef struct {
    cc_set levels[CC_PARAMETER_COUNT]; /* the ranks are those of the communicator */
    size_t least_bytes, most_bytes, least_items, least_total_bytes;
    size_t multiple_of_items, remainder_of_items, no_multiple_of_bytes;
    bool no_multiple_of_ranks, last_root;
    const char *kind, *cause;
} planted;

static bool fires_on(const planted *bug, const cc_case *c, size_t ranks)
{
    const size_t count = c->pattern.count, bytes = count * cc_item_in(CC_IN_BYTES, c);

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++) {
        const size_t level =
            parameter == CC_PARAMETER_NP ? ranks : cc_level_of(&cc_whole_space, c, parameter);

        if (bug->levels[parameter] && !(bug->levels[parameter] & CC_MEMBER(level)))
            return false;
    }
    return count && bytes >= bug->least_bytes && (!bug->most_bytes || bytes <= bug->most_bytes) &&
           count >= bug->least_items && bytes * ranks >= bug->least_total_bytes &&
           (!bug->multiple_of_items || count % bug->multiple_of_items == bug->remainder_of_items) &&
           (!bug->no_multiple_of_bytes || bytes % bug->no_multiple_of_bytes) &&
           (!bug->no_multiple_of_ranks || count % ranks) &&
           (!bug->last_root || (size_t)c->pattern.root == ranks - 1);
}

static bool fires(const planted *bug, const cc_case *c)
{
    cc_case calls[CC_MOST_DIFFERENT_CALLS];
    const size_t count = cc_different_calls(c, calls), ranks = (size_t)c->pattern.size;

    for (size_t i = 0; i < count; i++)
        if (c->comm == CC_SPLIT
                ? fires_on(bug, &calls[i], ranks / 2) || fires_on(bug, &calls[i], (ranks + 1) / 2)
                : fires_on(bug, &calls[i], ranks))
            return true;
    return false;
}

typedef struct {
    planted bugs[MOST_BUGS];
    size_t count;
    cc_bug *found;
} library;

static json_t *record_of(const library *l, const cc_case *c)
{
    for (const planted *bug = l->bugs; bug < l->bugs + l->count; bug++)
        if (fires(bug, c))
            return json_pack("{ss ss s[s*] sI}", "verdict", "fail", "kind",
                             bug->kind ? bug->kind : "wrong-result", "causes", bug->cause, "bytes",
                             (json_int_t)cc_case_bytes(c));
    return json_pack("{ss}", "verdict", "pass");
}

static cc_scenario_case read_case(const char *id)
{
    cc_scenario_case s;
    cc_error err;

    if (cc_read_case(id, &s, &err) != CC_OK)
        fail_msg("%s: %s", id, err.message);
    return s;
}

static json_t *replay(void *l, const cc_replay *order)
{
    const cc_scenario_case s = read_case(cc_json_text_at(order->ids, 0));

    return record_of(l, &s.c);
}

static void ignore(void *context, cc_bug *bug, const cc_search *search, const json_t *record)
{
    (void)context, (void)bug, (void)search, (void)record;
}

/* As a run does with each case. */
static void meet(library *l, cc_scenario_case s)
{
    json_t *record = record_of(l, &s.c);
    cc_search search = {replay, l, &space, l->found, record, .end = cc_now() + 600};

    if (json_object_get(record, "kind") && !cc_bug_explaining(l->found, &s, record, false)) {
        assert_true(cc_make_recur(&search, &s, NULL).recurs);
        assert_non_null(cc_find_bug(&search, &l->found, &s, ignore, NULL));
    }
    cc_search_free(&search);
    json_decref(record);
}

static size_t count_found(const library *l)
{
    size_t count = 0;

    for (const cc_bug *bug = l->found; bug; bug = bug->next)
        count++;
    return count;
}

static bool is_explained(const library *l, const cc_scenario_case *s)
{
    for (const cc_bug *bug = l->found; bug; bug = bug->next)
        if (cc_trigger_explains(&bug->trigger, s))
            return true;
    return false;
}

static cc_set named(const cc_table *table, const char *name)
{
    return CC_MEMBER(cc_table_index(table, name));
}

static planted in_reduce(void)
{
    return (planted){.levels[CC_PARAMETER_COLLECTIVE] = CC_MEMBER(CC_REDUCE)};
}

/* It returns the sentence, which the caller frees. */
static char *measured(planted bug, const char *id, const char *minimal)
{
    library l = {{bug}, 1, NULL};

    meet(&l, read_case(id));
    assert_int_equal(count_found(&l), 1);

    char *found = cc_id_of(&l.found->trigger.minimal), *sentence = cc_trigger_sentence(&l.found->trigger);
    assert_string_equal(found, minimal);
    free(found);
    cc_bugs_free(l.found);
    return sentence;
}

static void assert_needs(planted bug, const char *id, const char *minimal, const char *needs)
{
    char *sentence = measured(bug, id, minimal);

    sentence[strcspn(sentence, ";")] = '\0';
    assert_string_equal(sentence, needs);
    free(sentence);
}

#define ODD_REDUCE \
    "matched/reduce/np7/u16/max/n40320/random/root6/nonblocking/inplace/comm=rotated/misaligned"

TEST(every_parameter_is_shrunk_and_varied)
{
    planted bug = in_reduce();

    bug.levels[CC_PARAMETER_IN_PLACE] = CC_MEMBER(true);
    bug.levels[CC_PARAMETER_ROOT] = ~CC_MEMBER(0);
    bug.least_bytes = 2052;

    char *sentence = measured(bug, ODD_REDUCE, "matched/reduce/np2/f32/sum/n513/witness/root1/inplace");
    assert_contains(sentence, "needs reduce, in place, root not 0, 2,052 bytes or more; any form, ");
    assert_contains(sentence, "any type, any op, any shape, any alignment, any communicator, 2 to 8 ranks");
    free(sentence);
}

TEST(sizes_get_their_units_and_remainders)
{
    planted bug = in_reduce();

    bug.least_items = 1000;
    assert_needs(bug, ODD_REDUCE, "matched/reduce/np1/f32/sum/n1000/witness/root0",
                 "needs reduce, 1,000 items or more");
    bug.no_multiple_of_ranks = true;
    assert_needs(bug, "matched/reduce/np7/u16/max/n40321/random/root6",
                 "matched/reduce/np2/f32/sum/n1001/witness/root0",
                 "needs reduce, 1,001 items or more, no multiple of the ranks as count, 2 ranks or more "
                 "(tried up to 8)");
    bug = in_reduce();
    bug.least_bytes = 65537, bug.no_multiple_of_bytes = 8192;
    assert_needs(bug, ODD_REDUCE, "matched/reduce/np1/f32/sum/n16385/witness/root0",
                 "needs reduce, 65,537 bytes or more, no multiple of 8,192 bytes");
    bug = in_reduce();
    bug.least_bytes = 70001, bug.most_bytes = 100002;
    assert_needs(bug, ODD_REDUCE, "matched/reduce/np1/f32/sum/n17501/witness/root0",
                 "needs reduce, 70,001 bytes or more, 100,002 bytes or less");
    bug = in_reduce();
    bug.least_items = 100, bug.multiple_of_items = 24;
    assert_needs(bug, ODD_REDUCE, "matched/reduce/np1/f32/sum/n120/witness/root0",
                 "needs reduce, 120 items or more, a multiple of 24 items");
    bug = in_reduce();
    bug.least_items = 100000, bug.multiple_of_items = 384, bug.remainder_of_items = 383;
    assert_needs(bug, "matched/reduce/np3/f32/sum/n192383/random/root0",
                 "matched/reduce/np1/f32/sum/n100223/witness/root0",
                 "needs reduce, 100,223 items or more, a count of 383 modulo 384");
    bug = in_reduce();
    bug.least_items = 77777, bug.most_bytes = 4 * 77777,
    bug.levels[CC_PARAMETER_TYPE] = named(&cc_types, "f32");
    assert_needs(bug, "matched/reduce/np3/f32/sum/n77777/random/root0",
                 "matched/reduce/np1/f32/sum/n77777/witness/root0",
                 "needs reduce, 311,108 bytes exactly, type f32");
    bug = in_reduce();
    bug.least_total_bytes = 48000, bug.last_root = true;
    assert_needs(bug, ODD_REDUCE, "matched/reduce/np1/f32/sum/n12000/witness/root0",
                 "needs reduce, the last rank as root, 48,000 bytes over all ranks or more");
}

TEST(a_level_that_needs_another_is_not_blamed)
{
    planted bug = in_reduce();

    bug.levels[CC_PARAMETER_OP] = named(&cc_ops, "max");
    assert_needs(bug, ODD_REDUCE, "matched/reduce/np1/f32/max/n1/witness/root0", "needs reduce, op max");
    bug = in_reduce();
    bug.levels[CC_PARAMETER_TYPE] = named(&cc_types, "u16");
    assert_needs(bug, ODD_REDUCE, "matched/reduce/np1/u16/sum/n1/witness/root0", "needs reduce, type u16");
}

/* Of the ops, only sum and min are judged, as if there were no time for more. */
static json_t *replay_sum_and_min(void *context, const cc_replay *order)
{
    const cc_scenario_case s = read_case(cc_json_text_at(order->ids, 0));
    const bool is_max = strstr(cc_json_text_at(order->ids, 0), "/max/");
    const bool is_sum = strstr(cc_json_text_at(order->ids, 0), "/sum/");
    library l = {{in_reduce()}, 1, NULL};

    (void)context;
    l.bugs[0].levels[CC_PARAMETER_OP] = named(&cc_ops, "min") | named(&cc_ops, "max");
    return is_sum || (!is_max && fires(l.bugs, &s.c)) ? record_of(&l, &s.c) : NULL;
}

TEST(a_trigger_that_was_cut_short_allows_the_op_of_its_first_failure)
{
    const cc_scenario_case s = read_case("matched/reduce/np1/f32/max/n1/witness/root0");
    json_t *record = record_of(&(library){{in_reduce()}, 1, NULL}, &s.c);
    cc_search search = {replay_sum_and_min, NULL, &space, NULL, record, .end = cc_now() + 600};
    cc_bug *found = NULL;

    assert_non_null(cc_find_bug(&search, &found, &s, ignore, NULL));

    char *sentence = cc_trigger_sentence(&found->trigger);
    assert_contains(sentence, "op min or max or perhaps others (3 of ");
    free(sentence);
    cc_bugs_free(found);
    cc_search_free(&search);
    json_decref(record);
}

TEST(the_conditions_for_an_entry_leave_out_a_root_that_passed)
{
    library l = {{in_reduce()}, 1, NULL};

    l.bugs[0].last_root = true;
    meet(&l, read_case(ODD_REDUCE));

    json_t *trigger = cc_trigger_to_json(&l.found->trigger);
    char *when = json_dumps(json_object_get(trigger, "when"), JSON_COMPACT);
    assert_string_equal(when,
                        "[{\"collective\":[\"reduce\"],\"root\":[{\"from\":1}],\"bytes\":[{\"from\":1}]},"
                        "{\"collective\":[\"reduce\"],\"bytes\":[{\"from\":1}],\"smallest_comm\":[1]}]");
    free(when);
    json_decref(trigger);
    cc_bugs_free(l.found);
}

TEST(the_conditions_for_an_entry_have_the_idioms_and_the_total_size)
{
    library l = {{in_reduce()}, 1, NULL};

    l.bugs[0].levels[CC_PARAMETER_IDIOM] = ~CC_MEMBER(CC_NULL_BUFFERS);
    l.bugs[0].least_total_bytes = 48000;
    meet(&l, read_case(ODD_REDUCE));

    json_t *trigger = cc_trigger_to_json(&l.found->trigger);
    const json_t *when = json_array_get(json_object_get(trigger, "when"), 0),
                 *idioms = json_object_get(when, "idiom");
    assert_true(cc_json_lists(idioms, "none") && cc_json_lists(idioms, "ignored_junk"));
    assert_false(cc_json_lists(idioms, "null_buffers"));
    assert_in_range(cc_json_get_integer(json_array_get(json_object_get(when, "total_bytes"), 0), "from"),
                    47997, 48000);
    json_decref(trigger);
    cc_bugs_free(l.found);
}

static cc_scenario_case random_case(uint64_t *seed, cc_collective collective)
{
    cc_scenario_case s = {.c = cc_plain_case(collective, 1 + (int)(next_random(seed) % MOST_RANKS), 1)};

    for (cc_parameter_row parameter = CC_PARAMETER_IDIOM; parameter < CC_PARAMETER_COUNT; parameter++) {
        if (parameter == CC_PARAMETER_NP || parameter == CC_PARAMETER_SIZE ||
            (parameter == CC_PARAMETER_IDIOM && next_random(seed) % 4))
            continue;

        cc_numbers levels = cc_levels_to_try(&space, &s, parameter);
        cc_scenario_case other = s;
        if (cc_vary(&space, &other, parameter, levels.at[next_random(seed) % levels.count], NULL))
            s = other;
        free(levels.at);
    }

    const cc_scenario_case sized =
        cc_resized(&s, s.c.pattern.size, 1 + next_random(seed) % (CC_MEMBER(next_random(seed) % 18)));
    return cc_is_in_space(&space, &sized) ? sized : s;
}

/* With a few of the conditions that this case meets. */
static planted bug_around(uint64_t *seed, const cc_case *c, int conditions)
{
    static const cc_parameter_row rows[] = {
        CC_PARAMETER_FORM, CC_PARAMETER_IN_PLACE, CC_PARAMETER_TYPE, CC_PARAMETER_MISALIGNED, CC_PARAMETER_OP,
        CC_PARAMETER_NP,   CC_PARAMETER_ROOT,     CC_PARAMETER_SIZE, CC_PARAMETER_SIZE};
    const size_t bytes = c->pattern.count * cc_item_in(CC_IN_BYTES, c);
    planted bug = {.levels[CC_PARAMETER_COLLECTIVE] = CC_MEMBER(c->pattern.collective)};

    while (conditions--) {
        const cc_parameter_row row = rows[next_random(seed) % CC_COUNT_OF(rows)];
        const size_t level = row == CC_PARAMETER_SIZE ? 0 : cc_level_of(&cc_whole_space, c, row);

        if (row == CC_PARAMETER_SIZE && next_random(seed) % 3)
            bug.least_bytes = bytes - next_random(seed) % (bytes / 2 + 1);
        else if (row == CC_PARAMETER_SIZE)
            bug.most_bytes = 2 * bytes + next_random(seed) % 64 + 64;
        else if (row == CC_PARAMETER_NP)
            bug.levels[row] = CC_EVERYTHING << cc_min_size((size_t)cc_smallest_comm(c), 4);
        else if (row == CC_PARAMETER_ROOT && cc_has_parameter(c, row))
            bug.levels[row] = level ? ~CC_MEMBER(0) : CC_MEMBER(0);
        else if (cc_has_parameter(c, row))
            bug.levels[row] = CC_MEMBER(level);
    }
    return bug;
}

static void describe_and_fail(const library *l, const cc_scenario_case *s, const char *problem)
{
    for (const cc_bug *bug = l->found; bug; bug = bug->next)
        print_message("%s: %s\n", cc_id_of(&bug->trigger.minimal), cc_trigger_sentence(&bug->trigger));
    fail_msg("%s: %s", cc_id_of(s), problem);
}

TEST(a_generated_bug_is_found_once_and_exactly)
{
    static const cc_collective collectives[] = {CC_BCAST,  CC_REDUCE,   CC_ALLREDUCE,
                                                CC_GATHER, CC_ALLTOALL, CC_SCAN};
    uint64_t seed = 0;

    for (int round = 0; round < (getenv("COLLCHECK_THOROUGH") ? 500 : 40); round++) {
        const cc_collective collective = collectives[next_random(&seed) % CC_COUNT_OF(collectives)];
        const cc_scenario_case first = random_case(&seed, collective);

        if (!first.c.pattern.count)
            continue;

        library l = {{bug_around(&seed, &first.c, 1 + round % 3)}, 1, NULL};
        l.bugs[0].kind = round % 4 ? NULL : "crash";
        meet(&l, first);
        for (int i = 0; i < 100; i++) {
            const cc_scenario_case s = random_case(&seed, collective);

            /* Libraries differ in whether the padding counts. */
            if (fires(l.bugs, &s.c) ? !is_explained(&l, &s)
                                    : is_explained(&l, &s) && s.c.pattern.type->group != CC_PAIR)
                describe_and_fail(&l, &s, fires(l.bugs, &s.c) ? "not explained" : "passes");
        }
        if (count_found(&l) != 1)
            describe_and_fail(&l, &first, "not one bug");
        cc_bugs_free(l.found);
    }
}

static void assert_both_are_found(planted first, planted second, const char *id)
{
    library l = {{first, second}, 2, NULL};
    uint64_t seed = 0;

    meet(&l, read_case(id));
    for (int i = 0; i < 500; i++)
        meet(&l, random_case(&seed, CC_REDUCE));
    if (count_found(&l) != 2)
        describe_and_fail(&l, &l.found->trigger.minimal, "not two bugs");
    cc_bugs_free(l.found);
}

static void assert_needs_beside(planted bug, planted other, const char *id, const char *needs)
{
    library l = {{bug, other}, 2, NULL};

    meet(&l, read_case(id));

    char *sentence = cc_trigger_sentence(&l.found->trigger);
    sentence[strcspn(sentence, ";")] = '\0';
    assert_string_equal(sentence, needs);
    free(sentence);
    cc_bugs_free(l.found);
}

TEST(a_bug_does_not_hide_among_the_failures_of_another)
{
    planted persistent = in_reduce(), large = in_reduce(), small = in_reduce();

    persistent.levels[CC_PARAMETER_FORM] = CC_MEMBER(CC_PERSISTENT);
    large.levels[CC_PARAMETER_FORM] = CC_MEMBER(CC_BLOCKING);
    large.least_bytes = 2048;
    assert_both_are_found(persistent, large, "matched/reduce/np3/f32/sum/n9000/random/root1/persistent");
    assert_needs_beside(large, persistent, "matched/reduce/np3/f32/sum/n9000/random/root1",
                        "needs reduce, form blocking, 2,048 bytes or more");
    /* Shrinking the first failure comes upon the other bug. */
    small.most_bytes = 64;
    assert_both_are_found(small, large, "matched/reduce/np3/f32/sum/n9000/random/root1");
}

TEST(a_call_that_moves_nothing_on_one_rank_is_tried_on_more)
{
    planted anywhere = in_reduce(), on_several = in_reduce();

    /* Together they are one bug, which an in-place call on one rank cannot show. */
    anywhere.levels[CC_PARAMETER_IN_PLACE] = CC_MEMBER(false);
    on_several.levels[CC_PARAMETER_NP] = CC_EVERYTHING << 2;
    assert_needs_beside(anywhere, on_several, ODD_REDUCE, "needs reduce");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_parameter_is_shrunk_and_varied),
        cmocka_unit_test(sizes_get_their_units_and_remainders),
        cmocka_unit_test(a_level_that_needs_another_is_not_blamed),
        cmocka_unit_test(a_trigger_that_was_cut_short_allows_the_op_of_its_first_failure),
        cmocka_unit_test(the_conditions_for_an_entry_leave_out_a_root_that_passed),
        cmocka_unit_test(the_conditions_for_an_entry_have_the_idioms_and_the_total_size),
        cmocka_unit_test(a_call_that_moves_nothing_on_one_rank_is_tried_on_more),
        cmocka_unit_test(a_generated_bug_is_found_once_and_exactly),
        cmocka_unit_test(a_bug_does_not_hide_among_the_failures_of_another),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
