/* harness/supervisor/settle/steps.h - the steps of cc_settle_config, in their order. Local.
 *
 * Each takes a configuration that has its manifests, and after the first step its backend. */
#ifndef CC_HARNESS_SUPERVISOR_SETTLE_STEPS_H
#define CC_HARNESS_SUPERVISOR_SETTLE_STEPS_H

#include "harness/supervisor/config/run_config.h"

/* interpreter.c: chooses the backend, and its variant. */
cc_status cc_settle_backend(cc_run_config *config, cc_error *err);

/* other_build.c: finds the build of the library that the user named, and refuses one that the worker cannot
 * run with. */
cc_status cc_settle_build(cc_run_config *config, cc_error *err);

/* subject.c: what is under test, which is a library, or a schedule or plugin on top of one. A schedule's file
 * sets the ranks and the collective. */
cc_status cc_settle_subject(cc_run_config *config, cc_error *err);

/* interpreter.c: checks that a script's interpreter has its library, and finds the user's code. */
cc_status cc_settle_interpreter(cc_run_config *config, cc_error *err);

/* data.c: checks the files of --data, and narrows the selection to them. Without files, refuses what needs
 * them. */
cc_status cc_settle_data(cc_run_config *config, cc_error *err);

/* cluster.c: chooses the hosts, launcher and control address that the user left open. Then, with the rank
 * counts final, turns each fault on a host into one for each of its processes. */
cc_status cc_settle_hosts(cc_run_config *config, cc_error *err);
cc_status cc_settle_host_faults(cc_run_config *config, cc_error *err);

#endif
