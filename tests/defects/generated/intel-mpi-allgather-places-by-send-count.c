/* MPI_Allgather gives a wrong result in Intel MPI 2021.18.1.
 * Trigger:  needs allgather, form blocking (2 of 3 tried), not in place, 640 bytes or more, 5,380 bytes or
 *           less, type not double_int or long_double_int or short_int or long_int, shape vector_to_plain,
 *           communicator not inter or inter_split, 2 or 3 or 4 ranks (tried up to 8), idiom not bottom or
 *           nested_types (9 of 11 tried)
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-allgather-places-by-send-count.c -o intel-mpi-allgather-places-by-send-count
 * Run:      $PREFIX/bin/mpiexec -n 2 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-allgather-places-by-send-count
 * Expected: on rank 0, recv[40] is 10040, and the exit status is 0
 * Observed: on rank 0, recv[40] is 20000 */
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
    float *send = calloc(200, sizeof *send);
    float *recv = calloc(320, sizeof *recv);
    memset(recv, 0xff, 320 * sizeof *recv);
    for (long i = 0; i < 160; i++)
        send[i / 4 * 5 + slots[i % 4]] = input(rank, i);
    MPI_Allgather(send, 40, vector_type, recv, 160, MPI_FLOAT, MPI_COMM_WORLD);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < 160; i++) {
            const long at = b * 160 + i;
            float expected = input(b, i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                        expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
