/* MPI_Allgather_init gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs allgather, form persistent, shape contiguous (2 of 9 tried), communicator split (4 of 7
 *           tried), 3 ranks (tried up to 6), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-restarted-allgather-frees-derived-type.c -o mpich-restarted-allgather-frees-derived-type
 * Run:      /usr/bin/mpiexec.mpich -n 3 ./mpich-restarted-allgather-frees-derived-type
 * Expected: on rank 0, recv[3] is 30001, and the exit status is 0
 * Observed: on rank 0, recv[3] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int recv_sources[][2] = {{0, 2}, {1, 0}, {0, 2}};

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 1 ? 1 : 0, rank, &comm);

    MPI_Datatype contiguous_type;
    MPI_Type_contiguous(3, MPI_FLOAT, &contiguous_type);
    MPI_Type_commit(&contiguous_type);
    float *send = calloc(3, sizeof *send);
    float *recv = calloc(6, sizeof *recv);
    MPI_Request request;
    MPI_Allgather_init(send, 1, contiguous_type, recv, 1, contiguous_type, comm, MPI_INFO_NULL, &request);
    for (int call = 0; call < 2; call++) {
        memset(recv, 0xff, 6 * sizeof *recv);
        for (long i = 0; i < 3; i++)
            send[i] = input(rank, i + call);
        MPI_Start(&request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        for (int b = 0; b < (rank == 1 ? 1 : 2); b++)
            for (long i = 0; i < 3; i++) {
                const long at = b * 3 + i;
                float expected = input(recv_sources[rank][b], i + call);
                if (recv[at] != expected && !wrong++)
                    printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                            expected);
            }
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
