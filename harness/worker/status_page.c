#include "harness/worker/status_page.h"

#include "reports/ids/case.h"
#include "support/assert.h"
#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* One word holds a whole phase, so that a reader never sees half of a change. */
struct cc_status_page {
    struct {
        _Alignas(CC_CACHE_LINE) _Atomic uint64_t word;
        _Atomic uint32_t heartbeat;
        _Atomic char function[CC_FUNCTION_NAME_SIZE]; /* it is read once the process has stuck in it */
    } phases[CC_MOST_PROCESSES + CC_MOST_FAULTS];
    _Atomic bool abandoned;
};

cc_status cc_status_page_open(cc_status_page **status_page, const char *address, bool create, cc_error *err)
{
    char *path = cc_format("%s.status", address);
    const int fd = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0600);
    const int problem = fd < 0 ? errno : create ? posix_fallocate(fd, 0, sizeof **status_page) : 0;
    void *memory =
        problem ? MAP_FAILED : mmap(NULL, sizeof **status_page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    cc_status status = CC_OK;

    if (memory == MAP_FAILED)
        status = cc_fail(err, CC_ERR_SYSTEM, "cannot map %s: %s", path, strerror(problem ? problem : errno));
    else
        *status_page = memory;
    if (fd >= 0)
        close(fd);
    free(path);
    return status;
}

cc_status cc_status_page_open_private(cc_status_page **status_page, cc_error *err)
{
    void *memory =
        mmap(NULL, sizeof **status_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    *status_page = memory == MAP_FAILED ? NULL : memory;
    return *status_page ? CC_OK : cc_fail(err, CC_ERR_SYSTEM, "cannot map memory: %s", strerror(errno));
}

void cc_status_page_close(cc_status_page *status_page)
{
    if (status_page)
        munmap(status_page, sizeof *status_page);
}

cc_phase cc_status_page_read(const cc_status_page *status_page, int process)
{
    CC_DEBUG_ASSERT(process >= 0 && (size_t)process < CC_COUNT_OF(status_page->phases));

    const uint64_t word = atomic_load(&status_page->phases[process].word);

    return (cc_phase){(uint32_t)word, (uint32_t)(word >> 32) & INT32_MAX >> 1, word >> 63, word >> 62 & 1};
}

void cc_status_page_write(cc_status_page *status_page, int process, cc_phase phase)
{
    CC_DEBUG_ASSERT(process >= 0 && (size_t)process < CC_COUNT_OF(status_page->phases));
    atomic_store(&status_page->phases[process].word, phase.entered | (uint64_t)phase.left << 32 |
                                                         (uint64_t)phase.creating << 62 |
                                                         (uint64_t)phase.gave_up << 63);
}

void cc_status_page_function(const cc_status_page *status_page, int process, char name[CC_FUNCTION_NAME_SIZE])
{
    CC_DEBUG_ASSERT(process >= 0 && (size_t)process < CC_COUNT_OF(status_page->phases));
    for (size_t i = 0; i + 1 < CC_FUNCTION_NAME_SIZE && (!i || name[i - 1]); i++)
        name[i] = atomic_load_explicit(&status_page->phases[process].function[i], memory_order_relaxed);
    name[CC_FUNCTION_NAME_SIZE - 1] = '\0';
}

void cc_status_page_set_function(cc_status_page *status_page, int process, const char *name)
{
    CC_DEBUG_ASSERT(process >= 0 && (size_t)process < CC_COUNT_OF(status_page->phases));
    for (size_t i = 0; i < CC_FUNCTION_NAME_SIZE && (!i || name[i - 1]); i++)
        atomic_store_explicit(&status_page->phases[process].function[i], name[i], memory_order_relaxed);
}

uint32_t cc_status_page_heartbeat(const cc_status_page *status_page, int process)
{
    CC_DEBUG_ASSERT(process >= 0 && (size_t)process < CC_COUNT_OF(status_page->phases));
    return atomic_load(&status_page->phases[process].heartbeat);
}

void cc_status_page_beat(cc_status_page *status_page, int process)
{
    CC_DEBUG_ASSERT(process >= 0 && (size_t)process < CC_COUNT_OF(status_page->phases));
    atomic_fetch_add(&status_page->phases[process].heartbeat, 1);
}

void cc_status_page_abandon(cc_status_page *status_page)
{
    atomic_store(&status_page->abandoned, true);
}

bool cc_status_page_is_abandoned(const cc_status_page *status_page)
{
    return atomic_load(&status_page->abandoned);
}
