/* Every image of every route becomes messages between members, which are then sorted into the pipeline's
 * rounds. */
#include "synth/routing/solution.h"

#include "support/map.h"
#include "support/memory.h"
#include "synth/schedule/builder.h"

#include <math.h>
#include <stdlib.h>

/* Beyond so many steps, or chunks that they move, a proof would take minutes. */
#define MOST_STEPS 6e6
#define MOST_MOVED 3e7

/* Some chunks on a member. */
typedef struct {
    int rank; /* -1 for none */
    cc_spot spot;
} holding;

typedef enum { MOVE, ADD, FOLD } operation_kind;

typedef struct {
    int round, number, count;
    operation_kind kind;
    holding from, to;
    cc_spot own;
    int sender, receiver; /* of the block, where each member has its own */
} operation;

typedef struct {
    const cc_demand *demand;
    const cc_lowering *how;
    int block_chunks;
    int *scratch_used; /* by member */
    operation *operations;
    size_t count, capacity;

    /* Of the tree in hand. */
    const int *images;
    const cc_crossing *crossings;
    int offset, chunks, slice, sender, receiver;
} lowerer;

static int member_at(const lowerer *l, const cc_tree_visit *visit)
{
    return l->demand->place_of[l->images[visit->device]];
}

/* The tree's chunks in the block that `rank` has from, or for, `peer`. */
static holding in_buffer(const lowerer *l, int rank, cc_store store, int peer)
{
    const cc_collective_contract *contract = cc_contract_of(l->demand->collective);
    const cc_role role = store == CC_INPUT ? contract->sends : contract->receives;

    return (holding){rank, {store, l->offset + (role.per_peer ? peer * l->block_chunks : 0)}};
}

static holding new_scratch(const lowerer *l, int rank)
{
    const int offset = l->scratch_used[rank];

    l->scratch_used[rank] += l->chunks;
    return (holding){rank, {CC_SCRATCH, offset}};
}

/* `visit` gives the round; 0 means the first. */
static holding emit(lowerer *l, int visit, operation_kind kind, holding from, holding to, cc_spot own)
{
    const int round = l->slice + (visit ? l->crossings[visit - 1].level * (1 + l->how->delay) : 0);

    l->operations = cc_reserve(l->operations, &l->capacity, l->count + 1, sizeof *l->operations);
    l->operations[l->count] =
        (operation){round, (int)l->count, l->chunks, kind, from, to, own, l->sender, l->receiver};
    l->count++;
    return to;
}

static holding move(lowerer *l, int visit, holding from, holding to)
{
    return emit(l, visit, MOVE, from, to, to.spot);
}

static void spread(lowerer *l, cc_tree_visits tree, holding start)
{
    holding *held = cc_alloc((size_t)tree.count, sizeof *held);

    held[0] = start;
    for (int i = 1; i < tree.count; i++) {
        const int rank = member_at(l, &tree.at[i]);

        held[i] = held[tree.at[i].parent];
        if (tree.at[i].delivers)
            held[i] = move(l, i, held[i], in_buffer(l, rank, CC_OUTPUT, start.rank));
        else if (rank >= 0 && rank != held[i].rank)
            held[i] = move(l, i, held[i], new_scratch(l, rank));
    }
    free(held);
}

/* Adds `part` into what a visit has so far. The sum lies at `home`, unless that has no rank yet and becomes
 * scratch. */
static holding add_part(lowerer *l, int visit, int host, holding so_far, holding part, holding *home)
{
    if (home->rank < 0)
        *home = new_scratch(l, host);
    if (so_far.rank != host || (part.rank == host && (so_far.spot.store != home->spot.store ||
                                                      so_far.spot.offset != home->spot.offset)))
        so_far = move(l, visit, so_far, *home);
    return emit(l, visit, part.rank == host ? FOLD : ADD, part, *home, so_far.spot);
}

/* Children are added in a fixed order. Returns where the whole sum lies. */
static holding collect(lowerer *l, cc_tree_visits tree)
{
    holding *held = cc_alloc(2 * (size_t)tree.count, sizeof *held), *homes = held + tree.count;
    int *hosts = cc_alloc((size_t)tree.count, sizeof *hosts);
    const int root = member_at(l, tree.at) < 0 ? 0 : member_at(l, tree.at);

    for (int i = 0; i < tree.count; i++) {
        hosts[i] = !i                              ? root
                   : member_at(l, &tree.at[i]) < 0 ? hosts[tree.at[i].parent]
                                                   : member_at(l, &tree.at[i]);
        held[i] = tree.at[i].delivers ? in_buffer(l, hosts[i], CC_INPUT, root) : (holding){.rank = -1};
        homes[i] = !i && tree.at->delivers ? in_buffer(l, root, CC_OUTPUT, 0) : (holding){.rank = -1};
    }
    for (int i = tree.count - 1; i > 0; i--) {
        const int parent = tree.at[i].parent;

        if (held[i].rank >= 0 && held[parent].rank >= 0)
            held[parent] = add_part(l, i, hosts[parent], held[parent], held[i], &homes[parent]);
        else if (held[i].rank >= 0 && member_at(l, &tree.at[parent]) >= 0 && held[i].rank != hosts[parent])
            held[parent] = homes[parent] = move(l, i, held[i], new_scratch(l, hosts[parent]));
        else if (held[i].rank >= 0)
            held[parent] = held[i];
    }

    const holding sum = held[0];
    free(held);
    free(hosts);
    return sum;
}

