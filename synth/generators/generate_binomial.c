/* Binomial tree, over places counted from the root. The parent of a place is that without its lowest bit. */
#include "synth/generators/program.h"

static int at_place(const program *p, int place)
{
    return wrap(p, p->root + place);
}

static void binomial_reduce(const program *p)
{
    const cc_spot partial = p->collective == CC_ALLREDUCE ? out(0) : scratch(0);

    for (int bit = 1; bit < p->n; bit *= 2) {
        for (int place = 0; place + bit < p->n; place += 2 * bit) {
            const cc_spot sum = place ? partial : out(0);
            const bool child_is_leaf = bit == 1 || place + bit + 1 == p->n;

            cc_build_add(p->b, at_place(p, place + bit), child_is_leaf ? in(0) : partial, at_place(p, place),
                         bit == 1 ? in(0) : sum, sum, 1);
        }
    }
}

static void binomial_bcast(const program *p)
{
    if (p->collective == CC_BCAST)
        cc_build_move(p->b, p->root, in(0), p->root, out(0), 1);
    for (int bit = power_of_two(p); bit; bit /= 2)
        for (int place = 0; place + bit < p->n; place += 2 * bit)
            cc_build_move(p->b, at_place(p, place), out(0), at_place(p, place + bit), out(0), 1);
}

static void binomial_allreduce(const program *p)
{
    binomial_reduce(p);
    binomial_bcast(p);
}

/* A subtree's blocks go between its top, where they lie in scratch, and the parent. At the root they lie by
 * rank, so they may wrap round the end. */
static void pass_subtree(const program *p, int parent, int bit)
{
    const int child = parent + bit, count = smaller(bit, p->n - child);

    for (int done = 0, piece; done < count; done += piece) {
        const int rank = at_place(p, child + done);
        const cc_spot above = parent                       ? scratch(bit + done)
                              : p->collective == CC_GATHER ? out(rank)
                                                           : in(rank);

        piece = parent ? count : smaller(count - done, p->n - rank);
        if (p->collective == CC_GATHER)
            cc_build_move(p->b, at_place(p, child), scratch(done), at_place(p, parent), above, piece);
        else
            cc_build_move(p->b, at_place(p, parent), above, at_place(p, child), scratch(done), piece);
    }
}

static void binomial_gather(const program *p)
{
    for (int rank = 0; rank < p->n; rank++)
        cc_build_move(p->b, rank, in(0), rank, rank == p->root ? out(rank) : scratch(0), 1);
    for (int bit = 1; bit < p->n; bit *= 2)
        for (int place = 0; place + bit < p->n; place += 2 * bit)
            pass_subtree(p, place, bit);
}

static void binomial_scatter(const program *p)
{
    for (int bit = power_of_two(p); bit; bit /= 2)
        for (int place = 0; place + bit < p->n; place += 2 * bit)
            pass_subtree(p, place, bit);
    for (int rank = 0; rank < p->n; rank++)
        cc_build_move(p->b, rank, rank == p->root ? in(rank) : scratch(0), rank, out(0), 1);
}

const cc_programs cc_binomial_programs = {
    .write = {[CC_ALLREDUCE] = binomial_allreduce,
              [CC_BCAST] = binomial_bcast,
              [CC_REDUCE] = binomial_reduce,
              [CC_GATHER] = binomial_gather,
              [CC_SCATTER] = binomial_scatter},
    .chunks = 1,
    .has_few_steps = true,
};
