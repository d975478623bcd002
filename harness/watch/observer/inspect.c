/* What a process has mapped: the shim or not, MPI or NCCL, and shared memory. */
#include "harness/watch/observer/parts.h"

#include "harness/watch/protocol.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define MARK_PATH "/memfd:" CC_UNWATCHED_MARK
#define DELETED " (deleted)"

typedef struct cc_known_file {
    cc_library libraries[CC_LIBRARY_KINDS];
    size_t count;
} known_file;

/* A line of /proc/PID/maps. */
typedef struct {
    uint64_t start, end, offset, inode;
    bool writable, executable, shared, deleted;
    const char *path;
} mapping;

static json_t *add_candidate(cc_sightings *seen, const cc_descendant *process, const char *reason)
{
    json_t *candidate = cc_identify_descendant(process);

    cc_json_set_text(candidate, CC_KEY_REASON, reason);
    json_array_append_new(seen->candidates, candidate);
    return candidate;
}

static void report(cc_sightings *seen, cc_descendant *process, const char *reason)
{
    if (!process->reported)
        add_candidate(seen, process, reason);
    process->reported = true;
}

static bool parse_mapping(char *line, mapping *m)
{
    char *rest;

    m->start = strtoull(line, &rest, 16);
    m->end = strtoull(rest + (*rest == '-'), &rest, 16);
    if (strlen(rest) < strlen(" rwxp "))
        return false;
    m->writable = rest[2] == 'w';
    m->executable = rest[3] == 'x';
    m->shared = rest[4] == 's';
    m->offset = strtoull(rest + strlen(" rwxp "), &rest, 16);
    rest += strspn(rest, " ");
    m->inode = strtoull(rest + strcspn(rest, " "), &rest, 10);
    m->path = rest += strspn(rest, " ");

    size_t length = strcspn(rest, "\n");
    m->deleted = length > strlen(DELETED) && cc_starts_with(rest + length - strlen(DELETED), DELETED);
    rest[length - (m->deleted ? strlen(DELETED) : 0)] = '\0';
    return true;
}

