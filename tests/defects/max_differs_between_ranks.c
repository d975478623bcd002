/* max_differs_between_ranks.c - allreduce MAX of NaN and 1, or of +0 and -0, differs between ranks.
 *
 * MPI does not say which operand wins, but it does say that every rank receives the same result.
 *
 * Shows: MPICH 4.0.2 and 5.0.2. Also MVAPICH 4.1, and with "long" on 3 ranks Intel MPI 2021.18.1.
 * When:  MAX or MIN of up to 8 bytes if blocking, and of up to 2 KiB otherwise. MPICH 5 may stop showing
 *        it after the first few blocking calls. With a forced recursive doubling or exchange, any size
 *        will do: "long" has 8 KiB.
 * Run:   mpicc.mpich max_differs_between_ranks.c && mpirun.mpich -n 2 ./a.out [long]
 * Exits: 1 if the defect shows, 0 if not. */
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { LONG_COUNT = 1024 };

/* Collective. Rank 0 contributes `first` and the others `rest`. Says whether this rank's result
 * differs from rank 0's. */
static int differs(double first, double rest, int count)
{
    int rank, size;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double mine[LONG_COUNT] = {rank == 0 ? first : rest}, results[LONG_COUNT];
    uint64_t bits, bits_on_rank_0;

    MPI_Allreduce(mine, results, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);

    double seen = results[0], on_rank_0 = seen;
    MPI_Bcast(&on_rank_0, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    memcpy(&bits, &seen, sizeof bits);
    memcpy(&bits_on_rank_0, &on_rank_0, sizeof bits_on_rank_0);
    if (bits != bits_on_rank_0 || rank == size - 1)
        printf("MAX of %g and %g: seen %g on rank 0 and %g on rank %d, right the same bits on both\n", first,
               rest, on_rank_0, seen, rank);
    return bits != bits_on_rank_0;
}

int main(int argc, char **argv)
{
    const int count = argc > 1 && strcmp(argv[1], "long") == 0 ? LONG_COUNT : 1;

    MPI_Init(&argc, &argv);
    int shown = differs(NAN, 1.0, count);
    shown |= differs(0.0, -0.0, count);
    MPI_Finalize();
    return shown;
}
