/* cmake/mpi.cmake builds for another MPI only if this links. The function came with MPI 3.1. */
#include <mpi.h>

int main(void)
{
    int index;

    return MPI_T_cvar_get_index("", &index);
}
