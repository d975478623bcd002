#include "tests/unit/unit.h"

#include "harness/supervisor/defects/known_defects.h"
#include "reports/record/findings.h"
#include "scenarios/scenario.h"

#define ENTRY(when, rest)                                                                                   \
    "defects:\n- id: d\n  library: Some MPI\n  versions: {from: 2.1, to: 2.10}\n  reason: r\n  when: " when \
    "\n  " rest "\n"
#define SIGNEDNESS                                              \
    ENTRY("{type: [uint8], bytes: {from: 2K}, in_place: true}", \
          "predicts: {kind: wrong-result, cause: signedness}")

static cc_status read_text(cc_defects *defects, const char *text, cc_error *err)
{
    char *path = temporary_file(text);
    cc_status status = cc_defects_read(defects, path, err);

    unlink(path);
    free(path);
    return status;
}

static bool entry_excuses(const char *entry, const char *version, int bytes, const char *findings_text)
{
    json_t *library = json_pack("{ss ss}", "name", "some-mpi", "version", version);
    json_t *record = json_pack("{ss si si sb}", "type", "u8", "count", bytes, "bytes", bytes, "in_place", 1),
           *stored = json_loads(findings_text, 0, NULL);
    cc_finding_list findings = {0};
    cc_defects defects = {0};
    cc_error err;

    assert_int_equal(read_text(&defects, entry, &err), CC_OK);
    cc_defects_select(&defects, library, NULL);
    for (size_t i = 0; i < json_array_size(stored); i++)
        cc_finding_list_add(&findings, cc_finding_from_json(json_array_get(stored, i)));

    const bool excused = cc_defects_explain(&defects, record, NULL, &findings) != NULL;
    cc_defects_free(&defects);
    json_decref(library);
    json_decref(record);
    json_decref(stored);
    cc_finding_list_free(&findings);
    return excused;
}

static bool excuses(const char *version, int bytes, const char *findings_text)
{
    return entry_excuses(SIGNEDNESS, version, bytes, findings_text);
}

#define PREDICTED "{\"kind\": \"wrong-result\", \"causes\": [\"saturation\", \"signedness\"]}"

TEST(an_entry_excuses_only_what_it_predicts)
{
    assert_true(excuses("2.9", 2048, "[" PREDICTED "]"));
    assert_false(excuses("2.11", 2048, "[" PREDICTED "]"));
    assert_false(excuses("2.9", 2047, "[" PREDICTED "]"));
    assert_false(excuses("2.9", 2048, "[]"));
    assert_false(excuses("2.9", 2048, "[" PREDICTED ", {\"kind\": \"overrun\"}]"));
    assert_false(excuses("2.9", 2048, "[" PREDICTED ", {\"kind\": \"wrong-result\", \"causes\": []}]"));
}

TEST(a_trait_that_the_record_leaves_out_is_false)
{
    assert_true(entry_excuses(ENTRY("{large_count: false}", "predicts: {kind: hang}"), "2.9", 1,
                              "[{\"kind\": \"hang\"}]"));
    assert_false(entry_excuses(ENTRY("{large_count: true}", "predicts: {kind: hang}"), "2.9", 1,
                               "[{\"kind\": \"hang\"}]"));
}

static bool is_triggered_by(const char *entry, const char *id)
{
    json_t *library = json_pack("{ss ss}", "name", "some-mpi", "version", "2.9");
    cc_defects defects = {0};
    cc_scenario_case s;
    cc_error err;

    assert_int_equal(read_text(&defects, entry, &err), CC_OK);
    assert_int_equal(cc_read_case(id, &s, &err), CC_OK);
    cc_defects_select(&defects, library, NULL);

    const bool triggered = cc_defects_rule_out(&defects, &s.c);
    cc_defects_free(&defects);
    json_decref(library);
    return triggered;
}

