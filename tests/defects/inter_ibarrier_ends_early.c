/* inter_ibarrier_ends_early.c - on an intercommunicator, MPI_Ibarrier does not wait for the whole other
 * group.
 *
 * Shows: Open MPI 4.1.4 and 5.0.
 * When:  both groups have several ranks, and the late one is not its group's rank 0.
 * Run:   mpicc inter_ibarrier_ends_early.c && mpirun -n 4 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

enum { LATE = 1, EARLY = 3 };

int main(int argc, char **argv)
{
    int rank, has_left = 0;
    MPI_Comm group, inter;
    MPI_Request request;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &inter);
    /* One rank enters only once a rank of the other group says that it has left, or after two seconds. */
    for (const double end = MPI_Wtime() + 2; rank == LATE && !has_left && MPI_Wtime() < end;)
        MPI_Iprobe(EARLY, 1, MPI_COMM_WORLD, &has_left, MPI_STATUS_IGNORE);
    MPI_Ibarrier(inter, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == EARLY)
        MPI_Send(NULL, 0, MPI_BYTE, LATE, 1, MPI_COMM_WORLD);
    if (rank == LATE) {
        MPI_Recv(NULL, 0, MPI_BYTE, EARLY, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("the other group left %s this rank entered\n", has_left ? "before" : "after");
    }
    MPI_Finalize();
    return has_left;
}
