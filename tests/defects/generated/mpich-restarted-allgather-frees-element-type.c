/* MPI_Allgather_init gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs allgather, form persistent, type e5m2 (12 of 61 tried), communicator split (4 of 7 tried),
 *           3 ranks (tried up to 6), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-restarted-allgather-frees-element-type.c -o mpich-restarted-allgather-frees-element-type
 * Run:      /usr/bin/mpiexec.mpich -n 3 ./mpich-restarted-allgather-frees-element-type
 * Expected: on rank 0, recv[1] is 0x24, and the exit status is 0
 * Observed: on rank 0, recv[1] is 0xff */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 };
static const int recv_sources[][2] = {{0, 2}, {1, 0}, {0, 2}};

static uint8_t input(int rank, long i) { return 1 + (17 * rank + i) % 113; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 1 ? 1 : 0, rank, &comm);

    MPI_Datatype e5m2_type;
    MPI_Type_contiguous(1, MPI_UINT8_T, &e5m2_type);
    MPI_Type_commit(&e5m2_type);
    uint8_t *send = calloc(COUNT, sizeof *send);
    uint8_t *recv = calloc(2 * COUNT, sizeof *recv);
    MPI_Request request;
    MPI_Allgather_init(send, COUNT, e5m2_type, recv, COUNT, e5m2_type, comm, MPI_INFO_NULL, &request);
    for (int call = 0; call < 2; call++) {
        memset(recv, 0xff, 2 * COUNT * sizeof *recv);
        for (long i = 0; i < COUNT; i++)
            send[i] = input(rank, i + call);
        MPI_Start(&request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        for (int b = 0; b < (rank == 1 ? 1 : 2); b++)
            for (long i = 0; i < COUNT; i++) {
                const long at = b * COUNT + i;
                uint8_t expected = input(recv_sources[rank][b], i + call);
                if (recv[at] != expected && !wrong++)
                    printf("WRONG on rank %d: recv[%ld] is %#x, but should be %#x\n", rank, at, recv[at],
                            expected);
            }
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
