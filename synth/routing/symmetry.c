#include "synth/routing/symmetry.h"

#include "oracles/judge/digest.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Over all elements of a group: 256 MiB of them. */
enum { MOST_LISTED_POINTS = 1 << 26 };

static uint64_t key_of(const cc_closure *group, const int *element)
{
    return cc_digest_bytes(element, (size_t)group->length * sizeof *element).low;
}

/* The entry for the element, or the empty one where it belongs. */
static uint64_t slot_of(const cc_closure *group, const int *element)
{
    const size_t length = (size_t)group->length;
    uint64_t key = key_of(group, element);

    for (uint32_t number; (number = cc_map_get(&group->numbers, key)); key++)
        if (memcmp(group->elements + (number - 1) * length, element, length * sizeof *element) == 0)
            break;
    return key;
}

bool cc_group_has(const cc_closure *group, const int *element)
{
    return cc_map_get(&group->numbers, slot_of(group, element));
}

/* Returns where the next element can be written. */
static int *next_place(cc_closure *group)
{
    group->elements = cc_reserve(group->elements, &group->capacity, (size_t)group->order + 1,
                                 (size_t)group->length * sizeof(int));
    return group->elements + (size_t)group->order * (size_t)group->length;
}

static void keep_if_new(cc_closure *group, const int *element)
{
    uint32_t *number = cc_map_at(&group->numbers, slot_of(group, element));

    *number = *number ? *number : (uint32_t)++group->order;
}

bool cc_close_group(cc_closure *group, const int *generators, int count, int most)
{
    const size_t length = (size_t)group->length;
    int *next = next_place(group);

    for (int i = 0; i < group->length; i++)
        next[i] = i;
    keep_if_new(group, next);
    for (size_t done = 0; done < (size_t)group->order && group->order <= most; done++) {
        for (size_t k = 0; k < (size_t)count; k++) {
            next = next_place(group);
            for (size_t i = 0; i < length; i++)
                next[i] = generators[k * length + (size_t)group->elements[done * length + i]];
            keep_if_new(group, next);
        }
    }
    return group->order <= most;
}

void cc_closure_free(cc_closure *group)
{
    free(group->elements);
    cc_map_free(&group->numbers);
    *group = (cc_closure){.length = group->length};
}

static int point_count(const cc_problem *p)
{
    return p->t->device_count + p->t->edge_count + p->t->budget_count + p->commodity_count;
}

int cc_largest_order(const cc_problem *p)
{
    return (int)cc_min_size((size_t)p->t->rank_count, MOST_LISTED_POINTS / (size_t)point_count(p));
}

static bool same_abilities(const cc_device *a, const cc_device *b)
{
    return a->is_rank == b->is_rank && a->stores == b->stores && a->copies == b->copies &&
           a->reduces == b->reduces;
}

static bool has_edge(const cc_topology *t, int budget, int edge)
{
    for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++)
        if (t->budgets_of[i] == budget)
            return true;
    return false;
}

/* A budget, not yet taken, that has just the images of this one's edges: the first with the nearest
 * bandwidth; or -1. */
static int budget_image(const cc_topology *t, const cc_budget *budget, const int *edges, const bool *taken)
{
    const int first = edges[budget->edges[0]];
    int best = -1;

    for (int i = t->first_budget[first]; i < t->first_budget[first + 1]; i++) {
        const int other = t->budgets_of[i];
        bool same = !taken[other] && t->budgets[other].count == budget->count;

        for (int k = 0; same && k < budget->count; k++)
            same = has_edge(t, other, edges[budget->edges[k]]);
        if (same && (best < 0 || fabs(t->budgets[other].bandwidth - budget->bandwidth) <
                                     fabs(t->budgets[best].bandwidth - budget->bandwidth)))
            best = other;
    }
    return best;
}

static bool keeps_amounts(const cc_demand *demand, const cc_demand *image, const int *devices)
{
    for (const int *from = demand->members; demand->matrix && from < demand->members + demand->count; from++)
        for (const int *to = demand->members; to < demand->members + demand->count; to++)
            if (cc_amount(demand, *from, *to) != cc_amount(image, devices[*from], devices[*to]))
                return false;
    return true;
}

