/* MPI_Alltoall writes outside a buffer in Open MPI 4.1.4.
 * Trigger:  needs alltoall, shape vector_to_plain (8 of 9 tried), algorithm modified_bruck (4 of 6 tried), 2
 *           ranks or more (tried up to 8), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-bruck-alltoall-mixes-types.c -o open-mpi-bruck-alltoall-mixes-types
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe env OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_han_priority=0 OMPI_MCA_coll_tuned_alltoall_algorithm=modified_bruck ./open-mpi-bruck-alltoall-mixes-types
 * Expected: on rank 0, byte 32 of recv is 0x50, and the exit status is 0
 * Observed: on rank 0, byte 32 of recv is 0 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    MPI_Datatype vector_type;
    MPI_Type_vector(2, 2, 3, MPI_FLOAT, &vector_type);
    MPI_Type_commit(&vector_type);
    float *send = calloc(10, sizeof *send);
    unsigned char *recv_memory = memset(aligned_alloc(64, 8256), 0, 8256);
    float *recv = (float *)(recv_memory + 4096);
    unsigned char *before = malloc(8256);
    memset(recv_memory, 0x50 + rank % 32, 8256);
    memcpy(before, recv_memory, 8256);
    MPI_Alltoall(send, 1, vector_type, recv, 4, MPI_FLOAT, MPI_COMM_WORLD);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < 4; i++) {
            const long at = b * 4 + i;
            memcpy(before + 4096 + 4 * at, &recv[at], sizeof *recv); /* this may change */
        }
    for (size_t i = 0; i < 8256; i++)
        if (recv_memory[i] != before[i] && !wrong++)
            printf("WRONG on rank %d: byte %ld of recv is %#x, but should be %#x\n", rank, (long)i - 4096,
                    recv_memory[i], before[i]);
    MPI_Finalize();
    return wrong != 0;
}
