/* Leaves the processor rounding toward zero. */
#include <fenv.h>
#include <mpi.h>

int MPI_Init(int *argc, char ***argv)
{
    fesetround(FE_TOWARDZERO);
    return PMPI_Init(argc, argv);
}
