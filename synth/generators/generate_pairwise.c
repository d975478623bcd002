/* Pairwise exchange: in round k, each rank sends to the one k above it. */
#include "synth/generators/program.h"

/* In place, an alltoall would overwrite a block before it is sent. */
static void pairwise_move(const program *p)
{
    for (int distance = 0; distance < p->n; distance++) {
        for (int from = 0; from < p->n; from++) {
            const int to = wrap(p, from + distance);

            cc_builder_use_block(p->b, from, to);
            cc_build_move(p->b, from, in(p->collective != CC_ALLGATHER ? to : 0), to, out(from), 1);
        }
    }
}

static void pairwise_reduce_scatter(const program *p)
{
    for (int distance = 1; distance < p->n; distance++) {
        for (int from = 0; from < p->n; from++) {
            const int to = wrap(p, from + distance);

            cc_build_add(p->b, from, in(to), to, distance == 1 ? in(to) : out(0), out(0), 1);
        }
    }
}

const cc_programs cc_pairwise_programs = {
    .write = {[CC_ALLTOALL] = pairwise_move,
              [CC_ALLTOALLV] = pairwise_move,
              [CC_ALLGATHER] = pairwise_move,
              [CC_REDUCE_SCATTER] = pairwise_reduce_scatter},
};
