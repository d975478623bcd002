#include "reports/summary/story.h"

#include "reports/record/fields.h"
#include "reports/summary/audit.h"
#include "reports/summary/bug.h"
#include "reports/summary/coverage.h"
#include "reports/summary/exploration.h"
#include "reports/summary/rank_groups.h"
#include "reports/summary/reach.h"
#include "reports/summary/subjects.h"
#include "reports/summary/tables.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdint.h>
#include <stdlib.h>

enum { MOST_NAMED_GPUS = 4, SHORT_LIST = 4, LONG_LIST = 8 };

static char *subject_of(const json_t *entry)
{
    const json_t *library = json_object_get(entry, CC_KEY_LIBRARY),
                 *adapter = json_object_get(library, CC_KEY_LAYER);
    cc_text subject = {0};

    if (adapter)
        cc_text_add(&subject, "the %s '%s' over ", cc_json_get_text(adapter, CC_KEY_KIND),
                    cc_json_get_text(adapter, CC_KEY_NAME));
    cc_text_add(&subject, "%s %s", cc_json_get_text(library, CC_KEY_NAME),
                cc_json_get_text(library, CC_KEY_VERSION));
    cc_name_preloads(entry, &subject);
    return subject.bytes;
}

char *cc_run_heading(const json_t *run)
{
    const unsigned long long planned = (unsigned long long)cc_json_get_integer(run, CC_KEY_PLANNED);
    const size_t entries = json_array_size(json_object_get(run, CC_KEY_JOBS));
    char *subject = subject_of(run);
    cc_text heading = {0};

    if (entries)
        cc_text_add(&heading, "The suite '%s': %zu entr%s, %llu case%s", cc_json_get_text(run, CC_KEY_SUITE),
                    entries, entries == 1 ? "y" : "ies", planned, cc_plural(planned));
    else if (json_object_get(run, CC_KEY_LIBRARY) && json_object_get(run, CC_KEY_SEED))
        cc_text_add(&heading, "Checking %s: %llu case%s, %s mode, seed %lld", subject, planned,
                    cc_plural(planned), cc_json_get_text(run, CC_KEY_MODE),
                    cc_json_get_integer(run, CC_KEY_SEED));
    if (heading.length && json_array_size(json_object_get(run, CC_KEY_HOSTS)) > 1) {
        cc_text_add(&heading, ", on ");
        cc_add_cell(json_object_get(run, CC_KEY_HOSTS), SHORT_LIST, &heading);
    }
    if (heading.length && json_object_get(run, CC_KEY_SHARD))
        cc_text_add(&heading, ", shard %s", cc_json_get_text(run, CC_KEY_SHARD));
    free(subject);
    return heading.bytes ? heading.bytes : cc_copy_string("");
}

char *cc_group_heading(const cc_group *group)
{
    const size_t cases = group->profile.cases;

    return group->verdict == CC_SKIP
               ? cc_format("SKIP  %zu case%s", cases, cc_plural(cases))
               : cc_format("%s %s: %zu case%s", group->verdict == CC_FAIL ? "FAIL " : "KNOWN", group->title,
                           cases, cc_plural(cases));
}

const char *cc_status_word(cc_exit_status status)
{
    return status == CC_EXIT_HELD ? "PASSED" : status == CC_EXIT_FAILED ? "FAILED" : "NO VERDICT";
}

const char *cc_verdict_word(const cc_overview *overview)
{
    return overview->summary ? cc_status_word(cc_overview_status(overview)) : "INCOMPLETE";
}

char *cc_count_line(const cc_overview *overview)
{
    const size_t *counts = overview->counts;
    const json_int_t not_run = cc_json_get_integer(overview->run, CC_KEY_PLANNED) -
                               (json_int_t)(overview->judged.cases + counts[CC_SKIP]);
    cc_text line = {0};

    /* Where the run proves nothing, no case has passed either. */
    if (overview->summary && cc_overview_status(overview) == CC_EXIT_NO_VERDICT)
        cc_text_add(&line, "%zu inconclusive, ", counts[CC_PASS]);
    else
        cc_text_add(&line, "%zu passed, ", counts[CC_PASS]);
    cc_text_add(&line, "%zu failed, %zu known, %zu skipped", counts[CC_FAIL], counts[CC_KNOWN],
                counts[CC_SKIP]);
    if (not_run > 0)
        cc_text_add(&line, ", %lld not run", not_run);
    if (overview->summary)
        cc_text_add(&line, " in %.1f s", cc_json_get_number(overview->summary, CC_KEY_SECONDS));
    return line.bytes;
}

char *cc_closing_line(const cc_overview *overview)
{
    char *counts = cc_count_line(overview), *line = cc_format("%s: %s", cc_verdict_word(overview), counts);

    free(counts);
    return line;
}

