#include "synth/routing/plan_file.h"

#include "support/files.h"
#include "support/json.h"

static json_t *matrix_json(const cc_demand *d)
{
    json_t *rows = json_array();

    for (const int *from = d->members; from < d->members + d->count; from++) {
        json_t *row = json_array();

        for (const int *to = d->members; to < d->members + d->count; to++)
            json_array_append_new(row, json_integer(cc_amount(d, *from, *to)));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *demands_json(const cc_problem *p)
{
    json_t *list = json_array();

    for (const cc_demand *d = p->demands; d < p->demands + p->demand_count; d++) {
        json_t *ranks = json_array();

        for (int i = 0; i < d->count; i++)
            json_array_append_new(ranks, cc_json_text(p->t->devices[d->members[i]].name));

        json_t *entry =
            json_pack("{so so ss so so}", "name", cc_json_text(d->name), "group", cc_json_text(d->group),
                      "collective", cc_contract_of(d->collective)->label.name, "ranks", ranks,
                      d->matrix ? "matrix" : "size", d->matrix ? matrix_json(d) : json_real(d->bytes));
        if (d->weight > 0)
            json_object_set_new(entry, "weight", json_real(d->weight));
        if (cc_is_rooted(d->collective))
            json_object_set(entry, "root", json_array_get(ranks, (size_t)d->root));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *route_json(const cc_route *route)
{
    json_t *entry = json_pack("{si sI}", "job", route->commodity, "weight", (json_int_t)route->weight);

    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++) {
        json_t *visits = json_array();

        for (const cc_tree_visit *v = route->trees[direction].at;
             v && v < route->trees[direction].at + route->trees[direction].count; v++)
            json_array_append_new(visits, json_pack("[iii]", v->parent, v->device, v->delivers));
        json_object_set_new(entry, direction == CC_INWARD ? "inward" : "outward", visits);
    }
    if (route->phase)
        cc_json_set_integer(entry, "phase", route->phase);
    return entry;
}

/* A line for each item of the long lists, so that people and diff can read it. */
static void write_json(const void *context, FILE *out)
{
    const char *key, *separator = "{";
    json_t *value;

    json_object_foreach ((json_t *)context, key, value) {
        fprintf(out, "%s\n\"%s\": %s", separator, key, json_is_array(value) ? "[" : "");
        for (size_t i = 0; i < json_array_size(value); i++) {
            fputs(i ? ",\n  " : "\n  ", out);
            json_dumpf(json_array_get(value, i), out, JSON_COMPACT);
        }
        if (json_is_array(value))
            fputs("]", out);
        else
            json_dumpf(value, out, JSON_COMPACT | JSON_ENCODE_ANY);
        separator = ",";
    }
    fputs("\n}\n", out);
}

static json_t *symmetry_json(const cc_symmetry *s)
{
    const int devices = s->p->t->device_count;
    json_t *generators = json_array();

    for (int k = 0; k < s->generator_count; k++)
        json_array_append_new(generators, cc_json_ints(s->generators + (size_t)k * (size_t)devices, devices));
    return generators;
}

static json_t *routes_json(const cc_routes *routes)
{
    json_t *list = json_array();

    for (size_t i = 0; i < routes->count; i++)
        json_array_append_new(list, route_json(&routes->at[i]));
    return list;
}

static json_t *rings_json(const cc_plan_entry *entry, int ranks)
{
    json_t *rings = json_array();

    for (int ring = 0; ring < entry->rings; ring++)
        json_array_append_new(rings, cc_json_ints(entry->orders + (size_t)ring * (size_t)ranks, ranks));
    return rings;
}

/* Only the routes that some entry uses are written. */
static void add_table(const cc_synthesis *plan, json_t *whole)
{
    json_t *table = json_array(), *others = json_array();
    int numbers[CC_MOST_ROUTE_SETS] = {0};

    for (const cc_plan_entry *e = plan->table; e < plan->table + plan->entry_count; e++) {
        json_t *entry = json_pack("{sf sf sf ss}", "least_bytes", e->least_bytes, "most_bytes", e->most_bytes,
                                  "bytes", e->bytes, "algorithm", cc_algorithm_name(e));

        if (!e->generator && e->routes && !numbers[e->routes]) {
            const cc_solution *other = &plan->others[e->routes - 1];

            json_array_append_new(others, json_pack("{so so}", "symmetry", symmetry_json(&other->symmetry),
                                                    "routes", routes_json(&other->routes)));
            numbers[e->routes] = (int)json_array_size(others);
        }
        if (!e->generator)
            json_object_update_new(entry,
                                   json_pack("{si si si si}", "routes", numbers[e->routes], "chunks",
                                             e->cut.chunks, "slices", e->cut.slices, "delay", e->cut.delay));
        if (e->rings)
            json_object_set_new(entry, "rings", rings_json(e, plan->p.demands->count));
        json_array_append_new(table, entry);
    }
    json_object_update_new(whole, json_pack("{so so}", "table", table, "other_routes", others));
}

static bool needs_version_2(const cc_synthesis *plan)
{
    bool needs = cc_has_own_latencies(&plan->t) || !cc_is_exact(&plan->solution.symmetry) ||
                 !cc_has_symmetric_prices(&plan->solution);

    for (const cc_demand *d = plan->p.demands; d < plan->p.demands + plan->p.demand_count; d++)
        needs |= d->matrix || d->weight > 0;
    return needs;
}

cc_status cc_plan_file_write(const char *path, const cc_synthesis *plan, cc_error *err)
{
    const cc_solution *solution = &plan->solution;
    const cc_plan_entry *first = plan->table;
    const bool has_table = plan->entry_count > 1 || first->generator || first->routes || first->cut.delay ||
                           first->least_bytes < first->most_bytes;
    json_t *prices = json_array(),
           *whole = json_pack("{ss si sf sf sb si}", "format", "collcheck-plan", "version",
                              1 + (has_table || needs_version_2(plan)), "seconds", plan->bounds.seconds,
                              "lower_bound_seconds", plan->bounds.lower_bound, "optimal", plan->optimal,
                              "layers", plan->p.layers);

    if (cc_has_weights(plan))
        json_object_set_new(whole, "weighted_seconds", json_real(cc_weighted_seconds(plan, NULL)));
    if (has_table)
        add_table(plan, whole);
    else
        json_object_update_new(
            whole, json_pack("{si si}", "chunks", first->cut.chunks, "slices", first->cut.slices));
    for (int i = 0; i < plan->t.budget_count; i++)
        json_array_append_new(prices, json_integer(solution->prices[i]));
    json_object_update_new(whole, json_pack("{so so so so s{so}}", "topology", cc_topology_json(&plan->t),
                                            "collectives", demands_json(&plan->p), "symmetry",
                                            symmetry_json(&solution->symmetry), "routes",
                                            routes_json(&solution->routes), "certificate", "prices", prices));

    const cc_status status = cc_replace_file(path, write_json, whole, err);
    json_decref(whole);
    return status;
}
