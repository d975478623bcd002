#include "harness/backends/mpi/traffic.h"

#include "support/memory.h"

#include <limits.h>
#include <stdlib.h>

enum { GIBIBYTE = 1 << 30 };

struct cc_traffic {
    int count, done;
    MPI_Request requests[];
};

static MPI_Datatype type_of_bytes(size_t bytes)
{
    const int lengths[] = {(int)(bytes / GIBIBYTE), (int)(bytes % GIBIBYTE)};
    const MPI_Aint places[] = {0, (MPI_Aint)(bytes - bytes % GIBIBYTE)};
    MPI_Datatype parts[] = {MPI_BYTE, MPI_BYTE}, whole;

    MPI_Type_contiguous(GIBIBYTE, MPI_BYTE, &parts[0]);
    MPI_Type_create_struct(2, lengths, places, parts, &whole);
    MPI_Type_free(&parts[0]);
    MPI_Type_commit(&whole);
    return whole;
}

static int start(MPI_Comm comm, const cc_transfer *t, MPI_Request *request)
{
    const bool huge = t->bytes > INT_MAX;
    const int count = huge ? 1 : (int)t->bytes;
    MPI_Datatype type = huge ? type_of_bytes(t->bytes) : MPI_BYTE;
    const int code = t->sends ? MPI_Issend(t->data, count, type, t->peer, t->tag, comm, request)
                              : MPI_Irecv(t->data, count, type, t->peer, t->tag, comm, request);

    if (huge)
        MPI_Type_free(&type);
    return code;
}

int cc_mpi_traffic_start(MPI_Comm comm, const cc_transfer *transfers, int count, cc_traffic **started)
{
    cc_traffic *traffic = cc_alloc(1, sizeof *traffic + (size_t)count * sizeof(MPI_Request));
    int code = MPI_SUCCESS;

    for (; code == MPI_SUCCESS && traffic->count < count; traffic->count++)
        code = start(comm, &transfers[traffic->count], &traffic->requests[traffic->count]);
    if (code == MPI_SUCCESS)
        *started = traffic;
    else
        free(traffic);
    return code;
}

int cc_mpi_traffic_test(cc_traffic *traffic, bool *complete)
{
    int code = MPI_SUCCESS;

    /* One at a time, so that an error is the request's own and not MPI_ERR_IN_STATUS. */
    for (int flag = 1; code == MPI_SUCCESS && flag && traffic->done < traffic->count; traffic->done += flag)
        code = MPI_Test(&traffic->requests[traffic->done], &flag, MPI_STATUS_IGNORE);
    *complete = code == MPI_SUCCESS && traffic->done == traffic->count;
    if (*complete || code != MPI_SUCCESS)
        free(traffic);
    return code;
}
