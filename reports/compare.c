#include "reports/compare.h"

#include "reports/divergence.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

const cc_change_row cc_change_rows[] = {
    [CC_CHANGE_NEW_FAILURE] = {"new-failure", "New failures", CC_REGRESSION},
    [CC_CHANGE_VANISHED] = {"vanished", "Cases that are gone", CC_REGRESSION},
    [CC_CHANGE_SKIPPED] = {"skipped", "Cases that are now skipped", CC_REGRESSION},
    [CC_CHANGE_SLOWER] = {"slower", "Lower bandwidth", CC_REGRESSION},
    [CC_CHANGE_WORSE_ACCURACY] = {"worse-accuracy", "Worse accuracy", CC_REGRESSION},
    [CC_CHANGE_LESS_REPRODUCIBLE] = {"less-reproducible", "Factors that now change the bits",
                                     CC_REGRESSION_IF_BITWISE},
    [CC_CHANGE_CHANGED_TREE] = {"changed-tree", "Changed order of additions", CC_REGRESSION_IF_BITWISE},
    [CC_CHANGE_CHANGED_BITS] = {"changed-bits", "Changed bits", CC_REGRESSION_IF_BITWISE},
    [CC_CHANGE_STILL_FAILING] = {"still-failing", "Failures that were there before", CC_HARMLESS},
    [CC_CHANGE_FIXED] = {"fixed", "Fixed", CC_HARMLESS},
    [CC_CHANGE_ADDED] = {"added", "Cases that are newly judged", CC_HARMLESS},
};

typedef struct {
    const cc_gate *gate;
    json_t *changes, *doubts;
    const json_t *old_run, *new_run;
    bool other_inputs; /* in some case that has bits */
    json_int_t common, with_bits, timed, unclear, regressions;
    json_int_t cancelling; /* cases of accuracy that say nothing */
} comparer;

/* Takes the reference to the details, which may be NULL. */
static void note(comparer *c, cc_change kind, const json_t *record, json_t *details)
{
    const cc_change_row *row = &cc_change_rows[kind];
    const bool regression =
        row->gravity == CC_REGRESSION || (row->gravity == CC_REGRESSION_IF_BITWISE && c->gate->bitwise);
    json_t *entry = json_pack("{ss ss sb}", "change", row->name, "id", cc_json_get_text(record, "id"),
                              "regression", regression);

    json_object_update_new(entry, details);
    json_array_append_new(c->changes, entry);
    c->regressions += regression;
}

static json_t *failure_details(const json_t *record)
{
    return json_pack("{sO* sO* sO*}", "kind", json_object_get(record, "kind"), "message",
                     json_object_get(record, "message"), "rerun", json_object_get(record, "rerun"));
}

static json_t *both(const json_t *old, const json_t *new, const char *key)
{
    return json_pack("{sO* sO*}", "old", json_object_get(old, key), "new", json_object_get(new, key));
}

/* Takes both references. */
static json_t *old_and_new(json_t *old, json_t *new)
{
    return json_pack("{so so}", "old", old, "new", new);
}

/* Each entry of a list holds from the end of the one before. An audit's are by element or count, a proof's by
 * chunk. */
static json_int_t end_of(const json_t *list, size_t i)
{
    enum { CHUNK_BITS = 40 };
    const json_t *entry = json_array_get(list, i), *next = json_array_get(list, i + 1);

    if (json_object_get(entry, "from_count"))
        return next ? cc_json_get_integer(next, "from_count") : INT64_MAX;
    /* A proof lists one rank after another. */
    return 1 + cc_json_get_integer(entry, "last") + cc_json_get_integer(entry, "last_chunk") +
           (cc_json_get_integer(entry, "rank") << CHUNK_BITS);
}

static json_t *describe_tree(const json_t *record, const json_t *entry)
{
    const char *tree = cc_json_get_text(entry, json_object_get(entry, "tree") ? "tree" : "order");

    if (!entry)
        return json_sprintf("%s, in %lld regions", cc_json_get_text(record, "order"),
                            cc_json_get_integer(record, "regions"));
    if (json_object_get(entry, "from_count"))
        return json_sprintf("from a count of %lld: %s%s", cc_json_get_integer(entry, "from_count"), tree,
                            cc_json_get_integer(entry, "distinct_trees") > 1 ? ", and others" : "");
    return json_sprintf("%s %lld-%lld: %s", json_object_get(entry, "first") ? "elements" : "chunks",
                        cc_json_get_integer(entry, "first") + cc_json_get_integer(entry, "first_chunk"),
                        cc_json_get_integer(entry, "last") + cc_json_get_integer(entry, "last_chunk"), tree);
}

