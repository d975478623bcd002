#include "oracles/model/placement.h"

#include "support/memory.h"

#include <stdlib.h>

enum { WIDEST_GAP = 3, MOST_EXTRA_ITEMS = 2 };

static const struct {
    cc_label label;
    bool has_gaps;
} layouts[] = {
    [CC_EVEN] = {{"even", "equal blocks, one after another", NULL}, false},
    [CC_UNEVEN] = {{"uneven", "blocks of different lengths", NULL}, false},
    [CC_EMPTY] = {{"empty", "every other block is empty, the first included", NULL}, false},
    [CC_SINGLE] = {{"single", "all blocks are empty but one rank's", NULL}, false},
    [CC_GAPPED] = {{"gapped", "uneven blocks, with a gap before each", NULL}, true},
    [CC_DESCENDING] = {{"descending", "gapped blocks, with the last rank's first in memory", NULL}, true},
};

const cc_table cc_layouts = CC_TABLE("layout", layouts);

bool cc_layout_applies(cc_layout layout, cc_collective collective)
{
    const bool has_places = !cc_reduces(collective);

    return layout == CC_EVEN ||
           (cc_contract_of(collective)->variable && (has_places || !layouts[layout].has_gaps));
}

cc_peers cc_local_group(int size, int first_group, int rank)
{
    return rank < first_group ? cc_peer_run(0, first_group) : cc_peer_run(first_group, size - first_group);
}

/* Those that a rank exchanges data with, unless the collective is among neighbours. */
static cc_peers remote_group(const cc_pattern *pattern, int rank)
{
    return cc_local_group(pattern->size, pattern->first_group,
                          rank < pattern->first_group ? pattern->size - 1 : 0);
}

/* Whom a rank has a block for, or from. */
typedef struct {
    int count;
    cc_neighbours neighbours;
    cc_peers group; /* of no ranks, in a neighbourhood collective */
} peer_list;

static peer_list peers_of(const cc_pattern *pattern, int rank, bool sending)
{
    peer_list peers = {0};

    if (cc_is_neighbourhood(pattern->collective))
        peers.neighbours = cc_neighbours_of(pattern->topology, pattern->size, rank, sending);
    else
        peers.group = remote_group(pattern, rank);
    peers.count = peers.neighbours.count + peers.group.count;
    return peers;
}

static int peer_at(const peer_list *peers, int place)
{
    return peers->group.count ? cc_peer_at(peers->group, place) : cc_neighbour_at(&peers->neighbours, place);
}

/* On an intercommunicator, the parts of a reduce-scatter must have the same total in both groups. So each two
 * ranks of different groups add as many items to one's part as to the other's. */
static bool has_shares(const cc_pattern *pattern)
{
    return pattern->first_group && pattern->op && cc_contract_of(pattern->collective)->sends.per_peer;
}

/* How many times the longest block a side with this role can hold. */
static size_t most_blocks(const cc_pattern *pattern, cc_role role)
{
    const size_t first = (size_t)pattern->first_group, second = (size_t)pattern->size - first;

    if (has_shares(pattern) && role.per_peer)
        return first * second;
    if (!role.per_peer && !has_shares(pattern))
        return 1;
    return cc_is_neighbourhood(pattern->collective)
               ? (size_t)cc_most_neighbours(pattern->topology, pattern->size)
               : cc_max_size(first, second);
}

size_t cc_most_blocks(const cc_pattern *pattern)
{
    const cc_collective_contract *contract = cc_contract_of(pattern->collective);

    return cc_max_size(most_blocks(pattern, contract->sends), most_blocks(pattern, contract->receives));
}

size_t cc_elements_per_item(const cc_pattern *pattern)
{
    return cc_max_size((size_t)pattern->datatypes->send->elements,
                       (size_t)pattern->datatypes->receive->elements);
}

/* From a quarter of `count` to MOST_EXTRA_ITEMS more than it, as `mix` has it. */
static size_t uneven_items(size_t count, int mix)
{
    return count ? count - count * (size_t)(mix % 4) / 4 + (size_t)(mix % (MOST_EXTRA_ITEMS + 1)) : 0;
}

/* The owner of the one block of the single layout. The last rank of a topology may have no neighbour, and
 * nothing goes between the root of an intercommunicator and its own group. */
static int only_sender(const cc_pattern *pattern)
{
    if (pattern->first_group && cc_is_rooted(pattern->collective) && pattern->root >= pattern->first_group)
        return pattern->first_group - 1;
    return cc_is_neighbourhood(pattern->collective) ? 0 : pattern->size - 1;
}

