/* harness/cli/synth.h - what the user asked of `collcheck synth`. Local. */
#ifndef CC_HARNESS_CLI_SYNTH_H
#define CC_HARNESS_CLI_SYNTH_H

#include "synth/routing/plan_file.h"
#include "synth/solver/solve.h"

typedef struct {
    char *topology, *workload, *collective, *root, *nvlink_peers, *out, *msccl; /* or NULL */
    json_t *ranks, *degraded, *removed;                                         /* arrays of strings */
    cc_topology_facts facts;
    cc_solver_options solver;
    cc_runtime runtime;
    int layers;
    double bytes, latency, time_limit; /* 0 until given */
    bool json;
} cc_synth_request;

/* Whatever the status, the caller ends with cc_synth_request_free. */
cc_status cc_synth_request_parse(cc_synth_request *request, int argc, char **argv, cc_error *err);
void cc_synth_request_free(cc_synth_request *request);

/* Sets the topology and the problem of a plan that is {0}. */
cc_status cc_pose_problem(const cc_synth_request *request, cc_synthesis *plan, cc_error *err);

#endif