/* One member's own block, along the path between it and the root. */
static void carry(lowerer *l, cc_tree_visits tree, int end, cc_direction direction, int *path)
{
    const int root = member_at(l, tree.at), other = member_at(l, &tree.at[end]);
    const int sender = direction == CC_OUTWARD ? root : other, receiver = root + other - sender;
    holding held = in_buffer(l, sender, CC_INPUT, receiver);
    int length = 0;

    l->sender = sender;
    l->receiver = receiver;
    for (int at = end; at; at = tree.at[at].parent)
        path[length++] = at;
    for (int i = 0; i < length; i++) {
        const int at = path[direction == CC_OUTWARD ? length - 1 - i : i];
        const int rank = member_at(l, &tree.at[direction == CC_OUTWARD ? at : tree.at[at].parent]);

        if (i == length - 1)
            move(l, at, held, in_buffer(l, receiver, CC_OUTPUT, sender));
        else if (rank >= 0)
            held = move(l, at, held, new_scratch(l, rank));
    }
}

static void lower_image(lowerer *l, const cc_route *route, const cc_crossing *crossings)
{
    const cc_tree_visits in = route->trees[CC_INWARD], out = route->trees[CC_OUTWARD];

    l->crossings = crossings;
    if (cc_is_personal(l->demand)) {
        const cc_tree_visits tree = in.count ? in : out;
        int *path = cc_alloc((size_t)tree.count, sizeof *path);

        for (int i = 1; i < tree.count; i++)
            if (tree.at[i].delivers)
                carry(l, tree, i, in.count ? CC_INWARD : CC_OUTWARD, path);
        free(path);
        return;
    }

    const holding start = in.count ? collect(l, in) : in_buffer(l, member_at(l, out.at), CC_INPUT, 0);
    l->crossings += in.count ? in.count - 1 : 0;
    if (out.count)
        spread(l, out, start);
}

static int piece_of(const lowerer *l, int left)
{
    return l->how->most_count && left > l->how->most_count ? l->how->most_count : left;
}

/* Of the weights of a commodity's routes and their images: all, and those that have had their turn. */
typedef struct {
    double total, so_far;
} weights;

static weights *weigh_commodities(const cc_solution *solution)
{
    const cc_symmetry *s = &solution->symmetry;
    weights *all = cc_alloc((size_t)s->p->commodity_count, sizeof *all);

    for (const cc_route *route = solution->routes.at; route < solution->routes.at + solution->routes.count;
         route++)
        for (int element = 0; element < s->order; element++)
            all[cc_commodity_images(s, element)[route->commodity]].total += (double)route->weight;
    return all;
}

/* Running totals are rounded, so the shares add up. Each commodity rounds at another point, so that their
 * errors do not all fall on the same links. */
static int next_share(weights *w, const cc_route *route, int commodity, int chunks)
{
    const double phase = 0.01 + 0.98 * fmod(0.5 + commodity * 0.618034, 1);
    const int before = (int)(w->so_far / w->total * chunks + phase);

    w->so_far += (double)route->weight;
    return (int)(w->so_far / w->total * chunks + phase) - before;
}

static void lower_routes(lowerer *l, const cc_solution *solution)
{
    const cc_symmetry *s = &solution->symmetry;
    int *used = cc_alloc((size_t)s->p->commodity_count, sizeof *used);
    weights *all = weigh_commodities(solution);

    for (const cc_route *route = solution->routes.at; route < solution->routes.at + solution->routes.count;
         route++) {
        int count;
        cc_crossing *crossings = NULL;

        for (int element = 0; element < s->order; element++) {
            const int commodity = cc_commodity_images(s, element)[route->commodity],
                      share = l->how->chunks ? next_share(&all[commodity], route, commodity, l->how->chunks)
                                             : route->chunks;

            l->images = cc_device_images(s, element);
            for (l->slice = 0; cc_demand_of(s->p, commodity) == l->demand && l->slice < l->how->slices;
                 l->slice++) {
                crossings = crossings ? crossings : cc_crossings(s->p, route, &count);
                for (int left = share; left; left -= l->chunks) {
                    l->chunks = piece_of(l, left);
                    l->offset = used[commodity];
                    used[commodity] += l->chunks;
                    lower_image(l, route, crossings);
                }
            }
        }
        free(crossings);
    }
    free(used);
    free(all);
}

