/* Handles that were never freed. They harm no result, so the largest get a note each. */
#include "harness/watch/monitor/monitor.h"

#include "oracles/judge/digest.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum { MOST_LISTED = 5 };

typedef struct cc_leak {
    cc_event_leak is; /* of the process with the most */
    const char *site;
} leak;

void cc_add_leak(cc_monitor *m, const cc_process *p, const cc_event_leak *is)
{
    cc_leaks *all = &m->leaks;
    uint32_t *place = cc_map_at(&all->places, cc_mix(cc_key_of(is->noun), cc_site_number(p, is->site)));

    if (!*place) {
        all->at = cc_reserve(all->at, &all->capacity, all->count + 1, sizeof *all->at);
        all->at[all->count] = (leak){*is, cc_site_text(p, is->site)};
        *place = (uint32_t)++all->count;
    } else if (all->at[*place - 1].is.count < is->count) {
        all->at[*place - 1].is = *is;
    }
}

static int largest_first(const void *first, const void *second)
{
    const leak *a = first, *b = second;

    return a->is.count != b->is.count ? (a->is.count < b->is.count ? 1 : -1) : strverscmp(a->site, b->site);
}

void cc_describe_leaks(cc_monitor *m, json_t *notes)
{
    cc_leaks *all = &m->leaks;
    const size_t listed = cc_min_size(all->count, MOST_LISTED);

    if (all->count)
        qsort(all->at, all->count, sizeof *all->at, largest_first);
    for (const leak *l = all->at; l < all->at + listed; l++) {
        char *sentence = cc_format("A rank never freed %llu %s%s from %s.", (unsigned long long)l->is.count,
                                   l->is.noun, cc_plural(l->is.count), l->site);

        json_array_append_new(notes, cc_json_text(sentence));
        free(sentence);
    }
    if (all->count > listed)
        json_array_append_new(notes, cc_json_format("Handles from %zu more place%s were never freed.",
                                                    all->count - listed, cc_plural(all->count - listed)));
}

void cc_leaks_free(cc_leaks *leaks)
{
    cc_map_free(&leaks->places);
    free(leaks->at);
}
