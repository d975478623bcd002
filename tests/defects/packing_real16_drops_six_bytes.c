/* packing_real16_drops_six_bytes.c - in a derived type, only ten of the 16 bytes of an MPI_REAL16 are copied.
 *
 * Shows: MPICH 5.0.2. The six that are lost hold the sign, the exponent and the leading digits.
 * When:  any call that packs or unpacks a type with holes, or with elements out of order, which is made of
 *        MPI_REAL16 or MPI_COMPLEX32. Ten bytes are what x87's long double uses.
 * Run:   mpicc packing_real16_drops_six_bytes.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 16 };

int main(int argc, char **argv)
{
    int rank, arrived = SIZE;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef MPI_REAL16
    _Alignas(SIZE) unsigned char data[3 * SIZE];
    MPI_Datatype with_hole;

    memset(data, rank == 0, sizeof data);
    MPI_Type_vector(2, 1, 2, MPI_REAL16, &with_hole);
    MPI_Type_commit(&with_hole);
    MPI_Bcast(data, 1, with_hole, 0, MPI_COMM_WORLD);
    MPI_Type_free(&with_hole);
    for (int i = 0; i < SIZE; i++)
        arrived -= data[i] != 1;
#endif
    if (rank == 1)
        printf("bytes of the first MPI_REAL16 that arrived: seen %d, right %d\n", arrived, SIZE);
    MPI_Finalize();
    return arrived != SIZE;
}
