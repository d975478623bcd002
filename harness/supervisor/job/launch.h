/* harness/supervisor/job/launch.h - the command that starts a job's workers. Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_LAUNCH_H
#define CC_HARNESS_SUPERVISOR_JOB_LAUNCH_H

#include "harness/supervisor/job/environment.h"

/* Arrays of strings. */
typedef struct {
    json_t *words;
    json_t *environment; /* NAME=VALUE, for the launcher and all that it starts */
    json_t *preloads;    /* as the workers know them */
    json_t *adapter;     /* an object: the adapter, data and devices, as the workers know them */
    json_t *forwarded;   /* the names of the variables that only the ranks get */
} cc_launch;

typedef struct {
    int processes;
    bool survives;    /* the death of a rank must not end the others */
    bool forces;      /* algorithms can be forced, even if the options name none */
    bool has_threads; /* several can call the library at once, which changes its code paths and speed */
    cc_rank_placement placement; /* the hosts must allow it */
} cc_job_spec;

/* `folder` is the job's private one. Whatever the status, the caller ends with cc_launch_free. */
cc_status cc_launch_prepare(cc_launch *launch, const cc_run_config *config, cc_job_spec spec,
                            const char *folder, const char *address, cc_error *err);
void cc_launch_free(cc_launch *launch);

/* The same for another program than the worker, which gets no arguments and no `adapter`. */
cc_status cc_launch_prepare_program(cc_launch *launch, const cc_run_config *config, cc_job_spec spec,
                                    const char *folder, const char *program, cc_error *err);

/* A launcher's text with its placeholders filled in. The caller frees it. */
char *cc_fill_launcher(const char *launcher, int processes, const cc_hosts *used, const char *hostfile);

/* Both are shell text with "{np}" still in it, which the caller frees. The first is for a settled
 * configuration. The second is the command for one host of a backend that has a launcher. */
char *cc_launcher_of(const cc_run_config *config);
char *cc_own_launcher(const cc_backend_manifest *backend, const cc_build *build);

/* A new object: what a worker that is a script is to load. */
json_t *cc_describe_script(const cc_run_config *config);

#endif
