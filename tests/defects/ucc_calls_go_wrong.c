/* ucc_calls_go_wrong.c - three defects of Open MPI's collectives over UCC.
 *
 * Shows: Open MPI 5.0.11, with OMPI_MCA_coll_ucc_enable=1 and OMPI_MCA_coll_ucc_priority=100.
 * When:  "types": each rank uses UCC only if its own type is predefined, so a broadcast of a derived type to
 *        plain elements hangs.
 *        "empty": an MPI_Iallgather of no elements never completes.
 *        "half": UCC cannot add MPIX_C_FLOAT16, and the call returns success with its output unwritten.
 *        "inter", on 3 ranks: the same on an intercommunicator, where each group reduces by itself first.
 * Run:   mpicc ucc_calls_go_wrong.c && mpirun -n 2 ./a.out types|empty|half|inter
 * Exits: 0 if the defect does not show. If it does, a rank hangs, or for the last two exits 1. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Looked up, since an older header has no such type. */
static int add_halves(int rank, MPI_Comm comm, int root)
{
    const uint16_t one = 0x3c00, two = 0x4000;
    uint16_t seen = 0;
#ifdef OPEN_MPI
    MPI_Datatype half = dlsym(RTLD_DEFAULT, "ompi_mpi_short_float");

    if (!half)
        return 0;
    MPI_Reduce(&one, &seen, 1, half, MPI_SUM, root, comm);
#else
    (void)one, (void)comm, (void)root;
    seen = two;
#endif
    if (rank == 0)
        printf("1 + 1 in binary16: seen %04x, right %04x\n", seen, two);
    return rank == 0 && seen != two;
}

static int add_halves_of_others(int rank)
{
    MPI_Comm group, inter;

    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0, 0, &inter);

    const int failed = add_halves(rank, inter, rank == 0 ? MPI_ROOT : 0);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&group);
    return failed;
}

int main(int argc, char **argv)
{
    const char *defect = argc > 1 ? argv[1] : "types";
    int rank, data[2] = {0}, failed = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype pair;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d enters\n", rank);
    fflush(stdout);
    if (strcmp(defect, "types") == 0)
        MPI_Bcast(data, rank ? 2 : 1, rank ? MPI_INT : pair, 0, MPI_COMM_WORLD);
    else if (strcmp(defect, "empty") == 0)
        MPI_Iallgather(&rank, 0, MPI_INT, data, 0, MPI_INT, MPI_COMM_WORLD, &request);
    else if (strcmp(defect, "inter") == 0)
        failed = add_halves_of_others(rank);
    else
        failed = add_halves(rank, MPI_COMM_WORLD, 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return failed;
}
