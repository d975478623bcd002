/* What the user asked for, as a topology and the demands on it. */
#include "synth/solver/pose.h"

#include "support/assert.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/routing/matrix.h"
#include "synth/routing/workload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cc_synth_config cc_new_synth_config(void)
{
    return (cc_synth_config){.ranks = json_array(),
                             .degraded = json_array(),
                             .removed = json_array(),
                             .facts = CC_NO_TOPOLOGY_FACTS,
                             .solver.gap = -1,
                             .started = cc_now(),
                             .runtime = CC_MSCCL};
}

void cc_synth_config_free(cc_synth_config *config)
{
    char *const texts[] = {config->topology,     config->workload, config->collective, config->root,
                           config->nvlink_peers, config->out,      config->msccl,      config->matrix};

    for (size_t i = 0; i < CC_COUNT_OF(texts); i++)
        free(texts[i]);
    json_decref(config->ranks);
    json_decref(config->degraded);
    json_decref(config->removed);
}

static cc_status apply_changes(const cc_synth_config *config, cc_topology *t, cc_error *err)
{
    for (size_t i = 0; i < json_array_size(config->degraded); i++)
        if (cc_degrade(t, cc_json_text_at(config->degraded, i), err) != CC_OK)
            return cc_fail_at(err, CC_ERR_INPUT, "--degrade");
    for (size_t i = 0; i < json_array_size(config->removed); i++) {
        int device;

        if (cc_find_device(t, cc_json_text_at(config->removed, i), &device, err) != CC_OK)
            return cc_fail_at(err, CC_ERR_INPUT, "--remove-rank");
        t->devices[device].removed = true;
    }
    return CC_OK;
}

/* `hosts` is a workload's, or 0. */
static cc_status load_topology(const cc_synth_config *config, const char *word, int hosts, cc_topology *t,
                               cc_error *err)
{
    cc_topology_facts facts = config->facts;

    facts.hosts = facts.hosts ? facts.hosts : hosts;
    facts.nvlink_peers = config->nvlink_peers;

    cc_status status = cc_topology_load(word, &facts, t, err);
    if (status == CC_OK)
        status = apply_changes(config, t, err);
    cc_topology_finish(t);
    return status;
}

cc_status cc_load_topology(const cc_synth_config *config, cc_topology *t, cc_error *err)
{
    return load_topology(config, config->topology, 0, t, err);
}

static cc_status check_sizes(const cc_synth_config *config, cc_collective collective, cc_error *err)
{
    if ((collective == CC_ALLTOALLV) != !!config->matrix)
        return cc_fail(err, CC_ERR_INPUT, "an alltoallv needs --matrix, and nothing else takes one");
    if (!!config->matrix + (config->bytes > 0) + (config->sizes[0] > 0) > 1)
        return cc_fail(err, CC_ERR_INPUT, "give only one of --size, --sizes and --matrix");
    if (config->same_order && !cc_reduces(collective))
        return cc_fail(err, CC_ERR_INPUT, "--same-order is for a collective that reduces");
    if (config->same_order && config->layers)
        return cc_fail(err, CC_ERR_INPUT,
                       "--same-order takes only classic algorithms, so it has no --layers");
    return CC_OK;
}

