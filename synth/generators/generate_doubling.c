/* Recursive doubling and halving. */
#include "synth/generators/program.h"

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
        const bool first_round = distance == team_count(p) / 2;

        for (int team = 0; team < team_count(p); team++) {
            const int other = team ^ distance, first_team = team / distance * distance;
            const int first = leader(p, first_team), count = leader(p, first_team + distance) - first;
            /* A team of one has no sums before the first round. */
            const cc_spot theirs = {first_round && other >= pair_count(p) ? CC_INPUT : sums, first};
            const cc_spot own = {first_round && team >= pair_count(p) ? CC_INPUT : sums, first};

            cc_build_add(p->b, leader(p, other), theirs, leader(p, team), own, (cc_spot){sums, first}, count);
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

/* The chunks that a team still has once it has halved them with all partners that are nearer. */
static int kept_chunks(const program *p, int team, int distance, int *count)
{
    int first = 0;

    *count = p->n;
    for (int nearer = 1; nearer < distance; nearer *= 2) {
        first += team & nearer ? *count / 2 : 0;
        *count = team & nearer ? *count - *count / 2 : *count / 2;
    }
    return first;
}

/* The largest messages go to the nearest ranks, which are mostly on the same host. */
static void near_halving_allreduce(const program *p)
{
    int count;

    for (int pair = 0; pair < pair_count(p); pair++)
        cc_build_add(p->b, 2 * pair + 1, in(0), 2 * pair, in(0), out(0), p->n);
    for (int distance = 1; distance < team_count(p); distance *= 2) {
        for (int team = 0; team < team_count(p); team++) {
            const int other = team ^ distance, first = kept_chunks(p, team, 2 * distance, &count);

            cc_build_add(p->b, leader(p, other),
                         distance == 1 && other >= pair_count(p) ? in(first) : out(first), leader(p, team),
                         distance == 1 && team >= pair_count(p) ? in(first) : out(first), out(first), count);
        }
    }
    for (int distance = team_count(p) / 2; distance; distance /= 2) {
        for (int team = 0; team < team_count(p); team++) {
            const int first = kept_chunks(p, team, 2 * distance, &count);

            cc_build_move(p->b, leader(p, team), out(first), leader(p, team ^ distance), out(first), count);
        }
    }
    for (int pair = 0; pair < pair_count(p); pair++)
        cc_build_move(p->b, 2 * pair, out(0), 2 * pair + 1, out(0), p->n);
}

const cc_programs cc_near_halving_programs = {
    .write = {[CC_ALLREDUCE] = near_halving_allreduce},
    .adds_by_teams = true,
    .has_few_steps = true,
};

const cc_programs cc_doubling_programs = {
    .write = {[CC_ALLREDUCE] = doubling_allreduce, [CC_ALLGATHER] = doubling_allgather},
    .chunks = 1,
    .adds_by_teams = true,
    .has_few_steps = true,
};

const cc_programs cc_halving_programs = {
    .write = {[CC_ALLREDUCE] = halving_allreduce, [CC_REDUCE_SCATTER] = halving_reduce_scatter},
    .has_few_steps = true,
};
