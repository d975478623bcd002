/* MPI_Ibcast crashes in MPICH 4.0.2.
 * Trigger:  needs bcast, form nonblocking or persistent, root 2 (on 5 ranks), communicator inter or
 *           inter_split (5 of 7 tried), 5 ranks or more (tried up to 6)
 * Build:    /usr/bin/mpicc.mpich mpich-inter-ibcast-aborts-on-missing-root.c -o mpich-inter-ibcast-aborts-on-missing-root
 * Run:      /usr/bin/mpiexec.mpich -n 5 ./mpich-inter-ibcast-aborts-on-missing-root
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 4 exited or was killed inside the call. Call 1, by world rank: 3, 4 inside it; 0-2 had
 *           returned */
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
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank < 3 ? 0 : 1, rank, &group);
    MPI_Comm comm;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank < 3 ? 3 : 0, 1, &comm);

    float *buffer = calloc(COUNT, sizeof *buffer);
    fprintf(stderr, "rank %d is about to call MPI_Ibcast\n", rank);
    MPI_Request request;
    MPI_Ibcast(buffer, COUNT, MPI_FLOAT, (int[]){MPI_PROC_NULL, MPI_PROC_NULL, MPI_ROOT, 2, 2}[rank], comm,
            &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(buffer);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&group);
    MPI_Finalize();
    return wrong != 0;
}
