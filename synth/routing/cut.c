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

/* A pipeline's best number of slices grows with the root of its size. */
static int choose_slices(const cc_synthesis *plan, int demand, int chunks, uint64_t elements,
                         double block_bytes)
{
    const cc_demand *d = &plan->p.demands[demand];
    const double planned_bytes = d->bytes / (cc_has_shares(d->collective) ? d->count : 1),
                 by_size = plan->slices * sqrt(block_bytes / planned_bytes),
                 by_messages =
                     block_bytes * cc_mean_message_share(&plan->solution, demand) / LEAST_MEAN_MESSAGE_BYTES,
                 by_padding = (double)elements / chunks / LEAST_ELEMENTS_OF_A_CHUNK,
                 by_steps = MOST_STEPS / cc_lowered_steps(&plan->solution, demand);
    const int most = (int)fmax(1, fmin(fmin(round(by_size), by_messages), fmin(by_padding, by_steps)));
    int best = most;

    for (int slices = most; 8 * slices >= 7 * most; slices--)
        if (padding(elements, (uint64_t)chunks * (uint64_t)slices) <
            padding(elements, (uint64_t)chunks * (uint64_t)best))
            best = slices;
    return best;
}

bool cc_cut_plan(cc_synthesis *plan, int demand, uint64_t elements, size_t element_bytes,
                 cc_schedule *schedule)
{
    const int planned = plan->solution.chunks;
    const int chunks = (int)fmax(1, fmin(planned, (double)elements / LEAST_ELEMENTS_OF_A_CHUNK));
    cc_lowering how = cc_lowering_with(&plan->solution, chunks, 1);

    how.slices = choose_slices(plan, demand, chunks, elements, (double)elements * (double)element_bytes);

    const bool fits = cc_lower_routes(&plan->solution, demand, &how, schedule);
    cc_share_chunks(&plan->solution, planned);
    return fits;
}
