/* What earlier runs have stored. */
#include "tests/fuzz/readers.h"

#include "harness/cli/earlier_run.h"
#include "reports/compare/compare.h"
#include "reports/compare/divergence.h"
#include "reports/record/fields.h"
#include "reports/render/formats.h"
#include "reports/summary/reach.h"
#include "support/memory.h"

#include <stdlib.h>

static void add_record(void *overview, json_t *record)
{
    cc_overview_add(overview, record);
}

CC_FUZZ_TARGET(results)
{
    cc_archive runs[2];
    cc_overview overview = {0};
    json_t *comparison = NULL;
    cc_status status =
        cc_compare((const char *[]){path, path}, &(cc_gate){true, 2, 1.1}, runs, &comparison, err);

    if (status == CC_OK)
        status = cc_results_read(path, add_record, &overview, err);
    for (size_t format = 0; status == CC_OK && format < cc_formats.count; format++)
        if (format != (size_t)cc_table_index(&cc_formats, "lcov") || cc_reach_has_lines(&overview))
            status = cc_render(&overview, runs[0].places, (int)format, "/dev/null", err);
    json_decref(comparison);
    cc_overview_free(&overview);
    cc_archive_free(&runs[0]);
    cc_archive_free(&runs[1]);
    return status;
}

/* As --rerun-failed, --resume and --cases-of read them. The last tells whether they are accepted. */
CC_FUZZ_TARGET(earlier_run)
{
    char *folder = cc_fuzz_folder_with(CC_RESULTS_FILE, bytes, length);
    cc_suite failed = {.rerun_failed = cc_copy_string(folder)}, resumed = {.resume = cc_copy_string(folder)},
             same = {.cases_of = cc_copy_string(folder)};
    json_t *typed = json_object();

    if (cc_prepare_rerun(&failed, typed, err) == CC_OK)
        cc_fuzz_take_entries(&failed, NULL, err);
    if (cc_prepare_resume(&resumed, typed, err) == CC_OK && resumed.earlier)
        cc_check_same_options(&resumed, err);

    cc_status status = cc_prepare_same_cases(&same, typed, err);
    if (status == CC_OK)
        status = cc_fuzz_take_entries(&same, NULL, err);
    cc_suite_free(&failed);
    cc_suite_free(&resumed);
    cc_suite_free(&same);
    json_decref(typed);
    cc_fuzz_remove(folder);
    return status;
}

static json_t *record_of_digests(const char *lines, size_t length)
{
    int count = 0;

    for (size_t i = 0; i < length; i++)
        count += lines[i] == '\n';
    return json_pack("{ss si si}", CC_KEY_VERDICT, "pass", CC_KEY_DIGESTS, count, CC_KEY_DIGESTS_DUE, count);
}

/* Those of two watched runs, with an empty line between them. */
CC_FUZZ_TARGET(digests)
{
    const char *gap = strstr(bytes, "\n\n");

    if (!gap)
        return cc_fail(err, CC_ERR_INPUT, "there is only one run");

    const char *const starts[] = {bytes, gap + 2}, *const ends[] = {gap + 1, bytes + length};
    char *folders[2], *paths[2];
    json_t *records[2], *doubts = json_array();
    bool compared;

    for (int i = 0; i < 2; i++) {
        folders[i] = cc_fuzz_folder_with("digests.jsonl", starts[i], (size_t)(ends[i] - starts[i]));
        paths[i] = cc_format("%s/digests.jsonl", folders[i]);
        records[i] = record_of_digests(starts[i], (size_t)(ends[i] - starts[i]));
    }
    json_decref(cc_find_divergence((cc_watched_run){records[0], paths[0]},
                                   (cc_watched_run){records[1], paths[1]}, true, doubts, &compared));
    for (int i = 0; i < 2; i++) {
        json_decref(records[i]);
        free(paths[i]);
        cc_fuzz_remove(folders[i]);
    }
    json_decref(doubts);
    return compared ? CC_OK : cc_fail(err, CC_ERR_INPUT, "nothing was compared");
}
