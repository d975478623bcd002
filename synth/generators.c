/* Each algorithm is written as a sequential program; builder.h finds the concurrency. None writes its input.
 */
#include "synth/generators.h"

#include "support/memory.h"
#include "synth/builder.h"

#include <stdlib.h>

typedef struct {
    cc_builder *b;
    cc_collective collective;
    int n, root;
} program;

static cc_spot in(int offset)
{
    return (cc_spot){CC_INPUT, offset};
}

static cc_spot out(int offset)
{
    return (cc_spot){CC_OUTPUT, offset};
}

static cc_spot scratch(int offset)
{
    return (cc_spot){CC_SCRATCH, offset};
}

static int wrap(const program *p, int rank)
{
    return (rank % p->n + p->n) % p->n;
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static void keep_own_blocks(const program *p)
{
    for (int rank = 0; rank < p->n; rank++)
        cc_build_move(p->b, rank, in(0), rank, out(rank), 1);
}

/* Ring. Chunk c starts at rank c + 1 and is complete at rank c. */

static cc_spot ring_sum(const program *p, int chunk, int hop)
{
    return p->collective == CC_ALLREDUCE ? out(chunk) : hop == p->n - 1 ? out(0) : scratch(hop % 2);
}

static void ring_reduce_scatter(const program *p)
{
    for (int hop = 1; hop < p->n; hop++)
        for (int chunk = 0; chunk < p->n; chunk++)
            cc_build_add(p->b, wrap(p, chunk + hop), hop == 1 ? in(chunk) : ring_sum(p, chunk, hop - 1),
                         wrap(p, chunk + hop + 1), in(chunk), ring_sum(p, chunk, hop), 1);
}

static void ring_allgather(const program *p)
{
    if (p->collective == CC_ALLGATHER)
        keep_own_blocks(p);
    for (int hop = 0; hop < p->n - 1; hop++)
        for (int chunk = 0; chunk < p->n; chunk++)
            cc_build_move(p->b, wrap(p, chunk + hop), out(chunk), wrap(p, chunk + hop + 1), out(chunk), 1);
}

static void ring_allreduce(const program *p)
{
    ring_reduce_scatter(p);
    ring_allgather(p);
}

static void ring_bcast(const program *p)
{
    cc_build_move(p->b, p->root, in(0), p->root, out(0), p->n);
    for (int chunk = 0; chunk < p->n; chunk++)
        for (int hop = 0; hop < p->n - 1; hop++)
            cc_build_move(p->b, wrap(p, p->root + hop), out(chunk), wrap(p, p->root + hop + 1), out(chunk),
                          1);
}

static void ring_reduce(const program *p)
{
    for (int chunk = 0; chunk < p->n; chunk++)
        for (int place = p->n - 1; place > 0; place--)
            cc_build_add(p->b, wrap(p, p->root + place), place == p->n - 1 ? in(chunk) : scratch(chunk),
                         wrap(p, p->root + place - 1), in(chunk), place == 1 ? out(chunk) : scratch(chunk),
                         1);
}

/* Recursive doubling and halving work on a power of two of teams. A team is one rank, or two neighbours of
 * which the first does the work. */

static int team_count(const program *p)
{
    int teams = 1;

    while (2 * teams <= p->n)
        teams *= 2;
    return teams;
}

static int leader(const program *p, int team)
{
    return team + smaller(team, p->n - team_count(p));
}

static int pair_count(const program *p)
{
    return p->n - team_count(p);
}

/* The team that holds the `size` teams around `team` sends their ranks' chunks. */
static void send_range(const program *p, int team, int size, int to_team)
{
    const int first = leader(p, team / size * size), count = leader(p, team / size * size + size) - first;

    cc_build_move(p->b, leader(p, team), out(first), leader(p, to_team), out(first), count);
}

static void double_ranges(const program *p)
{
    for (int distance = 1; distance < team_count(p); distance *= 2)
        for (int team = 0; team < team_count(p); team++)
            send_range(p, team, distance, team ^ distance);
    for (int pair = 0; pair < pair_count(p); pair++)
        cc_build_move(p->b, 2 * pair, out(0), 2 * pair + 1, out(0), p->n);
}

static void doubling_allgather(const program *p)
{
    keep_own_blocks(p);
    for (int pair = 0; pair < pair_count(p); pair++)
        cc_build_move(p->b, 2 * pair + 1, in(0), 2 * pair, out(2 * pair + 1), 1);
    double_ranges(p);
}

/* Both partners put the lower ranks on the left, so they get the same bits, and any op is safe. */
static void doubling_allreduce(const program *p)
{
    for (int team = 0; team < team_count(p); team++) {
        if (team < pair_count(p))
            cc_build_add(p->b, 2 * team + 1, in(0), 2 * team, in(0), out(0), 1);
        else
            cc_build_move(p->b, leader(p, team), in(0), leader(p, team), out(0), 1);
    }
    for (int distance = 1; distance < team_count(p); distance *= 2) {
        for (int team = 0; team < team_count(p); team++)
            cc_build_move(p->b, leader(p, team), out(0), leader(p, team ^ distance), scratch(0), 1);
        for (int team = 0; team < team_count(p); team++) {
            const bool upper = team & distance;

            cc_build_fold(p->b, leader(p, team), upper ? out(0) : scratch(0), upper ? scratch(0) : out(0), 1);
            if (upper)
                cc_build_move(p->b, leader(p, team), scratch(0), leader(p, team), out(0), 1);
        }
    }
    for (int pair = 0; pair < pair_count(p); pair++)
        cc_build_move(p->b, 2 * pair, out(0), 2 * pair + 1, out(0), 1);
}

/* Leaves each team with the sums of its own ranks' chunks, in `sums`. */
static void halve(const program *p, cc_store sums)
{
    for (int pair = 0; pair < pair_count(p); pair++)
        cc_build_add(p->b, 2 * pair + 1, in(0), 2 * pair, in(0), (cc_spot){sums, 0}, p->n);
    for (int distance = team_count(p) / 2; distance; distance /= 2) {
        for (int team = 0; team < team_count(p); team++) {
            const int other = team ^ distance, first = leader(p, team / distance * distance);
            const bool fresh = distance == team_count(p) / 2;

            cc_build_add(p->b, leader(p, other),
                         (cc_spot){fresh && other >= pair_count(p) ? CC_INPUT : sums, first}, leader(p, team),
                         (cc_spot){fresh && team >= pair_count(p) ? CC_INPUT : sums, first},
                         (cc_spot){sums, first}, leader(p, team / distance * distance + distance) - first);
        }
    }
}

static void halving_reduce_scatter(const program *p)
{
    halve(p, CC_SCRATCH);
    for (int rank = 0; rank < p->n; rank++)
        cc_build_move(p->b, rank < 2 * pair_count(p) ? rank / 2 * 2 : rank, scratch(rank), rank, out(0), 1);
}

static void halving_allreduce(const program *p)
{
    halve(p, CC_OUTPUT);
    double_ranges(p);
}

/* Binomial tree, over places counted from the root. The parent of a place is that without its lowest bit. */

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
    for (int bit = team_count(p); bit; bit /= 2)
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
    for (int bit = team_count(p); bit; bit /= 2)
        for (int place = 0; place + bit < p->n; place += 2 * bit)
            pass_subtree(p, place, bit);
    for (int rank = 0; rank < p->n; rank++)
        cc_build_move(p->b, rank, rank == p->root ? in(rank) : scratch(0), rank, out(0), 1);
}

