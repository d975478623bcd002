/* harness/backends/mpi/idioms.h - a call's arguments and handles, as its idiom has them.
 *
 * Functions return MPI's error code, and are Local unless marked. With no idiom they change nothing. */
#ifndef CC_HARNESS_BACKENDS_MPI_IDIOMS_H
#define CC_HARNESS_BACKENDS_MPI_IDIOMS_H

#include "harness/backends/mpi/retype.h"
#include "harness/worker/preloads.h"
#include "reports/ids/idiom.h"

typedef struct {
    cc_idiom idiom;
    cc_mpi_call usual;  /* the arguments as they came */
    cc_handles handles; /* of those that the call does not ignore */

    /* What was made for the call; or nothing, or MPI's null handles. */
    cc_mpi_types types;
    MPI_Op op;
    MPI_Comm comm;
    MPI_Request receive;
    void *packed;
} cc_mpi_idiom;

/* Collective for CC_FREED_COMM. Whatever it returns, the caller ends with cc_mpi_idiom_end, which puts the
 * arguments back for cc_mpi_call_free. */
int cc_mpi_idiom_begin(cc_mpi_idiom *idiom, const cc_call *call, cc_mpi_call *arguments);
void cc_mpi_idiom_end(cc_mpi_idiom *idiom, cc_mpi_call *arguments);

/* They bracket each posting. The second is collective for CC_FREED_COMM. */
int cc_mpi_idiom_before_post(const cc_mpi_idiom *idiom, const cc_mpi_call *arguments);
int cc_mpi_idiom_after_post(cc_mpi_idiom *idiom);

#endif
