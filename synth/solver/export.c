#include "synth/solver/export.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/cost/classic.h"
#include "synth/cost/fit_runtime.h"
#include "synth/cost/plan_cost.h"
#include "synth/schedule/msccl.h"
#include "synth/solver/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

cc_status cc_check_export(const cc_synth_config *config, const cc_demand *demand, cc_error *err)
{
    const char *why = cc_why_runtime_errs(config->runtime, demand->collective, demand->root);

    return why ? cc_fail(err, CC_ERR_INPUT,
                         "--msccl: %s %s. 'collcheck apply' runs the plan in an MPI program",
                         cc_limits_of(config->runtime)->label.name, why)
               : CC_OK;
}

char *cc_export_path(const char *msccl, int number)
{
    const char *name = strrchr(msccl, '/'), *dot = strrchr(name ? name : msccl, '.');

    dot = dot ? dot : strchr(msccl, '\0');
    return cc_format("%.*s.%d%s", (int)(dot - msccl), msccl, number, dot);
}

/* Most calls have blocks of a power of two. So a file for a range is cut for the smallest such size in it,
 * and one with no --size for the nearest to the usual size. */
static cc_export_aim aim_of(const cc_synth_config *config, const cc_synthesis *plan,
                            const cc_plan_entry *entry)
{
    const cc_demand *demand = plan->p.demands;
    const uint64_t blocks = (uint64_t)cc_block_count(demand);
    cc_export_aim aim = {config->runtime, (uint64_t)llround(demand->bytes), 0, 0};

    if (config->sizes[0] > 0)
        aim = (cc_export_aim){config->runtime,
                              blocks << (int)fmax(2, ceil(log2(entry->least_bytes / (double)blocks))),
                              (uint64_t)entry->least_bytes, (uint64_t)entry->most_bytes};
    else if (config->bytes <= 0 && !config->workload)
        aim.bytes = blocks << lround(log2(demand->bytes / (double)blocks));
    return aim;
}

static cc_status fit_classic(const cc_demand *demand, const cc_export_aim *aim, cc_plan_entry *entry,
                             cc_schedule *schedule, cc_error *err)
{
    cc_generate_entry(entry, demand, schedule);
    entry->cut.chunks = cc_block_chunks(schedule);
    entry->cut.slices = 1;

    const cc_status status = cc_aim_export(schedule, aim, err);
    if (status != CC_OK)
        cc_schedule_free(schedule);
    return status;
}

/* Replaces the entry with the fastest algorithm that fits and adds in the same order. */
static void fit_same_order(const cc_cost_model *model, const cc_synthesis *plan, const cc_export_aim *aim,
                           cc_plan_entry *entry, cc_schedule *schedule)
{
    const cc_classics classics = cc_list_classics(model, plan->p.demands, true);

    for (int i = 0; i < classics.count; i++) {
        cc_plan_entry other = classics.at[i];
        cc_schedule tried;
        cc_error unfit;

        if (!cc_adds_by_teams(other.generator) ||
            fit_classic(plan->p.demands, aim, &other, &tried, &unfit) != CC_OK)
            continue;
        other.cut.seconds = cc_time_entry(model, plan, &other, 0, 1, INFINITY);

        const bool is_better = !schedule->steps || other.cut.seconds < entry->cut.seconds;
        cc_schedule_free(is_better ? schedule : &tried);
        *schedule = is_better ? tried : *schedule;
        *entry = is_better ? other : *entry;
    }
    cc_classics_free(&classics);
}

/* The entry itself if the runtime takes it as it is. Otherwise the fastest cut of any routes that fits. */
static cc_status fit_entry(const cc_synth_config *config, const cc_cost_model *model,
                           const cc_synthesis *plan, cc_plan_entry *entry, cc_schedule *schedule,
                           cc_error *err)
{
    const cc_export_aim aim = aim_of(config, plan, entry);
    const cc_plan_entry wanted = *entry;

    if (entry->generator && fit_classic(plan->p.demands, &aim, entry, schedule, err) == CC_OK)
        return CC_OK;
    if (config->same_order)
        fit_same_order(model, plan, &aim, entry, schedule);
    for (int set = 0; !config->same_order && set <= plan->other_count; set++) {
        cc_solution routes = cc_route_set(plan, set);
        cc_pipeline cut = wanted.generator ? (cc_pipeline){.slices = 1} : wanted.cut;
        cc_schedule tried;

        if ((!wanted.generator && set != wanted.routes) ||
            cc_fit_runtime(model, &routes, &aim, &tried, &cut, err) != CC_OK)
            continue;

        const bool is_better = !schedule->steps || cut.seconds < entry->cut.seconds;
        cc_schedule_free(is_better ? schedule : &tried);
        *schedule = is_better ? tried : *schedule;
        *entry = is_better ? (cc_plan_entry){.cut = cut} : *entry;
    }
    return schedule->steps ? CC_OK : cc_fail_at(err, CC_ERR_INPUT, "--msccl");
}

static json_t *describe_file(const cc_synth_config *config, const cc_plan_entry *entry, const cc_schedule *s,
                             double bound)
{
    json_t *xml = cc_describe_entry(entry, entry->cut.seconds, true, bound);

    json_object_update_new(xml, json_pack("{ss ss sI sI sb}", CC_KEY_RUNTIME,
                                          cc_limits_of(config->runtime)->label.name, CC_KEY_PROTOCOL,
                                          cc_protocol_of(s)->label.name, CC_KEY_LEAST_BYTES,
                                          (json_int_t)s->least_bytes, CC_KEY_MOST_BYTES,
                                          (json_int_t)s->most_bytes, CC_KEY_IN_PLACE, s->in_place));
    return xml;
}

cc_status cc_export_table(const cc_synth_config *config, const cc_cost_model *model, cc_synthesis *plan,
                          json_t *report, cc_error *err)
{
    const double bytes = plan->p.demands->bytes;
    cc_schedule *schedules = cc_alloc((size_t)plan->entry_count, sizeof *schedules);
    json_t *files = json_array();
    cc_status status = CC_OK;

    for (int i = 0; status == CC_OK && i < plan->entry_count; i++) {
        cc_plan_entry entry = plan->table[i];

        cc_resize_problem(&plan->p, entry.bytes);
        status = fit_entry(config, model, plan, &entry, &schedules[i], err);
        if (status == CC_OK)
            json_array_append_new(files,
                                  describe_file(config, &entry, &schedules[i],
                                                plan->bounds.lower_bound * plan->table[i].bytes / bytes));
    }
    cc_resize_problem(&plan->p, bytes);
    for (int i = 0; status == CC_OK && i < plan->entry_count; i++) {
        char *path =
            config->sizes[0] > 0 ? cc_export_path(config->msccl, i + 1) : cc_copy_string(config->msccl);

        cc_json_set_text(json_array_get(files, (size_t)i), CC_KEY_PATH, path);
        status = cc_msccl_write(path, &schedules[i], config->runtime, err);
        free(path);
    }
    json_object_set(report, config->sizes[0] > 0 ? CC_KEY_MSCCL_FILES : CC_KEY_MSCCL,
                    config->sizes[0] > 0 ? files : json_array_get(files, 0));
    for (int i = 0; i < plan->entry_count; i++)
        cc_schedule_free(&schedules[i]);
    json_decref(files);
    free(schedules);
    return status;
}
