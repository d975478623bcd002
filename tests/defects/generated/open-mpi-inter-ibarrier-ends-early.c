/* MPI_Ibarrier completes too early in Open MPI 4.1.4.
 * Trigger:  needs barrier, form nonblocking or persistent, communicator inter_split, 4 ranks or more (tried
 *           up to 8), idiom not mixed_forms or threads
 * Build:    /usr/bin/mpicc.openmpi open-mpi-inter-ibarrier-ends-early.c -o open-mpi-inter-ibarrier-ends-early
 * Run:      /usr/bin/mpiexec.openmpi -n 4 --oversubscribe ./open-mpi-inter-ibarrier-ends-early
 * Expected: on rank 2, rank 3 is waiting for this one, and the exit status is 0
 * Observed: on rank 2, rank 3 is past the barrier */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2 == 0 ? 0 : 1, rank, &group);
    MPI_Comm comm;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank % 2 == 0 ? 1 : 0, 1, &comm);

    int token = 0, arrived = 0;

    /* Rank 2 comes late. Rank 3 sends it a token after the barrier. */
    for (int pauses = 0; rank == 2 && !arrived && pauses < 500; pauses++) {
        usleep(1000);
        MPI_Iprobe(3, 0, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
    }
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 3)
        MPI_Send(&token, sizeof token, MPI_BYTE, 2, 0, MPI_COMM_WORLD);
    if (rank == 2)
        MPI_Recv(&token, sizeof token, MPI_BYTE, 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (arrived && !wrong++)
        printf("WRONG on rank %d: rank 3 is past the barrier, but should be waiting for this one\n", rank);
    MPI_Finalize();
    return wrong != 0;
}