/* Double binary tree (Sanders, Speck and Traeff): each tree carries half, and the leaves of one are the inner
 * nodes of the other. Places count from 1, in order; a place's height is the position of its lowest bit. */

static int tree_parent(const program *p, int place)
{
    do {
        const int bit = place & -place;

        place = (place ^ bit) | 2 * bit;
    } while (place > p->n);
    return place;
}

static int tree_rank(const program *p, int tree, int place)
{
    return !tree ? place - 1 : p->n % 2 ? wrap(p, place) : p->n - place;
}

static void double_tree_allreduce(const program *p)
{
    const int top = team_count(p);

    for (int tree = 0; tree < 2; tree++) {
        bool *has_sum = cc_alloc((size_t)p->n + 1, sizeof *has_sum);

        cc_builder_use_channel(p->b, tree);
        for (int bit = 1; bit < top; bit *= 2) {
            for (int place = bit; place <= p->n; place += 2 * bit) {
                const int parent = tree_parent(p, place);

                cc_build_add(p->b, tree_rank(p, tree, place), has_sum[place] ? out(tree) : in(tree),
                             tree_rank(p, tree, parent), has_sum[parent] ? out(tree) : in(tree), out(tree),
                             1);
                has_sum[parent] = true;
            }
        }
        for (int bit = top / 2; bit; bit /= 2)
            for (int place = bit; place <= p->n; place += 2 * bit)
                cc_build_move(p->b, tree_rank(p, tree, tree_parent(p, place)), out(tree),
                              tree_rank(p, tree, place), out(tree), 1);
        free(has_sum);
    }
}

/* Bruck: log n rounds for any n. */

static void bruck_allgather(const program *p)
{
    keep_own_blocks(p);
    for (int distance = 1; distance < p->n; distance *= 2) {
        for (int rank = 0; rank < p->n; rank++) {
            const int count = smaller(distance, p->n - distance), before_end = smaller(count, p->n - rank);

            cc_build_move(p->b, rank, out(rank), wrap(p, rank - distance), out(rank), before_end);
            if (count > before_end)
                cc_build_move(p->b, rank, out(0), wrap(p, rank - distance), out(0), count - before_end);
        }
    }
}

/* Slot j of the scratch has a block that must travel j ranks, a bit of j at a time. The second n slots
 * receive. */
