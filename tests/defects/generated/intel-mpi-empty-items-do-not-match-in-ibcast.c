/* MPI_Ibcast hangs in Intel MPI 2021.18.1.
 * Trigger:  needs bcast, form nonblocking, root 0 or 2 (on 3 ranks), shape contiguous or shifted (3 of 9
 *           tried), 3 ranks or more (tried up to 4), idiom mixed_empties (5 of 17 tried), and perhaps more
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-empty-items-do-not-match-in-ibcast.c -o intel-mpi-empty-items-do-not-match-in-ibcast
 * Run:      $PREFIX/bin/mpiexec -n 3 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-empty-items-do-not-match-in-ibcast
 * Expected: every rank returns, and the exit status is 0
 * Observed: the alarm ends the program after 2 s */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

    MPI_Datatype contiguous_type;
    MPI_Type_contiguous(3, MPI_FLOAT, &contiguous_type);
    MPI_Type_commit(&contiguous_type);
    float *buffer = calloc(3, sizeof *buffer);
    MPI_Datatype send_type = rank == 1 ? contiguous_type : row(0, contiguous_type);
    MPI_Request request;
    MPI_Ibcast(buffer, rank == 1 ? 0 : 3, send_type, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Datatype send_type_2 = rank == 0 ? contiguous_type : row(0, contiguous_type);
    MPI_Request request_2;
    MPI_Ibcast(buffer, rank == 0 ? 0 : 3, send_type_2, 0, MPI_COMM_WORLD, &request_2);
    for (int done = 0; !done;)
        MPI_Test(&request_2, &done, MPI_STATUS_IGNORE);
    fprintf(stderr, "rank %d is about to call MPI_Ibcast\n", rank);
    MPI_Request request_3;
    MPI_Ibcast(buffer, 1, contiguous_type, 0, MPI_COMM_WORLD, &request_3);
    MPI_Wait(&request_3, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return wrong != 0;
}
