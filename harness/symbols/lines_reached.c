#include "harness/symbols/lines_reached.h"

#include "harness/symbols/control_flow.h"
#include "support/memory.h"
#include "support/paths.h"
#include "support/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

/* The address of the callback is the one that most calls before the known return addresses have. The others
 * called a function that ended by jumping to it. */
enum { ENOUGH_VOTES = 256 };

typedef struct {
    Dwfl_Module *module;
    const cc_map *blocks;
    cc_line_set *reach;
    cc_decoder *decoder;

    uint64_t callback;
    size_t lead, votes;
    bool has_lines;

    /* The compilation unit and the function at hand. */
    Dwarf_Die *unit;
    Dwarf_Addr bias;
    Dwarf_Lines *rows; /* by address */
    size_t row_count;
    cc_map files; /* from the address of a name, to 1 more than its number in the reach */
    cc_code code;
} walk;

static uint64_t address_of_row(const walk *w, size_t row)
{
    Dwarf_Addr address = 0;

    dwarf_lineaddr(dwarf_onesrcline(w->rows, row), &address);
    return address;
}

static size_t first_row_from(const walk *w, Dwarf_Addr address)
{
    size_t low = 0, high = w->row_count;

    while (low < high) {
        const size_t middle = (low + high) / 2;

        if (address_of_row(w, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each row starts an instruction, so one that is misread spoils no more than its row. */
static void decode_range(walk *w, Dwarf_Addr start, Dwarf_Addr end)
{
    Dwarf_Addr offset = start + w->bias, bias;
    Elf_Scn *section = dwfl_module_address_section(w->module, &offset, &bias);
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

    if (!data || !data->d_buf || end < start || offset > data->d_size || end - start > data->d_size - offset)
        return;
    for (size_t row = first_row_from(w, start + 1), at = start; at < end; row++) {
        const size_t until = row < w->row_count ? cc_min_size(address_of_row(w, row), end) : end;

        cc_decode(w->decoder, (const uint8_t *)data->d_buf + offset + (at - start), until - at, at + w->bias,
                  &w->code);
        at = until;
    }
}

static void decode_function(walk *w, Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;

    w->code.count = 0;
    /* The linker leaves the functions that it has dropped at address 0. */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
        if (start)
            decode_range(w, start, end);
}

/* By Boyer and Moore's majority vote. */
static int vote(Dwarf_Die *function, void *context)
{
    walk *w = context;

    if (w->votes >= ENOUGH_VOTES)
        return DWARF_CB_ABORT;
    decode_function(w, function);
    for (const cc_instruction *i = w->code.at; i < w->code.at + w->code.count; i++) {
        if (i->flow != CC_CALLS || !i->target || !cc_map_get(w->blocks, i->next))
            continue;
        w->votes++;
        w->callback = w->lead ? w->callback : i->target;
        w->lead = i->target == w->callback ? w->lead + 1 : w->lead - 1;
    }
    return DWARF_CB_OK;
}

/* What the compiler inlines from the system's headers is not the user's to test. */
static bool is_system_header(const char *path)
{
    return cc_starts_with(path, "/usr/") && !cc_starts_with(path, "/usr/src/") && strstr(path, "/include/");
}

static void add_line(walk *w, const char *name, int line, const char *function, bool is_reached)
{
    enum { LEFT_OUT = INT32_MAX };

    if (!name || line <= 0)
        return;

    uint32_t *number = cc_map_at(&w->files, (uintptr_t)name);
    if (!*number) {
        Dwarf_Attribute attribute;
        const char *folder = dwarf_formstring(dwarf_attr(w->unit, DW_AT_comp_dir, &attribute));
        char *joined = *name == '/' || !folder ? cc_copy_string(name) : cc_format("%s/%s", folder, name),
             *path = *joined == '/' ? cc_final_path(joined) : cc_copy_string(joined);

        *number = is_system_header(path) ? LEFT_OUT : cc_reach_file(w->reach, path) + 1;
        free(joined);
        free(path);
    }
    if (*number != LEFT_OUT)
        cc_reach_add(w->reach, *number - 1, line, function, is_reached);
}

/* Returns whether any of them was reached. */
static bool visit_rows(walk *w, Dwarf_Die *scope, bool adds_lines)
{
    Dwarf_Addr base, start, end;
    bool any = false;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0;) {
        for (size_t i = first_row_from(w, start); i < w->row_count && address_of_row(w, i) < end; i++) {
            const cc_instruction *instruction = cc_instruction_at(&w->code, address_of_row(w, i) + w->bias);
            Dwarf_Line *row = dwarf_onesrcline(w->rows, i);
            bool starts = false, ends = false;
            int line = 0;

            dwarf_linebeginstatement(row, &starts);
            dwarf_lineendsequence(row, &ends);
            dwarf_lineno(row, &line);
            if (!instruction || ends)
                continue;
            any |= instruction->has_run;
            if (adds_lines && starts)
                add_line(w, dwarf_linesrc(row, NULL, NULL), line, NULL, instruction->has_run);
        }
    }
    return any;
}

/* libdw before 0.189 has no name for file 0, which in DWARF 5 is the unit's own. */
static void add_function(walk *w, Dwarf_Die *function, bool is_reached)
{
    const char *name = dwarf_diename(function), *file = dwarf_decl_file(function);
    int line = 0;

    if (name && dwarf_decl_line(function, &line) == 0)
        add_line(w, file ? file : dwarf_diename(w->unit), line, name, is_reached);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the scopes are nested
static void add_inlined_functions(walk *w, Dwarf_Die *scope)
{
    Dwarf_Die child;

    for (int is_last = dwarf_child(scope, &child); !is_last; is_last = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine)
            add_function(w, &child, visit_rows(w, &child, false));
        if (dwarf_tag(&child) != DW_TAG_subprogram)
            add_inlined_functions(w, &child);
    }
}

static int add_lines(Dwarf_Die *function, void *context)
{
    walk *w = context;

    decode_function(w, function);
    if (cc_mark_what_ran(&w->code, w->callback, w->blocks)) {
        add_function(w, function, visit_rows(w, function, true));
        add_inlined_functions(w, function);
        w->has_lines = true;
    }
    return DWARF_CB_OK;
}

static void each_function(walk *w, int (*visit)(Dwarf_Die *, void *))
{
    for (w->unit = NULL; (w->unit = dwfl_module_nextcu(w->module, w->unit, &w->bias));) {
        if (dwarf_getsrclines(w->unit, &w->rows, &w->row_count) == 0)
            dwarf_getfuncs(w->unit, visit, w, 0);
        cc_map_free(&w->files);
    }
}

const char *cc_add_lines_reached(const cc_debug_info *info, const cc_map *blocks, cc_line_set *reach)
{
    Dwarf_Addr bias;
    GElf_Ehdr header;

    if (!info || !gelf_getehdr(dwfl_module_getelf(info->module, &bias), &header))
        return "it cannot be read on this host";
    if (!blocks->count)
        return "no block of it was reached; build it with trace-pc as well as trace-cmp";

    walk w = {info->module, blocks, reach, .decoder = cc_decoder_open(header.e_machine)};
    if (!w.decoder)
        return "it is for neither x86-64 nor AArch64";
    each_function(&w, vote);
    if (w.lead)
        each_function(&w, add_lines);
    cc_decoder_close(w.decoder);
    free(w.code.at);
    return w.has_lines ? NULL : "it has no debug information; build it with -g";
}
