/* From MPI's arguments to what a plan needs. */
#include "harness/apply/mpi/module.h"

#include "harness/backends/mpi/handles.h"
#include "harness/backends/mpi/signatures.h"

#include <ctype.h>
#include <limits.h>

/* Handles are ints in some libraries, and pointers in others. */
typedef union {
    void *pointer;
    int narrow;
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Op op;
} argument;

/* By a letter of signatures.h. All zero if the function has no such argument. */
static argument argument_of(cc_collective collective, void *const *arguments, char letter)
{
    const char *letters = cc_mpi_signature(collective), *found = strchr(letters, letter);

    return (argument){found ? arguments[found - letters] : NULL};
}

MPI_Comm cc_comm_of_call(cc_collective collective, void *const *arguments)
{
    return argument_of(collective, arguments, 'M').comm;
}

static bool is_named(MPI_Datatype type)
{
    int counts[3], combiner = MPI_COMBINER_DUP;

#if MPI_VERSION >= 4 && defined MPICH
    /* The other function refuses a type that was made with large counts. */
    MPI_Count large[4];

    (void)counts;
    PMPI_Type_get_envelope_c(type, &large[0], &large[1], &large[2], &large[3], &combiner);
#else
    PMPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &combiner);
#endif
    return combiner == MPI_COMBINER_NAMED;
}

/* NULL if we do not know its arithmetic. Fortran's types have MPI's names in our table. */
static const cc_type *type_of(MPI_Datatype handle)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    MPI_Aint lower_bound, extent = 0;
    int length = 0;

    for (size_t i = 0; i < cc_types.count; i++)
        if (cc_mpi_predefined_type(cc_type_at(i)) == handle)
            return cc_type_at(i);
    if (!is_named(handle))
        return NULL;
    PMPI_Type_get_name(handle, name, &length);
    PMPI_Type_get_extent(handle, &lower_bound, &extent);
    for (int i = 0; i < length; i++)
        name[i] = (char)tolower((unsigned char)name[i]);

    const int row = cc_starts_with(name, "mpi_") ? cc_table_index(&cc_types, name + strlen("mpi_")) : -1;
    return row >= 0 && cc_type_at((size_t)row)->size == (size_t)extent ? cc_type_at((size_t)row) : NULL;
}

static const cc_op *op_of(MPI_Op handle, const cc_type *type)
{
    for (size_t i = 0; type && handle != MPI_OP_NULL && i < cc_ops.count; i++) {
        const cc_op *op = cc_op_at(i);

        if (!op->user_defined && cc_mpi_predefined_op(op->arithmetic) == handle)
            return cc_op_applies(op, type) ? op : NULL;
    }
    return NULL;
}

static bool read_reduction(cc_program_call *call, cc_collective collective, void *const *arguments)
{
    const int *counts = argument_of(collective, arguments, 'v').pointer;

    for (int rank = 0; counts && rank < call->size; rank++)
        if ((call->input.count = counts[rank]) != counts[0])
            return false;
    call->output.count = call->input.count;
    call->output.type = call->input.type;
    call->overlaps = call->input.buffer == MPI_IN_PLACE;
    if (call->overlaps)
        call->input.buffer = call->output.buffer;
    if (call->input.count <= 0 || !call->input.type || call->input.type == MPI_DATATYPE_NULL)
        return false;
    call->elements = (uint64_t)call->input.count;
    call->type = type_of(call->input.type);
    call->op = op_of(argument_of(collective, arguments, 'o').op, call->type);
    return call->op;
}

static char *block_at(const cc_program_side *side, int block)
{
    MPI_Aint lower_bound, extent = 0;

    PMPI_Type_get_extent(side->type, &lower_bound, &extent);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): MPI_BOTTOM makes addresses of numbers
    return (char *)((uintptr_t)side->buffer + (uintptr_t)block * (uintptr_t)side->count * (uintptr_t)extent);
}

static bool is_valid(const cc_program_side *side)
{
    return !side->blocks || (side->count > 0 && side->type && side->type != MPI_DATATYPE_NULL);
}

static uint64_t block_bytes_of(const cc_program_side *side)
{
    MPI_Count size = 0;

    PMPI_Type_size_x(side->type, &size);
    return (uint64_t)size * (uint64_t)side->count;
}

