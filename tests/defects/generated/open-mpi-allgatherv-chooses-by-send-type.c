/* MPI_Allgatherv hangs in Open MPI 4.1.4.
 * Trigger:  needs allgatherv, 36 bytes or more, layout uneven (2 of 6 tried), 3 ranks or more (tried up to
 *           5), idiom one_item (5 of 17 tried), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-allgatherv-chooses-by-send-type.c -o open-mpi-allgatherv-chooses-by-send-type
 * Run:      /usr/bin/mpiexec.openmpi -n 3 --oversubscribe ./open-mpi-allgatherv-chooses-by-send-type
 * Expected: every rank returns, and the exit status is 0
 * Observed: the alarm ends the program after 2 s */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[] = {9, 8, 7};
static const int recv_displs[] = {0, 9, 17};

static MPI_Datatype row(int count, MPI_Datatype item)
{
    MPI_Type_contiguous(count, item, &item);
    MPI_Type_commit(&item);
    return item;
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(2);

    float *send = calloc(9, sizeof *send);
    float *recv = calloc(24, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Allgatherv\n", rank);
    MPI_Datatype send_type = (MPI_Datatype[]){row(9, MPI_FLOAT), MPI_FLOAT, row(7, MPI_FLOAT)}[rank];
    MPI_Datatype recv_type = rank == 1 ? MPI_FLOAT : row(1, MPI_FLOAT);
    MPI_Allgatherv(send, rank == 1 ? 8 : 1, send_type, recv, recv_counts, recv_displs, recv_type,
            MPI_COMM_WORLD);
    MPI_Finalize();
    return wrong != 0;
}
