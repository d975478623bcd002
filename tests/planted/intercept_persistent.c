/* intercept_persistent.c - offers persistent collectives to the active bugs; only those that have one. */
#include "requests.h"

/* Open MPI 4 has these calls as an extension. */
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Bcast_init MPIX_Bcast_init
#define PMPI_Bcast_init PMPIX_Bcast_init
#define MPI_Allreduce_init MPIX_Allreduce_init
#define PMPI_Allreduce_init PMPIX_Allreduce_init
#endif

int MPI_Bcast_init(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Info info,
                   MPI_Request *request)
{
    call c = {.collective = BCAST,
              .form = PERSISTENT,
              .recv = {.buf = buffer, .count = count, .type = datatype},
              .root = root,
              .comm = comm};
    tracked *t = request_prepare(&c);

    return request_track(t, PMPI_Bcast_init(buffer, count, datatype, root, c.comm, info, request), request);
}

int MPI_Allreduce_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                       MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    call c = {.collective = ALLREDUCE,
              .form = PERSISTENT,
              .send = {.buf = (void *)sendbuf},
              .recv = {.buf = recvbuf, .count = count, .type = datatype},
              .op = op,
              .comm = comm};
    tracked *t = request_prepare(&c);

    return request_track(
        t, PMPI_Allreduce_init(sendbuf, recvbuf, count, datatype, c.op, c.comm, info, request), request);
}
