/* synth/prove_sources.h - proves each schedule of some files, folders and generators, as `collcheck prove`
 * does. Local. */
#ifndef CC_SYNTH_PROVE_SOURCES_H
#define CC_SYNTH_PROVE_SOURCES_H

#include "synth/prove/prove.h"
#include "synth/time_sources.h"

/* The members are the command's options, and errors call them by those names. */
typedef struct {
    json_t *sources; /* an array of the words that source.h describes, and of folders */
    cc_proof_options options;
    int root;    /* or -1 */
    char *msccl; /* where to write the only schedule, or NULL */

    cc_timing_config timing;

    /* For generators. */
    cc_set collectives; /* 0 for all that each has */
    const uint64_t *sizes;
    size_t size_count;
} cc_prove_config;

/* Where a proved schedule came from. */
typedef struct {
    const char *path;         /* perhaps with "#NAME"; NULL for a generator */
    const char *label;        /* tells it from the other sources; NULL if there are none */
    const cc_synthesis *plan; /* or NULL */
} cc_schedule_origin;

typedef struct cc_proof_sink cc_proof_sink;

struct cc_proof_sink {
    /* Takes the proof, which is cc_prove's with its "source" added. */
    void (*proved)(cc_proof_sink *sink, json_t *proof, const cc_schedule_origin *origin);
    /* One of several files could not be read. The others are still proved. */
    void (*unreadable)(cc_proof_sink *sink, const char *path, const cc_error *why);
    /* Is this file of a folder to be passed over, although its name is a schedule's? */
    bool (*ignores)(const char *path);
};

/* Finds all that can be wrong short of a file's contents, and writes nothing. */
cc_status cc_check_sources(const cc_prove_config *config, cc_error *err);

/* For a config that has passed cc_check_sources. */
cc_status cc_prove_sources(const cc_prove_config *config, cc_proof_sink *sink, cc_error *err);

#endif
