/* OptCCL's topology JSON: one host, whose edges are one-way and get all their capacity from constraints. */
#include "synth/topology/readers.h"

#include "support/json.h"
#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>

char *cc_optccl_name(cc_document *d, const json_t *id)
{
    cc_text name = {0};

    cc_text_add(&name, "%s", json_is_array(id) ? "" : cc_document_text(d, id));
    for (size_t i = 0; i < json_array_size(id); i++)
        cc_text_add_item(&name, "-", "%s", cc_document_text(d, json_array_get(id, i)));

    char *whole = cc_copy_string(cc_text_string(&name));
    cc_text_free(&name);
    return whole;
}

static int device_of(cc_document *d, const cc_topology *t, const json_t *id)
{
    char *name = cc_optccl_name(d, id);
    const int device = cc_device_named(t, name);

    if (device < 0)
        cc_document_refuse(d, id, "unknown component '%s'", name);
    free(name);
    return device;
}

static cc_device abilities_of(cc_document *d, const json_t *component)
{
    const json_t *can = json_object_get(component, "capabilities");
    const size_t known = (size_t)cc_json_lists(can, "gpu") + cc_json_lists(can, "storage") +
                         cc_json_lists(can, "copy") + cc_json_lists(can, "reduce");
    const bool has_type = json_object_get(component, "type");

    if (has_type && can)
        cc_document_refuse(d, component, "a component has a type or capabilities, not both");
    if (known != cc_document_length(d, can))
        cc_document_refuse(d, can, "the capabilities are gpu, storage, copy and reduce, each at most once");
    if (cc_json_is(component, "type", "gpu") || cc_json_lists(can, "gpu"))
        return CC_RANK_DEVICE;
    if (cc_json_is(component, "type", "mem"))
        return (cc_device){.stores = true, .copies = true};
    if (has_type && !cc_json_is(component, "type", "switch"))
        cc_document_refuse(d, component, "the types are gpu, mem and switch");
    return (cc_device){.stores = cc_json_lists(can, "storage"),
                       .copies = cc_json_lists(can, "copy"),
                       .reduces = cc_json_lists(can, "reduce")};
}

static void read_component(cc_document *d, cc_topology *t, const json_t *component)
{
    cc_document_keys(d, component, "id capabilities type");

    const cc_device abilities = abilities_of(d, component);
    char *name = cc_optccl_name(d, cc_document_need(d, component, "id"));
    cc_document_add_device(d, t, component, name, abilities);
    free(name);
}

/* Only the constraints bear on the time, so its cost is not read. */
static void read_edge(cc_document *d, cc_topology *t, const json_t *edge)
{
    cc_document_keys(d, edge, "src dst cost");

    const int from = device_of(d, t, cc_document_need(d, edge, "src")),
              to = device_of(d, t, cc_document_need(d, edge, "dst"));
    if (d->status == CC_OK)
        cc_add_edge(t, from, to, 0);
}

static void read_constraint(cc_document *d, cc_topology *t, const json_t *constraint)
{
    cc_document_keys(d, constraint, "edges bound name");

    const json_t *pairs = cc_document_need(d, constraint, "edges");
    const double bound = cc_document_bandwidth(d, cc_document_need(d, constraint, "bound"));
    int *edges = cc_alloc(cc_document_length(d, pairs), sizeof *edges), count = 0;
    for (size_t i = 0; i < cc_document_length(d, pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);

        if (json_array_size(pair) != 2)
            cc_document_refuse(d, pair, "an edge is a pair of components");

        const int from = device_of(d, t, json_array_get(pair, 0)),
                  to = device_of(d, t, json_array_get(pair, 1));
        if (d->status != CC_OK || from == to)
            continue;
        edges[count] = cc_edge_between(t, from, to);
        if (edges[count] < 0)
            cc_document_refuse(d, pair, "no edge leads from '%s' to '%s'", t->devices[from].name,
                               t->devices[to].name);
        for (int k = 0; k < count; k++)
            if (edges[k] == edges[count])
                cc_document_refuse(d, pair, "the constraint has this edge twice");
        count++;
    }
    if (d->status == CC_OK && count == 1 && t->edges[*edges].bandwidth == 0)
        t->edges[*edges].bandwidth = bound;
    else if (d->status == CC_OK)
        cc_add_limit(t, edges, count, bound);
    free(edges);
}

static void check_expansion(cc_document *d, const json_t *expansion)
{
    const json_t *params = json_object_get(expansion, "params");

    cc_document_keys(d, expansion, "type params");
    if (json_object_get(expansion, "type") && !cc_json_is(expansion, "type", "multirail"))
        cc_document_refuse(d, expansion, "the only expansion is multirail");
    if (params)
        cc_document_keys(d, params, "connection_bw");
}

static void expand(cc_document *d, const cc_topology_facts *facts, cc_topology *t)
{
    const json_t *expansion = json_object_get(d->root, "expansion"), *nics = json_object_get(d->root, "nics");
    const json_t *given = json_object_get(json_object_get(expansion, "params"), "connection_bw");
    double *bandwidths = cc_alloc((size_t)t->device_count, sizeof *bandwidths);

    if (!given && facts->nic < 0)
        cc_document_refuse(d, expansion ? expansion : d->root,
                           "the file has no connection_bw; give --nic-bandwidth");
    for (size_t i = 0; i < cc_document_length(d, nics); i++) {
        const int nic = device_of(d, t, json_array_get(nics, i));

        if (nic >= 0)
            bandwidths[nic] = facts->nic >= 0 ? facts->nic : cc_document_bandwidth(d, given);
    }
    if (d->status == CC_OK)
        cc_document_check(d, d->root, cc_join_hosts(t, facts->hosts, bandwidths, d->err));
    free(bandwidths);
}

void cc_read_optccl_topology(cc_document *d, const cc_topology_facts *facts, cc_topology *t)
{
    const json_t *components = json_object_get(d->root, "components"),
                 *edges = json_object_get(d->root, "edges");
    const json_t *constraints = json_object_get(d->root, "bandwidth_constraints");

    cc_document_keys(d, d->root, "components edges bandwidth_constraints nics expansion format name");
    /* OptCCL takes null for the default. */
    if (json_object_get(d->root, "expansion") && !cc_json_is(d->root, "expansion", "null"))
        check_expansion(d, json_object_get(d->root, "expansion"));
    for (size_t i = 0; i < cc_document_length(d, components); i++)
        read_component(d, t, json_array_get(components, i));
    for (size_t i = 0; i < cc_document_length(d, edges); i++)
        read_edge(d, t, json_array_get(edges, i));
    for (size_t i = 0; i < cc_document_length(d, constraints); i++)
        read_constraint(d, t, json_array_get(constraints, i));
    if (facts->hosts > 1)
        expand(d, facts, t);
}
