/* Where a call's blocks lie: whether they overlap, and whether they fit the memory that was allocated. */
#include "harness/watch/mpi/interceptor.h"

#include "support/memory.h"

#include <malloc.h>
#include <stdlib.h>

enum { SEND, RECEIVE, SMALLEST_BLOCK = 48 };

typedef struct {
    int64_t start, end;
    int block;
} span;

int64_t cc_offset_of_block(const cc_watched_side *side, int block, int64_t items_before)
{
    const int64_t first = !side->places       ? items_before
                          : side->wide_places ? ((const MPI_Aint *)side->places)[block]
                                              : ((const int *)side->places)[block];

    return (int64_t)((uint64_t)first * (uint64_t)(side->types ? 1 : cc_facts_of(side->type)->extent));
}

static int by_start(const void *a, const void *b)
{
    const span *first = a, *second = b;

    return (first->start > second->start) - (first->start < second->start);
}

/* Items of one type that lie at the same place overlap, whatever holes they have. */
static bool span_of(const cc_watched_side *side, int block, span *s)
{
    const cc_type_facts *facts = cc_facts_of_block(side, block);

    if (!facts || facts->extent <= 0 || (side->types && !facts->gapless))
        return false;
    s->start = cc_offset_of_block(side, block, 0) + facts->true_lower_bound;
    s->end = s->start + (int64_t)((uint64_t)cc_count_at(side, block) * (uint64_t)facts->extent);
    s->block = block;
    return true;
}

static bool is_ascending(const cc_watched_side *side)
{
    int64_t end = INT64_MIN;
    span s;

    for (int block = 0; block < side->blocks; block++) {
        if (!span_of(side, block, &s))
            continue;
        if (s.start < end)
            return false;
        end = s.end;
    }
    return true;
}

static void find_overlap(const cc_watched_side *side, cc_text *why)
{
    if (!side->places || is_ascending(side))
        return;

    span *spans = cc_alloc((size_t)side->blocks, sizeof *spans);
    size_t count = 0;
    for (int block = 0; block < side->blocks; block++)
        count += span_of(side, block, &spans[count]);
    qsort(spans, count, sizeof *spans, by_start);
    for (size_t i = 1; !why->length && i < count; i++)
        if (spans[i].start < spans[i - 1].end)
            cc_text_add(why, "the displacements make receive blocks %d and %d overlap", spans[i - 1].block,
                        spans[i].block);
    free(spans);
}

/* A type with holes may hold addresses, or reach into other allocations. */
static void find_shortage(const cc_watched_side *side, size_t allocated, const char *verb, cc_text *why)
{
    int64_t items = 0;
    uint64_t needed = 0;

    for (int block = 0; block < side->blocks; items += cc_count_at(side, block++)) {
        const cc_type_facts *facts = cc_facts_of_block(side, block);
        const bool is_plain = facts && (facts->gapless || facts->predefined) && !facts->true_lower_bound;
        const int64_t start = is_plain && !side->types ? cc_offset_of_block(side, block, items) : -1;

        /* A block that starts far beyond may be meant for another allocation. */
        if (start >= 0 && (!side->places || (uint64_t)start <= allocated))
            needed = cc_max_size(
                needed, (uint64_t)start + (uint64_t)(cc_count_at(side, block) - 1) * (uint64_t)facts->extent +
                            (uint64_t)facts->size);
    }
    /* If there is more room than an allocator adds, a call that the shim did not see has resized it. */
    if (needed > allocated && malloc_usable_size(side->buffer) <= allocated + allocated / 4 + SMALLEST_BLOCK)
        cc_text_add(why, "it %s %llu bytes, and the buffer is an allocation of %zu", verb,
                    (unsigned long long)needed, allocated);
}

bool cc_check_extents(const cc_watched_call *call, const cc_invocation *invocation, uint64_t number,
                      uint64_t site)
{
    /* A receive may get less than its count, and rank 0 of an exscan gets nothing. */
    const bool receives_all = number && !(call->collective == CC_EXSCAN && call->comm->rank == 0);
    cc_text why = {0};

    find_overlap(&call->sides[RECEIVE], &why);

    const char *field = why.length ? "displacement" : "buffer";
    for (int which = SEND; !why.length && which <= (receives_all ? RECEIVE : SEND); which++) {
        const cc_watched_side *side = &call->sides[which];
        const size_t allocated = side->blocks ? invocation->shim->allocated_at(side->buffer) : 0;

        if (allocated)
            find_shortage(side, allocated, which == SEND ? "reads" : "writes", &why);
    }
    if (!why.length)
        return true;
    cc_report_fault(cc_fault_origin(&call->comm->comm_slot, number, invocation->entry->name, site),
                    CC_KIND_INVALID_ARGUMENT, field, why.bytes);
    cc_text_free(&why);
    return false;
}
