/* A blocking plugin over the native communicator, which leans on every promise about the buffers.
 * PLUGIN_FAULT can be "short", which drops the last element, or "version". */
#include <collcheck/plugin.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int has_fault(const char *name)
{
    const char *chosen = getenv("PLUGIN_FAULT");

    return chosen && strcmp(chosen, name) == 0;
}

static int open_comm(collcheck_comm *comm)
{
    comm->data = malloc(sizeof(MPI_Comm));
    return comm->data && MPI_Comm_dup(*(const MPI_Comm *)comm->native, comm->data) == MPI_SUCCESS
               ? COLLCHECK_DONE
               : COLLCHECK_FAILED;
}

static void close_comm(collcheck_comm *comm, int aborted)
{
    if (!aborted)
        MPI_Comm_free(comm->data);
    free(comm->data);
}

static int is(const collcheck_call *call, const char *collective)
{
    return strcmp(call->collective, collective) == 0;
}

static int start(collcheck_call *call)
{
    MPI_Comm comm = *(MPI_Comm *)call->comm->data;
    const int count = (int)call->count - (call->count && has_fault("short"));
    const size_t blocks =
        is(call, "scatter") || is(call, "reduce_scatter_block") ? (size_t)call->comm->size : 1;
    void *copy = calloc(blocks * call->count + 1, sizeof(int));
    int code;

    if (copy && call->send)
        memcpy(copy, call->send, blocks * call->count * sizeof(int));
    if (is(call, "bcast"))
        code = MPI_Bcast(call->receive, count, MPI_INT, call->root, comm);
    else if (is(call, "gather"))
        code = MPI_Gather(copy, count, MPI_INT, call->receive, count, MPI_INT, call->root, comm);
    else if (is(call, "scatter"))
        code = MPI_Scatter(copy, count, MPI_INT, call->receive, count, MPI_INT, call->root, comm);
    else if (is(call, "allgather"))
        code = MPI_Allgather(copy, count, MPI_INT, call->receive, count, MPI_INT, comm);
    else
        code = MPI_Reduce_scatter_block(copy, call->receive, count, MPI_INT, MPI_SUM, comm);
    free(copy);
    return code == MPI_SUCCESS ? COLLCHECK_DONE : COLLCHECK_FAILED;
}

const collcheck_plugin *collcheck_plugin_entry(void)
{
    static collcheck_plugin plugin = {COLLCHECK_PLUGIN_VERSION,
                                      "native",
                                      "bcast, gather, scatter, allgather, reduce_scatter_block",
                                      "i32",
                                      "sum",
                                      .start = start,
                                      .comm_open = open_comm,
                                      .comm_close = close_comm};

    plugin.version += has_fault("version");
    return &plugin;
}
