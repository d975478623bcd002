#include "synth/routing/plan_file.h"

#include "support/json.h"
#include "support/memory.h"
#include "synth/routing/workload.h"

#include <math.h>
#include <stdlib.h>

/* More generators than this would be redundant in any group that can be listed. */
enum { MOST_GENERATORS = 64 };

/* Of all rings together, which have the square of their ranks. */
#define MOST_RING_HOPS 2e6

/* A claim may have lost its last digits to a program that wrote the plan again. */
#define CLAIM_TOLERANCE 1e-12

static const char *const tree_keys[] = {[CC_INWARD] = "inward", [CC_OUTWARD] = "outward"};

static int whole_at(cc_document *d, const json_t *list, size_t index, int least, int most)
{
    return (int)cc_document_whole(d, json_array_get(list, index), least, most);
}

static int64_t whole_of(cc_document *d, const json_t *mapping, const char *key, int64_t least, int64_t most)
{
    const json_t *value = cc_document_need(d, mapping, key);
    const int64_t whole = json_integer_value(value);

    if (!json_is_integer(value) || whole < least || whole > most)
        cc_document_refuse(d, value, "'%s' must be a whole number from %lld to %lld", key, (long long)least,
                           (long long)most);
    return d->status == CC_OK ? whole : 0;
}

static double number_of(cc_document *d, const json_t *mapping, const char *key)
{
    const json_t *value = cc_document_need(d, mapping, key);

    if (!json_is_number(value))
        cc_document_refuse(d, value, "'%s' must be a number", key);
    return json_number_value(value);
}

static void read_topology(cc_document *d, const json_t *topology, cc_synthesis *plan)
{
    cc_topology_read(d, topology, &plan->t);
    cc_topology_finish(&plan->t);
}

static void read_collectives(cc_document *d, const json_t *entries, cc_synthesis *plan)
{
    cc_read_workload(d, entries, &plan->p);
}

static cc_tree_visits read_tree(cc_document *d, const cc_topology *t, const json_t *list,
                                cc_direction direction)
{
    cc_tree_visits tree = {cc_alloc(cc_document_length(d, list), sizeof(cc_tree_visit)),
                           (int)cc_document_length(d, list)};

    for (int i = 0; d->status == CC_OK && i < tree.count; i++) {
        const json_t *visit = json_array_get(list, (size_t)i);

        if (json_array_size(visit) != 3)
            cc_document_refuse(d, visit, "each entry of a tree is [parent, node, delivers]");

        const int parent = whole_at(d, visit, 0, i ? 0 : -1, i - 1),
                  device = whole_at(d, visit, 1, 0, t->device_count - 1);
        const int above = i ? tree.at[parent].device : device;
        tree.at[i] = (cc_tree_visit){parent, device,
                                     direction == CC_OUTWARD ? cc_edge_between(t, above, device)
                                                             : cc_edge_between(t, device, above),
                                     whole_at(d, visit, 2, 0, 1)};
    }
    return tree;
}

/* They come in the order of their commodities. */
static void read_route_list(cc_document *d, const json_t *entries, const cc_synthesis *plan,
                            cc_routes *routes)
{
    for (size_t i = 0; i < cc_document_length(d, entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        cc_route route = {0};

        cc_document_keys(d, entry, "job weight inward outward phase");
        route.commodity =
            (int)whole_of(d, entry, "job", i ? routes->at[i - 1].commodity : 0, plan->p.commodity_count - 1);
        route.weight = (uint64_t)whole_of(d, entry, "weight", 0, INT64_MAX);
        route.phase =
            json_object_get(entry, "phase") ? (int)whole_of(d, entry, "phase", 0, CC_MOST_PHASES - 1) : 0;
        for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++)
            route.trees[direction] =
                read_tree(d, &plan->t, json_object_get(entry, tree_keys[direction]), direction);
        cc_routes_add(routes, route);
    }
}

