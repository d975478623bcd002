/* harness/backends/mpi/mpi_backend.h - the MPI library that this build links, behind backend.h. */
#ifndef CC_HARNESS_BACKENDS_MPI_MPI_BACKEND_H
#define CC_HARNESS_BACKENDS_MPI_MPI_BACKEND_H

#include "harness/worker/serve/serve.h"

/* Opening it initialises MPI, so a process can do that only once. */
extern const cc_backend_class cc_mpi_backend;

#endif
