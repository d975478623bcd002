/* Two calls with equal arguments match also if ranks make them in opposite orders. Only their lines show it.
 *
 * Rule:   two rootless calls with data and equal arguments are swapped if, at some depth of the stack, every
 *         rank makes one from line A and the other from line B, and not all start with the same.
 * Limits: the two are at most WINDOW calls apart, and among the last KEPT on whose lines the ranks differ. */
#include "harness/watch/monitor/monitor.h"

#include "oracles/model/hash.h"
#include "support/memory.h"

#include <stdlib.h>

enum { WINDOW = 64, KEPT = 8, MOST_REPORTED = 8 };

/* The latest calls that the ranks made from different lines. */
struct cc_odd_calls {
    uint64_t numbers[KEPT], arguments[KEPT]; /* the number is 0 for none */
    size_t next;
    uint32_t sites[]; /* for each of those, by rank */
};

static uint64_t line_of(const cc_call_sites *sites, uint32_t number)
{
    return number ? sites->at[number - 1].line : 0;
}

static uint64_t arguments_of(const cc_call_definition *definition)
{
    uint64_t key = cc_mix(definition->is.head.collective, (uint64_t)definition->is.head.op);

    for (int i = 0; i < definition->is.blocks[0] + definition->is.blocks[1]; i++)
        key = cc_mix(cc_mix(key, definition->payloads[i].count), definition->payloads[i].item.hash[0]);
    return key;
}

/* `frames` has the ranks' frames for the first call, and then for the second. Marks those that cross rank 0.
 */
static int count_crossed(const cc_call_sites *sites, const uint32_t *frames, int size, bool *crossed)
{
    const uint64_t a = line_of(sites, frames[0]), b = line_of(sites, frames[size]);
    int count = 0;

    for (int rank = 0; a && b && a != b && rank < size; rank++) {
        const uint64_t first = line_of(sites, frames[rank]), second = line_of(sites, frames[size + rank]);

        crossed[rank] = first == b && second == a;
        if (!crossed[rank] && (first != a || second != b))
            return 0;
        count += crossed[rank];
    }
    return count;
}

static void report(cc_monitor *m, const cc_channel *channel, uint64_t first, const uint32_t *frames,
                   bool *crossed, int count)
{
    uint32_t *seen =
        cc_map_at(&m->swaps, line_of(&m->sites, frames[0]) + line_of(&m->sites, frames[channel->size]));

    for (int rank = 0; rank < channel->size; rank++)
        crossed[rank] = 2 * count != channel->size && crossed[rank] == (2 * count < channel->size);
    if (!*seen && m->swaps.count <= MOST_REPORTED)
        cc_find_swap(m, channel, first, (const uint32_t *[]){frames, frames + channel->size}, crossed);
    *seen = 1;
}

static bool find_swap(cc_monitor *m, const cc_channel *channel, size_t earlier, size_t later)
{
    const size_t size = (size_t)channel->size;
    const struct cc_odd_calls *odd = channel->odd_calls;
    uint32_t *frames = cc_alloc(2 * size, sizeof *frames);
    bool *crossed = cc_alloc(size, sizeof *crossed);
    int count = 0;

    memcpy(frames, odd->sites + earlier * size, size * sizeof *frames);
    memcpy(frames + size, odd->sites + later * size, size * sizeof *frames);
    while (frames[0] && !(count = count_crossed(&m->sites, frames, channel->size, crossed)))
        for (size_t i = 0; i < 2 * size; i++)
            frames[i] = frames[i] ? m->sites.at[frames[i] - 1].caller : 0;
    if (count)
        report(m, channel, odd->numbers[earlier], frames, crossed, count);
    free(crossed);
    free(frames);
    return count;
}

static const cc_call_definition *next_call_of(const cc_channel *channel, int rank)
{
    return cc_call_at(&channel->members[rank], channel->matched + 1)->definition;
}

void cc_look_for_swap(cc_monitor *m, cc_channel *channel)
{
    const cc_call_definition *sample = next_call_of(channel, 0);
    const size_t size = (size_t)channel->size;
    bool lines_differ = false;

    for (int rank = 1; rank < channel->size; rank++)
        lines_differ |= next_call_of(channel, rank)->site_number != sample->site_number;
    if (!lines_differ || cc_is_rooted(sample->is.head.collective) || !sample->is.blocks[0])
        return;
    if (!channel->odd_calls)
        channel->odd_calls = cc_alloc(1, sizeof *channel->odd_calls + KEPT * size * sizeof(uint32_t));

    struct cc_odd_calls *odd = channel->odd_calls;
    const size_t own = odd->next++ % KEPT;
    odd->numbers[own] = channel->matched + 1;
    odd->arguments[own] = arguments_of(sample);
    for (int rank = 0; rank < channel->size; rank++)
        odd->sites[own * size + (size_t)rank] = next_call_of(channel, rank)->site_number;
    for (size_t back = 1; back < KEPT && odd->numbers[own]; back++) {
        const size_t other = (own + KEPT - back) % KEPT;

        if (odd->numbers[other] && odd->numbers[other] + WINDOW >= odd->numbers[own] &&
            odd->arguments[other] == odd->arguments[own] && find_swap(m, channel, other, own))
            odd->numbers[other] = odd->numbers[own] = 0;
    }
}