static void read_routes(cc_document *d, const json_t *entries, cc_synthesis *plan)
{
    read_route_list(d, entries, plan, &plan->solution.routes);
}

static void read_group(cc_document *d, const json_t *symmetry, cc_synthesis *plan, cc_symmetry *group)
{
    if (json_array_size(symmetry) > MOST_GENERATORS)
        cc_document_refuse(d, symmetry, "there are more than %d generators", MOST_GENERATORS);

    const size_t devices = (size_t)plan->t.device_count, count = cc_document_length(d, symmetry);
    int *generators = cc_alloc(count * devices, sizeof *generators);
    for (size_t k = 0; k < count; k++) {
        const json_t *generator = json_array_get(symmetry, k);

        if (json_array_size(generator) != devices)
            cc_document_refuse(d, generator, "each generator must list all %zu nodes", devices);
        for (size_t i = 0; i < devices; i++)
            generators[k * devices + i] = whole_at(d, generator, i, 0, (int)devices - 1);
    }
    if (d->status == CC_OK && !plan->flaw)
        plan->flaw = cc_symmetry_make(group, &plan->p, generators, (int)count);
    free(generators);
}

static void read_symmetry(cc_document *d, const json_t *symmetry, cc_synthesis *plan)
{
    read_group(d, symmetry, plan, &plan->solution.symmetry);
}

static void read_other_routes(cc_document *d, const json_t *sets, cc_synthesis *plan)
{
    if (json_array_size(sets) > CC_COUNT_OF(plan->others))
        cc_document_refuse(d, sets, "there are more than %zu sets of routes", CC_COUNT_OF(plan->others));
    for (size_t i = 0; i < cc_document_length(d, sets); i++) {
        cc_solution *other = &plan->others[plan->other_count++];

        cc_document_keys(d, json_array_get(sets, i), "symmetry routes");
        read_group(d, cc_document_need(d, json_array_get(sets, i), "symmetry"), plan, &other->symmetry);
        read_route_list(d, cc_document_need(d, json_array_get(sets, i), "routes"), plan, &other->routes);
        if (d->status == CC_OK && !plan->flaw)
            plan->flaw = cc_routes_flaw(other);
    }
}

static void read_rings(cc_document *d, const json_t *rings, int ranks, cc_plan_entry *entry)
{
    if (!json_array_size(rings) || json_array_size(rings) > CC_MOST_CHANNELS ||
        (double)json_array_size(rings) * ranks * ranks > MOST_RING_HOPS)
        cc_document_refuse(d, rings,
                           "it needs 1 to %d rings, and rings times ranks squared may be at most 2 million",
                           CC_MOST_CHANNELS);
    entry->rings = (int)cc_document_length(d, rings);
    entry->orders = cc_alloc((size_t)entry->rings * (size_t)ranks, sizeof(int));

    int *uses = cc_alloc((size_t)ranks, sizeof *uses);
    for (int ring = 0; ring < entry->rings; ring++) {
        const json_t *order = json_array_get(rings, (size_t)ring);

        for (int i = 0; i < ranks; i++)
            if (uses[entry->orders[ring * ranks + i] = whole_at(d, order, (size_t)i, 0, ranks - 1)]++ !=
                    ring ||
                json_array_size(order) != (size_t)ranks)
                cc_document_refuse(d, order, "a ring lists each rank once");
    }
    free(uses);
}

static void read_classic(cc_document *d, const json_t *json, const char *name, const cc_problem *p,
                         cc_plan_entry *entry)
{
    const bool has_rings = strcmp(name, "rings") == 0;

    cc_document_keys(d, json,
                     has_rings ? "least_bytes most_bytes bytes algorithm rings"
                               : "least_bytes most_bytes bytes algorithm");
    entry->generator = cc_generator_named(has_rings ? "ring" : name);
    if (!entry->generator || p->demand_count > 1 || !cc_generates(entry->generator, p->demands->collective) ||
        p->demands->count > CC_MOST_GENERATED_RANKS)
        cc_document_refuse(d, json, "'%.60s' is no algorithm for the plan's collective", name);
    if (has_rings)
        read_rings(d, cc_document_need(d, json, "rings"), p->demands->count, entry);
}

