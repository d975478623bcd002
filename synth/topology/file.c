/* collcheck's own format, and the choice of a reader. */
#include "synth/topology/readers.h"

#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "support/xml_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

double cc_document_bandwidth(cc_document *d, const json_t *value)
{
    const double bandwidth = cc_document_quantity(d, value, cc_parse_bandwidth);

    if (d->status == CC_OK)
        cc_document_check(d, value, cc_check_bandwidth(bandwidth, d->err));
    return bandwidth;
}

void cc_document_add_device(cc_document *d, cc_topology *t, const json_t *where, const char *name,
                            cc_device abilities)
{
    if (cc_device_named(t, name) >= 0)
        cc_document_refuse(d, where, "a second node is named '%s'", name);
    if (t->device_count == CC_MOST_DEVICES)
        cc_document_refuse(d, where, "a topology has at most %d nodes", CC_MOST_DEVICES);
    abilities.line = cc_document_line(d, where);
    if (d->status == CC_OK)
        cc_add_device(t, name, abilities);
}

static void add_named(cc_document *d, cc_topology *t, const json_t *name, cc_device abilities)
{
    cc_document_add_device(d, t, name, cc_document_text(d, name), abilities);
}

static void read_node(cc_document *d, cc_topology *t, const json_t *node)
{
    cc_device abilities = {0};

    if (!json_is_string(node))
        cc_document_keys(d, node, "name copy reduce store");
    abilities.copies = cc_document_truth(d, json_object_get(node, "copy"), false);
    abilities.reduces = cc_document_truth(d, json_object_get(node, "reduce"), false);
    abilities.stores = cc_document_truth(d, json_object_get(node, "store"), false);
    add_named(d, t, json_is_string(node) ? node : cc_document_need(d, node, "name"), abilities);
}

static int device_of(cc_document *d, const cc_topology *t, const json_t *name)
{
    const char *text = cc_document_text(d, name);

    if (cc_device_named(t, text) < 0)
        cc_document_refuse(d, name, "unknown node '%s'; list it under ranks or nodes", text);
    return cc_device_named(t, text);
}

static void read_link(cc_document *d, cc_topology *t, const json_t *link)
{
    cc_document_keys(d, link, "from to bandwidth latency duplex");

    const int from = device_of(d, t, cc_document_need(d, link, "from")),
              to = device_of(d, t, cc_document_need(d, link, "to"));
    const double bandwidth = cc_json_is(link, "bandwidth", "unlimited")
                                 ? 0
                                 : cc_document_bandwidth(d, cc_document_need(d, link, "bandwidth"));
    const bool duplex = cc_document_truth(d, json_object_get(link, "duplex"), true);
    const json_t *given = json_object_get(link, "latency");
    const double latency = given ? cc_document_quantity(d, given, cc_parse_delay) : 0;
    if (d->status == CC_OK && from == to)
        cc_document_refuse(d, link, "the link leads from '%s' to itself", t->devices[from].name);
    if (d->status == CC_OK)
        (duplex ? cc_add_duplex : cc_add_edge)(t, from, to, bandwidth);
    for (int back = 0; d->status == CC_OK && given && back <= duplex; back++)
        cc_set_latency(t, back ? to : from, back ? from : to, latency);
}

static void read_limit(cc_document *d, cc_topology *t, const json_t *limit)
{
    cc_document_keys(d, limit, "links bandwidth name");

    const json_t *links = cc_document_need(d, limit, "links");
    const size_t count = cc_document_length(d, links);
    int *edges = cc_alloc(count, sizeof *edges);
    for (size_t i = 0; d->status == CC_OK && i < count; i++) {
        const json_t *pair = json_array_get(links, i);

        if (json_array_size(pair) != 2)
            cc_document_refuse(d, pair, "a limit's link is a pair, [from, to]");

        const int from = device_of(d, t, json_array_get(pair, 0)),
                  to = device_of(d, t, json_array_get(pair, 1));
        edges[i] = d->status == CC_OK ? cc_edge_between(t, from, to) : 0;
        if (edges[i] < 0)
            cc_document_refuse(d, pair, "no link leads from '%s' to '%s'", t->devices[from].name,
                               t->devices[to].name);
        for (size_t k = 0; k < i && d->status == CC_OK; k++)
            if (edges[k] == edges[i])
                cc_document_refuse(d, pair, "the limit has this link twice");
    }

    const double bandwidth = cc_document_bandwidth(d, cc_document_need(d, limit, "bandwidth"));
    if (d->status == CC_OK)
        cc_add_limit(t, edges, (int)count, bandwidth);
    free(edges);
}

