#include "tests/fuzz/targets.h"
#include "tests/fuzz/readers.h"

#include "support/assert.h"
#include "support/files.h"
#include "support/memory.h"

#include <stdlib.h>

#define ROW(name) {{#name, "", NULL}, cc_fuzz_read_##name},

static const cc_fuzz_target targets[] = {CC_EACH_FUZZ_TARGET(ROW)};

const cc_table cc_fuzz_targets = CC_TABLE("target", targets);

char *cc_fuzz_folder(void)
{
    char *folder = cc_copy_string("/tmp/collcheck-fuzz.XXXXXX");

    if (!mkdtemp(folder))
        abort();
    return folder;
}

char *cc_fuzz_folder_with(const char *name, const char *bytes, size_t length)
{
    char *folder = cc_fuzz_folder(), *path = cc_format("%s/%s", folder, name);
    FILE *file = fopen(path, "we");

    if (!file || fwrite(bytes, 1, length, file) != length || fclose(file) != 0)
        abort();
    free(path);
    return folder;
}

void cc_fuzz_remove(char *folder)
{
    cc_remove_tree(folder);
    free(folder);
}

FILE *cc_fuzz_sink(void)
{
    static FILE *sink;

    sink = sink ? sink : fopen("/dev/null", "we");
    CC_ASSERT(sink);
    return sink;
}

cc_fuzz_lines cc_fuzz_split(const char *text)
{
    cc_fuzz_lines lines = {cc_alloc(strlen(text) + 2, sizeof(char *)), 0};

    for (char *rest = cc_copy_string(text); rest;)
        lines.at[lines.count++] = strsep(&rest, "\n");
    return lines;
}

void cc_fuzz_lines_free(cc_fuzz_lines *lines)
{
    free(lines->at[0]);
    free(lines->at);
}
