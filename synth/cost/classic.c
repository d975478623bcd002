#include "synth/cost/classic.h"

#include "support/assert.h"
#include "synth/cost/rings.h"

#include <stdlib.h>

/* Most schedules grow with the square of the ranks. */
enum { MOST_RANKS_OF_RINGS = 64, MOST_RANKS_OF_YARDSTICK = 128, MOST_RANKS_OF_RIVAL = 256 };

cc_classics cc_list_classics(const cc_cost_model *model, const cc_demand *demand, bool are_rivals)
{
    cc_classics all = {0};

    CC_ASSERT(cc_generators.count < CC_MOST_CLASSICS);
    for (size_t i = 0; i < cc_generators.count; i++) {
        const cc_generator *generator = cc_generator_named(cc_table_label(&cc_generators, i)->name);
        const int most = !are_rivals                   ? MOST_RANKS_OF_YARDSTICK
                         : cc_has_few_steps(generator) ? CC_MOST_GENERATED_RANKS
                                                       : MOST_RANKS_OF_RIVAL;

        if (cc_generates(generator, demand->collective) && demand->count <= most)
            all.at[all.count++].generator = generator;
    }

    cc_plan_entry rings = {.generator = cc_generator_named("ring")};
    if (demand->count <= MOST_RANKS_OF_RINGS && cc_generates(rings.generator, demand->collective))
        rings.rings = cc_find_rings(model, demand->members, demand->count, &rings.orders);
    if (rings.rings)
        all.at[all.count++] = rings;
    else
        free(rings.orders);
    return all;
}

void cc_classics_free(const cc_classics *classics)
{
    for (int i = 0; i < classics->count; i++)
        free(classics->at[i].orders);
}
