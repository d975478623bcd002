/* What is in a call's buffers. Only value bytes count, never holes or padding. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/watch/client/program.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/clock.h"
#include "support/memory.h"

#include <limits.h>
#include <stdlib.h>

enum { INPUT, OUTPUT, CHUNK_BYTES = 1 << 18, SMALLEST_PAGE = 4096 };

typedef struct {
    uintptr_t address;
    int64_t count;
    cc_type_facts facts;
    MPI_Datatype type;   /* unless it is dense: our own handle, since the program may free its */
    unsigned char *mask; /* of the value bytes of a packed item; NULL if all are */
} piece;

typedef struct {
    piece *at;
    size_t count, capacity;
} pieces;

struct cc_watched_buffers {
    pieces sides[2];
    bool in_place;
    bool readable;
    uint64_t arguments;
    cc_event_contents contents;
};

static const char *pointer_to(uintptr_t address)
{
    return (const char *)address; // NOLINT(performance-no-int-to-ptr): MPI_BOTTOM makes addresses of numbers
}

static void add_block(pieces *list, const cc_watched_side *side, int block, int64_t first)
{
    const int64_t count = cc_count_at(side, block);
    const cc_type_facts *facts = count ? cc_facts_of(cc_type_at_block(side, block)) : NULL;

    if (!facts || !facts->size || (side->peers && side->peers[block] == MPI_PROC_NULL))
        return;
    if (side->places)
        first =
            side->wide_places ? ((const MPI_Aint *)side->places)[block] : ((const int *)side->places)[block];

    piece p = {(uintptr_t)side->buffer + (uintptr_t)(first * (side->types ? 1 : facts->extent)), count,
               *facts, MPI_DATATYPE_NULL, NULL};
    if (facts->padded) {
        p.mask = memset(cc_alloc((size_t)facts->size, 1), UCHAR_MAX, (size_t)facts->size);
        cc_clear_padding(cc_type_at_block(side, block), p.mask);
    }
    if (!facts->dense) {
        /* MPICH refuses to pack from MPI_BOTTOM, so the type is moved to start at its first byte. */
        PMPI_Type_create_hindexed_block(1, 1, &(MPI_Aint){-facts->true_lower_bound},
                                        cc_type_at_block(side, block), &p.type);
        PMPI_Type_commit(&p.type);
    }
    list->at = cc_reserve(list->at, &list->capacity, list->count + 1, sizeof p);
    list->at[list->count++] = p;
}

/* `only` is one block, or -1 for all. */
static void add_side(pieces *list, const cc_watched_side *side, int only)
{
    int64_t first = 0;

    for (int block = 0; block < side->blocks; first += cc_count_at(side, block++))
        if (only < 0 || block == only)
            add_block(list, side, block, first);
}

cc_watched_buffers *cc_buffers_of(const cc_watched_call *call, uint64_t arguments)
{
    const cc_collective_contract *contract = cc_contract_of(call->collective);
    cc_watched_buffers *buffers = cc_alloc(1, sizeof *buffers);

    buffers->arguments = arguments;
    buffers->in_place = call->in_place && contract->sends.who != CC_ROOT;
    if (buffers->in_place && contract->reach == CC_MOVES)
        add_side(&buffers->sides[INPUT], &call->sides[OUTPUT],
                 contract->sends.per_peer ? -1 : call->comm->rank);
    else
        add_side(&buffers->sides[INPUT], &call->sides[INPUT], -1);
    if (call->collective != CC_EXSCAN || call->comm->rank)
        add_side(&buffers->sides[OUTPUT], &call->sides[OUTPUT], -1);
    return buffers;
}

void cc_buffers_free(cc_watched_buffers *buffers)
{
    for (int side = INPUT; buffers && side <= OUTPUT; side++) {
        for (size_t i = 0; i < buffers->sides[side].count; i++) {
            if (!buffers->sides[side].at[i].facts.dense)
                PMPI_Type_free(&buffers->sides[side].at[i].type);
            free(buffers->sides[side].at[i].mask);
        }
        free(buffers->sides[side].at);
    }
    free(buffers);
}

/* A count that is far too large must be reported, and not crash us first. So a long piece is tried at both
 * ends. */
static bool piece_is_readable(const piece *p)
{
    const uintptr_t first = p->address + (uintptr_t)p->facts.true_lower_bound,
                    span = p->facts.dense ? (uintptr_t)p->count * (uintptr_t)p->facts.size - 1
                                          : (uintptr_t)(p->count - 1) * (uintptr_t)p->facts.extent;
    char byte;

    return cc_peek(pointer_to(first), &byte, 1) &&
           (span < SMALLEST_PAGE || cc_peek(pointer_to(first + span), &byte, 1)) &&
           (p->facts.dense || p->facts.size <= INT_MAX);
}

