/* harness/supervisor/config/run_config.h - what the user asked of a run, and what follows from it. Local. */
#ifndef CC_HARNESS_SUPERVISOR_CONFIG_RUN_CONFIG_H
#define CC_HARNESS_SUPERVISOR_CONFIG_RUN_CONFIG_H

#include "harness/backends/manifest.h"
#include "harness/supervisor/config/hosts.h"
#include "scenarios/scenario.h"

/* What was found where the user named another build of the library. Each may be NULL. */
typedef struct {
    char *library, *library_folder, *launcher;
    const char *placeholder;        /* as in cc_installation */
    char *prefix;                   /* where the user named one */
    const json_t *prefix_compilers; /* likewise as in cc_installation */
} cc_build;

/* For a backend whose worker is a script. The strings may be NULL. */
typedef struct {
    char *interpreter, *variant;
    char *collective;        /* as the user spelt it, which tells the signature of a function */
    json_t *named;           /* an object: the function, hook, setup and signature, and what settling adds */
    json_t *imports, *paths; /* arrays of strings */
} cc_script_options;

/* The JSON members are arrays of strings, unless they say otherwise. No string need be UTF-8. */
typedef struct {
    /* The options. Settling completes or narrows some, such as the selection and the hosts. */
    cc_selection selection;
    cc_settings settings;
    const cc_backend_manifest *backend; /* NULL until it is chosen or settled */
    json_t *named_builds; /* an object: for a backend's name, the name or path of another build */
    json_t *case_ids, *preloads, *tools, *environment, *may_differ, *defect_files;
    char *launcher, *out;    /* NULL for the defaults */
    char *schedule, *plugin; /* a generator's name, or absolute paths; or NULL */
    cc_script_options script;
    char *data_pattern;
    double timeout;          /* 0 for one that suits each case */
    cc_numbers devices;      /* of a host's first, second and further ranks */
    cc_set named_factors;    /* by --require, one by one; each must be tried */
    double shrink_seconds;   /* for all cases together; negative until it is given */
    json_t *reruns;          /* or NULL: the only cases to run, each with the seed that it had, or null */
    json_t *explored_reruns; /* or NULL: as a set, those of them that --explore made */
    json_int_t plan_version; /* of the release that listed the `reruns`, if they are a whole run's; else 0 */
    bool reproducible, rounds, share_device, strict, names_required;
    bool is_optional; /* as an entry of a suite */
    bool only_asks;   /* what the library supports: one process on this host tells, so no launcher runs */

    /* The options for other hosts. The strings may be NULL. */
    cc_hosts hosts;
    char *ranks_per_host, *control_address;
    json_t *host_faults; /* or NULL: the values of --inject that name a host */
    bool isolate;

    /* How the options were given. */
    cc_text command; /* as it was typed */
    cc_text program; /* how to start collcheck again, from any folder */
    cc_text
        rerun_options; /* those that bear on a single case, but for the seed and hosts, which can change */

    /* Derived from the options, by cc_settle_config. */
    const cc_manifests *manifests;
    cc_build build;
    json_t *data;         /* what cc_user_data_open takes, and the `digest`; or NULL */
    json_t *failed_proof; /* of the schedule, as a case record; or NULL */
    bool schedule_deadlocks;
    bool made_launcher; /* `launcher` is collcheck's choice for these hosts, not the user's */

    /* What --explore asks of the jobs that it starts. */
    bool lists_thresholds;   /* the sizes among the library's settings */
    bool watches_algorithms; /* also where none is forced */
} cc_run_config;

void cc_build_free(cc_build *build);

/* Sets the defaults. The caller ends with cc_run_config_free. */
void cc_run_config_init(cc_run_config *config);
void cc_run_config_free(cc_run_config *config);

/* Is a function or a hook of the user's tested? */
bool cc_has_python_subject(const cc_run_config *config);

/* The backend has one. */
const char *cc_interpreter_of(const cc_run_config *config);

/* Are the collectives under test built on top of the library? */
static inline bool cc_has_adapter(const cc_run_config *config)
{
    return config->schedule || config->plugin || config->reproducible || cc_has_python_subject(config);
}

/* Roughly, and the same on every machine. An interpreter must import its library. */
static inline double cc_launch_seconds(const cc_run_config *config)
{
    return config->backend->interpreter ? 4 : 0.5;
}

/* An error if algorithms are to be forced on collectives that are not the library's own. */
cc_status cc_check_forcing(const cc_run_config *config, cc_error *err);

/* Adds "OPTION PREFIXVALUE" to the rerun commands. */
void cc_add_rerun_option(cc_run_config *config, const char *option, const char *prefix, const char *value);

/* The backend must have been settled. */
cc_status cc_check_backend_is_built(const cc_run_config *config, cc_error *err);

/* A command for one case: by its id, or by options that are shell text. The caller frees it. */
char *cc_rerun_command(const cc_run_config *config, const char *id);
char *cc_command_with(const cc_run_config *config, const char *options);

#endif
