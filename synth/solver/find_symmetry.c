/* A problem's whole group is far too large to list, and any subgroup keeps the optimum. So this builds a
 * small commutative one: nauty gives the symmetries that commute with those chosen so far, and the best of
 * some random ones is added. */
#include "synth/solver/solve.h"

#include "oracles/model/hash.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <nausparse.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROUNDS = 12, FEWEST_SLOTS = 8, WARM_UP_PER_SLOT = 30, FEWEST_SAMPLES = 300 };

/* Joining two orbits of ranks saves commodities as well as budgets. */
enum { WORTH_OF_A_RANK = 4 };

/* Permutations of the devices. */
typedef struct {
    int *at;
    size_t length, count, capacity;
} permutations;

static int *permutation_at(const permutations *list, size_t index)
{
    return list->at + index * list->length;
}

static void append(permutations *list, const int *permutation)
{
    list->at = cc_reserve(list->at, &list->capacity, list->count + 1, list->length * sizeof(int));
    memcpy(permutation_at(list, list->count++), permutation, list->length * sizeof(int));
}

/* The problem as an undirected graph with coloured vertices, of which the devices are the first. */
typedef struct {
    uint64_t colour;
    int number;
} vertex;

typedef struct {
    vertex *vertices;
    int (*joins)[2];
    size_t count, capacity, join_count, join_capacity;
} coloured_graph;

enum { DEVICE, DUPLEX, TAIL, HEAD, LIMIT, DEMAND, ROOT, CHOSEN };

static uint64_t colour_of(int sort, double amount)
{
    uint64_t bits;

    memcpy(&bits, &amount, sizeof bits);
    return cc_mix(bits, (uint64_t)sort);
}

static void join(coloured_graph *g, int a, int b)
{
    g->joins = cc_reserve(g->joins, &g->join_capacity, g->join_count + 1, sizeof *g->joins);
    g->joins[g->join_count][0] = a;
    g->joins[g->join_count++][1] = b;
}

/* A new vertex, joined to `neighbour` unless that is -1. */
static int add_vertex(coloured_graph *g, uint64_t colour, int neighbour)
{
    g->vertices = cc_reserve(g->vertices, &g->capacity, g->count + 1, sizeof *g->vertices);
    g->vertices[g->count] = (vertex){colour, (int)g->count};
    if (neighbour >= 0)
        join(g, (int)g->count, neighbour);
    return (int)g->count++;
}

static int add_arrow(coloured_graph *g, int from, int to, uint64_t colour)
{
    const int tail = add_vertex(g, cc_mix(colour, TAIL), from);

    join(g, add_vertex(g, cc_mix(colour, HEAD), tail), to);
    return tail;
}

static bool is_in_no_limit(const cc_topology *t, int edge)
{
    return t->first_budget[edge + 1] - t->first_budget[edge] == (t->edges[edge].bandwidth > 0);
}

/* The lowest bandwidth of each class, in rising order. The first class is that of 0, for no limit. */
typedef struct {
    double *lowest;
    size_t count;
} classes;

static classes find_classes(const cc_topology *t, double tolerance)
{
    classes all = {cc_alloc((size_t)t->budget_count + 1, sizeof(double)), 1};
    double previous = 0;

    for (int i = 0; i < t->budget_count; i++)
        all.lowest[i + 1] = t->budgets[i].bandwidth;
    cc_sort_doubles(all.lowest, (size_t)t->budget_count + 1);
    for (int i = 1; i <= t->budget_count; i++) {
        const double bandwidth = all.lowest[i];

        if (bandwidth > previous * tolerance)
            all.lowest[all.count++] = bandwidth;
        previous = bandwidth;
    }
    return all;
}

static double round_down(const classes *all, double bandwidth)
{
    size_t low = 0;

    for (size_t high = all->count; high - low > 1;)
        *(all->lowest[(low + high) / 2] <= bandwidth ? &low : &high) = (low + high) / 2;
    return all->lowest[low];
}

static void add_topology(coloured_graph *g, const cc_topology *t, double tolerance)
{
    int *tails = cc_alloc((size_t)t->edge_count, sizeof *tails);
    const classes speeds = find_classes(t, tolerance);

    for (const cc_device *d = t->devices; d < t->devices + t->device_count; d++)
        add_vertex(g, colour_of(DEVICE, d->is_rank + 2 * d->stores + 4 * d->copies + 8 * d->reduces), -1);
    for (int i = 0; i < t->edge_count; i++) {
        const cc_edge *edge = &t->edges[i];
        const int back = cc_edge_between(t, edge->to, edge->from);
        const double bandwidth = round_down(&speeds, edge->bandwidth);

        if (back < 0 || round_down(&speeds, t->edges[back].bandwidth) != bandwidth || !is_in_no_limit(t, i) ||
            !is_in_no_limit(t, back))
            tails[i] = add_arrow(g, edge->from, edge->to, colour_of(TAIL, bandwidth));
        else if (i < back)
            join(g, add_vertex(g, colour_of(DUPLEX, bandwidth), edge->from), edge->to);
    }
    for (const cc_budget *limit = t->budgets; limit < t->budgets + t->limit_count; limit++)
        for (int i = 0, centre = add_vertex(g, colour_of(LIMIT, round_down(&speeds, limit->bandwidth)), -1);
             i < limit->count; i++)
            join(g, centre, tails[limit->edges[i]]);
    free(speeds.lowest);
    free(tails);
}

