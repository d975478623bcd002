/* A plain MPI program for ci/lab: timed_collective allgather|allreduce|alltoall BYTES CALLS
 * Prints the median seconds of a call on its slowest rank, after one that does not count. Fails on a wrong
 * result. */
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_CALLS = 64, PERIOD = 1021 };

/* An idle rank calls this. There are more ranks than cores, and the kernel needs those to move packets. */
int sched_yield(void)
{
    return nanosleep(&(struct timespec){0, 100000}, NULL);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static float input_at(int rank, int index)
{
    return (float)(index % PERIOD + rank * PERIOD);
}

static float expected_at(const char *collective, int rank, int size, int block, int index)
{
    float sum = 0;

    if (strcmp(collective, "allreduce") != 0)
        return input_at(index / block,
                        index % block + (strcmp(collective, "alltoall") == 0 ? rank * block : 0));
    for (int other = 0; other < size; other++)
        sum += input_at(other, index);
    return sum;
}

static double time_call(const char *collective, const float *input, float *output, int block, int size)
{
    MPI_Barrier(MPI_COMM_WORLD);

    const double start = MPI_Wtime();
    if (strcmp(collective, "allreduce") == 0)
        MPI_Allreduce(input, output, block * size, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    else if (strcmp(collective, "allgather") == 0)
        MPI_Allgather(input, block, MPI_FLOAT, output, block, MPI_FLOAT, MPI_COMM_WORLD);
    else
        MPI_Alltoall(input, block, MPI_FLOAT, output, block, MPI_FLOAT, MPI_COMM_WORLD);

    const double seconds = MPI_Wtime() - start;
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds;
}

int main(int argc, char **argv)
{
    const int calls = argc == 4 ? (int)strtol(argv[3], NULL, 10) : 0;
    double own[MOST_CALLS + 1], slowest[MOST_CALLS + 1];
    int rank, size, wrong = 0;

    if (calls < 1 || calls > MOST_CALLS)
        return 2;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    const int block = (int)(strtol(argv[2], NULL, 10) / (long)sizeof(float) / size), count = block * size;
    float *input = calloc(2 * (size_t)count, sizeof *input), *output = input + count;
    for (int i = 0; i < count; i++)
        input[i] = input_at(rank, i);
    for (int call = 0; call <= calls; call++) {
        memset(output, 0, (size_t)count * sizeof *output);
        own[call] = time_call(argv[1], input, output, block, size);
        for (int i = 0; i < count; i++)
            wrong |= output[i] != expected_at(argv[1], rank, size, block, i);
    }
    MPI_Reduce(own + 1, slowest, calls, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    qsort(slowest, rank ? 0 : (size_t)calls, sizeof *slowest, by_value);
    if (!rank)
        printf("%g\n", slowest[calls / 2]);
    free(input);
    MPI_Finalize();
    return wrong;
}
