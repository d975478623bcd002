/* harness/supervisor/bugs/explain.h - puts each failure of an entry down to a bug, within --cut-down's time.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_EXPLAIN_H
#define CC_HARNESS_SUPERVISOR_BUGS_EXPLAIN_H

#include "harness/supervisor/bugs/failure_context.h"
#include "harness/supervisor/bugs/search.h"

/* What lasts from failure to failure. Starts zeroed; ends with cc_explainer_free. */
typedef struct {
    cc_variant_space space;
    cc_bug *bugs;
    json_t *sorts;  /* how many failures of each sort no bug has explained; or NULL */
    double seconds; /* spent so far */
} cc_explainer;

/* Adds to the record of a case or a shutdown that has just failed. The only error is an interruption. */
cc_status cc_explain_failure(cc_explainer *explainer, const cc_failure_context *context, json_t *record,
                             cc_error *err);

void cc_explainer_free(cc_explainer *explainer);

#endif
