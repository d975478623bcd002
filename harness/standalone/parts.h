/* harness/standalone/parts.h - each rank's part in a step.
 *
 * A program numbers its processes once, as its `rank`: as the communicator of the last step does, or as they
 * were launched if that takes every other process. Local. */
#ifndef CC_HARNESS_STANDALONE_PARTS_H
#define CC_HARNESS_STANDALONE_PARTS_H

#include "harness/standalone/outline.h"

typedef struct {
    cc_placement placement;
    int *members; /* the program's rank of each rank of the call */
} cc_rank_part;

/* The program's rank of a process, and back. */
int cc_rank_of_process(const cc_outline *outline, int process);
int cc_process_of_rank(const cc_outline *outline, int rank);

/* Does the step make a communicator with the ranks of the case's own in reverse order? */
bool cc_step_reverses(const cc_step *step);

/* By the program's rank. The caller ends with cc_rank_parts_free. */
cc_rank_part *cc_rank_parts_of(const cc_outline *outline, const cc_case *c, bool is_reversed);
void cc_rank_parts_free(const cc_outline *outline, cc_rank_part *parts);

#endif
