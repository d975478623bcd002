#include "harness/supervisor/explore/seeds.h"

#include "harness/supervisor/explore/solve.h"
#include "harness/supervisor/explore/trial.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/clock.h"
#include "support/memory.h"

#include <math.h>

enum { QUICK_BYTES = 256 << 10 };

/* So that one seed does not take the turn of all the others. */
static double end_of_turn(const cc_explorer *x)
{
    return cc_now() + fmax(0.5, (x->exploration.end - x->started) / 100);
}

bool cc_has_seed_to_work_on(const cc_explorer *x, size_t ranks)
{
    for (size_t i = 0; i < x->seed_count; i++)
        if (!(x->seeds[i].done & CC_MEMBER(ranks)))
            return true;
    return false;
}

/* Those that the sweep had are the least likely to have something behind them. */
static double handicap(const cc_seed *seed)
{
    return seed->is_listed ? 4 : 1;
}

/* The quick ones first, but not strictly. */
static cc_seed *next_seed(cc_explorer *x, size_t ranks)
{
    const double usual_seconds = 0.002;
    double least = INFINITY;
    cc_seed *best = NULL;

    for (cc_seed *seed = x->seeds; seed < x->seeds + x->seed_count; seed++) {
        if (seed->done & CC_MEMBER(ranks))
            continue;

        const double cost =
            (seed->seconds + usual_seconds) * handicap(seed) * (double)(1 + cc_random(&x->mutator, 64));
        best = cost < least ? seed : best;
        least = fmin(least, cost);
    }
    return best;
}

static bool move_to(const cc_explorer *x, const cc_seed *seed, int processes, cc_case *c)
{
    *c = seed->c;
    c->pattern.size = processes;
    return cc_conform(&x->mutator, c);
}

/* With the size of the model, by each measure up to `last`. */
static void try_sizes_like(cc_explorer *x, cc_case c, const cc_case *model, const cc_seed *seed,
                           cc_measure last)
{
    for (cc_measure measure = 0; measure <= last; measure++) {
        c.pattern.count = cc_count_like(&c, model, measure, seed->side);
        cc_try(x, c, (cc_try_options){.stride = measure ? 1 : seed->stride, .side = seed->side});
    }
}

static void try_other_values(cc_explorer *x, const cc_case *c, const cc_seed *seed)
{
    const double end = end_of_turn(x);

    for (cc_parameter_row parameter = CC_PARAMETER_COUNT; parameter--;) {
        for (size_t choice = 0; choice < cc_choice_count(&x->mutator, c, parameter) && cc_now() < end;
             choice++) {
            cc_case other = *c;

            if (cc_take_choice(&x->mutator, &other, parameter, choice))
                try_sizes_like(x, other, c, seed, CC_SAME_BYTES);
        }
    }
}

/* An optimiser joins conditions on handles into one branch, so no case is seen to come nearer to it. */
static void try_usual_combinations(cc_explorer *x, const cc_case *model)
{
    enum { USUAL_TYPES = 6 };
    const double end = end_of_turn(x);
    cc_case plain;

    if (cc_count_attempt(
            x, cc_mix(cc_key_of("combinations"), cc_mix(model->pattern.collective, model->pattern.count))) ||
        !cc_plainest_case(&x->mutator, model->pattern.collective, model->pattern.size, &plain))
        return;

    const size_t ops = cc_choice_count(&x->mutator, &plain, CC_PARAMETER_OP),
                 types = cc_min_size(USUAL_TYPES, cc_choice_count(&x->mutator, &plain, CC_PARAMETER_TYPE));
    for (size_t i = 0; i < 2 * ops * types && cc_now() < end; i++) {
        cc_case c = plain;

        if (!cc_take_choice(&x->mutator, &c, CC_PARAMETER_OP, i / 2 / types) ||
            !cc_take_choice(&x->mutator, &c, CC_PARAMETER_TYPE, i / 2 % types))
            continue;
        c.pattern.in_place = i % 2;
        c.pattern.count = model->pattern.count;
        cc_try(x, c, (cc_try_options){0});
    }
}

/* Only single bytes can have every size. */
static bool with_smallest_type(const cc_explorer *x, cc_case *c)
{
    const cc_case model = *c;

    for (size_t choice = 0; choice < cc_choice_count(&x->mutator, &model, CC_PARAMETER_TYPE); choice++) {
        cc_case other = model;

        if (cc_take_choice(&x->mutator, &other, CC_PARAMETER_TYPE, choice) &&
            other.pattern.type->size < c->pattern.type->size)
            *c = other;
    }
    c->pattern.count = cc_count_like(c, &model, CC_SAME_BYTES, 0);
    return c->pattern.type != model.pattern.type;
}

