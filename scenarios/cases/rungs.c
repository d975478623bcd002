#include "scenarios/cases/rungs.h"

#include "support/memory.h"

size_t cc_top_of_ladder(size_t largest, int processes)
{
    /* Beyond so many ranks the top comes down, so that all buffers together stay as large. */
    enum { MOST_RANKS_AT_THE_TOP = 8 };

    return (largest ? largest : CC_USUAL_LARGEST) / cc_max_size((size_t)processes, MOST_RANKS_AT_THE_TOP) *
           MOST_RANKS_AT_THE_TOP;
}

size_t cc_rung_item_bytes(const cc_pattern *p)
{
    return cc_item_bytes(p) * cc_max_size(cc_most_blocks(p), 1);
}

static bool ranks_divide(const cc_pattern *p, size_t count)
{
    return p->size > 1 && count % (size_t)p->size == 0;
}

size_t cc_write_rungs(const cc_pattern *p, size_t top_bytes, size_t counts[CC_MOST_RUNGS])
{
    const size_t item = cc_rung_item_bytes(p), top = (top_bytes + item - 1) / item;
    size_t rungs = 0;

    for (size_t count = top + ranks_divide(p, top);;) {
        counts[rungs++] = count;
        if (count == 1 || count * item <= CC_LOWEST_RUNG || rungs == CC_MOST_RUNGS)
            return rungs;

        const size_t least = (2 * count + 2) / 3;
        const size_t next = cc_min_size(least + ranks_divide(p, least), count - 1);
        count = next - ranks_divide(p, next);
    }
}
