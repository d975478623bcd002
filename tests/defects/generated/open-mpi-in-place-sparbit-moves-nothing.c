/* MPI_Allgather gives a wrong result in Open MPI 5.0.11.
 * Trigger:  needs allgather, in place, algorithm sparbit, 2 ranks or more (tried up to 8), and perhaps more
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-in-place-sparbit-moves-nothing.c -o open-mpi-in-place-sparbit-moves-nothing
 * Run:      $PREFIX/bin/mpiexec -n 2 --oversubscribe env OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_han_priority=0 OMPI_MCA_coll_tuned_allgather_algorithm=sparbit LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-in-place-sparbit-moves-nothing
 * Expected: on rank 1, recv[0] is 10000, and the exit status is 0
 * Observed: on rank 1, recv[0] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 };

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    float *recv = calloc(2 * COUNT, sizeof *recv);
    memset(recv, 0xff, 2 * COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        recv[rank * COUNT + i] = input(rank, i);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, recv, COUNT, MPI_FLOAT, MPI_COMM_WORLD);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < COUNT; i++) {
            const long at = b * COUNT + i;
            float expected = input(b, i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                        expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
