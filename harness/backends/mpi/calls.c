#include "harness/backends/mpi/calls.h"

#include "harness/backends/mpi/datatypes.h"
#include "harness/backends/mpi/functions.h"
#include "harness/backends/mpi/signatures.h"
#include "harness/worker/preloads.h"
#include "support/memory.h"

#include <ctype.h>
#include <stdlib.h>

static cc_mpi_side translate_side(const cc_call *call, const cc_side *side, void *buffer)
{
    const cc_collective_contract *contract = cc_contract_of(call->collective);
    const cc_block *first = side->block_count ? side->blocks : &side->no_neighbour;
    cc_mpi_side out = {.buffer = buffer, .type = MPI_DATATYPE_NULL};

    if (!first->datatype)
        return out;
    out.count = (MPI_Count)first->count;
    out.type = cc_mpi_datatype(call->type, first->datatype);
    if (!contract->variable)
        return out;
    out.blocks = side->block_count;
    out.counts = cc_alloc((size_t)out.blocks + 1, sizeof *out.counts);
    out.displacements = cc_alloc((size_t)out.blocks + 1, sizeof *out.displacements);
    out.types = cc_alloc((size_t)out.blocks + 1, sizeof(MPI_Datatype));
    out.types[0] = out.type; /* so that there is one to tell the call by, even with no neighbour */
    for (int i = 0; i < out.blocks; i++) {
        const cc_block *block = &side->blocks[i];
        const ptrdiff_t unit =
            contract->typed_blocks ? 1 : block->datatype->extent * (ptrdiff_t)call->type->size;

        out.counts[i] = (MPI_Count)block->count;
        out.displacements[i] = block->offset / unit;
        out.types[i] = cc_mpi_datatype(call->type, block->datatype);
    }
    return out;
}

/* On an intercommunicator, the other group names the root by its rank in its own group. */
static int root_argument(const cc_call *call)
{
    const bool in_second = call->rank >= call->first_group, root_in_second = call->root >= call->first_group;

    if (!call->first_group)
        return call->root;
    if (in_second == root_in_second)
        return call->rank == call->root ? MPI_ROOT : MPI_PROC_NULL;
    return call->root - (root_in_second ? call->first_group : 0);
}

void cc_mpi_call_init(cc_mpi_call *arguments, const cc_call *call, void *send, void *receive, MPI_Comm comm)
{
    static const cc_side ignored = {0};
    void *const in_place = MPI_IN_PLACE; // NOLINT(performance-no-int-to-ptr): MPI's constant
    const bool keeps_own_block = call->in_place && cc_contract_of(call->collective)->sends.who == CC_ROOT;
    const bool sends_from_output = call->in_place && !keeps_own_block;

    *arguments =
        (cc_mpi_call){.collective = call->collective,
                      .form = call->form,
                      .send = translate_side(call, sends_from_output && !call->op ? &ignored : &call->send,
                                             sends_from_output ? in_place : send),
                      .receive = translate_side(call, keeps_own_block ? &ignored : &call->receive,
                                                keeps_own_block ? in_place : receive),
                      .shares = translate_side(call, &call->shares, NULL),
                      .large_count = call->large_count,
                      .only_receives = call->collective == CC_BCAST && call->rank != call->root,
                      .op = call->op ? cc_mpi_op(call->op, call->type, call->second_op_handle) : MPI_OP_NULL,
                      .root = root_argument(call),
                      .comm = comm};
}

/* The side that a signature's small letters stand for, or its capitals. */
static cc_mpi_side *side_for(cc_mpi_call *a, bool is_capital)
{
    return is_capital || a->only_receives ? &a->receive : &a->send;
}

static cc_mpi_side *counted_side(cc_mpi_call *a, bool is_capital)
{
    return a->shares.type != MPI_DATATYPE_NULL ? &a->shares : side_for(a, is_capital);
}

void cc_mpi_call_finish(cc_mpi_call *arguments)
{
    for (int i = 0; i < 2 && !arguments->large_count; i++) {
        const cc_mpi_side *side = counted_side(arguments, i);
        cc_mpi_ints *ints = &arguments->ints[i];

        ints->count = (int)side->count;
        if (!side->blocks)
            continue;
        ints->counts = cc_alloc((size_t)side->blocks, sizeof(int));
        ints->displacements = cc_alloc((size_t)side->blocks, sizeof(int));
        for (int block = 0; block < side->blocks; block++) {
            ints->counts[block] = (int)side->counts[block];
            ints->displacements[block] = (int)side->displacements[block];
        }
    }
}

static void free_side(cc_mpi_side *side)
{
    free(side->counts);
    free(side->displacements);
    free(side->types);
}

void cc_mpi_call_free(cc_mpi_call *arguments)
{
    free_side(&arguments->send);
    free_side(&arguments->receive);
    free_side(&arguments->shares);
    for (size_t i = 0; i < CC_COUNT_OF(arguments->ints); i++) {
        free(arguments->ints[i].counts);
        free(arguments->ints[i].displacements);
    }
}

/* Where the value of a parameter is. An array with nothing to read is passed as it is, whatever its type. */
static void *argument_for(cc_mpi_call *a, char letter)
{
    const bool is_capital = isupper((unsigned char)letter);
    cc_mpi_side *side = side_for(a, is_capital), *counted = counted_side(a, is_capital);
    cc_mpi_ints *ints = &a->ints[is_capital];

    switch (letter) {
    case 'r':
        return &a->receive.buffer;
    case 's':
        return &side->buffer;
    case 'c':
    case 'C':
        return a->large_count ? (void *)&counted->count : &ints->count;
    case 'v':
    case 'V':
        return ints->counts ? (void *)&ints->counts : &counted->counts;
    case 'd':
    case 'D':
        return ints->displacements && a->collective != CC_NEIGHBOR_ALLTOALLW ? (void *)&ints->displacements
                                                                             : &side->displacements;
    case 't':
    case 'T':
        return &side->type;
    case 'w':
    case 'W':
        return &side->types;
    case 'o':
        return &a->op;
    case 'R':
        return &a->root;
    default:
        return &a->comm;
    }
}

int cc_mpi_call_make(cc_mpi_call *arguments, MPI_Request *request)
{
    void *values[CC_MOST_PARAMETERS], **next = values;
    MPI_Info info = MPI_INFO_NULL;

    for (const char *letter = cc_mpi_signature(arguments->collective); *letter; letter++)
        *next++ = argument_for(arguments, *letter);
    if (arguments->form == CC_PERSISTENT)
        *next++ = &info;
    *next = &request;
    return cc_mpi_call_function(arguments->collective, arguments->form, arguments->large_count, values);
}
