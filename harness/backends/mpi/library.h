/* harness/backends/mpi/library.h - which MPI library this is. Local, and needs no MPI_Init. */
#ifndef CC_HARNESS_BACKENDS_MPI_LIBRARY_H
#define CC_HARNESS_BACKENDS_MPI_LIBRARY_H

#include "harness/backends/mpi/algorithms.h"

#include <jansson.h>

/* Fills in the library's record. Returns its algorithm control, or NULL. */
const cc_algorithm_control *cc_mpi_identify(json_t *library);

/* Before MPI_Init. Refuses the library that has this record if the worker cannot use it, or cannot force its
 * algorithms. */
cc_status cc_mpi_prepare_library(const json_t *library, bool forces, cc_error *err);

/* Of the library that has this record; see cc_capabilities. */
cc_set cc_mpi_recoveries(const json_t *library);

#endif
