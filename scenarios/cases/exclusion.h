/* scenarios/cases/exclusion.h - the values that the user leaves out of a run. Local. */
#ifndef CC_SCENARIOS_CASES_EXCLUSION_H
#define CC_SCENARIOS_CASES_EXCLUSION_H

#include "scenarios/cases/space.h"

#include <jansson.h>

/* Starts zeroed; ends with cc_exclusions_free. */
typedef struct {
    cc_numbers levels[CC_PARAMETER_COUNT]; /* in cc_whole_space */
    json_t *algorithms;                    /* their names; or NULL */
} cc_exclusions;

/* `text` is such as "shape=vector,negative,comm=split,np=4-8". */
cc_status cc_exclusions_parse(cc_exclusions *exclusions, const char *text, cc_error *err);
void cc_exclusions_free(cc_exclusions *exclusions);

bool cc_excludes_level(const cc_exclusions *exclusions, const cc_case *c, cc_parameter_row parameter);
bool cc_excludes_case(const cc_exclusions *exclusions, const cc_case *c);

#endif
