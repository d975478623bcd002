#include "oracles/matching/edges.h"

#include "support/memory.h"

#include <stdlib.h>

/* An edge as one of its two ranks lists it. */
typedef struct {
    int from, to;
    int order; /* among the edges between the same ranks */
    int block;
} end;

typedef struct {
    end *at;
    size_t count, capacity;
} ends;

static int compare(int a, int b)
{
    return (a > b) - (a < b);
}

static int by_ranks(const end *a, const end *b)
{
    return a->from != b->from ? compare(a->from, b->from) : compare(a->to, b->to);
}

static int by_ranks_and_order(const void *first, const void *second)
{
    const end *a = first, *b = second;

    return by_ranks(a, b) ? by_ranks(a, b) : compare(a->order, b->order);
}

static ends sorted_ends(const cc_description *calls, int size, bool sending)
{
    ends list = {0};

    for (int rank = 0; rank < size; rank++) {
        const cc_adjacency *own = &calls[rank].neighbours;
        const cc_peers peers = sending ? own->destinations : own->sources;

        for (int block = 0; !calls[rank].unknown && block < peers.count; block++) {
            const int peer = cc_peer_at(peers, block);

            if (peer == CC_NO_PEER || calls[peer].unknown)
                continue;
            list.at = cc_reserve(list.at, &list.capacity, list.count + 1, sizeof *list.at);
            list.at[list.count++] = sending ? (end){rank, peer, block, block}
                                            : (end){peer, rank, own->on_grid ? block ^ 1 : block, block};
        }
    }
    if (list.count)
        qsort(list.at, list.count, sizeof *list.at, by_ranks_and_order);
    return list;
}

static size_t count_alike(const ends *list, const end *like)
{
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++)
        count += by_ranks(&list->at[i], like) == 0;
    return count;
}

static void show_loose_end(const ends *out, const ends *in, const end *loose, int size, cc_mismatch *mismatch)
{
    const size_t sent = count_alike(out, loose), received = count_alike(in, loose);
    cc_text value = {0};

    cc_mismatch_start(mismatch, CC_FIELD_COMMUNICATOR, size);
    cc_text_add(&value, "has %zu edge%s to rank %d", sent, cc_plural(sent), loose->to);
    if (loose->from != loose->to)
        cc_mismatch_add(mismatch, loose->from, &value);
    cc_text_add_item(&value, ", but ", "has %zu edge%s from rank %d", received, cc_plural(received),
                     loose->from);
    cc_mismatch_add(mismatch, loose->to, &value);
}

/* The first that has no counterpart in the other list, or NULL. */
static const end *loose_end(const ends *out, const ends *in)
{
    const size_t common = cc_min_size(out->count, in->count);

    for (size_t i = 0; i < common; i++) {
        const int order = by_ranks(&out->at[i], &in->at[i]);

        if (order)
            return order < 0 ? &out->at[i] : &in->at[i];
    }
    return common < out->count ? &out->at[common] : common < in->count ? &in->at[common] : NULL;
}

bool cc_match_edges(const cc_description *calls, int size, cc_block_edges *edges, cc_mismatch *mismatch)
{
    const ends out = sorted_ends(calls, size, true), in = sorted_ends(calls, size, false);
    const end *loose = loose_end(&out, &in);
    const bool agree = !loose;

    *edges = (cc_block_edges){agree ? cc_alloc(out.count + 1, sizeof *edges->at) : NULL, 0};
    for (size_t i = 0; agree && i < out.count && i < in.count; i++)
        edges->at[edges->count++] =
            (cc_block_edge){out.at[i].from, out.at[i].to, out.at[i].block, in.at[i].block};
    if (!agree)
        show_loose_end(&out, &in, loose, size, mismatch);
    free(out.at);
    free(in.at);
    return agree;
}
