/* From weights to chunks and slices, and the time that they would take. Chunks are shared alike among a
 * route's images, so one budget of each orbit tells the load of all. */
#include "synth/routing/solution.h"

#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SHARES = 8192, MOST_TRIES = 256 };

/* With more in all trees, only powers of two are tried. */
enum { MANY_VISITS = 100000 };

int cc_chunk_unit(const cc_solution *solution)
{
    const cc_symmetry *s = &solution->symmetry;
    int unit = 1;

    for (int orbit = 0; orbit < s->commodities.count; orbit++)
        for (const int step = unit; unit % cc_stabilizer_order(s, s->commodities.first[orbit]);)
            unit += step;
    return unit;
}

/* The routes of one commodity are neighbours. */
static void share_commodity(cc_route *first, const cc_route *end, int shares)
{
    double total = 0;
    int given = 0;

    for (const cc_route *route = first; route < end; route++)
        total += (double)route->weight;
    for (cc_route *route = first; route < end; route++)
        given += route->chunks = (int)((double)route->weight / total * shares);
    for (; given < shares; given++) {
        cc_route *best = first;

        for (cc_route *route = first; route < end; route++)
            if ((double)route->weight / total * shares - route->chunks >
                (double)best->weight / total * shares - best->chunks)
                best = route;
        best->chunks++;
    }
}

void cc_share_chunks(cc_solution *solution, int chunks)
{
    const cc_route *last = solution->routes.at + solution->routes.count;

    solution->chunks = chunks;
    for (cc_route *first = solution->routes.at, *end = first; first < last; first = end) {
        while (end < last && end->commodity == first->commodity)
            end++;
        share_commodity(first, end, chunks / cc_stabilizer_order(&solution->symmetry, first->commodity));
    }
}

/* Row l + 1 has each orbit's seconds for levels 0 to l; `hops` has each level's longest run of edges. */
typedef struct {
    double *loads;
    int *hops, depth;
    size_t orbits;
    double messages; /* of an average rank, in one slice */
} profile;

static void note_hops(const cc_route *route, const cc_crossing *crossings, int *hops)
{
    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++) {
        const cc_tree_visits tree = route->trees[direction];

        for (int i = 1; i < tree.count; i++) {
            int run = 1;

            for (int at = tree.at[i].parent; at && crossings[at - 1].level == crossings[i - 1].level;
                 at = tree.at[at].parent)
                run++;
            hops[crossings[i - 1].level] =
                run > hops[crossings[i - 1].level] ? run : hops[crossings[i - 1].level];
        }
        crossings += tree.count ? tree.count - 1 : 0;
    }
}

static int depth_of(const cc_solution *solution)
{
    int depth = 0;

    for (const cc_route *route = solution->routes.at; route < solution->routes.at + solution->routes.count;
         route++) {
        int count = 0;
        cc_crossing *crossings = route->chunks ? cc_crossings(solution->symmetry.p, route, &count) : NULL;

        for (int i = 0; i < count; i++)
            depth = crossings[i].level >= depth ? crossings[i].level + 1 : depth;
        free(crossings);
    }
    return depth;
}

static profile profile_of(const cc_solution *solution)
{
    const cc_symmetry *s = &solution->symmetry;
    profile f = {.depth = depth_of(solution), .orbits = (size_t)s->budgets.count};

    f.loads = cc_alloc((size_t)(f.depth + 1) * f.orbits, sizeof(double));
    f.hops = cc_alloc((size_t)f.depth, sizeof(int));
    for (const cc_route *route = solution->routes.at; route < solution->routes.at + solution->routes.count;
         route++) {
        if (!route->chunks)
            continue;

        const double share =
            (double)route->chunks * cc_stabilizer_order(s, route->commodity) / solution->chunks;
        int count;
        cc_crossing *crossings = cc_crossings(s->p, route, &count);
        for (int i = 0; i < count; i++)
            cc_add_orbit_load(s, route->commodity, crossings[i], share,
                              f.loads + (size_t)(crossings[i].level + 1) * f.orbits);
        for (int i = 0; i < count; i++)
            f.messages += (double)s->p->t->devices[s->p->t->edges[crossings[i].edge].from].is_rank *
                          crossings[i].blocks * s->order / s->p->t->rank_count;
        note_hops(route, crossings, f.hops);
        free(crossings);
    }
    for (size_t i = f.orbits; i < (size_t)(f.depth + 1) * f.orbits; i++)
        f.loads[i] += f.loads[i - f.orbits];
    return f;
}

