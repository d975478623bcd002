/* harness/standalone/mpi_types.h - MPI's datatypes and ops, as expressions of a program.
 *
 * They are made as harness/backends/mpi makes them, since each constructor has its own code in a library.
 * Local. */
#ifndef CC_HARNESS_STANDALONE_MPI_TYPES_H
#define CC_HARNESS_STANDALONE_MPI_TYPES_H

#include "harness/standalone/interface.h"

const char *cc_mpi_type_text(const cc_program_call *call, const cc_datatype *datatype);

/* If so, the program gets the constant FAR. */
bool cc_has_far_bound(const cc_program_call *call);

/* The call must reduce. An item of its type has `items` of the case's shape. */
const char *cc_user_function(const cc_program_call *call, long long items);
const char *cc_mpi_op_text(const cc_program_call *call, long long items);

#endif
