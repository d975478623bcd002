/* MPI_Ibcast hangs in Intel MPI 2021.18.1.
 * Trigger:  needs bcast, form nonblocking (2 of 3 tried), root 4 (on 8 ranks), communicator inter (4 of 7
 *           tried), 8 ranks or more (tried up to 8), and perhaps more
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-inter-ibcast-hangs-on-missing-root.c -o intel-mpi-inter-ibcast-hangs-on-missing-root
 * Run:      $PREFIX/bin/mpiexec -n 8 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-inter-ibcast-hangs-on-missing-root
 * Expected: every rank returns, and the exit status is 0
 * Observed: the call had not returned everywhere after 1.03 s. Call 1, by world rank: 5 inside it; 0-4, 6, 7
 *           had returned */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 1 };

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(4);
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank < 5 ? 0 : 1, rank, &group);
    MPI_Comm comm;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank < 5 ? 5 : 0, 1, &comm);

    float *buffer = calloc(COUNT, sizeof *buffer);
    fprintf(stderr, "rank %d is about to call MPI_Ibcast\n", rank);
    MPI_Request request;
    MPI_Ibcast(buffer, COUNT, MPI_FLOAT,
            (int[]){MPI_PROC_NULL, MPI_PROC_NULL, MPI_PROC_NULL, MPI_PROC_NULL, MPI_ROOT, 4, 4, 4}[rank],
            comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return wrong != 0;
}
