/* MPI_Allgather gives a wrong result in Intel MPI 2021.18.1.
 * Trigger:  needs allgather, type i32 (2 of 61 tried), 2 or 3 or 4 ranks (tried up to 7), idiom one_item (7
 *           of 19 tried), and perhaps more
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-allgather-overruns-by-send-count.c -o intel-mpi-allgather-overruns-by-send-count
 * Run:      $PREFIX/bin/mpiexec -n 2 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-allgather-overruns-by-send-count
 * Expected: on rank 0, recv[1] is 10001, and the exit status is 0
 * Observed: on rank 0, recv[1] is 20000 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static MPI_Datatype row(int count, MPI_Datatype item)
{
    MPI_Type_contiguous(count, item, &item);
    MPI_Type_commit(&item);
    return item;
}

static int32_t input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    int32_t *send = calloc(180, sizeof *send);
    int32_t *recv = calloc(360, sizeof *recv);
    memset(recv, 0xff, 360 * sizeof *recv);
    for (long i = 0; i < 180; i++)
        send[i] = input(rank, i);
    MPI_Datatype send_type = row(180, MPI_INT32_T);
    MPI_Datatype recv_type = MPI_INT32_T;
    MPI_Allgather(send, 1, send_type, recv, 180, recv_type, MPI_COMM_WORLD);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < 180; i++) {
            const long at = b * 180 + i;
            int32_t expected = input(b, i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %d, but should be %d\n", rank, at, recv[at], expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