static bool same_order(const json_t *a, const json_t *b)
{
    return !cc_json_differ(a, b, "tree") && !cc_json_differ(a, b, "order") &&
           !cc_json_differ(a, b, "distinct_trees");
}

/* Shows the first place at which the trees differ. */
static void compare_trees(comparer *c, const json_t *old, const json_t *new)
{
    const char *key = json_object_get(new, "switches") ? "switches" : "trees";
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
    const bool changed = a || b ? before && after : cc_json_differ(old, new, "regions");
    c->with_bits += before && after;
    if (changed)
        note(c, CC_CHANGE_CHANGED_TREE, new, old_and_new(describe_tree(old, a), describe_tree(new, b)));
    else if (cc_json_differ(old, new, "order"))
        note(c, CC_CHANGE_CHANGED_TREE, new, both(old, new, "order"));
}

static json_t *describe_arithmetic(const json_t *record)
{
    return json_sprintf("%lld bits, subnormals %s", cc_json_get_integer(record, "accumulator_bits"),
                        cc_json_get_text(record, "subnormals"));
}

static void compare_arithmetic(comparer *c, const json_t *old, const json_t *new)
{
    const bool narrower = cc_json_get_integer(new, "accumulator_bits") <
                          cc_json_get_integer(old, "accumulator_bits"),
               newly_flushed =
                   cc_json_differ(old, new, "subnormals") && cc_json_is(new, "subnormals", "flushed");

    if (cc_json_differ(old, new, "subnormals") || cc_json_differ(old, new, "accumulator_bits"))
        note(c, narrower || newly_flushed ? CC_CHANGE_WORSE_ACCURACY : CC_CHANGE_CHANGED_TREE, new,
             old_and_new(describe_arithmetic(old), describe_arithmetic(new)));
}

static void compare_accuracy(comparer *c, const json_t *old, const json_t *new)
{
    /* Below these, any rounding would count as growth. */
    static const struct {
        const char *key, *words;
        double floor;
    } measures[] = {{"bound_share", "of the bound at worst", 0.05},
                    {"median_ulps", "ulps in the median", 0.25}};

    /* These are exact in an order that adds neighbours first, so their error tells of the order alone. */
    if (cc_json_is(new, "inputs", "cancelling")) {
        c->cancelling += cc_json_is(new, "situation", "accuracy");
        return;
    }
    for (size_t i = 0; i < CC_COUNT_OF(measures) && json_object_get(old, measures[i].key); i++) {
        const double before = cc_json_get_number(old, measures[i].key),
                     after = cc_json_get_number(new, measures[i].key);

        if (after > c->gate->error_growth * fmax(before, measures[i].floor)) {
            note(
                c, CC_CHANGE_WORSE_ACCURACY, new,
                old_and_new(json_sprintf("%.3g %s", before, measures[i].words), json_sprintf("%.3g", after)));
            return;
        }
    }
}

static json_t *describe_speed(const json_t *record)
{
    return json_sprintf("%.4g GB/s, spread %.0f%%", cc_json_get_number(record, "busbw"),
                        100 * cc_json_get_number(record, "spread"));
}

static void compare_speed(comparer *c, const json_t *old, const json_t *new)
{
    /* Noise may excuse a time of up to this many times the limit. */
    const double most_excused = 1.5;
    const double before = cc_json_get_number(old, "busbw"), after = cc_json_get_number(new, "busbw");

    if (c->gate->slowdown <= 0 || before <= 0 || after <= 0)
        return;

    /* Each run gets the benefit of half its spread. */
    const double least_before = before / (1 + cc_json_get_number(old, "spread") / 2),
                 most_after = after * (1 + cc_json_get_number(new, "spread") / 2);
    c->timed++;
    if (least_before > c->gate->slowdown * most_after)
        note(c, CC_CHANGE_SLOWER, new, old_and_new(describe_speed(old), describe_speed(new)));
    else if (before > most_excused * c->gate->slowdown * after)
        c->unclear++;
}

/* The record that says how the case was run. */
static const json_t *job_of(const json_t *run, const json_t *record)
{
    const json_t *jobs = json_object_get(run, "jobs");

    for (size_t i = 0; i < json_array_size(jobs); i++)
        if (cc_json_is(json_array_get(jobs, i), "name", cc_json_get_text(record, "job")))
            return json_array_get(jobs, i);
    return run;
}

