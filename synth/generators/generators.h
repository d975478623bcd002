/* synth/generators/generators.h - the classic algorithms, as schedules for any number of ranks. Local. */
#ifndef CC_SYNTH_GENERATORS_GENERATORS_H
#define CC_SYNTH_GENERATORS_GENERATORS_H

#include "synth/schedule/schedule.h"

/* Beyond this, the schedules that grow with the square of the ranks take gigabytes. */
enum { CC_MOST_GENERATED_RANKS = 1024 };

typedef struct cc_generator cc_generator;

extern const cc_table cc_generators;

/* NULL if there is none. */
const cc_generator *cc_generator_named(const char *name);

/* Its help lists its collectives. */
const cc_label *cc_generator_label(const cc_generator *generator);

bool cc_generates(const cc_generator *generator, cc_collective collective);

/* All that do give every element of a sum the same tree, and so the same bits. */
bool cc_adds_by_teams(const cc_generator *generator);

/* Do its steps grow more slowly than the square of the ranks? */
bool cc_has_few_steps(const cc_generator *generator);

/* Several of the generator "ring" at once, each with an equal share. `orders` has the ranks of each in turn,
 * of which there are two or more. */
void cc_generate_rings(const int *orders, int rings, cc_collective collective, int ranks, int root,
                       cc_schedule *schedule);

/* For a collective that it generates, on one rank or more. The caller ends with cc_schedule_free. */
void cc_generate(const cc_generator *generator, cc_collective collective, int ranks, int root,
                 cc_schedule *schedule);

#endif