/* NULL if it cannot be read. The process may be in a container. */
static const known_file *file_for(cc_sightings *seen, const cc_descendant *process, const mapping *m,
                                  bool is_program)
{
    const uint64_t key = cc_mix(cc_key_of(m->path), m->inode);

    if (!cc_map_get(&seen->file_places, key)) {
        char *path = is_program ? cc_copy_string("exe") : cc_format("root%s", m->path);
        const int fd = openat(process->folder, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

        free(path);
        if (fd < 0)
            return NULL;
        seen->files =
            cc_reserve(seen->files, &seen->file_capacity, seen->file_count + 1, sizeof *seen->files);

        known_file *file = &seen->files[seen->file_count++];
        file->count = cc_find_libraries(fd, is_program, file->libraries);
        *cc_map_at(&seen->file_places, key) = (uint32_t)seen->file_count;
        close(fd);
    }
    return &seen->files[cc_map_get(&seen->file_places, key) - 1];
}

static void add_suspects(cc_descendant *process, const known_file *file, uint64_t base, bool is_program)
{
    for (size_t i = 0; file && i < file->count && process->suspect_count < CC_MOST_SUSPECTS; i++) {
        struct cc_suspect *suspect = &process->suspects[process->suspect_count++];

        *suspect =
            (struct cc_suspect){file->libraries[i], is_program || !file->libraries[i].exported, false, base};
        suspect->library.state += base;
        suspect->library.last_byte += base;
    }
}

/* The shim answers for the libraries that it stands in front of. */
static void keep_suspects(cc_descendant *process, bool has_shim)
{
    size_t kept = 0;

    for (size_t i = 0; i < process->suspect_count; i++)
        if (process->suspects[i].is_loaded && (process->suspects[i].is_static || !has_shim))
            process->suspects[kept++] = process->suspects[i];
    process->suspect_count = kept;
}

static void read_mappings(cc_sightings *seen, cc_descendant *process, FILE *maps)
{
    char program[PATH_MAX] = "", *line = NULL;
    bool has_shim = false, has_torch = false;
    size_t capacity = 0;
    mapping m, first = {0};

    if (readlinkat(process->folder, "exe", program, sizeof program - 1) < 0)
        return;
    while (getline(&line, &capacity, maps) > 0 && parse_mapping(line, &m)) {
        const bool is_shim = strcmp(basename(m.path), CC_SHIM_FILE) == 0;

        has_shim |= is_shim;
        has_torch |= strcmp(basename(m.path), "libtorch_python.so") == 0;
        first = m.inode && !m.offset ? m : first;
        if (cc_starts_with(m.path, MARK_PATH)) {
            report(seen, process, m.path + strlen(MARK_PATH));
        } else if (m.shared && !m.deleted) {
            cc_note_segment(seen->segments, process->pid, m.path, m.inode);
        } else if (m.executable && !m.shared && m.inode && m.inode == first.inode && !is_shim) {
            const bool is_program =
                strncmp(program, m.path, m.deleted ? strlen(m.path) : sizeof program) == 0;

            add_suspects(process, file_for(seen, process, &m, is_program), first.start, is_program);
            first.inode = 0;
        }
        for (struct cc_suspect *s = process->suspects; s < process->suspects + process->suspect_count; s++)
            s->is_loaded |= m.writable && m.start <= s->library.last_byte && s->library.last_byte < m.end;
    }
    keep_suspects(process, has_shim);
    process->has_bare_torch = has_torch && !has_shim;
    free(line);
}

/* A remote shell with the command line of a launcher's daemon. */
static bool starts_remote_daemon(const cc_descendant *process)
{
    static const char *const daemons[][2] = {
        {"orted", "orte_hnp_uri"}, {"prted", "prte_hnp_uri"}, {"hydra_pmi_proxy", "--control-port"}};
    char words[16384];
    const size_t length = cc_read_about(process, "cmdline", words, sizeof words);

    for (size_t i = 0; i < CC_COUNT_OF(daemons); i++)
        if (!strstr(words, daemons[i][0]) && memmem(words, length, daemons[i][0], strlen(daemons[i][0])) &&
            memmem(words, length, daemons[i][1], strlen(daemons[i][1])))
            return true;
    return false;
}

/* The remote shell may be a script that runs the real one. */
static void note_remote_launch(cc_sightings *seen, const cc_descendant *shell)
{
    cc_descendant *launcher = cc_find_descendant(&seen->processes, cc_parent_of(shell->pid));

    if (!launcher || launcher->launch || starts_remote_daemon(launcher) || !cc_layout_of(launcher))
        return;
    launcher->launch = add_candidate(seen, launcher,
                                     "it started a job on other hosts, and no rank of that reached the "
                                     "monitor; give --control-address, and pass on LD_PRELOAD");
    json_object_set_new(launcher->launch, CC_KEY_FROM, json_real(cc_start_of(shell->pid)));
}

static void inspect_mappings(cc_sightings *seen, cc_descendant *process)
{
    const int fd = openat(process->folder, "maps", O_RDONLY | O_CLOEXEC);
    FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");

    process->suspect_count = 0;
    if (maps) {
        read_mappings(seen, process, maps);
        fclose(maps);
    }
    if (starts_remote_daemon(process))
        note_remote_launch(seen, process);
}

/* Where we may not look, we cannot rule it out. */
static bool may_be_started(const cc_descendant *process, const cc_library *library)
{
    static char bytes[1 << 16];
    const int fd = openat(process->folder, "mem", O_RDONLY | O_CLOEXEC);
    uint64_t set = 0;

    if (fd < 0)
        return errno == EACCES || errno == EPERM;
    for (uint64_t done = 0; set <= library->idle_bytes && done < library->state_bytes; done += sizeof bytes) {
        const ssize_t got = pread(fd, bytes, cc_min_size(sizeof bytes, library->state_bytes - done),
                                  (off_t)(library->state + done));

        for (ssize_t i = 0; i < got; i++)
            set += bytes[i] != 0;
    }
    close(fd);
    return set > library->idle_bytes;
}

static uint64_t key_of(const cc_descendant *process, const struct cc_suspect *suspect)
{
    return cc_mix((uint64_t)process->pid, suspect->start);
}

/* The monitor may know better, so the process is still looked at for other reasons. */
static void report_unless_profiled(cc_sightings *seen, const cc_descendant *process,
                                   const struct cc_suspect *suspect)
{
    json_t *candidate = add_candidate(
        seen, process, "it has NCCL linked in statically, and that did not load collcheck's profiler plugin");

    cc_json_set_integer(candidate, CC_KEY_LIBRARY, (json_int_t)suspect->start);
    cc_json_set_integer(candidate, CC_KEY_PARENT, cc_parent_of(process->pid));
    *cc_map_at(&seen->sighted_libraries, key_of(process, suspect)) = 1;
}

/* The threads of its backends have names. */
static bool has_process_group(const cc_descendant *process)
{
    const int fd = openat(process->folder, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *threads = fd < 0 ? NULL : fdopendir(fd);
    bool found = false;

    for (const struct dirent *thread; threads && !found && (thread = readdir(threads));) {
        char *path = cc_format("task/%s/comm", thread->d_name), name[32];

        found = *thread->d_name != '.' && cc_read_about(process, path, name, sizeof name) &&
                (cc_starts_with(name, "pt_gloo_") || cc_starts_with(name, "pt_nccl_"));
        free(path);
    }
    if (threads)
        closedir(threads);
    return found;
}

static void report_lost_preload(cc_sightings *seen, cc_descendant *process, const char *library)
{
    char *reason = cc_format("it uses %s without the preload; its launcher or a script has "
                             "dropped or replaced LD_PRELOAD",
                             library);

    report(seen, process, reason);
    free(reason);
}

static void inspect(cc_sightings *seen, cc_descendant *process)
{
    const uint64_t layout = cc_layout_of(process);

    if (layout != process->layout)
        inspect_mappings(seen, process);
    process->layout = layout;
    if (!process->reported && process->has_bare_torch && has_process_group(process))
        report_lost_preload(seen, process, "torch.distributed");
    for (size_t i = 0; !process->reported && i < process->suspect_count; i++) {
        const struct cc_suspect *suspect = &process->suspects[i];

        /* After an exec, the address would mean something else. */
        if (cc_map_get(&seen->sighted_libraries, key_of(process, suspect)) ||
            !may_be_started(process, &suspect->library) || cc_layout_of(process) != layout)
            continue;
        if (suspect->is_static && suspect->library.has_profiler) {
            report_unless_profiled(seen, process, suspect);
        } else if (suspect->is_static) {
            char *reason = cc_format("it has %s linked in statically", suspect->library.name);

            report(seen, process, reason);
            free(reason);
        } else {
            report_lost_preload(seen, process, suspect->library.name);
        }
    }
}

void cc_inspect_job(cc_sightings *seen)
{
    cc_descendants_update(&seen->processes);
    for (size_t i = 0; i < seen->processes.count; i++)
        inspect(seen, &seen->processes.at[i]);
}
