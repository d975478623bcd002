/* Communicators. A handle can come late, and can be asked its rank only once it is ready. */
#include "harness/watch/nccl/interceptor.h"

#include "harness/backends/launcher_env.h"
#include "harness/watch/client/program.h"
#include "harness/watch/client/threads.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

enum { SHRINK_ABORTS_PARENT = 1 }; /* NCCL_SHRINK_ABORT, which older headers lack */

typedef ncclResult_t query(ncclComm_t, void *);

static cc_mutex lock = CC_MUTEX_INITIALIZER;
static cc_nccl_comm *comms;
static query *get_state, *get_size, *get_rank, *get_device;
static int (*get_capture)(void *stream, int *status);
static _Atomic unsigned roots_made;
static _Atomic(const void *) library_start;
static _Atomic int
    unclaimed; /* communicators that the shim has called for, and the profiler has not told of */

static void find(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);

    memcpy(function, &symbol, sizeof symbol);
}

bool cc_nccl_greet(const char *version)
{
    static cc_mutex greeting = CC_MUTEX_INITIALIZER;
    cc_event_hello hello = {.rules = CC_NCCL_RULES, .rank = cc_rank_from_launcher(), .library = "NCCL"};

    snprintf(hello.version, sizeof hello.version, "%.*s", (int)sizeof hello.version - 1, version);
    cc_lock(&greeting);
    if (!cc_event_buffer_was_opened())
        cc_event_buffer_start(&hello, "");
    cc_unlock(&greeting);
    return cc_event_buffer_is_open();
}

static void take_library(void *library)
{
    ncclResult_t (*get_version)(int *) = NULL;
    char version[CC_NAME_BYTES];
    int code = 0;

    find(library, "ncclCommGetAsyncError", &get_state);
    find(library, "ncclCommCount", &get_size);
    find(library, "ncclCommUserRank", &get_rank);
    find(library, "ncclCommCuDevice", &get_device);
    find(library, "ncclGetVersion", &get_version);
    find(library, "cudaStreamIsCapturing", &get_capture);
    if (!get_state || !get_size || !get_rank || !get_device || !get_version ||
        get_version(&code) != ncclSuccess)
        return;
    snprintf(version, sizeof version, "%d.%d.%d", code / 10000, code / 100 % 100, code % 100);
    library_start = cc_file_start_of(dlsym(library, "ncclCommCount"));
    cc_nccl_greet(version);
}

bool cc_nccl_start(void *library)
{
    static _Atomic bool tried;

    if (!tried) {
        cc_lock(&lock);
        if (!tried)
            take_library(library);
        tried = true;
        cc_unlock(&lock);
    }
    return library_start && cc_event_buffer_is_open();
}

bool cc_nccl_shim_leads_to(const void *library)
{
    return library_start && cc_file_start_of(library) == library_start;
}

static bool take_unclaimed(void)
{
    int count = unclaimed;

    while (count > 0 && !atomic_compare_exchange_weak(&unclaimed, &count, count - 1))
        continue;
    return count > 0;
}

/* NCCL may make it on a thread of its own, so it is known only by the count. A wrong claim costs the verdict,
 * and raises no alarm. */
bool cc_nccl_claim_new_comm(const void *library)
{
    return cc_nccl_shim_leads_to(library) && take_unclaimed();
}

/* NCCL mostly has its CUDA runtime built in. The driver is loaded once a communicator has been made. */
static void find_driver(void)
{
    void *driver = get_capture ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);

    if (driver)
        find(driver, "cuStreamIsCapturing", &get_capture);
}

bool cc_nccl_is_capturing(void *stream)
{
    int status = 0;

    return get_capture && get_capture(stream, &status) == 0 && status;
}

void cc_nccl_join(cc_nccl_comm *comm)
{
    comm->messages = cc_alloc(2 * (size_t)comm->comm_slot.is.size, sizeof(cc_comm_slot *));
    cc_comm_slot_join(&comm->comm_slot);
    comm->joined = true;
}

static void join_if_ready(cc_nccl_comm *comm)
{
    ncclResult_t state = ncclInProgress;

    if (comm->joined || get_state(comm->handle, &state) != ncclSuccess || state != ncclSuccess ||
        get_size(comm->handle, &comm->comm_slot.is.size) != ncclSuccess ||
        /* One that is made inside a group looks ready at once, and has no ranks until the group ends. */
        comm->comm_slot.is.size < 1 || get_rank(comm->handle, &comm->comm_slot.is.rank) != ncclSuccess)
        return;
    get_device(comm->handle, &comm->device);
    find_driver();
    cc_nccl_join(comm);
}

