#include "reports/summary/coverage.h"

#include "reports/record/fields.h"
#include "reports/summary/tables.h"
#include "reports/text/blocks.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_REASONS = 2, MOST_NAMES = 4 };

/* Rounded down, so that only all of them is 100%. */
static void add_share(const json_t *coverage, const char *part, const char *whole, cc_text *text)
{
    const double share = cc_json_get_number(coverage, part) / fmax(cc_json_get_number(coverage, whole), 1);

    cc_text_add(text, "%.4g%%", floor(share * 1000) / 10);
}

static void add_strength(const json_t *coverage, cc_text *text)
{
    const json_int_t strength = cc_json_get_integer(coverage, CC_KEY_STRENGTH),
                     reached = cc_json_get_integer(coverage, CC_KEY_STRENGTH_REACHED);

    cc_text_add(text, reached < strength ? "Strength %lld, not %lld: " : "Strength %lld: ", reached,
                strength);
    add_share(coverage, CC_KEY_COVERED, CC_KEY_COMBINATIONS, text);
    cc_text_add(text, " of the %lld combinations of %lld parameter%s were judged",
                cc_json_get_integer(coverage, CC_KEY_COMBINATIONS), strength,
                cc_plural((unsigned long long)strength));
    if (json_object_get(coverage, CC_KEY_NEXT_COMBINATIONS)) {
        cc_text_add(text, ", and ");
        add_share(coverage, CC_KEY_NEXT_COVERED, CC_KEY_NEXT_COMBINATIONS, text);
        cc_text_add(text, " of those of %lld", strength + 1);
    }
    cc_text_add(text, ".");
}

static void add_ranges(const json_t *coverage, cc_text *text)
{
    const json_t *listed = json_object_get(coverage, CC_KEY_NP);
    const size_t count = json_array_size(listed),
                 idioms = json_array_size(json_object_get(coverage, CC_KEY_IDIOMS));
    const double least = cc_json_get_number(coverage, CC_KEY_LEAST_BYTES),
                 most = cc_json_get_number(coverage, CC_KEY_MOST_BYTES);
    int *ranks = cc_alloc(count, sizeof *ranks);

    for (size_t i = 0; i < count; i++)
        ranks[i] = (int)json_integer_value(json_array_get(listed, i));
    if (count) {
        cc_text_add(text, " Ranks: ");
        cc_text_add_ranges(text, ranks, count);
        cc_text_add(text, ".");
    }
    if (json_object_get(coverage, CC_KEY_MOST_BYTES)) {
        cc_text_add(text, " Blocks: ");
        cc_text_add_bytes(text, least);
        if (most > least) {
            cc_text_add(text, " to ");
            cc_text_add_bytes(text, most);
        }
        cc_text_add(text, ".");
    }
    if (idioms)
        cc_text_add(text, " Idioms: %zu.", idioms);
    free(ranks);
}

static void add_lost_combinations(const json_t *left_out, cc_text *list)
{
    double by_defects = 0, by_others = 0;
    size_t reasons = 0;

    for (size_t i = 0; i < json_array_size(left_out); i++) {
        const json_t *item = json_array_get(left_out, i);
        const double count = cc_json_get_number(item, CC_KEY_COMBINATIONS);

        if (json_object_get(item, CC_KEY_DEFECT))
            by_defects += count;
        else if (reasons++ < MOST_REASONS)
            cc_text_add_item(list, "; ", "%.0f because %s", count, cc_json_get_text(item, CC_KEY_REASON));
        else
            by_others += count;
    }
    if (by_others > 0)
        cc_text_add_item(list, "; ", "%.0f for reasons that report.html gives", by_others);
    if (by_defects > 0)
        cc_text_add_item(list, "; ", "%.0f that known defects rule out", by_defects);
}

static void add_lost_idioms(const json_t *left_out, cc_text *list)
{
    json_t *names = json_array();

    for (size_t i = 0; i < json_array_size(left_out); i++)
        cc_json_add_once(names, cc_json_text(cc_json_get_text(json_array_get(left_out, i), CC_KEY_IDIOM)));
    if (json_array_size(names)) {
        cc_text_add_item(list, "; ", "the idiom%s ", cc_plural(json_array_size(names)));
        cc_add_cell(names, SIZE_MAX, list);
        cc_text_add(list, " in some collectives, which report.html names");
    }
    json_decref(names);
}

/* `values` has a list of names for each trait. */
static void add_values(json_t *values, cc_text *list)
{
    const char *trait;
    json_t *names;

    json_object_foreach (values, trait, names) {
        if (json_array_size(names) > MOST_NAMES)
            cc_text_add_item(list, ", ", "%zu values of %s", json_array_size(names), trait);
        else
            cc_text_add_item(list, ", ", "%s=", trait);
        for (size_t i = 0; json_array_size(names) <= MOST_NAMES && i < json_array_size(names); i++)
            cc_text_add(list, "%s%s", i ? "," : "", cc_json_text_at(names, i));
    }
}

