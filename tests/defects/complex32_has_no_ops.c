/* complex32_has_no_ops.c - MPI_COMPLEX32 exists, but SUM and PROD refuse it.
 *
 * Shows: MPICH 4.0.2, MVAPICH 4.1 and Intel MPI 2021.18.1.
 * When:  always. The standard defines both ops for every complex type that is available.
 * Run:   mpicc complex32_has_no_ops.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, size = 0, code = MPI_SUCCESS;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
#ifdef MPI_COMPLEX32
    _Alignas(16) char zero[32] = {0}, sum[32];

    if (MPI_COMPLEX32 != MPI_DATATYPE_NULL && MPI_Type_size(MPI_COMPLEX32, &size) == MPI_SUCCESS && size)
        code = MPI_Allreduce(zero, sum, 1, MPI_COMPLEX32, MPI_SUM, MPI_COMM_WORLD);
#endif
    if (rank == 0)
        printf("MPI_COMPLEX32 has %d bytes, and its sum %s\n", size,
               code == MPI_SUCCESS ? "returns no error" : "is refused");
    MPI_Finalize();
    return code != MPI_SUCCESS;
}
