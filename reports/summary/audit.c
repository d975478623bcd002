#include "reports/summary/audit.h"

#include "reports/record/factors.h"
#include "reports/record/fields.h"
#include "reports/record/results.h"
#include "support/json.h"

#include <math.h>
#include <stdlib.h>

void cc_describe_witness(const json_t *record, cc_text *text)
{
    const json_t *w = json_object_get(record, CC_KEY_WITNESS), *addends = json_object_get(w, CC_KEY_ADDENDS);
    const bool counts_a_block = cc_starts_with(cc_json_get_text(record, CC_KEY_COLLECTIVE), "reduce_scatter");
    const json_int_t elements = cc_json_get_integer(record, CC_KEY_COUNT) *
                                (counts_a_block ? cc_json_get_integer(record, CC_KEY_NP) : 1);

    if (!w)
        return;
    cc_text_add(text, "%s, element %lld of %lld is %s (%s), not %s (%s)", cc_json_get_text(w, CC_KEY_HOW),
                cc_json_get_integer(w, CC_KEY_INDEX), elements, cc_json_get_text(w, CC_KEY_AFTER),
                cc_json_get_text(w, CC_KEY_AFTER_BITS), cc_json_get_text(w, CC_KEY_BEFORE),
                cc_json_get_text(w, CC_KEY_BEFORE_BITS));
    for (size_t i = 0; i < json_array_size(addends); i++)
        cc_text_add(text, "%s %s", i ? "," : ". Its terms:", cc_json_text_at(addends, i));
}

/* One factor, over all counts. */
typedef struct {
    const json_t *example; /* the smallest that changed */
    const char *excuse;    /* why a count was not tried */
    json_int_t trials;
    double share, ulps;
    bool changed, unstable, required;
    cc_text counts;
} evidence;

static evidence weigh(const json_t *records, const char *factor)
{
    evidence e = {0};

    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);

        if (!cc_json_is(record, CC_KEY_SITUATION, factor))
            continue;
        if (!json_object_get(record, CC_KEY_OUTCOME))
            e.excuse = cc_verdict_of(record) == CC_SKIP ? cc_json_get_text(record, CC_KEY_REASON)
                                                        : "the case failed";
        e.trials += cc_json_get_integer(record, CC_KEY_TRIALS);
        e.required |= json_is_true(json_object_get(record, CC_KEY_REQUIRED));
        if (!json_object_get(record, CC_KEY_OUTCOME) || cc_json_is(record, CC_KEY_OUTCOME, "same"))
            continue;
        if (cc_json_is(record, CC_KEY_OUTCOME, "unstable"))
            e.unstable = true;
        else
            e.changed = true;
        e.share = fmax(e.share, cc_json_get_number(record, CC_KEY_CHANGED_SHARE));
        e.ulps = fmax(e.ulps, cc_json_get_number(record, CC_KEY_LARGEST_ULPS));
        if (!e.example ||
            cc_json_get_integer(record, CC_KEY_COUNT) < cc_json_get_integer(e.example, CC_KEY_COUNT))
            e.example = record;
        cc_text_add_item(&e.counts, ", ", "%lld", cc_json_get_integer(record, CC_KEY_COUNT));
    }
    return e;
}

static void add_factor(const evidence *e, const char *name, json_t *rows, json_t *blocks)
{
    json_t *row = cc_block_row(rows);
    cc_text witness = {0};

    cc_block_cell(row, "%s%s", name, e->required ? " (required)" : "");
    if (!e->example && e->excuse) {
        cc_block_cell(row, "not tried%s: %s", e->trials ? " at every count" : "", e->excuse);
    } else if (!e->example) {
        cc_block_cell(row, "no change in %lld trial%s", e->trials, cc_plural((unsigned long long)e->trials));
    } else {
        cc_block_cell(row, "%s", e->changed ? "CHANGED" : "unstable");
        cc_block_cell(row, "%.3g%%", 100 * e->share);
        cc_block_cell(row, "%.6g", e->ulps);
        cc_block_cell(row, "%s", cc_text_string(&e->counts));
        cc_describe_witness(e->example, &witness);
    }
    if (e->changed)
        cc_block_text(blocks, name, "%s", cc_text_string(&witness));
    cc_text_free(&witness);
}

/* Adds the sentence, with a word before the last item, and frees the list. */
static void add_sentence(cc_text *text, const char *start, cc_text *list, const char *word, const char *end)
{
    const char *last = strrchr(cc_text_string(list), ',');

    if (last)
        cc_text_add_item(text, " ", "%s %.*s %s%s%s", start, (int)(last - list->bytes), list->bytes, word,
                         last + 1, end);
    else if (list->length)
        cc_text_add_item(text, " ", "%s %s%s", start, list->bytes, end);
    cc_text_free(list);
}

