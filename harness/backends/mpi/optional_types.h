/* harness/backends/mpi/optional_types.h - the datatypes that a library may lack: Fortran's, f16 and bf16.
 *
 * They are found at run time, since one worker serves every library of a binary interface. Local. */
#ifndef CC_HARNESS_BACKENDS_MPI_OPTIONAL_TYPES_H
#define CC_HARNESS_BACKENDS_MPI_OPTIONAL_TYPES_H

#include "oracles/model/types.h"

#include <mpi.h>

/* The library's own datatype, or MPI_DATATYPE_NULL. MPI_COMM_WORLD must return its errors. */
MPI_Datatype cc_mpi_optional_type(const cc_type *type);

#endif
