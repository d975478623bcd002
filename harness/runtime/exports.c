#include "harness/runtime/exports.h"

#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers

/* Of an entry in the library's dynamic section; 0 if it has none. */
static ElfW(Addr) dynamic_value(const struct dl_phdr_info *library, ElfW(Sxword) tag)
{
    for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++)
        if (part->p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (void *)(library->dlpi_addr + part->p_vaddr); entry->d_tag; entry++)
                if (entry->d_tag == tag)
                    return entry->d_un.d_ptr;
    return 0;
}

/* The loader makes these addresses absolute only where the section is writable. */
static const void *dynamic_table(const struct dl_phdr_info *library, ElfW(Sxword) tag)
{
    const ElfW(Addr) address = dynamic_value(library, tag);

    return (void *)(address && address < library->dlpi_addr ? library->dlpi_addr + address : address);
}

/* Only the hash tables tell. The last chain of a GNU one ends at the last symbol. */
static size_t symbol_count(const struct dl_phdr_info *library)
{
    const uint32_t *hash = dynamic_table(library, DT_HASH), *gnu = dynamic_table(library, DT_GNU_HASH);
    uint32_t last = 0;

    if (!gnu)
        return hash ? hash[1] : 0;

    const uint32_t bucket_count = gnu[0], first_hashed = gnu[1],
                   *buckets = (const uint32_t *)((const ElfW(Addr) *)(gnu + 4) + gnu[2]);
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < first_hashed)
        return 0;
    while (!(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return last + 1;
}

static bool is_function(const ElfW(Sym) * symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC || ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

typedef struct {
    ElfW(Addr) last_base;
    cc_export_visitor *visit;
    void *context;
} search;

static int visit_library(struct dl_phdr_info *library, size_t size, void *context)
{
    const search *s = context;
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);

    (void)size;
    for (size_t i = 0, count = symbols && names ? symbol_count(library) : 0; i < count; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && is_function(&symbols[i]))
            s->visit(s->context, &(cc_export){library->dlpi_name, names + symbols[i].st_name,
                                              library->dlpi_addr, &symbols[i]});
    return library->dlpi_addr == s->last_base;
}

void cc_each_export(ElfW(Addr) last_base, cc_export_visitor *visit, void *context)
{
    dl_iterate_phdr(visit_library, &(search){last_base, visit, context});
}

void *cc_export_address(const cc_export *function)
{
    const ElfW(Addr) address = function->base + function->symbol->st_value;

    return ELF64_ST_TYPE(function->symbol->st_info) == STT_GNU_IFUNC
               ? ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP))
               : (void *)address;
}

/* As the loader left the page. */
static int protection_of(const struct dl_phdr_info *library, ElfW(Addr) page, ElfW(Addr) page_size)
{
    int protection = 0;
    bool is_relro = false;

    for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum;
         part++) {
        const ElfW(Addr) start = library->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;

        if (page + page_size <= start || page >= end)
            continue;
        is_relro |= part->p_type == PT_GNU_RELRO && page + page_size <= end;
        if (part->p_type == PT_LOAD)
            protection = (part->p_flags & PF_R ? PROT_READ : 0) | (part->p_flags & PF_W ? PROT_WRITE : 0) |
                         (part->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return is_relro ? PROT_READ : protection;
}

/* For a field that is aligned to its size, and so within one page. */
static bool overwrite(const struct dl_phdr_info *library, const void *field, const void *value, size_t bytes)
{
    const ElfW(Addr) page_size = getauxval(AT_PAGESZ), page = (ElfW(Addr))field / page_size * page_size;
    const int protection = protection_of(library, page, page_size);

    if (mprotect((void *)page, page_size, protection | PROT_WRITE) != 0)
        return false;
    memcpy((void *)field, value, bytes);
    return mprotect((void *)page, page_size, protection) == 0;
}

typedef struct {
    const cc_redirection *first, *end;
} redirection_list;

static bool redirect_definition(const struct dl_phdr_info *library, const cc_redirection *r)
{
    const ElfW(Sym) *symbol = r->function.symbol;
    const ElfW(Addr) value = (ElfW(Addr))r->to - library->dlpi_addr;
    const unsigned char info = ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), STT_FUNC);

    return overwrite(library, &symbol->st_value, &value, sizeof value) &&
           overwrite(library, &symbol->st_info, &info, sizeof info);
}

static bool redirect_references(const struct dl_phdr_info *library, ElfW(Sxword) tag, ElfW(Sxword) size_tag,
                                const redirection_list *list)
{
    const ElfW(Rela) *references = dynamic_table(library, tag);
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    const size_t count = references ? dynamic_value(library, size_tag) / sizeof *references : 0;

    for (size_t i = 0; symbols && names && i < count; i++) {
        const size_t index = ELF64_R_SYM(references[i].r_info);
        const char *name = names + symbols[index].st_name;
        void *const *slot = (void *)(library->dlpi_addr + references[i].r_offset);

        for (const cc_redirection *r = list->first; index && r < list->end; r++)
            if (*name == *r->function.name && strcmp(name, r->function.name) == 0 && *slot == r->from &&
                !overwrite(library, slot, &r->to, sizeof r->to))
                return false;
    }
    return true;
}

static int redirect_library(struct dl_phdr_info *library, size_t size, void *context)
{
    const redirection_list *list = context;

    (void)size;
    for (const cc_redirection *r = list->first; r < list->end; r++)
        if (r->function.base == library->dlpi_addr && !redirect_definition(library, r))
            return -1;
    return redirect_references(library, DT_RELA, DT_RELASZ, list) &&
                   redirect_references(library, DT_JMPREL, DT_PLTRELSZ, list)
               ? 0
               : -1;
}

bool cc_redirect(const cc_redirection *redirections, size_t count)
{
    return dl_iterate_phdr(redirect_library, &(redirection_list){redirections, redirections + count}) == 0;
}

typedef struct {
    const cc_export *first, *end;
} export_list;

static bool clear_weak_references(const struct dl_phdr_info *library, const export_list *list)
{
    const ElfW(Rela) *references = dynamic_table(library, DT_RELA);
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    const size_t count = references && symbols ? dynamic_value(library, DT_RELASZ) / sizeof *references : 0;

    for (size_t i = 0; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(references[i].r_info)];
        void *const *slot = (void *)(library->dlpi_addr + references[i].r_offset);

        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        for (const cc_export *function = list->first; function < list->end; function++)
            if (*slot == cc_export_address(function) &&
                !overwrite(library, slot, &(void *){NULL}, sizeof *slot))
                return false;
    }
    return true;
}

static int clear_references(struct dl_phdr_info *library, size_t size, void *list)
{
    (void)size;
    return clear_weak_references(library, list) ? 0 : -1;
}

/* The loader takes a symbol without a value for one that is not defined. */
static int clear_definitions(struct dl_phdr_info *library, size_t size, void *context)
{
    const export_list *list = context;
    const ElfW(Addr) none = 0;

    (void)size;
    for (const cc_export *function = list->first; function < list->end; function++)
        if (function->base == library->dlpi_addr &&
            !overwrite(library, &function->symbol->st_value, &none, sizeof none))
            return -1;
    return 0;
}

bool cc_withdraw(const cc_export *functions, size_t count)
{
    export_list list = {functions, functions + count};

    return dl_iterate_phdr(clear_references, &list) == 0 && dl_iterate_phdr(clear_definitions, &list) == 0;
}

// NOLINTEND(performance-no-int-to-ptr)