static void add_factors(const json_t *records, json_t *blocks, cc_text *sentences)
{
    json_t *rows = cc_block_table(blocks, "factor|bits|elements|ulps|at the counts");
    cc_text same = {0}, changed = {0}, unstable = {0};
    bool drifts = false;

    for (cc_study factor = 0; factor < CC_FACTOR_COUNT; factor++) {
        const cc_label *label = cc_table_label(&cc_factors, factor);
        evidence e = weigh(records, label->name);

        if (e.trials || e.excuse)
            add_factor(&e, label->name, rows, blocks);
        if (e.example || (e.trials && !e.excuse))
            cc_text_add_item(e.changed ? &changed : e.unstable ? &unstable : &same, ", ", "%s", label->help);
        drifts |= e.changed &&
                  (factor == CC_FACTOR_REPEAT || factor == CC_FACTOR_ARRIVAL || factor == CC_FACTOR_RELAUNCH);
        cc_text_free(&e.counts);
    }

    const bool has_remedy = changed.length && cc_json_is(json_array_get(records, 0), CC_KEY_OP, "sum");
    if (drifts)
        cc_text_add(sentences, "Running the same program again can give other bits.");
    add_sentence(sentences, "The bits changed with", &changed, "and",
                 ", so do not rely on them when that varies.");
    if (has_remedy)
        cc_text_add_item(sentences, " ",
                         "collcheck_allreduce is a sum whose bits depend only on the addends; --backend "
                         "reproducible audits it.");
    add_sentence(sentences, "The bits changed by themselves, so nothing can be said of", &unstable, "or",
                 ".");
    add_sentence(sentences, "No trial showed a change with", &same, "or",
                 ". That is evidence for this library, machine and data, and no promise.");
}

/* Names the call that the record is about. The caller frees it. */
static char *title_of(const json_t *record)
{
    const json_int_t ranks = cc_json_get_integer(record, CC_KEY_NP);
    cc_text title = {0};

    if (!cc_json_is(record, CC_KEY_FORM, "blocking"))
        cc_text_add(&title, "%s ", cc_json_get_text(record, CC_KEY_FORM));
    cc_text_add(&title, "%s (%s) of %s %s on %lld rank%s", cc_json_get_text(record, CC_KEY_COLLECTIVE),
                cc_json_get_text(record, CC_KEY_OP),
                cc_json_is(record, CC_KEY_INPUTS, "data") ? "your" : cc_json_get_text(record, CC_KEY_INPUTS),
                cc_json_get_text(record, CC_KEY_TYPE), ranks, cc_plural((unsigned long long)ranks));
    if (json_object_get(record, CC_KEY_ALGORITHM))
        cc_text_add(&title, ", forced to %s", cc_json_get_text(record, CC_KEY_ALGORITHM));
    if (json_object_get(record, CC_KEY_JOB))
        cc_text_add(&title, ", in the entry %s", cc_json_get_text(record, CC_KEY_JOB));
    return title.bytes;
}

static void add_accuracy(const json_t *record, json_t *rows)
{
    json_t *row = cc_block_row(rows);

    cc_block_cell(row, "%s", cc_json_get_text(record, CC_KEY_COLLECTIVE));
    cc_block_cell(row, "%lld", cc_json_get_integer(record, CC_KEY_NP));
    cc_block_cell(row, "%s",
                  json_object_get(record, CC_KEY_ALGORITHM) ? cc_json_get_text(record, CC_KEY_ALGORITHM)
                                                            : "default");
    cc_block_cell(row, "%s", cc_json_get_text(record, CC_KEY_TYPE));
    cc_block_cell(row, "%s", cc_json_get_text(record, CC_KEY_INPUTS));
    cc_block_cell(row, "%.3g", cc_json_get_number(record, CC_KEY_MEDIAN_CONDITION));
    cc_block_cell(row, "%.3g", cc_json_get_number(record, CC_KEY_MEDIAN_ULPS));
    cc_block_cell(row, "%.3g", cc_json_get_number(record, CC_KEY_WORST_ULPS));
    cc_block_cell(row, "%.0f%%%s", 100 * cc_json_get_number(record, CC_KEY_BOUND_SHARE),
                  json_is_true(json_object_get(record, CC_KEY_EMULATED_BY_USER_OP)) ? " (collcheck's op)"
                                                                                    : "");
}

static void add_call(const char *title, const json_t *records, json_t *blocks, json_t *endings)
{
    cc_text sentences = {0};

    cc_block_heading(blocks, "The bits of: %s", title);
    add_factors(records, blocks, &sentences);
    cc_order_blocks(records, blocks);
    cc_order_sentences(records, &sentences);
    if (sentences.length)
        cc_block_heading(endings, "In short: %s", title);
    cc_block_text(endings, NULL, "%s", cc_text_string(&sentences));
    cc_text_free(&sentences);
}

void cc_audit_blocks(const json_t *records, json_t *blocks)
{
    json_t *calls = json_object(), *accuracy = json_array(), *endings = json_array(), *own;
    const char *title;

    cc_block_heading(accuracy,
                     "Error against the exact sum. The condition is the sum of magnitudes over the sum's.");

    json_t *rows = cc_block_table(
        accuracy, "collective|np|algorithm|type|inputs|condition|median ulps|worst ulps|of the bound");
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);

        if (json_object_get(record, CC_KEY_WORST_ULPS))
            add_accuracy(record, rows);
        if (!cc_json_is(record, CC_KEY_SCENARIO, "audit") ||
            cc_json_is(record, CC_KEY_SITUATION, "accuracy") || cc_json_is(record, CC_KEY_SITUATION, "nan"))
            continue;

        char *key = title_of(record);
        if (!json_object_get(calls, key))
            json_object_set_new_nocheck(calls, key, json_array());
        json_array_append(json_object_get(calls, key), record);
        free(key);
    }
    json_object_foreach (calls, title, own)
        add_call(title, own, blocks, endings);
    if (json_array_size(rows) > 1)
        json_array_extend(blocks, accuracy);
    json_array_extend(blocks, endings);
    json_decref(calls);
    json_decref(accuracy);
    json_decref(endings);
}
