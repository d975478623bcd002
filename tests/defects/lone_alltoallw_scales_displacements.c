/* lone_alltoallw_scales_displacements.c - on one rank, alltoallw takes displacements as items, not bytes.
 *
 * Shows: Open MPI 4.1.4 and 5.0.11.
 * When:  blocking, not in place, with a displacement other than 0 and a type of more than one byte.
 * Run:   mpicc lone_alltoallw_scales_displacements.c && mpirun -n 1 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

enum { ROOM = 8 }; /* enough for the misplaced element to stay inside the buffer */

int main(int argc, char **argv)
{
    const int mine = 7, count = 1, start = 0, second = sizeof(int);
    int seen[ROOM] = {0}, at = 0;
    MPI_Datatype type = MPI_INT;

    MPI_Init(&argc, &argv);
    MPI_Alltoallw(&mine, &count, &start, &type, seen, &count, &second, &type, MPI_COMM_SELF);
    while (at < ROOM && seen[at] != mine)
        at++;
    printf("index of an int received at byte %d: seen %d, right 1\n", second, at);
    MPI_Finalize();
    return at != 1;
}
