/* MPI_Scatter gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs scatter, 2 bytes or more, type i8 (4 of 61 tried), idiom backwards (7 of 16 tried), and
 *           perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-stride-of-minus-one-byte-is-ignored.c -o open-mpi-stride-of-minus-one-byte-is-ignored
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-stride-of-minus-one-byte-is-ignored
 * Expected: on rank 0, recv[0] is 1, and the exit status is 0
 * Observed: on rank 0, recv[0] is 0 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A row of items, from the last to the first. */
static MPI_Datatype reversed_row(int count, MPI_Datatype item)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_hvector(count, 1, -extent, item, &item);
    MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){(count - 1) * extent}, (MPI_Datatype[]){item}, &item);
    MPI_Type_create_resized(item, lower, count * extent, &item);
    MPI_Type_commit(&item);
    return item;
}

/* Each item lies before the last. */
static MPI_Datatype descending(MPI_Datatype item)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_resized(item, lower, -extent, &item);
    MPI_Type_commit(&item);
    return item;
}

static int8_t input(int rank, long i) { return 1 + (17 * rank + i) % 113; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    int8_t *send = calloc(2, sizeof *send);
    int8_t *recv = calloc(2, sizeof *recv);
    memset(recv, 0xff, 2 * sizeof *recv);
    for (long i = 0; i < 2; i++)
        send[i] = input(rank, i);
    MPI_Datatype send_type = reversed_row(2, MPI_INT8_T);
    MPI_Datatype recv_type = descending(MPI_INT8_T);
    MPI_Scatter((char *)send, 1, send_type, (char *)recv + 1, 2, recv_type, 0, MPI_COMM_WORLD);
    for (long i = 0; i < 2; i++) {
        int8_t expected = input(0, i);
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %d, but should be %d\n", rank, i, recv[i], expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
