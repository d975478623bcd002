/* synth/prove/prove.h - is a schedule right for all inputs, and in every interleaving? Local.
 *
 * Cost: about linear in the chunks that its steps move. */
#ifndef CC_SYNTH_PROVE_PROVE_H
#define CC_SYNTH_PROVE_PROVE_H

#include "synth/prove/symbolic.h"
#include "synth/routing/plan_file.h"
#include "synth/schedule/runtimes.h"

typedef struct {
    cc_runtime runtime;
    bool bitwise;   /* ranks that get different bits are a failure */
    bool all_trees; /* list each chunk's tree, and not only the first few */
} cc_proof_options;

/* A new object; docs/schedule-formats.md has its fields. */
json_t *cc_prove(const cc_schedule *s, const cc_proof_options *options);

/* The same, for one part of a plan, with its certificate. */
json_t *cc_prove_plan(const cc_synthesis *plan, int part, const cc_proof_options *options);

/* Does the schedule claim to work so? */
bool cc_declares(const cc_schedule *s, cc_arrangement arrangement);

/* For a run that left the right contents: is every output reduced in rank order? */
bool cc_keeps_rank_order(const cc_symbolic *run);

#endif
