/* Looks for the simplest fault case that fails in the same way, by the steps that its scenario offers. */
#include "harness/supervisor/bugs/replay.h"

#include "reports/record/failures.h"
#include "reports/record/fields.h"
#include "support/clock.h"
#include "support/json.h"

#include <stdlib.h>

typedef struct {
    cc_replays *replays;
    const json_t *original;    /* the record of the failure */
    cc_scenario_case simplest; /* so far, that fails in the same way */
    json_t *smallest;          /* its record */
    json_t *tried;             /* ids */
    double end;
} shrinking;

/* Each fault case has a job of its own. */
static bool try_until_one_fails(void *context, const cc_scenario_case *variant)
{
    shrinking *s = context;
    char *id = cc_flaw_of(variant) ? NULL : cc_id_of(variant);
    json_t *ids = id && !json_object_get(s->tried, id) ? json_pack("[s]", id) : NULL;
    const cc_replay replay = {ids, 1, .is_about_time = true, .end = s->end, .purpose = "shrinking it"};
    json_t *record = ids ? cc_replay_on_ranks(s->replays, &replay) : NULL;
    const bool fails = cc_same_failure(s->original, record);

    if (id)
        json_object_set_new(s->tried, id, json_null());
    if (fails) {
        json_decref(s->smallest);
        s->smallest = json_incref(record);
        s->simplest = *variant;
    }
    json_decref(record);
    json_decref(ids);
    free(id);
    return !fails;
}

static bool take_a_step(shrinking *s)
{
    const cc_scenario_case from = s->simplest;
    cc_case_sink simpler = {.take = try_until_one_fails, .context = s, .scenario = from.scenario};

    cc_scenario_at(from.scenario)->simplify(&from, &simpler);
    return simpler.is_full;
}

void cc_shrink_faults(cc_replays *replays, const cc_scenario_case *failed, json_t *record, double end)
{
    shrinking s = {replays, record, *failed, json_incref(record), json_object(), end};

    while (take_a_step(&s))
        continue;

    const char *id = cc_json_get_text(s.smallest, CC_KEY_ID);
    char *command = json_object_get(s.smallest, CC_KEY_OPTIONS)
                        ? cc_command_with(replays->usual_config, cc_json_get_text(s.smallest, CC_KEY_OPTIONS))
                        : cc_rerun_command(replays->usual_config, id);
    /* A search that was interrupted, or ran out of time at once, says nothing. */
    if (!replays->is_interrupted && (s.smallest != record || cc_now() + replays->launch_seconds < end)) {
        cc_json_set_text(record, CC_KEY_MINIMAL_CASE, id);
        cc_json_set_text(record, CC_KEY_MINIMAL_RERUN, command);
    }
    free(command);
    json_decref(s.smallest);
    json_decref(s.tried);
}
