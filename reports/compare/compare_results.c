/* What changed in a case that passes in both runs. */
#include "reports/compare/comparer.h"

#include "reports/compare/settings.h"
#include "reports/ids/case_id.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdint.h>

static json_t *both(const json_t *old, const json_t *new, const char *key)
{
    return json_pack("{sO* sO*}", CC_KEY_OLD, json_object_get(old, key), CC_KEY_NEW,
                     json_object_get(new, key));
}

/* Takes both references. */
static json_t *old_and_new(json_t *old, json_t *new)
{
    return json_pack("{so so}", CC_KEY_OLD, old, CC_KEY_NEW, new);
}

/* Each item of a list holds from the end of the one before. An audit's are by element or count, a proof's by
 * chunk. */
static json_int_t end_of(const json_t *list, size_t i)
{
    enum { CHUNK_BITS = 40 };
    const json_t *item = json_array_get(list, i), *next = json_array_get(list, i + 1);

    if (json_object_get(item, CC_KEY_FROM_COUNT))
        return next ? cc_json_get_integer(next, CC_KEY_FROM_COUNT) : INT64_MAX;
    /* A proof lists one rank after another. */
    return 1 + cc_json_get_integer(item, CC_KEY_LAST) + cc_json_get_integer(item, CC_KEY_LAST_CHUNK) +
           (cc_json_get_integer(item, CC_KEY_RANK) << CHUNK_BITS);
}

static json_t *describe_tree(const json_t *record, const json_t *item)
{
    const char *tree =
        cc_json_get_text(item, json_object_get(item, CC_KEY_TREE) ? CC_KEY_TREE : CC_KEY_ORDER);

    if (!item)
        return cc_json_format("%s, in %lld regions", cc_json_get_text(record, CC_KEY_ORDER),
                              cc_json_get_integer(record, CC_KEY_REGIONS));
    if (json_object_get(item, CC_KEY_FROM_COUNT))
        return cc_json_format("from a count of %lld: %s%s", cc_json_get_integer(item, CC_KEY_FROM_COUNT),
                              tree,
                              cc_json_get_integer(item, CC_KEY_DISTINCT_TREES) > 1 ? ", and others" : "");
    return cc_json_format(
        "%s %lld-%lld: %s", json_object_get(item, CC_KEY_FIRST) ? "elements" : "chunks",
        cc_json_get_integer(item, CC_KEY_FIRST) + cc_json_get_integer(item, CC_KEY_FIRST_CHUNK),
        cc_json_get_integer(item, CC_KEY_LAST) + cc_json_get_integer(item, CC_KEY_LAST_CHUNK), tree);
}

static bool same_order(const json_t *a, const json_t *b)
{
    return !cc_json_differ(a, b, CC_KEY_TREE) && !cc_json_differ(a, b, CC_KEY_ORDER) &&
           !cc_json_differ(a, b, CC_KEY_DISTINCT_TREES);
}

/* Shows the first place at which the trees differ. */
static void compare_trees(cc_comparer *c, const json_t *old, const json_t *new)
{
    const char *key = json_object_get(new, CC_KEY_SWITCHES) ? CC_KEY_SWITCHES : CC_KEY_TREES;
    const json_t *before = json_object_get(old, key), *after = json_object_get(new, key);
    size_t i = 0, k = 0;

    while (i < json_array_size(before) && k < json_array_size(after) &&
           same_order(json_array_get(before, i), json_array_get(after, k))) {
        const json_int_t old_end = end_of(before, i), new_end = end_of(after, k);

        i += old_end <= new_end;
        k += new_end <= old_end;
    }

    const json_t *a = json_array_get(before, i), *b = json_array_get(after, k);
    /* A list holds only the first regions, so where both end alike, the rest shows in their number. */
    const bool changed = a || b ? before && after : cc_json_differ(old, new, CC_KEY_REGIONS);
    c->with_bits += before && after;
    if (changed)
        cc_note_change(c, CC_CHANGE_CHANGED_TREE, new,
                       old_and_new(describe_tree(old, a), describe_tree(new, b)));
    else if (cc_json_differ(old, new, CC_KEY_ORDER))
        cc_note_change(c, CC_CHANGE_CHANGED_TREE, new, both(old, new, CC_KEY_ORDER));
}

static json_t *describe_arithmetic(const json_t *record)
{
    return cc_json_format("%lld bits, subnormals %s", cc_json_get_integer(record, CC_KEY_ACCUMULATOR_BITS),
                          cc_json_get_text(record, CC_KEY_SUBNORMALS));
}

static void compare_arithmetic(cc_comparer *c, const json_t *old, const json_t *new)
{
    const bool narrower = cc_json_get_integer(new, CC_KEY_ACCUMULATOR_BITS) <
                          cc_json_get_integer(old, CC_KEY_ACCUMULATOR_BITS),
               newly_flushed = cc_json_differ(old, new, CC_KEY_SUBNORMALS) &&
                               cc_json_is(new, CC_KEY_SUBNORMALS, "flushed");

    if (cc_json_differ(old, new, CC_KEY_SUBNORMALS) || cc_json_differ(old, new, CC_KEY_ACCUMULATOR_BITS))
        cc_note_change(c, narrower || newly_flushed ? CC_CHANGE_WORSE_ACCURACY : CC_CHANGE_CHANGED_TREE, new,
                       old_and_new(describe_arithmetic(old), describe_arithmetic(new)));
}

