/* harness/supervisor/reproducer/search.h - finds the simplest program that shows a failure. Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_SEARCH_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_SEARCH_H

#include "harness/supervisor/reproducer/trial.h"

/* Ends with cc_found_program_free. */
typedef struct {
    cc_program program;     /* its text is NULL if there is none; the trial's note then says why */
    cc_program_trial trial; /* of that program */
    char *compiler;
} cc_found_program;

/* `cases` are the finding's, and `folder` is where programs may be built. */
cc_found_program cc_find_program(const cc_finding_to_report *finding, const cc_scenario_case *cases,
                                 size_t count, const cc_program_launch *launch, const char *folder);
void cc_found_program_free(cc_found_program *found);

#endif