static cc_status pose_one(const cc_synth_config *config, cc_problem *p, cc_error *err)
{
    cc_demand demand = {.members = cc_alloc((size_t)p->t->device_count, sizeof(int)),
                        .bytes = config->sizes[1] > 0 ? config->sizes[1]
                                 : config->bytes > 0  ? config->bytes
                                                      : CC_DEFAULT_BYTES,
                        .repeats = 1};
    bool pair = false;
    cc_status status = cc_find_routed_collective(config->collective, &demand.collective, &pair, err);

    demand.name = demand.group = (char *)(pair ? "p2p" : cc_contract_of(demand.collective)->label.name);
    for (size_t i = 0; status == CC_OK && i < json_array_size(config->ranks); i++)
        status = cc_add_members(p->t, cc_json_text_at(config->ranks, i), demand.members, &demand.count, err);
    if (!json_array_size(config->ranks))
        cc_add_all_ranks(p->t, &demand);
    if (status == CC_OK && config->root && cc_choose_root(p->t, config->root, &demand, err) != CC_OK)
        status = cc_fail_at(err, CC_ERR_INPUT, "--root");
    if (status == CC_OK && pair && demand.count != 2)
        status = cc_fail(err, CC_ERR_INPUT, "p2p needs --ranks SENDER,RECEIVER");
    if (status == CC_OK)
        status = check_sizes(config, demand.collective, err);
    if (status == CC_OK && config->matrix && demand.count > 1)
        status = cc_read_matrix_file(config->matrix, p->t, &demand, err);
    if (status == CC_OK)
        status = cc_add_demand(p, &demand, err);
    free(demand.matrix);
    free(demand.members);
    return status;
}

/* A workload's topology is a built-in name, or a path from the workload's own folder. The caller frees it. */
static char *topology_of(cc_document *d)
{
    const char *word = cc_document_text(d, json_object_get(d->root, "topology"));
    char *beside = cc_path_in_document(d, word);

    if (!*word)
        cc_document_refuse(d, d->root, "the workload names no topology; add one, or give --topology");
    if (access(beside, F_OK) == 0 || strpbrk(word, "/."))
        return beside;
    free(beside);
    return cc_copy_string(word);
}

static cc_status pose_workload(const cc_synth_config *config, cc_synthesis *plan, cc_error *err)
{
    cc_document d = cc_document_open(config->workload, err);

    cc_document_keys(&d, d.root, "collectives topology hosts num_nodes format name");
    if (json_object_get(d.root, "hosts") && json_object_get(d.root, "num_nodes"))
        cc_document_refuse(&d, json_object_get(d.root, "num_nodes"),
                           "num_nodes and hosts are the same; give one");

    const json_t *given = json_object_get(d.root, json_object_get(d.root, "hosts") ? "hosts" : "num_nodes");
    const int hosts = (int)cc_document_whole(&d, given, 1, CC_MOST_RANKS);
    char *word = config->topology ? cc_copy_string(config->topology) : topology_of(&d);
    if (d.status == CC_OK)
        d.status =
            load_topology(config, word, config->topology && strchr(word, ':') ? 0 : hosts, &plan->t, err);
    if (d.status == CC_OK)
        cc_read_workload(&d, cc_document_need(&d, d.root, "collectives"), &plan->p);
    if (d.status == CC_OK && config->msccl && plan->p.demand_count > 1)
        d.status = cc_fail(err, CC_ERR_INPUT, "--msccl writes one collective, and the workload has %d",
                           plan->p.demand_count);
    free(word);
    return cc_document_close(&d);
}

cc_status cc_pose_problem(const cc_synth_config *config, cc_synthesis *plan, cc_error *err)
{
    CC_ASSERT(!plan->t.device_count);
    if (!config->workload && (!config->topology || !config->collective))
        return cc_fail(
            err, CC_ERR_INPUT,
            "synth needs --topology and --collective, or --workload; see 'collcheck synth --help'");
    if (config->workload && (config->collective || config->root || config->bytes > 0 ||
                             config->sizes[0] > 0 || config->matrix || json_array_size(config->ranks)))
        return cc_fail(err, CC_ERR_INPUT, "a workload has its own collectives, ranks, roots and sizes");
    if (config->workload && config->same_order)
        return cc_fail(err, CC_ERR_INPUT, "--same-order is for one collective, and not for a workload");
    plan->p = (cc_problem){.t = &plan->t, .layers = config->layers};
    if (config->workload)
        return pose_workload(config, plan, err);

    const cc_status status = cc_load_topology(config, &plan->t, err);
    return status == CC_OK ? pose_one(config, &plan->p, err) : status;
}
