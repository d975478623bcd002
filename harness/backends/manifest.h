/* harness/backends/manifest.h - all that collcheck knows of a library before a worker runs. Local.
 *
 * A backend is a file NAME.json and the worker program that it names. A launcher has such a file too.
 * docs/backends.md describes their keys. The JSON members below are arrays of strings, or NULL for none. */
#ifndef CC_HARNESS_BACKENDS_MANIFEST_H
#define CC_HARNESS_BACKENDS_MANIFEST_H

#include "harness/backends/other_profiler.h"
#include "support/names.h"

#include <jansson.h>

/* Folders with further manifests of backends, with ':' between them. They come before the installed ones. */
#define CC_BACKENDS_VARIABLE "COLLCHECK_BACKENDS"

/* The interpreter of a backend that has one, unless an option names another. */
#define CC_INTERPRETER_VARIABLE "COLLCHECK_PYTHON"

/* A hostfile has a line for each rank. This is where a host's user and port go. */
typedef enum { CC_ON_EACH_LINE, CC_ON_FIRST_LINE, CC_ON_LAST_LINES } cc_login_place;

/* How a launcher wants its hosts written. */
typedef struct cc_host_syntax {
    const char *user_key; /* as in "HOST KEY=USER"; NULL for "USER@HOST" */
    cc_login_place logins;
    bool uses_own_name; /* this host must go by the name that it calls itself */

    /* What it cannot be told, each as the message that refuses it; or NULL. An unusual user is a number, or
     * has more than letters, digits, '_' and '-'. */
    const char *no_user, *no_unusual_user, *no_port, *no_ipv6;
} cc_host_syntax;

typedef struct {
    cc_label label;
    const char *across_hosts, *with_logins; /* commands, in which {launcher} is that for one host */
    const char *srun_option;                /* or NULL: what srun needs, to take this launcher's place */
    const char *survival_advice;            /* or NULL: how it spares the other ranks when one dies */
    const char *companion; /* or NULL: a program in its folder, by which it is told from others */
    cc_host_syntax syntax;

    /* NAME=VALUE. The first two give way to a value of the user's. */
    struct {
        json_t *always;
        json_t *own_launcher; /* unless the user gave --launcher */
        json_t *no_launcher;  /* for a worker that is started alone, only to be asked */
        json_t *survival;     /* where the death of a rank must not end the others */
        json_t *scratch;      /* only names, of variables that are set to the job's folder */
    } environment;

    /* How `watch` gets a variable to other hosts, if the launcher holds variables back. */
    struct {
        const char *flag;          /* or NULL */
        json_t *programs, *except; /* patterns for the launcher's file name */

        /* Or NULL: a parameter that lists variables instead, and may not be set beside the flag. */
        const char *parameter;
        const char *variable_prefix; /* by which the environment sets a parameter */
        const char *query;           /* the arguments with which the companion lists all parameters */
        json_t *
            files; /* for each option or parameter that names files of settings, the parameter that it sets */
    } forwarding;
} cc_launcher_manifest;

/* How a standalone program is written for a library, and built. Commands are shell text. */
typedef struct {
    const char *interface;                   /* NULL if no program can be written */
    const char *compiler;                    /* or NULL */
    const char *libraries;                   /* or NULL: what follows the source in that command */
    json_t *launcher_options, *root_options; /* by library, for its own launcher: always, and as root */
    json_t *forcing; /* objects: the settings that force an algorithm, and where they apply */
} cc_reproducer_manifest;

typedef struct {
    cc_label label;
    const char *library; /* as people call it */
    const char *worker;  /* a path; NULL if this build lacks the backend */
    bool is_default, needs_devices, tagless;
    size_t usual_ranks; /* of a sweep; 0 for the usual */

    /* NULL, or the usual program for a worker that is a script. On one host, that starts all of its ranks. */
    const char *interpreter;
    const json_t *variants; /* or NULL: it is named as NAME:VARIANT, and these say how some of them differ */
    const char *variant;    /* in a manifest from cc_backend_variant */

    /* Both NULL if ranks need no launcher. Across hosts they then get that of the default backend. */
    const cc_launcher_manifest *launcher;
    const char *launcher_program;

    json_t *recorded; /* how the names start of variables that can change a verdict */
    json_t *compared; /* the same, of those that all ranks must have alike */
    json_t *per_host; /* patterns for those among them that name a host's own devices */

    /* How the option --NAME finds another build of the library. The patterns are glob's, below its value. */
    struct {
        const char *library_pattern; /* or NULL; with it, the value may also be the library's file */

        /* Or else the value names one of these, or is the prefix of another that one of their workers fits.
         * The first is the backend's own. */
        struct cc_installation *installations;
        size_t installation_count;
        const char *incompatible; /* a pattern for libraries that no worker fits */
        const char *advice;       /* how to get a worker for {prefix} */
    } other_build;

    cc_profiler_search profiler; /* for `watch`; all NULL if the library takes none */
    cc_reproducer_manifest reproducer;
} cc_backend_manifest;

/* One of several libraries that a backend can test. */
typedef struct cc_installation {
    cc_label label;
    cc_backend_manifest backend; /* with its own launcher, and its own worker or none */
    const char *library;         /* a file; NULL for the one that the worker is linked with */
    const char *library_pattern, *launcher_pattern; /* of the prefixes that its worker fits */
    const char *placeholder;  /* or NULL: a folder with an empty library, named as the worker's own */
    json_t *prefix_compilers; /* commands to try for one of those, with {prefix} in them */
} cc_installation;

typedef struct {
    cc_launcher_manifest *launchers;
    cc_backend_manifest *backends;
    size_t launcher_count, backend_count;
    const cc_backend_manifest *default_backend; /* it has a launcher */
} cc_manifests;

/* Reads them the first time, and keeps them for the rest of the process. For one thread. An error names the
 * file and the line. */
cc_status cc_load_manifests(const cc_manifests **manifests, cc_error *err);

/* NULL if there is none. */
const cc_backend_manifest *cc_backend_named(const cc_manifests *manifests, const char *name);

/* For a backend that has variants; `name` is NULL for its default one. It lasts as the manifests do. */
const cc_backend_manifest *cc_backend_variant(const cc_manifests *manifests,
                                              const cc_backend_manifest *backend, const char *name,
                                              bool is_given_devices);

/* `text`, with `value` for the first `placeholder` in it, if any. The caller frees it. */
char *cc_fill_placeholder(const char *text, const char *placeholder, const char *value);

#endif
