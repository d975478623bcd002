/* float16_cannot_be_packed.c - MPIX_C_FLOAT16 is lost wherever the library has to pack it.
 *
 * Shows: MVAPICH 4.1 and MPICH 4.0.2. The latter also aborts in any reduction of it.
 * When:  in a derived type, which is not delivered. In MVAPICH also in messages of over 16 KiB, which end
 *        in wrong data, an error or a hang.
 * Run:   mpicc float16_cannot_be_packed.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { ONE = 0x3c00 };

int main(int argc, char **argv)
{
    uint16_t data[] = {ONE, ONE, ONE};
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef MPIX_C_FLOAT16
    MPI_Datatype with_hole;

    data[0] = rank == 0 ? ONE : 0;
    MPI_Type_vector(2, 1, 2, MPIX_C_FLOAT16, &with_hole);
    MPI_Type_commit(&with_hole);
    MPI_Bcast(data, 1, with_hole, 0, MPI_COMM_WORLD);
    MPI_Type_free(&with_hole);
#endif
    if (rank == 1)
        printf("first MPIX_C_FLOAT16 of a vector: seen %04x, right %04x\n", data[0], ONE);
    MPI_Finalize();
    return data[0] != ONE;
}
