/* Reads hosts as people and schedulers list them: in --hosts, and in hostfiles. */
#include "harness/supervisor/config/hosts.h"

#include "support/files.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_USER = 255, LARGEST_PORT = 65535 };

/* The keys of Open MPI, Hydra and Torque. From MOST_SLOTS on they have no effect: collcheck places the ranks,
 * and no launcher of today reads MPD's ifhn. */
enum { SLOTS, USER, PORT, MOST_SLOTS };
static const cc_label keys[] = {
    [SLOTS] = {"slots", "", "cpu count np ncpus"},
    [USER] = {"user", "", "username"},
    [PORT] = {"port", "", NULL},
    [MOST_SLOTS] = {"max_slots", "", "slots_max max_cpu cpu_max max_count count_max"},
    {"binding", "", NULL},
    {"ifhn", "", NULL},
    {"boards", "", NULL},
    {"sockets", "", "sockets_per_board"},
    {"cores", "", "cores_per_socket"},
    {"gpus", "", NULL}};
static const cc_table key_table = CC_TABLE("key", keys);

/* Names reach a shell and a launcher, so they are plain. */
static bool is_plain(const char *name, size_t longest)
{
    return strlen(name) <= longest && !name[strspn(name, CC_ALPHANUMERIC "._-")];
}

/* Such as fe80::1%eth0. */
static bool is_ipv6(const char *name)
{
    char *copy = cc_copy_string(name), *zone = copy;
    const bool valid = inet_pton(AF_INET6, strsep(&zone, "%"), &(struct in6_addr){0}) == 1 &&
                       (!zone || (*zone && is_plain(zone, CC_LONGEST_HOST_NAME - INET6_ADDRSTRLEN)));

    free(copy);
    return valid;
}

static cc_status add_again(cc_host *host, const cc_host *again, cc_error *err)
{
    if ((host->user && again->user && strcmp(host->user, again->user) != 0) ||
        (host->port && again->port && host->port != again->port))
        return cc_fail(err, CC_ERR_INPUT, "%s is listed before with another user or port", host->name);
    if (again->user && !host->user)
        host->user = cc_copy_string(again->user);
    host->port = host->port ? host->port : again->port;
    host->slots = (host->slots ? host->slots : 1) + (again->slots ? again->slots : 1);
    return host->slots <= CC_MOST_PROCESSES
               ? CC_OK
               : cc_fail(err, CC_ERR_INPUT, "%s has more than %d slots", host->name, CC_MOST_PROCESSES);
}