static void add_location(const json_t *record, json_t *blocks)
{
    const json_t *gpus = json_object_get(record, CC_KEY_GPUS), *hosts = json_object_get(record, CC_KEY_HOSTS);
    const size_t named_gpus = json_array_size(gpus) <= MOST_NAMED_GPUS ? json_array_size(gpus) : 0;
    cc_text names = {0};

    for (size_t i = 0; i < named_gpus; i++) {
        const json_t *gpu = json_array_get(gpus, i);

        cc_block_text(blocks, i ? "" : "seen on", "GPU %lld of %s (%s)",
                      cc_json_get_integer(gpu, CC_KEY_INDEX), cc_json_get_text(gpu, CC_KEY_HOST),
                      cc_json_get_text(gpu, CC_KEY_UUID));
    }
    if (!named_gpus && json_array_size(hosts)) {
        cc_add_cell(hosts, LONG_LIST, &names);
        cc_block_text(blocks, "seen on", "%s", cc_text_string(&names));
    }
    if (json_object_get(record, CC_KEY_PLACEMENT))
        cc_block_text(blocks, "placement", "%s", cc_json_get_text(record, CC_KEY_PLACEMENT));
    cc_block_text(blocks, "isolated", "%s", cc_json_get_text(record, CC_KEY_ISOLATION));
    cc_block_code(blocks, "", cc_json_get_text(record, CC_KEY_ISOLATED_RERUN));
    cc_text_free(&names);
}

static void add_failure(const json_t *record, json_t *blocks)
{
    const json_t *others = json_object_get(record, CC_KEY_OTHER_FINDINGS);

    cc_block_text(blocks, "", "%s", cc_json_get_text(record, CC_KEY_MESSAGE));
    cc_rank_group_blocks(json_object_get(record, CC_KEY_CALLS), true, blocks);
    for (size_t i = 0; i < json_array_size(others); i++)
        cc_block_text(blocks, "also", "%s", cc_json_get_text(json_array_get(others, i), CC_KEY_MESSAGE));
    add_location(record, blocks);
    cc_block_code(blocks, "log", cc_json_get_text(record, CC_KEY_LOG));
    cc_block_code(blocks, "rerun", cc_json_get_text(record, CC_KEY_RERUN));
    /* A bug's history is known, and is in its commands. */
    if (json_object_get(record, CC_KEY_RERUN_WITH_HISTORY) && !json_object_get(record, CC_KEY_BUG)) {
        cc_block_text(blocks, "", "if that passes, an earlier case did the damage:");
        cc_block_code(blocks, "", cc_json_get_text(record, CC_KEY_RERUN_WITH_HISTORY));
    }
}

void cc_case_blocks(const json_t *record, json_t *blocks)
{
    add_failure(record, blocks);
    cc_bug_blocks(record, blocks);
}

void cc_group_blocks(const cc_group *group, const cc_overview *overview, json_t *blocks)
{
    const bool is_measured = json_object_get(group->example, CC_KEY_TRIGGER);
    cc_text common = {0}, places = {0}, symptom = {0};

    if (group->verdict == CC_SKIP) {
        cc_block_text(blocks, "because", "%s", group->title);
        return;
    }
    cc_block_text(blocks, "defect", "%s", cc_json_get_text(group->example, CC_KEY_REASON));
    /* Nothing was varied, so these values may only have been drawn together. */
    if (!is_measured)
        cc_profile_describe(&group->profile, &overview->judged, &common);
    cc_block_text(blocks, "all have", "%s", cc_text_string(&common));
    cc_describe_places(&group->symptoms, &places);
    if (is_measured)
        cc_bug_blocks(group->example, blocks);
    cc_describe_usual_symptom(&group->symptoms, &symptom);
    cc_block_text(blocks, "symptoms", "%s", cc_text_string(&symptom));
    cc_block_text(blocks, "hosts", "%s", cc_text_string(&places));
    cc_block_code(blocks, "example", cc_json_get_text(group->example, CC_KEY_ID));
    (is_measured ? add_failure : cc_case_blocks)(group->example, blocks);
    cc_text_free(&common);
    cc_text_free(&places);
    cc_text_free(&symptom);
}

void cc_entry_blocks(const cc_overview *overview, json_t *blocks)
{
    const json_t *entries = json_object_get(overview->run, CC_KEY_JOBS);

    if (!json_array_size(entries))
        return;
    cc_block_heading(blocks, "Entries");

    json_t *rows = cc_block_table(blocks, "entry|pass|fail|known|skip|mode|of");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i),
                     *counts = json_object_get(overview->entry_counts, cc_json_get_text(entry, CC_KEY_NAME));
        json_t *row = cc_block_row(rows);
        char *subject = subject_of(entry);

        cc_block_cell(row, "%s", cc_json_get_text(entry, CC_KEY_NAME));
        for (size_t verdict = 0; verdict < CC_VERDICT_COUNT; verdict++)
            cc_block_cell(row, "%lld",
                          cc_json_get_integer(counts, cc_table_label(&cc_verdicts, verdict)->name));
        cc_block_cell(row, "%s", cc_json_get_text(entry, CC_KEY_MODE));
        cc_block_cell(row, "%s", subject);
        free(subject);
    }
}