/* A look costs a system call, so the first and the last piece stand for all. */
static bool is_readable(const pieces *list)
{
    return !list->count || (piece_is_readable(&list->at[0]) &&
                            (list->count == 1 || piece_is_readable(&list->at[list->count - 1])));
}

typedef void chunk_visitor(void *context, const char *bytes, size_t length);

static void visit_piece(const piece *p, chunk_visitor *visit, void *context)
{
    const int64_t step = p->facts.size < CHUNK_BYTES ? CHUNK_BYTES / p->facts.size : 1;
    char *packed = p->facts.dense && !p->mask
                       ? NULL
                       : cc_alloc((size_t)(step < p->count ? step : p->count), (size_t)p->facts.size);

    for (int64_t done = 0; done < p->count; done += step) {
        const int64_t items = p->count - done < step ? p->count - done : step, bytes = items * p->facts.size;
        const char *from =
            pointer_to(p->address + (uintptr_t)(done * p->facts.extent + p->facts.true_lower_bound));

        if (!p->facts.dense)
            cc_pack(from, (int)items, p->type, packed, (int)bytes);
        else if (packed)
            memcpy(packed, from, (size_t)bytes);
        for (int64_t item = 0; packed && p->mask && item < items; item++)
            for (int64_t byte = 0; byte < p->facts.size; byte++)
                ((unsigned char *)packed)[item * p->facts.size + byte] &= p->mask[byte];
        visit(context, packed ? packed : from, (size_t)bytes);
    }
    free(packed);
}

static void add_to_digest(void *digest, const char *bytes, size_t length)
{
    *(uint64_t *)digest = cc_mix(*(uint64_t *)digest, cc_digest_bytes(bytes, length).low);
}

static uint64_t digest_of(const pieces *list)
{
    uint64_t digest = 0;

    for (size_t i = 0; i < list->count; i++)
        visit_piece(&list->at[i], add_to_digest, &digest);
    return digest;
}

static void send_chunk(void *context, const char *bytes, size_t length)
{
    cc_event_capture *capture = context;

    cc_event_buffer_put(CC_EVENT_CAPTURE, capture, sizeof *capture, bytes, length);
    capture->done += length;
}

static void capture(const pieces *list, int rank, bool output)
{
    cc_event_capture about = {rank, output, list->count ? list->at->facts.signature.element : 0, 0, 0};

    for (size_t i = 0; i < list->count; i++) {
        const cc_type_facts *facts = &list->at[i].facts;

        about.bytes += (uint64_t)(list->at[i].count * facts->size);
        about.element = facts->comparable && facts->signature.element == about.element ? about.element
                                                                                       : CC_MIXED_ELEMENTS;
    }
    for (size_t i = 0; i < list->count; i++)
        visit_piece(&list->at[i], send_chunk, &about);
}

void cc_buffers_before(cc_watched_buffers *buffers, const cc_event_fault *origin, bool pending)
{
    const bool digests = cc_event_buffer_settings()->digests;

    buffers->readable = is_readable(&buffers->sides[INPUT]) &&
                        (!(digests || cc_is_captured(origin)) || is_readable(&buffers->sides[OUTPUT]));
    if (!buffers->readable) {
        cc_event_buffer_unchecked("what is in buffers that the host cannot read");
        return;
    }
    buffers->contents = cc_contents_of(origin, buffers->arguments);
    buffers->contents.times[INPUT] = cc_clock_seconds(CLOCK_REALTIME);
    if (digests || (pending && !buffers->in_place))
        buffers->contents.digests[INPUT] = digest_of(&buffers->sides[INPUT]);
    if (cc_is_captured(origin))
        capture(&buffers->sides[INPUT], origin->rank, false);
}

void cc_buffers_after(cc_watched_buffers *buffers, const cc_event_fault *origin, bool pending)
{
    if (!buffers || !buffers->readable)
        return;
    if (pending && !buffers->in_place &&
        (!is_readable(&buffers->sides[INPUT]) ||
         digest_of(&buffers->sides[INPUT]) != buffers->contents.digests[INPUT]))
        cc_report_fault(*origin, CC_KIND_BUFFER_CHANGED, "buffer",
                        "the send buffer changed before the request was complete");
    if (cc_event_buffer_settings()->digests) {
        buffers->contents.times[OUTPUT] = cc_clock_seconds(CLOCK_REALTIME);
        buffers->contents.digests[OUTPUT] = digest_of(&buffers->sides[OUTPUT]);
        cc_event_buffer_put(CC_EVENT_CONTENTS, &buffers->contents, sizeof buffers->contents, NULL, 0);
    }
    if (cc_is_captured(origin))
        capture(&buffers->sides[OUTPUT], origin->rank, true);
}
