/* harness/supervisor/job/routes.h - by which of its addresses this host is reached. Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_ROUTES_H
#define CC_HARNESS_SUPERVISOR_JOB_ROUTES_H

#include "harness/supervisor/config/hosts.h"

/* How many hosts the Slurm allocation has; 0 outside one. */
int cc_allocated_hosts(void);

/* In an allocation, may ranks start on another host than this? The shell of salloc can be on a login node. */
bool cc_allocation_reaches_out(void);

/* Where the control channel listens unless the user says: on the addresses that lead to the named hosts, or
 * without any to those of the allocation. A name that does not resolve can only be reached by loopback. Sends
 * nothing to the hosts. The caller frees it. */
cc_status cc_default_control_address(const cc_hosts *named, char **address, cc_error *err);

/* Refuses a wrong --control-address, which may be NULL, while earlier results are still in place. */
cc_status cc_check_control_address(const char *address, cc_error *err);

#endif
