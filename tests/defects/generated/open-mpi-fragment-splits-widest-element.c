/* MPI_Bcast crashes in Open MPI 4.1.4.
 * Trigger:  needs bcast, 4,096 bytes or more, a count of 0 or 1 or 2 or 4 or 5 or 6 or 7 or 8 or 9 or 10 or
 *           11 or 12 or 13 or 15 modulo 16, type complex_long_double (18 of 61 tried), shape strided (3 of 9
 *           tried), 2 ranks or more (tried up to 4), idiom one_item (3 of 14 tried), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-fragment-splits-widest-element.c -o open-mpi-fragment-splits-widest-element -lm
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-fragment-splits-widest-element
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 1 died of signal 6 (Aborted) inside the call. Call 2, by world rank: 0, 1 inside it.
 *           In this case a block is one large item on some sides, and many small ones on the others */
#include <complex.h>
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
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    MPI_Datatype strided_type;
    MPI_Type_create_resized(MPI_C_LONG_DOUBLE_COMPLEX, 0, 64, &strided_type);
    MPI_Type_commit(&strided_type);
    long double complex *buffer = calloc(256, sizeof *buffer);
    fprintf(stderr, "rank %d is about to call MPI_Bcast\n", rank);
    MPI_Datatype send_type = rank == 0 ? strided_type : row(128, strided_type);
    MPI_Bcast(buffer, rank == 0 ? 128 : 1, send_type, 0, MPI_COMM_WORLD);
    free(buffer);
    MPI_Type_free(&strided_type);
    MPI_Finalize();
    return wrong != 0;
}
