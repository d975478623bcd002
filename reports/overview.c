#include "reports/overview.h"

#include "reports/tables.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

static void keep(json_t **slot, json_t *record)
{
    json_incref(record);
    json_decref(*slot);
    *slot = record;
}

static void count_for_job(cc_overview *overview, const json_t *record)
{
    const char *job = cc_json_get_text(record, "job"), *verdict = cc_json_get_text(record, "verdict");

    overview->job_counts = overview->job_counts ? overview->job_counts : json_object();
    if (!json_object_get(overview->job_counts, job))
        json_object_set_new(overview->job_counts, job, json_object());

    json_t *counts = json_object_get(overview->job_counts, job);
    cc_json_set_integer(counts, verdict, cc_json_get_integer(counts, verdict) + 1);
}

void cc_overview_add(cc_overview *overview, json_t *record)
{
    const char *type = cc_json_get_text(record, "record"), *use = cc_json_get_text(record, "algorithm_use");
    const int verdict = cc_verdict_of(record);

    if (strcmp(type, "run") == 0)
        keep(&overview->run, record);
    if (strcmp(type, "summary") == 0) {
        keep(&overview->summary, record);
        if (json_is_array(json_object_get(record, "doubts")))
            keep(&overview->doubts, json_object_get(record, "doubts"));
    }
    if (strcmp(type, "case") != 0 || verdict < 0)
        return;
    overview->counts[verdict]++;
    cc_campaign_add(&overview->campaign, record);
    if (json_object_get(record, "job"))
        count_for_job(overview, record);
    if (verdict != CC_SKIP) {
        cc_profile_add(&overview->judged, record);
        overview->confirmed += strcmp(use, "confirmed") == 0;
        overview->requested += strcmp(use, "requested") == 0;
    }
    if (!overview->unpassed) {
        overview->unpassed = json_array();
        overview->tabulated = json_array();
    }
    if (cc_is_tabulated(record) && !json_object_get(record, "round"))
        json_array_append(overview->tabulated, record);
    /* A long run meets the same known defects in every round, and would fill memory with them. */
    if (verdict == CC_FAIL || (verdict != CC_PASS && !json_object_get(record, "round")))
        json_array_append(overview->unpassed, record);
}

void cc_overview_doubt(cc_overview *overview, json_t *sentence)
{
    overview->doubts = overview->doubts ? overview->doubts : json_array();
    json_array_append_new(overview->doubts, sentence);
}

void cc_doubt_idle_jobs(cc_overview *overview)
{
    const char *job;
    json_t *counts;

    json_object_foreach (overview->job_counts, job, counts)
        if (json_object_size(counts) == 1 && json_object_get(counts, "skip"))
            cc_overview_doubt(overview, json_sprintf("Every case of the job %s was skipped.", job));
}