/* Of a round in which the levels first .. end - 1 are busy. */
static double round_seconds(const profile *f, int first, int end, int slices, double latency)
{
    double busiest = 0;
    int hops = 0;

    for (size_t i = 0; i < f->orbits; i++)
        busiest =
            fmax(busiest, f->loads[(size_t)end * f->orbits + i] - f->loads[(size_t)first * f->orbits + i]);
    for (int level = first; latency > 0 && level < end; level++)
        hops = f->hops[level] > hops ? f->hops[level] : hops;
    return busiest / slices + hops * latency;
}

static double pipeline_seconds(const profile *f, int slices, double latency, double message_cost)
{
    double seconds = 0, waiting = 0;

    for (int round = 0, repeats; round < slices + f->depth - 1; round += repeats) {
        const int first = round < slices ? 0 : round - slices + 1,
                  end = round < f->depth ? round + 1 : f->depth;

        repeats = !first && end == f->depth ? slices - round : 1;
        seconds += repeats * round_seconds(f, first, end, slices, latency + message_cost);
    }
    for (int level = 0; level < f->depth; level++)
        waiting += f->hops[level] * latency;
    return fmax(seconds, waiting + f->messages * slices * message_cost);
}

double cc_smallest_block(const cc_problem *p)
{
    double bytes = INFINITY;

    for (const cc_demand *d = p->demands; d < p->demands + p->demand_count; d++)
        bytes = fmin(bytes, d->bytes / cc_block_count(d));
    return bytes;
}

/* They come from the coarsest to the finest. */
static cc_pipeline first_close_to_best(const cc_pipeline *tried, int count)
{
    double best = INFINITY;
    int chosen = 0;

    for (int i = 0; i < count; i++)
        best = fmin(best, tried[i].seconds);
    while (chosen + 1 < count && tried[chosen].seconds > best * CC_GAIN_OF_FINER_CUT)
        chosen++;
    return tried[chosen];
}

cc_pipeline cc_model_pipeline(const cc_solution *solution, int slices, double latency, double message_cost)
{
    const profile f = profile_of(solution);
    const double most =
        fmin(CC_MOST_SLICES, cc_smallest_block(solution->symmetry.p) / solution->chunks / CC_SMALLEST_SLICE);
    cc_pipeline tried[MOST_TRIES];
    int count = 0;

    for (int cut = slices ? slices : 1; !count || (!slices && cut <= most); cut *= 2)
        tried[count++] = (cc_pipeline){solution->chunks, cut, f.depth,
                                       .seconds = pipeline_seconds(&f, cut, latency, message_cost)};
    free(f.loads);
    free(f.hops);
    return first_close_to_best(tried, count);
}

/* Then more chunks gain nothing. */
static bool shares_are_exact(const cc_solution *solution)
{
    for (const cc_route *r = solution->routes.at; r < solution->routes.at + solution->routes.count; r++)
        if (!r->chunks || r->weight != solution->routes.at->weight ||
            r->chunks != solution->routes.at->chunks)
            return false;
    return true;
}

cc_pipeline cc_choose_pipeline(cc_solution *solution, double latency, double message_cost)
{
    const int unit = cc_chunk_unit(solution);
    const double most = cc_smallest_block(solution->symmetry.p) / CC_SMALLEST_SLICE;
    const bool is_large = cc_count_visits(&solution->routes) > MANY_VISITS;
    cc_pipeline tried[MOST_TRIES];
    int count = 0;

    for (int shares = 1; !count || (shares <= MOST_SHARES && (double)shares * unit <= most &&
                                    !(is_large && shares_are_exact(solution)));
         shares += is_large ? shares : 1 + shares / 16) {
        cc_share_chunks(solution, shares * unit);
        tried[count++] = cc_model_pipeline(solution, 0, latency, message_cost);
    }

    const cc_pipeline best = first_close_to_best(tried, count);
    cc_share_chunks(solution, best.chunks);
    return best;
}
