#include "harness/supervisor/bugs/write_up.h"

#include "harness/supervisor/reproducer/reproducer.h"
#include "oracles/judge/digest.h"
#include "reports/record/fields.h"
#include "support/json.h"

#include <stdlib.h>

/* A longer history stays in its file. */
enum { MOST_NAMED_CASES = 200 };

static void set_rerun(json_t *record, const char *key, const cc_run_config *config, const json_t *ids,
                      unsigned tries)
{
    cc_text options = {0};

    for (size_t i = 0; i < json_array_size(ids); i++) {
        cc_text_add_item(&options, " ", "--case");
        cc_text_add_shell_word(&options, cc_json_text_at(ids, i));
    }

    char *command = cc_command_with(config, cc_text_string(&options));
    /* Last, since the user's options may have one too. */
    json_object_set_new(record, key,
                        tries > 1 ? cc_json_format("%s --repeat %u", command, config->settings.repeat * tries)
                                  : cc_json_text(command));
    free(command);
    cc_text_free(&options);
}

void cc_note_recurrence(const cc_run_config *config, const cc_search *search, const cc_scenario_case *failed,
                        cc_recurrence recurrence, json_t *record)
{
    json_t *ids = recurrence.recurs ? cc_ids_around(search, failed) : NULL;

    if (recurrence.runs)
        json_object_set_new(record, CC_KEY_RECURRENCE,
                            json_pack("{si si}", CC_KEY_RUNS, (int)recurrence.runs, CC_KEY_FAILURES,
                                      (int)recurrence.failures));
    if (json_array_size(ids) > MOST_NAMED_CASES && json_object_get(record, CC_KEY_RERUN_WITH_HISTORY))
        json_object_set(record, CC_KEY_RERUN, json_object_get(record, CC_KEY_RERUN_WITH_HISTORY));
    else if (ids && json_array_size(ids) <= MOST_NAMED_CASES)
        set_rerun(record, CC_KEY_RERUN, config, ids, search->tries);
    json_decref(ids);
}

/* Shards that come to the same minimal case give it the same name. The caller frees it. */
static char *name_of(const cc_failure_context *context, const cc_scenario_case *s, const json_t *record)
{
    char *id = cc_id_of(s), *whole = cc_id_in_entry(context->entry, 0, id);
    char *name = cc_format("%s-%s-%06x",
                           cc_json_is(record, CC_KEY_SCENARIO, "shutdown")
                               ? "shutdown"
                               : cc_contract_of(s->c.pattern.collective)->label.name,
                           cc_json_get_text(record, CC_KEY_KIND), (unsigned)(cc_key_of(whole) & 0xFFFFFF));

    free(whole);
    free(id);
    return name;
}

static cc_finding_to_report report_in(const cc_failure_context *context, const cc_run_config *config)
{
    return (cc_finding_to_report){.config = config,
                                  .capabilities = &context->runner->capabilities,
                                  .run = context->run,
                                  .interrupt_fd = context->runner->jobs.interrupt_fd,
                                  .folder = context->folder,
                                  .tries = 1};
}

void cc_write_up_bug(const cc_failure_context *context, const cc_run_config *config, cc_bug *bug,
                     const cc_search *search, const json_t *record)
{
    cc_finding_to_report report = report_in(context, config);
    json_t *ids = cc_ids_around(search, &bug->trigger.minimal), *failure = json_deep_copy(record);
    const size_t earlier = json_array_size(ids) - 1;
    char *name = name_of(context, &bug->trigger.minimal, record);

    cc_json_set_text(bug->fields, CC_KEY_BUG, name);
    json_object_set(bug->fields, CC_KEY_MINIMAL_CASE, json_array_get(ids, earlier));
    json_object_set(bug->fields, CC_KEY_MINIMAL_MESSAGE, json_object_get(record, CC_KEY_MESSAGE));
    for (size_t i = 0; i < earlier; i++) {
        if (!i)
            json_object_set_new(bug->fields, CC_KEY_MINIMAL_HISTORY, json_array());
        json_array_append(json_object_get(bug->fields, CC_KEY_MINIMAL_HISTORY), json_array_get(ids, i));
    }
    if (earlier < MOST_NAMED_CASES) {
        set_rerun(bug->fields, CC_KEY_MINIMAL_RERUN, config, ids, search->tries);
        json_object_set(failure, CC_KEY_RERUN, json_object_get(bug->fields, CC_KEY_MINIMAL_RERUN));
    }
    json_object_set_new(bug->fields, CC_KEY_TRIGGER, cc_trigger_to_json(&bug->trigger));

    report.name = name;
    report.cases = ids;
    report.failure = failure;
    report.tries = search->tries ? search->tries : 1;
    report.trigger = json_object_get(bug->fields, CC_KEY_TRIGGER);
    report.symptoms = bug->symptoms;
    report.end = search->end;
    cc_progress_note(context->progress, "trying its reproducer: %s", name);
    json_object_update_new(bug->fields, cc_write_reproducer(&report));
    json_decref(failure);
    json_decref(ids);
    free(name);
}

void cc_note_other_bug(const cc_bug *bug, json_t *record)
{
    if (!json_object_get(record, CC_KEY_OTHER_BUGS))
        json_object_set_new(record, CC_KEY_OTHER_BUGS, json_array());
    json_array_append(json_object_get(record, CC_KEY_OTHER_BUGS), bug->fields);
}

void cc_join_bug(cc_bug *bug, json_t *record)
{
    /* Only the first has had its history shortened. */
    if (bug->members && json_object_get(bug->fields, CC_KEY_MINIMAL_HISTORY) &&
        json_object_get(record, CC_KEY_RERUN_WITH_HISTORY))
        json_object_set(record, CC_KEY_RERUN, json_object_get(record, CC_KEY_RERUN_WITH_HISTORY));
    if (bug->members++)
        json_object_update_new(record, cc_json_pick(bug->fields, CC_KEY_BUG, CC_KEY_REPRODUCER));
    else
        json_object_update(record, bug->fields);
}

void cc_write_up_failure(const cc_failure_context *context, const cc_scenario_case *failed, json_t *record,
                         double end)
{
    cc_finding_to_report report = report_in(context, context->runner->config);
    char *id = cc_id_of(failed), *name = name_of(context, failed, record);
    json_t *ids = json_pack("[s]", id);

    report.name = name;
    report.cases = ids;
    report.failure = record;
    report.end = end;
    json_object_update_new(record, cc_write_reproducer(&report));
    json_decref(ids);
    free(name);
    free(id);
}
