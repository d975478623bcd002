/* synth/source.h - where a schedule comes from: a file, or a generator. Local. */
#ifndef CC_SYNTH_SOURCE_H
#define CC_SYNTH_SOURCE_H

#include "synth/generators.h"

/* Sets `*generator` if the word names one and no file. A word that looks like a name and is neither gets a
 * suggestion. */
cc_status cc_schedule_source(const char *word, const cc_generator **generator, cc_error *err);

/* MSCCL XML, a plan, or PLAN#NAME for one of its collectives. Whatever the status, the caller ends with
 * cc_schedule_free. */
cc_status cc_schedule_load(const char *word, cc_schedule *schedule, cc_error *err);

#endif
