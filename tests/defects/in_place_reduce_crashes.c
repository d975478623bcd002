/* in_place_reduce_crashes.c - an in-place reduce of over 2 KiB to a root other than 0 crashes.
 *
 * Shows: MPICH 4.0.2.
 * When:  blocking, with an operator that commutes.
 * Run:   mpicc.mpich in_place_reduce_crashes.c && mpirun.mpich -n 2 ./a.out
 * Exits: by SIGSEGV if the defect shows, 1 on a wrong sum, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 513 }; /* 512 pass */

int main(int argc, char **argv)
{
    int data[COUNT], rank, size, wrong = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    const int root = size - 1;

    for (int i = 0; i < COUNT; i++)
        data[i] = 1;
    if (rank == root) {
        int at = 0;

        printf("in-place SUM of %d ints to root %d: right %d\n", COUNT, root, size);
        fflush(stdout); /* the call may not return */
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): MPICH's definition of MPI_IN_PLACE */
        MPI_Reduce(MPI_IN_PLACE, data, COUNT, MPI_INT, MPI_SUM, root, MPI_COMM_WORLD);
        while (at < COUNT - 1 && data[at] == size)
            at++;
        printf("seen %d at index %d\n", data[at], at);
        wrong = data[at] != size;
    } else {
        MPI_Reduce(data, NULL, COUNT, MPI_INT, MPI_SUM, root, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return wrong;
}
