/* empty_ialltoallv_breaks_next_call.c - a rank with only empty blocks drops out of an in-place exchange.
 *
 * In Open MPI 4 it falls out of step, so the next nonblocking collective hangs. In MPI_Ialltoallw on an even
 * number of ranks, the rank opposite also waits for an empty message from it, so the call itself hangs.
 *
 * Shows: Open MPI 4.1.4. The second form also in 5.0.11.
 * When:  some ranks have only empty blocks and others do not. With the argument "w", MPI_Ialltoallw.
 * Run:   mpicc empty_ialltoallv_breaks_next_call.c && mpirun -n 3 ./a.out; mpirun -n 4 ./a.out w
 * Exits: by SIGALRM if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_RANKS = 8 };

int main(int argc, char **argv)
{
    void *const in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    int counts[MOST_RANKS] = {0}, places[MOST_RANKS] = {0}, data = 0, rank, size;
    MPI_Datatype types[MOST_RANKS];
    MPI_Request request;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > MOST_RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);

    for (int i = 0; i < size; i++)
        types[i] = MPI_INT;
    if (rank == 0 || rank == size - 1) /* these two swap one int */
        counts[size - 1 - rank] = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    alarm(1);
    if (argc > 1 && strcmp(argv[1], "w") == 0)
        MPI_Ialltoallw(in_place, counts, places, types, &data, counts, places, types, MPI_COMM_WORLD,
                       &request);
    else
        MPI_Ialltoallv(in_place, counts, places, MPI_INT, &data, counts, places, MPI_INT, MPI_COMM_WORLD,
                       &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("rank %d finished the exchange and enters the barrier\n", rank);
    fflush(stdout);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    alarm(0);
    MPI_Finalize();
    return 0;
}
