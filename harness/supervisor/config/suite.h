/* harness/supervisor/config/suite.h - a whole run: its entries, and what the user asked of them together.
 * Local.
 *
 * A run without a suite file is a suite of one entry. Suite files, --job and the records call an entry a job.
 */
#ifndef CC_HARNESS_SUPERVISOR_CONFIG_SUITE_H
#define CC_HARNESS_SUPERVISOR_CONFIG_SUITE_H

#include "harness/supervisor/config/run_config.h"
#include "reports/record/results.h"

typedef struct cc_suite_entry {
    struct cc_suite_entry *next;
    char *name; /* NULL for the only entry of a file without `jobs`; its cases' ids then have no prefix */
    json_t *choices;   /* its options, for the run record */
    bool may_be_empty; /* the command line narrows it, perhaps to nothing */
    cc_run_config config;
} cc_suite_entry;

/* Starts as {0}; ends with cc_suite_free. The strings may be NULL. */
typedef struct {
    cc_suite_entry *entries;
    char *name, *out, *resume, *rerun_failed, *cases_of;
    json_t *chosen_entries; /* the names that --job gave; or NULL */
    json_t *earlier;        /* the run record of the results that this run goes on with; or NULL */
    json_t *notes;          /* sentences for the summary; or NULL */
    uint64_t shard, shards;
    double duration, explore;
    bool dry_run, fail_fast;
} cc_suite;

/* Adds an entry with the default configuration. Copies the name, and takes the reference. */
cc_suite_entry *cc_suite_add(cc_suite *suite, const char *name, json_t *choices);

/* The result folder. If the user named none, the first call makes one. */
const char *cc_suite_folder(cc_suite *suite);

/* Takes the entry that `link` points at out of the list. */
void cc_suite_drop(cc_suite_entry **link);

void cc_suite_free(cc_suite *suite);

/* Takes the reference. */
void cc_suite_note(cc_suite *suite, json_t *sentence);

#endif
