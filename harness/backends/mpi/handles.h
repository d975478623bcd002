/* harness/backends/mpi/handles.h - MPI's own handles for our types and ops, or its null ones. Local. */
#ifndef CC_HARNESS_BACKENDS_MPI_HANDLES_H
#define CC_HARNESS_BACKENDS_MPI_HANDLES_H

#include "oracles/model/ops.h"

#include <mpi.h>

/* As mpi.h has it, whether the library can use it or not. */
MPI_Datatype cc_mpi_fortran_type(const cc_type *type);

/* Only C's, which every library has. The others are in optional_types.h. */
MPI_Datatype cc_mpi_predefined_type(const cc_type *type);
MPI_Op cc_mpi_predefined_op(cc_arithmetic arithmetic);

#endif
