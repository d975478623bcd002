/* Each rank sends its input straight to where it is reduced: all of it in one shot, or a chunk to each rank,
 * which hands the sum on in a second shot. */
#include "synth/generators/program.h"

static void collect_chunk(const program *p, int chunk, int to, int distance)
{
    const int from = wrap(p, to - distance);

    cc_build_move(p->b, from, in(chunk), to, scratch(from), 1);
}

static void fold_leaf(const program *p, int rank, int chunk, int leaf, int into)
{
    if (leaf == rank)
        cc_build_move(p->b, rank, in(chunk), rank, scratch(leaf), 1);
    if (leaf != into)
        cc_build_fold(p->b, rank, scratch(leaf), scratch(into), 1);
}

/* Depth first, so that no runtime fuses two folds and changes their order. */
static void sum_by_teams(const program *p, int rank, int chunk, cc_spot sum)
{
    for (int team = 0; team < team_count(p); team++) {
        for (int leaf = leader(p, team); leaf < leader(p, team + 1); leaf++)
            fold_leaf(p, rank, chunk, leaf, leader(p, team));
        for (int size = 1; team & size; size *= 2)
            cc_build_fold(p->b, rank, scratch(leader(p, team + 1 - size)),
                          scratch(leader(p, team + 1 - 2 * size)), 1);
    }
    cc_build_move(p->b, rank, scratch(0), rank, sum, 1);
}

static bool gets_sum(const program *p, int rank)
{
    return p->collective == CC_ALLREDUCE || (p->collective == CC_REDUCE && rank == p->root);
}

static void one_shot(const program *p)
{
    for (int distance = 1; distance < p->n; distance++)
        for (int to = 0; to < p->n; to++)
            if (gets_sum(p, to))
                collect_chunk(p, 0, to, distance);
    for (int rank = 0; rank < p->n; rank++)
        if (gets_sum(p, rank))
            sum_by_teams(p, rank, 0, out(0));
}

static cc_spot place_of_sum(const program *p, int rank)
{
    return p->collective == CC_REDUCE_SCATTER ? out(0) : gets_sum(p, rank) ? out(rank) : scratch(p->n);
}

static void two_shot(const program *p)
{
    for (int distance = 1; distance < p->n; distance++)
        for (int to = 0; to < p->n; to++)
            collect_chunk(p, to, to, distance);
    for (int rank = 0; rank < p->n; rank++)
        sum_by_teams(p, rank, rank, place_of_sum(p, rank));
    for (int distance = 1; distance < p->n; distance++)
        for (int from = 0; from < p->n; from++)
            if (gets_sum(p, wrap(p, from + distance)))
                cc_build_move(p->b, from, place_of_sum(p, from), wrap(p, from + distance), out(from), 1);
}

const cc_programs cc_one_shot_programs = {
    .write = {[CC_ALLREDUCE] = one_shot, [CC_REDUCE] = one_shot},
    .chunks = 1,
    .adds_by_teams = true,
};

const cc_programs cc_two_shot_programs = {
    .write = {[CC_ALLREDUCE] = two_shot, [CC_REDUCE_SCATTER] = two_shot, [CC_REDUCE] = two_shot},
    .adds_by_teams = true,
};
