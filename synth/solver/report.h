/* synth/solver/report.h - the fields of `synth --json`, which docs/schedule-formats.md describes. For use
 * inside synth/solver only. Local. */
#ifndef CC_SYNTH_SOLVER_REPORT_H
#define CC_SYNTH_SOLVER_REPORT_H

#include "synth/solver/table.h"

void cc_report_routes(const cc_synthesis *plan, cc_method method, const cc_effort *effort, json_t *report);
void cc_report_schedules(const cc_cost_model *model, const cc_synthesis *plan, const cc_table_search *search,
                         bool same_order, json_t *report);
void cc_report_weights(const cc_synthesis *plan, double bound, json_t *report);

/* A new object for an entry with that time. `bound` is the routes', for the same size. */
json_t *cc_describe_entry(const cc_plan_entry *entry, double seconds, bool is_timed, double bound);

#endif
