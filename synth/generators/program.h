/* synth/generators/program.h - the vocabulary of the generate_*.c files. For use inside synth/. Local.
 *
 * Each algorithm is written as a sequential program over two or more ranks; builder.h finds the concurrency.
 * None writes its input. */
#ifndef CC_SYNTH_GENERATORS_PROGRAM_H
#define CC_SYNTH_GENERATORS_PROGRAM_H

#include "synth/schedule/builder.h"

typedef struct {
    cc_builder *b;
    cc_collective collective;
    int n, root;

    /* For one of several rings, which has chunk `ring` of every `rings`. */
    const int *order; /* its ranks; or NULL for rank order */
    int ring, rings;
} program;

typedef struct {
    void (*write[CC_COLLECTIVE_COUNT])(const program *p); /* NULL for a collective that it lacks */
    int chunks; /* where the collective has no block for each rank; 0 for one chunk a rank */
    bool alltoall_in_place;
    bool adds_by_teams; /* every sum has the tree of recursive doubling */
    bool has_few_steps; /* they grow more slowly than the square of the ranks */
} cc_programs;

extern const cc_programs cc_ring_programs, cc_doubling_programs, cc_halving_programs, cc_binomial_programs,
    cc_double_tree_programs, cc_bruck_programs, cc_pairwise_programs, cc_near_halving_programs,
    cc_one_shot_programs, cc_two_shot_programs;

static inline cc_spot in(int offset)
{
    return (cc_spot){CC_INPUT, offset};
}

static inline cc_spot out(int offset)
{
    return (cc_spot){CC_OUTPUT, offset};
}

static inline cc_spot scratch(int offset)
{
    return (cc_spot){CC_SCRATCH, offset};
}

static inline int wrap(const program *p, int rank)
{
    return (rank % p->n + p->n) % p->n;
}

static inline int smaller(int a, int b)
{
    return a < b ? a : b;
}

static inline void keep_own_blocks(const program *p)
{
    for (int rank = 0; rank < p->n; rank++)
        cc_build_move(p->b, rank, in(0), rank, out(rank), 1);
}

/* The largest that is not above the number of ranks. */
static inline int power_of_two(const program *p)
{
    int power = 1;

    while (2 * power <= p->n)
        power *= 2;
    return power;
}

/* Recursive doubling and halving work on a power of two of teams. A team is one rank, or two neighbours of
 * which the first does the work. */
static inline int team_count(const program *p)
{
    return power_of_two(p);
}

static inline int pair_count(const program *p)
{
    return p->n - team_count(p);
}

static inline int leader(const program *p, int team)
{
    return team + smaller(team, pair_count(p));
}

#endif
