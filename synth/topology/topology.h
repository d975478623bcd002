/* synth/topology/topology.h - a machine as a directed graph with bandwidths in GB/s. All functions are Local.
 */
#ifndef CC_SYNTH_TOPOLOGY_TOPOLOGY_H
#define CC_SYNTH_TOPOLOGY_TOPOLOGY_H

#include "support/document.h"

enum { CC_MOST_DEVICES = 16384 };

/* Refuses a bandwidth at which the prices of the certificate would lose their precision. */
cc_status cc_check_bandwidth(double bandwidth, cc_error *err);

typedef struct {
    char *name;
    uint32_t line;
    bool is_rank, stores, copies, reduces, removed;
    int ranks_removed_before; /* users number the ranks as they were */
} cc_device;

typedef struct {
    int from, to;
    double bandwidth; /* its own; 0 if only limits bound it */
    double latency;   /* in seconds, if it has its own */
    bool has_latency, removed;
} cc_edge;

/* One bandwidth that some edges share. */
typedef struct {
    double bandwidth;
    int *edges, count;
} cc_budget;

/* Starts as {0}; ends with cc_topology_free. Ranks are numbered in the order of their devices. */
typedef struct {
    char *source; /* for messages */
    cc_device *devices;
    cc_edge *edges;
    cc_budget *budgets; /* the limits; once it is finished, then each edge's own */
    int device_count, edge_count, budget_count, limit_count;
    size_t device_capacity, edge_capacity, budget_capacity;
    json_t *names;
    cc_map edge_numbers;

    /* Once it is finished. */
    int rank_count;                 /* the ranks are the first devices */
    int *first_budget, *budgets_of; /* by edge */
} cc_topology;

void cc_topology_free(cc_topology *t);

/* Copies the name, which must be new. Returns the device's number. */
int cc_add_device(cc_topology *t, const char *name, cc_device abilities);

#define CC_RANK_DEVICE ((cc_device){.is_rank = true, .stores = true, .copies = true, .reduces = true})

/* Parallel edges add up. One from a device to itself is left out. */
void cc_add_edge(cc_topology *t, int from, int to, double bandwidth);
void cc_add_duplex(cc_topology *t, int a, int b, double bandwidth);

/* For an edge that is there. Of parallel edges, the longest counts. */
void cc_set_latency(cc_topology *t, int from, int to, double seconds);

static inline double cc_latency_of(const cc_edge *edge, double usual)
{
    return edge->has_latency ? edge->latency : usual;
}

bool cc_has_own_latencies(const cc_topology *t);

/* Copies the list. */
void cc_add_limit(cc_topology *t, const int *edges, int count, double bandwidth);

/* Both give -1 if there is none. */
int cc_device_named(const cc_topology *t, const char *name);
int cc_edge_between(const cc_topology *t, int from, int to);

/* By name, or by number for a rank. */
cc_status cc_find_device(const cc_topology *t, const char *word, int *device, cc_error *err);

/* Copies of one host, with NIC k of each joined to a switch of rail k. `nic_bandwidths` is by device, and 0
 * for any other. Replaces `*t`. */
cc_status cc_join_hosts(cc_topology *t, int hosts, const double *nic_bandwidths, cc_error *err);

/* "A:B=5" sets both directions, and "A>B=50%" one. 0 removes them. */
cc_status cc_degrade(cc_topology *t, const char *change, cc_error *err);

/* Drops what was removed, puts the ranks first, and makes it ready for use. */
void cc_topology_finish(cc_topology *t);

/* collcheck's own format, which docs/schedule-formats.md describes. The JSON is a new object, for a finished
 * topology.
 */
void cc_topology_read(cc_document *d, const json_t *root, cc_topology *t);
json_t *cc_topology_json(const cc_topology *t);

/* What a file may lack. A bandwidth is negative until the user gives it. */
typedef struct {
    int hosts; /* 0 until given */
    double pci, cpu, nvlink, nvswitch, nic;
    const char *nvlink_peers; /* or NULL */
} cc_topology_facts;

#define CC_NO_TOPOLOGY_FACTS ((cc_topology_facts){0, -1, -1, -1, -1, -1, NULL})

extern const cc_table cc_builtin_topologies;

/* A built-in name or a file, not yet finished. Whatever the status, the caller ends with cc_topology_free. */
cc_status cc_topology_load(const char *word, const cc_topology_facts *facts, cc_topology *t, cc_error *err);

#endif
