/* From an address in a process to a line of source. Files are read only when a report needs
 * them. */
#include "harness/watch/monitor/monitor.h"

#include "harness/symbols/debug_info.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* Returns the site if it is new, for the caller to fill in; or else NULL. */
static cc_call_site *add(cc_process *p, uint64_t address, uint64_t key)
{
    cc_call_sites *sites = p->sites;
    uint32_t *number = cc_map_at(&sites->numbers, key);
    const bool is_new = !*number;

    if (is_new) {
        sites->at = cc_reserve(sites->at, &sites->capacity, sites->count + 1, sizeof *sites->at);
        *number = (uint32_t)++sites->count;
    }
    *cc_map_at(&p->site_numbers, address) = *number;
    return is_new ? &sites->at[*number - 1] : NULL;
}

uint32_t cc_site_number(const cc_process *p, uint64_t address)
{
    return cc_map_get(&p->site_numbers, address);
}

void cc_site_add(cc_process *p, const cc_event_site *site, const char *path)
{
    cc_call_site *added = add(p, site->address, cc_mix(cc_key_of(path), site->offset));

    if (added)
        *added = (cc_call_site){.path = cc_copy_string(path), .offset = site->offset};
}

void cc_python_site_add(cc_process *p, const cc_event_python_site *site, const char *text)
{
    const uint32_t caller = cc_site_number(p, site->caller);
    cc_call_site *added =
        add(p, site->address, cc_mix(cc_mix(cc_key_of(text), caller), cc_key_of(site->through)));

    if (added)
        *added = (cc_call_site){.line = cc_key_of(text),
                                .caller = caller,
                                .own_text = cc_copy_string(text),
                                .through = *site->through ? cc_copy_string(site->through) : NULL,
                                .is_installed = site->is_installed};
}

const char *cc_site_through(const cc_call_sites *sites, uint32_t number)
{
    return number ? sites->at[number - 1].through : NULL;
}

/* The nearest line that is in no installed package; or else the site itself. */
static const cc_call_site *own_line_of(const cc_call_sites *sites, const cc_call_site *site)
{
    const cc_call_site *own = site;

    while (own->is_installed && own->caller)
        own = &sites->at[own->caller - 1];
    return own->is_installed || !own->own_text ? site : own;
}

/* A line of an installed package comes with the user's own that led to it. */
static char *describe_line(const cc_call_sites *sites, const cc_call_site *site)
{
    const cc_call_site *own = own_line_of(sites, site);

    return own == site ? cc_copy_string(site->own_text)
                       : cc_format("%s, through %s", own->own_text, site->own_text);
}

void cc_site_callers(const cc_call_sites *sites, uint32_t number, const char *callers[CC_CALLERS])
{
    const cc_call_site *const own = own_line_of(sites, &sites->at[number - 1]);
    size_t count = 0;

    for (number = own->caller; number && count < CC_CALLERS; number = sites->at[number - 1].caller)
        if (sites->at[number - 1].own_text && (own->is_installed || !sites->at[number - 1].is_installed))
            callers[count++] = sites->at[number - 1].own_text;
}

static char *look_up(const char *path, uint64_t offset)
{
    cc_debug_info *info = cc_debug_info_open(path);
    uint64_t within = 0;
    int line = 0;

    /* The return address may be on the next line already. */
    const char *function = cc_function_at(info, offset - 1, &within),
               *source = cc_source_at(info, offset - 1, &line);
    char *text = source     ? cc_format("%s at %s:%d", function ? function : "?", source, line)
                 : function ? cc_format("%s+0x%" PRIx64 " of %s", function, within + 1, path)
                            : cc_format("%s+0x%" PRIx64, path, offset);
    cc_debug_info_close(info);
    return text;
}

const char *cc_numbered_site_text(const cc_call_sites *sites, uint32_t number)
{
    if (!number)
        return "";

    cc_call_site *site = &sites->at[number - 1];
    if (!site->text)
        site->text = site->path ? look_up(site->path, site->offset) : describe_line(sites, site);
    return site->text;
}

const char *cc_site_text(const cc_process *p, uint64_t address)
{
    return cc_numbered_site_text(p->sites, cc_site_number(p, address));
}

void cc_call_sites_free(cc_call_sites *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        free(sites->at[i].path);
        free(sites->at[i].text);
        free(sites->at[i].own_text);
        free(sites->at[i].through);
    }
    free(sites->at);
    cc_map_free(&sites->numbers);
}
