/* libFuzzer's entry. $FUZZ_TARGET names the reader. */
#include "tests/fuzz/targets.h"

#include "support/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int file = -1;
    const char *name = getenv("FUZZ_TARGET");
    const int index = cc_table_index(&cc_fuzz_targets, name ? name : "");
    char path[32];
    cc_error err;

    file = file < 0 ? memfd_create("input", 0) : file;
    if (index < 0 || ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    char *bytes = memcpy(cc_alloc(size + 1, 1), data, size);
    ((const cc_fuzz_target *)cc_table_label(&cc_fuzz_targets, (size_t)index))->read(path, bytes, size, &err);
    free(bytes);
    return 0;
}
