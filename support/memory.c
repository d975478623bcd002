#include "support/memory.h"

#include "support/fatal.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *required(void *memory)
{
    if (!memory)
        cc_out_of_memory();
    return memory;
}

void *cc_alloc(size_t count, size_t size)
{
    return required(calloc(count ? count : 1, size ? size : 1));
}

void *cc_reserve(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;

    const size_t grown = cc_max_size(cc_max_size(needed, 2 * *capacity), 8);
    items = required(reallocarray(items, grown, size));
    *capacity = grown;
    return items;
}

char *cc_copy_string(const char *text)
{
    return required(strdup(text));
}

/* Infinite where the file is missing, or says "max". */
static double limit_in(const char *root, const char *group, const char *name)
{
    char path[PATH_MAX], limit[32] = "";
    FILE *file =
        snprintf(path, sizeof path, "%s%s/%s", root, group, name) < PATH_MAX ? fopen(path, "re") : NULL;
    const double bytes = file && fgets(limit, sizeof limit, file) ? strtod(limit, NULL) : 0;

    if (file)
        fclose(file);
    return bytes > 0 ? bytes : INFINITY;
}

double cc_cgroup_memory(const char *membership, const char *mount)
{
    FILE *file = fopen(membership, "re");
    char line[PATH_MAX], old_root[PATH_MAX];
    double bytes = INFINITY;

    snprintf(old_root, sizeof old_root, "%s/memory", mount);
    while (file && fgets(line, sizeof line, file)) {
        const bool is_unified = strncmp(line, "0::", 3) == 0;
        char *group = is_unified || strstr(line, ":memory:") ? strchr(line, '/') : NULL;

        /* Each group above it limits it too. */
        for (char *end = group ? group + strcspn(group, "\n") : NULL; end; end = strrchr(group, '/')) {
            *end = '\0';
            bytes = fmin(bytes, is_unified ? limit_in(mount, group, "memory.max")
                                           : limit_in(old_root, group, "memory.limit_in_bytes"));
        }
    }
    if (file)
        fclose(file);
    return bytes;
}

static double number_in(const char *variable)
{
    const char *value = getenv(variable);

    return value ? strtod(value, NULL) : 0;
}

/* Some sites enforce it by polling, with no cgroup. 0 asks for all. */
static double memory_of_allocation(void)
{
    const double mebibytes = fmax(number_in("SLURM_MEM_PER_NODE"),
                                  number_in("SLURM_MEM_PER_CPU") * number_in("SLURM_CPUS_ON_NODE"));

    return mebibytes > 0 ? mebibytes * 0x1p20 : INFINITY;
}

double cc_machine_memory(void)
{
    return fmin(fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), memory_of_allocation()),
                cc_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
}