static cc_nccl_comm **link_to(ncclComm_t handle)
{
    cc_nccl_comm **link = &comms;

    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

/* The program may have moved a handle elsewhere by its first use, so this looks whenever it can. */
static void find_late_handles(void)
{
    for (cc_nccl_comm *comm = comms; comm; comm = comm->next) {
        ncclComm_t written = NULL;

        if (!comm->handle && cc_peek(comm->place, &written, sizeof(ncclComm_t)) && written &&
            !*link_to(written))
            comm->handle = written;
    }
}

cc_nccl_comm *cc_nccl_watched(ncclComm_t handle)
{
    cc_lock(&lock);
    find_late_handles();

    cc_nccl_comm *comm = handle ? *link_to(handle) : NULL;
    if (comm)
        join_if_ready(comm);
    cc_unlock(&lock);
    return comm && comm->joined && !comm->comm_slot.left ? comm : NULL;
}

cc_comm_slot *cc_nccl_message_slot(cc_nccl_comm *comm, int peer, bool sends)
{
    const int from = sends ? comm->comm_slot.is.rank : peer, to = sends ? peer : comm->comm_slot.is.rank;
    cc_comm_slot **comm_slot = &comm->messages[2 * peer + !sends];

    if (!*comm_slot) {
        *comm_slot = cc_alloc(1, sizeof **comm_slot);
        (*comm_slot)->is = (cc_event_join){
            .channel = cc_mix(cc_mix(~comm->comm_slot.is.channel, (uint64_t)from), (uint64_t)to),
            .rank = !sends,
            .size = 2,
            .profiled = comm->comm_slot.is.profiled};
        cc_comm_slot_name(*comm_slot, "%s/%d->%d", comm->comm_slot.is.name, from, to);
        cc_comm_slot_join(*comm_slot);
    }
    return *comm_slot;
}

void cc_nccl_leave(cc_nccl_comm *comm, const char *by, uint64_t site, bool abandoned)
{
    if (!comm || !comm->joined)
        return;
    cc_comm_slot_leave(&comm->comm_slot, by, site, abandoned);
    for (int i = 0; i < 2 * comm->comm_slot.is.size; i++)
        if (comm->messages[i])
            cc_comm_slot_leave(comm->messages[i], by, site, abandoned);
}

void cc_nccl_give_up(ncclComm_t handle, const char *by, uint64_t site)
{
    cc_lock(&lock);
    cc_nccl_leave(*link_to(handle), by, site, true);
    cc_unlock(&lock);
}

void cc_nccl_give_up_all(void)
{
    cc_lock(&lock);
    for (cc_nccl_comm *comm = comms; comm; comm = comm->next)
        cc_nccl_leave(comm, "", 0, true);
    cc_unlock(&lock);
}

static cc_nccl_comm *new_comm(uint64_t channel, const ncclComm_t *place)
{
    cc_nccl_comm *comm = cc_alloc(1, sizeof *comm);

    comm->comm_slot.is.channel = channel;
    comm->place = place;
    return comm;
}

static void expect(cc_nccl_comm *comm, int result)
{
    if (!comm->place || (result != ncclSuccess && result != ncclInProgress)) {
        free(comm);
        return;
    }
    cc_lock(&lock);
    comm->next = comms;
    comms = comm;
    cc_unlock(&lock);
    cc_nccl_watched(result == ncclSuccess ? *comm->place : NULL);
}

static int proceed(const cc_invocation *invocation)
{
    cc_thread_enters(invocation->entry->name, cc_site_of(invocation->caller),
                     &(cc_wait_need){.awaits = CC_AWAITS_UNKNOWN});

    const int result = cc_proceed(invocation);
    cc_thread_leaves();
    return result;
}

static int make_comms(const cc_invocation *invocation, int count)
{
    unclaimed += count;

    const int result = proceed(invocation);
    while (result != ncclSuccess && result != ncclInProgress && count-- && take_unclaimed())
        continue;
    return result;
}

/* Takes `child`. */
static int make_child(const cc_invocation *invocation, cc_nccl_comm *child)
{
    const int result = make_comms(invocation, child->place != NULL);

    expect(child, result);
    return result;
}

/* The first argument is where the handle goes. */
static int init_from_id(const cc_invocation *invocation, const void *id)
{
    cc_nccl_comm *comm =
        new_comm(id ? cc_digest_bytes(id, sizeof(ncclUniqueId)).low : 0, invocation->arguments[0].pointer);

    cc_comm_slot_name(&comm->comm_slot, "nccl%u", ++roots_made);
    cc_nccl_prepare_device(CC_CURRENT_DEVICE);
    return make_child(invocation, comm);
}

int cc_nccl_init_rank(const cc_invocation *invocation)
{
    return init_from_id(invocation, invocation->arguments[2].pointer);
}

int cc_nccl_init_scalable(const cc_invocation *invocation)
{
    return init_from_id(invocation, invocation->arguments[4].pointer);
}

int cc_nccl_init_all(const cc_invocation *invocation)
{
    const ncclComm_t *handles = invocation->arguments[0].pointer;
    const int count = invocation->arguments[1].narrow, *devices = invocation->arguments[2].pointer;
    const unsigned number = ++roots_made;
    const int result = make_comms(invocation, count > 0 ? count : 0);

    for (int i = 0; result == ncclSuccess && i < count; i++) {
        cc_nccl_comm *comm =
            new_comm(cc_mix(cc_mix((uintptr_t)handles[0], (uint64_t)getpid()), number), &handles[i]);

        cc_comm_slot_name(&comm->comm_slot, "nccl%u", number);
        cc_nccl_prepare_device(devices ? devices[i] : i);
        expect(comm, result);
    }
    return result;
}

int cc_nccl_split(const cc_invocation *invocation)
{
    cc_nccl_comm *parent = cc_nccl_watched(invocation->arguments[0].pointer);
    const int colour = invocation->arguments[1].narrow;
    cc_event_definition definition;

    if (!parent)
        return proceed(invocation);
    cc_definition_start(&definition, invocation->entry->name, cc_site_of(invocation->caller));
    snprintf(definition.other, sizeof definition.other, "comm_split");

    const uint64_t number = cc_comm_slot_call(&parent->comm_slot, &definition, NULL, NULL).number;
    cc_nccl_comm *child = new_comm(cc_mix(cc_mix(parent->comm_slot.is.channel + 1, number), (uint64_t)colour),
                                   colour < 0 ? NULL : invocation->arguments[3].pointer);
    cc_comm_slot_name(&child->comm_slot, "%s/split#%llu@%d", parent->comm_slot.is.name,
                      (unsigned long long)number, colour);
    return make_child(invocation, child);
}

/* The excluded ranks make no call, so members agree only on how often they have excluded just these. */
int cc_nccl_shrink(const cc_invocation *invocation)
{
    cc_nccl_comm *parent = cc_nccl_watched(invocation->arguments[0].pointer);
    const int *excluded = invocation->arguments[1].pointer;
    uint64_t who = 0;

    if (!parent)
        return proceed(invocation);
    for (int i = 0; excluded && i < invocation->arguments[2].narrow; i++)
        who += cc_mix(0, (uint64_t)excluded[i]);

    const uint64_t times = ++*cc_map_at(&parent->shrinks_without, who);
    cc_nccl_comm *child =
        new_comm(cc_mix(cc_mix(parent->comm_slot.is.channel, times), who), invocation->arguments[3].pointer);
    cc_comm_slot_name(&child->comm_slot, "%s/shrink#%llu", parent->comm_slot.is.name,
                      (unsigned long long)++parent->shrinks);
    if (invocation->arguments[5].narrow & SHRINK_ABORTS_PARENT)
        cc_nccl_give_up(parent->handle, invocation->entry->name, cc_site_of(invocation->caller));
    return make_child(invocation, child);
}

/* Members and newcomers share no argument that could name the channel, so it is left to the profiler. */
int cc_nccl_grow(const cc_invocation *invocation)
{
    return proceed(invocation);
}

void cc_nccl_free(cc_nccl_comm *comm)
{
    for (int i = 0; comm->joined && i < 2 * comm->comm_slot.is.size; i++)
        free(comm->messages[i]);
    cc_map_free(&comm->shrinks_without);
    free(comm->messages);
    free(comm);
}

static int end_comm(const cc_invocation *invocation, bool abandoned)
{
    ncclComm_t handle = invocation->arguments[0].pointer;
    const uint64_t site = cc_site_of(invocation->caller);

    cc_nccl_watched(abandoned ? NULL : handle);
    cc_lock(&lock);

    cc_nccl_comm **link = link_to(handle);
    if (handle && *link) {
        cc_nccl_comm *comm = *link;

        *link = comm->next;
        cc_nccl_leave(comm, invocation->entry->name, site, abandoned);
        cc_nccl_free(comm);
    }
    cc_unlock(&lock);
    cc_contents_settled(handle, ncclInvalidUsage);
    return proceed(invocation);
}

int cc_nccl_destroy(const cc_invocation *invocation)
{
    return end_comm(invocation, false);
}

int cc_nccl_abort(const cc_invocation *invocation)
{
    return end_comm(invocation, true);
}

/* The handle lives on. */
int cc_nccl_revoke(const cc_invocation *invocation)
{
    cc_nccl_give_up(invocation->arguments[0].pointer, invocation->entry->name,
                    cc_site_of(invocation->caller));
    cc_contents_settled(invocation->arguments[0].pointer, ncclInvalidUsage);
    return proceed(invocation);
}
