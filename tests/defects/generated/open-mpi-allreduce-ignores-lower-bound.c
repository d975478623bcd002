/* MPI_Allreduce crashes in Open MPI 4.1.4.
 * Trigger:  needs allreduce, type i8 or signed_char (5 of 40 tried), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-allreduce-ignores-lower-bound.c -o open-mpi-allreduce-ignores-lower-bound
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-allreduce-ignores-lower-bound
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 died of signal 6 (Aborted) inside the call. Call 1, by world rank: 0 inside it; 1
 *           had returned */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FAR = 1 << 28 }; /* added to the lower bound, so that a library which ignores that faults */

static void combine(void *in, void *inout, int *count, MPI_Datatype *type)
{
    int8_t *left = (void *)((char *)in + FAR), *right = (void *)((char *)inout + FAR);
    (void)type;
    for (long i = 0; i < *count * 2L; i++) {
        const long at = i + 1;
        right[at] = left[at] + right[at];
    }
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    MPI_Datatype shifted_type;
    MPI_Type_create_indexed_block(2, 1, (int[]){1, 2}, MPI_INT8_T, &shifted_type);
    MPI_Type_create_resized(shifted_type, 1, 2, &shifted_type);
    MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){FAR}, shifted_type, &shifted_type);
    MPI_Type_commit(&shifted_type);
    int8_t *send = calloc(230385, sizeof *send);
    int8_t *recv = calloc(230385, sizeof *recv);
    MPI_Op op;
    MPI_Op_create(combine, 1, &op);
    fprintf(stderr, "rank %d is about to call MPI_Allreduce\n", rank);
    MPI_Allreduce((void *)((size_t)send - FAR), (void *)((size_t)recv - FAR), 115192, shifted_type, op,
            MPI_COMM_WORLD);
    MPI_Op_free(&op);
    free(recv);
    free(send);
    MPI_Type_free(&shifted_type);
    MPI_Finalize();
    return wrong != 0;
}