static bool read_move(cc_program_call *call)
{
    cc_program_side *input = &call->input, *output = &call->output;

    if (call->collective == CC_BCAST)
        *output = (cc_program_side){input->buffer, call->rank != call->root, input->count, input->type};
    if (output->buffer == MPI_IN_PLACE)
        output->blocks = 0;
    call->overlaps = input->blocks && input->buffer == MPI_IN_PLACE;
    if (!is_valid(output) || (call->overlaps ? !output->blocks : !is_valid(input)) ||
        input->blocks + output->blocks == 0)
        return false;
    if (call->overlaps)
        *input = (cc_program_side){block_at(output, input->blocks == 1 ? call->rank : 0), input->blocks,
                                   output->count, output->type};
    call->type = cc_type_named("byte");
    call->elements = block_bytes_of(input->blocks ? input : output);
    return call->elements && (!output->blocks || block_bytes_of(output) == call->elements);
}

static int blocks_of(cc_role role, const cc_program_call *call)
{
    return !cc_takes_part(role.who, call->rank, call->root) ? 0 : role.per_peer ? call->size : 1;
}

bool cc_read_program_call(cc_collective collective, void *const *arguments, cc_program_call *call)
{
    const cc_collective_contract *contract = cc_contract_of(collective);

    *call = (cc_program_call){.collective = cc_scheduled_as(collective),
                              .comm = cc_comm_of_call(collective, arguments),
                              .root = argument_of(collective, arguments, 'R').narrow};
    PMPI_Comm_rank(call->comm, &call->rank);
    PMPI_Comm_size(call->comm, &call->size);
    call->input = (cc_program_side){
        argument_of(collective, arguments, 's').pointer, blocks_of(contract->sends, call),
        argument_of(collective, arguments, 'c').narrow, argument_of(collective, arguments, 't').type};
    call->output = (cc_program_side){
        argument_of(collective, arguments, 'r').pointer, blocks_of(contract->receives, call),
        argument_of(collective, arguments, 'C').narrow, argument_of(collective, arguments, 'T').type};

    /* MPI counts the bytes of a message, and of a packed block, in an int. Padding may double them. */
    return (cc_reduces(collective) ? read_reduction(call, collective, arguments) : read_move(call)) &&
           call->elements * call->type->size <= INT_MAX - (1 << 24);
}

bool cc_is_dense(const cc_program_call *call, const cc_program_side *side)
{
    MPI_Aint lower_bound, extent = 0;

    if (call->op)
        return true;
    PMPI_Type_get_extent(side->type, &lower_bound, &extent);
    /* A derived type can be without holes, and still have its elements in another order. */
    return is_named(side->type) && (uint64_t)extent * (uint64_t)side->count == call->elements;
}

/* MPICH refuses to pack from MPI_BOTTOM, so the type is moved to start at its first byte. */
static int convert(const cc_program_call *call, const cc_program_side *side, char *packed, size_t block_bytes,
                   bool packs)
{
    MPI_Aint first = 0, extent;
    MPI_Datatype moved;

    PMPI_Type_get_true_extent(side->type, &first, &extent);

    int code = PMPI_Type_create_hindexed_block(1, side->count, &(MPI_Aint){-first}, side->type, &moved);
    if (code != MPI_SUCCESS)
        return code;
    code = PMPI_Type_commit(&moved);
    for (int block = 0; code == MPI_SUCCESS && block < side->blocks; block++, packed += block_bytes) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        char *own = (char *)((uintptr_t)block_at(side, block) + (uintptr_t)first);

        code = packs ? PMPI_Pack(own, 1, moved, packed, (int)block_bytes, &(int){0}, call->comm)
                     : PMPI_Unpack(packed, (int)block_bytes, &(int){0}, own, 1, moved, call->comm);
    }
    PMPI_Type_free(&moved);
    return code;
}

int cc_pack_side(const cc_program_call *call, const cc_program_side *side, char *packed, size_t block_bytes)
{
    if (!cc_is_dense(call, side))
        return convert(call, side, packed, block_bytes, true);
    memcpy(packed, side->buffer, (size_t)side->blocks * block_bytes);
    return MPI_SUCCESS;
}

int cc_unpack_side(const cc_program_call *call, const cc_program_side *side, const char *packed,
                   size_t block_bytes)
{
    return convert(call, side, (char *)packed, block_bytes, false);
}
