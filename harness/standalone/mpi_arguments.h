/* harness/standalone/mpi_arguments.h - the arguments of an MPI collective, as one list that suits every rank.
 * Local. */
#ifndef CC_HARNESS_STANDALONE_MPI_ARGUMENTS_H
#define CC_HARNESS_STANDALONE_MPI_ARGUMENTS_H

#include "harness/standalone/interface.h"

/* Those before the communicator, each with a comma after it. What they need is added to `create`, `post` and
 * `release`; and what an idiom does while the call is pending, to `complete`. */
const char *cc_mpi_arguments_text(const cc_program_call *call, const char *comm, cc_call_lines *lines);

#endif
