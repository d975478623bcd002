/* requests.h - follows a request on which a bug has fired, from its creation to its end. */
#ifndef PLANTED_REQUESTS_H
#define PLANTED_REQUESTS_H

#include "bug.h"

#pragma GCC visibility push(hidden)

typedef struct tracked tracked;

/* Local. Call before the real call; may change c->op and c->comm. NULL if no bug fires. */
tracked *request_prepare(call *c);

/* Local. Call with the real call's status, which it returns. Takes over `t`, which may be NULL. */
int request_track(tracked *t, int status, const MPI_Request *request);

#pragma GCC visibility pop
#endif
