/* huge_ibcast_fails.c - a nonblocking broadcast of more than INT_MAX bytes returns an error.
 *
 * Shows: MPICH 4.0.2.
 * When:  two ranks or more. The receiver takes 2 GiB of memory.
 * Run:   mpicc huge_ibcast_fails.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = (1 << 28) + 1 };

int main(int argc, char **argv)
{
    double *data = calloc(COUNT, sizeof *data);
    MPI_Request request;

    if (!data)
        abort();
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);

    int code = MPI_Ibcast(data, COUNT, MPI_DOUBLE, 0, MPI_COMM_WORLD, &request);
    if (code == MPI_SUCCESS)
        code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("a broadcast of 2 GiB and 8 bytes: seen %s, right success\n", code ? "an error" : "success");
    MPI_Finalize();
    free(data);
    return code != MPI_SUCCESS;
}
