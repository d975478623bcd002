/* harness/backends/mpi/calls.h - a call descriptor as the arguments of an MPI function. */
#ifndef CC_HARNESS_BACKENDS_MPI_CALLS_H
#define CC_HARNESS_BACKENDS_MPI_CALLS_H

#include "oracles/model/collectives.h"

#include <mpi.h>

/* What MPI says it ignores is 0, NULL or MPI_DATATYPE_NULL, as in many programs. */
typedef struct {
    void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    int blocks; /* the length of the arrays */
    MPI_Count *counts;
    MPI_Aint *displacements;
    MPI_Datatype *types;
} cc_mpi_side;

/* A side's numbers, for a function that takes ints. */
typedef struct {
    int count, *counts, *displacements;
} cc_mpi_ints;

typedef struct {
    cc_collective collective;
    cc_form form;
    cc_mpi_side send, receive;
    cc_mpi_side shares; /* see cc_call */
    bool large_count;
    bool only_receives;  /* in a broadcast, whose one buffer is then the receive side's */
    cc_mpi_ints ints[2]; /* of the two sides that are passed */
    MPI_Op op;
    int root;
    MPI_Comm comm;
} cc_mpi_call;

/* Local. The caller ends with cc_mpi_call_free. */
void cc_mpi_call_init(cc_mpi_call *arguments, const cc_call *call, void *send, void *receive, MPI_Comm comm);

/* Local. Once, after the last change of the arguments and before the first call. */
void cc_mpi_call_finish(cc_mpi_call *arguments);
void cc_mpi_call_free(cc_mpi_call *arguments);

/* Collective. Makes a blocking call, posts a nonblocking one, or creates a persistent one. Returns MPI's
 * error code. */
int cc_mpi_call_make(cc_mpi_call *arguments, MPI_Request *request);

#endif
