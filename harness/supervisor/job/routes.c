#include "harness/supervisor/job/routes.h"

#include "harness/runtime/listener.h"
#include "support/json.h"

#include <netdb.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* Connecting a datagram socket only looks the route up. */
static bool find_source(const struct addrinfo *place, char source[NI_MAXHOST])
{
    const int fd = socket(place->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_storage own;
    socklen_t length = sizeof own;
    const bool found =
        fd >= 0 && connect(fd, place->ai_addr, place->ai_addrlen) == 0 &&
        getsockname(fd, (struct sockaddr *)&own, &length) == 0 &&
        getnameinfo((struct sockaddr *)&own, length, source, NI_MAXHOST, NULL, 0, NI_NUMERICHOST) == 0;

    if (fd >= 0)
        close(fd);
    return found;
}

static json_t *source_towards(const char *host)
{
    char source[NI_MAXHOST];
    struct addrinfo *places = NULL;
    bool found = false;

    if (getaddrinfo(host, "9", &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &places) == 0) {
        for (const struct addrinfo *place = places; place && !found; place = place->ai_next)
            found = find_source(place, source);
        freeaddrinfo(places);
    }
    return json_string(found ? source : "127.0.0.1");
}

static bool is_loopback(const char *address)
{
    return cc_starts_with(address, "127.") || strcmp(address, "::1") == 0;
}

/* The numeric addresses from which this host's packets to those would leave, with commas between them. */
static char *addresses_towards(const cc_hosts *hosts)
{
    json_t *sources = json_array();
    cc_text list = {0};

    for (size_t i = 0; i < hosts->count; i++)
        cc_json_add_once(sources, source_towards(hosts->at[i].name));
    /* Ranks try them in turn, and on another host the loopback address is someone else's. */
    for (int loopback = false; loopback <= true; loopback++)
        for (size_t i = 0; i < json_array_size(sources); i++)
            if (is_loopback(cc_json_text_at(sources, i)) == loopback)
                cc_text_add_item(&list, ",", "%s", cc_json_text_at(sources, i));
    json_decref(sources);
    return list.bytes;
}

int cc_allocated_hosts(void)
{
    const char *count = getenv("SLURM_JOB_NUM_NODES");

    return getenv("SLURM_JOB_ID") && count ? abs((int)strtol(count, NULL, 10)) : 0;
}

bool cc_allocation_reaches_out(void)
{
    return cc_allocated_hosts() > !!getenv("SLURMD_NODENAME");
}

cc_status cc_default_control_address(const cc_hosts *named, char **address, cc_error *err)
{
    const char *names = getenv("SLURM_JOB_NODELIST");
    cc_hosts allocated = {0};
    const cc_status status =
        named->count ? CC_OK : cc_hosts_parse(&allocated, names ? names : "localhost", err);

    if (status == CC_OK)
        *address = addresses_towards(named->count ? named : &allocated);
    cc_hosts_free(&allocated);
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "the Slurm allocation");
}

cc_status cc_check_control_address(const char *address, cc_error *err)
{
    cc_listener listener = {.fd = -1};
    const cc_status status = address ? cc_listener_open(&listener, NULL, address, err) : CC_OK;

    cc_listener_close(&listener);
    return status == CC_ERR_INPUT ? status : CC_OK;
}