static void keep_own_blocks(lowerer *l)
{
    if (cc_reduces(l->demand->collective))
        return;
    l->slice = 0;
    for (int rank = 0; rank < l->demand->count; rank++) {
        if (cc_is_rooted(l->demand->collective) && rank != l->demand->root)
            continue;
        l->sender = l->receiver = rank;
        for (l->offset = 0; l->offset < l->block_chunks; l->offset += l->chunks) {
            l->chunks = piece_of(l, l->block_chunks - l->offset);
            move(l, 0, in_buffer(l, rank, CC_INPUT, rank), in_buffer(l, rank, CC_OUTPUT, rank));
        }
    }
}

static int by_round(const void *a, const void *b)
{
    const operation *left = a, *right = b;

    return left->round != right->round ? left->round - right->round : left->number - right->number;
}

/* A pair with more messages than one lane takes deals them out over channels. Some steps need a nop too. */
static void build(const lowerer *l, cc_builder *b)
{
    const uint32_t room = l->how->most_steps ? (uint32_t)l->how->most_steps * 2 / 3 : UINT32_MAX;
    cc_map totals = {0}, dealt = {0};

    for (const operation *o = l->operations; o < l->operations + l->count; o++)
        ++*cc_map_at(&totals, (uint64_t)o->from.rank << 32 | (uint64_t)o->to.rank);
    for (const operation *o = l->operations; o < l->operations + l->count; o++) {
        const uint64_t pair = (uint64_t)o->from.rank << 32 | (uint64_t)o->to.rank;
        const uint32_t channels = 1 + (cc_map_get(&totals, pair) - 1) / room;

        cc_builder_use_channel(b, (int)((*cc_map_at(&dealt, pair))++ % channels % CC_MOST_CHANNELS));
        cc_builder_use_block(b, o->sender, o->receiver);
        if (o->kind == MOVE)
            cc_build_move(b, o->from.rank, o->from.spot, o->to.rank, o->to.spot, o->count);
        else if (o->kind == ADD)
            cc_build_add(b, o->from.rank, o->from.spot, o->to.rank, o->own, o->to.spot, o->count);
        else
            cc_build_fold(b, o->to.rank, o->from.spot, o->to.spot, o->count);
    }
    cc_map_free(&totals);
    cc_map_free(&dealt);
}

static double count_steps(const cc_solution *solution, int demand, bool by_chunks)
{
    const cc_symmetry *s = &solution->symmetry;
    double steps = 0;

    for (const cc_route *route = solution->routes.at; route < solution->routes.at + solution->routes.count;
         route++) {
        int count, images = 0;

        for (int element = 0; element < s->order; element++)
            images += s->p->commodities[cc_commodity_images(s, element)[route->commodity]].demand == demand;
        if (!images || !route->chunks)
            continue;

        cc_crossing *crossings = cc_crossings(s->p, route, &count);
        for (int i = 0; i < count; i++) {
            const cc_edge *edge = &s->p->t->edges[crossings[i].edge];

            steps += (double)images * crossings[i].blocks * (by_chunks ? route->chunks : 1) *
                     (s->p->t->devices[edge->from].is_rank + s->p->t->devices[edge->to].is_rank);
        }
        free(crossings);
    }
    return steps;
}

double cc_lowered_steps(const cc_solution *solution, int demand)
{
    return count_steps(solution, demand, false);
}

double cc_mean_message_share(const cc_solution *solution, int demand)
{
    return count_steps(solution, demand, true) / count_steps(solution, demand, false) / solution->chunks;
}

cc_lowering cc_lowering_with(cc_solution *solution, int chunks, int slices)
{
    const int unit = cc_chunk_unit(solution);

    cc_share_chunks(solution, (chunks + unit - 1) / unit * unit);
    return (cc_lowering){.slices = slices, .chunks = chunks % unit ? chunks : 0};
}

bool cc_lower_routes(const cc_solution *solution, int demand, const cc_lowering *how, cc_schedule *schedule)
{
    const cc_demand *d = &solution->symmetry.p->demands[demand];
    const int block_chunks = how->chunks ? how->chunks : solution->chunks;
    const double chunks = (double)block_chunks * how->slices * cc_block_count(d);

    if (chunks > CC_MOST_CHUNKS || 2 * chunks * d->count > CC_MOST_CELLS ||
        count_steps(solution, demand, false) * how->slices > MOST_STEPS ||
        count_steps(solution, demand, true) * how->slices > MOST_MOVED)
        return false;

    lowerer l = {.demand = d,
                 .how = how,
                 .block_chunks = block_chunks * how->slices,
                 .scratch_used = cc_alloc((size_t)d->count, sizeof(int))};
    cc_builder *b = cc_builder_new(d->name, d->collective, d->count, d->root, (int)chunks);
    /* In place, a block could be overwritten before it is sent. */
    if (d->collective == CC_ALLTOALL || d->matrix)
        cc_builder_keep_apart(b);
    keep_own_blocks(&l);
    lower_routes(&l, solution);
    if (l.count)
        qsort(l.operations, l.count, sizeof *l.operations, by_round);
    build(&l, b);
    cc_builder_finish(b, schedule);
    free(l.operations);
    free(l.scratch_used);
    return true;
}
