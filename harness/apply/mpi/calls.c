/* From MPI's arguments to what a plan needs. */
#include "harness/apply/mpi/module.h"

#include "harness/backends/mpi/handles.h"
#include "harness/backends/mpi/signatures.h"

/* Handles are ints in some libraries, and pointers in others. */
typedef union {
    void *pointer;
    int narrow;
    int64_t wide;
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

/* NULL if we do not know its arithmetic. */
static const cc_type *type_of(MPI_Datatype handle)
{
    MPI_Aint lower_bound, extent = 0;

    for (size_t i = 0; i < cc_types.count; i++) {
        const cc_type *type = cc_type_at(i);

        if ((type->is_fortran ? cc_mpi_fortran_type(type) : cc_mpi_predefined_type(type)) != handle)
            continue;
        PMPI_Type_get_extent(handle, &lower_bound, &extent);
        return type->size == (size_t)extent ? type : NULL;
    }
    return NULL;
}

/* MPI_Count and MPI_Aint both have 64 bits. */
static int64_t number_at(const void *numbers, bool is_large, int index)
{
    return is_large ? ((const int64_t *)numbers)[index] : ((const int *)numbers)[index];
}

static int64_t count_of(const cc_program_side *side, int block)
{
    return side->counts ? number_at(side->counts, side->is_large, block) : side->count;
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
    for (int rank = 0; call->input.counts && rank < call->size; rank++)
        if ((call->input.count = count_of(&call->input, rank)) != count_of(&call->input, 0))
            return false;
    call->input.counts = NULL;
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

char *cc_block_address(const cc_program_side *side, int block)
{
    const int64_t items =
        side->displacements ? number_at(side->displacements, side->is_large, block) : block * side->count;
    MPI_Aint lower_bound, extent = 0;

    PMPI_Type_get_extent(side->type, &lower_bound, &extent);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): MPI_BOTTOM makes addresses of numbers
    return (char *)((uintptr_t)side->buffer + (uintptr_t)items * (uintptr_t)extent);
}

static bool has_type(const cc_program_side *side)
{
    return side->type && side->type != MPI_DATATYPE_NULL;
}

static bool is_valid(const cc_program_side *side)
{
    return !side->blocks || (side->count > 0 && has_type(side));
}

uint64_t cc_bytes_of_block(const cc_program_call *call, const cc_program_side *side, int block)
{
    MPI_Count size = 0;

    if (call->op)
        return call->elements * call->type->size;
    if (count_of(side, block) <= 0 || !has_type(side))
        return 0;
    PMPI_Type_size_x(side->type, &size);
    return (uint64_t)size * (uint64_t)count_of(side, block);
}

/* Whether a plan can make it is known only once the ranks have shared their counts. */
static bool read_alltoallv(cc_program_call *call)
{
    if (call->input.buffer == MPI_IN_PLACE)
        call->input = call->output;
    call->type = cc_type_named("byte");
    return call->input.counts && call->input.displacements && call->output.counts &&
           call->output.displacements;
}

static bool read_move(cc_program_call *call)
{
    cc_program_side *input = &call->input, *output = &call->output;

    if (call->collective == CC_BCAST)
        *output =
            (cc_program_side){input->buffer, call->rank != call->root, input->count, .type = input->type};
    if (output->buffer == MPI_IN_PLACE)
        output->blocks = 0;
    call->overlaps = input->blocks && input->buffer == MPI_IN_PLACE;
    if (!is_valid(output) || (call->overlaps ? !output->blocks : !is_valid(input)) ||
        input->blocks + output->blocks == 0)
        return false;
    if (call->overlaps)
        *input = (cc_program_side){cc_block_address(output, input->blocks == 1 ? call->rank : 0),
                                   input->blocks, output->count, .type = output->type};
    call->type = cc_type_named("byte");
    call->elements = cc_bytes_of_block(call, input->blocks ? input : output, 0);
    return call->elements && (!output->blocks || cc_bytes_of_block(call, output, 0) == call->elements);
}

static int blocks_of(cc_role role, const cc_program_call *call)
{
    return !cc_takes_part(role.who, call->rank, call->root) ? 0 : role.per_peer ? call->size : 1;
}

/* `letters` are the side's buffer, count, type, counts and displacements. */
static cc_program_side read_side(cc_collective collective, void *const *arguments, const char *letters,
                                 bool is_large, int blocks)
{
    const argument count = argument_of(collective, arguments, letters[1]);

    return (cc_program_side){argument_of(collective, arguments, letters[0]).pointer,
                             blocks,
                             is_large ? count.wide : count.narrow,
                             argument_of(collective, arguments, letters[2]).type,
                             argument_of(collective, arguments, letters[3]).pointer,
                             argument_of(collective, arguments, letters[4]).pointer,
                             is_large};
}

bool cc_read_program_call(cc_collective collective, void *const *arguments, bool is_large,
                          cc_program_call *call)
{
    const cc_collective_contract *contract = cc_contract_of(collective);

    *call = (cc_program_call){.collective = cc_scheduled_as(collective),
                              .comm = cc_comm_of_call(collective, arguments),
                              .root = argument_of(collective, arguments, 'R').narrow};
    PMPI_Comm_rank(call->comm, &call->rank);
    PMPI_Comm_size(call->comm, &call->size);
    call->input = read_side(collective, arguments, "sctvd", is_large, blocks_of(contract->sends, call));
    call->output = read_side(collective, arguments, "rCTVD", is_large, blocks_of(contract->receives, call));
    if (collective == CC_ALLTOALLV)
        return read_alltoallv(call);
    return (cc_reduces(collective) ? read_reduction(call, collective, arguments) : read_move(call)) &&
           call->elements <= CC_MOST_BLOCK_BYTES / call->type->size;
}

bool cc_is_dense(const cc_program_side *side)
{
    MPI_Aint lower_bound, extent = 0;
    MPI_Count size = 0;

    if (!has_type(side))
        return false;
    PMPI_Type_get_extent(side->type, &lower_bound, &extent);
    PMPI_Type_size_x(side->type, &size);
    /* A derived type can be without holes, and still have its elements in another order. */
    return is_named(side->type) && extent == size;
}

/* MPICH refuses to pack from MPI_BOTTOM, so the type is moved to start at its first byte. */
static int pack_block(const cc_program_call *call, const cc_program_side *side, int block, char *packed,
                      bool packs)
{
    const int bytes = (int)cc_bytes_of_block(call, side, block);
    MPI_Aint first = 0, extent;
    MPI_Datatype moved;

    PMPI_Type_get_true_extent(side->type, &first, &extent);

    int code = PMPI_Type_create_hindexed_block(1, (int)count_of(side, block), &(MPI_Aint){-first}, side->type,
                                               &moved);
    if (code != MPI_SUCCESS)
        return code;

    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    char *own = (char *)((uintptr_t)cc_block_address(side, block) + (uintptr_t)first);
    if ((code = PMPI_Type_commit(&moved)) == MPI_SUCCESS)
        code = packs ? PMPI_Pack(own, 1, moved, packed, bytes, &(int){0}, call->comm)
                     : PMPI_Unpack(packed, bytes, &(int){0}, own, 1, moved, call->comm);
    PMPI_Type_free(&moved);
    return code;
}

/* The holes of a pair belong to the program. A message to itself copies all but those. */
static int copy_pairs(const cc_program_call *call, const cc_program_side *side, int block, char *copy,
                      bool packs)
{
    char *own = cc_block_address(side, block);

    return PMPI_Sendrecv(packs ? own : copy, (int)side->count, side->type, call->rank, 0, packs ? copy : own,
                         (int)side->count, side->type, call->rank, 0, call->private_comm, MPI_STATUS_IGNORE);
}

int cc_convert_side(const cc_program_call *call, const cc_program_side *side, char *packed, bool packs)
{
    int code = MPI_SUCCESS;

    for (int block = 0; code == MPI_SUCCESS && block < side->blocks; block++) {
        const size_t bytes = cc_bytes_of_block(call, side, block);

        if (bytes && packs && cc_is_dense(side))
            memcpy(packed, cc_block_address(side, block), bytes);
        else if (bytes)
            code = (call->op ? copy_pairs : pack_block)(call, side, block, packed, packs);
        packed += bytes;
    }
    return code;
}