static cc_pipeline read_cut(cc_document *d, const json_t *json)
{
    const int chunks = (int)whole_of(d, json, "chunks", 1, INT32_MAX);

    return (cc_pipeline){chunks, .slices = (int)whole_of(d, json, "slices", 1, INT32_MAX)};
}

static void read_table(cc_document *d, const json_t *table, cc_synthesis *plan)
{
    if (!json_array_size(table) || json_array_size(table) > (plan->p.demand_count > 1 ? 1 : CC_MOST_ENTRIES))
        cc_document_refuse(d, table, "it needs 1 to %d entries, and a workload's has one", CC_MOST_ENTRIES);
    for (size_t i = 0; i < cc_document_length(d, table); i++) {
        const json_t *json = json_array_get(table, i);
        const char *name = cc_document_text(d, cc_document_need(d, json, "algorithm"));
        cc_plan_entry *entry = &plan->table[plan->entry_count++];

        entry->least_bytes = number_of(d, json, "least_bytes");
        entry->most_bytes = number_of(d, json, "most_bytes");
        entry->bytes = number_of(d, json, "bytes");
        if (entry->least_bytes < (i ? entry[-1].most_bytes + 1 : 1) || entry->bytes < entry->least_bytes ||
            entry->most_bytes < entry->bytes || entry->most_bytes > 0x1p62)
            cc_document_refuse(d, json, "the sizes must rise from 1 byte, and the entries must not overlap");
        if (strcmp(name, "trees") != 0) {
            read_classic(d, json, name, &plan->p, entry);
            continue;
        }
        cc_document_keys(d, json, "least_bytes most_bytes bytes algorithm routes chunks slices delay");
        entry->routes = (int)whole_of(d, json, "routes", 0, plan->other_count);
        entry->cut = read_cut(d, json);
        entry->cut.delay = (int)whole_of(
            d, json, "delay", 0, entry->cut.slices < CC_MOST_SLICES ? entry->cut.slices : CC_MOST_SLICES);
    }
}

/* What range the prices must be in is for cc_certify to say. */
static void read_certificate(cc_document *d, const json_t *certificate, cc_synthesis *plan)
{
    const size_t budgets = (size_t)plan->t.budget_count;

    cc_document_keys(d, certificate, "prices");

    const json_t *prices = cc_document_need(d, certificate, "prices");
    if (cc_document_length(d, prices) != budgets && !plan->flaw)
        plan->flaw = "there is not one price for each budget";
    plan->solution.prices = cc_alloc(budgets, sizeof *plan->solution.prices);
    for (size_t i = 0; i < budgets; i++)
        plan->solution.prices[i] =
            cc_document_whole(d, json_array_get(prices, i), -(INT64_C(1) << 60), INT64_C(1) << 60);
}

/* Each needs those before it. A plan's values have no lines, so a message names the section instead. */
static void read_sections(cc_document *d, cc_synthesis *plan)
{
    static const struct {
        const char *key;
        void (*read)(cc_document *d, const json_t *value, cc_synthesis *plan);
        bool is_optional;
    } sections[] = {{"topology", read_topology, false},
                    {"collectives", read_collectives, false},
                    {"symmetry", read_symmetry, false},
                    {"routes", read_routes, false},
                    {"certificate", read_certificate, false},
                    {"other_routes", read_other_routes, true},
                    {"table", read_table, true}};
    const char *path = d->path;

    for (size_t i = 0; i < CC_COUNT_OF(sections); i++) {
        const json_t *value = sections[i].is_optional ? json_object_get(d->root, sections[i].key)
                                                      : cc_document_need(d, d->root, sections[i].key);
        char *place = cc_format("%s, in '%s'", path, sections[i].key);

        d->path = place;
        if (value && d->status == CC_OK)
            sections[i].read(d, value, plan);
        d->path = path;
        free(place);
    }
}