static void add_secondary(const json_t *coverage, cc_text *text)
{
    const json_int_t strength = cc_json_get_integer(coverage, CC_KEY_STRENGTH);
    cc_text list = {0};

    add_values(json_object_get(coverage, CC_KEY_SECONDARY), &list);
    if (list.length && strength > 1)
        cc_text_add(text, " At strength %lld, in otherwise usual calls: %s.", strength - 1, list.bytes);
    cc_text_free(&list);
}

static void add_left_out(const json_t *coverage, cc_text *text)
{
    const json_t *narrowed = json_object_get(coverage, CC_KEY_NARROWED);
    cc_text list = {0}, lacking = {0};

    add_lost_combinations(json_object_get(coverage, CC_KEY_LEFT_OUT), &list);
    add_lost_idioms(json_object_get(coverage, CC_KEY_IDIOMS_LEFT_OUT), &list);
    add_values(json_object_get(coverage, CC_KEY_LACKS), &lacking);
    if (lacking.length)
        cc_text_add_item(&list, "; ", "%s, which the backend lacks", lacking.bytes);
    if (json_array_size(narrowed)) {
        cc_text_add_item(&list, "; ", "other values of ");
        cc_add_cell(narrowed, SIZE_MAX, &list);
        cc_text_add(&list, ", by the options");
    }
    if (list.length)
        cc_text_add(text, " Left out: %s.", list.bytes);
    cc_text_free(&list);
    cc_text_free(&lacking);
}

void cc_coverage_notes(const cc_overview *overview, json_t *blocks)
{
    const json_t *sweeps = json_object_get(overview->summary, CC_KEY_COVERAGE);

    for (size_t i = 0; i < json_array_size(sweeps); i++) {
        const json_t *coverage = json_array_get(sweeps, i);
        cc_text text = {0};

        if (json_object_get(coverage, CC_KEY_JOB))
            cc_text_add(&text, "The entry %s. ", cc_json_get_text(coverage, CC_KEY_JOB));
        if (json_object_get(coverage, CC_KEY_COMBINATIONS)) {
            add_strength(coverage, &text);
            add_secondary(coverage, &text);
            add_ranges(coverage, &text);
        } else {
            cc_text_add(
                &text, "The shards together are planned for strength %lld, but do not count what they cover.",
                cc_json_get_integer(coverage, CC_KEY_STRENGTH));
        }
        add_left_out(coverage, &text);
        cc_block_text(blocks, "COVER", "%s", text.bytes);
        cc_text_free(&text);
    }
}

/* `item` has a defect or a reason, and either a number of combinations or an idiom. */
static void add_row(json_t *rows, const json_t *coverage, const json_t *item)
{
    const bool is_defect = json_object_get(item, CC_KEY_DEFECT);
    json_t *row = cc_block_row(rows);
    cc_text what = {0};

    if (json_object_get(item, CC_KEY_IDIOM)) {
        cc_text_add(&what, "the idiom %s in ", cc_json_get_text(item, CC_KEY_IDIOM));
        cc_add_cell(json_object_get(item, CC_KEY_COLLECTIVES), SIZE_MAX, &what);
    } else {
        const json_int_t count = cc_json_get_integer(item, CC_KEY_COMBINATIONS);

        cc_text_add(&what, "%lld combination%s", count, cc_plural((unsigned long long)count));
    }
    cc_block_cell(row, "%s", what.bytes);
    cc_block_cell(row, "%s%s%s%s", cc_json_get_text(coverage, CC_KEY_JOB),
                  json_object_get(coverage, CC_KEY_JOB) ? ": " : "", is_defect ? "the known defect " : "",
                  cc_json_get_text(item, is_defect ? CC_KEY_DEFECT : CC_KEY_REASON));
    cc_text_free(&what);
}

void cc_left_out_blocks(const cc_overview *overview, json_t *blocks)
{
    static const char *const lists[] = {CC_KEY_LEFT_OUT, CC_KEY_IDIOMS_LEFT_OUT};
    const json_t *sweeps = json_object_get(overview->summary, CC_KEY_COVERAGE);
    json_t *rows = NULL;

    for (size_t i = 0; i < json_array_size(sweeps) * CC_COUNT_OF(lists); i++) {
        const json_t *coverage = json_array_get(sweeps, i / CC_COUNT_OF(lists)),
                     *left_out = json_object_get(coverage, lists[i % CC_COUNT_OF(lists)]);

        for (size_t k = 0; k < json_array_size(left_out); k++) {
            rows = rows ? rows : cc_block_table(blocks, "left out|because");
            add_row(rows, coverage, json_array_get(left_out, k));
        }
    }
}
