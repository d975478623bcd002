#include "reports/summary/exploration.h"

#include "reports/record/fields.h"
#include "reports/summary/tables.h"
#include "reports/text/blocks.h"
#include "support/json.h"

#include <stdlib.h>

static void add_strength(const json_t *account, cc_text *text)
{
    const json_t *collectives = json_object_get(account, CC_KEY_COLLECTIVES);

    if (!json_object_get(account, CC_KEY_STRENGTH))
        return;
    cc_text_add(text, " It raised the strength to %lld%s", cc_json_get_integer(account, CC_KEY_STRENGTH),
                collectives ? " for " : "");
    if (collectives)
        cc_add_cell(collectives, SIZE_MAX, text);
    cc_text_add(text, ".");
}

static void add_sentences(const json_t *account, cc_text *text)
{
    const json_t *listed = json_object_get(account, CC_KEY_NP);
    const json_int_t cases = cc_json_get_integer(account, CC_KEY_CASES);
    const size_t thresholds = json_array_size(json_object_get(account, CC_KEY_THRESHOLDS));
    int *ranks = cc_json_to_ints(listed);

    cc_text_add(text, "In %.1f s, a search %s judged %lld more case%s",
                cc_json_get_number(account, CC_KEY_SECONDS),
                json_is_true(json_object_get(account, CC_KEY_GUIDED)) ? "guided by the code"
                                                                      : "without instrumented code",
                cases, cc_plural((unsigned long long)cases));
    if (json_array_size(listed)) {
        cc_text_add(text, " on ");
        cc_text_add_ranges(text, ranks, json_array_size(listed));
        cc_text_add(text, " rank%s", json_array_size(listed) == 1 && ranks[0] == 1 ? "" : "s");
    }
    cc_text_add(text, ", found %zu threshold%s, and kept %lld of the cases.", thresholds,
                cc_plural(thresholds), cc_json_get_integer(account, CC_KEY_KEPT));
    add_strength(account, text);
    if (json_object_get(account, CC_KEY_REASON))
        cc_text_add(text, " It ended early, because %s.", cc_json_get_text(account, CC_KEY_REASON));
    free(ranks);
}

void cc_exploration_notes(const cc_overview *overview, json_t *blocks)
{
    json_t *account;
    size_t i;

    json_array_foreach (json_object_get(overview->summary, CC_KEY_EXPLORED), i, account) {
        cc_text text = {0};

        if (json_object_get(account, CC_KEY_JOB))
            cc_text_add(&text, "The entry %s. ", cc_json_get_text(account, CC_KEY_JOB));
        add_sentences(account, &text);
        cc_block_text(blocks, "TRIED", "%s", text.bytes);
        cc_text_free(&text);
    }
}

static void add_row(json_t *row, const json_t *account, const json_t *threshold)
{
    const char *entry = cc_json_get_text(account, CC_KEY_JOB);
    cc_text at = {0}, call = {0};

    cc_text_add(&at, "%s %lld", cc_json_get_text(threshold, CC_KEY_PARAMETER),
                cc_json_get_integer(threshold, CC_KEY_VALUE));
    if (json_object_get(threshold, CC_KEY_MODULUS))
        cc_text_add(&at, " modulo %lld", cc_json_get_integer(threshold, CC_KEY_MODULUS));
    else if (json_object_get(threshold, CC_KEY_BYTES))
        cc_text_add(&at, " (%lld bytes)", cc_json_get_integer(threshold, CC_KEY_BYTES));
    if (!json_is_true(json_object_get(threshold, CC_KEY_TRIED)))
        cc_text_add(&at, ", not crossed");
    cc_text_add(&call, "%s%s%s", entry, *entry ? ": " : "", cc_json_get_text(threshold, CC_KEY_COLLECTIVE));
    if (json_object_get(threshold, CC_KEY_TYPE))
        cc_text_add(&call, ", %s, np %lld", cc_json_get_text(threshold, CC_KEY_TYPE),
                    cc_json_get_integer(threshold, CC_KEY_NP));
    cc_block_cell(row, "%s", call.bytes);
    cc_block_cell(row, "%s", at.bytes);
    cc_block_cell(row, "%s", cc_json_get_text(threshold, CC_KEY_WHERE));
    cc_text_free(&at);
    cc_text_free(&call);
}

void cc_threshold_blocks(const cc_overview *overview, size_t most, json_t *blocks)
{
    json_t *rows = NULL, *account, *threshold;
    size_t found = 0, i, k;

    json_array_foreach (json_object_get(overview->summary, CC_KEY_EXPLORED), i, account) {
        json_array_foreach (json_object_get(account, CC_KEY_THRESHOLDS), k, threshold) {
            if (!rows) {
                cc_block_heading(blocks, "Thresholds found");
                rows = cc_block_table(blocks, "seen in|at|by");
            }
            if (found++ < most)
                add_row(cc_block_row(rows), account, threshold);
        }
    }
    if (found > most)
        cc_block_text(blocks, NULL, "The page has %zu more.", found - most);
}
