#include "harness/supervisor/settle/steps.h"

#include "reports/record/fields.h"
#include "reports/summary/proofs.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/prove/prove.h"
#include "synth/source.h"

#include <stdlib.h>
#include <string.h>

static cc_status settle_generator(const cc_selection *selection, const cc_generator *generator, cc_error *err)
{
    const cc_label *label = cc_generator_label(generator);
    bool any = !selection->collectives;

    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++)
        any |= selection->collectives & CC_MEMBER(collective) &&
               cc_generates(generator, cc_scheduled_as(collective));
    for (size_t i = 0; i < selection->processes.count; i++)
        if (selection->processes.at[i] >= CC_MOST_GENERATED_RANKS)
            return cc_fail(err, CC_ERR_INPUT, "a generated schedule runs on fewer than %d ranks",
                           CC_MOST_GENERATED_RANKS);
    return any ? CC_OK
               : cc_fail(err, CC_ERR_INPUT, "--collective: %s generates only %s", label->name, label->help);
}

/* Takes the proof. Running a schedule shows one interleaving and a few sizes, and the proof holds for all. */
static void note_proof(cc_run_config *config, json_t *proof)
{
    static const char *const stopping[] = {"deadlock", "unmatched", "invalid", "out-of-bounds"};
    char *id = cc_proof_id(cc_json_get_text(proof, CC_KEY_COLLECTIVE), cc_json_get_integer(proof, CC_KEY_NP),
                           NULL, 1);
    cc_text rerun = {0};

    cc_text_add(&rerun, "%s prove", cc_text_string(&config->program));
    cc_text_add_shell_word(&rerun, config->schedule);
    cc_text_add(&rerun, "%s", config->settings.mode == CC_BITWISE ? " --mode bitwise" : "");
    cc_json_set_text(proof, CC_KEY_SOURCE, config->schedule);
    if (cc_json_is(proof, CC_KEY_VERDICT, "fail"))
        config->failed_proof = cc_proof_record(proof, id, rerun.bytes);
    for (size_t i = 0; i < CC_COUNT_OF(stopping); i++)
        config->schedule_deadlocks |=
            cc_json_get_integer(json_object_get(proof, CC_KEY_FINDING_COUNTS), stopping[i]) > 0;
    cc_text_free(&rerun);
    json_decref(proof);
    free(id);
}

static cc_status settle_file(cc_run_config *config, const cc_schedule *s, cc_error *err)
{
    cc_selection *selection = &config->selection;
    const cc_set own = CC_MEMBER(s->collective) |
                       (s->collective == CC_REDUCE_SCATTER ? CC_MEMBER(CC_REDUCE_SCATTER_BLOCK) : 0);

    cc_numbers_add(&selection->processes, (uint64_t)s->ranks);
    if (selection->processes.count > 1)
        return cc_fail(err, CC_ERR_INPUT, "--np: %s is a schedule for %d ranks", config->schedule, s->ranks);
    if (selection->collectives && !(selection->collectives & own))
        return cc_fail(err, CC_ERR_INPUT, "--collective: %s is a schedule for %s", config->schedule,
                       cc_contract_of(s->collective)->label.name);
    selection->collectives = selection->collectives ? selection->collectives & own : CC_MEMBER(s->collective);
    return CC_OK;
}

static cc_status settle_schedule(cc_run_config *config, cc_error *err)
{
    const cc_proof_options options = {.bitwise = config->settings.mode == CC_BITWISE};
    const bool is_plan = cc_names_plan(config->schedule);
    cc_schedules schedules;
    cc_synthesis plan = {0};
    int named = -1;
    cc_status status = cc_schedules_load(config->schedule, &schedules, err);

    if (status == CC_OK)
        status = settle_file(config, schedules.at, err);
    if (status == CC_OK && is_plan)
        status = cc_plan_load(config->schedule, true, &plan, &named, err);
    for (int i = 0; status == CC_OK && !config->failed_proof && i < schedules.count; i++)
        note_proof(config, is_plan ? cc_prove_plan(&plan, named < 0 ? i : named, &options)
                                   : cc_prove(schedules.at, &options));
    cc_synthesis_free(&plan);
    cc_schedules_free(&schedules);
    return status;
}

static cc_status refuse_devices(const cc_manifests *manifests, cc_error *err)
{
    cc_text names = {0};

    for (size_t i = 0; i < manifests->backend_count; i++)
        if (manifests->backends[i].needs_devices)
            cc_text_add_item(&names, " or ", "%s", manifests->backends[i].label.name);
    cc_fail(err, CC_ERR_INPUT, "--devices and --share-device need --backend %s", cc_text_string(&names));
    cc_text_free(&names);
    return CC_ERR_INPUT;
}

cc_status cc_settle_subject(cc_run_config *config, cc_error *err)
{
    if (!!config->schedule + !!config->plugin + config->reproducible + cc_has_python_subject(config) > 1)
        return cc_fail(err, CC_ERR_INPUT,
                       "a schedule, a plugin, a function and the reproducible backend each replace the "
                       "collectives, so a run takes one of them");
    if (cc_is_lossy(&config->settings) && config->settings.mode == CC_EXACT)
        return cc_fail(err, CC_ERR_INPUT,
                       "--mode exact allows no error, so it takes no --wire-type or --wire-error");
    if (!config->backend->needs_devices && (config->devices.count || config->share_device))
        return refuse_devices(config->manifests, err);
    if (config->plugin && config->backend->tagless)
        return cc_fail(err, CC_ERR_INPUT, "a plugin needs messages with tags, which %s lacks",
                       config->backend->library);
    if (!config->is_optional && cc_check_forcing(config, err) != CC_OK)
        return CC_ERR_INPUT;
    if (!config->schedule)
        return config->rounds ? cc_fail(err, CC_ERR_INPUT, "--rounds needs --schedule") : CC_OK;
    if (cc_generator_named(config->schedule))
        return settle_generator(&config->selection, cc_generator_named(config->schedule), err);
    return settle_schedule(config, err);
}
