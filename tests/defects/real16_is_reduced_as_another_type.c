/* real16_is_reduced_as_another_type.c - predefined ops do not treat MPI_REAL16 as IEEE binary128.
 *
 * Shows: Open MPI 4.1.4, which takes it for x87's long double, and MPI_COMPLEX32 likewise; MPICH 4.0.2, which
 *        combines it byte by byte; Open MPI 5.0.11 over UCC.
 * When:  SUM, PROD, MIN or MAX on two ranks or more. gfortran's REAL*16 has these very bits.
 *        "inter", on 3 ranks: rank 0 gets the sum of the other two through an intercommunicator.
 * Run:   mpicc real16_is_reduced_as_another_type.c && mpirun -n 2 ./a.out [inter]
 * Exits: 1 if the defect shows, 0 if not. */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    /* The upper halves of 1.5, 2.5 and 4. The lower ones are zero. */
    const uint64_t terms[] = {0x3fff800000000000, 0x4000400000000000}, right = 0x4001000000000000;
    _Alignas(16) uint64_t mine[2] = {0}, seen[2] = {0};
    int rank;
    MPI_Comm group, comm = MPI_COMM_WORLD;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    mine[1] = rank < 2 ? terms[rank] : 0;
    if (argc > 1) {
        MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &group);
        MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0, 0, &comm);
        mine[1] = rank == 0 ? right : terms[rank % 2];
    }
#ifdef MPI_REAL16
    MPI_Allreduce(mine, seen, 1, MPI_REAL16, MPI_SUM, comm);
#else
    seen[1] = right;
#endif
    if (rank == 0)
        printf("upper half of 1.5 + 2.5 as MPI_REAL16: seen %016" PRIx64 ", right %016" PRIx64 "\n", seen[1],
               right);
    MPI_Finalize();
    return seen[1] != right || seen[0] != 0;
}
