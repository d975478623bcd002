/* harness/backends/mpi/comm_constructors.h - MPI's ways to make a communicator. */
#ifndef CC_HARNESS_BACKENDS_MPI_COMM_CONSTRUCTORS_H
#define CC_HARNESS_BACKENDS_MPI_COMM_CONSTRUCTORS_H

#include "scenarios/backend.h"

#include <mpi.h>

/* Collective over the members, who are ranks of `everyone`. If comm->variant is not 0 they are all of the
 * parent's, and it picks among the ways that give them their order. Returns MPI's error code. */
int cc_mpi_make_comm(MPI_Comm everyone, const cc_comm *comm, MPI_Comm *handle);

#endif
