/* harness/standalone/loops.h - a loop over the elements of each rank's regions. Local. */
#ifndef CC_HARNESS_STANDALONE_LOOPS_H
#define CC_HARNESS_STANDALONE_LOOPS_H

#include "harness/standalone/interface.h"

/* The regions of one rank that the loop is to visit. They are borrowed. */
typedef cc_regions cc_region_choice(const cc_rank_part *part, const void *context);

typedef struct {
    const cc_program_call *call;
    cc_regions *regions; /* by rank; most that continue each other are joined */
    int most;            /* of one rank; 0 if there is nothing to visit */
    const char *prefix;  /* of the names of its tables */
} cc_loop;

/* The caller ends with cc_loop_free. */
cc_loop cc_loop_over(const cc_program_call *call, const char *prefix, cc_region_choice *choose,
                     const void *context);
void cc_loop_free(cc_loop *loop);

/* The `for` lines, which count `i` and perhaps `b`. */
const char *cc_loop_head(const cc_loop *loop);

/* Expressions for its body: the buffer, the element's place in that, and its index in the inputs. */
const char *cc_loop_buffer(const cc_loop *loop);
const char *cc_loop_place(const cc_loop *loop);
const char *cc_loop_index(const cc_loop *loop);

/* The program's rank of the first contributor, or of the last. */
const char *cc_loop_contributor(const cc_loop *loop, bool is_last);

/* From one contributor to the next; 0 if no region has several. */
int cc_loop_contributor_step(const cc_loop *loop);

#endif
