/* MPI_Gather crashes in Open MPI 4.1.4.
 * Trigger:  needs gather, 4,064 bytes or more, type complex_long_double (18 of 61 tried), 2 ranks or more
 *           (tried up to 2), idiom backwards (7 of 17 tried), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-fragment-splits-widest-element-going-down.c -o open-mpi-fragment-splits-widest-element-going-down -lm
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-fragment-splits-widest-element-going-down
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 died of signal 6 (Aborted) inside the call. Call 1, by world rank: 0, 1 inside it.
 *           In this case blocks go from their last item to their first, by negative extents and strides */
#include <complex.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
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

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    long double complex *send = calloc(127, sizeof *send);
    long double complex *recv = calloc(254, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Gather\n", rank);
    MPI_Datatype send_type = descending(MPI_C_LONG_DOUBLE_COMPLEX);
    MPI_Datatype recv_type = reversed_row(127, MPI_C_LONG_DOUBLE_COMPLEX);
    MPI_Gather((char *)send + 4032, 127, send_type, (char *)recv, 1, recv_type, 0, MPI_COMM_WORLD);
    free(recv);
    free(send);
    MPI_Finalize();
    return wrong != 0;
}
