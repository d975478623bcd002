/* synth/source.h - where a schedule comes from: a file, or a generator. Local. */
#ifndef CC_SYNTH_SOURCE_H
#define CC_SYNTH_SOURCE_H

#include "synth/generators/generators.h"
#include "synth/routing/plan_file.h"

/* Sets `*generator` if the word names one and no file. A word that looks like a name and is neither gets a
 * suggestion. */
cc_status cc_schedule_source(const char *word, const cc_generator **generator, cc_error *err);

/* Where the path ends within the word: at the "#NAME" of PLAN#NAME, and otherwise at its end. */
const char *cc_schedule_part(const char *word);

/* Is it PLAN or PLAN#NAME? */
bool cc_names_plan(const char *word);

/* As cc_plan_file_read, for such a word. Sets `*named` to the part that it names, or -1. An entry of
 * a table is named by a size. */
cc_status cc_plan_load(const char *word, bool check_claims, cc_synthesis *plan, int *named, cc_error *err);

/* The caller frees it. */
char *cc_name_of_part(const cc_synthesis *plan, int part);

/* The named part of a plan that was loaded, or its only one. On success the caller ends with
 * cc_schedule_free. */
cc_status cc_pick_from_plan(const cc_synthesis *plan, int named, cc_schedule *schedule, cc_error *err);

/* Ends with cc_schedules_free. */
typedef struct {
    cc_schedule at[CC_MOST_ENTRIES];
    double from_bytes[CC_MOST_ENTRIES]; /* rising from 0 */
    int count;
} cc_schedules;

/* MSCCL XML, a plan, or PLAN#NAME for one of its parts. Only a table gives more than one. Whatever the
 * status, the caller ends with cc_schedules_free. */
cc_status cc_schedules_load(const char *word, cc_schedules *schedules, cc_error *err);
void cc_schedules_free(cc_schedules *schedules);

#endif
