/* restarted_bcast_fails.c - a persistent broadcast that is not short fails when it is started again.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  12,288 bytes or more, on 8 ranks or more.
 * Run:   mpicc restarted_bcast_fails.c && mpirun -n 8 ./a.out [BYTES]
 * Exits: 1 or by an MPI error if the defect shows, 0 if not or if the library predates MPI 4. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STARTS = 2 };

int main(int argc, char **argv)
{
    int wrong = 0;

    MPI_Init(&argc, &argv);
#if MPI_VERSION >= 4
    const int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 32768;
    char *data = malloc((size_t)count);
    int rank;
    MPI_Request request;

    if (!data)
        abort();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast_init(data, count, MPI_CHAR, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int start = 1; start <= STARTS; start++) {
        memset(data, rank == 0 ? start : 0, (size_t)count);
        fprintf(stderr, "start %d\n", start);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            wrong += data[i] != start;
    }
    if (wrong)
        printf("wrong bytes on rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Request_free(&request);
    free(data);
#endif
    MPI_Finalize();
    return wrong != 0;
}
