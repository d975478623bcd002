/* harness/supervisor/bugs/write_up.h - what records say of a bug. docs/results.md has the fields. Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_WRITE_UP_H
#define CC_HARNESS_SUPERVISOR_BUGS_WRITE_UP_H

#include "harness/supervisor/bugs/failure_context.h"
#include "harness/supervisor/bugs/search.h"

/* Gives the record the failure's rate, if it has one, and a rerun command that fails. */
void cc_note_recurrence(const cc_run_config *config, const cc_search *search, const cc_scenario_case *failed,
                        cc_recurrence recurrence, json_t *record);

/* Sets the bug's fields, and writes its files. `record` is the failure of its minimal case. */
void cc_write_up_bug(const cc_failure_context *context, const cc_run_config *config, cc_bug *bug,
                     const cc_search *search, const json_t *record);

/* For a bug that was met while this failure was shrunk, and does not explain it. */
void cc_note_other_bug(const cc_bug *bug, json_t *record);

/* The first record gets all the fields, and the others only its name and its reproducer. */
void cc_join_bug(cc_bug *bug, json_t *record);

/* Writes the files for a failure that no bug explains, and tries its program until `end`. */
void cc_write_up_failure(const cc_failure_context *context, const cc_scenario_case *failed, json_t *record,
                         double end);

#endif