static void add_table(const cc_report_table *table, const json_t *records, json_t *blocks)
{
    /* A lone record is something that the user asked about, so it is shown whole. */
    const size_t most_items = json_array_size(records) == 1 ? SIZE_MAX
                              : table->parts                ? LONG_LIST
                                                            : SHORT_LIST;
    json_t *sources = cc_table_rows(table, records), *rows = NULL;
    cc_text text = {0};

    for (size_t i = 0; table->columns[i]; i++)
        cc_text_add_item(&text, "|", "%s", table->columns[i]);
    if (json_array_size(sources)) {
        cc_block_heading(blocks, "%s", table->title);
        rows = cc_block_table(blocks, cc_text_string(&text));
    }
    cc_text_free(&text);
    for (size_t i = 0; i < json_array_size(sources); i++) {
        json_t *row = cc_block_row(rows);

        for (size_t k = 0; table->columns[k]; k++) {
            cc_add_cell(json_object_get(json_array_get(sources, i), table->columns[k]), most_items, &text);
            cc_block_cell(row, "%s", cc_text_string(&text));
            cc_text_free(&text);
        }
    }
    if (table->footnote)
        cc_block_text(blocks, table->footnote, "%s",
                      cc_json_get_text(json_array_get(sources, 0), table->footnote));
    json_decref(sources);
}

void cc_table_blocks(const cc_overview *overview, json_t *blocks)
{
    for (const cc_report_table *table = cc_report_tables; table->title; table++)
        add_table(table, overview->tabulated, blocks);
    cc_campaign_blocks(&overview->campaign, blocks);
    cc_audit_blocks(overview->tabulated, blocks);
}

/* So that a run is not taken for more than it was. */
static void add_caveats(const json_t *entry, json_t *notes)
{
    const json_t *library = json_object_get(entry, CC_KEY_LIBRARY);

    if (json_object_get(library, CC_KEY_LACKS))
        json_array_append_new(notes, cc_json_format("Not tested, as this release lacks them: %s.",
                                                    cc_json_get_text(library, CC_KEY_LACKS)));
    if (json_object_get(entry, CC_KEY_WIRE_TYPE))
        json_array_append_new(
            notes, cc_json_format("Sums and averages were allowed the error of passing through %s.",
                                  cc_json_get_text(entry, CC_KEY_WIRE_TYPE)));
    if (json_object_get(entry, CC_KEY_WIRE_ERROR))
        json_array_append_new(
            notes,
            cc_json_format(
                "Sums and averages were allowed a declared error of %g%% of each rank's largest magnitude.",
                100 * cc_json_get_number(entry, CC_KEY_WIRE_ERROR)));
    if (json_object_get(library, CC_KEY_HIDES_ALGORITHMS))
        json_array_append_new(notes, cc_json_format("Which algorithms ran is not known: %s.",
                                                    cc_json_get_text(library, CC_KEY_HIDES_ALGORITHMS)));
    if (json_is_true(json_object_get(library, CC_KEY_STAND_IN)))
        json_array_append_new(
            notes, json_string("This ran against a stand-in for NCCL and CUDA, and not on a GPU."));
    else if (json_is_true(json_object_get(entry, CC_KEY_SHARE_DEVICE)))
        json_array_append_new(
            notes, json_string("Ranks could share a device. That is a functional test, and says nothing "
                               "of the links between GPUs."));
    if (cc_json_is(json_array_get(json_object_get(entry, CC_KEY_DEVICES), 0), CC_KEY_SHARED_BY,
                   "NCCL_HOSTID"))
        json_array_append_new(notes, json_string("The ranks talked over sockets, so NCCL used none of its "
                                                 "kernels for registered buffers or windows."));
}

static void add_each_once(const json_t *sentences, const char *label, json_t *blocks)
{
    json_t *said = json_array();

    for (size_t i = 0; i < json_array_size(sentences); i++) {
        const char *sentence = json_string_value(json_array_get(sentences, i));

        if (sentence && !cc_json_lists(said, sentence))
            cc_block_text(blocks, label, "%s", sentence);
        json_array_append(said, json_array_get(sentences, i));
    }
    json_decref(said);
}

void cc_note_blocks(const cc_overview *overview, json_t *blocks)
{
    json_t *notes = json_array(), *entries = cc_entries_of(overview->run),
           *entered = cc_describe_entered(overview->run, overview->entered);

    cc_coverage_notes(overview, blocks);
    cc_exploration_notes(overview, blocks);
    cc_reach_notes(overview, blocks);
    for (size_t i = 0; i < json_array_size(entered); i++)
        cc_block_text(blocks, "RAN", "%s", cc_json_text_at(entered, i));
    if (overview->confirmed + overview->requested)
        cc_block_text(blocks, "NOTE",
                      "The forced algorithm was confirmed in %zu case%s, and only requested in %zu.",
                      overview->confirmed, cc_plural(overview->confirmed), overview->requested);
    json_array_extend(notes, json_object_get(overview->summary, CC_KEY_NOTES));
    for (size_t i = 0; i < json_array_size(entries); i++)
        add_caveats(json_array_get(entries, i), notes);
    add_each_once(notes, "NOTE", blocks);
    add_each_once(overview->doubts, "BUT", blocks);
    json_decref(entered);
    json_decref(notes);
    json_decref(entries);
}