static void read_rank(cc_document *d, cc_topology *t, const json_t *name)
{
    add_named(d, t, name, CC_RANK_DEVICE);
}

void cc_topology_read(cc_document *d, const json_t *root, cc_topology *t)
{
    static const struct {
        const char *key;
        void (*read)(cc_document *d, cc_topology *t, const json_t *item);
    } lists[] = {{"ranks", read_rank}, {"nodes", read_node}, {"links", read_link}, {"limits", read_limit}};

    cc_document_keys(d, root, "ranks nodes links limits name");
    cc_document_need(d, root, "ranks");
    for (size_t i = 0; i < CC_COUNT_OF(lists); i++)
        for (size_t k = 0; k < cc_document_length(d, json_object_get(root, lists[i].key)); k++)
            lists[i].read(d, t, json_array_get(json_object_get(root, lists[i].key), k));
}

static json_t *name_of(const cc_topology *t, int device)
{
    return cc_json_text(t->devices[device].name);
}

json_t *cc_topology_json(const cc_topology *t)
{
    json_t *ranks = json_array(), *nodes = json_array(), *links = json_array(), *limits = json_array();

    for (int i = 0; i < t->device_count; i++) {
        const cc_device *device = &t->devices[i];

        json_array_append_new(device->is_rank ? ranks : nodes,
                              device->is_rank
                                  ? name_of(t, i)
                                  : json_pack("{so sb sb sb}", "name", name_of(t, i), "copy", device->copies,
                                              "reduce", device->reduces, "store", device->stores));
    }
    for (const cc_edge *edge = t->edges; edge < t->edges + t->edge_count; edge++)
        json_array_append_new(
            links,
            json_pack("{so so so so* sb}", "from", name_of(t, edge->from), "to", name_of(t, edge->to),
                      "bandwidth",
                      edge->bandwidth > 0 ? json_real(edge->bandwidth) : json_string("unlimited"), "latency",
                      edge->has_latency ? cc_json_format("%.17gs", edge->latency) : NULL, "duplex", false));
    for (const cc_budget *limit = t->budgets; limit < t->budgets + t->limit_count; limit++) {
        json_t *pairs = json_array();

        for (int i = 0; i < limit->count; i++)
            json_array_append_new(pairs, json_pack("[oo]", name_of(t, t->edges[limit->edges[i]].from),
                                                   name_of(t, t->edges[limit->edges[i]].to)));
        json_array_append_new(limits, json_pack("{so sf}", "links", pairs, "bandwidth", limit->bandwidth));
    }
    return json_pack("{so so so so}", "ranks", ranks, "nodes", nodes, "links", links, "limits", limits);
}

static cc_status refuse_unused(const char *word, const cc_topology_facts *facts, bool has_nics, cc_error *err)
{
    if (facts->pci >= 0 || facts->cpu >= 0 || facts->nvlink >= 0 || facts->nvswitch >= 0 ||
        facts->nvlink_peers || (!has_nics && facts->nic >= 0))
        return cc_fail(
            err, CC_ERR_INPUT,
            "%s has its own bandwidths, so the options for a file's missing ones do not apply; use --degrade",
            word);
    return CC_OK;
}

cc_status cc_topology_load(const char *word, const cc_topology_facts *facts, cc_topology *t, cc_error *err)
{
    *t = (cc_topology){.source = cc_copy_string(word)};
    if (access(word, F_OK) != 0 && !strpbrk(word, "/."))
        return refuse_unused(word, facts, false, err) == CC_OK
                   ? cc_builtin_topology(word, facts->hosts, t, err)
                   : CC_ERR_INPUT;
    if (cc_is_xml_file(word))
        return cc_read_nccl_topology(word, facts, t, err);

    cc_document d = cc_document_open(word, err);
    if (d.status == CC_OK)
        d.status = refuse_unused(word, facts, json_object_get(d.root, "components"), err);
    if (json_object_get(d.root, "components"))
        cc_read_optccl_topology(&d, facts, t);
    else if (facts->hosts > 1)
        cc_document_refuse(&d, d.root,
                           "--hosts needs a file that names its NICs: OptCCL's JSON, or NCCL's XML");
    else
        cc_topology_read(&d, d.root, t);
    return cc_document_close(&d);
}
