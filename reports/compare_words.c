/* A comparison, for people. */
#include "reports/compare.h"

#include "support/json.h"

enum { MOST_SHOWN = 5, MOST_SETTINGS = 24 };

static void add_settings(const json_t *differences, json_t *blocks)
{
    cc_block_heading(blocks, json_array_size(differences) ? "What differs in libraries and environment"
                                                          : "The libraries and environment are the same.");
    for (size_t i = 0; i < json_array_size(differences) && i < MOST_SETTINGS; i++) {
        const json_t *difference = json_array_get(differences, i);

        cc_block_text(blocks, NULL, "%s: %s -> %s", cc_json_get_text(difference, "what"),
                      json_is_null(json_object_get(difference, "old")) ? "(none)"
                                                                       : cc_json_get_text(difference, "old"),
                      json_is_null(json_object_get(difference, "new")) ? "(none)"
                                                                       : cc_json_get_text(difference, "new"));
    }
    if (json_array_size(differences) > MOST_SETTINGS)
        cc_block_text(blocks, NULL, "and %zu more; --json has all",
                      json_array_size(differences) - MOST_SETTINGS);
}

static void add_changes(const json_t *all, cc_change kind, json_t *blocks)
{
    json_t *shown = json_array();
    size_t count = 0;
    bool regression = false;

    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *entry = json_array_get(all, i);

        if (!cc_json_is(entry, "change", cc_table_label(&cc_changes_of_case, kind)->name) ||
            count++ >= (kind == CC_CHANGE_ADDED ? 0 : MOST_SHOWN))
            continue;
        regression = json_is_true(json_object_get(entry, "regression"));
        cc_block_code(shown, "case", cc_json_get_text(entry, "id"));
        cc_block_text(shown, "", "%s", cc_json_get_text(entry, "message"));
        cc_block_code(shown, "old", kind == CC_CHANGE_CHANGED_BITS ? "" : cc_json_get_text(entry, "old"));
        cc_block_code(shown, "new", kind == CC_CHANGE_CHANGED_BITS ? "" : cc_json_get_text(entry, "new"));
        cc_block_code(shown, "rerun",
                      kind == CC_CHANGE_NEW_FAILURE && count == 1 ? cc_json_get_text(entry, "rerun") : "");
    }
    if (count)
        cc_block_heading(blocks, "%s%s: %zu case%s%s", regression ? "REGRESSION  " : "",
                         cc_table_label(&cc_changes_of_case, kind)->help, count, cc_plural(count),
                         !regression && kind <= CC_CHANGE_CHANGED_BITS ? " (a regression with --mode bitwise)"
                                                                       : "");
    json_array_extend(blocks, shown);
    if (count > MOST_SHOWN && kind != CC_CHANGE_ADDED)
        cc_block_text(blocks, "", "and %zu more; --json has all", count - MOST_SHOWN);
    json_decref(shown);
}

void cc_comparison_blocks(const json_t *comparison, json_t *blocks)
{
    static const char *const words[] = {
        [CC_EXIT_HELD] = "PASSED", [CC_EXIT_FAILED] = "FAILED", [CC_EXIT_NO_VERDICT] = "NO VERDICT"};
    const json_t *doubts = json_object_get(comparison, "doubts");
    const json_int_t regressions = cc_json_get_integer(comparison, "regressions");

    add_settings(json_object_get(comparison, "differences"), blocks);
    for (cc_change kind = 0; kind <= CC_CHANGE_ADDED; kind++)
        add_changes(json_object_get(comparison, "changes"), kind, blocks);
    cc_block_heading(
        blocks, "%s: %lld regression%s in %s mode; %lld case%s in common, %lld with bits or trees to compare",
        words[cc_comparison_status(comparison)], regressions, cc_plural((unsigned long long)regressions),
        cc_json_get_text(comparison, "mode"), cc_json_get_integer(comparison, "common"),
        cc_plural((unsigned long long)cc_json_get_integer(comparison, "common")),
        cc_json_get_integer(comparison, "compared_bits"));
    for (size_t i = 0; i < json_array_size(doubts); i++)
        cc_block_text(blocks, "but", "%s", cc_json_text_at(doubts, i));
}
