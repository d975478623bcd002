/* harness/supervisor/job/environment.h - the variables that a job's launcher and ranks get. Local.
 *
 * Settings are arrays of NAME=VALUE. `folder` is the job's private one, or NULL if ranks cannot see that. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_ENVIRONMENT_H
#define CC_HARNESS_SUPERVISOR_JOB_ENVIRONMENT_H

#include "harness/supervisor/config/run_config.h"

/* The numbers of the links in a job's folder. */
enum {
    CC_WORKER_LINK,
    CC_ADAPTER_LINK,
    CC_LIBRARY_LINK,
    CC_LIBRARY_FOLDER_LINK,
    CC_PLACEHOLDER_LINK,
    CC_FIRST_PRELOAD_LINK
};

/* New settings, for the launcher and all that it starts. With `survives`, a rank's death spares the others.
 */
json_t *cc_launcher_environment(const cc_run_config *config, const char *folder, bool survives);

/* A new array of paths: the user's tools, then the preloads, and then the build under test. */
json_t *cc_preloads_of(const cc_run_config *config, const char *folder);

/* Adds the entries of an LD_PRELOAD that was given as a setting. */
void cc_add_preloads_of_settings(const cc_run_config *config, json_t *preloads);

/* Adds the settings that make a worker load these, and find what the build under test needs. */
void cc_add_loader_settings(const cc_run_config *config, const json_t *preloads, const char *folder,
                            json_t *settings);

/* A new object: the variables that the ranks get and that can change a verdict. */
json_t *cc_relevant_environment(const cc_run_config *config);

#endif
