#include "synth/routing/problem.h"

#include "support/memory.h"
#include "synth/schedule/schedule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool cc_goes(const cc_demand *demand, cc_direction direction)
{
    const bool inward = cc_reduces(demand->collective) || demand->collective == CC_GATHER;

    return demand->collective == CC_ALLREDUCE || inward == (direction == CC_INWARD);
}

bool cc_is_personal(const cc_demand *demand)
{
    return demand->collective == CC_ALLTOALL || demand->matrix || demand->collective == CC_SCATTER ||
           demand->collective == CC_GATHER;
}

int cc_block_count(const cc_demand *demand)
{
    return cc_has_shares(demand->collective) ? demand->count : 1;
}

bool cc_can_be_root(const cc_problem *p, int commodity, int device)
{
    const cc_device *d = &p->t->devices[device];

    return p->commodities[commodity].root < 0 ? d->copies && d->reduces
                                              : device == p->commodities[commodity].root;
}

static double block_gigabytes(const cc_demand *demand)
{
    return demand->matrix ? 1e-9 : demand->bytes / 1e9 / cc_block_count(demand);
}

void cc_resize_problem(cc_problem *p, double bytes)
{
    p->demands->bytes = bytes;
    for (int i = 0; i < p->commodity_count; i++)
        p->commodities[i].gigabytes = block_gigabytes(p->demands);
}

static void take_matrix(cc_demand *demand)
{
    const size_t n = (size_t)demand->count;

    demand->matrix = memcpy(cc_alloc(n * n, sizeof(int64_t)), demand->matrix, n * n * sizeof(int64_t));
    demand->bytes = 0;
    for (size_t rank = 0; rank < n; rank++) {
        double sent = 0, received = 0;

        for (size_t peer = 0; peer < n; peer++) {
            sent += (double)demand->matrix[rank * n + peer];
            received += (double)demand->matrix[peer * n + rank];
        }
        demand->bytes = fmax(demand->bytes, fmax(sent, received));
    }
}

static void add_commodities(cc_problem *p, cc_demand *demand)
{
    const bool has_shares = cc_has_shares(demand->collective), rooted = cc_is_rooted(demand->collective);
    const int commodities = has_shares && !rooted ? demand->count : 1;

    demand->first_commodity = p->commodity_count;
    p->commodities = cc_reserve(p->commodities, &p->commodity_capacity,
                                (size_t)p->commodity_count + (size_t)commodities, sizeof *p->commodities);
    for (int i = 0; i < commodities; i++)
        p->commodities[p->commodity_count++] = (cc_commodity){
            p->demand_count,
            demand->collective == CC_ALLREDUCE ? -1 : demand->members[rooted ? demand->root : i],
            block_gigabytes(demand)};
}

cc_status cc_add_demand(cc_problem *p, const cc_demand *given, cc_error *err)
{
    cc_demand demand = *given;

    if (demand.count < 2)
        return cc_fail(err, CC_ERR_INPUT, "a collective needs at least two ranks");
    demand.place_of = memset(cc_alloc((size_t)p->t->device_count, sizeof(int)), -1,
                             (size_t)p->t->device_count * sizeof(int));
    for (int i = 0; i < demand.count; i++) {
        const cc_device *device = &p->t->devices[demand.members[i]];

        if (!device->is_rank || demand.place_of[demand.members[i]] >= 0) {
            free(demand.place_of);
            return cc_fail(err, CC_ERR_INPUT, "'%s' is %s", device->name,
                           device->is_rank ? "a member twice" : "no rank");
        }
        demand.place_of[demand.members[i]] = i;
    }
    demand.name = cc_copy_string(given->name);
    demand.group = cc_copy_string(given->group);
    demand.turn = cc_copy_string(given->turn ? given->turn : given->group);
    if (demand.matrix)
        take_matrix(&demand);
    demand.members = memcpy(cc_alloc((size_t)demand.count, sizeof(int)), given->members,
                            (size_t)demand.count * sizeof(int));
    demand.root = cc_is_rooted(demand.collective) ? demand.root : 0;
    add_commodities(p, &demand);
    p->demands = cc_reserve(p->demands, &p->demand_capacity, (size_t)p->demand_count + 1, sizeof demand);
    p->demands[p->demand_count++] = demand;
    return CC_OK;
}

void cc_problem_free(cc_problem *p)
{
    for (int i = 0; i < p->demand_count; i++) {
        free(p->demands[i].name);
        free(p->demands[i].group);
        free(p->demands[i].turn);
        free(p->demands[i].matrix);
        free(p->demands[i].members);
        free(p->demands[i].place_of);
    }
    free(p->demands);
    free(p->commodities);
    *p = (cc_problem){0};
}

void cc_route_free(cc_route *route)
{
    free(route->trees[CC_INWARD].at);
    free(route->trees[CC_OUTWARD].at);
    *route = (cc_route){0};
}

void cc_routes_add(cc_routes *routes, cc_route route)
{
    routes->at = cc_reserve(routes->at, &routes->capacity, routes->count + 1, sizeof route);
    routes->at[routes->count++] = route;
}

