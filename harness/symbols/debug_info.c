#include "harness/symbols/debug_info.h"

#include "support/memory.h"
#include "support/text.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

static const Dwfl_Callbacks local_files = {.find_elf = dwfl_build_id_find_elf,
                                           .find_debuginfo = dwfl_standard_find_debuginfo,
                                           .section_address = dwfl_offline_section_address};

cc_debug_info *cc_debug_info_open(const char *path)
{
    cc_debug_info *info = cc_alloc(1, sizeof *info);

    unsetenv("DEBUGINFOD_URLS"); /* or libdw would ask those servers for what it lacks */
    info->session = dwfl_begin(&local_files);
    info->module = info->session ? dwfl_report_elf(info->session, path, path, -1, 0, true) : NULL;
    if (info->module && dwfl_report_end(info->session, NULL, NULL) == 0)
        return info;
    cc_debug_info_close(info);
    return NULL;
}

void cc_debug_info_close(cc_debug_info *info)
{
    if (info)
        dwfl_end(info->session);
    free(info);
}

bool cc_imports(const cc_debug_info *info, const char *prefix)
{
    for (int i = info ? dwfl_module_getsymtab(info->module) : 0; i-- > 0;) {
        GElf_Sym symbol;
        const char *name = dwfl_module_getsym(info->module, i, &symbol, NULL);

        if (name && symbol.st_shndx == SHN_UNDEF && cc_starts_with(name, prefix))
            return true;
    }
    return false;
}

const char *cc_function_at(const cc_debug_info *info, uint64_t address, uint64_t *within)
{
    GElf_Sym symbol;

    return info ? dwfl_module_addrinfo(info->module, address, within, &symbol, NULL, NULL, NULL) : NULL;
}

/* Clang leaves out the index that dwfl_module_getsrc needs. */
const char *cc_source_at(const cc_debug_info *info, uint64_t address, int *line)
{
    Dwarf_Addr bias = 0;

    for (Dwarf_Die *unit = NULL; info && (unit = dwfl_module_nextcu(info->module, unit, &bias));) {
        Dwarf_Line *row =
            dwarf_haspc(unit, address - bias) > 0 ? dwarf_getsrc_die(unit, address - bias) : NULL;

        if (row && dwarf_lineno(row, line) == 0)
            return dwarf_linesrc(row, NULL, NULL);
    }
    return NULL;
}
