#include "reports/summary/rank_groups.h"

#include "reports/record/fields.h"
#include "reports/summary/tables.h"
#include "support/json.h"
#include "support/numbers.h"

#include <stdlib.h>

enum { MOST_GROUPS = 16, MOST_HISTORIES = 4, MOST_HOSTS = 4 };

static void add_ranks(const json_t *list, cc_text *text)
{
    int *ranks = cc_json_to_ints(list);

    cc_sort_ints(ranks, json_array_size(list));
    cc_text_add(text, "rank%s ", cc_plural(json_array_size(list)));
    cc_text_add_ranges(text, ranks, json_array_size(list));
    free(ranks);
}

static bool spans_hosts(const json_t *groups)
{
    const json_t *first = NULL;

    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *hosts = json_object_get(json_array_get(groups, i), CC_KEY_HOSTS);

        first = json_array_size(first) ? first : hosts;
        if (json_array_size(hosts) > 1 || (json_array_size(hosts) && !json_equal(hosts, first)))
            return true;
    }
    return false;
}

void cc_rank_group_blocks(const json_t *groups, bool with_history, json_t *blocks)
{
    const bool names_hosts = spans_hosts(groups);

    for (size_t i = 0; i < json_array_size(groups) && i < MOST_GROUPS; i++) {
        const json_t *group = json_array_get(groups, i), *ranks = json_object_get(group, CC_KEY_RANKS),
                     *in_world = json_object_get(group, CC_KEY_WORLD_RANKS),
                     *callers = json_object_get(group, CC_KEY_CALLERS),
                     *before = json_object_get(group, CC_KEY_BEFORE);
        cc_text who = {0};

        add_ranks(ranks, &who);
        if (json_array_size(in_world) && !json_equal(ranks, in_world)) {
            cc_text_add(&who, " (the job's ");
            add_ranks(in_world, &who);
            cc_text_add(&who, ")");
        }
        if (names_hosts) {
            cc_text_add(&who, " on ");
            cc_add_cell(json_object_get(group, CC_KEY_HOSTS), MOST_HOSTS, &who);
        }
        cc_block_text(blocks, "who", "%s: %s", who.bytes, cc_json_get_text(group, CC_KEY_CALL));
        cc_block_code(blocks, "  in", cc_json_get_text(group, CC_KEY_SITE));
        for (size_t k = 0; k < json_array_size(callers); k++)
            cc_block_code(blocks, k ? "" : "  from", cc_json_text_at(callers, k));
        for (size_t k = 0; with_history && i < MOST_HISTORIES && k < json_array_size(before); k++)
            cc_block_code(blocks, k ? "" : "  after", cc_json_text_at(before, k));
        cc_text_free(&who);
    }
    if (json_array_size(groups) > MOST_GROUPS)
        cc_block_text(blocks, "", "and %zu more groups of ranks", json_array_size(groups) - MOST_GROUPS);
}