/* Of the block that belongs to one rank: its only input, or its only output. */
static size_t items_of_owner(const cc_pattern *pattern, int owner)
{
    if (pattern->layout == CC_SINGLE)
        return owner == only_sender(pattern) ? pattern->count : 0;
    return pattern->layout == CC_EMPTY && owner % 2 == 0 ? 0 : uneven_items(pattern->count, owner);
}

/* Where every two ranks have a block of their own. In place and in a share, it has the same length in both
 * directions. */
static size_t items_of_pair(const cc_pattern *pattern, int from, int to)
{
    const int sender = only_sender(pattern);
    const bool is_symmetric = pattern->in_place || has_shares(pattern);

    if (pattern->layout == CC_EVEN)
        return pattern->count;
    if (pattern->layout == CC_SINGLE && cc_is_neighbourhood(pattern->collective))
        return from == sender ? pattern->count : 0;
    if (pattern->layout == CC_SINGLE)
        return (from == sender && to == 0) || (is_symmetric && from == 0 && to == sender) ? pattern->count
                                                                                          : 0;
    if (pattern->layout == CC_EMPTY && (from + to) % 2 == 0)
        return 0;
    return uneven_items(pattern->count, is_symmetric ? from + to : from + 2 * to);
}

static size_t items_of_share(const cc_pattern *pattern, int owner)
{
    const cc_peers others = remote_group(pattern, owner);
    size_t items = 0;

    for (int i = 0; i < others.count; i++)
        items += items_of_pair(pattern, cc_peer_at(others, i), owner);
    return items;
}

size_t cc_elements_between(const cc_pattern *pattern, int from, int to)
{
    const cc_collective_contract *contract = cc_contract_of(pattern->collective);
    size_t items;

    /* A block with no neighbour is as long as the rank's own would be. */
    from = from == CC_NO_NEIGHBOUR ? to : from;
    to = to == CC_NO_NEIGHBOUR ? from : to;
    if (has_shares(pattern))
        items = items_of_share(pattern, to);
    else if (pattern->layout == CC_EVEN)
        items = pattern->count;
    else if (contract->sends.per_peer && contract->receives.per_peer)
        items = items_of_pair(pattern, from, to);
    else
        items = items_of_owner(pattern, contract->sends.per_peer ? to : from);
    return items * cc_elements_per_item(pattern);
}

/* Where the block that `to` receives at `place` starts, in the input of `from`. */
static uint64_t block_start(const cc_pattern *pattern, int from, int to, int place)
{
    if (!cc_contract_of(pattern->collective)->sends.per_peer)
        return 0;

    const peer_list destinations = peers_of(pattern, from, true);
    const int block = destinations.group.count
                          ? cc_place_of_peer(destinations.group, to)
                          : cc_block_sent_to(pattern->topology, pattern->size, to, place);
    uint64_t start = 0;

    if (pattern->layout == CC_EVEN)
        return (uint64_t)block * cc_elements_between(pattern, from, to);
    for (int i = 0; i < block; i++)
        start += cc_elements_between(pattern, from, peer_at(&destinations, i));
    return start;
}

/* On an intercommunicator, data goes only between the root and the other group. */
static bool is_in_roots_group(const cc_pattern *pattern, int rank)
{
    return pattern->first_group && cc_is_rooted(pattern->collective) &&
           (rank < pattern->first_group) == (pattern->root < pattern->first_group);
}

/* MPI does not say that the root's group may leave any argument out, so it passes them all. */
static bool passes_side(const cc_pattern *pattern, cc_role role, int rank)
{
    return cc_takes_part(role.who, rank, pattern->root) ||
           (is_in_roots_group(pattern, rank) && pattern->collective != CC_BCAST);
}

static bool gets_output(const cc_pattern *pattern, int rank)
{
    return !is_in_roots_group(pattern, rank) ||
           (rank == pattern->root && cc_contract_of(pattern->collective)->receives.who == CC_ROOT);
}

