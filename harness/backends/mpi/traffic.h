/* harness/backends/mpi/traffic.h - point-to-point messages, as backend.h describes them. Both functions are
 * Local, and return MPI's error code. */
#ifndef CC_HARNESS_BACKENDS_MPI_TRAFFIC_H
#define CC_HARNESS_BACKENDS_MPI_TRAFFIC_H

#include "scenarios/backend.h"

#include <mpi.h>

int cc_mpi_traffic_start(MPI_Comm comm, const cc_transfer *transfers, int count, cc_traffic **started);
int cc_mpi_traffic_test(cc_traffic *traffic, bool *complete);

#endif