static bool have_same_inputs(const comparer *c, const json_t *old, const json_t *new)
{
    return !cc_json_differ(old, new, "seed") &&
           !cc_inputs_differ(job_of(c->old_run, old), job_of(c->new_run, new));
}

static void compare_results(comparer *c, const json_t *old, const json_t *new)
{
    compare_speed(c, old, new);
    compare_accuracy(c, old, new);
    compare_arithmetic(c, old, new);
    compare_trees(c, old, new);
    if (cc_json_is(old, "outcome", "same") && cc_json_differ(old, new, "outcome"))
        note(c, CC_CHANGE_LESS_REPRODUCIBLE, new, both(old, new, "outcome"));
    /* A proof's digest is of its steps, and its trees say what matters. */
    if (!json_object_get(old, "digest") || !json_object_get(new, "digest") ||
        cc_starts_with(cc_json_get_text(new, "id"), "prove/"))
        return;
    if (!have_same_inputs(c, old, new)) {
        c->other_inputs = true;
        return;
    }
    c->with_bits += !json_object_get(new, "trees"); /* those are counted already */
    if (cc_json_differ(old, new, "digest"))
        note(c, CC_CHANGE_CHANGED_BITS, new, both(old, new, "digest"));
}

/* One of the two may be NULL. */
static void compare_case(comparer *c, const json_t *old, const json_t *new)
{
    const int before = old ? cc_verdict_of(old) : CC_SKIP, after = new ? cc_verdict_of(new) : CC_SKIP;

    /* Later rounds of --duration have their own seeds, and end anywhere. */
    if (json_object_get(new ? new : old, "round") && after != CC_FAIL)
        return;
    c->common += before != CC_SKIP && after != CC_SKIP;
    if (after == CC_FAIL)
        note(c,
             before == CC_FAIL && !cc_json_differ(old, new, "kind") ? CC_CHANGE_STILL_FAILING
                                                                    : CC_CHANGE_NEW_FAILURE,
             new, failure_details(new));
    else if (after == CC_KNOWN && before == CC_PASS)
        note(c, CC_CHANGE_NEW_FAILURE, new, failure_details(new));
    else if (before == CC_SKIP && after != CC_SKIP)
        note(c, CC_CHANGE_ADDED, new, NULL);
    else if (before != CC_SKIP && !new) /* only a shutdown that fails has a record */
        note(c, cc_json_is(old, "scenario", "shutdown") ? CC_CHANGE_FIXED : CC_CHANGE_VANISHED, old, NULL);
    else if (before != CC_SKIP && after == CC_SKIP)
        note(c, CC_CHANGE_SKIPPED, new, json_pack("{sO*}", "message", json_object_get(new, "reason")));
    else if (before != CC_PASS && after == CC_PASS)
        note(c, CC_CHANGE_FIXED, new, NULL);
    else if (after == CC_PASS)
        compare_results(c, old, new);
}

/* A new object. By the id less its algorithm: the one case that the other run lacks, or null for several. */
static json_t *lone_cases(json_t *cases, const json_t *others)
{
    json_t *lone = json_object(), *record;
    const char *id;

    json_object_foreach (cases, id, record) {
        const char *algorithm = strstr(id, "/alg=");
        char *stem = cc_format("%.*s", (int)(algorithm ? (size_t)(algorithm - id) : strlen(id)), id);

        if (!json_object_get(others, id))
            json_object_set(lone, stem, json_object_get(lone, stem) ? json_null() : record);
        free(stem);
    }
    return lone;
}

/* A new object: the old cases, under the ids of the new ones that differ from them only in the algorithm. */
static json_t *paired_cases(const cc_archive *old, const cc_archive *new, json_t *differences)
{
    json_t *cases = json_copy(old->cases), *before = lone_cases(old->cases, new->cases),
           *after = lone_cases(new->cases, old->cases), *difference = NULL, *record;
    const char *stem;

    json_object_foreach (before, stem, record) {
        const json_t *partner = json_object_get(after, stem);

        if (!json_is_object(record) || !json_is_object(partner))
            continue;
        json_object_set(cases, cc_json_get_text(partner, "id"), record);
        json_object_del(cases, cc_json_get_text(record, "id"));
        if (!difference)
            difference =
                json_pack("{ss sO? sO?}", "what", "forced algorithm", "old",
                          json_object_get(record, "algorithm"), "new", json_object_get(partner, "algorithm"));
    }
    /* With one forced, an audit does not vary the algorithm. */
    json_object_foreach (before, stem, record)
        if (difference && strstr(stem, "audit/algorithm/"))
            json_object_del(cases, stem);
    json_array_insert_new(differences, 0, difference);
    json_decref(before);
    json_decref(after);
    return cases;
}

