/* Devices are numbered with the ranks first, as a topology file lists them; budgets with the limits first. */
#include "synth/routing/plan_file.h"

#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "synth/routing/workload.h"

#include <math.h>
#include <stdlib.h>

static const char *const tree_keys[] = {[CC_INWARD] = "inward", [CC_OUTWARD] = "outward"};

void cc_synthesis_free(cc_synthesis *plan)
{
    cc_solution_free(&plan->solution);
    cc_problem_free(&plan->p);
    cc_topology_free(&plan->t);
}

static json_t *demands_json(const cc_problem *p)
{
    json_t *list = json_array();

    for (const cc_demand *d = p->demands; d < p->demands + p->demand_count; d++) {
        json_t *ranks = json_array();

        for (int i = 0; i < d->count; i++)
            json_array_append_new(ranks, cc_json_text(p->t->devices[d->members[i]].name));

        json_t *entry = json_pack(
            "{so so ss so sf}", "name", cc_json_text(d->name), "group", cc_json_text(d->group), "collective",
            cc_contract_of(d->collective)->label.name, "ranks", ranks, "size", d->bytes);
        if (cc_is_rooted(d->collective))
            json_object_set(entry, "root", json_array_get(ranks, (size_t)d->root));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *route_json(const cc_route *route)
{
    json_t *entry = json_pack("{si sI}", "job", route->job, "weight", (json_int_t)route->weight);

    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++) {
        json_t *visits = json_array();

        for (const cc_visit *v = route->trees[direction].at;
             v && v < route->trees[direction].at + route->trees[direction].count; v++)
            json_array_append_new(visits, json_pack("[iii]", v->parent, v->device, v->delivers));
        json_object_set_new(entry, tree_keys[direction], visits);
    }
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

cc_status cc_plan_file_write(const char *path, const cc_synthesis *plan, cc_error *err)
{
    const cc_solution *solution = &plan->solution;
    json_t *generators = json_array(), *routes = json_array(), *prices = json_array();

    for (int k = 0; k < solution->symmetry.generator_count; k++)
        json_array_append_new(
            generators, cc_json_ints(solution->symmetry.generators + (size_t)k * (size_t)plan->t.device_count,
                                     plan->t.device_count));
    for (size_t i = 0; i < solution->routes.count; i++)
        json_array_append_new(routes, route_json(&solution->routes.at[i]));
    for (int i = 0; i < plan->t.budget_count; i++)
        json_array_append_new(prices, json_integer(solution->prices[i]));

    json_t *whole = json_pack("{ss si sf sf sb si si si so so so so s{so}}", "format", "collcheck-plan",
                              "version", CC_PLAN_VERSION, "seconds", plan->bounds.seconds,
                              "lower_bound_seconds", plan->bounds.lower_bound, "optimal", plan->optimal,
                              "layers", plan->p.layers, "chunks", solution->chunks, "slices", plan->slices,
                              "topology", cc_topology_json(&plan->t), "collectives", demands_json(&plan->p),
                              "symmetry", generators, "routes", routes, "certificate", "prices", prices);
    const cc_status status = cc_replace_file(path, write_json, whole, err);
    json_decref(whole);
    return status;
}

static int whole_at(cc_document *d, const json_t *list, size_t index, int least, int most)
{
    if (index >= cc_document_length(d, list))
        cc_document_refuse(d, list, "a list is too short");
    return (int)cc_document_whole(d, json_array_get(list, index), least, most);
}

static cc_visits read_tree(cc_document *d, const cc_topology *t, const json_t *list, cc_direction direction)
{
    cc_visits tree = {cc_alloc(cc_document_length(d, list), sizeof(cc_visit)),
                      (int)cc_document_length(d, list)};

    for (int i = 0; d->status == CC_OK && i < tree.count; i++) {
        const json_t *visit = json_array_get(list, (size_t)i);
        const int parent = whole_at(d, visit, 0, i ? 0 : -1, i - 1),
                  device = whole_at(d, visit, 1, 0, t->device_count - 1);
        const int above = i ? tree.at[parent].device : device;

        tree.at[i] = (cc_visit){parent, device,
                                direction == CC_OUTWARD ? cc_edge_between(t, above, device)
                                                        : cc_edge_between(t, device, above),
                                whole_at(d, visit, 2, 0, 1)};
    }
    return tree;
}

static void read_solution(cc_document *d, cc_synthesis *plan)
{
    const json_t *symmetry = cc_document_need(d, d->root, "symmetry"),
                 *routes = cc_document_need(d, d->root, "routes");
    const json_t *prices = cc_document_need(d, cc_document_need(d, d->root, "certificate"), "prices");
    const size_t devices = (size_t)plan->t.device_count,
                 count = cc_min_size(cc_document_length(d, symmetry), 64);
    int *generators = cc_alloc(count * devices, sizeof *generators);
    cc_solution *solution = &plan->solution;

    for (size_t i = 0; i < count * devices; i++)
        generators[i] = whole_at(d, json_array_get(symmetry, i / devices), i % devices, 0, (int)devices - 1);
    for (size_t i = 0; i < cc_document_length(d, routes); i++) {
        const json_t *entry = json_array_get(routes, i);
        const int first = i ? solution->routes.at[i - 1].job : 0;
        cc_route route = {
            .job = (int)cc_document_whole(d, cc_document_need(d, entry, "job"), first, plan->p.job_count - 1),
            .weight = (uint64_t)cc_document_whole(d, cc_document_need(d, entry, "weight"), 0, INT64_MAX)};

        for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++)
            route.trees[direction] =
                read_tree(d, &plan->t, json_object_get(entry, tree_keys[direction]), direction);
        cc_routes_add(&solution->routes, route);
    }
    solution->prices = cc_alloc((size_t)plan->t.budget_count, sizeof *solution->prices);
    for (int i = 0; i < plan->t.budget_count; i++)
        solution->prices[i] =
            cc_document_whole(d, json_array_get(prices, (size_t)i), -(INT64_C(1) << 60), INT64_C(1) << 60);
    if (d->status == CC_OK)
        plan->flaw = cc_symmetry_make(&solution->symmetry, &plan->p, generators, (int)count);
    if (!plan->flaw && json_array_size(prices) != (size_t)plan->t.budget_count)
        plan->flaw = "there is not one price for each budget";
    free(generators);
}

static const char *claims_flaw(cc_document *d, cc_synthesis *plan)
{
    const double seconds =
        cc_document_quantity(d, cc_document_need(d, d->root, "seconds"), cc_parse_duration);
    const double bound =
        cc_document_quantity(d, cc_document_need(d, d->root, "lower_bound_seconds"), cc_parse_duration);

    if (fabs(seconds - plan->bounds.seconds) > 1e-12 * seconds)
        return "its routes do not take the time that it claims";
    if (fabs(bound - plan->bounds.lower_bound) > 1e-12 * bound)
        return "its prices do not give the lower bound that it claims";
    return plan->optimal && cc_gap(&plan->bounds) > CC_OPTIMAL_GAP
               ? "it claims to be optimal, and its bounds do not meet"
               : NULL;
}

cc_status cc_plan_file_read(const char *path, cc_synthesis *plan, bool check_claims, cc_error *err)
{
    cc_document d = cc_document_open_json(path, err);

    *plan = (cc_synthesis){.t.source = cc_copy_string(path)};
    if (!cc_json_is(d.root, "format", "collcheck-plan"))
        cc_document_refuse(&d, d.root, "not a schedule: this JSON is no plan of 'collcheck synth --out'");
    if (cc_document_whole(&d, cc_document_need(&d, d.root, "version"), 1, INT32_MAX) > CC_PLAN_VERSION)
        cc_document_refuse(&d, d.root, "the plan is from a later collcheck; this one reads up to version %d",
                           CC_PLAN_VERSION);
    cc_topology_read(&d, cc_document_need(&d, d.root, "topology"), &plan->t);
    cc_topology_finish(&plan->t);
    plan->p = (cc_problem){
        .t = &plan->t,
        .layers = (int)cc_document_whole(&d, cc_document_need(&d, d.root, "layers"), 0, CC_MOST_LAYERS)};
    plan->optimal = cc_document_truth(&d, cc_document_need(&d, d.root, "optimal"), false);
    plan->slices = (int)cc_document_whole(&d, cc_document_need(&d, d.root, "slices"), 1, INT32_MAX);

    const int chunks = (int)cc_document_whole(&d, cc_document_need(&d, d.root, "chunks"), 1, INT32_MAX);
    cc_read_workload(&d, &plan->p);
    read_solution(&d, plan);
    if (d.status == CC_OK && !plan->flaw)
        plan->flaw = cc_certify(&plan->solution, &plan->bounds);
    if (d.status == CC_OK && !plan->flaw && chunks % cc_chunk_unit(&plan->solution))
        plan->flaw = "its chunks cannot be shared alike among the images of a route";
    if (d.status == CC_OK && !plan->flaw) {
        cc_share_chunks(&plan->solution, chunks);
        plan->flaw = check_claims ? claims_flaw(&d, plan) : NULL;
    }
    return cc_document_close(&d);
}

bool cc_plan_schedule(const cc_synthesis *plan, int demand, cc_schedule *schedule)
{
    const bool is_small = plan->slices > 1 && cc_lowered_steps(&plan->solution, demand) < 2000;

    return cc_lower_routes(&plan->solution, demand, &(cc_lowering){.slices = 1 + is_small}, schedule) ||
           cc_lower_routes(&plan->solution, demand, &(cc_lowering){.slices = 1}, schedule);
}