/* Fills in one side of the call, and returns the bytes that it spans. */
static size_t lay_out_side(const cc_pattern *pattern, int rank, bool sending, cc_side *side)
{
    const cc_collective_contract *contract = cc_contract_of(pattern->collective);
    const cc_role role = sending ? contract->sends : contract->receives;
    const cc_datatype *own_datatype = sending ? pattern->datatypes->send : pattern->datatypes->receive;
    const bool gaps = role.per_peer && layouts[pattern->layout].has_gaps;
    const peer_list peers = peers_of(pattern, rank, sending);
    const bool mixed_types = contract->typed_blocks;
    const ptrdiff_t size = (ptrdiff_t)pattern->type->size;
    ptrdiff_t end = mixed_types && own_datatype->lower_bound > 0 ? own_datatype->lower_bound * size : 0;

    side->block_count = !passes_side(pattern, role, rank) ? 0 : role.per_peer ? peers.count : 1;
    side->blocks = cc_alloc((size_t)side->block_count, sizeof *side->blocks);
    if (contract->neighbourhood && !side->block_count)
        side->no_neighbour = (cc_block){
            pattern->count * cc_elements_per_item(pattern) / (size_t)own_datatype->elements, 0, own_datatype};
    for (int i = 0; i < side->block_count; i++) {
        int block = pattern->layout == CC_DESCENDING ? side->block_count - 1 - i : i;
        int peer = role.per_peer ? peer_at(&peers, block) : pattern->root;
        const cc_datatype *datatype = mixed_types && (rank + peer) % 3 == 2 ? CC_PLAIN : own_datatype;
        size_t elements =
            sending ? cc_elements_between(pattern, rank, peer) : cc_elements_between(pattern, peer, rank);
        size_t count = elements / (size_t)datatype->elements;

        if (gaps)
            end += (1 + block % WIDEST_GAP) * datatype->extent * size;
        /* Blocks of different types must not overlap through their lower bounds. */
        side->blocks[block] =
            (cc_block){count, end - (mixed_types ? datatype->lower_bound * size : 0), datatype};
        end += (ptrdiff_t)count * datatype->extent * size;
    }
    return (size_t)end;
}

static cc_side shares_of(const cc_pattern *pattern, int rank)
{
    const cc_peers group = cc_local_group(pattern->size, pattern->first_group, rank);
    cc_side shares = {.blocks = cc_alloc((size_t)group.count, sizeof(cc_block)), .block_count = group.count};

    for (int i = 0; i < group.count; i++)
        shares.blocks[i] =
            (cc_block){items_of_share(pattern, cc_peer_at(group, i)), 0, pattern->datatypes->send};
    return shares;
}

static cc_region region_of(const cc_block *block, cc_buffer_id buffer)
{
    return (cc_region){.buffer = buffer,
                       .offset = block->offset,
                       .datatype = block->datatype,
                       .elements = block->count * (size_t)block->datatype->elements,
                       .overwritten = -1};
}

static void place_inputs(cc_placement *placement)
{
    const cc_call *call = &placement->call;
    const cc_collective_contract *contract = cc_contract_of(call->collective);
    const bool in_receive_buffer = call->in_place && contract->sends.who != CC_ROOT;
    uint64_t index = 0;

    placement->inputs = (cc_regions){cc_alloc((size_t)call->send.block_count, sizeof(cc_region)), 0};
    for (int i = 0; i < call->send.block_count; i++) {
        const cc_block *block = &call->send.blocks[i];

        if (in_receive_buffer && contract->receives.per_peer)
            block = &call->receive.blocks[contract->sends.per_peer ? i : call->rank];

        cc_region region = region_of(block, in_receive_buffer ? CC_RECEIVE_BUFFER : CC_SEND_BUFFER);
        region.contributors = cc_peer_run(call->rank, 1);
        region.position = region.first_index = index;
        index += region.elements;
        placement->inputs.at[placement->inputs.count++] = region;
    }
    if (in_receive_buffer) {
        if (!contract->receives.per_peer)
            placement->buffer_bytes[CC_RECEIVE_BUFFER] = placement->buffer_bytes[CC_SEND_BUFFER];
        placement->buffer_bytes[CC_SEND_BUFFER] = 0;
    }
}

static cc_peers contributors_to(const cc_call *call, const peer_list *sources, int block)
{
    const cc_collective_contract *contract = cc_contract_of(call->collective);

    if (contract->reach == CC_MOVES)
        return cc_peer_run(contract->receives.per_peer ? peer_at(sources, block) : call->root, 1);
    if (cc_scans(call->collective))
        return cc_peer_run(0, call->rank + (contract->reach == CC_REDUCES_UP_TO_SELF));
    return sources->group;
}

