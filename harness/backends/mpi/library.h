/* harness/backends/mpi/library.h - which MPI library this is. Local, and needs no MPI_Init. */
#ifndef CC_HARNESS_BACKENDS_MPI_LIBRARY_H
#define CC_HARNESS_BACKENDS_MPI_LIBRARY_H

#include "harness/backends/mpi/algorithms.h"

#include <jansson.h>

/* Fills in the library's record. Returns its algorithm control, or NULL. */
const cc_algorithm_control *cc_mpi_identify(json_t *library);

/* Of the library that has this record; see cc_capabilities. */
cc_set cc_mpi_recoveries(const json_t *library);

#endif
