/* From an address in a process to a line of source. Files are read only when a report needs
 * them. */
#include "harness/watch/monitor/monitor.h"

#include "harness/symbols/debug_info.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

void cc_site_add(cc_process *p, const cc_event_site *site, const char *path)
{
    cc_call_sites *sites = p->sites;
    uint32_t *number = cc_map_at(&sites->numbers, cc_mix(cc_key_of(path), site->offset));

    if (!*number) {
        sites->at = cc_reserve(sites->at, &sites->capacity, sites->count + 1, sizeof *sites->at);
        sites->at[sites->count++] = (cc_call_site){cc_copy_string(path), site->offset, NULL};
        *number = (uint32_t)sites->count;
    }
    *cc_map_at(&p->site_numbers, site->address) = *number;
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

const char *cc_site_text(const cc_process *p, uint64_t address)
{
    const uint32_t number = cc_map_get(&p->site_numbers, address);

    if (!number)
        return "";

    cc_call_site *site = &p->sites->at[number - 1];
    if (!site->text)
        site->text = look_up(site->path, site->offset);
    return site->text;
}

void cc_call_sites_free(cc_call_sites *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        free(sites->at[i].path);
        free(sites->at[i].text);
    }
    free(sites->at);
    cc_map_free(&sites->numbers);
}
