#include "synth/routing/cut.h"

#include <math.h>

/* A plan that was made with no message cost asks for slices that no real library would move quickly. */
#define LEAST_MEAN_MESSAGE_BYTES 4096.0

/* Every rank lowers the whole schedule. */
#define MOST_STEPS 2e5

/* With fewer elements in a chunk, padding would cost more than coarser shares do. */
enum { LEAST_ELEMENTS_OF_A_CHUNK = 16 };

static uint64_t padding(uint64_t elements, uint64_t parts)
{
    return (parts - elements % parts) % parts;
}

/* Beyond the sizes that it was chosen for, a pipeline's best number of slices grows with the root of its
 * size.
 */
static double slices_by_size(const cc_synthesis *plan, int part, double block_bytes)
{
    const cc_demand *d = &plan->p.demands[cc_demand_of_part(plan, part)];
    const cc_plan_entry *entry = cc_entry_of_part(plan, part);
    const double bytes = block_bytes * cc_block_count(d),
                 nearest = plan->p.demand_count > 1
                               ? d->bytes
                               : fmin(fmax(bytes, entry->least_bytes), entry->most_bytes);

    return round(entry->cut.slices * sqrt(bytes / nearest));
}

static int choose_slices(const cc_solution *routes, int demand, double wanted, int chunks, uint64_t elements,
                         double block_bytes)
{
    const double by_messages = block_bytes * cc_mean_message_share(routes, demand) / LEAST_MEAN_MESSAGE_BYTES,
                 by_padding = (double)elements / chunks / LEAST_ELEMENTS_OF_A_CHUNK,
                 by_steps = MOST_STEPS / cc_lowered_steps(routes, demand);
    const int most = (int)fmax(1, fmin(fmin(wanted, by_messages), fmin(by_padding, by_steps)));
    int best = most;

    for (int slices = most; 8 * slices >= 7 * most; slices--)
        if (padding(elements, (uint64_t)chunks * (uint64_t)slices) <
            padding(elements, (uint64_t)chunks * (uint64_t)best))
            best = slices;
    return best;
}

bool cc_cut_plan(const cc_synthesis *plan, int part, uint64_t elements, size_t element_bytes,
                 cc_schedule *schedule)
{
    const cc_plan_entry *entry = cc_entry_of_part(plan, part);

    if (entry->generator)
        return cc_plan_schedule(plan, part, schedule);

    const int demand = cc_demand_of_part(plan, part),
              chunks = (int)fmax(1, fmin(entry->cut.chunks, (double)elements / LEAST_ELEMENTS_OF_A_CHUNK));
    const double block_bytes = (double)elements * (double)element_bytes;
    cc_solution routes = cc_route_set(plan, entry->routes);
    cc_lowering how = cc_lowering_with(&routes, chunks, 1);

    how.slices = choose_slices(&routes, demand, slices_by_size(plan, part, block_bytes), chunks, elements,
                               block_bytes);
    how.delay = cc_scaled_delay(&entry->cut, how.slices);
    return cc_lower_routes(&routes, demand, &how, schedule);
}
