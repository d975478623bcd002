/* harness/cli/suite_file.h - where jobs come from: a suite file, or the results of an earlier run. Local. */
#ifndef CC_HARNESS_CLI_SUITE_FILE_H
#define CC_HARNESS_CLI_SUITE_FILE_H

#include "harness/supervisor/suite.h"
#include "support/document.h"

/* A file's path, or the name of an installed suite. On success the caller frees the path. */
cc_status cc_find_suite(const char *word, char **path, cc_error *err);

/* Adds the jobs, whose requests stay as they are, and notes the options of the whole run. */
void cc_read_suite(cc_document *d, cc_suite *suite, json_t *whole);

cc_status cc_list_suites(cc_error *err);

/* earlier_run.c */

/* The first record of stored results, as a new reference. */
cc_status cc_read_run_record(const char *place, json_t **run, cc_error *err);

/* Adds the jobs of that run, with the options that they had. */
cc_status cc_recall_jobs(const json_t *run, cc_suite *suite, cc_error *err);

/* Sets each job's `reruns` to its failures in these results. It is an error if there are none. */
cc_status cc_recall_failures(const char *place, cc_suite *suite, cc_error *err);

#endif
