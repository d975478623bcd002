/* What an audit found of the order of additions. */
#include "reports/summary/audit.h"

#include "reports/record/fields.h"
#include "reports/record/results.h"
#include "support/json.h"

#include <stdlib.h>

enum { MOST_SHOWN_REGIONS = 8 };

static const char *instead_of_trees(const json_t *found)
{
    return cc_json_is(found, CC_KEY_ORDER, "none") ? "no tree: all terms are combined at once"
                                                   : "no stable tree";
}

static void add_regions(const json_t *record, json_t *rows)
{
    const json_t *trees = json_object_get(record, CC_KEY_TREES);
    const json_int_t regions = cc_json_get_integer(record, CC_KEY_REGIONS);

    for (size_t i = 0; i < json_array_size(trees) && i <= MOST_SHOWN_REGIONS; i++) {
        const json_t *region = json_array_get(trees, i);
        json_t *row = cc_block_row(rows);

        if (i == 0)
            cc_block_cell(row, "%lld", cc_json_get_integer(record, CC_KEY_COUNT));
        else
            cc_block_cell(row, "%s", "");
        if (i == MOST_SHOWN_REGIONS) {
            cc_block_cell(row, "and so on: %lld regions, with %lld different trees", regions,
                          cc_json_get_integer(record, CC_KEY_DISTINCT_TREES));
        } else {
            cc_block_cell(row, "%lld-%lld", cc_json_get_integer(region, CC_KEY_FIRST),
                          cc_json_get_integer(region, CC_KEY_LAST));
            cc_block_cell(row, "%s", cc_json_get_text(region, CC_KEY_TREE));
        }
    }
    if (trees)
        return;

    json_t *row = cc_block_row(rows);
    cc_block_cell(row, "%lld", cc_json_get_integer(record, CC_KEY_COUNT));
    if (cc_json_get_integer(record, CC_KEY_REPLAY_MISSES))
        cc_block_cell(row, "no stable tree: the one found misses %lld of %lld results",
                      cc_json_get_integer(record, CC_KEY_REPLAY_MISSES),
                      cc_json_get_integer(record, CC_KEY_REPLAYED_ELEMENTS));
    else
        cc_block_cell(row, "%s", instead_of_trees(record));
}

/* Of the range at `index` in the record's switches. */
static json_int_t last_count(const json_t *record, size_t index)
{
    const json_t *next = json_array_get(json_object_get(record, CC_KEY_SWITCHES), index + 1);

    return next ? cc_json_get_integer(next, CC_KEY_FROM_COUNT) - 1
                : cc_json_get_integer(record, CC_KEY_SEARCHED_TO_COUNT);
}

static void add_switches(const json_t *record, json_t *blocks)
{
    const json_t *ranges = json_object_get(record, CC_KEY_SWITCHES);
    json_t *rows = cc_block_table(blocks, "counts|order");

    for (size_t i = 0; i < json_array_size(ranges); i++) {
        const json_t *range = json_array_get(ranges, i);
        const json_int_t trees = cc_json_get_integer(range, CC_KEY_DISTINCT_TREES);
        json_t *row = cc_block_row(rows);
        cc_text order = {0};

        if (trees > 1)
            cc_text_add(&order, "%lld trees, the first ", trees);
        cc_text_add(&order, "%s", trees ? cc_json_get_text(range, CC_KEY_TREE) : instead_of_trees(range));
        if (cc_fell_back_in(record, range) ||
            (json_object_get(range, CC_KEY_ALGORITHM_SEEN) && !json_object_get(record, CC_KEY_ALGORITHM)))
            cc_text_add(&order, ", by %s", cc_json_get_text(range, CC_KEY_ALGORITHM_SEEN));
        cc_block_cell(row, "%lld-%lld", cc_json_get_integer(range, CC_KEY_FROM_COUNT), last_count(record, i));
        cc_block_cell(row, "%s", cc_text_string(&order));
        cc_text_free(&order);
    }
}

