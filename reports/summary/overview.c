#include "reports/summary/overview.h"

#include "reports/record/fields.h"
#include "reports/summary/subjects.h"
#include "reports/summary/tables.h"
#include "support/json.h"

#include <string.h>

enum { MOST_TABULATED_FAILURES = 2000 };

static void keep(json_t **slot, json_t *record)
{
    json_incref(record);
    json_decref(*slot);
    *slot = record;
}

static void count_for_entry(cc_overview *overview, const json_t *record)
{
    const char *entry = cc_json_get_text(record, CC_KEY_JOB),
               *verdict = cc_json_get_text(record, CC_KEY_VERDICT);

    overview->entry_counts = overview->entry_counts ? overview->entry_counts : json_object();
    cc_json_count(cc_json_object_at(overview->entry_counts, entry), verdict);
}

void cc_overview_add(cc_overview *overview, json_t *record)
{
    const char *type = cc_json_get_text(record, CC_KEY_RECORD),
               *use = cc_json_get_text(record, CC_KEY_ALGORITHM_USE);
    const int verdict = cc_verdict_of(record);

    if (strcmp(type, "run") == 0)
        keep(&overview->run, record);
    if (strcmp(type, "summary") == 0) {
        keep(&overview->summary, record);
        if (json_is_array(json_object_get(record, CC_KEY_DOUBTS)))
            keep(&overview->doubts, json_object_get(record, CC_KEY_DOUBTS));
    }
    if (strcmp(type, "case") != 0 || verdict < 0)
        return;
    overview->counts[verdict]++;
    cc_campaign_add(&overview->campaign, record);
    if (json_object_get(record, CC_KEY_JOB))
        count_for_entry(overview, record);
    if (verdict != CC_SKIP) {
        cc_profile_add(&overview->judged, record);
        overview->confirmed += strcmp(use, "confirmed") == 0;
        overview->requested += strcmp(use, "requested") == 0;
    }
    if (!overview->tabulated) {
        overview->tabulated = json_array();
        overview->entered = json_object();
    }
    cc_count_entered(overview->entered, record);
    if (cc_is_tabulated(record) && !json_object_get(record, CC_KEY_ROUND) &&
        (verdict != CC_FAIL || overview->counts[CC_FAIL] <= MOST_TABULATED_FAILURES))
        json_array_append(overview->tabulated, record);
    if (verdict != CC_PASS)
        cc_groups_add(&overview->groups, record);
}

void cc_overview_doubt(cc_overview *overview, json_t *sentence)
{
    overview->doubts = overview->doubts ? overview->doubts : json_array();
    json_array_append_new(overview->doubts, sentence);
}

void cc_doubt_idle_entries(cc_overview *overview)
{
    const char *entry;
    json_t *counts;

    json_object_foreach (overview->entry_counts, entry, counts)
        if (json_object_size(counts) == 1 && json_object_get(counts, CC_KEY_SKIP))
            cc_overview_doubt(overview, cc_json_format("Every case of the entry %s was skipped.", entry));
}

void cc_overview_free(cc_overview *overview)
{
    json_decref(overview->doubts);
    json_decref(overview->entry_counts);
    json_decref(overview->entered);
    json_decref(overview->run);
    json_decref(overview->summary);
    cc_groups_free(&overview->groups);
    json_decref(overview->tabulated);
    cc_profile_free(&overview->judged);
    cc_campaign_free(&overview->campaign);
}

cc_exit_status cc_overview_status(const cc_overview *overview)
{
    if (overview->counts[CC_FAIL])
        return CC_EXIT_FAILED;
    return overview->counts[CC_PASS] + overview->counts[CC_KNOWN] && !json_array_size(overview->doubts)
               ? CC_EXIT_HELD
               : CC_EXIT_NO_VERDICT;
}

cc_exit_status cc_final_status(const cc_overview *overview)
{
    return overview->summary || overview->counts[CC_FAIL] ? cc_overview_status(overview) : CC_EXIT_NO_VERDICT;
}

cc_groups cc_overview_groups(const cc_overview *overview)
{
    return cc_groups_merged(&overview->groups);
}

json_t *cc_summary_record(const cc_overview *overview, double seconds)
{
    json_t *record = json_pack("{ss}", CC_KEY_RECORD, "summary");

    cc_json_set_integer(record, CC_KEY_CASES,
                        (json_int_t)overview->judged.cases + (json_int_t)overview->counts[CC_SKIP]);
    for (size_t verdict = 0; verdict < CC_VERDICT_COUNT; verdict++)
        cc_json_set_integer(record, cc_table_label(&cc_verdicts, verdict)->name,
                            (json_int_t)overview->counts[verdict]);
    json_object_set(record, CC_KEY_DOUBTS, overview->doubts);
    cc_json_set_seconds(record, CC_KEY_SECONDS, seconds);
    cc_json_set_integer(record, CC_KEY_EXIT_STATUS, cc_overview_status(overview));
    return record;
}