void cc_overview_free(cc_overview *overview)
{
    json_decref(overview->doubts);
    json_decref(overview->job_counts);
    json_decref(overview->run);
    json_decref(overview->summary);
    json_decref(overview->unpassed);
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

/* Of a failure that has no listed defect. Takes the reference to the title. */
static void add_failure_title(json_t *titles, const json_t *record, json_t *title)
{
    if (json_object_get(record, "where"))
        json_array_append_new(
            titles, json_sprintf("%s on %s", json_string_value(title), cc_json_get_text(record, "where")));
    else
        json_array_append(titles, title);
    json_decref(title);
}

/* A new string, for a failure that no cause explains. */
static json_t *causeless_title(const json_t *record)
{
    const char *kind = cc_json_get_text(record, "kind");

    if (cc_json_is(record, "scenario", "watch"))
        return json_sprintf("%s (%s)", kind, cc_json_get_text(record, "field"));
    if (json_object_get(record, "outcome"))
        return json_sprintf("%s (%s)", kind, cc_json_get_text(record, "situation"));
    return json_sprintf(
        "%s in %s", kind,
        cc_json_get_text(record, json_object_get(record, "collective") ? "collective" : "scenario"));
}

/* A new array: every title that the record could go under, the likeliest first. A small case can fit several
 * causes. */
static json_t *titles_of(const json_t *record)
{
    const json_t *causes = json_object_get(record, "causes");

    if (cc_verdict_of(record) == CC_SKIP)
        return json_pack("[s]", cc_json_get_text(record, "reason"));
    if (*cc_json_get_text(record, "defect"))
        return json_pack("[s]", cc_json_get_text(record, "defect"));

    json_t *titles = json_array();
    if (!json_array_size(causes))
        add_failure_title(titles, record, causeless_title(record));
    for (size_t i = 0; i < json_array_size(causes); i++)
        add_failure_title(
            titles, record,
            json_sprintf("%s (%s)", cc_json_get_text(record, "kind"), cc_json_text_at(causes, i)));
    return titles;
}

/* The title that most of the ungrouped records could go under, or NULL. The caller frees it. */
static char *widest_title(json_t **titles, size_t count)
{
    json_t *votes = json_object();
    const char *widest = NULL;
    double most = 0;

    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < json_array_size(titles[i]); k++) {
            const char *title = cc_json_text_at(titles[i], k);
            /* Among causes that fit the same cases, the likelier wins. */
            const double total = json_real_value(json_object_get(votes, title)) + 1 - 1e-3 * (double)k;

            json_object_set_new(votes, title, json_real(total));
            if (!widest || total > most) {
                most = total;
                widest = title;
            }
        }
    }
    json_decref(votes);
    return widest ? cc_copy_string(widest) : NULL;
}

/* Lower is better: the diagnosis is the group's own, with few rivals, and the case is small and plain. */
static double example_cost(const json_t *record, const json_t *titles, const char *title)
{
    const bool leads = strcmp(cc_json_text_at(titles, 0), title) == 0;
    const size_t rivals = cc_min_size(json_array_size(json_object_get(record, "causes")), 3);

    return (leads ? 0 : 1e6) +
           (json_object_get(record, "minimal_case") || json_object_get(record, "isolated") ? 0 : 1e3) +
           30 * (double)rivals + (double)strlen(cc_json_get_text(record, "id")) +
           3 * (double)cc_json_get_integer(record, "np");
}

static void add_groups(cc_groups *groups, const json_t *records, cc_verdict verdict)
{
    const size_t count = json_array_size(records);
    json_t **titles = cc_alloc(count, sizeof(json_t *));

    for (size_t i = 0; i < count; i++)
        if (cc_verdict_of(json_array_get(records, i)) == (int)verdict)
            titles[i] = titles_of(json_array_get(records, i));
    for (char *title; (title = widest_title(titles, count));) {
        cc_group group = {.verdict = verdict, .title = title, .ids = json_array()};
        double least = 0;

        for (size_t i = 0; i < count; i++) {
            const json_t *record = json_array_get(records, i);

            if (!cc_json_lists(titles[i], title))
                continue;

            double cost = example_cost(record, titles[i], title);
            if (!group.example || cost < least) {
                group.example = record;
                least = cost;
            }
            cc_profile_add(&group.profile, record);
            json_array_append(group.ids, json_object_get(record, "id"));
            json_array_clear(titles[i]);
        }
        groups->at = cc_reserve(groups->at, &groups->capacity, groups->count + 1, sizeof *groups->at);
        groups->at[groups->count++] = group;
    }
    for (size_t i = 0; i < count; i++)
        json_decref(titles[i]);
    free(titles);
}

cc_groups cc_overview_groups(const cc_overview *overview)
{
    cc_groups groups = {0};

    for (cc_verdict verdict = CC_FAIL; verdict < CC_VERDICT_COUNT; verdict++)
        add_groups(&groups, overview->unpassed, verdict);
    return groups;
}

void cc_groups_free(cc_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->at[i].title);
        json_decref(groups->at[i].ids);
        cc_profile_free(&groups->at[i].profile);
    }
    free(groups->at);
}
