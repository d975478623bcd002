/* The processes below the reaper, which adopts every orphan of the command. */
#include "harness/watch/observer/parts.h"

#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_KNOWN = 1 << 16, PARENT_FIELD = 4, START_FIELD = 22 };

static size_t read_start(int folder, const char *name, char *text, size_t capacity)
{
    const int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    const ssize_t got = fd < 0 ? 0 : read(fd, text, capacity - 1);
    const size_t length = got > 0 ? (size_t)got : 0;

    text[length] = '\0';
    if (fd >= 0)
        close(fd);
    return length;
}

size_t cc_read_about(const cc_descendant *process, const char *name, char *text, size_t capacity)
{
    return read_start(process->folder, name, text, capacity);
}

/* A field of /proc/PID/stat, numbered as in proc(5). The second is the name, which may hold spaces. */
static long long field_of(pid_t pid, int number)
{
    char path[64], fields[1024];

    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    read_start(AT_FDCWD, path, fields, sizeof fields);

    const char *at = strrchr(fields, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

pid_t cc_parent_of(pid_t pid)
{
    return (pid_t)field_of(pid, PARENT_FIELD);
}

double cc_start_of(pid_t pid)
{
    const long long ticks = field_of(pid, START_FIELD);

    return ticks ? (double)(ticks + 1) / (double)sysconf(_SC_CLK_TCK) : 0;
}

/* If an ancestor ends on the way up, the process has a new one, so the search starts again. */
static bool descends_from(pid_t pid, pid_t root)
{
    pid_t at = 0;

    for (int tries = 0; !at && tries < 3; tries++)
        for (at = cc_parent_of(pid); at > 1 && at != root;)
            at = cc_parent_of(at);
    return at == root;
}

cc_descendant *cc_find_descendant(const cc_descendants *all, pid_t pid)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->at[i].pid == pid)
            return &all->at[i];
    return NULL;
}

uint64_t cc_layout_of(const cc_descendant *process)
{
    enum { SIZE, DATA = 5, FIELDS };
    uint64_t pages[FIELDS];
    char text[256] = "", *rest = text;

    if (pread(process->sizes, text, sizeof text - 1, 0) <= 0)
        return 0;
    for (int i = 0; i < FIELDS; i++)
        pages[i] = strtoull(rest, &rest, 10);
    return pages[SIZE] - pages[DATA];
}

static void classify(cc_descendants *all, DIR *proc, const char *name, pid_t pid)
{
    const int folder = openat(dirfd(proc), name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder >= 0 && !cc_find_descendant(all, pid) && descends_from(pid, all->root)) {
        all->at = cc_reserve(all->at, &all->capacity, all->count + 1, sizeof *all->at);
        all->at[all->count++] = (cc_descendant){
            .pid = pid, .folder = folder, .sizes = openat(folder, "statm", O_RDONLY | O_CLOEXEC)};
    } else if (folder >= 0) {
        close(folder);
    }
}

static void drop_the_gone(cc_descendants *all)
{
    size_t kept = 0;

    for (size_t i = 0; i < all->count; i++) {
        if (all->at[i].launch)
            json_object_set_new(all->at[i].launch, CC_KEY_UNTIL, json_real(cc_clock_seconds(CLOCK_BOOTTIME)));
        if (pread(all->at[i].sizes, &(char){0}, 1, 0) == 1) {
            all->at[kept++] = all->at[i];
            continue;
        }
        close(all->at[i].sizes);
        close(all->at[i].folder);
    }
    all->count = kept;
}

/* Listing /proc costs far more than the rest of a look. A process is listed a little after it has got its id.
 */
static bool may_have_new(cc_descendants *all)
{
    char load[128];

    read_start(AT_FDCWD, "/proc/loadavg", load, sizeof load);

    const char *last_word = strrchr(load, ' ');
    const long newest = last_word ? strtol(last_word, NULL, 10) : 0;
    all->quiet_looks = newest && newest == all->newest ? all->quiet_looks + 1 : 0;
    all->newest = newest;
    return !all->count || all->quiet_looks < 4 || all->quiet_looks % 16 == 0;
}

void cc_descendants_update(cc_descendants *all)
{
    drop_the_gone(all);

    DIR *proc = may_have_new(all) ? opendir("/proc") : NULL;
    if (all->known.count > MOST_KNOWN)
        cc_map_free(&all->known);
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        const uint64_t key = cc_mix((uint64_t)pid, entry->d_ino); /* an id can be used again */

        if (pid > 0 && !cc_map_get(&all->known, key)) {
            *cc_map_at(&all->known, key) = 1;
            classify(all, proc, entry->d_name, pid);
        }
    }
    if (proc)
        closedir(proc);
}

void cc_descendants_free(cc_descendants *all)
{
    for (size_t i = 0; i < all->count; i++) {
        close(all->at[i].sizes);
        close(all->at[i].folder);
    }
    cc_map_free(&all->known);
    free(all->at);
}

json_t *cc_identify_descendant(const cc_descendant *process)
{
    char words[PATH_MAX];

    cc_read_about(process, "cmdline", words, sizeof words);
    return json_pack("{si so}", CC_KEY_PID, (int)process->pid, CC_KEY_PROGRAM, cc_json_text(basename(words)));
}

void cc_signal_descendant(const cc_descendant *process, int number)
{
    syscall(SYS_pidfd_send_signal, process->folder, number, NULL, 0);
}
