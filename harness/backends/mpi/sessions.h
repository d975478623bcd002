/* harness/backends/mpi/sessions.h - communicators from an MPI 4 session, beside those of MPI_Init. */
#ifndef CC_HARNESS_BACKENDS_MPI_SESSIONS_H
#define CC_HARNESS_BACKENDS_MPI_SESSIONS_H

#include "scenarios/backend.h"

#include <mpi.h>

/* Local. */
bool cc_mpi_has_sessions(void);

/* Collective over the members. The first call starts the session. Returns MPI's error code. */
int cc_mpi_comm_from_session(const cc_comm *comm, MPI_Comm *handle);

/* Collective over the job, once its communicators are freed. */
void cc_mpi_end_session(void);

#endif
