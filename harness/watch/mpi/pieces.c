/* Reads the blocks of a buffer, whatever their datatype. */
#include "harness/watch/mpi/buffers.h"

#include "harness/watch/client/program.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <limits.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 1 << 18, SMALLEST_PAGE = 4096 };

static void add_block(cc_pieces *list, const cc_watched_side *side, int block, int64_t first, bool is_read)
{
    const cc_type_facts *facts = cc_facts_of_block(side, block);

    if (!facts || !(is_read || facts->gapless))
        return;

    cc_piece p = {.address = (uintptr_t)side->buffer + (uintptr_t)cc_offset_of_block(side, block, first),
                  .count = cc_count_at(side, block),
                  .block = block,
                  .facts = *facts,
                  .type = MPI_DATATYPE_NULL};
    if (facts->padded) {
        p.mask = memset(cc_alloc((size_t)facts->size, 1), UCHAR_MAX, (size_t)facts->size);
        cc_clear_padding(cc_type_at_block(side, block), p.mask);
    }
    if (is_read && !facts->dense) {
        /* MPICH refuses to pack from MPI_BOTTOM, so the type is moved to start at its first byte. */
        PMPI_Type_create_hindexed_block(1, 1, &(MPI_Aint){-facts->true_lower_bound},
                                        cc_type_at_block(side, block), &p.type);
        PMPI_Type_commit(&p.type);
    }
    list->at = cc_reserve(list->at, &list->capacity, list->count + 1, sizeof p);
    list->at[list->count++] = p;
}

void cc_pieces_add(cc_pieces *list, const cc_watched_side *side, int only, bool is_read)
{
    int64_t first = 0;

    for (int block = 0; block < side->blocks; first += cc_count_at(side, block++))
        if (only < 0 || block == only)
            add_block(list, side, block, first, is_read);
}

void cc_pieces_free(const cc_pieces *list)
{
    for (cc_piece *p = list->at; p < list->at + list->count; p++) {
        if (p->type != MPI_DATATYPE_NULL)
            PMPI_Type_free(&p->type);
        free(p->mask);
    }
    free(list->at);
}

/* A count that is far too large must be reported, and not crash us first. So a long piece is tried at both
 * ends. */
static bool piece_is_readable(const cc_piece *p)
{
    const uintptr_t first = p->address + (uintptr_t)p->facts.true_lower_bound,
                    span = p->facts.dense ? (uintptr_t)p->count * (uintptr_t)p->facts.size - 1
                                          : (uintptr_t)(p->count - 1) * (uintptr_t)p->facts.extent;
    char byte;

    return cc_peek(cc_pointer_to(first), &byte, 1) &&
           (span < SMALLEST_PAGE || cc_peek(cc_pointer_to(first + span), &byte, 1)) &&
           (p->facts.dense || p->facts.size <= INT_MAX);
}

/* A look costs a system call, so the first and the last piece stand for all. */
bool cc_pieces_are_readable(const cc_pieces *list)
{
    return !list->count || (piece_is_readable(&list->at[0]) &&
                            (list->count == 1 || piece_is_readable(&list->at[list->count - 1])));
}

void cc_visit_piece(const cc_piece *p, cc_chunk_visitor *visit, void *context)
{
    const int64_t step = p->facts.size < CHUNK_BYTES ? CHUNK_BYTES / p->facts.size : 1;
    char *packed = p->facts.dense && !p->mask
                       ? NULL
                       : cc_alloc((size_t)(step < p->count ? step : p->count), (size_t)p->facts.size);

    for (int64_t done = 0; done < p->count; done += step) {
        const int64_t items = p->count - done < step ? p->count - done : step, bytes = items * p->facts.size;
        const char *from =
            cc_pointer_to(p->address + (uintptr_t)(done * p->facts.extent + p->facts.true_lower_bound));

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

uint64_t cc_digest_pieces(const cc_pieces *list)
{
    uint64_t digest = 0;

    for (size_t i = 0; i < list->count; i++)
        cc_visit_piece(&list->at[i], add_to_digest, &digest);
    return digest;
}
