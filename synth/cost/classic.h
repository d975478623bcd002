/* synth/cost/classic.h - the classic algorithms on a topology: the yardstick for synthesized routes, and
 * their rivals. Local. */
#ifndef CC_SYNTH_COST_CLASSIC_H
#define CC_SYNTH_COST_CLASSIC_H

#include "synth/cost/cost.h"
#include "synth/routing/plan.h"

enum { CC_MOST_CLASSICS = 16 };

/* Ends with cc_classics_free. */
typedef struct {
    cc_plan_entry at[CC_MOST_CLASSICS];
    int count;
} cc_classics;

/* Those that can do the demand, and have few enough steps to time; rivals may have more. The generators keep
 * the ranks' order, and a search fits several rings to the links. */
cc_classics cc_list_classics(const cc_cost_model *model, const cc_demand *demand, bool are_rivals);
void cc_classics_free(const cc_classics *classics);

#endif
