/* MPI_Allgather gives a wrong result in Open MPI 5.0.11.
 * Trigger:  needs allgather, shape vector_to_plain (8 of 9 tried), algorithm sparbit, 2 ranks or more (tried
 *           up to 5), and perhaps more
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-sparbit-mixes-types.c -o open-mpi-sparbit-mixes-types
 * Run:      $PREFIX/bin/mpiexec -n 2 --oversubscribe env OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_han_priority=0 OMPI_MCA_coll_tuned_allgather_algorithm=sparbit LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-sparbit-mixes-types
 * Expected: on rank 0, recv[4] is 20000, and the exit status is 0
 * Observed: on rank 0, recv[4] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int slots[] = {0, 1, 3, 4}; /* where the elements of an item lie */

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    MPI_Datatype vector_type;
    MPI_Type_vector(2, 2, 3, MPI_FLOAT, &vector_type);
    MPI_Type_commit(&vector_type);
    float *send = calloc(5, sizeof *send);
    float *recv = calloc(8, sizeof *recv);
    memset(recv, 0xff, 8 * sizeof *recv);
    for (long i = 0; i < 4; i++)
        send[i / 4 * 5 + slots[i % 4]] = input(rank, i);
    MPI_Allgather(send, 1, vector_type, recv, 4, MPI_FLOAT, MPI_COMM_WORLD);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < 4; i++) {
            const long at = b * 4 + i;
            float expected = input(b, i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                        expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
