/* MPI_Reduce_scatter gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs reduce_scatter, op user_compose, shape strided (3 of 7 tried), 2 or 4 ranks (tried up to
 *           7), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-reduce-scatter-ignores-trailing-hole.c -o mpich-reduce-scatter-ignores-trailing-hole
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-reduce-scatter-ignores-trailing-hole
 * Expected: on rank 1, recv[0] is 983060, and the exit status is 0
 * Observed: on rank 1, recv[0] is 0 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2 };
static const int recv_counts[] = {1, 1};

/* A word is the map x -> a x + b, with a in its upper half. This is f, and then g. */
static uint32_t compose(uint32_t f, uint32_t g)
{
    return ((f >> 16) * (g >> 16)) << 16 | (((g >> 16) * f + g) & 0xffff);
}

static void combine(void *in, void *inout, int *count, MPI_Datatype *type)
{
    uint32_t *left = in, *right = inout;
    (void)type;
    for (long i = 0; i < *count; i++) {
        const long at = 2 * i;
        right[at] = compose(left[at], right[at]);
    }
}

static uint32_t input(int rank, long i) { return ((2ull * rank + 3) << 16) + 1 + (i + 1) * (rank + 1) % 97; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    MPI_Datatype strided_type;
    MPI_Type_create_resized(MPI_UINT32_T, 0, 8, &strided_type);
    MPI_Type_commit(&strided_type);
    uint32_t *send = calloc(4, sizeof *send);
    uint32_t *recv = calloc(2, sizeof *recv);
    MPI_Op op;
    MPI_Op_create(combine, 0, &op);
    memset(recv, 0xff, 2 * sizeof *recv);
    for (long i = 0; i < 2; i++)
        send[2 * i] = input(rank, i);
    MPI_Reduce_scatter(send, recv, recv_counts, strided_type, op, MPI_COMM_WORLD);
    for (long i = 0; i < 1; i++) {
        const long at = 2 * i;
        uint32_t expected = input(0, rank + i);
        for (int r = 1; r < RANKS; r++)
            expected = compose(expected, input(r, rank + i));
        if (recv[at] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %u, but should be %u\n", rank, at, recv[at], expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
