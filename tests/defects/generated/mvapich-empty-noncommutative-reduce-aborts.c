/* MPI_Reduce crashes in MVAPICH 4.1.
 * Trigger:  needs reduce or allreduce, form blocking, op user_compose, 2 ranks or more (tried up to 8), idiom
 *           empty_types, and perhaps more
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-empty-noncommutative-reduce-aborts.c -o mvapich-empty-noncommutative-reduce-aborts
 * Run:      $PREFIX/bin/mpiexec -n 2 env LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-empty-noncommutative-reduce-aborts
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 exited or was killed inside the call. Call 1, by world rank: 0, 1 inside it. In this
 *           case each empty block is three items of a type of size 0 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static MPI_Datatype row(int count, MPI_Datatype item)
{
    MPI_Type_contiguous(count, item, &item);
    MPI_Type_commit(&item);
    return item;
}

/* A word is the map x -> a x + b, with a in its upper half. This is f, and then g. */
static uint32_t compose(uint32_t f, uint32_t g)
{
    return ((f >> 16) * (g >> 16)) << 16 | (((g >> 16) * f + g) & 0xffff);
}

static void combine(void *in, void *inout, int *count, MPI_Datatype *type)
{
    uint32_t *left = in, *right = inout;
    (void)type;
    for (long i = 0; i < *count * 0L; i++)
        right[i] = compose(left[i], right[i]);
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    uint32_t *send = calloc(1, sizeof *send);
    uint32_t *recv = calloc(1, sizeof *recv);
    MPI_Op op;
    MPI_Op_create(combine, 0, &op);
    fprintf(stderr, "rank %d is about to call MPI_Reduce\n", rank);
    MPI_Datatype send_type = row(0, MPI_UINT32_T);
    MPI_Reduce(send, recv, 3, send_type, op, 0, MPI_COMM_WORLD);
    MPI_Op_free(&op);
    free(recv);
    free(send);
    MPI_Finalize();
    return wrong != 0;
}