static coloured_graph graph_of(const cc_problem *p, double tolerance, const permutations *chosen)
{
    coloured_graph g = {0};

    add_topology(&g, p->t, tolerance);
    for (const cc_demand *demand = p->demands; demand < p->demands + p->demand_count; demand++) {
        const int centre = add_vertex(
            &g, cc_mix(colour_of(DEMAND, demand->bytes), colour_of((int)demand->collective, demand->weight)),
            -1);

        for (int i = 0; i < demand->count; i++)
            join(&g, centre, demand->members[i]);
        /* A matrix seldom has symmetries, so its members stay where they are. */
        for (int i = 0; demand->matrix && i < demand->count; i++)
            add_vertex(&g, colour_of(ROOT, 1 + demand->members[i]), demand->members[i]);
        if (cc_is_rooted(demand->collective))
            join(&g, add_vertex(&g, colour_of(ROOT, 0), centre), demand->members[demand->root]);
    }
    for (size_t k = 0; k < chosen->count; k++)
        for (int device = 0; device < p->t->device_count; device++)
            if (permutation_at(chosen, k)[device] != device)
                add_arrow(&g, device, permutation_at(chosen, k)[device], colour_of(CHOSEN, (double)k));
    return g;
}

/* nauty's callback has no argument for it. */
static permutations *found;

// NOLINTNEXTLINE(readability-non-const-parameter): nauty's signature
static void take_generator(int count, int *permutation, int *orbits, int orbit_count, int fixed, int vertices)
{
    (void)count, (void)orbits, (void)orbit_count, (void)fixed, (void)vertices;
    append(found, permutation);
}

static int by_colour(const void *a, const void *b)
{
    const vertex *left = a, *right = b;

    return left->colour != right->colour ? (left->colour > right->colour) - (left->colour < right->colour)
                                         : left->number - right->number;
}

/* Frees the graph. */
static void find_generators(coloured_graph g, permutations *generators)
{
    DEFAULTOPTIONS_SPARSEGRAPH(options);
    size_t *starts = cc_alloc(g.count + 1, sizeof *starts);
    int *numbers = cc_alloc(4 * g.count + 2 * g.join_count, sizeof *numbers);
    int *degrees = numbers, *labels = degrees + g.count, *cells = labels + g.count, *orbits = cells + g.count,
        *ends = orbits + g.count;
    statsblk stats;

    for (size_t i = 0; i < 2 * g.join_count; i++)
        starts[g.joins[i / 2][i % 2] + 1]++;
    for (size_t v = 0; v < g.count; v++)
        starts[v + 1] += starts[v];
    for (size_t i = 0; i < 2 * g.join_count; i++)
        ends[starts[g.joins[i / 2][i % 2]] + (size_t)degrees[g.joins[i / 2][i % 2]]++] =
            g.joins[i / 2][1 - i % 2];
    if (g.count)
        qsort(g.vertices, g.count, sizeof *g.vertices, by_colour);
    for (size_t v = 0; v < g.count; v++) {
        labels[v] = g.vertices[v].number;
        cells[v] = v + 1 < g.count && g.vertices[v + 1].colour == g.vertices[v].colour;
    }
    options.defaultptn = FALSE;
    options.userautomproc = take_generator;
    found = generators;
    sparsenauty(
        &(sparsegraph){.nde = 2 * g.join_count, .v = starts, .nv = (int)g.count, .d = degrees, .e = ends},
        labels, cells, orbits, &options, &stats, NULL);
    found = NULL;
    free(starts);
    free(numbers);
    free(g.vertices);
    free(g.joins);
}

typedef struct {
    const cc_problem *p;
    size_t length;
    cc_closure group;
    int *orbits; /* of the group, as parents */
    int *best, *power, *scratch, *cycle;
    int best_gain;
    uint64_t random;
} search;

static uint64_t random_below(search *s, uint64_t below)
{
    s->random = cc_mix(s->random, 0);
    return (s->random >> 16) % below;
}

static void multiply(const search *s, int *into, const int *by)
{
    for (size_t i = 0; i < s->length; i++)
        into[i] = by[into[i]];
}

/* Leaves the cycle in s->cycle, and marks it in s->scratch. Returns its length, or 0 if it was marked
 * already. */