TEST(a_trait_that_the_record_leaves_out_has_its_usual_value)
{
    static const char usual[] =
        ENTRY("{idiom: [none, bottom], algorithm: none, placement: packed}", "predicts: {kind: hang}");

    assert_true(is_triggered_by(usual, "matched/allgather/np4/f32/n9"));
    assert_true(is_triggered_by(usual, "matched/allgather/np4/f32/n9/idiom=bottom"));
    assert_false(is_triggered_by(usual, "matched/allgather/np4/f32/n9/idiom=backwards"));
    assert_false(is_triggered_by(usual, "matched/allgather/np4/f32/n9/alg=ring"));
    assert_false(is_triggered_by(usual, "matched/allgather/np4/f32/n9/placement=interleaved"));
    assert_false(is_triggered_by(ENTRY("{idiom: bottom, algorithm: none}", "predicts: {kind: hang}"),
                                 "matched/allgather/np4/f32/n9"));
}

TEST(the_total_bytes_are_those_of_either_half_of_a_split)
{
    static const char window[] = ENTRY("{total_bytes: {from: 120, to: 160}}", "predicts: {kind: hang}");

    assert_true(is_triggered_by(window, "matched/allgather/np3/f32/n10"));
    assert_false(is_triggered_by(window, "matched/allgather/np2/f32/n10"));
    assert_false(is_triggered_by(window, "matched/allgather/np5/f32/n10"));
    assert_true(is_triggered_by(window, "matched/allgather/np5/f32/n10/comm=split"));
    assert_true(is_triggered_by(window, "matched/allgather/np9/f32/n10/comm=split"));
    assert_false(is_triggered_by(window, "matched/allgather/np4/f32/n10/comm=split"));
}

TEST(a_bad_entry_is_named_by_its_line)
{
    static const char *const bad[][2] = {
        {ENTRY("{typ: u8}", "predicts: {kind: hang}"), ":6: unknown trait 'typ'"},
        {ENTRY("{type: f33}", "predicts: {kind: hang}"), ":6: unknown type"},
        {ENTRY("{}", "predicts: {kind: hang}"), ":6: 'when' needs"},
        {ENTRY("{np: {from: 3, to: 2}}", "predicts: {kind: hang}"), ":6: 'from' comes after"},
        {ENTRY("{np: 2}", "predicts: {kind: wrong-result}"), ":7: 'cause' is missing"},
        {ENTRY("{np: 2}", "predicts: {kind: hang, cause: stale}"), ":7: a finding of kind hang"},
        {ENTRY("{np: 2}", "cpu: avx"), ":2: an entry needs either"},
        {ENTRY("{np: 2, NP: 3}", "predicts: {kind: hang}"), ":6: 'NP' is given twice"},
        {ENTRY("{np: 2}", "predics:\n    kind: hang"), ":7: unknown key 'predics'"},
        {ENTRY("{np: 2}", "remainder: {piece_bytes: 1K, most_pieces: 4}\n  predicts: {kind: hang}"),
         ":7: 'vector_bytes' is missing"},
        {ENTRY("{np: 2}", "remainder: {piece_bytes: 0, most_pieces: 4, vector_bytes: 1}"), ":7: "},
        {"format: 2\ndefects: []\n", ":1: this collcheck reads format 1"},
    };

    for (size_t i = 0; i < CC_COUNT_OF(bad); i++) {
        cc_defects defects = {0};
        cc_error err;

        assert_int_equal(read_text(&defects, bad[i][0], &err), CC_ERR_INPUT);
        assert_contains(err.message, bad[i][1]);
        cc_defects_free(&defects);
    }
}

TEST(a_partly_written_output_needs_both_predictions)
{
    static const char both[] =
        ENTRY("{type: u8}",
              "predicts: [{kind: wrong-result, cause: signedness}, {kind: wrong-result, cause: unwritten}]");
    static const char mixed[] =
        "[{\"kind\": \"wrong-result\", \"causes\": [], \"causes_where_written\": [\"signedness\"]}]";

    assert_true(entry_excuses(both, "2.9", 2048, mixed));
    assert_false(excuses("2.9", 2048, mixed));
}

