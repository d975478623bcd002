/* Prints the seconds of one unchecked f32 allreduce: plain_allreduce COUNT CALLS [peak]
 * With the last, each rank also prints its peak memory in KiB. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;

    const int count = (int)strtol(argv[1], NULL, 10), calls = (int)strtol(argv[2], NULL, 10);
    float *input = malloc(2 * (size_t)count * sizeof *input);
    struct rusage usage;
    int rank;

    if (!input)
        return 1;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < count; i++)
        input[i] = (float)(i + rank);
    MPI_Allreduce(input, input + count, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);

    const double start = MPI_Wtime();
    for (int call = 0; call < calls; call++)
        MPI_Allreduce(input, input + count, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%g\n", (MPI_Wtime() - start) / calls);
    if (argc > 3 && getrusage(RUSAGE_SELF, &usage) == 0)
        printf("%ld\n", usage.ru_maxrss);
    free(input);
    MPI_Finalize();
    return 0;
}
