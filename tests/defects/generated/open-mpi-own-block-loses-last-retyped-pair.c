/* MPI_Gather gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs gather, 65,544 bytes or more, 65,544 bytes or less, type double_int
 * Build:    /usr/bin/mpicc.openmpi open-mpi-own-block-loses-last-retyped-pair.c -o open-mpi-own-block-loses-last-retyped-pair
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-own-block-loses-last-retyped-pair
 * Expected: on rank 0, recv[5461] is 15461 at 0, and the exit status is 0
 * Observed: on rank 0, recv[5461] is -nan at -1 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct { double value; int index; } pair;

static MPI_Datatype at_address(void *buffer, MPI_Datatype item)
{
    MPI_Aint address, lower, extent;

    MPI_Get_address(buffer, &address);
    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_struct(1, (int[]){1}, &address, (MPI_Datatype[]){item}, &item);
    MPI_Type_create_resized(item, address + lower, extent, &item);
    MPI_Type_commit(&item);
    return item;
}

static pair input(int rank, long i) { return (pair){10000 * (rank + 1) + i % 9973, rank}; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    pair *send = calloc(5462, sizeof *send);
    pair *recv = calloc(5462, sizeof *recv);
    memset(recv, 0xff, 5462 * sizeof *recv);
    for (long i = 0; i < 5462; i++)
        send[i] = input(rank, i);
    MPI_Datatype send_type = at_address(send, MPI_DOUBLE_INT);
    MPI_Datatype recv_type = at_address(recv, MPI_DOUBLE_INT);
    MPI_Gather(MPI_BOTTOM, 5462, send_type, MPI_BOTTOM, 5462, recv_type, 0, MPI_COMM_WORLD);
    for (long i = 0; i < 5462; i++) {
        pair expected = input(0, i);
        if ((recv[i].value != expected.value || recv[i].index != expected.index) && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %Lg at %.0f, but should be %Lg at %.0f\n", rank, i,
                    (long double)recv[i].value, (double)recv[i].index, (long double)expected.value,
                    (double)expected.index);
    }
    MPI_Finalize();
    return wrong != 0;
}
