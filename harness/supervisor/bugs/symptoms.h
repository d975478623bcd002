/* harness/supervisor/bugs/symptoms.h - when two failures can be of one bug. Local.
 *
 * A symptom is a failure's record, or the part of one that cc_add_symptom keeps. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_SYMPTOMS_H
#define CC_HARNESS_SUPERVISOR_BUGS_SYMPTOMS_H

#include <jansson.h>
#include <stdbool.h>

/* One mistake can spoil a result, a guard zone or an input, by where it lands. So all kinds of wrong data are
 * related, but no two others are. */
bool cc_are_related(const json_t *a, const json_t *b);

/* Are they of one kind, and does some cause fit both, or none either? */
bool cc_are_alike(const json_t *a, const json_t *b);

bool cc_is_among_symptoms(const json_t *symptoms, const json_t *record);

/* Adds those of the record's findings that the array lacks. */
void cc_add_symptom(json_t *symptoms, const json_t *record);

/* Does such a failure cost a launch? */
bool cc_ends_job(const json_t *record);

#endif
