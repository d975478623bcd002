/* intercept_blocking.c - offers every blocking collective to the active bugs. */
#include "bug.h"

int MPI_Barrier(MPI_Comm comm)
{
    call c = {.collective = BARRIER, .comm = comm};

    return bugs_run(&c);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    call c = {.collective = BCAST,
              .recv = {.buf = buffer, .count = count, .type = datatype},
              .root = root,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
               MPI_Comm comm)
{
    call c = {.collective = REDUCE,
              .send = {.buf = (void *)sendbuf},
              .recv = {.buf = recvbuf, .count = count, .type = datatype},
              .op = op,
              .root = root,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    call c = {.collective = ALLREDUCE,
              .send = {.buf = (void *)sendbuf},
              .recv = {.buf = recvbuf, .count = count, .type = datatype},
              .op = op,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
               MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    call c = {.collective = GATHER,
              .send = {.buf = (void *)sendbuf, .count = sendcount, .type = sendtype},
              .recv = {.buf = recvbuf, .count = recvcount, .type = recvtype},
              .root = root,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    call c = {.collective = GATHERV,
              .send = {.buf = (void *)sendbuf, .count = sendcount, .type = sendtype},
              .recv = {.buf = recvbuf, .counts = recvcounts, .displs = displs, .type = recvtype},
              .root = root,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    call c = {.collective = SCATTER,
              .send = {.buf = (void *)sendbuf, .count = sendcount, .type = sendtype},
              .recv = {.buf = recvbuf, .count = recvcount, .type = recvtype},
              .root = root,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Scatterv(const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    call c = {.collective = SCATTERV,
              .send = {.buf = (void *)sendbuf, .counts = sendcounts, .displs = displs, .type = sendtype},
              .recv = {.buf = recvbuf, .count = recvcount, .type = recvtype},
              .root = root,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    call c = {.collective = ALLGATHER,
              .send = {.buf = (void *)sendbuf, .count = sendcount, .type = sendtype},
              .recv = {.buf = recvbuf, .count = recvcount, .type = recvtype},
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm)
{
    call c = {.collective = ALLGATHERV,
              .send = {.buf = (void *)sendbuf, .count = sendcount, .type = sendtype},
              .recv = {.buf = recvbuf, .counts = recvcounts, .displs = displs, .type = recvtype},
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                 MPI_Datatype recvtype, MPI_Comm comm)
{
    call c = {.collective = ALLTOALL,
              .send = {.buf = (void *)sendbuf, .count = sendcount, .type = sendtype},
              .recv = {.buf = recvbuf, .count = recvcount, .type = recvtype},
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                  void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
                  MPI_Comm comm)
{
    call c = {.collective = ALLTOALLV,
              .send = {.buf = (void *)sendbuf, .counts = sendcounts, .displs = sdispls, .type = sendtype},
              .recv = {.buf = recvbuf, .counts = recvcounts, .displs = rdispls, .type = recvtype},
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Alltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const int rdispls[],
                  const MPI_Datatype recvtypes[], MPI_Comm comm)
{
    call c = {.collective = ALLTOALLW,
              .send = {.buf = (void *)sendbuf, .counts = sendcounts, .displs = sdispls, .types = sendtypes},
              .recv = {.buf = recvbuf, .counts = recvcounts, .displs = rdispls, .types = recvtypes},
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Reduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype,
                       MPI_Op op, MPI_Comm comm)
{
    call c = {.collective = REDUCE_SCATTER,
              .send = {.buf = (void *)sendbuf},
              .recv = {.buf = recvbuf, .counts = recvcounts, .type = datatype},
              .op = op,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype,
                             MPI_Op op, MPI_Comm comm)
{
    call c = {.collective = REDUCE_SCATTER_BLOCK,
              .send = {.buf = (void *)sendbuf},
              .recv = {.buf = recvbuf, .count = recvcount, .type = datatype},
              .op = op,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Scan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    call c = {.collective = SCAN,
              .send = {.buf = (void *)sendbuf},
              .recv = {.buf = recvbuf, .count = count, .type = datatype},
              .op = op,
              .comm = comm};

    return bugs_run(&c);
}

int MPI_Exscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    call c = {.collective = EXSCAN,
              .send = {.buf = (void *)sendbuf},
              .recv = {.buf = recvbuf, .count = count, .type = datatype},
              .op = op,
              .comm = comm};

    return bugs_run(&c);
}
