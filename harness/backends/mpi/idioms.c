#include "harness/backends/mpi/idioms.h"

#include "harness/backends/mpi/datatypes.h"
#include "harness/backends/mpi/interface.h"
#include "harness/backends/mpi/signatures.h"
#include "harness/worker/current_function.h"
#include "support/memory.h"

#include <stdlib.h>

static bool is_in_place(const cc_mpi_side *side)
{
    return side->buffer == MPI_IN_PLACE; // NOLINT(performance-no-int-to-ptr): MPI's constant
}

static void pass_null(const cc_call *call, cc_mpi_call *arguments)
{
    if (!is_in_place(&arguments->send) && cc_mpi_may_pass_null(call, true))
        arguments->send.buffer = NULL;
    if (!is_in_place(&arguments->receive) && cc_mpi_may_pass_null(call, false))
        arguments->receive.buffer = NULL;
}

/* No process has memory so low. */
static void *wild_pointer(void)
{
    return (void *)0xbad0; // NOLINT(performance-no-int-to-ptr)
}

/* The count is invalid, or large enough to change the choice of algorithm. The type is a real one, since
 * tools commonly ask for the size of any type that is not null. */
static void fill_with_junk(cc_mpi_side *side, uint32_t variant)
{
    *side = (cc_mpi_side){.buffer = is_in_place(side) ? side->buffer : wild_pointer(),
                          .count = variant % 2 ? -1 : 1 << 24,
                          .type = MPI_LONG_DOUBLE,
                          .counts = wild_pointer(),
                          .displacements = wild_pointer(),
                          .types = wild_pointer()};
}

static void pass_junk(const cc_call *call, cc_mpi_call *arguments)
{
    if (arguments->send.type == MPI_DATATYPE_NULL)
        fill_with_junk(&arguments->send, call->variant);
    if (arguments->receive.type == MPI_DATATYPE_NULL || cc_mpi_ignores_receive_buffer(call))
        fill_with_junk(&arguments->receive, call->variant);
}

static int pack(const cc_mpi_idiom *idiom, int room, int *bytes)
{
    const cc_mpi_side *data = &idiom->usual.send;

    *bytes = 0;
    return MPI_Pack(data->buffer, (int)data->count, data->type, idiom->packed, room, bytes,
                    idiom->usual.comm);
}

/* MPI_Pack_size gives only an upper bound, so the count is known once something has been packed. */
static int pass_packed(cc_mpi_idiom *idiom, cc_mpi_side *send)
{
    int room = 0, bytes = 0;

    if (send->type == MPI_DATATYPE_NULL)
        return MPI_SUCCESS;

    int code = MPI_Pack_size((int)send->count, send->type, idiom->usual.comm, &room);
    if (code != MPI_SUCCESS)
        return code;
    send->buffer = idiom->packed = cc_alloc((size_t)room + 1, 1);
    send->type = MPI_PACKED;
    code = pack(idiom, room, &bytes);
    send->count = bytes;
    return code;
}

int cc_mpi_idiom_begin(cc_mpi_idiom *idiom, const cc_call *call, cc_mpi_call *arguments)
{
    int code = MPI_SUCCESS;

    *idiom = (cc_mpi_idiom){.idiom = (cc_idiom)call->idiom,
                            .usual = *arguments,
                            .op = MPI_OP_NULL,
                            .comm = MPI_COMM_NULL,
                            .receive = MPI_REQUEST_NULL};
    cc_mpi_retype(call, arguments, &idiom->types);
    if (idiom->idiom == CC_NULL_BUFFERS) {
        pass_null(call, arguments);
    } else if (idiom->idiom == CC_PACKED_DATA) {
        code = pass_packed(idiom, &arguments->send);
    } else if (idiom->idiom == CC_FREED_TYPES && call->op) {
        arguments->op = idiom->op = cc_mpi_new_user_op(call->op);
    } else if (idiom->idiom == CC_FREED_COMM) {
        code = CC_NAMED_CALL(MPI_Comm_dup, arguments->comm, &idiom->comm);
        arguments->comm = idiom->comm = code == MPI_SUCCESS ? idiom->comm : MPI_COMM_NULL;
    } else if (idiom->idiom == CC_PENDING_RECEIVE) {
        code = MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, arguments->comm, &idiom->receive);
    }
    idiom->handles = cc_mpi_handles_of(arguments);
    if (idiom->idiom == CC_IGNORED_JUNK)
        pass_junk(call, arguments);
    return code;
}

int cc_mpi_idiom_before_post(const cc_mpi_idiom *idiom, const cc_mpi_call *arguments)
{
    int bytes;

    return idiom->packed ? pack(idiom, (int)arguments->send.count, &bytes) : MPI_SUCCESS;
}

/* New types take the place of the freed ones, so that a library that still uses those goes wrong. */
static int replace_handles(cc_mpi_idiom *idiom)
{
    const size_t count = idiom->types.count;

    cc_mpi_types_free(&idiom->types);
    for (size_t i = 0; i < count; i++) {
        MPI_Datatype decoy = MPI_DATATYPE_NULL;

        MPI_Type_vector(3, 1, 7, MPI_SHORT, &decoy);
        cc_mpi_types_add(&idiom->types, decoy);
    }
    return idiom->op == MPI_OP_NULL ? MPI_SUCCESS : MPI_Op_free(&idiom->op);
}

int cc_mpi_idiom_after_post(cc_mpi_idiom *idiom)
{
    if (idiom->idiom == CC_FREED_COMM)
        return MPI_Comm_free(&idiom->comm);
    return idiom->idiom == CC_FREED_TYPES ? replace_handles(idiom) : MPI_SUCCESS;
}

/* A call whose message it took has hung or gone wrong by now. Not every transport can cancel a receive. */
static void complete_receive(cc_mpi_idiom *idiom)
{
    int rank = 0, is_done = 0;

    if (MPI_Test(&idiom->receive, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS || is_done)
        return;
    MPI_Comm_rank(idiom->usual.comm, &rank);
    CC_NAMED_CALL(MPI_Send, NULL, 0, MPI_BYTE, rank, 0, idiom->usual.comm);
    CC_NAMED_CALL(MPI_Wait, &idiom->receive, MPI_STATUS_IGNORE);
}

/* A communicator that is left was never posted on. Freeing it is collective, so it stays. */
void cc_mpi_idiom_end(cc_mpi_idiom *idiom, cc_mpi_call *arguments)
{
    if (idiom->receive != MPI_REQUEST_NULL)
        complete_receive(idiom);
    if (idiom->types.count)
        cc_mpi_clear_alias();
    cc_mpi_types_free(&idiom->types);
    if (idiom->op != MPI_OP_NULL)
        MPI_Op_free(&idiom->op);
    free(idiom->packed);
    arguments->send = idiom->usual.send;
    arguments->receive = idiom->usual.receive;
}
