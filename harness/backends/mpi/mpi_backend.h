/* harness/backends/mpi/mpi_backend.h - the MPI library that this build links, behind backend.h. */
#ifndef CC_HARNESS_BACKENDS_MPI_BACKEND_H
#define CC_HARNESS_BACKENDS_MPI_BACKEND_H

#include "harness/worker/worker.h"

/* Initialises MPI, so a process calls it once. */
cc_backend_opener cc_mpi_open;
cc_library_describer cc_mpi_describe;

#endif
