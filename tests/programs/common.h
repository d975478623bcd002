/* What the MPI programs that `watch` is tested on share. They are for 4 ranks. */
#ifndef CC_TESTS_PROGRAMS_COMMON_H
#define CC_TESTS_PROGRAMS_COMMON_H

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined CC_HAVE_MPI_INIT_CALLS
#define PERSISTENT(name) MPI_##name
#elif defined CC_HAVE_MPIX_INIT_CALLS
#include <mpi-ext.h>
#define PERSISTENT(name) MPIX_##name
#endif

#define WORLD MPI_COMM_WORLD

static int rank, odd; /* rank 2 is the odd one */
__attribute__((unused)) static _Alignas(16) int in[64], out[64];
static const int twos[] = {2, 2, 2, 2}, places[] = {0, 4, 8, 12};
static MPI_Request request;
__attribute__((unused)) static MPI_Comm comm;

// NOLINTNEXTLINE(readability-non-const-parameter): as MPI declares it
static inline void keep(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)from, (void)to, (void)count, (void)type;
}

/* With a hole between the two. */
static inline MPI_Datatype pair_of(MPI_Datatype first, MPI_Datatype second)
{
    MPI_Datatype type;

    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &type);
    MPI_Type_commit(&type);
    return type;
}

static inline MPI_Comm two_groups(int split)
{
    MPI_Comm own, both;

    MPI_Comm_split(WORLD, rank >= split, 0, &own);
    MPI_Intercomm_create(own, 0, WORLD, rank < split ? split : 0, 9, &both);
    return both;
}

static inline void start(int threads)
{
    int level;

    MPI_Init_thread(NULL, NULL, threads, &level);
    MPI_Comm_rank(WORLD, &rank);
    odd = rank == 2;
    request = MPI_REQUEST_NULL;
}

#endif
