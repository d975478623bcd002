#include "support/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NO_VERDICT = 3 };

static void *required(void *memory)
{
    if (!memory) {
        fputs("collcheck: out of memory\n", stderr);
        exit(EXIT_NO_VERDICT);
    }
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
    *capacity = cc_max_size(cc_max_size(needed, 2 * *capacity), 8);
    return required(reallocarray(items, *capacity, size));
}

char *cc_copy_string(const char *text)
{
    return required(strdup(text));
}

double cc_machine_memory(void)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    char limit[32] = "";

    if (file && fgets(limit, sizeof limit, file) && strtod(limit, NULL) > 0 && strtod(limit, NULL) < bytes)
        bytes = strtod(limit, NULL);
    if (file)
        fclose(file);
    return bytes;
}
