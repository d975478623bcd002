/* MPI_Ibcast gives a wrong result in Intel MPI 2021.18.1.
 * Trigger:  needs bcast, form nonblocking or persistent, root 1 or 4 (on 5 ranks), communicator inter or
 *           inter_split (6 of 7 tried), 5 ranks or more (tried up to 8), idiom not bottom or one_item or
 *           nested_types or backwards or packed_data or freed_types or freed_comm or new_comms
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-inter-ibcast-uses-wrong-root.c -o intel-mpi-inter-ibcast-uses-wrong-root
 * Run:      $PREFIX/bin/mpiexec -n 5 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-inter-ibcast-uses-wrong-root
 * Expected: on rank 4, buffer[0] is 20000, and the exit status is 0
 * Observed: on rank 4, buffer[0] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 };

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank < 3 ? 0 : 1, rank, &group);
    MPI_Comm comm;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank < 3 ? 3 : 0, 1, &comm);

    float *buffer = calloc(COUNT, sizeof *buffer);
    memset(buffer, 0xff, COUNT * sizeof *buffer);
    for (long i = 0; rank == 1 && i < COUNT; i++)
        buffer[i] = input(rank, i);
    MPI_Request request;
    MPI_Ibcast(buffer, COUNT, MPI_FLOAT, (int[]){MPI_PROC_NULL, MPI_ROOT, MPI_PROC_NULL, 1, 1}[rank], comm,
            &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (long i = 0; rank >= 3 && i < COUNT; i++) {
        float expected = input(1, i);
        if (buffer[i] != expected && !wrong++)
            printf("WRONG on rank %d: buffer[%ld] is %.9g, but should be %.9g\n", rank, i, buffer[i],
                    expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