static size_t walk_cycle(const search *s, const int *g, size_t start)
{
    size_t length = 0;

    for (int at = (int)start; !s->scratch[at]; at = g[at])
        s->scratch[s->cycle[length++] = at] = 1;
    return length;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    for (uint64_t rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}

static void consider_power(search *s, const int *g, uint64_t exponent)
{
    int gain = 0, growth = 1;

    memset(s->scratch, 0, s->length * sizeof(int));
    for (size_t start = 0; start < s->length; start++)
        for (size_t i = 0, length = walk_cycle(s, g, start), shift = length ? exponent % length : 0;
             i < length; i++)
            s->power[s->cycle[i]] = s->cycle[i + shift - (i + shift < length ? 0 : length)];
    memcpy(s->scratch, s->orbits, s->length * sizeof(int));
    for (size_t i = 0; i < s->length; i++)
        gain +=
            cc_unite(s->scratch, (int)i, s->power[i]) * (s->p->t->devices[i].is_rank ? WORTH_OF_A_RANK : 1);
    if (gain <= s->best_gain)
        return;
    memcpy(s->scratch, s->power, s->length * sizeof(int));
    for (; growth * s->group.order <= cc_largest_order(s->p) && !cc_group_has(&s->group, s->scratch);
         growth++)
        multiply(s, s->scratch, s->power);
    if (growth * s->group.order > cc_largest_order(s->p))
        return;
    s->best_gain = gain;
    memcpy(s->best, s->power, s->length * sizeof(int));
}

/* A random element's order is mostly too high, so it tries the powers whose orders are its cycles' lengths.
 */
static void consider(search *s, const int *g)
{
    uint64_t order = 1, lengths[4] = {0};

    memset(s->scratch, 0, s->length * sizeof(int));
    for (size_t start = 0, kept = 0; start < s->length; start++) {
        const uint64_t length = walk_cycle(s, g, start);

        if (length > 1 && __builtin_mul_overflow(order / common_divisor(order, length), length, &order))
            return;
        if (length > 1 && s->p->t->devices[start].is_rank && length != lengths[0] && length != lengths[1] &&
            length != lengths[2] && kept < CC_COUNT_OF(lengths))
            lengths[kept++] = length;
    }
    for (size_t i = 0; i < CC_COUNT_OF(lengths) && lengths[i]; i++)
        consider_power(s, g, order / lengths[i]);
}

/* Random elements by product replacement. */
static void sample(search *s, permutations *slots)
{
    const size_t generators = slots->count, samples = FEWEST_SAMPLES + (size_t)s->p->t->rank_count;
    int *element = cc_alloc(s->length, sizeof *element);

    for (size_t i = 0; slots->count < FEWEST_SLOTS; i++)
        append(slots, memcpy(element, permutation_at(slots, i % generators), s->length * sizeof(int)));
    memcpy(element, slots->at, s->length * sizeof(int));
    for (size_t i = 0; i < WARM_UP_PER_SLOT * slots->count + samples; i++) {
        const size_t changed = random_below(s, slots->count),
                     by = (changed + 1 + random_below(s, slots->count - 1)) % slots->count;

        multiply(s, permutation_at(slots, changed), permutation_at(slots, by));
        multiply(s, element, permutation_at(slots, changed));
        if (i >= WARM_UP_PER_SLOT * slots->count)
            consider(s, element);
    }
    free(element);
}

void cc_find_symmetry(const cc_problem *p, double tolerance, cc_symmetry *symmetry)
{
    const size_t length = (size_t)p->t->device_count;
    int *numbers = cc_alloc(5 * length, sizeof *numbers);
    search s = {.p = p,
                .length = length,
                .group = {.length = (int)length},
                .orbits = numbers,
                .best = numbers + length,
                .power = numbers + 2 * length,
                .scratch = numbers + 3 * length,
                .cycle = numbers + 4 * length,
                .best_gain = 1,
                .random = 1};
    permutations chosen = {.length = length};

    for (size_t i = 0; i < length; i++)
        s.orbits[i] = (int)i;
    while (s.best_gain && chosen.count < MOST_ROUNDS &&
           cc_close_group(&s.group, chosen.at, (int)chosen.count, cc_largest_order(p) / 2)) {
        permutations generators = {.length = length};

        s.best_gain = 0;
        find_generators(graph_of(p, tolerance, &chosen), &generators);
        if (generators.count)
            sample(&s, &generators);
        if (s.best_gain)
            append(&chosen, s.best);
        for (size_t i = 0; s.best_gain && i < length; i++)
            cc_unite(s.orbits, (int)i, s.best[i]);
        free(generators.at);
        cc_closure_free(&s.group);
    }
    for (int count = (int)chosen.count; cc_symmetry_make(symmetry, p, chosen.at, count); count--)
        cc_symmetry_free(symmetry);
    cc_closure_free(&s.group);
    free(chosen.at);
    free(numbers);
}
