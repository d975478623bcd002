/* MPI_Reduce gives a wrong result in Intel MPI 2021.18.1.
 * Trigger:  needs reduce, 3 ranks or more (tried up to 5), and perhaps more
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-reduce-ignores-holes.c -o intel-mpi-reduce-ignores-holes
 * Run:      $PREFIX/bin/mpiexec -n 3 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-reduce-ignores-holes
 * Expected: on rank 0, recv[0] is 4 at 2, and the exit status is 0
 * Observed: on rank 0, recv[0] is 57 at 1 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 3, COUNT = 513 };
typedef struct { long double value; int index; } pair;

static pair input(int rank, long i) { return (pair){1 + (i + 1) * (rank + 1) % 97, rank}; }

static pair maxloc(pair a, pair b)
{
    return a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b;
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    pair *send = calloc(COUNT, sizeof *send);
    pair *recv = calloc(COUNT, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        memset(recv, 0xff, COUNT * sizeof *recv);
        for (long i = 0; i < COUNT; i++)
            send[i] = input(rank, i + call);
        MPI_Reduce(send, recv, COUNT, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, 0, MPI_COMM_WORLD);
        for (long i = 0; rank == 0 && i < COUNT; i++) {
            pair expected = input(0, i + call);
            for (int r = 1; r < RANKS; r++)
                expected = maxloc(expected, input(r, i + call));
            if ((recv[i].value != expected.value || recv[i].index != expected.index) && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %Lg at %.0f, but should be %Lg at %.0f\n", rank, i,
                        (long double)recv[i].value, (double)recv[i].index, (long double)expected.value,
                        (double)expected.index);
        }
    }
    MPI_Finalize();
    return wrong != 0;
}
