/* many_types_make_pack_drop_bytes.c - once a process has many types, packing a contiguous one drops its end.
 *
 * The library rounds the bytes down to whole elements, and reads the size of an element from the handle. That
 * is right for a predefined type. In a derived one, those bits are a part of its serial number.
 *
 * Shows: MPICH 4.0.2, in MPI_Pack and in a blocking alltoall in place.
 * When:  a contiguous derived type was made while over 512 others existed.
 * Run:   mpicc many_types_make_pack_drop_bytes.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { RANKS = 2, TYPES = 600, BYTES = 3 };

int main(int argc, char **argv)
{
    void *const in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    MPI_Datatype types[TYPES];
    char data[RANKS][BYTES];
    int rank, size, arrived = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    for (int i = 0; i < TYPES; i++) {
        MPI_Type_contiguous(BYTES, MPI_CHAR, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    memset(data, rank, sizeof data);
    MPI_Alltoall(in_place, 0, MPI_DATATYPE_NULL, data, 1, types[TYPES - 1], MPI_COMM_WORLD);
    for (int i = 0; i < BYTES; i++)
        arrived += data[1 - rank][i] == 1 - rank;
    printf("bytes that arrived on rank %d: seen %d, right %d\n", rank, arrived, BYTES);
    for (int i = 0; i < TYPES; i++)
        MPI_Type_free(&types[i]);
    MPI_Finalize();
    return arrived != BYTES;
}