void cc_work_on_seed(cc_explorer *x, size_t ranks)
{
    cc_seed *chosen = next_seed(x, ranks);
    const cc_seed seed = *chosen; /* further seeds move the others */
    const int processes = x->rank_counts[ranks].processes;
    cc_case c;

    /* On other rank counts, a failure would only come again. */
    chosen->done |= seed.has_failed ? CC_EVERYTHING : CC_MEMBER(ranks);
    if (!move_to(x, &seed, processes, &c))
        return;
    try_sizes_like(x, c, &seed.c, &seed, CC_SAME_SHARE);
    if (x->is_guided)
        cc_solve_comparisons(x, &c, seed.stride, false, end_of_turn(x));
    if (processes != seed.c.pattern.size || seed.has_failed)
        return;
    try_other_values(x, &c, &seed);
    if (x->is_guided && !seed.is_listed && !seed.side && c.pattern.op && cc_case_bytes(&c) <= QUICK_BYTES)
        try_usual_combinations(x, &c);
    if (x->is_guided && with_smallest_type(x, &c))
        cc_solve_comparisons(x, &c, 1, false, end_of_turn(x));
}

/* Of a few, the one that has had the least time. SIZE_MAX for none. */
static size_t draw_seed(cc_explorer *x)
{
    enum { CANDIDATES = 4 };
    size_t best = SIZE_MAX;

    for (int i = 0; x->seed_count && i < CANDIDATES; i++) {
        const size_t drawn = cc_random(&x->mutator, x->seed_count);

        if (!x->seeds[drawn].has_failed && (best == SIZE_MAX || x->seeds[drawn].spent < x->seeds[best].spent))
            best = drawn;
    }
    return best;
}

static bool draw_anew(cc_explorer *x, int processes, cc_case *c)
{
    cc_mutator *mutator = &x->mutator;
    cc_set left = x->collectives;

    for (size_t skipped = cc_random(mutator, (size_t)__builtin_popcountll(left)); skipped--;)
        left &= left - 1;
    if (!cc_plainest_case(mutator, (cc_collective)__builtin_ctzll(left), processes, c))
        return false;
    cc_mutate_values(mutator, c, (int)cc_random(mutator, 8));
    cc_mutate_count(mutator, c, 1);
    return true;
}

static bool draw_from(cc_explorer *x, const cc_seed *seed, int processes, cc_case *c)
{
    cc_mutator *mutator = &x->mutator;

    /* Collectives share code, so another one may take the seed's size. */
    if (!(cc_random(mutator, 8) ? move_to(x, seed, processes, c) : draw_anew(x, processes, c)))
        return false;
    cc_mutate_values(mutator, c, 1 + (int)cc_random(mutator, 4));
    c->pattern.count = cc_count_like(
        c, &seed->c, cc_random(mutator, cc_random(mutator, 3) ? 2 : CC_MEASURE_COUNT), seed->side);
    if (!cc_random(mutator, 3))
        cc_mutate_count(mutator, c, seed->stride);
    return true;
}

bool cc_draw_case(cc_explorer *x, size_t ranks)
{
    enum { MOST_DRAWS = 1000, DRAWS_A_SOLVE = 32 };
    const int processes = x->rank_counts[ranks].processes;
    const size_t cases = x->cases;

    for (int draws = 0; x->cases == cases && draws < MOST_DRAWS && !cc_is_over(x); draws++) {
        const size_t index = cc_random(&x->mutator, 6) ? draw_seed(x) : SIZE_MAX;
        const size_t stride = index == SIZE_MAX ? 1 : x->seeds[index].stride;
        const double start = cc_now();
        cc_case c;

        if (!(index == SIZE_MAX ? draw_anew(x, processes, &c)
                                : draw_from(x, &x->seeds[index], processes, &c)))
            continue;
        if (cc_try(x, c, (cc_try_options){0}) && x->is_guided && !cc_random(&x->mutator, DRAWS_A_SOLVE))
            cc_solve_comparisons(x, &c, cc_random(&x->mutator, 2) ? stride : 1, !cc_random(&x->mutator, 4),
                                 end_of_turn(x));
        if (index != SIZE_MAX)
            x->seeds[index].spent += (cc_now() - start) * handicap(&x->seeds[index]);
    }
    return x->cases > cases;
}
