/* harness/backends/mpi/topologies.h - our process topologies as MPI's. */
#ifndef CC_HARNESS_BACKENDS_MPI_TOPOLOGIES_H
#define CC_HARNESS_BACKENDS_MPI_TOPOLOGIES_H

#include "scenarios/backend.h"

#include <mpi.h>

/* Collective over `parent`, whose ranks stay as they are. Returns MPI's error code. */
int cc_mpi_add_topology(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle);

#endif
