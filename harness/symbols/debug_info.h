/* harness/symbols/debug_info.h - the symbols and source lines of a program or library, through libdw. Local.
 *
 * Addresses are those in the file. Only this host's files are read. */
#ifndef CC_HARNESS_SYMBOLS_DEBUG_INFO_H
#define CC_HARNESS_SYMBOLS_DEBUG_INFO_H

#include <stdbool.h>
#include <stdint.h>

typedef struct cc_debug_info {
    struct Dwfl *session;
    struct Dwfl_Module *module;
} cc_debug_info;

/* NULL if the file cannot be read. The others take that too. */
cc_debug_info *cc_debug_info_open(const char *path);
void cc_debug_info_close(cc_debug_info *info);

/* Does it use a symbol that starts so, and leave it to other files to define? */
bool cc_imports(const cc_debug_info *info, const char *prefix);

/* These return NULL if it is not known; the strings last until the file is closed. */
const char *cc_function_at(const cc_debug_info *info, uint64_t address, uint64_t *within);
const char *cc_source_at(const cc_debug_info *info, uint64_t address, int *line);

#endif
