/* harness/backends/launcher_env.h - which rank this process is, by the variables that launchers set. Local.
 */
#ifndef CC_HARNESS_BACKENDS_LAUNCHER_ENV_H
#define CC_HARNESS_BACKENDS_LAUNCHER_ENV_H

typedef struct {
    int process, processes;
    int on_host; /* its place among its host's processes */
} cc_launched_place;

/* For a worker whose library does not tell. Without a launcher it is the only process. */
cc_launched_place cc_place_from_launcher(void);

/* For a process of any program; -1 if no launcher says. */
int cc_rank_from_launcher(void);

/* Each holds srun's --export: ALL, NONE, or a list of the variables that ranks get. */
static const char *const cc_export_variables[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};

#endif
