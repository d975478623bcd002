#include "synth/topology/topology.h"

#include "support/assert.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cc_status cc_check_bandwidth(double bandwidth, cc_error *err)
{
    if (bandwidth < 1e-6 || bandwidth > 1e9)
        return cc_fail(err, CC_ERR_INPUT, "a bandwidth must be from 1e-6 to 1e9 GB/s, not %g", bandwidth);
    return CC_OK;
}

void cc_topology_free(cc_topology *t)
{
    for (int i = 0; i < t->device_count; i++)
        free(t->devices[i].name);
    for (int i = 0; i < t->budget_count; i++)
        free(t->budgets[i].edges);

    void *const arrays[] = {t->source, t->devices, t->edges, t->budgets, t->first_budget, t->budgets_of};
    for (size_t i = 0; i < CC_COUNT_OF(arrays); i++)
        free(arrays[i]);
    json_decref(t->names);
    cc_map_free(&t->edge_numbers);
    *t = (cc_topology){0};
}

int cc_add_device(cc_topology *t, const char *name, cc_device abilities)
{
    t->names = t->names ? t->names : json_object();
    t->devices = cc_reserve(t->devices, &t->device_capacity, (size_t)t->device_count + 1, sizeof *t->devices);
    t->devices[t->device_count] = abilities;
    t->devices[t->device_count].name = cc_copy_string(name);
    json_object_set_new_nocheck(t->names, name, json_integer(t->device_count));
    return t->device_count++;
}

void cc_add_edge(cc_topology *t, int from, int to, double bandwidth)
{
    if (from == to)
        return;

    uint32_t *number = cc_map_at(&t->edge_numbers, (uint64_t)from << 32 | (uint64_t)to);
    if (*number) {
        cc_edge *edge = &t->edges[*number - 1];

        edge->bandwidth = edge->bandwidth > 0 && bandwidth > 0 ? edge->bandwidth + bandwidth : 0;
        return;
    }
    t->edges = cc_reserve(t->edges, &t->edge_capacity, (size_t)t->edge_count + 1, sizeof *t->edges);
    t->edges[t->edge_count] = (cc_edge){from, to, bandwidth, .removed = false};
    *number = (uint32_t)++t->edge_count;
}

void cc_add_duplex(cc_topology *t, int a, int b, double bandwidth)
{
    cc_add_edge(t, a, b, bandwidth);
    cc_add_edge(t, b, a, bandwidth);
}

void cc_set_latency(cc_topology *t, int from, int to, double seconds)
{
    const int number = cc_edge_between(t, from, to);
    CC_ASSERT(t->edges && number >= 0);

    cc_edge *edge = &t->edges[number];
    edge->latency = seconds > edge->latency ? seconds : edge->latency;
    edge->has_latency = true;
}

bool cc_has_own_latencies(const cc_topology *t)
{
    for (int i = 0; i < t->edge_count; i++)
        if (t->edges[i].has_latency)
            return true;
    return false;
}

void cc_add_limit(cc_topology *t, const int *edges, int count, double bandwidth)
{
    if (!count)
        return;
    t->budgets = cc_reserve(t->budgets, &t->budget_capacity, (size_t)t->budget_count + 1, sizeof *t->budgets);
    t->budgets[t->budget_count++] = (cc_budget){
        bandwidth, memcpy(cc_alloc((size_t)count, sizeof(int)), edges, (size_t)count * sizeof(int)), count};
}

int cc_device_named(const cc_topology *t, const char *name)
{
    const json_t *number = json_object_get(t->names, name);

    return number ? (int)json_integer_value(number) : -1;
}

int cc_edge_between(const cc_topology *t, int from, int to)
{
    return (int)cc_map_get(&t->edge_numbers, (uint64_t)from << 32 | (uint64_t)to) - 1;
}

