/* MPI_Iallgatherv gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs allgatherv, not in place, shape vector_to_plain (8 of 9 tried), algorithm
 *           tsp_recexch_doubling or tsp_recexch_halving (5 of 8 tried), 3 or 5 or 6 or 7 ranks (tried up to
 *           8), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-forced-iallgatherv-mixes-types.c -o mpich-forced-iallgatherv-mixes-types
 * Run:      /usr/bin/mpiexec.mpich -n 3 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_IALLGATHERV_INTRA_ALGORITHM=tsp_recexch_doubling ./mpich-forced-iallgatherv-mixes-types
 * Expected: on rank 2, recv[2] is 10002, and the exit status is 0
 * Observed: on rank 2, recv[2] is 0 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int recv_counts[] = {4, 4, 4};
static const int recv_displs[] = {0, 4, 8};
static const int slots[] = {0, 1, 3, 4}; /* where the elements of an item lie */

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    MPI_Datatype vector_type;
    MPI_Type_vector(2, 2, 3, MPI_FLOAT, &vector_type);
    MPI_Type_commit(&vector_type);
    float *send = calloc(5, sizeof *send);
    float *recv = calloc(12, sizeof *recv);
    memset(recv, 0xff, 12 * sizeof *recv);
    for (long i = 0; i < 4; i++)
        send[i / 4 * 5 + slots[i % 4]] = input(rank, i);
    MPI_Request request;
    MPI_Iallgatherv(send, 1, vector_type, recv, recv_counts, recv_displs, MPI_FLOAT, MPI_COMM_WORLD,
            &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int b = 0; b < 3; b++)
        for (long i = 0; i < 4; i++) {
            const long at = b * 4 + i;
            float expected = input(b, i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                        expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
