/* harness/cli/cluster.h - the options for several hosts, and what a Slurm allocation implies. Local. */
#ifndef CC_HARNESS_CLI_CLUSTER_H
#define CC_HARNESS_CLI_CLUSTER_H

#include "harness/cli/parser.h"
#include "harness/supervisor/request.h"

/* Their target is the request. */
cc_setter cc_set_hosts, cc_set_hostfile;

/* Chooses the hosts, launcher and control address that the user left open. */
cc_status cc_settle_hosts(cc_run_request *request, cc_error *err);

/* Once the rank counts are final: turns each fault on a host into one for each of its processes. */
cc_status cc_settle_host_faults(cc_run_request *request, cc_error *err);

/* 0 outside an allocation. */
int cc_allocated_hosts(void);

#endif
