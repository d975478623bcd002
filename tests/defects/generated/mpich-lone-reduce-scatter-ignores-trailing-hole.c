/* MPI_Reduce_scatter_block_init crashes in MPICH 4.0.2.
 * Build:    /usr/bin/mpicc.mpich mpich-lone-reduce-scatter-ignores-trailing-hole.c -o mpich-lone-reduce-scatter-ignores-trailing-hole
 * Run:      /usr/bin/mpiexec.mpich -n 1 ./mpich-lone-reduce-scatter-ignores-trailing-hole
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 died of signal 6 (Aborted) outside the call, so earlier damage may be the cause.
 *           Call 2, by world rank: 0 had returned */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    MPI_Datatype strided_type;
    MPI_Type_create_resized(MPI_UINT32_T, 0, 8, &strided_type);
    MPI_Type_commit(&strided_type);
    uint32_t *send = calloc(2002, sizeof *send);
    uint32_t *recv = calloc(2002, sizeof *recv);
    MPI_Op op;
    MPI_Op_create(combine, 0, &op);
    fprintf(stderr, "rank %d is about to call MPI_Reduce_scatter_block_init\n", rank);
    MPI_Request request;
    MPI_Reduce_scatter_block_init(send, recv, 1001, strided_type, op, MPI_COMM_WORLD, MPI_INFO_NULL,
            &request);
    for (int call = 0; call < 2; call++) {
        MPI_Start(&request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    MPI_Op_free(&op);
    free(recv);
    free(send);
    MPI_Type_free(&strided_type);
    MPI_Finalize();
    return wrong != 0;
}
