/* harness/standalone/mpi_comms.h - a program's MPI communicators. Local. */
#ifndef CC_HARNESS_STANDALONE_MPI_COMMS_H
#define CC_HARNESS_STANDALONE_MPI_COMMS_H

#include "harness/standalone/interface.h"

/* The case's own, which is made at the start and shared by all steps that have its like. */
const char *cc_mpi_comm_text(const cc_program_call *call);

/* One for this call only, as the idiom new_comms makes it from that. */
const char *cc_mpi_new_comm_text(const cc_program_call *call, cc_call_lines *lines);

#endif
