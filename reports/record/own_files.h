/* reports/record/own_files.h - which files of a result folder collcheck may replace: only those that it
 * wrote, and only by their like. They are known by their contents, so the folders of any release count.
 * Local. */
#ifndef CC_REPORTS_RECORD_OWN_FILES_H
#define CC_REPORTS_RECORD_OWN_FILES_H

#include "support/error.h"

#include <jansson.h>

#define CC_RESULTS_FILE "results.jsonl"
#define CC_LCOV_FILE "lcov.info"

/* What is rendered beside results.jsonl, in the order of cc_formats. */
enum { CC_REPORT_FILE_COUNT = 3 };

extern const char *const cc_report_files[CC_REPORT_FILE_COUNT];

/* Where the results of a folder move to when a new run starts. The caller frees it. */
char *cc_next_older_results(const char *folder);

typedef enum { CC_OWN_RESULTS, CC_OWN_REPORT, CC_OWN_PLAN, CC_OWN_SCHEDULE } cc_own_file;

/* Fails if there is something at `path` that would be lost, and is no such file. */
cc_status cc_check_own_file(const char *path, cc_own_file kind, cc_error *err);

/* The same for an output that the user named, which may be NULL. Outside result folders, it can replace
 * anything. `folder` counts as one whatever it holds, as it has shards or is to get results; or it is NULL.
 */
cc_status cc_check_named_output(const char *path, cc_own_file kind, const char *folder, cc_error *err);

/* The same for all that a run writes to its folder. Adds those paths to `outputs`, unless it is NULL. */
cc_status cc_check_result_folder(const char *folder, json_t *outputs, cc_error *err);

#endif