static void doubt(comparer *c, const char *sentence)
{
    json_array_append_new(c->doubts, cc_json_text(sentence));
}

static void compare_digests(comparer *c, const cc_archive *old, const cc_archive *new)
{
    const json_t *record = json_object_get(new->cases, "watch/calls");
    json_t *divergence = NULL;
    cc_error err;

    if (!old->digests || !new->digests)
        return;
    c->with_bits += cc_json_get_integer(record, "digests") > 0;
    if (cc_find_divergence(old->digests, new->digests, &divergence, &err) != CC_OK)
        doubt(c, err.message);
    if (divergence)
        note(c, CC_CHANGE_CHANGED_BITS, record, divergence);
}

static void doubt_if_incomplete(comparer *c, const char *side, const cc_archive *run)
{
    char *sentence = cc_format("the %s run is incomplete: %s", side, cc_text_string(&run->incomplete));

    if (run->incomplete.length)
        doubt(c, sentence);
    free(sentence);
}

static bool lacks_other_shards(const comparer *c)
{
    const char *shard = cc_json_get_text(c->new_run, "shard");

    return *shard && !cc_json_is(c->new_run, "shard", "1/1") && !cc_json_is(c->old_run, "shard", shard);
}

/* A gate that could not look at what it was asked to must not pass. */
static void doubt_what_was_not_compared(comparer *c)
{
    if (lacks_other_shards(c))
        json_array_append_new(c->doubts,
                              json_sprintf("the new run is only shard %s; compare a folder of all "
                                           "shards, or this one with the same shard of the old run",
                                           cc_json_get_text(c->new_run, "shard")));
    if (c->gate->slowdown > 0 && !c->timed)
        doubt(c, "no case that passes in both runs has a bandwidth; the suite qualify measures it");
    if (c->unclear)
        json_array_append_new(c->doubts,
                              json_sprintf("far lower bandwidth in %lld of the cases, but their "
                                           "repeats vary too much to tell; measure on an idle system",
                                           c->unclear));
    if (!c->common)
        doubt(c, "the runs have no judged case in common");
    else if (!c->gate->bitwise && c->cancelling == c->common)
        doubt(c, "the error on cancelling inputs depends on the order alone; audit other inputs too");
    else if (c->gate->bitwise && c->other_inputs)
        doubt(c, "the runs differ in seed or data, so their bits cannot be compared");
    else if (c->gate->bitwise && !c->with_bits)
        doubt(c, "no case that passes in both runs has bits to compare; those of float reductions do, and of "
                 "watch --digests");
}

json_t *cc_compare(const cc_archive *old, const cc_archive *new, const cc_gate *gate)
{
    comparer c = {.gate = gate,
                  .changes = json_array(),
                  .doubts = json_array(),
                  .old_run = old->run,
                  .new_run = new->run};
    json_t *differences = cc_compare_settings(old->run, new->run),
           *old_cases = paired_cases(old, new, differences), *record;
    const char *id;

    json_object_foreach (new->cases, id, record)
        compare_case(&c, json_object_get(old_cases, id), record);
    json_object_foreach (old_cases, id, record)
        if (!json_object_get(new->cases, id) && !lacks_other_shards(&c))
            compare_case(&c, record, NULL);
    json_decref(old_cases);
    compare_digests(&c, old, new);
    doubt_if_incomplete(&c, "old", old);
    doubt_if_incomplete(&c, "new", new);
    doubt_what_was_not_compared(&c);

    const char *verdict = c.regressions ? "fail" : json_array_size(c.doubts) ? "none" : "pass";
    return json_pack("{ss ss sI sI sI so so so}", "verdict", verdict, "mode",
                     gate->bitwise ? "bitwise" : "tolerance", "common", c.common, "compared_bits",
                     c.with_bits, "regressions", c.regressions, "doubts", c.doubts, "differences",
                     differences, "changes", c.changes);
}

cc_exit_status cc_comparison_status(const json_t *comparison)
{
    return cc_json_is(comparison, "verdict", "pass")   ? CC_EXIT_HELD
           : cc_json_is(comparison, "verdict", "fail") ? CC_EXIT_FAILED
                                                       : CC_EXIT_NO_VERDICT;
}
