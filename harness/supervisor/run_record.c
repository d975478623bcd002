#include "harness/supervisor/run_record.h"
#include "harness/supervisor/job/rank_variables.h"

#include "harness/supervisor/job/launch.h"
#include "reports/record/fields.h"
#include "scenarios/cases/sweep.h"
#include "support/json.h"

#include <stdlib.h>

json_t *cc_basic_run_record(const cc_run_config *config, size_t planned)
{
    json_t *record = cc_new_run_record(cc_text_string(&config->command), planned);

    cc_json_set_text(record, CC_KEY_MODE, cc_table_label(&cc_modes, config->settings.mode)->name);
    return record;
}

json_t *cc_job_record(const cc_run_config *config, const cc_job *job, size_t planned)
{
    char *launcher = cc_launcher_of(config);
    json_t *record = json_pack("{sI ss}", CC_KEY_PLANNED, (json_int_t)planned, CC_KEY_MODE,
                               cc_table_label(&cc_modes, config->settings.mode)->name);

    cc_json_set_text(record, CC_KEY_BACKEND,
                     config->plugin         ? "plugin"
                     : config->reproducible ? "reproducible"
                                            : config->backend->label.name);
    if (config->plan_version || (!config->reruns && !json_array_size(config->case_ids)))
        cc_json_set_integer(record, CC_KEY_PLAN_VERSION,
                            config->plan_version ? config->plan_version : CC_PLAN_VERSION);
    if (config->data)
        json_object_set(record, CC_KEY_DATA, config->data);
    if (config->schedule)
        cc_json_set_text(record, CC_KEY_SCHEDULE, config->schedule);
    if (config->settings.wire_type)
        cc_json_set_text(record, CC_KEY_WIRE_TYPE, cc_wire_type(&config->settings)->label.name);
    if (config->settings.wire_error > 0)
        json_object_set_new(record, CC_KEY_WIRE_ERROR, json_real(config->settings.wire_error));
    cc_json_set_integer(record, CC_KEY_SEED, (json_int_t)config->settings.seed);
    cc_json_set_integer(record, CC_KEY_REPEAT, config->settings.repeat);
    json_object_set_new(record, CC_KEY_STRICT, json_boolean(config->strict));
    cc_json_set_text(record, CC_KEY_LAUNCHER, launcher);
    json_object_set(record, CC_KEY_LIBRARY, json_object_get(job->hello, CC_KEY_LIBRARY));
    json_object_set(record, CC_KEY_LIBRARIES, json_object_get(job->hello, CC_KEY_LIBRARIES));
    if (json_array_size(json_object_get(job->hello, CC_KEY_SUBJECTS)))
        json_object_set(record, CC_KEY_SUBJECTS, json_object_get(job->hello, CC_KEY_SUBJECTS));
    json_object_set(record, CC_KEY_HOSTS, job->hosts);
    if (json_array_size(job->devices))
        json_object_update_new(record, json_pack("{sO sb}", CC_KEY_DEVICES, job->devices, CC_KEY_SHARE_DEVICE,
                                                 config->share_device));
    json_object_set_new(record, CC_KEY_ENVIRONMENT, cc_environment_of_rank(config, job->hello));
    if (json_array_size(job->differing_variables))
        json_object_set(record, CC_KEY_DIFFERING_VARIABLES, job->differing_variables);
    free(launcher);
    return record;
}
