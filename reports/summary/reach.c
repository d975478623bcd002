#include "reports/summary/reach.h"

#include "reports/record/fields.h"
#include "reports/summary/tables.h"
#include "reports/text/blocks.h"
#include "support/json.h"

#include <stdint.h>

enum { MOST_NAMED_LIBRARIES = 3, MOST_IN_A_LIST = 40 };

const json_t *cc_files_reached(const cc_overview *overview)
{
    return json_object_get(json_object_get(overview->summary, CC_KEY_REACH), CC_KEY_FILES);
}

/* A new array. */
static json_t *unreached_functions(const json_t *file)
{
    json_t *names = json_array(), *function;
    size_t i;

    json_array_foreach (json_object_get(file, CC_KEY_FUNCTIONS), i, function)
        if (!json_is_true(json_object_get(function, CC_KEY_REACHED)))
            json_array_append(names, json_object_get(function, CC_KEY_NAME));
    return names;
}

static void note_totals(const json_t *files, const char *libraries, json_t *blocks)
{
    size_t reached = 0, unreached = 0, functions = 0, missed = 0, i;
    json_t *file;

    json_array_foreach (files, i, file) {
        json_t *missing = unreached_functions(file);

        reached += json_array_size(json_object_get(file, CC_KEY_REACHED));
        unreached += json_array_size(json_object_get(file, CC_KEY_UNREACHED));
        functions += json_array_size(json_object_get(file, CC_KEY_FUNCTIONS));
        missed += json_array_size(missing);
        json_decref(missing);
    }
    cc_block_text(blocks, "REACH", "Judged cases reached %zu of %zu line%s and %zu of %zu function%s of %s.",
                  reached, reached + unreached, cc_plural(reached + unreached), functions - missed, functions,
                  cc_plural(functions), libraries);
}

void cc_reach_notes(const cc_overview *overview, json_t *blocks)
{
    json_t *by_reason = json_object(), *library, *names;
    const char *reason;
    size_t i;

    json_array_foreach (json_object_get(json_object_get(overview->summary, CC_KEY_REACH), CC_KEY_LIBRARIES),
                        i, library) {
        reason = cc_json_get_text(library, CC_KEY_REASON);
        if (!json_object_get(by_reason, reason))
            json_object_set_new(by_reason, reason, json_array());
        json_array_append_new(json_object_get(by_reason, reason),
                              json_string(basename(cc_json_get_text(library, CC_KEY_PATH))));
    }
    json_object_foreach (by_reason, reason, names) {
        cc_text list = {0};

        if (json_array_size(names) > MOST_NAMED_LIBRARIES)
            cc_text_add(&list, "%s and %zu other libraries", cc_json_text_at(names, 0),
                        json_array_size(names) - 1);
        else
            cc_add_cell(names, SIZE_MAX, &list);
        if (*reason)
            cc_block_text(blocks, "REACH", "The lines of %s are not known: %s.", cc_text_string(&list),
                          reason);
        else
            note_totals(cc_files_reached(overview), cc_text_string(&list), blocks);
        cc_text_free(&list);
    }
    json_decref(by_reason);
}

/* A new array of ranges. One goes on over lines that have no code. */
static json_t *unreached_ranges(const json_t *file)
{
    const json_t *reached = json_object_get(file, CC_KEY_REACHED),
                 *unreached = json_object_get(file, CC_KEY_UNREACHED);
    json_t *ranges = json_array();

    for (size_t first = 0, next_reached = 0; first < json_array_size(unreached);) {
        const json_int_t from = json_integer_value(json_array_get(unreached, first));
        json_int_t to = from;

        while (next_reached < json_array_size(reached) &&
               json_integer_value(json_array_get(reached, next_reached)) < from)
            next_reached++;
        while (++first < json_array_size(unreached) &&
               (next_reached == json_array_size(reached) ||
                json_integer_value(json_array_get(unreached, first)) <
                    json_integer_value(json_array_get(reached, next_reached))))
            to = json_integer_value(json_array_get(unreached, first));
        json_array_append_new(ranges, to == from ? cc_json_format("%lld", from)
                                                 : cc_json_format("%lld-%lld", from, to));
    }
    return ranges;
}

/* Takes the list. */
static void add_list(json_t *blocks, const char *label, json_t *list, size_t most)
{
    cc_text text = {0};

    cc_add_cell(list, most < SIZE_MAX ? MOST_IN_A_LIST : most, &text);
    cc_block_text(blocks, label, "%s", json_array_size(list) ? cc_text_string(&text) : "");
    cc_text_free(&text);
    json_decref(list);
}

void cc_unreached_blocks(const cc_overview *overview, size_t most, json_t *blocks)
{
    size_t shown = 0, i;
    json_t *file;

    json_array_foreach (cc_files_reached(overview), i, file) {
        if (!json_array_size(json_object_get(file, CC_KEY_UNREACHED)) || shown++ >= most)
            continue;
        if (shown == 1)
            cc_block_heading(blocks, "Code that no judged case reached");
        cc_block_code(blocks, "file", cc_json_get_text(file, CC_KEY_PATH));
        add_list(blocks, "functions", unreached_functions(file), most);
        add_list(blocks, "lines", unreached_ranges(file), most);
    }
    if (shown > most)
        cc_block_text(blocks, NULL, "The page has %zu more file%s.", shown - most, cc_plural(shown - most));
}
