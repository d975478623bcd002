/* lone_collective_meets_receive.c - on one rank, a pending receive takes the message of a collective.
 *
 * MPI promises that the messages of a collective never match the program's own.
 *
 * Shows: MPICH 4.0.2 and 5.0.2.
 * When:  the communicator has one rank, and the collective sends to that rank itself.
 * Run:   mpicc lone_collective_meets_receive.c && mpirun -n 1 ./a.out
 * Exits: never if the defect shows, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int block = 7, result = 0, message = 0;
    MPI_Request pending;

    MPI_Init(&argc, &argv);
    MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending);
    printf("entering MPI_Alltoall\n");
    fflush(stdout);
    MPI_Alltoall(&block, 1, MPI_INT, &result, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Send(&block, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return result != block;
}
