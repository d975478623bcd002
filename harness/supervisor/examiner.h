/* harness/supervisor/examiner.h - from one case's id to its record. Local. */
#ifndef CC_HARNESS_SUPERVISOR_EXAMINER_H
#define CC_HARNESS_SUPERVISOR_EXAMINER_H

#include "harness/supervisor/defects.h"
#include "harness/supervisor/setbacks.h"
#include "harness/supervisor/venue.h"

/* What lasts from case to case. */
typedef struct {
    const cc_run_request *request;
    cc_backend_contract contract;
    cc_venue venue;
    cc_defects defects;
    cc_setbacks setbacks;
    bool schedule_is_stuck;
    double cutting_seconds; /* spent so far on cutting failures down */
    json_t *already_cut;    /* the sorts of failure that have had their turn; or NULL */
    bool is_trying;         /* the case is only a variant of one that failed */
} cc_examiner;

/* Runs the case, or says why not. On success `*record` is a new reference. */
cc_status cc_examine(cc_examiner *examiner, const char *id, json_t **record, cc_error *err);

/* For a failed record: tries simpler cases, and names the simplest that fails in the same way. */
cc_status cc_cut_down(cc_examiner *examiner, json_t *record, cc_error *err);

#endif
