/* MPI_Allreduce crashes in Open MPI 4.1.4.
 * Trigger:  needs allreduce, shape negative (6 of 7 tried), algorithm ring (5 of 7 tried), 2 ranks or more
 *           (tried up to 2), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-ring-ignores-lower-bound.c -o open-mpi-ring-ignores-lower-bound
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe env OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_han_priority=0 OMPI_MCA_coll_tuned_allreduce_algorithm=ring ./open-mpi-ring-ignores-lower-bound
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 1 died of signal 6 (Aborted) inside the call. Call 1, by world rank: 0, 1 inside it */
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
    unsigned char *send_memory = memset(aligned_alloc(64, 6272), 0, 6272);
    float *send = (float *)(send_memory + 64);
    unsigned char *recv_memory = memset(aligned_alloc(64, 6272), 0, 6272);
    float *recv = (float *)(recv_memory + 64);
    MPI_Op op;
    MPI_Op_create(combine, 1, &op);
    fprintf(stderr, "rank %d is about to call MPI_Allreduce\n", rank);
    MPI_Allreduce((void *)((size_t)send - FAR), (void *)((size_t)recv - FAR), 513, negative_type, op,
            MPI_COMM_WORLD);
    MPI_Op_free(&op);
    free(recv_memory);
    free(send_memory);
    MPI_Type_free(&negative_type);
    MPI_Finalize();
    return wrong != 0;
}
