/* harness/backends/mpi/signatures.h - the parameters of MPI's collectives, as data. Local, and links to no
 * MPI.
 *
 * A signature has a letter for each parameter of the blocking form. The capitals are the receive side's:
 *
 *   s r  buffer     c C  count     v V  counts     d D  displacements     t T  type     w W  types
 *   o    op         R    root      M    communicator
 *
 * A nonblocking form has a request after these, and a persistent one has an info and a request.
 *
 * Counts and displacements are ints. In a large-count form they are MPI_Count and MPI_Aint, and so are the
 * displacements of every neighbor_alltoallw. */
#ifndef CC_HARNESS_BACKENDS_MPI_SIGNATURES_H
#define CC_HARNESS_BACKENDS_MPI_SIGNATURES_H

#include "oracles/model/collectives.h"

/* MPI must have the collective. */
const char *cc_mpi_signature(cc_collective collective);

bool cc_mpi_ignores_receive_buffer(const cc_call *call);

/* May the send buffer, or else the receive buffer, be NULL? For one that is not MPI_IN_PLACE. */
bool cc_mpi_may_pass_null(const cc_call *call, bool sending);

#endif