static int demand_image(const cc_problem *p, const cc_demand *demand, const int *devices, const bool *taken)
{
    for (int i = 0; i < p->demand_count; i++) {
        const cc_demand *other = &p->demands[i];
        bool same = !taken[i] && other->collective == demand->collective && other->bytes == demand->bytes &&
                    other->count == demand->count && other->weight == demand->weight &&
                    (!cc_is_rooted(demand->collective) ||
                     other->members[other->root] == devices[demand->members[demand->root]]);

        for (int k = 0; same && k < demand->count; k++)
            same = other->place_of[devices[demand->members[k]]] >= 0;
        if (same && keeps_amounts(demand, other, devices))
            return i;
    }
    return -1;
}

static bool map_commodities(const cc_problem *p, const int *devices, int *commodities, bool *taken)
{
    for (int commodity = 0, image = -1; commodity < p->commodity_count; commodity++) {
        const cc_demand *demand = cc_demand_of(p, commodity);

        if (commodity == demand->first_commodity && (image = demand_image(p, demand, devices, taken)) >= 0)
            taken[image] = true;
        if (image < 0)
            return false;
        commodities[commodity] = p->demands[image].first_commodity;
        if (p->commodities[commodity].root >= 0 && !cc_is_rooted(demand->collective))
            commodities[commodity] += p->demands[image].place_of[devices[p->commodities[commodity].root]];
    }
    return true;
}

/* Fills in all points, each part numbered from 0. False if the devices' images are no symmetry. */
static bool extend(const cc_problem *p, const int *devices, int *points)
{
    const cc_topology *t = p->t;
    int *edges = points + t->device_count, *budgets = edges + t->edge_count;
    bool *taken = cc_alloc((size_t)t->device_count + (size_t)t->budget_count + (size_t)p->demand_count,
                           sizeof *taken),
         right = true;

    for (int i = 0; right && i < t->device_count; i++) {
        points[i] = devices[i];
        right = !taken[devices[i]] && same_abilities(&t->devices[i], &t->devices[devices[i]]);
        taken[devices[i]] = true;
    }
    for (int i = 0; right && i < t->edge_count; i++)
        right = (edges[i] = cc_edge_between(t, devices[t->edges[i].from], devices[t->edges[i].to])) >= 0;
    for (int i = 0; right && i < t->budget_count; i++) {
        right = (budgets[i] = budget_image(t, &t->budgets[i], edges, taken + t->device_count)) >= 0;
        taken[t->device_count + (right ? budgets[i] : 0)] = true;
    }
    right = right &&
            map_commodities(p, devices, budgets + t->budget_count, taken + t->device_count + t->budget_count);
    free(taken);
    return right;
}

static cc_orbits orbits_of(const cc_symmetry *s, const int *generators, int offset, int count)
{
    cc_orbits orbits = {cc_alloc((size_t)count, sizeof(int)), cc_alloc((size_t)count, sizeof(int)),
                        cc_alloc((size_t)count, sizeof(int)), 0};
    int *parents = cc_alloc((size_t)count, sizeof *parents);

    for (int i = 0; i < count; i++)
        parents[i] = i;
    for (int k = 0; k < s->generator_count; k++)
        for (int i = 0; i < count; i++)
            cc_unite(parents, i, generators[(size_t)k * (size_t)s->points + (size_t)(offset + i)]);
    for (int i = 0; i < count; i++) {
        if (cc_top_of(parents, i) == i)
            orbits.first[orbits.count++] = i;
        orbits.orbit_of[i] = parents[i] == i ? orbits.count - 1 : orbits.orbit_of[cc_top_of(parents, i)];
        orbits.size[orbits.orbit_of[i]]++;
    }
    free(parents);
    return orbits;
}

