/* MPI_Iscan crashes in MVAPICH 4.1.
 * Trigger:  needs reduce_scatter or scan, form nonblocking or persistent, 30 bytes or more, type f16, shape
 *           contiguous or vector (3 of 7 tried), 2 ranks or more (tried up to 4)
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-derived-float16-gets-no-scratch.c -o mvapich-derived-float16-gets-no-scratch -lm
 * Run:      $PREFIX/bin/mpiexec -n 2 env LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-derived-float16-gets-no-scratch
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 1 died of signal 6 (Aborted) outside the call, so earlier damage may be the cause.
 *           Call 2, by world rank: 0 inside it; 1 had returned */
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static float from_f16(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent ? ldexpf(fraction + 1024, exponent - 25) : ldexpf(fraction, -24);

    return (bits >> 15 ? -1 : 1) * (exponent < 31 ? size : fraction ? NAN : INFINITY);
}

static uint16_t to_f16(float value)
{
    const int exponent = isnormal(value) && ilogbf(value) > -14 ? ilogbf(value) : -14;
    const long units = lrintf(ldexpf(fabsf(value), 10 - exponent));

    return (signbit(value) != 0) << 15 | (((exponent + 14) << 10) + units);
}

static void combine(void *in, void *inout, int *count, MPI_Datatype *type)
{
    uint16_t *left = in, *right = inout;
    (void)type;
    for (long i = 0; i < *count * 3L; i++)
        right[i] = to_f16(from_f16(left[i]) + from_f16(right[i]));
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    MPI_Datatype contiguous_type;
    MPI_Type_contiguous(3, MPIX_C_FLOAT16, &contiguous_type);
    MPI_Type_commit(&contiguous_type);
    uint16_t *send = calloc(15, sizeof *send);
    uint16_t *recv = calloc(15, sizeof *recv);
    MPI_Op op;
    MPI_Op_create(combine, 1, &op);
    fprintf(stderr, "rank %d is about to call MPI_Iscan\n", rank);
    MPI_Request request;
    MPI_Iscan(send, recv, 5, contiguous_type, op, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Op_free(&op);
    free(recv);
    free(send);
    MPI_Type_free(&contiguous_type);
    MPI_Finalize();
    return wrong != 0;
}