static void bruck_alltoall(const program *p)
{
    for (int rank = 0; rank < p->n; rank++) {
        cc_build_move(p->b, rank, in(rank), rank, scratch(0), p->n - rank);
        if (rank)
            cc_build_move(p->b, rank, in(0), rank, scratch(p->n - rank), rank);
    }
    for (int bit = 1; bit < p->n; bit *= 2) {
        for (int slot = bit; slot < p->n; slot += 2 * bit) {
            const int count = smaller(bit, p->n - slot);

            for (int rank = 0; rank < p->n; rank++)
                cc_build_move(p->b, rank, scratch(slot), wrap(p, rank + bit), scratch(p->n + slot), count);
            for (int rank = 0; rank < p->n; rank++)
                cc_build_move(p->b, rank, scratch(p->n + slot), rank, scratch(slot), count);
        }
    }
    for (int rank = 0; rank < p->n; rank++)
        for (int slot = 0; slot < p->n; slot++)
            cc_build_move(p->b, rank, scratch(slot), rank, out(wrap(p, rank - slot)), 1);
}

/* Pairwise exchange: in round k, each rank sends to the one k above it. */

static void pairwise(const program *p)
{
    for (int distance = p->collective == CC_REDUCE_SCATTER; distance < p->n; distance++) {
        for (int from = 0; from < p->n; from++) {
            const int to = wrap(p, from + distance);

            if (p->collective == CC_REDUCE_SCATTER)
                cc_build_add(p->b, from, in(to), to, distance == 1 ? in(to) : out(0), out(0), 1);
            else
                cc_build_move(p->b, from, in(p->collective == CC_ALLTOALL ? to : 0), to, out(from), 1);
        }
    }
}

struct cc_generator {
    cc_label label;
    void (*write[CC_COLLECTIVE_COUNT])(const program *p);
    int chunks; /* where the collective has no block for each rank; 0 for one chunk a rank */
};

// clang-format off
static const cc_generator generators[] = {
    {{"ring", "allreduce, allgather, reduce_scatter, bcast, reduce", NULL},
     {[CC_ALLREDUCE] = ring_allreduce, [CC_ALLGATHER] = ring_allgather, [CC_REDUCE_SCATTER] = ring_reduce_scatter,
      [CC_BCAST] = ring_bcast, [CC_REDUCE] = ring_reduce}, 0},
    {{"recursive_doubling", "allreduce, allgather", NULL},
     {[CC_ALLREDUCE] = doubling_allreduce, [CC_ALLGATHER] = doubling_allgather}, 1},
    {{"halving_doubling", "allreduce, reduce_scatter", "rabenseifner recursive_halving"},
     {[CC_ALLREDUCE] = halving_allreduce, [CC_REDUCE_SCATTER] = halving_reduce_scatter}, 0},
    {{"binomial_tree", "allreduce, bcast, reduce, gather, scatter", "binomial"},
     {[CC_ALLREDUCE] = binomial_allreduce, [CC_BCAST] = binomial_bcast, [CC_REDUCE] = binomial_reduce,
      [CC_GATHER] = binomial_gather, [CC_SCATTER] = binomial_scatter}, 1},
    {{"double_binary_tree", "allreduce", "double_tree"}, {[CC_ALLREDUCE] = double_tree_allreduce}, 2},
    {{"bruck", "allgather, alltoall", NULL}, {[CC_ALLGATHER] = bruck_allgather, [CC_ALLTOALL] = bruck_alltoall}, 0},
    {{"pairwise", "alltoall, allgather, reduce_scatter", "pairwise_exchange"},
     {[CC_ALLTOALL] = pairwise, [CC_ALLGATHER] = pairwise, [CC_REDUCE_SCATTER] = pairwise}, 0},
};
// clang-format on

const cc_table cc_generators = CC_TABLE("generator", generators);

const cc_generator *cc_generator_named(const char *name)
{
    const int index = cc_table_index(&cc_generators, name);

    return index < 0 ? NULL : &generators[index];
}

bool cc_generates(const cc_generator *generator, cc_collective collective)
{
    return generator->write[collective];
}

void cc_generate(const cc_generator *generator, cc_collective collective, int ranks, int root,
                 cc_schedule *schedule)
{
    const cc_collective_contract *contract = cc_contract_of(collective);
    const int chunks = contract->sends.per_peer || contract->receives.per_peer || !generator->chunks
                           ? ranks
                           : generator->chunks;
    const program p = {cc_builder_new(generator->label.name, collective, ranks, root, chunks), collective,
                       ranks, root};

    if (ranks == 1)
        cc_build_move(p.b, 0, in(0), 0, out(0), chunks);
    else
        generator->write[collective](&p);
    cc_builder_finish(p.b, schedule);
    /* In place, a block would be overwritten before it is sent. */
    schedule->in_place = generator->write[collective] != pairwise || collective != CC_ALLTOALL;
}
