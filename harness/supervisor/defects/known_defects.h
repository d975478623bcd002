/* harness/supervisor/defects/known_defects.h - listed defects of libraries. docs/known-defects.md has the
 * file format.
 *
 * A failure is excused only if entries predict every finding of the case. Local. */
#ifndef CC_HARNESS_SUPERVISOR_DEFECTS_KNOWN_DEFECTS_H
#define CC_HARNESS_SUPERVISOR_DEFECTS_KNOWN_DEFECTS_H

#include "harness/supervisor/config/run_config.h"
#include "oracles/judge/finding.h"

/* How a library shares a block out: one piece for each `piece_bytes` that are begun, up to `most_pieces`.
 * Each has count / pieces elements, rounded up to a multiple of `vector_bytes`. */
typedef struct {
    json_int_t piece_bytes, most_pieces, vector_bytes;
} cc_division;

/* A finding that a defect leads to. */
typedef struct {
    cc_kind kind;
    cc_set cause;  /* one row of cc_causes_of(kind); or none, for any */
    char *message; /* words that it must have, which may be none */
} cc_prediction;

/* The releases of one library that have a defect. */
typedef struct {
    char *library;
    char *first, *last; /* NULL for no bound */
} cc_releases;

/* An entry, with one of its triggers. */
typedef struct {
    char *id, *place;        /* FILE:LINE */
    bool is_further_trigger; /* of the entry before it */
    cc_releases *releases;
    size_t release_count;
    char *cpu;           /* or NULL */
    char *preload;       /* its file name, if the defect is in the calls that enter one; or NULL */
    json_t *environment; /* the variables that the ranks must have, with their values; or NULL */
    json_t *when;        /* for each trait, an array of values, or of [least, most] for a number */
    cc_set usual;        /* the parameters that records mostly lack, and that may have their usual value */
    cc_set parameters;   /* that those traits depend on */
    cc_set levels[CC_PARAMETER_COUNT]; /* that they allow, of each parameter with names or truths; else 0 */
    cc_prediction *predictions;
    size_t prediction_count, prediction_capacity;
    cc_division remainder; /* unless all 0: the defect is only in the elements that this leaves over */
    json_int_t split_at;   /* unless 0: a multiple of it must fall inside the last item of an own block */
    cc_set kinds;          /* that it predicts */
    bool corrupts_memory;  /* instead of a prediction: anything may follow, so nothing is excused */
    bool in_datatype;      /* the library builds it wrongly, whoever then makes the call */
    char *reason, *reference;

    bool applies; /* to the library under test */
    size_t triggered, reproduced;
} cc_defect;

/* Starts as {0}; ends with cc_defects_free. */
typedef struct {
    cc_defect *at;
    size_t count, capacity;
} cc_defects;

/* Reads the shipped list, and the user's. */
cc_status cc_defects_load(cc_defects *defects, const json_t *own_files, cc_error *err);
cc_status cc_defects_read(cc_defects *defects, const char *path, cc_error *err);
void cc_defects_free(cc_defects *defects);

/* `library` has a name and a version. A test double also has the name of what it `imitates`.
 * `environment` has the ranks' variables, or is NULL. */
void cc_defects_select(cc_defects *defects, const json_t *library, const json_t *environment);

/* What the entries whose triggers a case meets, by its traits, lead one to expect. */
typedef struct {
    bool failure, hang;
    const cc_defect *corrupting; /* or NULL */
    const cc_defect *repeated;   /* ends the job each time, and has reproduced already; or NULL */
} cc_expected;

/* `library_calls` is NULL, or has the calls that a preload handed on, by their cc_library_call_name. An entry
 * then counts only if it is about one of those. */
cc_expected cc_defects_expect(const cc_defects *defects, const json_t *record, const json_t *library_calls);

/* Returns 0, or the parameters with which a matched case meets the trigger of some entry. */
cc_set cc_defects_rule_out(const cc_defects *defects, const cc_case *c);

/* For a case that ran. The first returns an entry that predicts its findings, or NULL if one is unforeseen.
 * The second notes which entries it triggered and reproduced. */
const cc_defect *cc_defects_explain(const cc_defects *defects, const json_t *record,
                                    const json_t *library_calls, const cc_finding_list *findings);
void cc_defects_count(cc_defects *defects, const json_t *record, const json_t *library_calls,
                      const cc_finding_list *findings);

/* Adds the ids of entries that were triggered and never reproduced. */
void cc_defects_list_stale(const cc_defects *defects, json_t *ids);

#endif
