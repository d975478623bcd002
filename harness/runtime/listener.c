#include "harness/runtime/listener.h"

#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_PENDING = 512, FIRST_LISTENER = MOST_PENDING };

struct cc_pending_connection {
    bool is_open;
    int fd;
    size_t got;
    unsigned char shown[CC_SECRET_BYTES];
};

void cc_allow_descriptors(void)
{
    const rlim_t plenty = 1 << 16;
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < plenty) {
        limit.rlim_cur = plenty < limit.rlim_max ? plenty : limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool add_to_epoll(const cc_listener *listener, int fd, uint32_t tag)
{
    return epoll_ctl(listener->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.u32 = tag}}) == 0;
}

static cc_status listen_at(cc_listener *listener, const void *place, socklen_t length, const char *name,
                           cc_error *err)
{
    if (listener->listener_count == CC_MOST_LISTENERS)
        return cc_fail(err, CC_ERR_INPUT,
                       "the ranks would need over %d addresses; name one with --control-address",
                       CC_MOST_LISTENERS);

    const unsigned number = listener->listener_count++;
    const int fd = listener->listeners[number] =
        socket(((const struct sockaddr *)place)->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)place, length) != 0 || listen(fd, SOMAXCONN) != 0 ||
        !add_to_epoll(listener, fd, FIRST_LISTENER + number))
        return cc_fail(err, CC_ERR_SYSTEM, "cannot listen at %s: %s", name, strerror(errno));
    return CC_OK;
}

static void add_host(const struct sockaddr *place, socklen_t length, cc_text *hosts)
{
    char host[NI_MAXHOST];

    if (getnameinfo(place, length, host, sizeof host, NULL, 0, NI_NUMERICHOST) == 0)
        cc_text_add_item(hosts, ",", "%s", host);
}

/* The IPv4 addresses of one interface, or of all that lead out. */
static void add_interfaces(const char *name, cc_text *hosts)
{
    struct ifaddrs *all = NULL;

    if (getifaddrs(&all) != 0)
        return;
    for (const struct ifaddrs *i = all; i; i = i->ifa_next)
        if (i->ifa_addr && i->ifa_addr->sa_family == AF_INET && i->ifa_flags & IFF_UP &&
            (name ? strcmp(i->ifa_name, name) == 0 && !hosts->length : !(i->ifa_flags & IFF_LOOPBACK)))
            add_host(i->ifa_addr, sizeof(struct sockaddr_in), hosts);
    freeifaddrs(all);
}

static cc_status make_secret(cc_listener *listener, cc_error *err)
{
    unsigned char random[CC_SECRET_BYTES / 2];

    if (getrandom(random, sizeof random, 0) != sizeof random)
        return cc_fail(err, CC_ERR_SYSTEM, "cannot draw a secret: %s", strerror(errno));
    for (size_t i = 0; i < sizeof random; i++)
        snprintf(listener->secret + 2 * i, 3, "%02x", random[i]);
    listener->pending_connections = cc_alloc(MOST_PENDING, sizeof *listener->pending_connections);
    return CC_OK;
}

