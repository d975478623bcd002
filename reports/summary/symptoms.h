/* reports/summary/symptoms.h - what the failures of one bug have in common, for its heading. Local. */
#ifndef CC_REPORTS_SUMMARY_SYMPTOMS_H
#define CC_REPORTS_SUMMARY_SYMPTOMS_H

#include "support/text.h"

#include <jansson.h>

/* Starts as {0}; ends with cc_symptom_tally_free. Each counts the cases that have a name. */
typedef struct {
    size_t cases;
    json_t *kinds, *causes, *likeliest_causes, *calls, *collectives, *places;
} cc_symptom_tally;

void cc_symptom_tally_add(cc_symptom_tally *tally, const json_t *record);
void cc_symptom_tally_free(cc_symptom_tally *tally);

/* It names a cause, a function or hosts only if every case has them. The caller frees it. */
char *cc_title_of_symptoms(const cc_symptom_tally *tally);

/* Adds "node0 (40 cases), node3 (2 cases)", if the cases differ in that. */
void cc_describe_places(const cc_symptom_tally *tally, cc_text *text);

/* If no cause fits them all, adds the one that fits most of them, and how many. */
void cc_describe_usual_symptom(const cc_symptom_tally *tally, cc_text *text);

/* The function that hung, or else the collective, or else the scenario. */
const char *cc_call_of(const json_t *record);

#endif
