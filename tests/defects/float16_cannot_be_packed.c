/* float16_cannot_be_packed.c - MPIX_C_FLOAT16 is lost wherever the library has to pack it.
 *
 * Shows: MVAPICH 4.1 and MPICH 4.0.2. The latter also aborts in any reduction of it.
 * When:  in a derived type, which is not delivered. In MVAPICH that type has an extent of 0, so a reduction
 *        gives its user op no scratch memory. With "long", MVAPICH also loses a plain message of 16 KiB.
 * Run:   mpicc float16_cannot_be_packed.c && mpirun -n 2 ./a.out [long]
 * Exits: 1 or by an MPI error if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ONE = 0x3c00, LONG_COUNT = 9000 };

int main(int argc, char **argv)
{
    static uint16_t data[LONG_COUNT] = {ONE, ONE, ONE};
    MPI_Aint lower_bound = 0, extent = 6;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef MPIX_C_FLOAT16
    MPI_Datatype with_hole;

    data[0] = rank == 0 ? ONE : 0;
    MPI_Type_vector(2, 1, 2, MPIX_C_FLOAT16, &with_hole);
    MPI_Type_commit(&with_hole);
    MPI_Type_get_extent(with_hole, &lower_bound, &extent);
    if (argc > 1 && strcmp(argv[1], "long") == 0)
        MPI_Bcast(data, LONG_COUNT, MPIX_C_FLOAT16, 0, MPI_COMM_WORLD);
    else
        MPI_Bcast(data, 1, with_hole, 0, MPI_COMM_WORLD);
    MPI_Type_free(&with_hole);
#endif
    if (rank == 1) {
        printf("bounds of a vector: seen %td to %td, right 0 to 6\n", lower_bound, lower_bound + extent);
        printf("first MPIX_C_FLOAT16: seen %04x, right %04x\n", data[0], ONE);
    }
    MPI_Finalize();
    return data[0] != ONE;
}
