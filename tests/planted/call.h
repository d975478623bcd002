/* call.h - one intercepted collective call, and the questions that triggers ask about it. */
#ifndef PLANTED_CALL_H
#define PLANTED_CALL_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* A preloaded library's names would otherwise replace those of the program it is loaded into. */
#pragma GCC visibility push(hidden)

#define KIB ((size_t)1024)

typedef enum {
    BARRIER,
    BCAST,
    REDUCE,
    ALLREDUCE,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    REDUCE_SCATTER,
    REDUCE_SCATTER_BLOCK,
    SCAN,
    EXSCAN,
} collective;

typedef enum { BLOCKING, NONBLOCKING, PERSISTENT } call_form;

/* The send or the receive arguments. Those that the collective does not take are zero. */
typedef struct {
    void *buf;
    int count;
    MPI_Datatype type;
    const int *counts;
    const int *displs;
    const MPI_Datatype *types;
} side;

/* A broadcast's buffer, and a reduction's count and type, are in `recv`. */
typedef struct {
    collective collective;
    call_form form;
    side send, recv;
    MPI_Op op;
    int root;
    MPI_Comm comm;
    int rank, size; /* set before any bug sees the call */
} call;

/* Collective. Makes the real blocking call and returns its error code. */
int forward(const call *c);

/* Local, like all that follow. Bytes of data in s->count elements. */
size_t side_bytes(const side *s);

bool is_in_place(const call *c);
bool is_power_of_two(int n);
bool is_predefined(MPI_Datatype type);
bool is_commutative(MPI_Op op);
bool is_real(MPI_Datatype type); /* float or double */
bool has_holes(MPI_Datatype type);
bool has_lower_bound(MPI_Datatype type);

/* The rank in MPI_COMM_WORLD of a rank in the call's communicator. */
int world_rank(const call *c, int rank);
bool is_reordered(const call *c);

/* About the counts and displacements of a v- or w-collective with `size` ranks. */
bool counts_are_uneven(const side *s, int size);
bool some_counts_are_zero(const side *s, int size); /* some, but not all */
bool displs_descend(const side *s, int size);       /* anywhere, among the blocks that hold data */

#pragma GCC visibility pop
#endif