TEST(a_remainder_narrows_the_counts_and_the_elements)
{
    static const char entry[] =
        ENTRY("{type: u8}", "remainder: {piece_bytes: 1K, most_pieces: 4, vector_bytes: 16}\n"
                            "  predicts: {kind: wrong-result, cause: unwritten}");
    static const struct {
        int count, first_wrong;
        bool excused;
    } cases[] = {{1025, 1024, true},  {1025, 1023, false}, {1024, 1023, false}, {1026, 1025, false},
                 {1, 0, false},       {0, 0, false},       {8195, 8192, true},  {8195, 8194, true},
                 {8195, 8191, false}, {8196, 8195, false}};

    for (size_t i = 0; i < CC_COUNT_OF(cases); i++) {
        char findings[100];

        snprintf(findings, sizeof findings,
                 "[{\"kind\": \"wrong-result\", \"causes\": [\"unwritten\"], \"index\": %d}]",
                 cases[i].first_wrong);
        assert_int_equal(entry_excuses(entry, "2.9", cases[i].count, findings), cases[i].excused);
    }
}

TEST(a_split_item_narrows_the_counts)
{
    static const struct {
        const char *type, *shape, *layout;
        int count;
        bool triggers;
    } cases[] = {{"double_int", "plain", "even", 5462, true},   {"double_int", "plain", "even", 5461, false},
                 {"double_int", "plain", "even", 5463, false},  {"double_int", "plain", "even", 16384, false},
                 {"double_int", "plain", "even", 16385, false}, {"f32", "plain", "even", 16385, false},
                 {"f32", "contiguous", "even", 21846, true},    {"f32", "contiguous", "even", 0, false},
                 {"f32", "contiguous", "even", 7281, false},    {"f32", "contiguous", "uneven", 7281, true}};
    json_t *library = json_pack("{ss ss}", "name", "some-mpi", "version", "2.9");
    cc_defects defects = {0};
    cc_error err;

    assert_int_equal(
        read_text(&defects, ENTRY("{np: 2}", "last_item_split_at: 64K\n  predicts: {kind: hang}"), &err),
        CC_OK);
    cc_defects_select(&defects, library, NULL);
    for (size_t i = 0; i < CC_COUNT_OF(cases); i++) {
        json_t *record =
            json_pack("{ss si ss ss ss si}", "collective", "allgatherv", "np", 2, "type", cases[i].type,
                      "shape", cases[i].shape, "layout", cases[i].layout, "count", cases[i].count);

        assert_int_equal(cc_defects_expect(&defects, record, NULL).failure, cases[i].triggers);
        json_decref(record);
    }
    cc_defects_free(&defects);
    json_decref(library);
}

TEST(a_message_narrows_an_error)
{
    static const char entry[] = ENTRY("{type: u8}", "predicts: {kind: error, message: invalid argument}");

    assert_true(
        entry_excuses(entry, "2.9", 1, "[{\"kind\": \"error\", \"message\": \"an invalid argument\"}]"));
    assert_false(entry_excuses(entry, "2.9", 1, "[{\"kind\": \"error\", \"message\": \"out of memory\"}]"));
}

static bool entry_applies(const char *heading, const char *name, const char *version, const char *value)
{
    char *text = cc_format(
        "format: 1\ndefects:\n- id: a\n  %s\n  when: {np: 2}\n  predicts: {kind: hang}\n  reason: b\n",
        heading);
    json_t *library = json_pack("{ss ss}", "name", name, "version", version),
           *environment = json_pack("{ss*}", "UCX_TLS", value);
    cc_defects defects = {0};
    cc_error err;

    assert_int_equal(read_text(&defects, text, &err), CC_OK);
    cc_defects_select(&defects, library, environment);

    const bool applies = defects.at[0].applies;
    cc_defects_free(&defects);
    json_decref(library);
    json_decref(environment);
    free(text);
    return applies;
}

TEST(an_entry_has_versions_for_each_of_its_libraries)
{
    static const char both[] = "libraries: {MPICH: {from: 4.0, to: 4.2.1}, Intel MPI: 2021.10}";

    assert_true(entry_applies(both, "MPICH", "4.1", NULL));
    assert_true(entry_applies(both, "Intel MPI", "2021.10.0", NULL));
    assert_false(entry_applies(both, "Intel MPI", "2021.1", NULL));
    assert_false(entry_applies(both, "Intel MPI", "4.1", NULL));
    assert_false(entry_applies(both, "MVAPICH", "4.1", NULL));
}

