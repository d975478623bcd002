/* harness/supervisor/reproducer/trial.h - builds a reproducer, runs it, and says what it showed.
 *
 * It leaves no process and no file behind. Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_TRIAL_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_TRIAL_H

#include "harness/supervisor/reproducer/commands.h"

typedef enum { CC_TRIAL_NOT_MADE, CC_TRIAL_SHOWED_FAILURE, CC_TRIAL_SHOWED_OTHERWISE } cc_trial_outcome;

/* Ends with cc_program_trial_free. */
typedef struct {
    cc_trial_outcome outcome;
    char *complaint; /* with which the program showed the failure, as "on rank 0, ..."; or NULL */
    char *note;      /* a sentence, unless it showed the failure */
} cc_program_trial;

/* It is built below `folder`, which other hosts may share. Compilers that fail are removed from the front of
 * `compilers`, unless all do. */
cc_program_trial cc_try_program(const cc_finding_to_report *finding, const cc_program_launch *launch,
                                const cc_program *program, const char *folder, json_t *compilers);
void cc_program_trial_free(cc_program_trial *trial);

#endif