void cc_routes_free(cc_routes *routes)
{
    for (size_t i = 0; i < routes->count; i++)
        cc_route_free(&routes->at[i]);
    free(routes->at);
    *routes = (cc_routes){0};
}

size_t cc_count_visits(const cc_routes *routes)
{
    size_t visits = 0;

    for (const cc_route *route = routes->at; route < routes->at + routes->count; route++)
        visits += (size_t)route->trees[CC_INWARD].count + (size_t)route->trees[CC_OUTWARD].count;
    return visits;
}

/* Levels count from the root here. A device that does not store passes data on in the same round. Returns the
 * depth. */
static int cross_tree(const cc_problem *p, const cc_demand *demand, cc_tree_visits tree,
                      cc_crossing *crossings)
{
    const bool personal = cc_is_personal(demand);
    int depth = 0;

    for (int i = 1; i < tree.count; i++) {
        const int parent = tree.at[i].parent;
        const int level =
            !parent ? 0 : crossings[parent - 1].level + p->t->devices[tree.at[parent].device].stores;
        const bool ends = !personal || tree.at[i].delivers;

        crossings[i - 1] = (cc_crossing){tree.at[i].edge, ends, level,
                                         ends ? cc_amount(demand, tree.at->device, tree.at[i].device) : 0};
        depth = level + 1 > depth ? level + 1 : depth;
    }
    for (int i = tree.count - 1; personal && i > 0; i--) {
        if (tree.at[i].parent) {
            crossings[tree.at[i].parent - 1].blocks += crossings[i - 1].blocks;
            crossings[tree.at[i].parent - 1].amount += crossings[i - 1].amount;
        }
    }
    return depth;
}

cc_crossing *cc_crossings(const cc_problem *p, const cc_route *route, int *count)
{
    const cc_tree_visits in = route->trees[CC_INWARD], out = route->trees[CC_OUTWARD];
    const cc_demand *demand = cc_demand_of(p, route->commodity);
    const int inward = in.count ? in.count - 1 : 0;
    cc_crossing *crossings = cc_alloc((size_t)in.count + (size_t)out.count, sizeof *crossings);
    const int depth = cross_tree(p, demand, in, crossings);

    cross_tree(p, demand, out, crossings + inward);
    *count = inward + (out.count ? out.count - 1 : 0);
    for (int i = 0; i < *count; i++)
        crossings[i].level = i < inward ? depth - 1 - crossings[i].level : depth + crossings[i].level;
    return crossings;
}

static const char *tree_flaw(const cc_problem *p, const cc_demand *demand, cc_tree_visits tree,
                             cc_direction direction)
{
    bool *served = cc_alloc((size_t)demand->count, sizeof *served);
    int *children = cc_alloc((size_t)tree.count, sizeof *children), delivered = 0;
    cc_crossing *crossings = cc_alloc((size_t)tree.count, sizeof *crossings);
    const char *flaw = NULL;

    for (int i = 0; !flaw && i < tree.count; i++) {
        const cc_tree_visit *visit = &tree.at[i];
        const int place = demand->place_of[visit->device];

        if (i && visit->edge < 0)
            flaw = "it uses a link that the topology does not have";
        else if (i && children[visit->parent]++ && !cc_is_personal(demand) &&
                 !cc_can_branch(&p->t->devices[tree.at[visit->parent].device], direction))
            flaw = "it copies or reduces at a node that only forwards";
        else if (visit->delivers ? place < 0 || served[place] : !i && place >= 0)
            flaw = "it serves a member twice, or a node that is no member, or not its root";
        else if (visit->delivers)
            served[place] = true;
        delivered += visit->delivers;
    }
    if (!flaw && delivered < demand->count)
        flaw = "it leaves a member out";
    if (!flaw && p->layers && cross_tree(p, demand, tree, crossings) > p->layers)
        flaw = "it is deeper than the plan's layers";
    free(crossings);
    free(children);
    free(served);
    return flaw;
}

const char *cc_route_flaw(const cc_problem *p, const cc_route *route)
{
    const cc_demand *demand = cc_demand_of(p, route->commodity);
    const char *flaw = NULL;
    int root = -1;

    for (cc_direction direction = 0; !flaw && direction < CC_DIRECTIONS; direction++) {
        const cc_tree_visits tree = route->trees[direction];

        if ((tree.count > 0) != cc_goes(demand, direction))
            return "it has the wrong trees for its collective";
        if (!tree.count)
            continue;
        if (!cc_can_be_root(p, route->commodity, tree.at[0].device) ||
            (root >= 0 && root != tree.at[0].device))
            return "it has the wrong root";
        root = tree.at[0].device;
        flaw = tree_flaw(p, demand, tree, direction);
    }
    return flaw;
}

void cc_describe_scope(const cc_problem *p, cc_text *text)
{
    for (int i = 0; i < p->demand_count && !text->length; i++)
        if (p->demands[i].collective == CC_ALLREDUCE)
            cc_text_add(text, "allreduces that reduce each chunk at one root and broadcast it");
    if (p->layers)
        cc_text_add_item(text, ", and ", "trees of at most %d hop%s", p->layers,
                         cc_plural((unsigned)p->layers));
}
