/* Greedy: takes the first simpler case that still fails, until none does. */
#include "harness/supervisor/examiner.h"

#include "reports/results.h"
#include "support/clock.h"
#include "support/json.h"

#include <stdlib.h>

/* Once cutting down has cost this much, later failures are reported as they are. */
#define BUDGET_SECONDS 120

/* Replaces `*smallest` if a simpler case fails alike. */
static cc_status cut_once(cc_examiner *e, const cc_scenario *scenario, json_t **smallest, bool *cut,
                          cc_error *err)
{
    cc_plan simpler = {0};
    cc_status status = CC_OK;

    *cut = false;
    scenario->simplify(cc_json_get_text(*smallest, "id"), &simpler);
    for (size_t i = 0; status == CC_OK && !*cut && i < simpler.count; i++) {
        json_t *tried = NULL;

        status = cc_examine(e, simpler.ids[i], &tried, err);
        *cut =
            cc_verdict_of(tried) == CC_FAIL && cc_json_is(tried, "kind", cc_json_get_text(*smallest, "kind"));
        json_decref(*cut ? *smallest : tried);
        *smallest = *cut ? tried : *smallest;
    }
    cc_plan_free(&simpler);
    return status;
}

cc_status cc_cut_down(cc_examiner *e, json_t *record, cc_error *err)
{
    const double start = cc_now();
    const cc_scenario *scenario;
    cc_status status = cc_scenario_of(cc_json_get_text(record, "id"), &scenario, err);

    if (status != CC_OK || !scenario->simplify || e->cutting_seconds > BUDGET_SECONDS)
        return status;

    json_t *smallest = json_incref(record);
    for (bool cut = true; status == CC_OK && cut;)
        status = cut_once(e, scenario, &smallest, &cut, err);
    if (json_object_get(smallest, "options")) {
        char *command = cc_command_with(e->request, cc_json_get_text(smallest, "options"));

        json_object_set(record, "minimal_case", json_object_get(smallest, "id"));
        cc_json_set_text(record, "minimal_rerun", command);
        free(command);
    }
    json_decref(smallest);
    e->cutting_seconds += cc_now() - start;
    return status;
}
