/* MPI_Ireduce gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs reduce, form nonblocking or persistent, not in place, root not 0, op user_compose,
 *           algorithm chain or rabenseifner
 * Build:    /usr/bin/mpicc.openmpi open-mpi-chain-ireduce-reorders-operands.c -o open-mpi-chain-ireduce-reorders-operands
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe env OMPI_MCA_coll_libnbc_ireduce_algorithm=chain ./open-mpi-chain-ireduce-reorders-operands
 * Expected: on rank 1, recv[0] is 983053, and the exit status is 0
 * Observed: on rank 1, recv[0] is 983051 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 1 };

/* A word is the map x -> a x + b, with a in its upper half. This is f, and then g. */
static uint32_t compose(uint32_t f, uint32_t g)
{
    return ((f >> 16) * (g >> 16)) << 16 | (((g >> 16) * f + g) & 0xffff);
}

static void combine(void *in, void *inout, int *count, MPI_Datatype *type)
{
    uint32_t *left = in, *right = inout;
    (void)type;
    for (long i = 0; i < *count; i++)
        right[i] = compose(left[i], right[i]);
}

static uint32_t input(int rank, long i) { return ((2ull * rank + 3) << 16) + 1 + (i + 1) * (rank + 1) % 97; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    uint32_t *send = calloc(COUNT, sizeof *send);
    uint32_t *recv = calloc(COUNT, sizeof *recv);
    MPI_Op op;
    MPI_Op_create(combine, 0, &op);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = input(rank, i);
    MPI_Request request;
    MPI_Ireduce(send, recv, COUNT, MPI_UINT32_T, op, 1, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (long i = 0; rank != 0 && i < COUNT; i++) {
        uint32_t expected = input(0, i);
        for (int r = 1; r < RANKS; r++)
            expected = compose(expected, input(r, i));
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %u, but should be %u\n", rank, i, recv[i], expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
