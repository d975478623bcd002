/* MPI_Scatter hangs in MPICH 4.0.2.
 * Trigger:  needs scatter, the last rank as root, 4,096 bytes or more, shape vector_to_plain (8 of 9 tried),
 *           communicator inter (4 of 7 tried), 3 ranks or more (tried up to 5), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-inter-gather-chooses-by-count.c -o mpich-inter-gather-chooses-by-count
 * Run:      /usr/bin/mpiexec.mpich -n 3 ./mpich-inter-gather-chooses-by-count
 * Expected: every rank returns, and the exit status is 0
 * Observed: the alarm ends the program after 2 s */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(2);
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 2 ? 1 : 0, rank, &group);
    MPI_Comm comm;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 2 ? 0 : 2, 1, &comm);

    MPI_Datatype vector_type;
    MPI_Type_vector(2, 2, 3, MPI_FLOAT, &vector_type);
    MPI_Type_commit(&vector_type);
    float *send = calloc(2560, sizeof *send);
    float *recv = calloc(1024, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Scatter\n", rank);
    MPI_Scatter(send, 256, vector_type, recv, 1024, MPI_FLOAT, rank == 2 ? MPI_ROOT : 0, comm);
    MPI_Finalize();
    return wrong != 0;
}