cc_status cc_find_device(const cc_topology *t, const char *word, int *device, cc_error *err)
{
    long wanted = *word && !word[strspn(word, "0123456789")] ? strtol(word, NULL, 10) : -1;

    *device = cc_device_named(t, word);
    for (int i = 0; *device < 0 && i < t->device_count; i++)
        if (t->devices[i].is_rank && wanted-- == t->devices[i].ranks_removed_before)
            *device = i;
    if (*device >= 0)
        return CC_OK;
    return cc_fail(err, CC_ERR_INPUT,
                   "unknown node '%.80s', or one that was removed; the first is named '%s'", word,
                   t->device_count ? t->devices[0].name : "");
}

/* Returns the copy's number, or -1 for a device that was removed. */
static int copy_device(cc_topology *whole, const cc_device *device, const char *prefix)
{
    char *name = cc_format("%s%s", prefix, device->name);
    const int number = device->removed ? -1 : cc_add_device(whole, name, *device);

    free(name);
    return number;
}

static void copy_into(cc_topology *whole, const cc_topology *part, const char *prefix, bool ranks_first)
{
    int *moved = cc_alloc((size_t)part->device_count, sizeof *moved);

    for (int i = 0; i < part->device_count; i++)
        if (!ranks_first || part->devices[i].is_rank)
            moved[i] = copy_device(whole, &part->devices[i], prefix);
    for (int i = 0; i < part->device_count; i++)
        if (ranks_first && !part->devices[i].is_rank)
            moved[i] = copy_device(whole, &part->devices[i], prefix);
    for (const cc_edge *edge = part->edges; edge < part->edges + part->edge_count; edge++) {
        if (edge->removed || moved[edge->from] < 0 || moved[edge->to] < 0)
            continue;
        cc_add_edge(whole, moved[edge->from], moved[edge->to], edge->bandwidth);
        if (edge->has_latency)
            cc_set_latency(whole, moved[edge->from], moved[edge->to], edge->latency);
    }
    for (const cc_budget *limit = part->budgets; limit < part->budgets + part->budget_count; limit++) {
        int *edges = cc_alloc((size_t)limit->count, sizeof *edges), kept = 0;

        for (int i = 0; i < limit->count; i++) {
            const cc_edge *edge = &part->edges[limit->edges[i]];

            edges[kept] = moved[edge->from] < 0 || moved[edge->to] < 0
                              ? -1
                              : cc_edge_between(whole, moved[edge->from], moved[edge->to]);
            kept += edges[kept] >= 0;
        }
        cc_add_limit(whole, edges, kept, limit->bandwidth);
        free(edges);
    }
    free(moved);
}

static void replace(cc_topology *t, cc_topology *whole)
{
    whole->source = t->source;
    t->source = NULL;
    cc_topology_free(t);
    *t = *whole;
}

cc_status cc_join_hosts(cc_topology *t, int hosts, const double *nic_bandwidths, cc_error *err)
{
    cc_topology whole = {0};
    int rails = 0;

    if (hosts < 2)
        return CC_OK;
    if ((int64_t)(hosts + 1) * t->device_count > CC_MOST_DEVICES)
        return cc_fail(err, CC_ERR_INPUT, "%d hosts would have more than %d nodes", hosts, CC_MOST_DEVICES);
    for (int host = 0; host < hosts; host++) {
        char prefix[16];

        snprintf(prefix, sizeof prefix, "h%d.", host);
        copy_into(&whole, t, prefix, false);
    }
    for (int nic = 0; nic < t->device_count; nic++) {
        char name[24];

        if (nic_bandwidths[nic] <= 0)
            continue;
        snprintf(name, sizeof name, "rail%d", rails++);
        for (int host = 0, rail = cc_add_device(&whole, name, (cc_device){0}); host < hosts; host++)
            cc_add_duplex(&whole, host * t->device_count + nic, rail, nic_bandwidths[nic]);
    }
    replace(t, &whole);
    return rails ? CC_OK : cc_fail(err, CC_ERR_INPUT, "%s has no NIC to join hosts by", t->source);
}