static void compare_accuracy(cc_comparer *c, const json_t *old, const json_t *new)
{
    /* Below these, any rounding would count as growth. */
    static const struct {
        const char *key, *words;
        double floor;
    } measures[] = {{CC_KEY_BOUND_SHARE, "of the bound at worst", 0.05},
                    {CC_KEY_MEDIAN_ULPS, "ulps in the median", 0.25}};

    /* These are exact in an order that adds neighbours first, so their error tells of the order alone. */
    if (cc_json_is(new, CC_KEY_INPUTS, "cancelling")) {
        c->cancelling += cc_json_is(new, CC_KEY_SITUATION, "accuracy");
        return;
    }
    for (size_t i = 0; i < CC_COUNT_OF(measures) && json_object_get(old, measures[i].key); i++) {
        const double before = cc_json_get_number(old, measures[i].key),
                     after = cc_json_get_number(new, measures[i].key);

        if (after > c->gate->error_growth * fmax(before, measures[i].floor)) {
            cc_note_change(c, CC_CHANGE_WORSE_ACCURACY, new,
                           old_and_new(cc_json_format("%.3g %s", before, measures[i].words),
                                       cc_json_format("%.3g", after)));
            return;
        }
    }
}

static json_t *describe_speed(const json_t *record)
{
    return cc_json_format("%.4g GB/s, spread %.0f%%", cc_json_get_number(record, CC_KEY_BUSBW),
                          100 * cc_json_get_number(record, CC_KEY_SPREAD));
}

static void compare_speed(cc_comparer *c, const json_t *old, const json_t *new)
{
    /* Noise may excuse a time of up to this many times the limit. */
    const double most_excused = 1.5;
    const double before = cc_json_get_number(old, CC_KEY_BUSBW),
                 after = cc_json_get_number(new, CC_KEY_BUSBW);

    if (c->gate->slowdown <= 0 || before <= 0 || after <= 0)
        return;

    /* Each run gets the benefit of half its spread. */
    const double least_before = before / (1 + cc_json_get_number(old, CC_KEY_SPREAD) / 2),
                 most_after = after * (1 + cc_json_get_number(new, CC_KEY_SPREAD) / 2);
    c->timed++;
    if (least_before > c->gate->slowdown * most_after)
        cc_note_change(c, CC_CHANGE_SLOWER, new, old_and_new(describe_speed(old), describe_speed(new)));
    else if (before > most_excused * c->gate->slowdown * after)
        c->unclear++;
}

/* The record that says how the case was run. */
static const json_t *entry_of(const json_t *run, const json_t *record)
{
    const json_t *entry = cc_entry_of_case(run, record);

    return entry ? entry : run;
}

/* A case that was run again keeps the seed that it had, which need not be its entry's. */
static bool have_same_seed_and_data(const cc_comparer *c, const json_t *old, const json_t *new)
{
    const json_t *old_entry = entry_of(c->old->run, old), *new_entry = entry_of(c->new->run, new);

    return !cc_json_differ(json_object_get(old, CC_KEY_SEED) ? old : old_entry,
                           json_object_get(new, CC_KEY_SEED) ? new : new_entry, CC_KEY_SEED) &&
           !cc_data_differ(old_entry, new_entry);
}

static const char *inputs_of(const json_t *record)
{
    const char *id =
        cc_json_get_text(record, json_object_get(record, CC_KEY_INPUTS_OF) ? CC_KEY_INPUTS_OF : CC_KEY_ID);

    return cc_id_without_entry(id);
}

bool cc_drawn_apart(const json_t *old, const json_t *new)
{
    return cc_json_is(new, CC_KEY_SCENARIO, "matched") && strcmp(inputs_of(old), inputs_of(new)) != 0;
}

static void compare_bits(cc_comparer *c, const json_t *old, const json_t *new)
{
    const int digests = !!json_object_get(old, CC_KEY_DIGEST) + !!json_object_get(new, CC_KEY_DIGEST);

    /* A proof's digest is of its steps, and its trees say what matters. */
    if (!digests || cc_json_is(new, CC_KEY_SCENARIO, "prove"))
        return;
    if (digests == 1) {
        c->lacking_digests++;
    } else if (!have_same_seed_and_data(c, old, new)) {
        c->other_inputs++;
    } else if (cc_drawn_apart(old, new)) {
        c->other_draws++;
    } else {
        c->with_bits += !json_object_get(new, CC_KEY_TREES); /* those are counted already */
        if (cc_json_differ(old, new, CC_KEY_DIGEST))
            cc_note_change(c, CC_CHANGE_CHANGED_BITS, new, both(old, new, CC_KEY_DIGEST));
    }
}

void cc_compare_results(cc_comparer *c, const json_t *old, const json_t *new)
{
    compare_speed(c, old, new);
    compare_accuracy(c, old, new);
    compare_arithmetic(c, old, new);
    compare_trees(c, old, new);
    if (cc_json_is(old, CC_KEY_OUTCOME, "same") && cc_json_differ(old, new, CC_KEY_OUTCOME))
        cc_note_change(c, CC_CHANGE_LESS_REPRODUCIBLE, new, both(old, new, CC_KEY_OUTCOME));
    compare_bits(c, old, new);
}
