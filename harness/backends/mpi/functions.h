/* harness/backends/mpi/functions.h - MPI's functions, found at run time.
 *
 * One worker serves every release of a library's binary interface, so it links to nothing that some of them
 * lack. Local. */
#ifndef CC_HARNESS_BACKENDS_MPI_FUNCTIONS_H
#define CC_HARNESS_BACKENDS_MPI_FUNCTIONS_H

#include "oracles/model/collectives.h"

/* Looks up every form of every collective. Call it once, before the two below. */
void cc_mpi_find_collectives(void);

bool cc_mpi_has_function(cc_collective collective, cc_form form, bool large_count);
const char *cc_mpi_function_name(cc_collective collective, cc_form form, bool large_count);

/* Collective. `values` points to an argument for each parameter that signatures.h gives. Returns MPI's error
 * code. */
int cc_mpi_call_function(cc_collective collective, cc_form form, bool large_count, void **values);

#endif