static cc_status change_edge(cc_edge *edge, const char *amount, cc_error *err)
{
    const size_t length = strlen(amount);
    const bool is_share = length && amount[length - 1] == '%';
    char *number = cc_format("%.*s", (int)(length - is_share), amount);
    double value = 0;
    const cc_status status = cc_parse_bandwidth(number, &value, err);

    free(number);
    if (status != CC_OK)
        return status;
    if (is_share && edge->bandwidth == 0)
        return cc_fail(err, CC_ERR_INPUT, "the link has no bandwidth of its own to take a share of");
    edge->bandwidth = is_share ? edge->bandwidth * value / 100 : value;
    edge->removed = value == 0;
    return edge->removed ? CC_OK : cc_check_bandwidth(edge->bandwidth, err);
}

cc_status cc_degrade(cc_topology *t, const char *change, cc_error *err)
{
    char *copy = cc_copy_string(change), *amount = strrchr(copy, '=');
    cc_status status =
        cc_fail(err, CC_ERR_INPUT, "'%.80s' is not A:B=BANDWIDTH, A>B=BANDWIDTH or A:B=50%%", change);
    int ends[2] = {-1, -1};
    char sign = 0;

    if (amount)
        *amount++ = '\0';
    /* A name can have a colon in it. */
    for (char *cut = copy; amount && status != CC_OK && (cut = strpbrk(cut, ":>")); *cut++ = sign) {
        sign = *cut;
        *cut = '\0';
        status = cc_find_device(t, copy, &ends[0], err) == CC_OK ? cc_find_device(t, cut + 1, &ends[1], err)
                                                                 : CC_ERR_INPUT;
    }

    const int edges[] = {status == CC_OK ? cc_edge_between(t, ends[0], ends[1]) : -1,
                         status == CC_OK && sign == ':' ? cc_edge_between(t, ends[1], ends[0]) : -1};
    if (status == CC_OK && edges[0] < 0 && edges[1] < 0)
        status = cc_fail(err, CC_ERR_INPUT, "no link leads from %s to %s", t->devices[ends[0]].name,
                         t->devices[ends[1]].name);
    for (int i = 0; amount && status == CC_OK && i < 2; i++)
        status = edges[i] < 0 ? CC_OK : change_edge(&t->edges[edges[i]], amount, err);
    free(copy);
    return status;
}

/* A counting sort by edge. */
static void index_budgets(cc_topology *t)
{
    int *first = t->first_budget = cc_alloc((size_t)t->edge_count + 2, sizeof(int));

    for (const cc_budget *budget = t->budgets; budget < t->budgets + t->budget_count; budget++)
        for (int i = 0; i < budget->count; i++)
            first[budget->edges[i] + 2]++;
    for (int edge = 0; edge < t->edge_count; edge++)
        first[edge + 2] += first[edge + 1];
    t->budgets_of = cc_alloc((size_t)first[t->edge_count + 1], sizeof(int));
    for (int budget = 0; budget < t->budget_count; budget++)
        for (int i = 0; i < t->budgets[budget].count; i++)
            t->budgets_of[first[t->budgets[budget].edges[i] + 1]++] = budget;
}

void cc_topology_finish(cc_topology *t)
{
    cc_topology whole = {0};

    for (int i = 0, removed = 0; i < t->device_count; i++)
        t->devices[i].ranks_removed_before = removed += t->devices[i].is_rank && t->devices[i].removed;
    copy_into(&whole, t, "", true);
    replace(t, &whole);
    t->limit_count = t->budget_count;
    for (int i = 0; i < t->device_count; i++)
        t->rank_count += t->devices[i].is_rank;
    for (int edge = 0; edge < t->edge_count; edge++)
        if (t->edges[edge].bandwidth > 0)
            cc_add_limit(t, &edge, 1, t->edges[edge].bandwidth);
    index_budgets(t);
}
