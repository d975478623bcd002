/* MPI_Ireduce crashes in Open MPI 4.1.4.
 * Trigger:  needs reduce, form nonblocking (2 of 3 tried), shape negative (6 of 7 tried), algorithm chain (2
 *           of 4 tried), 8 ranks or more (tried up to 8), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-chain-ireduce-ignores-lower-bound.c -o open-mpi-chain-ireduce-ignores-lower-bound
 * Run:      /usr/bin/mpiexec.openmpi -n 8 --oversubscribe env OMPI_MCA_coll_libnbc_ireduce_algorithm=chain ./open-mpi-chain-ireduce-ignores-lower-bound
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 6 died of signal 6 (Aborted) inside the call. Call 1, by world rank: 0-6 inside it; 7
 *           had returned */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FAR = 1 << 28 }; /* added to the lower bound, so that a library which ignores that faults */
static const int slots[] = {-1, 1}; /* where the elements of an item lie */

static void combine(void *in, void *inout, int *count, MPI_Datatype *type)
{
    float *left = (void *)((char *)in + FAR), *right = (void *)((char *)inout + FAR);
    (void)type;
    for (long i = 0; i < *count * 2L; i++) {
        const long at = i / 2 * 3 + slots[i % 2];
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

    MPI_Datatype negative_type;
    MPI_Type_create_indexed_block(2, 1, (int[]){-1, 1}, MPI_FLOAT, &negative_type);
    MPI_Type_create_resized(negative_type, -4, 12, &negative_type);
    MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){FAR}, negative_type, &negative_type);
    MPI_Type_commit(&negative_type);
    unsigned char *send_memory = memset(aligned_alloc(64, 256), 0, 256);
    float *send = (float *)(send_memory + 64);
    unsigned char *recv_memory = memset(aligned_alloc(64, 256), 0, 256);
    float *recv = (float *)(recv_memory + 64);
    MPI_Op op;
    MPI_Op_create(combine, 1, &op);
    fprintf(stderr, "rank %d is about to call MPI_Ireduce\n", rank);
    MPI_Request request;
    MPI_Ireduce((void *)((size_t)send - FAR), (void *)((size_t)recv - FAR), 14, negative_type, op, 0,
            MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Op_free(&op);
    free(recv_memory);
    free(send_memory);
    MPI_Type_free(&negative_type);
    MPI_Finalize();
    return wrong != 0;
}
