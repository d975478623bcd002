/* synth/solver/synthesize.h - from a topology and its collectives to a plan, as `collcheck synth` does.
 * Local. */
#ifndef CC_SYNTH_SOLVER_SYNTHESIZE_H
#define CC_SYNTH_SOLVER_SYNTHESIZE_H

#include "synth/solver/pose.h"

/* Solves a plan that was posed, and writes the files that the config names. `report` gets the fields of
 * `synth --json`. */
cc_status cc_synthesize(const cc_synth_config *config, cc_synthesis *plan, json_t *report, cc_error *err);

#endif
