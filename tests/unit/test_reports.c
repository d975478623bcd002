#include "tests/unit/unit.h"

#include "reports/compare/settings.h"
#include "reports/record/redact.h"
#include "reports/summary/overview.h"
#include "support/json.h"
#include "support/secrets.h"

static void add_case(cc_overview *overview, const char *verdict, const char *type, int bytes, json_t *causes)
{
    json_t *record = json_pack("{ss ss ss ss ss si so}", "record", "case", "id", "x", "verdict", verdict,
                               "kind", "wrong-result", "type", type, "bytes", bytes, "causes", causes);

    cc_overview_add(overview, record);
    json_decref(record);
}

TEST(a_thousand_cases_with_one_cause_are_one_finding)
{
    cc_overview overview = {0};
    cc_text common = {0};

    assert_int_equal(cc_overview_status(&overview), CC_EXIT_NO_VERDICT);
    add_case(&overview, "pass", "f32", 4, json_array());
    assert_int_equal(cc_overview_status(&overview), CC_EXIT_HELD);
    for (int i = 0; i < 1000; i++) /* short cases also fit a cause that ranks higher */
        add_case(&overview, "fail", "u8", 64 + i,
                 i < 50 ? json_pack("[ss]", "zeroed", "stale") : json_pack("[s]", "stale"));
    add_case(&overview, "fail", "f32", 8, json_pack("[s]", "bit-flip"));

    cc_groups groups = cc_overview_groups(&overview);
    assert_int_equal(groups.count, 2);
    assert_string_equal(groups.at[0].title, "wrong-result (stale)");
    assert_int_equal(groups.at[0].profile.cases, 1000);
    assert_int_equal(json_array_size(json_object_get(groups.at[0].example, "causes")), 1);
    cc_profile_describe(&groups.at[0].profile, &overview.judged, &common);
    assert_string_equal(cc_text_string(&common), "type u8; bytes 64 or more");
    assert_int_equal(cc_overview_status(&overview), CC_EXIT_FAILED);
    cc_text_free(&common);
    cc_groups_free(&groups);
    cc_overview_free(&overview);
}

TEST(a_cause_that_is_never_the_likeliest_joins_no_two_faults)
{
    cc_overview overview = {0};

    add_case(&overview, "fail", "f32", 4, json_pack("[ss]", "signed-zero", "misplaced"));
    add_case(&overview, "fail", "i64", 8, json_pack("[ss]", "signedness", "misplaced"));

    cc_groups groups = cc_overview_groups(&overview);
    assert_int_equal(groups.count, 2);
    assert_string_equal(groups.at[0].title, "wrong-result (signed-zero)");
    assert_string_equal(groups.at[1].title, "wrong-result (signedness)");
    cc_groups_free(&groups);
    cc_overview_free(&overview);
}

TEST(known_defects_are_grouped_as_they_come_and_not_kept)
{
    cc_overview overview = {0};
    json_t *first =
        json_pack("{ss ss ss ss}", "record", "case", "verdict", "known", "id", "long", "defect", "rare");

    cc_overview_add(&overview, first);
    for (int i = 0; i < 100; i++) {
        json_t *record = json_pack("{ss ss ss ss}", "record", "case", "verdict", "known", "id",
                                   i == 50 ? "a" : "long", "defect", "common");

        cc_overview_add(&overview, record);
        assert_int_equal(record->refcount, i == 0 || i == 50 ? 2 : 1);
        json_decref(record);
    }

    cc_groups groups = cc_overview_groups(&overview);
    assert_int_equal(groups.count, 2);
    assert_int_equal(groups.at[0].profile.cases, 100);
    assert_string_equal(json_string_value(json_object_get(groups.at[0].example, "id")), "a");
    assert_int_equal(cc_group_of(&groups, first), 1);
    json_decref(first);
    cc_groups_free(&groups);
    cc_overview_free(&overview);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the visitor's signature
static void count_record(void *count, json_t *record)
{
    *(int *)count += record != NULL;
}

#define RUN "{\"record\":\"run\",\"format\":1}\n"
#define CASE "{\"record\":\"case\",\"id\":\"a\",\"verdict\":\"pass\"}\n"

TEST(a_result_file_must_be_sound_but_for_a_last_line)
{
    static const struct {
        const char *text, *complaint;
    } files[] = {{RUN CASE "{\"record\":\"ca", NULL},
                 {RUN "{\"record\":\"ca\n" CASE, ":2: not JSON in UTF-8"},
                 {RUN "{\"record\":\"case\",\"id\":\"a\",\"verdict\":\"FAIL\"}\n", ":2: a case needs"},
                 {CASE, ":1: not a result file"},
                 {"{\"record\":\"run\",\"format\":2}\n", "later collcheck"},
                 {"{\"record\":\"run\",\"format\":1.0}\n", "whole number"},
                 {"", "empty"}};

    for (size_t i = 0; i < CC_COUNT_OF(files); i++) {
        char *path = temporary_file(files[i].text);
        cc_error err;
        int count = 0;

        assert_int_equal(cc_results_read(path, count_record, &count, &err),
                         files[i].complaint ? CC_ERR_INPUT : CC_OK);
        if (files[i].complaint)
            assert_contains(err.message, files[i].complaint);
        else
            assert_int_equal(count, 2);
        unlink(path);
        free(path);
    }
}

TEST(a_setting_that_only_a_later_job_loses_is_a_difference)
{
    json_t *old = json_pack("{s{ss} s[{ss s{ss}} {ss s{ss}}]}", "environment", "X", "1", "jobs", "name", "a",
                            "environment", "X", "1", "name", "b", "environment", "X", "1");
    json_t *new = json_deep_copy(old);

    json_object_del(json_array_get(json_object_get(new, "jobs"), 1), "environment");

    json_t *differences = cc_compare_settings(old, new);
    assert_int_equal(json_array_size(differences), 1);
    assert_string_equal(cc_json_get_text(json_array_get(differences, 0), "what"), "job b: $X");
    json_decref(differences);
    json_decref(old);
    json_decref(new);
}

TEST(what_a_shrunk_case_found_loses_its_secrets_too)
{
    json_t *other = json_pack("{ss ss}", "minimal_message", "refused not-a-real-token", "minimal_case",
                              "matched/not-a-real-token"),
           *record = json_pack("{ss ss s[O]}", "record", "case", "minimal_message",
                               "refused not-a-real-token", "other_bugs", other);

    cc_note_setting("TEST_TOKEN=not-a-real-token");
    cc_redact_record(record);
    const json_t *stored = json_array_get(json_object_get(record, "other_bugs"), 0);
    assert_string_equal(cc_json_get_text(record, "minimal_message"), "refused ${TEST_TOKEN}");
    assert_string_equal(cc_json_get_text(stored, "minimal_message"), "refused ${TEST_TOKEN}");
    /* An id stays, and so does the object that the record shares with the bug. */
    assert_string_equal(cc_json_get_text(stored, "minimal_case"), "matched/not-a-real-token");
    assert_string_equal(cc_json_get_text(other, "minimal_message"), "refused not-a-real-token");
    json_decref(record);
    json_decref(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_cases_with_one_cause_are_one_finding),
        cmocka_unit_test(a_cause_that_is_never_the_likeliest_joins_no_two_faults),
        cmocka_unit_test(known_defects_are_grouped_as_they_come_and_not_kept),
        cmocka_unit_test(a_result_file_must_be_sound_but_for_a_last_line),
        cmocka_unit_test(a_setting_that_only_a_later_job_loses_is_a_difference),
        cmocka_unit_test(what_a_shrunk_case_found_loses_its_secrets_too),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
