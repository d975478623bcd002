/* fragment_splits_complex32.c - a long message aborts where a fragment ends inside an MPI_COMPLEX32.
 *
 * Shows: MVAPICH 4.1.
 * When:  a message of over 64 KiB goes from memory with holes into contiguous memory.
 * Run:   mpicc fragment_splits_complex32.c && mpirun -n 2 ./a.out
 * Exits: by a failed assertion if the defect shows, 1 on a wrong result, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { RANKS = 2, COUNT = 8192, SIZE = 32 };

int main(int argc, char **argv)
{
    int rank, size, wrong = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
#ifdef MPI_COMPLEX32
    static _Alignas(SIZE) char mine[2 * COUNT][SIZE], seen[COUNT][SIZE];
    MPI_Datatype strided;

    memset(mine, 7, sizeof mine);
    MPI_Type_vector(COUNT, 1, 2, MPI_COMPLEX32, &strided);
    MPI_Type_commit(&strided);
    MPI_Scatterv(mine, (const int[]){0, 1}, (const int[]){0, 0}, strided, seen, rank * COUNT, MPI_COMPLEX32,
                 0, MPI_COMM_WORLD);
    for (int i = 0; i < rank * COUNT; i++)
        wrong += seen[i][0] != 7;
    MPI_Type_free(&strided);
#endif
    printf("wrong elements on rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Finalize();
    return wrong != 0;
}
