/* MPI_Ialltoallw gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs alltoallw, form nonblocking (2 of 3 tried), 16 bytes over all ranks or more, 2 ranks or
 *           more (tried up to 8), idiom backwards (7 of 16 tried), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-ialltoallw-skips-negative-extent.c -o open-mpi-ialltoallw-skips-negative-extent
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-ialltoallw-skips-negative-extent
 * Expected: on rank 0, recv[2] is 20000, and the exit status is 0
 * Observed: on rank 0, recv[2] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int send_counts[] = {2, 2};
static const int send_displs[] = {4, 12};
static const int recv_counts[] = {2, 2};
static const int recv_displs[] = {4, 12};

/* Each item lies before the last. */
static MPI_Datatype descending(MPI_Datatype item)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_resized(item, lower, -extent, &item);
    MPI_Type_commit(&item);
    return item;
}

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    float *send = calloc(4, sizeof *send);
    float *recv = calloc(4, sizeof *recv);
    memset(recv, 0xff, 4 * sizeof *recv);
    for (long i = 0; i < 4; i++)
        send[i] = input(rank, i);
    MPI_Datatype send_types[] = {descending(MPI_FLOAT), descending(MPI_FLOAT)};
    MPI_Datatype recv_types[] = {descending(MPI_FLOAT), descending(MPI_FLOAT)};
    MPI_Request request;
    MPI_Ialltoallw((char *)send, send_counts, send_displs, send_types, (char *)recv, recv_counts, recv_displs,
            recv_types, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < 2; i++) {
            const long at = b * 2 + i;
            float expected = input(b, rank * 2 + i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                        expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
