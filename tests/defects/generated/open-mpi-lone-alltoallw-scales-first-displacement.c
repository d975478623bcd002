/* MPI_Alltoallw writes outside a buffer in Open MPI 4.1.4.
 * Trigger:  needs alltoallw, shape negative (6 of 9 tried), 1 rank (tried up to 8), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-lone-alltoallw-scales-first-displacement.c -o open-mpi-lone-alltoallw-scales-first-displacement
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-lone-alltoallw-scales-first-displacement
 * Expected: on rank 0, byte 44 of recv is 0x50, and the exit status is 0
 * Observed: on rank 0, byte 44 of recv is 0 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int send_counts[] = {1};
static const int send_displs[] = {4};
static const int recv_counts[] = {1};
static const int recv_displs[] = {4};
static const int slots[] = {-1, 1}; /* where the elements of an item lie */

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    MPI_Datatype negative_type;
    MPI_Type_create_indexed_block(2, 1, (int[]){-1, 1}, MPI_FLOAT, &negative_type);
    MPI_Type_create_resized(negative_type, -4, 12, &negative_type);
    MPI_Type_commit(&negative_type);
    unsigned char *send_memory = memset(aligned_alloc(64, 128), 0, 128);
    float *send = (float *)(send_memory + 64);
    unsigned char *recv_memory = memset(aligned_alloc(64, 8256), 0, 8256);
    float *recv = (float *)(recv_memory + 4096);
    unsigned char *before = malloc(8256);
    memset(recv_memory, 0x50 + rank % 32, 8256);
    memcpy(before, recv_memory, 8256);
    MPI_Datatype send_types[] = {negative_type};
    MPI_Datatype recv_types[] = {negative_type};
    MPI_Alltoallw(send, send_counts, send_displs, send_types, recv, recv_counts, recv_displs, recv_types,
            MPI_COMM_WORLD);
    for (long i = 0; i < 2; i++) {
        const long at = 1 + i / 2 * 3 + slots[i % 2];
        memcpy(before + 4096 + 4 * at, &recv[at], sizeof *recv); /* this may change */
    }
    for (size_t i = 0; i < 8256; i++)
        if (recv_memory[i] != before[i] && !wrong++)
            printf("WRONG on rank %d: byte %ld of recv is %#x, but should be %#x\n", rank, (long)i - 4096,
                    recv_memory[i], before[i]);
    MPI_Finalize();
    return wrong != 0;
}
