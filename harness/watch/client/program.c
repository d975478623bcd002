#include "harness/watch/client/program.h"

#include "harness/watch/client/event_buffer.h"
#include "oracles/model/hash.h"

#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum { KNOWN_SITES = 8192, MOST_PROBES = 32, MOST_FRAMES = 16 };

typedef struct {
    cc_event_site site;
    char path[PATH_MAX];
} location;

static int find_file(struct dl_phdr_info *file, size_t size, void *context)
{
    location *l = context;

    (void)size;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &file->dlpi_phdr[i];

        if (part->p_type == PT_LOAD && l->site.address - file->dlpi_addr - part->p_vaddr < part->p_memsz) {
            l->site.offset = l->site.address - file->dlpi_addr;
            if (!realpath(*file->dlpi_name ? file->dlpi_name : "/proc/self/exe", l->path))
                l->path[0] = '\0';
            return 1;
        }
    }
    return 0;
}

/* Whose code an address is in. */
typedef enum { PROGRAM, BINDING, PYTHON_MODULE, LIBTORCH, OWNERS } owner;

/* Only these modules are known to hold no lock when they call, so that the GIL can be taken. */
static owner owner_of_file(const char *path)
{
    const char *name = basename(path);

    if (strstr(path, "/mpi4py/") || cc_starts_with(name, "libffi") || cc_starts_with(name, "_ctypes.") ||
        cc_starts_with(name, "_cffi_backend."))
        return PYTHON_MODULE;
    return cc_starts_with(name, "libtorch") ? LIBTORCH : cc_starts_with(name, "libmpi") ? BINDING : PROGRAM;
}

static owner announce_code(uint64_t address)
{
    location l = {{address, 0}, ""};

    dl_iterate_phdr(find_file, &l);
    cc_event_buffer_put(CC_EVENT_SITE, &l.site, sizeof l.site, l.path, strlen(l.path));
    return owner_of_file(l.path);
}

static owner announce_line(uint64_t address)
{
    const cc_python_site *site = (const cc_python_site *)address; // NOLINT(performance-no-int-to-ptr)

    cc_announce_python_site(site->caller);
    cc_event_buffer_put(CC_EVENT_PYTHON_SITE, &site->is, sizeof site->is, site->text, strlen(site->text));
    return PROGRAM;
}

/* Announces the address if it is new. */
static owner look_up(uint64_t address, owner (*announce)(uint64_t))
{
    static _Atomic uint64_t known[KNOWN_SITES]; /* the address times OWNERS, plus its owner */
    const uint64_t start = cc_mix(address, 0);

    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        _Atomic uint64_t *place = &known[(start + probe) % KNOWN_SITES];
        const uint64_t held = *place;

        if (held / OWNERS == address)
            return held % OWNERS;
        if (!held) {
            const owner answer = announce(address);

            *place = OWNERS * address + answer;
            return answer;
        }
    }
    return announce(address);
}

uint64_t cc_announce_python_site(const cc_python_site *site)
{
    if (site)
        look_up((uintptr_t)site, announce_line);
    return (uintptr_t)site;
}

static const void *caller_of_binding(const void *caller)
{
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES);
    int at = 0;

    while (at < count && frames[at] != caller)
        at++;
    while (at < count && look_up((uintptr_t)frames[at], announce_code) == BINDING)
        at++;
    return at < count ? frames[at] : caller;
}

uint64_t cc_site_of(const void *caller)
{
    const owner whose = look_up((uintptr_t)caller, announce_code);

    if (whose == PROGRAM || whose == BINDING)
        return (uintptr_t)(whose == PROGRAM ? caller : caller_of_binding(caller));

    const cc_python_site *line = whose == LIBTORCH ? *cc_watch_c10d_site() : cc_python_site_without_gil();
    return line ? cc_announce_python_site(line) : (uintptr_t)caller;
}

bool cc_peek(const void *from, void *to, size_t bytes)
{
    const int program_errno = errno;
    const ssize_t got =
        process_vm_readv(getpid(), &(struct iovec){to, bytes}, 1, &(struct iovec){(void *)from, bytes}, 1, 0);
    const bool forbidden = got < 0 && errno != EFAULT;

    if (forbidden)
        memcpy(to, from, bytes);
    errno = program_errno;
    return forbidden || got == (ssize_t)bytes;
}
