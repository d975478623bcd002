/* MPI_Bcast writes outside a buffer in Open MPI 4.1.4.
 * Trigger:  needs bcast, 20,032 bytes or more, type complex_f64 (6 of 61 tried), shape vector_to_plain (8 of
 *           9 tried), segment size 20,000, algorithm chain (3 of 10 tried), 2 ranks or more (tried up to 8),
 *           and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-segmented-bcast-mismatches-wide-types.c -o open-mpi-segmented-bcast-mismatches-wide-types -lm
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe env OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_han_priority=0 OMPI_MCA_coll_tuned_bcast_algorithm=chain OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize=20000 ./open-mpi-segmented-bcast-mismatches-wide-types
 * Expected: on rank 1, byte 20032 of buffer is 0x51, and the exit status is 0
 * Observed: on rank 1, byte 20032 of buffer is 0x50 */
#include <complex.h>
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
    MPI_Type_vector(2, 2, 3, MPI_C_DOUBLE_COMPLEX, &vector_type);
    MPI_Type_commit(&vector_type);
    unsigned char *buffer_memory = memset(aligned_alloc(64, 33280), 0, 33280);
    double complex *buffer = (double complex *)(buffer_memory + 4096);
    unsigned char *before = malloc(33280);
    memset(buffer_memory, 0x50 + rank % 32, 33280);
    memcpy(before, buffer_memory, 33280);
    MPI_Bcast(buffer, rank * 939 + 313, rank == 0 ? vector_type : MPI_C_DOUBLE_COMPLEX, 0, MPI_COMM_WORLD);
    for (long i = 0; rank != 0 && i < 1252; i++) {
        memcpy(before + 4096 + 16 * i, &buffer[i], sizeof *buffer); /* this may change */
    }
    for (size_t i = 0; i < 33280; i++)
        if (buffer_memory[i] != before[i] && !wrong++)
            printf("WRONG on rank %d: byte %ld of buffer is %#x, but should be %#x\n", rank, (long)i - 4096,
                    buffer_memory[i], before[i]);
    MPI_Finalize();
    return wrong != 0;
}
