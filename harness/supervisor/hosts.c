#include "harness/supervisor/hosts.h"

#include "scenarios/case.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static void append(cc_hosts *hosts, const char *name, int slots)
{
    hosts->at = cc_reserve(hosts->at, &hosts->capacity, hosts->count + 1, sizeof *hosts->at);
    hosts->at[hosts->count++] = (cc_host){cc_copy_string(name), slots};
}

/* Names reach a shell and a launcher, so they are plain. */
static cc_status add_host(cc_hosts *hosts, const char *name, int slots, cc_error *err)
{
    if (!isalnum((unsigned char)*name) || strlen(name) > CC_LONGEST_HOST_NAME ||
        name[strspn(name, CC_ALPHANUMERIC "._-")])
        return cc_fail(err, CC_ERR_INPUT, "'%.300s' is no host name", name);
    for (cc_host *host = hosts->at; host && host < hosts->at + hosts->count; host++) {
        if (strcasecmp(host->name, name) == 0) {
            host->slots = (host->slots ? host->slots : 1) + (slots ? slots : 1);
            return host->slots <= CC_MOST_PROCESSES
                       ? CC_OK
                       : cc_fail(err, CC_ERR_INPUT, "%s has too many slots", name);
        }
    }
    if (hosts->count == CC_MOST_PROCESSES)
        return cc_fail(err, CC_ERR_INPUT, "a run has at most %d hosts", CC_MOST_PROCESSES);
    append(hosts, name, slots);
    return CC_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each pair of brackets in a name
static cc_status expand(cc_hosts *hosts, const char *pattern, int slots, cc_error *err)
{
    const char *open = strchr(pattern, '['), *close = open ? strchr(open, ']') : NULL;
    cc_status status = CC_OK;

    if (!close || strlen(pattern) > 1 << 16)
        return add_host(hosts, pattern, slots, err);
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
            char *name =
                cc_format("%.*s%0*lu%s", (int)(open - pattern), pattern, width, first + step, close + 1);

            status = open - pattern > CC_LONGEST_HOST_NAME ? add_host(hosts, name, slots, err)
                                                           : expand(hosts, name, slots, err);
            free(name);
        }
        range = end + 1;
    }
    return status;
}

/* `item` is NAME or NAME:SLOTS. `number` is the slots, if they were given apart. */
static cc_status add_item(cc_hosts *hosts, char *item, const char *number, cc_error *err)
{
    const char *name = strsep(&item, ":");
    uint64_t slots = 0;

    if (item && number)
        return cc_fail(err, CC_ERR_INPUT, "the slots of %.300s are given twice", name);
    if ((item || number) && cc_parse_whole(item ? item : number, 1, CC_MOST_PROCESSES, &slots, err) != CC_OK)
        return cc_fail_at(err, CC_ERR_INPUT, "the slots of %.300s", name);
    return expand(hosts, name, (int)slots, err);
}

cc_status cc_hosts_parse(cc_hosts *hosts, const char *list, cc_error *err)
{
    char *copy = cc_copy_string(list), *item = copy;
    cc_status status = CC_OK;
    bool in_brackets = false, more = true;

    for (char *letter = copy; status == CC_OK && more; letter++) {
        more = *letter;
        in_brackets = *letter == '[' || (in_brackets && *letter != ']');
        if (more && (*letter != ',' || in_brackets))
            continue;
        *letter = '\0';
        status = add_item(hosts, item + strspn(item, " "), NULL, err);
        item = letter + 1;
    }
    free(copy);
    return status;
}

/* The words that follow a host's name, from strtok_r's `rest`. Sets `*slots` if they say how many. */
static cc_status read_settings(char **rest, const char **slots, cc_error *err)
{
    for (const char *key; (key = strtok_r(NULL, " \t=", rest));) {
        const char *value = strtok_r(NULL, " \t=", rest);

        if (value && cc_same_name(key, "max_slots")) /* a cap for the launcher, whose hostfile we write */
            continue;
        if (!value || !cc_same_name(key, "slots"))
            return cc_fail(err, CC_ERR_INPUT, "'%.100s' is not slots=N; a line has one host", key);
        if (*slots)
            return cc_fail(err, CC_ERR_INPUT, "'slots' is given twice");
        *slots = value;
    }
    return CC_OK;
}

static cc_status read_line(void *hosts, const char *line, cc_error *err)
{
    char *copy = cc_format("%.*s", (int)strcspn(line, "#"), line), *rest = NULL,
         *name = strtok_r(copy, " \t", &rest);
    const char *slots = NULL;
    cc_status status = read_settings(&rest, &slots, err);

    if (status == CC_OK && name)
        status = add_item(hosts, name, slots, err);
    free(copy);
    return status;
}

cc_status cc_hosts_read(cc_hosts *hosts, const char *path, cc_error *err)
{
    return cc_read_list(path, read_line, hosts, err);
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

/* The same as cc_ranks_on, given the slots of the hosts before it and of all. */
static int share_of(const cc_hosts *hosts, size_t host, int processes, int before, int slots)
{
    const int own = hosts->at[host].slots, left = processes > before ? processes - before : 0,
              extra = processes > slots ? processes - slots : 0, count = (int)hosts->count;

    return (own < left ? own : left) + extra / count + ((int)host < extra % count);
}

int cc_ranks_on(const cc_hosts *hosts, size_t host, int processes)
{
    int before = 0;

    for (size_t i = 0; i < host; i++)
        before += hosts->at[i].slots;
    return share_of(hosts, host, processes, before, cc_hosts_slots(hosts));
}

int cc_host_of(const cc_hosts *hosts, int process, int processes)
{
    const int slots = cc_hosts_slots(hosts);
    int before = 0;

    for (size_t i = 0; i < hosts->count; before += hosts->at[i++].slots)
        if ((process -= share_of(hosts, i, processes, before, slots)) < 0)
            return (int)i;
    return -1;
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

cc_hosts cc_hosts_of_job(const cc_hosts *hosts, int processes)
{
    const int slots = cc_hosts_slots(hosts);
    cc_hosts used = {0};
    int before = 0;

    for (size_t i = 0; i < hosts->count; before += hosts->at[i++].slots) {
        const int ranks = share_of(hosts, i, processes, before, slots);

        if (ranks)
            append(&used, hosts->at[i].name, ranks);
    }
    return used;
}

void cc_hosts_write(const cc_hosts *hosts, cc_text *text)
{
    for (size_t i = 0; i < hosts->count; i++) {
        cc_text_add(text, "%s%s", i ? "," : "", hosts->at[i].name);
        if (hosts->at[i].slots)
            cc_text_add(text, ":%d", hosts->at[i].slots);
    }
}

void cc_hosts_free(cc_hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->at[i].name);
    free(hosts->at);
    *hosts = (cc_hosts){0};
}
