/* MPI_Reduce crashes in Intel MPI 2021.18.1.
 * Trigger:  needs reduce or allreduce, form blocking, op user_sum, 3 or 4 ranks (tried up to 8), idiom
 *           empty_types, and perhaps more
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-reduce-divides-by-empty-type.c -o intel-mpi-reduce-divides-by-empty-type
 * Run:      $PREFIX/bin/mpiexec -n 3 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-reduce-divides-by-empty-type
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 2 died of signal 8 (Floating point exception) inside the call. Call 1, by world rank:
 *           0-2 inside it. In this case each empty block is three items of a type of size 0 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static MPI_Datatype row(int count, MPI_Datatype item)
{
    MPI_Type_contiguous(count, item, &item);
    MPI_Type_commit(&item);
    return item;
}

static void combine(void *in, void *inout, int *count, MPI_Datatype *type)
{
    float *left = in, *right = inout;
    (void)type;
    for (long i = 0; i < *count * 0L; i++)
        right[i] = left[i] + right[i];
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    float *send = calloc(1, sizeof *send);
    float *recv = calloc(1, sizeof *recv);
    MPI_Op op;
    MPI_Op_create(combine, 1, &op);
    fprintf(stderr, "rank %d is about to call MPI_Reduce\n", rank);
    MPI_Datatype send_type = row(0, MPI_FLOAT);
    MPI_Reduce(send, recv, 3, send_type, op, 0, MPI_COMM_WORLD);
    MPI_Op_free(&op);
    free(recv);
    free(send);
    MPI_Finalize();
    return wrong != 0;
}