static cc_status add_host(cc_hosts *hosts, const cc_host *entry, cc_error *err)
{
    if (!(isalnum((unsigned char)*entry->name) && is_plain(entry->name, CC_LONGEST_HOST_NAME)) &&
        !is_ipv6(entry->name))
        return cc_fail(err, CC_ERR_INPUT, "'%.300s' is no host name", entry->name);
    for (cc_host *host = hosts->at; host && host < hosts->at + hosts->count; host++)
        if (strcasecmp(host->name, entry->name) == 0)
            return add_again(host, entry, err);
    if (hosts->count == CC_MOST_PROCESSES)
        return cc_fail(err, CC_ERR_INPUT, "a run has at most %d hosts", CC_MOST_PROCESSES);
    cc_hosts_append(hosts, entry);
    return CC_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each pair of brackets in a name
static cc_status expand(cc_hosts *hosts, cc_host entry, cc_error *err)
{
    const char *pattern = entry.name, *open = strchr(pattern, '['), *close = open ? strchr(open, ']') : NULL;
    cc_status status = CC_OK;

    if (!close || strlen(pattern) > 1 << 16)
        return add_host(hosts, &entry, err);
    for (const char *range = open + 1; status == CC_OK && range <= close;) {
        char *end;
        const unsigned long first = strtoul(range, &end, 10);
        const int width = (int)(end - range);
        const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

        if (!isdigit((unsigned char)*range) || last < first || last - first > CC_MOST_PROCESSES ||
            (*end != ',' && end != close))
            return cc_fail(err, CC_ERR_INPUT, "'%.300s' is no range of hosts such as node[01-04,09]",
                           pattern);
        for (unsigned long step = 0; status == CC_OK && step <= last - first; step++) {
            entry.name =
                cc_format("%.*s%0*lu%s", (int)(open - pattern), pattern, width, first + step, close + 1);
            status = open - pattern > CC_LONGEST_HOST_NAME ? add_host(hosts, &entry, err)
                                                           : expand(hosts, entry, err);
            free(entry.name);
        }
        range = end + 1;
    }
    return status;
}

/* MVAPICH's NAME[:SLOTS]:ADAPTER[:PORT], with an adapter such as mlx5_0. Like binding, it has no effect. */
static void cut_adapter(char *word)
{
    for (char *colon = word; (colon = strchr(colon, ':')); colon++) {
        const size_t letters = strspn(colon + 1, "abcdefghijklmnopqrstuvwxyz");
        const char *end = colon + 1 + strspn(colon + 1, CC_ALPHANUMERIC "_");

        if (letters >= strlen("mlx") && isdigit((unsigned char)colon[1 + letters]) &&
            (!*end || (*end == ':' && !end[1 + strspn(end + 1, "0123456789")]))) {
            *colon = '\0';
            return;
        }
    }
}

/* Cuts NAME:SLOTS, Slurm's NAME*SLOTS or [ADDRESS]:SLOTS apart. Returns the slots, or NULL. */
static char *cut_slots(char **name)
{
    char *rest = *name, *close = *rest == '[' ? strchr(rest, ']') : NULL;

    if (close && memchr(rest, ':', (size_t)(close - rest)) && (!close[1] || close[1] == ':')) {
        ++*name;
        *close = '\0';
        return close[1] ? close + 2 : NULL;
    }
    if (!is_ipv6(rest))
        cut_adapter(rest);
    if (strchr(rest, ':') != strrchr(rest, ':')) /* an IPv6 address, or a mistake */
        return NULL;
    strsep(&rest, ":*");
    return rest;
}

static cc_status read_number(const char *what, const char *name, const char *text, uint64_t most, int *number,
                             cc_error *err)
{
    uint64_t value = 0;

    if (text && cc_parse_whole(text, 1, most, &value, err) != CC_OK)
        return cc_fail_at(err, CC_ERR_INPUT, "the %s of %.300s", what, name);
    *number = (int)value;
    return CC_OK;
}

/* `word` is [USER@]NAME[:SLOTS]. `settings` has the value of each key that followed it, or NULL. */
static cc_status add_word(cc_hosts *hosts, char *word, char *const *settings, cc_error *err)
{
    cc_host entry = {.name = word};

    entry.user = strchr(word, '@') ? strsep(&entry.name, "@") : settings[USER];

    const char *slots = cut_slots(&entry.name);
    if (slots && settings[SLOTS])
        return cc_fail(err, CC_ERR_INPUT, "the slots of %.300s are given twice", entry.name);
    if (settings[USER] && strcmp(settings[USER], entry.user) != 0)
        return cc_fail(err, CC_ERR_INPUT, "%.300s is given two users", entry.name);
    if (entry.user && strchr(entry.user, ':'))
        return cc_fail(err, CC_ERR_INPUT, "a user takes no password; log in to the hosts with a key");
    if (entry.user && (!*entry.user || *entry.user == '-' || !is_plain(entry.user, LONGEST_USER)))
        return cc_fail(err, CC_ERR_INPUT, "'%.300s' is no user name", entry.user);
    /* So Open MPI's files name a host that is to get no rank. */
    if (settings[SLOTS] && strcmp(settings[SLOTS], "0") == 0)
        return CC_OK;
    if (read_number("slots", entry.name, slots ? slots : settings[SLOTS], CC_MOST_PROCESSES, &entry.slots,
                    err) != CC_OK ||
        read_number("port", entry.name, settings[PORT], LARGEST_PORT, &entry.port, err) != CC_OK)
        return CC_ERR_INPUT;
    return expand(hosts, entry, err);
}

/* Cuts off the next word, up to one of `ends`; or NULL. */
static char *cut_word(char **rest, const char *ends)
{
    return *rest && *(*rest += strspn(*rest, " \t=")) ? strsep(rest, ends) : NULL;
}

/* The words that follow a host's name. A value can have a '=' of its own, as in Intel MPI's binding=map=0,3.
 */
static cc_status read_settings(char *rest, char **settings, cc_error *err)
{
    char *key = cut_word(&rest, " \t=");

    /* Grid Engine writes "NAME SLOTS QUEUE@HOST PROCESSORS", and people write "NAME SLOTS". */
    if (key && !key[strspn(key, "0123456789")]) {
        settings[SLOTS] = key;
        key = cut_word(&rest, " \t=");
        if (key && strchr(key, '@') && cut_word(&rest, " \t"))
            key = cut_word(&rest, " \t=");
    }
    for (; key; key = cut_word(&rest, " \t=")) {
        char *value = cut_word(&rest, " \t");
        int index = cc_table_index(&key_table, key);

        if (!value)
            return cc_fail(err, CC_ERR_INPUT, "'%.100s' is not slots=N or the like; a line has one host",
                           key);
        if (index < 0)
            return cc_table_find(&key_table, key, &index, err);
        if (settings[index])
            return cc_fail(err, CC_ERR_INPUT, "'%s' is given twice", keys[index].name);
        settings[index] = value;
    }
    return CC_OK;
}

/* Cuts off the first item of a list. A comma between brackets is part of a range. */
static char *cut_item(char **list)
{
    char *item = *list, *letter = item;

    for (bool in_brackets = false; *letter && (*letter != ',' || in_brackets); letter++)
        in_brackets = *letter == '[' || (in_brackets && *letter != ']');
    *list = *letter ? letter + 1 : NULL;
    *letter = '\0';
    return item;
}

/* Names with commas between them, and then their settings. */
static cc_status add_entry(cc_hosts *hosts, char *entry, cc_error *err)
{
    char *rest = entry + strspn(entry, " \t"), *names = strsep(&rest, " \t"),
         *settings[CC_COUNT_OF(keys)] = {0};
    cc_status status = rest ? read_settings(rest, settings, err) : CC_OK;

    while (status == CC_OK && names)
        status = add_word(hosts, cut_item(&names), settings, err);
    return status;
}

/* Without a host, a run would stay on this one. */
static cc_status check_any(const cc_hosts *hosts, const char *source, cc_error *err)
{
    return hosts->count ? CC_OK : cc_fail(err, CC_ERR_INPUT, "%.300s: no host has a slot", source);
}

cc_status cc_hosts_parse(cc_hosts *hosts, const char *list, cc_error *err)
{
    char *copy = cc_copy_string(list), *rest = copy;
    cc_status status =
        strcasestr(list, " binding=")
            ? cc_fail(err, CC_ERR_INPUT, "leave binding= out, since commas part the hosts here")
            : CC_OK;

    while (status == CC_OK && rest)
        status = add_entry(hosts, cut_item(&rest), err);
    free(copy);
    return status == CC_OK ? check_any(hosts, list, err) : status;
}

typedef struct {
    cc_hosts *hosts;
    bool in_comment; /* Open MPI takes those of C too */
} file_reader;

static cc_status read_line(void *context, const char *line, cc_error *err)
{
    file_reader *r = context;
    cc_text entry = {0};

    for (const char *at = line; *at && (r->in_comment || (*at != '#' && !cc_starts_with(at, "//"))); at++) {
        if (cc_starts_with(at, r->in_comment ? "*/" : "/*")) {
            r->in_comment = !r->in_comment;
            at++;
        } else if (!r->in_comment) {
            cc_text_append(&entry, at, 1);
        }
    }

    const cc_status status = entry.length && entry.bytes[strspn(entry.bytes, " \t")]
                                 ? add_entry(r->hosts, entry.bytes, err)
                                 : CC_OK;
    cc_text_free(&entry);
    return status;
}

cc_status cc_hosts_read(cc_hosts *hosts, const char *path, cc_error *err)
{
    file_reader r = {hosts, false};
    const cc_status status = cc_read_list(path, read_line, &r, err);

    if (status == CC_OK && r.in_comment)
        return cc_fail(err, CC_ERR_INPUT, "%s: a comment that starts with /* has no end", path);
    return status == CC_OK ? check_any(hosts, path, err) : status;
}
