/* harness/supervisor/entry_run.h - one entry of a suite, from its options to its records. Local. */
#ifndef CC_HARNESS_SUPERVISOR_ENTRY_RUN_H
#define CC_HARNESS_SUPERVISOR_ENTRY_RUN_H

#include "harness/supervisor/bugs/explain.h"
#include "harness/supervisor/case_list.h"
#include "harness/supervisor/case_runner.h"
#include "harness/supervisor/config/suite.h"
#include "harness/supervisor/explore/explore.h"
#include "harness/supervisor/result_writer.h"
#include "scenarios/cases/coverage.h"

/* Starts zeroed but for the first three members and the job cache's; ends with cc_entry_run_free. */
typedef struct {
    const cc_suite *suite;
    cc_suite_entry *entry;
    cc_result_writer *writer;

    cc_case_list case_list;
    cc_case_runner runner;
    cc_explainer explainer;
    cc_explorer *explorer; /* NULL unless it is to explore */
    json_t *record;        /* how it runs; NULL if the command line leaves it no case */
    int round;             /* from 2, once --duration has it run again */
    uint64_t first_seed;
    cc_coverage *coverage; /* NULL unless it has a sweep */
    size_t cases_done;     /* that the coverage has seen */
} cc_entry_run;

/* Finds what is wrong with the options, and starts nothing. */
cc_status cc_entry_run_check(cc_entry_run *entry_run, cc_error *err);

/* Starts ranks to ask what the library supports, and makes the case list to suit. The ranks stay. */
cc_status cc_entry_run_list_cases(cc_entry_run *entry_run, cc_error *err);

/* For entry_*.c only. */
cc_status cc_entry_run_list_cases_again(cc_entry_run *entry_run, cc_error *err);
void cc_entry_run_note_hosts(const cc_entry_run *entry_run);
void cc_entry_run_note_gaps(const cc_entry_run *entry_run);
void cc_entry_run_start_coverage(cc_entry_run *entry_run);
void cc_entry_run_cover(cc_entry_run *entry_run, const char *id, const json_t *record);
void cc_entry_run_state_coverage(cc_entry_run *entry_run);

/* Lists the cases again, with a fresh seed. */
cc_status cc_entry_run_next_round(cc_entry_run *entry_run, cc_error *err);

/* Prints the ids of the cases that it would run. */
void cc_entry_run_print_ids(const cc_entry_run *entry_run);

/* Runs the case list, until the clock reaches `end` if that is not 0, and lets the ranks go. */
cc_status cc_entry_run_cases(cc_entry_run *entry_run, double end, cc_error *err);

/* After the first round, if it has an explorer: goes on until `end`, and lets the ranks go. */
cc_status cc_entry_run_explore(cc_entry_run *entry_run, double end, cc_error *err);

/* Should the whole run end now, though cases are left? */
bool cc_entry_run_calls_halt(const cc_entry_run *entry_run);

/* Adds the names of the subjects that this shard's cases call, and of those that the others' do. */
void cc_entry_run_add_subjects_by_shard(const cc_entry_run *entry_run, json_t *here, json_t *elsewhere);

/* Tells the result writer what was covered, which known defects did not show, and what leaves the run without
 * a verdict. */
void cc_entry_run_conclude(cc_entry_run *entry_run);

void cc_entry_run_free(cc_entry_run *entry_run);

#endif
