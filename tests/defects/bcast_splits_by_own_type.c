/* bcast_splits_by_own_type.c - a broadcast in pieces fails when the ranks describe the data differently.
 *
 * MPI asks only for equal type signatures. Each rank cuts the message at whole items of its own type, so
 * the pieces do not match.
 *
 * Shows: Open MPI 4.1.4 and 5.0.11.
 * When:  any algorithm that splits or segments the message; see reproducers.tsv.
 * Run:   mpicc bcast_splits_by_own_type.c && mpirun -n 2 --mca coll_tuned_use_dynamic_rules 1 \
 *            --mca coll_tuned_bcast_algorithm 8 ./a.out bcast|ibcast ITEMS
 * Exits: by an MPI error or SIGALRM if the defect shows, 1 on wrong data, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PER_ITEM = 3 };

int main(int argc, char **argv)
{
    const int items = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 10001, ints = items * PER_ITEM;
    int *data = calloc((size_t)ints, sizeof(int)), rank, wrong = 0;
    MPI_Datatype item;
    MPI_Request request = MPI_REQUEST_NULL;

    if (!data)
        abort();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_contiguous(PER_ITEM, MPI_INT, &item);
    MPI_Type_commit(&item);

    const int count = rank == 0 ? ints : items;
    MPI_Datatype type = rank == 0 ? MPI_INT : item;

    for (int i = 0; i < ints && rank == 0; i++)
        data[i] = i + 1;
    alarm(2);
    if (argc > 1 && strcmp(argv[1], "ibcast") == 0)
        MPI_Ibcast(data, count, type, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Bcast(data, count, type, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    alarm(0);
    for (int i = 0; i < ints; i++)
        wrong += data[i] != i + 1;
    printf("wrong ints on rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Type_free(&item);
    MPI_Finalize();
    free(data);
    return wrong != 0;
}