/* Between numbering each part from 0, and numbering all points through. */
static void shift_parts(const cc_problem *p, int *elements, int count, int sign)
{
    const int sizes[] = {p->t->device_count, p->t->edge_count, p->t->budget_count, p->commodity_count};

    for (int k = 0; k < count; k++)
        for (int part = 0, start = 0; part < 4; start += sizes[part++])
            for (int i = 0; i < sizes[part]; i++)
                *elements++ += sign * start;
}

const char *cc_symmetry_make(cc_symmetry *s, const cc_problem *p, const int *generators, int count)
{
    const cc_topology *t = p->t;
    const size_t devices = (size_t)t->device_count, points = (size_t)point_count(p);
    int *whole = cc_alloc((size_t)count * points, sizeof *whole);
    cc_closure group = {.length = (int)points};
    const char *flaw = NULL;

    *s = (cc_symmetry){.p = p,
                       .points = (int)points,
                       .generators = cc_alloc((size_t)count * devices, sizeof(int)),
                       .generator_count = count};
    for (size_t k = 0; !flaw && k < (size_t)count; k++) {
        memcpy(s->generators + k * devices, generators + k * devices, devices * sizeof(int));
        flaw = extend(p, generators + k * devices, whole + k * points)
                   ? NULL
                   : "a symmetry does not map the problem onto itself";
    }
    if (!flaw) {
        s->devices = orbits_of(s, whole, 0, t->device_count);
        s->budgets = orbits_of(s, whole, t->device_count + t->edge_count, t->budget_count);
        s->commodities = orbits_of(s, whole, s->points - p->commodity_count, p->commodity_count);
        s->slowest = cc_alloc((size_t)s->budgets.count, sizeof *s->slowest);
        for (int i = 0; i < t->budget_count; i++) {
            double *slowest = &s->slowest[s->budgets.orbit_of[i]];

            *slowest = *slowest > 0 ? fmin(*slowest, t->budgets[i].bandwidth) : t->budgets[i].bandwidth;
        }
        shift_parts(p, whole, count, 1);
        flaw = cc_close_group(&group, whole, count, cc_largest_order(p) + !count)
                   ? NULL
                   : "the symmetries make too large a group";
        shift_parts(p, group.elements, group.order, -1);
    }
    s->elements = group.elements;
    s->order = group.order;
    cc_map_free(&group.numbers);
    free(whole);
    return flaw;
}

void cc_symmetry_free(cc_symmetry *s)
{
    const cc_orbits *const all[] = {&s->devices, &s->budgets, &s->commodities};

    for (size_t i = 0; i < CC_COUNT_OF(all); i++) {
        free(all[i]->orbit_of);
        free(all[i]->first);
        free(all[i]->size);
    }
    free(s->slowest);
    free(s->elements);
    free(s->generators);
    *s = (cc_symmetry){0};
}

bool cc_is_exact(const cc_symmetry *s)
{
    for (int i = 0; i < s->p->t->budget_count; i++)
        if (s->p->t->budgets[i].bandwidth != s->slowest[s->budgets.orbit_of[i]])
            return false;
    return true;
}

bool cc_root_matters(const cc_symmetry *s, int commodity, int device)
{
    return cc_can_be_root(s->p, commodity, device) &&
           (s->p->commodities[commodity].root >= 0 || cc_stabilizer_order(s, commodity) < s->order ||
            s->devices.first[s->devices.orbit_of[device]] == device);
}

void cc_add_orbit_load(const cc_symmetry *s, int commodity, cc_crossing crossing, double share,
                       double *seconds)
{
    const cc_topology *t = s->p->t;
    const double gigabytes = s->p->commodities[commodity].gigabytes *
                             s->commodities.size[s->commodities.orbit_of[commodity]] *
                             (double)crossing.amount * share;

    for (int i = t->first_budget[crossing.edge]; i < t->first_budget[crossing.edge + 1]; i++) {
        const int orbit = s->budgets.orbit_of[t->budgets_of[i]];

        seconds[orbit] += gigabytes / (s->budgets.size[orbit] * s->slowest[orbit]);
    }
}
