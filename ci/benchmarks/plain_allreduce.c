/* Prints the seconds of one unchecked f32 allreduce: plain_allreduce COUNT CALLS [peak]
 * With the last, each rank also prints its peak memory in KiB. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getrusage would count what the launcher held before it became this program. */
static void print_peak_memory(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    char line[256];

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            fputs(line, stdout);
    if (status)
        fclose(status);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;

    const int count = (int)strtol(argv[1], NULL, 10), calls = (int)strtol(argv[2], NULL, 10);
    float *input = malloc(2 * (size_t)count * sizeof *input);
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
    if (argc > 3)
        print_peak_memory();
    free(input);
    MPI_Finalize();
    return 0;
}