/* Adds "PORT:HOST" to `places` for each address at which it can be reached. */
static cc_status listen_on(cc_listener *listener, const char *interface, cc_text *places, cc_error *err)
{
    const bool any = strcmp(interface, "any") == 0;
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    struct addrinfo *place = NULL;
    char port[NI_MAXSERV] = "";
    cc_text hosts = {0};

    add_interfaces(any ? NULL : interface, &hosts);

    const int code = getaddrinfo(any            ? "0.0.0.0"
                                 : hosts.length ? hosts.bytes
                                                : interface,
                                 "0", &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &place);
    const cc_status status =
        code ? cc_fail(err, CC_ERR_INPUT, "--control-address: '%s' is no interface or address of this host",
                       interface)
             : listen_at(listener, place->ai_addr, place->ai_addrlen, interface, err);
    if (status == CC_OK && getsockname(listener->listeners[listener->listener_count - 1],
                                       (struct sockaddr *)&bound, &length) == 0)
        getnameinfo((struct sockaddr *)&bound, length, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    if (status == CC_OK && any)
        cc_text_add_item(&hosts, ",", "127.0.0.1");
    else if (status == CC_OK && !hosts.length)
        add_host(place->ai_addr, place->ai_addrlen, &hosts);
    for (char *rest = hosts.bytes; rest;)
        cc_text_add_item(places, ",", "%s:%s", port, strsep(&rest, ","));
    if (!code)
        freeaddrinfo(place);
    cc_text_free(&hosts);
    return status;
}

static cc_status listen_on_network(cc_listener *listener, const char *interfaces, cc_error *err)
{
    char *copy = cc_copy_string(interfaces), *rest = copy;
    cc_text places = {0};
    cc_status status = CC_OK;

    while (status == CC_OK && rest)
        status = listen_on(listener, strsep(&rest, ","), &places, err);
    listener->address = cc_format("tcp:%s", cc_text_string(&places));
    cc_text_free(&places);
    free(copy);
    return status == CC_OK ? make_secret(listener, err) : status;
}

cc_status cc_listener_open(cc_listener *listener, const char *folder, const char *interface, cc_error *err)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};

    *listener = (cc_listener){.fd = epoll_create1(EPOLL_CLOEXEC)};
    if (interface)
        return listen_on_network(listener, interface, err);
    listener->address = cc_format("%s/control", folder);
    snprintf(place.sun_path, sizeof place.sun_path, "%s", listener->address);
    return listen_at(listener, &place, sizeof place, listener->address, err);
}

static void drop_pending(struct cc_pending_connection *pending)
{
    if (pending->is_open)
        close(pending->fd);
    pending->is_open = false;
}

/* Returns the descriptor once the whole secret has come and is right; otherwise -1. */
static int read_secret(const cc_listener *listener, struct cc_pending_connection *pending)
{
    const ssize_t got =
        recv(pending->fd, pending->shown + pending->got, CC_SECRET_BYTES - pending->got, MSG_DONTWAIT);
    unsigned difference = got <= 0;

    pending->got += got > 0 ? (size_t)got : 0;
    if (got > 0 && pending->got < CC_SECRET_BYTES)
        return -1;
    for (size_t i = 0; i < CC_SECRET_BYTES; i++)
        difference |= pending->shown[i] ^ (unsigned char)listener->secret[i];
    epoll_ctl(listener->fd, EPOLL_CTL_DEL, pending->fd, NULL);
    if (difference || send(pending->fd, &(char){CC_WELCOME}, 1, MSG_NOSIGNAL) != 1) {
        drop_pending(pending);
        return -1;
    }
    pending->is_open = false;
    cc_tune_connection(pending->fd);
    return pending->fd;
}

int cc_listener_accept(cc_listener *listener)
{
    struct epoll_event events[2];
    const int ready = epoll_wait(listener->fd, events, CC_COUNT_OF(events), 0);

    /* Those who have spoken come first, so that a rush of arrivals does not push them out. */
    for (int i = 0; i < ready; i++)
        if (events[i].data.u32 < FIRST_LISTENER)
            return read_secret(listener, &listener->pending_connections[events[i].data.u32]);

    const int fd = ready > 0 ? accept4(listener->listeners[events[0].data.u32 - FIRST_LISTENER], NULL, NULL,
                                       SOCK_CLOEXEC)
                             : -1;
    if (fd < 0 || !listener->pending_connections)
        return fd;

    const uint32_t place = listener->arrivals++ % MOST_PENDING;
    drop_pending(&listener->pending_connections[place]);
    listener->pending_connections[place] = (struct cc_pending_connection){.is_open = true, .fd = fd};
    add_to_epoll(listener, fd, place);
    return -1;
}

void cc_listener_close(cc_listener *listener)
{
    for (size_t i = 0; listener->pending_connections && i < MOST_PENDING; i++)
        drop_pending(&listener->pending_connections[i]);
    if (listener->fd >= 0)
        close(listener->fd);
    for (unsigned i = 0; i < listener->listener_count; i++)
        if (listener->listeners[i] >= 0)
            close(listener->listeners[i]);
    free(listener->pending_connections);
    free(listener->address);
    *listener = (cc_listener){.fd = -1};
}
