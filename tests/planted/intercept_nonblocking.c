/* intercept_nonblocking.c - offers nonblocking collectives to the active bugs; only those that have one. */
#include "requests.h"

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    call c = {.collective = BARRIER, .form = NONBLOCKING, .comm = comm};
    tracked *t = request_prepare(&c);

    return request_track(t, PMPI_Ibarrier(c.comm, request), request);
}

int MPI_Ibcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Request *request)
{
    call c = {.collective = BCAST,
              .form = NONBLOCKING,
              .recv = {.buf = buffer, .count = count, .type = datatype},
              .root = root,
              .comm = comm};
    tracked *t = request_prepare(&c);

    return request_track(t, PMPI_Ibcast(buffer, count, datatype, root, c.comm, request), request);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    call c = {.collective = ALLREDUCE,
              .form = NONBLOCKING,
              .send = {.buf = (void *)sendbuf},
              .recv = {.buf = recvbuf, .count = count, .type = datatype},
              .op = op,
              .comm = comm};
    tracked *t = request_prepare(&c);

    return request_track(t, PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, c.op, c.comm, request),
                         request);
}

int MPI_Ialltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    call c = {.collective = ALLTOALL,
              .form = NONBLOCKING,
              .send = {.buf = (void *)sendbuf, .count = sendcount, .type = sendtype},
              .recv = {.buf = recvbuf, .count = recvcount, .type = recvtype},
              .comm = comm};
    tracked *t = request_prepare(&c);

    return request_track(
        t, PMPI_Ialltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, c.comm, request),
        request);
}
