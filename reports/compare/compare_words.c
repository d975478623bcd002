/* A comparison, for people. */
#include "reports/compare/compare.h"

#include "reports/record/fields.h"
#include "reports/summary/story.h"
#include "support/json.h"

enum { MOST_SHOWN = 5, MOST_SETTINGS = 24 };

static const char *side_of(const json_t *difference, const char *side)
{
    return json_is_null(json_object_get(difference, side)) ? "(none)" : cc_json_get_text(difference, side);
}

static void add_settings(const json_t *differences, json_t *blocks)
{
    cc_block_heading(blocks, json_array_size(differences) ? "What differs in libraries and environment"
                                                          : "The libraries and environment are the same.");
    for (size_t i = 0; i < json_array_size(differences) && i < MOST_SETTINGS; i++) {
        const json_t *difference = json_array_get(differences, i);

        cc_block_text(blocks, NULL, "%s: %s -> %s", cc_json_get_text(difference, CC_KEY_WHAT),
                      side_of(difference, CC_KEY_OLD), side_of(difference, CC_KEY_NEW));
    }
    if (json_array_size(differences) > MOST_SETTINGS)
        cc_block_text(blocks, NULL, "and %zu more; --json has all",
                      json_array_size(differences) - MOST_SETTINGS);
}

static void add_change(const json_t *change, cc_change kind, bool is_first, json_t *blocks)
{
    cc_block_code(blocks, "case", cc_json_get_text(change, CC_KEY_ID));
    cc_block_text(blocks, "", "%s", cc_json_get_text(change, CC_KEY_MESSAGE));
    /* Two digests would tell the reader nothing. */
    if (kind != CC_CHANGE_CHANGED_BITS) {
        cc_block_code(blocks, "old", cc_json_get_text(change, CC_KEY_OLD));
        cc_block_code(blocks, "new", cc_json_get_text(change, CC_KEY_NEW));
    }
    if (kind == CC_CHANGE_NEW_FAILURE && is_first)
        cc_block_code(blocks, "rerun", cc_json_get_text(change, CC_KEY_RERUN));
}

/* A new array. */
static json_t *changes_of_kind(const json_t *all, cc_change kind)
{
    json_t *chosen = json_array();

    for (size_t i = 0; i < json_array_size(all); i++)
        if (cc_json_is(json_array_get(all, i), CC_KEY_CHANGE, cc_change_rows[kind].name))
            json_array_append(chosen, json_array_get(all, i));
    return chosen;
}

static void add_changes(const json_t *changes, cc_change kind, json_t *blocks)
{
    const cc_change_row *row = &cc_change_rows[kind];
    const bool regression = json_is_true(json_object_get(json_array_get(changes, 0), CC_KEY_REGRESSION)),
               tolerated = !regression && row->gravity == CC_REGRESSION_IF_BITWISE;
    const size_t count = json_array_size(changes);

    cc_block_heading(blocks, "%s%s: %zu case%s%s", regression ? "REGRESSION  " : "", row->heading, count,
                     cc_plural(count), tolerated ? " (a regression with --mode bitwise)" : "");
    if (kind == CC_CHANGE_ADDED)
        return;
    for (size_t i = 0; i < count && i < MOST_SHOWN; i++)
        add_change(json_array_get(changes, i), kind, i == 0, blocks);
    if (count > MOST_SHOWN)
        cc_block_text(blocks, "", "and %zu more; --json has all", count - MOST_SHOWN);
}

void cc_comparison_blocks(const json_t *comparison, json_t *blocks)
{
    const json_t *doubts = json_object_get(comparison, CC_KEY_DOUBTS);
    const json_int_t regressions = cc_json_get_integer(comparison, CC_KEY_REGRESSIONS);

    add_settings(json_object_get(comparison, CC_KEY_DIFFERENCES), blocks);
    for (cc_change kind = 0; kind < CC_CHANGE_COUNT; kind++) {
        json_t *changes = changes_of_kind(json_object_get(comparison, CC_KEY_CHANGES), kind);

        if (json_array_size(changes))
            add_changes(changes, kind, blocks);
        json_decref(changes);
    }
    cc_block_heading(
        blocks, "%s: %lld regression%s in %s mode; %lld case%s in common, %lld with bits or trees to compare",
        cc_status_word(cc_comparison_status(comparison)), regressions,
        cc_plural((unsigned long long)regressions), cc_json_get_text(comparison, CC_KEY_MODE),
        cc_json_get_integer(comparison, CC_KEY_COMMON),
        cc_plural((unsigned long long)cc_json_get_integer(comparison, CC_KEY_COMMON)),
        cc_json_get_integer(comparison, CC_KEY_COMPARED_BITS));
    for (size_t i = 0; i < json_array_size(doubts); i++)
        cc_block_text(blocks, "but", "%s", cc_json_text_at(doubts, i));
}