static const char *claims_flaw(const cc_synthesis *plan, double seconds, double lower_bound, double weighted)
{
    if (fabs(seconds - plan->bounds.seconds) > CLAIM_TOLERANCE * seconds)
        return "its routes do not take the time that it claims";
    if (fabs(lower_bound - plan->bounds.lower_bound) > CLAIM_TOLERANCE * lower_bound)
        return "its prices do not give the lower bound that it claims";
    if (plan->optimal && cc_gap(&plan->bounds) > CC_OPTIMAL_GAP)
        return "it claims to be optimal, and its bounds do not meet";
    if (cc_has_weights(plan) && fabs(weighted - cc_weighted_seconds(plan, NULL)) > CLAIM_TOLERANCE * weighted)
        return "its phases do not give the weighted time that it claims";
    return NULL;
}

static const char *cuts_flaw(const cc_synthesis *plan)
{
    for (const cc_plan_entry *entry = plan->table; entry < plan->table + plan->entry_count; entry++) {
        const cc_solution routes = cc_route_set(plan, entry->routes);

        if (!entry->generator && entry->cut.chunks % cc_chunk_unit(&routes))
            return "its chunks cannot be shared alike among the images of a route";
    }
    return NULL;
}

static void check_format(cc_document *d)
{
    if (!cc_json_is(d->root, "format", "collcheck-plan"))
        cc_document_refuse(d, d->root, "not a schedule: this JSON is no plan of 'collcheck synth --out'");
    if (whole_of(d, d->root, "version", 1, INT32_MAX) > CC_PLAN_FILE_VERSION)
        cc_document_refuse(d, d->root, "the plan is from a later collcheck; this one reads up to version %d",
                           CC_PLAN_FILE_VERSION);
    cc_document_keys(d, d->root,
                     "format version seconds lower_bound_seconds optimal layers chunks slices topology "
                     "collectives symmetry routes certificate table other_routes weighted_seconds");
    if (!json_is_boolean(cc_document_need(d, d->root, "optimal")))
        cc_document_refuse(d, d->root, "'optimal' must be true or false");
}

cc_status cc_plan_file_read(const char *path, cc_synthesis *plan, bool check_claims, cc_error *err)
{
    cc_document d = cc_document_open_json(path, err);

    check_format(&d);
    *plan = (cc_synthesis){.t.source = cc_copy_string(path), .p.t = &plan->t};
    plan->optimal = json_is_true(json_object_get(d.root, "optimal"));
    plan->p.layers = (int)whole_of(&d, d.root, "layers", 0, CC_MOST_LAYERS);

    const double seconds = number_of(&d, d.root, "seconds"),
                 lower_bound = number_of(&d, d.root, "lower_bound_seconds");
    read_sections(&d, plan);
    if (d.status == CC_OK && !plan->entry_count) {
        const double bytes = plan->p.demands->bytes;

        plan->table[plan->entry_count++] = (cc_plan_entry){.cut = read_cut(&d, d.root), bytes, bytes, bytes};
    }

    const double weighted =
        d.status == CC_OK && cc_has_weights(plan) ? number_of(&d, d.root, "weighted_seconds") : 0;
    if (d.status == CC_OK && !plan->flaw)
        plan->flaw = cc_certify(&plan->solution, &plan->bounds);
    if (d.status == CC_OK && !plan->flaw)
        plan->flaw = cuts_flaw(plan);
    if (d.status == CC_OK && !plan->flaw && check_claims)
        plan->flaw = claims_flaw(plan, seconds, lower_bound, weighted);
    return cc_document_close(&d);
}
