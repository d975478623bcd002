/* MPI_Gather gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs gather or gatherv or scatterv or allgather or allgatherv or alltoallv, not in place, 65,544
 *           bytes or more, 65,544 bytes or less, type not i8 or u8 or i16 or u16 or e5m2 or e4m3 or bf16 or
 *           f16 or 10 more, shape contiguous, idiom backwards (7 of 16 tried), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-own-block-loses-last-item-going-down.c -o open-mpi-own-block-loses-last-item-going-down
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-own-block-loses-last-item-going-down
 * Expected: on rank 0, recv[1] is 10001, and the exit status is 0
 * Observed: on rank 0, recv[1] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each item lies before the last. */
static MPI_Datatype descending(MPI_Datatype item)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_resized(item, lower, -extent, &item);
    MPI_Type_commit(&item);
    return item;
}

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

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    MPI_Datatype contiguous_type;
    MPI_Type_contiguous(3, MPI_FLOAT, &contiguous_type);
    MPI_Type_commit(&contiguous_type);
    float *send = calloc(16386, sizeof *send);
    float *recv = calloc(16386, sizeof *recv);
    memset(recv, 0xff, 16386 * sizeof *recv);
    for (long i = 0; i < 16386; i++)
        send[i] = input(rank, i);
    MPI_Datatype send_type = descending(contiguous_type);
    MPI_Datatype recv_type = reversed_row(5462, contiguous_type);
    MPI_Gather((char *)send + 65532, 5462, send_type, (char *)recv, 1, recv_type, 0, MPI_COMM_WORLD);
    for (long i = 0; i < 16386; i++) {
        float expected = input(0, i);
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, i, recv[i], expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
