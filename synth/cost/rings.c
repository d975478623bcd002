/* Rings are added one by one, each by a bounded depth-first search among the hops that still have room for a
 * ring's rate. The rates that are tried are those of the hops, and their halves. */
#include "synth/cost/rings.h"

#include "oracles/model/hash.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_RINGS = 16, MOST_RATES = 6, TRIES = 6, MOST_FAILURES = 8, VISITS_FOR_A_RANK = 8 };

/* Rounding must not cost a link its last ring. */
#define FULL 1.000001

typedef struct {
    int n;
    const cc_message_path **paths; /* by two ranks */
    double *used;                  /* the share of each budget */
    double rate;                   /* of one ring, in bytes a second */
    bool *has;
    double *lateness; /* by rank: from 0, for one that should come early among equally fast hops, to 1 */
    long visits_left;
    uint64_t seed;
} search;

static const cc_message_path *path_of(const search *s, int from, int to)
{
    return s->paths[from * s->n + to];
}

/* The largest share of a budget that would be used with the hop. */
static double fill_with(const search *s, int from, int to)
{
    const cc_message_path *path = path_of(s, from, to);
    double fill = path->exists && path->is_direct ? 0 : INFINITY;

    for (int i = 0; i < path->load_count; i++)
        fill = fmax(fill, s->used[path->loads[i].budget] + s->rate * path->loads[i].seconds);
    return fill;
}

static void use(const search *s, int from, int to, double times)
{
    const cc_message_path *path = path_of(s, from, to);

    for (int i = 0; i < path->load_count; i++)
        s->used[path->loads[i].budget] += times * s->rate * path->loads[i].seconds;
}

static double seconds_a_byte(const cc_message_path *path)
{
    double seconds = 0;

    for (int i = 0; i < path->load_count; i++)
        seconds = fmax(seconds, path->loads[i].seconds);
    return seconds;
}

typedef struct {
    int rank;
    double key;
} hop;

static int by_key(const void *a, const void *b)
{
    return (((const hop *)a)->key > ((const hop *)b)->key) - (((const hop *)a)->key < ((const hop *)b)->key);
}

/* Fast hops come first, so that a ring stays in a host for as long as it can. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the ranks
static bool complete_ring(search *s, int *order, int length)
{
    const int last = order[length - 1];

    if (length == s->n && fill_with(s, last, order[0]) <= FULL) {
        use(s, last, order[0], 1);
        return true;
    }

    hop *hops = cc_alloc((size_t)s->n, sizeof *hops);
    size_t count = 0;
    bool found = false;
    for (int rank = 0; rank < s->n; rank++)
        if (!s->has[rank] && fill_with(s, last, rank) <= FULL)
            hops[count++] =
                (hop){rank, seconds_a_byte(path_of(s, last, rank)) *
                                (1 + s->lateness[rank] / 4 + (double)(cc_mix(s->seed++, 0) >> 44) * 0x1p-30)};
    qsort(hops, count, sizeof *hops, by_key);
    for (size_t i = 0; !found && i < count && s->visits_left-- > 0; i++) {
        s->has[order[length] = hops[i].rank] = true;
        use(s, last, hops[i].rank, 1);
        found = complete_ring(s, order, length + 1);
        if (!found)
            use(s, last, hops[i].rank, -1);
        s->has[hops[i].rank] = false;
    }
    free(hops);
    return found;
}

static bool add_reverse(const search *s, const int *order, int *reverse)
{
    int hops = 0;

    for (int i = 0; i < s->n; i++)
        reverse[i] = order[s->n - 1 - i];
    for (; hops < s->n && fill_with(s, reverse[hops], reverse[(hops + 1) % s->n]) <= FULL; hops++)
        use(s, reverse[hops], reverse[(hops + 1) % s->n], 1);
    for (int i = 0; hops < s->n && i < hops; i++)
        use(s, reverse[i], reverse[i + 1], -1);
    return hops == s->n;
}

/* A host is best left by a rank that still has ways out, and the last by one that can close the ring. */
static void rate_lateness(const search *s, int first, bool aims_at_first)
{
    for (int rank = 0; rank < s->n; rank++) {
        s->lateness[rank] = aims_at_first && rank != first && fill_with(s, rank, first) <= FULL ? 0.5 : 0;
        for (int to = 0; to < s->n; to++)
            s->lateness[rank] += to != rank && fill_with(s, rank, to) <= FULL ? 0.5 / s->n : 0;
    }
}

static int pack_rings(search *s, int *orders)
{
    int count = 0;

    for (int failures = 0; count < MOST_RINGS && failures < MOST_FAILURES;) {
        int *order = orders + (size_t)count * (size_t)s->n;

        s->visits_left = (long)VISITS_FOR_A_RANK * s->n;
        s->has[ *order = (int)(cc_mix(s->seed++, 1) % (uint64_t)s->n)] = true;
        rate_lateness(s, *order, failures % 2 == 0);

        const bool found = complete_ring(s, order, 1);
        s->has[*order] = false;
        failures += !found;
        count += found;
        count += found && count < MOST_RINGS && add_reverse(s, order, order + s->n);
    }
    return count;
}

/* The slowest that is above `rate`; or INFINITY. */
static double next_rate(const search *s, double rate)
{
    double next = INFINITY;

    for (int i = 0; i < s->n * s->n; i++) {
        const double whole = s->paths[i] && s->paths[i]->is_direct ? 1 / seconds_a_byte(s->paths[i]) : 0;

        if (whole > rate * FULL)
            next = fmin(next, whole / 2 > rate * FULL ? whole / 2 : whole);
    }
    return next;
}

int cc_find_rings(const cc_cost_model *model, const int *devices, int ranks, int **orders)
{
    const size_t n = (size_t)ranks, budgets = (size_t)model->t->budget_count;
    search s = {ranks, cc_alloc(n * n, sizeof(cc_message_path *)), cc_alloc(budgets, sizeof(double)),
                .has = cc_alloc(n, sizeof(bool)), .lateness = cc_alloc(n, sizeof(double))};
    int *tried = cc_alloc(MOST_RINGS * n, sizeof *tried), best_count = 0;
    double best_rate = 0;

    *orders = cc_alloc(MOST_RINGS * n, sizeof **orders);
    for (int i = 0; i < ranks * ranks; i++)
        if (i / ranks != i % ranks)
            s.paths[i] = cc_path_between(model->router, devices[i / ranks], devices[i % ranks]);
    for (int rates = 0; rates < MOST_RATES && isfinite(s.rate = next_rate(&s, s.rate)); rates++) {
        for (int try = 0; try < TRIES; try++) {
            memset(s.used, 0, budgets * sizeof *s.used);

            const int count = pack_rings(&s, tried);
            if (count * s.rate > best_rate * FULL ||
                (count * s.rate * FULL > best_rate && count < best_count)) {
                best_rate = count * s.rate;
                best_count = count;
                memcpy(*orders, tried, MOST_RINGS * n * sizeof *tried);
            }
        }
    }
    free(s.paths);
    free(s.used);
    free(s.has);
    free(s.lateness);
    free(tried);
    return best_count;
}
