/* The handles that the program has made and not yet freed. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/watch/client/program.h"
#include "oracles/model/hash.h"
#include "support/map.h"
#include "support/memory.h"

#include <stdlib.h>

enum { BUCKETS = 16384 };

typedef enum { COMMUNICATOR, DATATYPE, OP, GROUP } kind;

/* A library can give out one group several times. */
typedef struct entry {
    struct entry *next;
    uintptr_t handle;
    uint64_t site;
    kind kind;
} entry;

static cc_mutex lock = CC_MUTEX_INITIALIZER;
static entry *buckets[BUCKETS];

static void add(kind k, uintptr_t handle, uint64_t site)
{
    entry *e = cc_alloc(1, sizeof *e), **bucket = &buckets[cc_mix(handle, k) % BUCKETS];

    cc_lock(&lock);
    *e = (entry){*bucket, handle, site, k};
    *bucket = e;
    cc_unlock(&lock);
}

static void take_out(kind k, uintptr_t handle)
{
    entry **link = &buckets[cc_mix(handle, k) % BUCKETS];

    cc_lock(&lock);
    while (*link && ((*link)->handle != handle || (*link)->kind != k))
        link = &(*link)->next;

    entry *e = *link;
    if (e)
        *link = e->next;
    cc_unlock(&lock);
    free(e);
}

void cc_comm_made(MPI_Comm handle, uint64_t site)
{
    if (handle != MPI_COMM_NULL)
        add(COMMUNICATOR, (uintptr_t)handle, site);
}

void cc_comm_freed(MPI_Comm handle)
{
    take_out(COMMUNICATOR, (uintptr_t)handle);
}

static kind kind_of(const cc_mpi_function *function)
{
    return cc_starts_with(function->stem, "type_") ? DATATYPE
           : cc_starts_with(function->stem, "op_") ? OP
                                                   : GROUP;
}

/* All kinds of handle are stored alike. */
int cc_watch_new_handle(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Group *made = cc_argument_of(invocation, function, 'N').pointer;
    const int result = cc_proceed(invocation);

    if (result == MPI_SUCCESS && *made != MPI_GROUP_EMPTY)
        add(kind_of(function), (uintptr_t)*made, cc_site_of(invocation->caller));
    return result;
}

int cc_watch_freed_handle(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Group *handle = cc_argument_of(invocation, function, 'N').pointer;

    if (handle)
        take_out(kind_of(function), (uintptr_t)*handle);
    return cc_proceed(invocation);
}

void cc_handles_end(void)
{
    static const char *const nouns[] = {"communicator", "datatype", "op", "group"};
    cc_event_leak *leaks = NULL;
    size_t count = 0, capacity = 0;
    cc_map places = {0};

    cc_lock(&lock);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (entry *e; (e = buckets[i]); free(e)) {
            uint32_t *place = cc_map_at(&places, cc_mix(e->site, e->kind));

            if (!*place) {
                leaks = cc_reserve(leaks, &capacity, count + 1, sizeof *leaks);
                leaks[count] = (cc_event_leak){.site = e->site};
                snprintf(leaks[count].noun, sizeof leaks->noun, "%s", nouns[e->kind]);
                *place = (uint32_t)++count;
            }
            CC_ASSERT(leaks);
            leaks[*place - 1].count++;
            buckets[i] = e->next;
        }
    }
    cc_unlock(&lock);
    for (size_t i = 0; i < count; i++)
        cc_event_buffer_put(CC_EVENT_LEAK, &leaks[i], sizeof *leaks, NULL, 0);
    cc_map_free(&places);
    free(leaks);
}