TEST(an_entry_can_need_a_variable)
{
    static const char over_tcp[] = "libraries: {MPICH: 4.1}\n  environment: {UCX_TLS: tcp}";

    assert_true(entry_applies(over_tcp, "MPICH", "4.1", "tcp"));
    assert_false(entry_applies(over_tcp, "MPICH", "4.1", "sm"));
    assert_false(entry_applies(over_tcp, "MPICH", "4.1", NULL));
}

TEST(libraries_need_versions_and_stand_alone)
{
    static const char *const bad[][2] = {
        {"libraries: [MPICH, MVAPICH]", ":4: 'libraries' needs names with versions"},
        {"libraries: {MPICH: }", ":4: "},
        {"libraries: {MPICH: new}", ":4: 'new' is not a version"},
        {"libraries: {MPICH: 4}\n  versions: 4", ":4: 'libraries' takes the place"},
        {"libraries: {MPICH: 4}\n  environment: A=1", ":5: 'environment' needs"}};

    for (size_t i = 0; i < CC_COUNT_OF(bad); i++) {
        char *text = cc_format(
            "format: 1\ndefects:\n- id: a\n  %s\n  when: {np: 2}\n  predicts: {kind: hang}\n  reason: b\n",
            bad[i][0]);
        cc_defects defects = {0};
        cc_error err;

        assert_int_equal(read_text(&defects, text, &err), CC_ERR_INPUT);
        assert_non_null(strstr(err.message, bad[i][1]));
        cc_defects_free(&defects);
        free(text);
    }
}

TEST(any_cause_excuses_wrong_results_only)
{
    static const char entry[] = ENTRY("{type: u8}", "predicts: {kind: wrong-result, cause: any}");

    assert_true(entry_excuses(entry, "2.9", 1, "[{\"kind\": \"wrong-result\"}]"));
    assert_false(entry_excuses(entry, "2.9", 1, "[{\"kind\": \"wrong-result\"}, {\"kind\": \"overrun\"}]"));
}

TEST(an_entry_can_have_several_triggers)
{
    static const char entry[] = ENTRY("[{type: u8, bytes: 1}, {bytes: 3}]", "predicts: {kind: hang}");

    assert_true(entry_excuses(entry, "2.9", 1, "[{\"kind\": \"hang\"}]"));
    assert_false(entry_excuses(entry, "2.9", 2, "[{\"kind\": \"hang\"}]"));
    assert_true(entry_excuses(entry, "2.9", 3, "[{\"kind\": \"hang\"}]"));
}

TEST(two_entries_can_share_the_findings_of_a_case)
{
    static const char entries[] =
        ENTRY("{type: u8}", "predicts: {kind: overrun}") "- {id: other, libraries: {some-mpi: 2.9}, when: "
                                                         "{bytes: 1}, predicts: {kind: error}, reason: b}\n",
                      both[] = "[{\"kind\": \"overrun\"}, {\"kind\": \"error\"}]";

    assert_true(entry_excuses(entries, "2.9", 1, both));
    assert_false(entry_excuses(entries, "2.9", 2, both));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_excuses_only_what_it_predicts),
        cmocka_unit_test(a_trait_that_the_record_leaves_out_is_false),
        cmocka_unit_test(a_trait_that_the_record_leaves_out_has_its_usual_value),
        cmocka_unit_test(the_total_bytes_are_those_of_either_half_of_a_split),
        cmocka_unit_test(a_bad_entry_is_named_by_its_line),
        cmocka_unit_test(a_partly_written_output_needs_both_predictions),
        cmocka_unit_test(a_remainder_narrows_the_counts_and_the_elements),
        cmocka_unit_test(a_split_item_narrows_the_counts),
        cmocka_unit_test(a_message_narrows_an_error),
        cmocka_unit_test(two_entries_can_share_the_findings_of_a_case),
        cmocka_unit_test(an_entry_can_have_several_triggers),
        cmocka_unit_test(an_entry_has_versions_for_each_of_its_libraries),
        cmocka_unit_test(an_entry_can_need_a_variable),
        cmocka_unit_test(libraries_need_versions_and_stand_alone),
        cmocka_unit_test(any_cause_excuses_wrong_results_only),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
