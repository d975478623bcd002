#include "synth/source.h"

#include "support/files.h"
#include "support/memory.h"
#include "synth/msccl.h"
#include "synth/routing/plan_file.h"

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

static cc_status pick_from_plan(cc_synthesis *plan, const char *path, const char *name, cc_schedule *schedule,
                                cc_error *err)
{
    int demand = name || plan->p.demand_count > 1 ? -1 : 0;

    for (int i = plan->p.demand_count; name && i-- > 0;)
        demand = strcmp(plan->p.demands[i].name, name) == 0 ? i : demand;
    if (plan->flaw)
        return cc_fail(err, CC_ERR_INPUT, "%s: the plan cannot be run: %s", path, plan->flaw);
    if (demand < 0)
        return cc_fail(err, CC_ERR_INPUT, "%s: name one of the plan's collectives, as in %s#%s", path, path,
                       plan->p.demands[0].name);
    return cc_plan_schedule(plan, demand, schedule)
               ? CC_OK
               : cc_fail(err, CC_ERR_INPUT, "%s: the plan has too many steps to run", path);
}

cc_status cc_schedule_load(const char *word, cc_schedule *schedule, cc_error *err)
{
    char *path = cc_copy_string(word), *name = access(word, F_OK) == 0 ? NULL : strrchr(path, '#');
    cc_synthesis plan = {0};

    if (name)
        *name++ = '\0';
    *schedule = (cc_schedule){0};

    const bool is_plan = cc_first_character(path) == '{';
    cc_status status =
        is_plan ? cc_plan_file_read(path, &plan, false, err) : cc_msccl_read(word, schedule, err);
    if (status == CC_OK && is_plan)
        status = pick_from_plan(&plan, path, name, schedule, err);
    cc_synthesis_free(&plan);
    free(path);
    return status;
}
