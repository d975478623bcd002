/* requests.c - runs a bug's hooks when its request starts and completes. */
#include "requests.h"

#include <stdlib.h>

struct tracked {
    tracked *next;
    MPI_Request request;
    const bug *bug;
    operation operation;
    bool running; /* waiting on an inactive persistent request completes nothing */
};

static tracked *all;

static tracked *find(const MPI_Request *request)
{
    tracked *t = all;

    while (t && t->request != *request)
        t = t->next;
    return t;
}

static void forget(tracked *t)
{
    for (tracked **link = &all; *link; link = &(*link)->next)
        if (*link == t) {
            *link = t->next;
            break;
        }
    free(t->operation.kept.bytes);
    free(t);
}

static void start(tracked *t)
{
    t->running = true;
    t->operation.starts++;
    if (t->bug->start)
        t->bug->start(&t->operation);
}

static void finish(tracked *t, bool by_test)
{
    t->operation.by_test = by_test;
    if (t->running && t->bug->finish)
        t->bug->finish(&t->operation);
    t->running = false;
    if (t->bug->form == NONBLOCKING)
        forget(t);
}

tracked *request_prepare(call *c)
{
    const bug *b = bugs_post(c);

    if (!b)
        return NULL;
    tracked *t = allocate(sizeof *t);
    t->bug = b;
    t->operation.call = *c;
    if (c->form == NONBLOCKING)
        start(t);
    return t;
}

int request_track(tracked *t, int status, const MPI_Request *request)
{
    if (t && status == MPI_SUCCESS) {
        t->request = *request;
        t->next = all;
        all = t;
    } else if (t) {
        forget(t);
    }
    return status;
}

int MPI_Start(MPI_Request *request)
{
    tracked *t = find(request);

    if (t)
        start(t);
    return PMPI_Start(request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    tracked *t = find(request);
    int code = PMPI_Wait(request, status);

    if (t)
        finish(t, false);
    return code;
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    tracked *t = find(request);
    int code = PMPI_Test(request, flag, status);

    if (t && (code != MPI_SUCCESS || *flag))
        finish(t, true);
    return code;
}

int MPI_Request_free(MPI_Request *request)
{
    tracked *t = find(request);

    if (t)
        forget(t);
    return PMPI_Request_free(request);
}
