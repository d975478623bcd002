#include "harness/supervisor/config/hosts.h"

#include "scenarios/cases/rank_placement.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

void cc_hosts_append(cc_hosts *hosts, const cc_host *host)
{
    hosts->at = cc_reserve(hosts->at, &hosts->capacity, hosts->count + 1, sizeof *hosts->at);
    hosts->at[hosts->count++] = (cc_host){cc_copy_string(host->name), host->slots,
                                          host->user ? cc_copy_string(host->user) : NULL, host->port};
}

bool cc_hosts_have_logins(const cc_hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->at[i].user || hosts->at[i].port)
            return true;
    return false;
}

/* Reads "8" or "8(x3)". */
static cc_status read_slots(char *item, uint64_t *slots, uint64_t *times, cc_error *err)
{
    char *repeat = strstr(item, "(x");

    *times = 1;
    if (repeat && item[strlen(item) - 1] == ')') {
        item[strlen(item) - 1] = '\0';
        *repeat = '\0';
        if (cc_parse_whole(repeat + strlen("(x"), 1, CC_MOST_PROCESSES, times, err) != CC_OK)
            return CC_ERR_INPUT;
    }
    return cc_parse_whole(item + strspn(item, " "), 1, CC_MOST_PROCESSES, slots, err);
}

cc_status cc_hosts_set_slots(cc_hosts *hosts, const char *list, cc_error *err)
{
    char *copy = cc_copy_string(list), *rest = copy;
    cc_status status = CC_OK;
    size_t given = 0;
    uint64_t slots = 0;

    for (char *item; status == CC_OK && (item = strsep(&rest, ","));) {
        uint64_t times = 0;

        status = read_slots(item, &slots, &times, err);
        for (; status == CC_OK && times; times--, given++)
            if (given < hosts->count)
                hosts->at[given].slots = (int)slots;
    }
    free(copy);
    for (size_t i = 0; given == 1 && i < hosts->count; i++)
        hosts->at[i].slots = (int)slots;
    return status == CC_OK && given != 1 && given != hosts->count
               ? cc_fail(err, CC_ERR_INPUT, "give one number, or one for each of the %zu hosts", hosts->count)
               : status;
}

int cc_hosts_slots(const cc_hosts *hosts)
{
    int total = 0;

    for (size_t i = 0; i < hosts->count; i++)
        total += hosts->at[i].slots;
    return total;
}

cc_numbers cc_slots_by_host(const cc_hosts *hosts, int where_none)
{
    const cc_numbers slots = {cc_alloc(hosts->count, sizeof *slots.at), hosts->count, hosts->count};

    for (size_t i = 0; i < hosts->count; i++)
        slots.at[i] = (uint64_t)(hosts->at[i].slots ? hosts->at[i].slots : where_none);
    return slots;
}

cc_numbers cc_hosts_limits(const cc_hosts *hosts)
{
    if (hosts->count < 2)
        return (cc_numbers){0};
    return hosts->has_limits
               ? cc_slots_by_host(hosts, CC_USUAL_SLOTS)
               : (cc_numbers){cc_alloc(hosts->count, sizeof(uint64_t)), hosts->count, hosts->count};
}

/* The ranks of each host; all 0 if they cannot have the placement. The caller frees them. */
static uint64_t *spread_of(const cc_hosts *hosts, int processes, cc_rank_placement placement)
{
    const cc_numbers slots =
        cc_slots_by_host(hosts, placement != CC_PACKED && hosts->has_limits ? CC_USUAL_SLOTS : 0);
    uint64_t *ranks = cc_alloc(hosts->count, sizeof *ranks);

    if (!cc_spread_ranks(slots, !hosts->has_limits, placement, processes, ranks))
        memset(ranks, 0, hosts->count * sizeof *ranks);
    free(slots.at);
    return ranks;
}

int cc_ranks_on(const cc_hosts *hosts, size_t host, int processes)
{
    uint64_t *ranks = spread_of(hosts, processes, CC_PACKED);
    const int own = (int)ranks[host];

    free(ranks);
    return own;
}

int cc_host_of(const cc_hosts *hosts, int process, int processes)
{
    uint64_t *ranks = spread_of(hosts, processes, CC_PACKED);
    size_t host = 0;

    while (host < hosts->count && (process -= (int)ranks[host]) >= 0)
        host++;
    free(ranks);
    return host < hosts->count ? (int)host : -1;
}

int cc_host_named(const cc_hosts *hosts, const char *name)
{
    const size_t length = isdigit((unsigned char)*name) ? strlen(name) : strcspn(name, ".");
    int found = -1, fitting = 0;

    for (size_t i = 0; i < hosts->count; i++) {
        const char *listed = hosts->at[i].name;

        if (strcasecmp(listed, name) == 0)
            return (int)i;
        if (strncasecmp(listed, name, length) == 0 && (!listed[length] || listed[length] == '.')) {
            found = (int)i;
            fitting++;
        }
    }
    return fitting == 1 ? found : -1;
}

cc_hosts cc_hosts_of_job(const cc_hosts *hosts, int processes, cc_rank_placement placement)
{
    uint64_t *ranks = spread_of(hosts, processes, placement);
    cc_hosts used = {.syntax = hosts->syntax};

    for (size_t i = 0; i < hosts->count; i++) {
        cc_host host = hosts->at[i];

        host.slots = (int)ranks[i];
        if (host.slots)
            cc_hosts_append(&used, &host);
    }
    free(ranks);
    return used;
}

bool cc_hosts_equal(const cc_hosts *a, const cc_hosts *b)
{
    bool equal = a->count == b->count;

    for (size_t i = 0; equal && i < a->count; i++)
        equal = a->at[i].slots == b->at[i].slots && strcmp(a->at[i].name, b->at[i].name) == 0;
    return equal;
}

static void write_list(const cc_hosts *hosts, bool with_ports, cc_text *text)
{
    for (size_t i = 0; i < hosts->count; i++) {
        const cc_host *host = &hosts->at[i];

        cc_text_add(text, "%s%s%s", i ? "," : "", host->user ? host->user : "", host->user ? "@" : "");
        cc_text_add(text, strchr(host->name, ':') ? "[%s]" : "%s", host->name);
        if (host->slots)
            cc_text_add(text, ":%d", host->slots);
        if (host->port && with_ports)
            cc_text_add(text, " port=%d", host->port);
    }
}

void cc_hosts_write(const cc_hosts *hosts, cc_text *text)
{
    write_list(hosts, false, text);
}

void cc_hosts_add_option(const cc_hosts *hosts, cc_text *command)
{
    cc_text list = {0};

    write_list(hosts, true, &list);
    if (hosts->count) {
        cc_text_add_shell_word(command, "--hosts");
        cc_text_add_shell_word(command, list.bytes);
    }
    cc_text_free(&list);
}

void cc_hosts_free(cc_hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++) {
        free(hosts->at[i].name);
        free(hosts->at[i].user);
    }
    free(hosts->at);
    *hosts = (cc_hosts){0};
}
