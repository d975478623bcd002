/* max_differs_between_ranks.c - allreduce MAX of NaN and 1, or of +0 and -0, differs between ranks.
 *
 * MPI does not say which operand wins, but it does say that every rank receives the same result.
 *
 * Shows: MPICH 4.0.2 and 5.0.2.
 * When:  MAX or MIN of up to 8 bytes if blocking, and of up to 2 KiB otherwise. MPICH 5 may stop
 *        showing it after the first few blocking calls.
 * Run:   mpicc.mpich max_differs_between_ranks.c && mpirun.mpich -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Collective. Rank 0 contributes `first` and the others `rest`. Says whether this rank's result
 * differs from rank 0's. */
static int differs(double first, double rest)
{
    int rank, size;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double mine = rank == 0 ? first : rest, seen, on_rank_0;
    uint64_t bits, bits_on_rank_0;

    MPI_Allreduce(&mine, &seen, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    on_rank_0 = seen;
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
    MPI_Init(&argc, &argv);
    int shown = differs(NAN, 1.0);
    shown |= differs(0.0, -0.0);
    MPI_Finalize();
    return shown;
}
