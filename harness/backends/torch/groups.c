#include "harness/backends/torch/groups.h"

#include "harness/backends/torch/python.h"
#include "harness/worker/connection.h"
#include "support/json.h"
#include "support/memory.h"

#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <stdlib.h>

static bool write_address(const struct sockaddr *address, char text[NI_MAXHOST])
{
    return address && (address->sa_family == AF_INET || address->sa_family == AF_INET6) &&
           getnameinfo(address, sizeof(struct sockaddr_storage), text, NI_MAXHOST, NULL, 0, NI_NUMERICHOST) ==
               0;
}

/* A new array: the address and the interface by which this process reaches the supervisor, so that the others
 * can be expected to reach it there. Both are null on one host. */
static json_t *own_address(const cc_backend *backend)
{
    const cc_worker_connection *supervisor = (const cc_worker_connection *)backend->control;
    struct sockaddr_storage own = {0};
    char address[NI_MAXHOST], other[NI_MAXHOST];
    const char *interface = NULL;
    struct ifaddrs *all = NULL;

    if (getsockname(supervisor->channel.fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0 ||
        !write_address((struct sockaddr *)&own, address) || getifaddrs(&all) != 0)
        return json_pack("[nn]");
    for (const struct ifaddrs *one = all; one; one = one->ifa_next)
        if (write_address(one->ifa_addr, other) && strcmp(other, address) == 0)
            interface = one->ifa_name;

    json_t *both = json_pack("[ss?]", address, interface);
    freeifaddrs(all);
    return both;
}

/* Collective over the members. The first makes a store, and the others learn where it is. So each group has
 * its own, and none depends on a process that is not in it. */
static cc_status meet(cc_backend *backend, const char *method, const int *members, int size,
                      json_int_t *group, cc_error *err)
{
    char own[PATH_MAX] = "", *all = cc_alloc((size_t)size, sizeof own);
    json_t *place = NULL;
    cc_status status =
        members[0] == backend->process ? cc_ask_python("make_store", NULL, &place, err) : CC_OK;

    snprintf(own, sizeof own, "%s", json_is_string(place) ? json_string_value(place) : "");
    json_decref(place);
    backend->control->exchange(backend->control, members, size, own, sizeof own, all);
    if (status == CC_OK && !*all)
        status = cc_fail(err, CC_ERR_SYSTEM, "the first rank of a group could not make its store");
    if (status == CC_OK)
        status = cc_ask_python_for(method, json_pack("[so]", all, cc_json_ints(members, size)), group, err);
    free(all);
    return status;
}

static cc_status join(cc_backend *backend, cc_error *err)
{
    int *everyone = cc_alloc((size_t)backend->processes, sizeof *everyone);
    json_int_t unused;

    for (int process = 0; process < backend->processes; process++)
        everyone[process] = process;
    cc_tell_python("use_address", own_address(backend));

    const cc_status status = meet(backend, "join_world", everyone, backend->processes, &unused, err);
    /* The case may kill a rank at once, and another must not be connecting to it still. */
    char *nothing = cc_alloc((size_t)backend->processes, 1);
    if (status == CC_OK)
        backend->control->exchange(backend->control, everyone, backend->processes, "", 1, nothing);
    free(nothing);
    free(everyone);
    return status;
}

static bool is_world(const cc_backend *backend, const cc_comm *comm)
{
    for (int rank = 0; rank < comm->size; rank++)
        if (comm->members[rank] != rank)
            return false;
    /* A function that takes no group has only that one. */
    return comm->size == backend->processes &&
           (backend->capabilities.has_only_world || (comm->id == 0 && comm->generation == 0));
}

static cc_status comm_open(cc_backend *backend, cc_comm *comm, cc_error *err)
{
    json_int_t group = 0;
    const cc_status status = is_world(backend, comm)
                                 ? cc_ask_python_for("open_world", NULL, &group, err)
                                 : meet(backend, "open_group", comm->members, comm->size, &group, err);

    if (status == CC_OK)
        comm->handle = memcpy(cc_alloc(1, sizeof group), &group, sizeof group);
    return status;
}

static void end(const char *method, cc_comm *comm)
{
    if (comm->handle)
        cc_tell_python(method, json_pack("[I]", cc_group_of(comm)));
    free(comm->handle);
    comm->handle = NULL;
}

static void comm_close(cc_backend *backend, cc_comm *comm)
{
    (void)backend;
    end("close_group", comm);
}

static void comm_abort(cc_backend *backend, cc_comm *comm)
{
    (void)backend;
    end("abort_group", comm);
}

const cc_comm_ops cc_torch_groups = {
    .open = comm_open, .close = comm_close, .abort = comm_abort, .join = join};
