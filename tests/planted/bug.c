/* bug.c - chooses the active bugs and offers each call to them. */
#include "bug.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const bug *const tables[] = {
    barrier_bugs, bcast_bugs,     reduce_bugs,   allreduce_bugs,      gather_bugs,
    scatter_bugs, allgather_bugs, alltoall_bugs, reduce_scatter_bugs, scan_bugs,
};

/* Written once, before MPI starts. */
static bug *active;
static size_t active_count;

static const bug *find(const char *name, size_t length)
{
    for (size_t t = 0; t < sizeof tables / sizeof tables[0]; t++)
        for (const bug *b = tables[t]; b->name; b++)
            if (strlen(b->name) == length && memcmp(b->name, name, length) == 0)
                return b;
    fprintf(stderr, "planted: PLANTED_BUG names the unknown bug '%.*s'; see bugs.tsv\n", (int)length, name);
    abort();
}

bool bugs_select(void)
{
    const char *names = getenv("PLANTED_BUG");

    if (!names)
        return false;
    active = allocate(strlen(names) * sizeof *active);
    while (*names) {
        size_t length = strcspn(names, ",");

        if (length > 0)
            active[active_count++] = *find(names, length);
        names += length + (names[length] == ',');
    }
    return active_count > 0;
}

/* Also sets the rank and size, so that a call which no bug wants is never inspected. */
static bool applies(const bug *b, call *c)
{
    int is_inter;

    if (b->collective != c->collective || b->form != c->form || c->comm == MPI_COMM_NULL)
        return false;
    PMPI_Comm_test_inter(c->comm, &is_inter);
    PMPI_Comm_rank(c->comm, &c->rank);
    PMPI_Comm_size(c->comm, &c->size);
    return !is_inter;
}

int bugs_run(call *c)
{
    for (size_t i = 0; i < active_count; i++) {
        int status = applies(&active[i], c) ? active[i].run(c) : NOT_FIRED;

        if (status != NOT_FIRED)
            return status;
    }
    return forward(c);
}

const bug *bugs_post(call *c)
{
    for (size_t i = 0; i < active_count; i++)
        if (applies(&active[i], c) && active[i].post(c))
            return &active[i];
    return NULL;
}