static void place_outputs(cc_placement *placement, const cc_pattern *pattern)
{
    const cc_call *call = &placement->call;
    const cc_collective_contract *contract = cc_contract_of(call->collective);
    const peer_list sources = peers_of(pattern, call->rank, false);
    size_t position = 0;

    placement->outputs = (cc_regions){cc_alloc((size_t)call->receive.block_count, sizeof(cc_region)), 0};
    if (call->in_place && contract->sends.who == CC_ROOT) {
        placement->buffer_bytes[CC_RECEIVE_BUFFER] = 0;
        return;
    }
    for (int i = 0; i < call->receive.block_count && gets_output(pattern, call->rank); i++) {
        cc_region region = region_of(&call->receive.blocks[i], CC_RECEIVE_BUFFER);

        region.contributors = contributors_to(call, &sources, i);
        if (region.contributors.first == CC_NO_NEIGHBOUR) {
            position += region.elements;
            continue;
        }
        if (region.contributors.count)
            region.first_index = block_start(pattern, cc_peer_at(region.contributors, 0), call->rank, i);
        region.position = position;
        if (call->in_place && (call->op || contract->sends.per_peer))
            region.overwritten = (int64_t)placement->inputs.at[i].first_index;
        if (call->in_place && call->op && contract->sends.per_peer && pattern->scatters_to_own_block) {
            region.offset = call->receive.blocks[i].offset = call->send.blocks[call->rank].offset;
            region.overwritten = (int64_t)region.first_index;
        }
        position += region.elements;
        placement->outputs.at[placement->outputs.count++] = region;
    }
}

void cc_place(cc_placement *placement, const cc_pattern *pattern, int rank)
{
    const bool in_place = pattern->in_place && (!cc_is_rooted(pattern->collective) || rank == pattern->root);
    const size_t blocks = most_blocks(pattern, cc_contract_of(pattern->collective)->sends);
    cc_call *call = &placement->call;

    CC_ASSERT(rank >= 0 && rank < pattern->size && pattern->first_group < pattern->size);
    CC_ASSERT(!pattern->first_group || (cc_takes_intercomm(pattern->collective) && !pattern->in_place));
    *call = (cc_call){.collective = pattern->collective,
                      .form = pattern->form,
                      .type = pattern->type,
                      .op = pattern->op,
                      .rank = rank,
                      .size = pattern->size,
                      .root = pattern->root,
                      .first_group = pattern->first_group,
                      .in_place = in_place,
                      .large_count = pattern->large_count};
    if (has_shares(pattern))
        call->shares = shares_of(pattern, rank);
    placement->buffer_bytes[CC_SEND_BUFFER] = lay_out_side(pattern, rank, true, &call->send);
    placement->buffer_bytes[CC_RECEIVE_BUFFER] = lay_out_side(pattern, rank, false, &call->receive);
    placement->longest_input = blocks *
                               (pattern->count + (pattern->layout == CC_EVEN ? 0 : MOST_EXTRA_ITEMS)) *
                               cc_elements_per_item(pattern);
    place_inputs(placement);
    place_outputs(placement, pattern);
}

void cc_placement_free(cc_placement *placement)
{
    free(placement->call.send.blocks);
    free(placement->call.receive.blocks);
    free(placement->call.shares.blocks);
    free(placement->inputs.at);
    free(placement->outputs.at);
}

static double side_span(const cc_pattern *pattern, cc_role role, const cc_datatype *datatype)
{
    double extra = pattern->layout == CC_EVEN ? 0 : MOST_EXTRA_ITEMS + WIDEST_GAP;
    double elements = ((double)pattern->count + extra) * (double)cc_elements_per_item(pattern);

    if (role.who == CC_NOBODY)
        return 0;
    return (double)most_blocks(pattern, role) * elements * datatype->extent / datatype->elements;
}

double cc_pattern_span(const cc_pattern *pattern)
{
    const cc_collective_contract *contract = cc_contract_of(pattern->collective);
    double send = side_span(pattern, contract->sends, pattern->datatypes->send);
    double receive = side_span(pattern, contract->receives, pattern->datatypes->receive);

    return send > receive ? send : receive;
}

double cc_pattern_bytes(const cc_pattern *pattern)
{
    const cc_collective_contract *contract = cc_contract_of(pattern->collective);
    double both = side_span(pattern, contract->sends, pattern->datatypes->send) +
                  side_span(pattern, contract->receives, pattern->datatypes->receive);
    bool one_buffer = pattern->in_place || pattern->collective == CC_BCAST;

    return (one_buffer ? cc_pattern_span(pattern) : both) * (double)pattern->type->size;
}
