#include "scenarios/scenario.h"

#include "scenarios/matched.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

static const cc_scenario scenarios[] = {
    {{"matched", "every rank makes the same, legal call; the result must be right", NULL},
     cc_matched_plan,
     cc_matched_inspect,
     cc_matched_conclude,
     cc_matched_run},
};

const cc_table cc_scenarios = CC_TABLE("scenario", scenarios);

const cc_scenario *cc_scenario_at(size_t index)
{
    return &scenarios[index];
}

cc_status cc_scenario_of(const char *id, const cc_scenario **scenario, cc_error *err)
{
    char *name = cc_copy_string(id);
    int index = 0;

    name[strcspn(name, "/")] = '\0';

    cc_status status = cc_table_find(&cc_scenarios, name, &index, err);
    *scenario = &scenarios[status == CC_OK ? index : 0];
    free(name);
    return status;
}
