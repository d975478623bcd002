/* harness/watch/mpi/requests.h - the table of requests, for the calls that complete them. Local, and safe for
 * threads. */
#ifndef CC_HARNESS_WATCH_MPI_REQUESTS_H
#define CC_HARNESS_WATCH_MPI_REQUESTS_H

#include "harness/watch/mpi/interceptor.h"

typedef struct cc_tracked {
    struct cc_tracked *next;
    MPI_Request handle;
    const MPI_Request *variable;
    cc_posted posted;
    cc_comm_slot
        *starts; /* of a persistent collective: starts may come in any order, so each request has a channel */
    bool active;
    bool is_shared; /* a library has one handle for all calls that are complete at once, so they cannot be
                       told apart */
    bool was_named; /* some call has had that handle since */
} cc_tracked;

/* Takes the requests' entries out of the table, since the library can give their handles to other threads as
 * soon as a call completes them. One that is not known gives NULL. */
void cc_requests_claim(const MPI_Request *requests, int count, cc_tracked **claimed);

/* Puts them back. Those whose request has become MPI_REQUEST_NULL are freed. */
void cc_requests_release(const MPI_Request *requests, int count, cc_tracked **claimed);

/* Is an entry with this handle still in the table? */
bool cc_request_is_listed(MPI_Request handle);

/* Does its outcome show only in its status? */
bool cc_request_needs_status(const cc_tracked *t);

static inline int cc_request_count(const cc_invocation *invocation, const cc_mpi_function *function)
{
    return cc_has_argument(function, 'n') ? cc_argument_of(invocation, function, 'n').narrow : 1;
}

#endif
