/* harness/supervisor/job/feedback.h - what the ranks tell of instrumented code: the basic blocks that a run
 * has reached, and all that the latest case showed. Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_FEEDBACK_H
#define CC_HARNESS_SUPERVISOR_JOB_FEEDBACK_H

#include "harness/runtime/connection.h"
#include "harness/symbols/debug_info.h"
#include "harness/worker/observation.h"
#include "support/map.h"

/* A shared library. */
typedef struct {
    char *path;
    cc_debug_info *debug_info; /* opened at first sight, since the file may be built again; or NULL */
    cc_map blocks;             /* as a set: the addresses of those that were reached */
} cc_instrumented;

typedef struct {
    cc_code_observation seen;
    uint32_t module; /* an index */
    int process;
} cc_feedback_item;

/* A hash of the edge, or of the comparison in its context. */
uint64_t cc_place_of(const cc_feedback_item *item);

/* Starts as {0}; ends with cc_feedback_free. */
typedef struct {
    cc_instrumented *modules;
    size_t module_count, module_capacity;
    cc_feedback_item *at; /* of the latest case */
    size_t count, capacity;

    bool traces;      /* the ranks are to tell the operands of comparisons */
    bool has_dropped; /* so the ranks must tell again what they have told */
} cc_feedback;

/* Takes a CC_MESSAGE_OBSERVATIONS. `feedback` may be NULL. What ran between cases is reached at once. */
void cc_feedback_take(cc_feedback *feedback, int process, cc_message message);

/* Only a case that was judged reaches anything, and keeps its items. */
void cc_feedback_end_case(cc_feedback *feedback, bool is_judged);

/* A new object, for `reach` in the summary; NULL if no code was instrumented. */
json_t *cc_feedback_reach(const cc_feedback *feedback);

void cc_feedback_free(cc_feedback *feedback);

#endif