void cc_order_blocks(const json_t *records, json_t *blocks)
{
    json_t *table = json_array(), *rows = cc_block_table(table, "count|elements|tree");
    json_int_t replayed = 0;

    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);

        if (json_object_get(record, CC_KEY_ORDER))
            add_regions(record, rows);
        replayed +=
            json_object_get(record, CC_KEY_TREES) ? cc_json_get_integer(record, CC_KEY_REPLAYED_ELEMENTS) : 0;
    }
    if (json_array_size(rows) > 1) {
        cc_block_heading(blocks, "Its order of additions");
        json_array_extend(blocks, table);
    }
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);

        if (json_object_get(record, CC_KEY_TREES))
            cc_block_figure(blocks, "trees",
                            json_pack("{sO* sO}", CC_KEY_COUNT, json_object_get(record, CC_KEY_COUNT),
                                      CC_KEY_TREES, json_object_get(record, CC_KEY_TREES)));
    }
    if (replayed)
        cc_block_text(blocks, NULL, "These trees gave %lld other results bit for bit.", replayed);
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (json_object_get(json_array_get(records, i), CC_KEY_SWITCHES)) {
            cc_block_heading(blocks, "Where that order switches");
            add_switches(json_array_get(records, i), blocks);
        }
    }
    json_decref(table);
}

/* Takes the sentence, and adds it unless it is there. */
static void say_once(cc_text *text, char *sentence)
{
    if (!strstr(cc_text_string(text), sentence))
        cc_text_add_item(text, " ", "%s", sentence);
    free(sentence);
}

static void add_fallbacks(const json_t *record, cc_text *text)
{
    const json_t *ranges = json_object_get(record, CC_KEY_SWITCHES);

    if (cc_fell_back(record))
        say_once(text, cc_format("At a count of %lld, the forced algorithm gave way to %s.",
                                 cc_json_get_integer(record, CC_KEY_COUNT),
                                 cc_json_get_text(record, CC_KEY_ALGORITHM_SEEN)));
    for (size_t i = 0; json_object_get(record, CC_KEY_ALGORITHM) && i < json_array_size(ranges); i++) {
        const json_t *range = json_array_get(ranges, i), *next = json_array_get(ranges, i + 1);

        if (cc_fell_back_in(record, range))
            say_once(text, cc_format("At counts from %lld to %lld, the forced algorithm gave way to %s.",
                                     cc_json_get_integer(range, CC_KEY_FROM_COUNT), last_count(record, i),
                                     cc_json_get_text(range, CC_KEY_ALGORITHM_SEEN)));
        else if (next && !json_object_get(range, CC_KEY_ALGORITHM_SEEN))
            say_once(text, cc_format("The order switches although the algorithm is forced, so at some counts "
                                     "it may have given way to another."));
    }
}

void cc_order_sentences(const json_t *records, cc_text *text)
{
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);

        if (json_object_get(record, CC_KEY_ACCUMULATOR) && !cc_json_is(record, CC_KEY_ACCUMULATOR, "own"))
            say_once(text, cc_format("Sums are accumulated in something %s than %s, with %s%lld bits.",
                                     cc_json_get_text(record, CC_KEY_ACCUMULATOR),
                                     cc_json_get_text(record, CC_KEY_TYPE),
                                     json_is_true(json_object_get(record, CC_KEY_ACCUMULATOR_MAY_BE_WIDER))
                                         ? "at least "
                                         : "",
                                     cc_json_get_integer(record, CC_KEY_ACCUMULATOR_BITS)));
        if (cc_json_is(record, CC_KEY_SUBNORMALS, "flushed"))
            say_once(text, cc_format("Subnormal numbers are flushed to zero."));
        if (cc_json_is(record, CC_KEY_ORDER, "unstable"))
            say_once(text, cc_format("At some counts, no fixed order of additions explains the results."));
        if (json_is_true(json_object_get(record, CC_KEY_EMULATED_BY_USER_OP)))
            say_once(text,
                     cc_format("The library lacks the type, so the additions themselves are collcheck's."));
        add_fallbacks(record, text);
    }
}
