#include "synth/source.h"

#include "support/assert.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "support/xml_file.h"
#include "synth/schedule/msccl.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cc_status cc_schedule_source(const char *word, const cc_generator **generator, cc_error *err)
{
    int index;

    *generator = NULL;
    if (access(word, F_OK) == 0 || strpbrk(word, "/.#"))
        return CC_OK;
    *generator = cc_generator_named(word);
    if (*generator)
        return CC_OK;
    return cc_fail_at(err, cc_table_find(&cc_generators, word, &index, err), "no such file");
}

/* The caller frees it. */
static char *text_before(const char *word, const char *end)
{
    return cc_format("%.*s", (int)(end - word), word);
}

/* Either may have any name. A file that is neither gets the error that suits its name. */
static bool is_plan_file(const char *path)
{
    if (!cc_is_regular_file(path)) /* a pipe can be read only once */
        return cc_has_suffix(path, ".json") && access(path, R_OK) == 0;
    if (cc_is_xml_file(path))
        return false;

    json_t *json = cc_has_suffix(path, ".xml") ? json_load_file(path, 0, NULL) : json_true();
    const bool is_json = json;
    json_decref(json);
    return is_json;
}

/* Both the path and the name may have a '#' of their own. */
const char *cc_schedule_part(const char *word)
{
    const char *part = access(word, F_OK) == 0 ? NULL : strchr(word, '#');

    for (; part; part = strchr(part + 1, '#')) {
        char *path = text_before(word, part);
        const bool found = is_plan_file(path);

        free(path);
        if (found)
            return part;
    }
    return word + strlen(word);
}

bool cc_names_plan(const char *word)
{
    return *cc_schedule_part(word) || is_plan_file(word);
}

static cc_status find_demand(const cc_problem *p, const char *name, int *demand, cc_error *err)
{
    cc_text names = {0};

    for (*demand = 0; *demand < p->demand_count; ++*demand)
        if (strcmp(p->demands[*demand].name, name) == 0)
            return CC_OK;
    for (int i = 0; i < p->demand_count; i++)
        cc_text_add_item(&names, ", ", "%s", p->demands[i].name);
    cc_fail(err, CC_ERR_INPUT, "%s has no collective named '%s'; choose from %s", p->t->source, name,
            cc_text_string(&names));
    cc_text_free(&names);
    return CC_ERR_INPUT;
}

cc_status cc_plan_load(const char *word, bool check_claims, cc_synthesis *plan, int *named, cc_error *err)
{
    const char *part = cc_schedule_part(word);
    char *path = text_before(word, part);
    const cc_status status = cc_plan_file_read(path, plan, check_claims, err);

    free(path);
    *named = -1;
    if (status != CC_OK || !*part)
        return status;
    if (plan->p.demand_count > 1)
        return find_demand(&plan->p, part + 1, named, err);
    if (strcmp(part + 1, plan->p.demands->name) == 0) {
        *named = plan->entry_count > 1 ? -1 : 0;
        return CC_OK;
    }

    double bytes;
    if (cc_parse_bytes(part + 1, &bytes, err) != CC_OK)
        return plan->entry_count == 1
                   ? find_demand(&plan->p, part + 1, named, err)
                   : cc_fail_at(err, CC_ERR_INPUT, "%s has a table, whose entries are named by size",
                                plan->t.source);
    *named = cc_part_for_size(plan, bytes);
    return CC_OK;
}

char *cc_name_of_part(const cc_synthesis *plan, int part)
{
    return plan->p.demand_count > 1 ? cc_copy_string(plan->p.demands[part].name)
                                    : cc_format("%.0f", plan->table[part].bytes);
}

cc_status cc_pick_from_plan(const cc_synthesis *plan, int named, cc_schedule *schedule, cc_error *err)
{
    CC_ASSERT(named < cc_part_count(plan));

    const char *path = plan->t.source;

    if (plan->flaw)
        return cc_fail(err, CC_ERR_INPUT, "%s: the plan cannot be run: %s", path, plan->flaw);
    if (named < 0 && plan->p.demand_count > 1)
        return cc_fail(err, CC_ERR_INPUT, "%s: name one of the plan's collectives, as in %s#%s", path, path,
                       plan->p.demands[0].name);
    if (named < 0 && plan->entry_count > 1)
        return cc_fail(err, CC_ERR_INPUT, "%s: name an entry of the plan's table by a size, as in %s#1MiB",
                       path, path);
    if (!cc_plan_schedule(plan, named < 0 ? 0 : named, schedule))
        return cc_fail(err, CC_ERR_INPUT, "%s: the plan has too many steps to run", path);
    return CC_OK;
}

cc_status cc_schedules_load(const char *word, cc_schedules *schedules, cc_error *err)
{
    cc_synthesis plan = {0};
    int named;

    *schedules = (cc_schedules){.count = 1};
    if (!cc_names_plan(word))
        return cc_msccl_read(word, schedules->at, err);

    cc_status status = cc_plan_load(word, false, &plan, &named, err);
    schedules->count = named < 0 && plan.entry_count > 1 ? plan.entry_count : 1;
    for (int i = 0; status == CC_OK && i < schedules->count; i++) {
        status = cc_pick_from_plan(&plan, schedules->count > 1 ? i : named, &schedules->at[i], err);
        schedules->from_bytes[i] = i ? plan.table[i].least_bytes : 0;
    }
    cc_synthesis_free(&plan);
    return status;
}

void cc_schedules_free(cc_schedules *schedules)
{
    for (int i = 0; i < schedules->count; i++)
        cc_schedule_free(&schedules->at[i]);
}
