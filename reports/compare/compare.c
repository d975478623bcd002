#include "reports/compare/compare.h"

#include "reports/compare/comparer.h"
#include "reports/compare/divergence.h"
#include "reports/compare/plans.h"
#include "reports/compare/settings.h"
#include "reports/ids/case_id.h"
#include "reports/record/failures.h"
#include "reports/record/fields.h"
#include "support/json.h"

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
    [CC_CHANGE_NOT_COMPARED] = {"not-compared", "Cases that cannot be compared", CC_HARMLESS},
    [CC_CHANGE_DROPPED] = {"dropped", "Cases that the newer plan leaves out", CC_HARMLESS},
    [CC_CHANGE_NOT_EXPLORED] = {"not-explored", "Cases that only the old run explored", CC_HARMLESS},
    [CC_CHANGE_FIXED] = {"fixed", "Fixed", CC_HARMLESS},
    [CC_CHANGE_ADDED] = {"added", "Cases that are newly judged", CC_HARMLESS},
};

/* The old run is held, and the new one is compared as it is read. The objects hold records. */
typedef struct {
    cc_comparer c;
    json_t *old_cases;      /* by id */
    json_t *forced;         /* as a set: the unforced ids of the old cases that force an algorithm */
    json_t *late_failures;  /* of the old run's later rounds, by their id in the first */
    json_t *late_seeds;     /* of those rounds, by the prefix of their ids */
    json_t *first_failures; /* by entry, collective and kind */
    json_t *unpaired;       /* new cases, by id, whose partner may be an old one with another algorithm */
} pairing;

void cc_note_change(cc_comparer *c, cc_change kind, const json_t *record, json_t *details)
{
    const cc_change_row *row = &cc_change_rows[kind];
    const bool regression =
        row->gravity == CC_REGRESSION || (row->gravity == CC_REGRESSION_IF_BITWISE && c->gate->bitwise);
    json_t *change = json_pack("{ss ss sb}", CC_KEY_CHANGE, row->name, CC_KEY_ID,
                               cc_json_get_text(record, CC_KEY_ID), CC_KEY_REGRESSION, regression);

    json_object_update_new(change, details);
    json_array_append_new(c->changes, change);
    c->regressions += regression;
}

static json_t *failure_details(const json_t *record)
{
    return cc_json_pick(record, CC_KEY_KIND, CC_KEY_MESSAGE, CC_KEY_RERUN);
}

/* A new object: what a comparison reads. A whole record takes four times the memory. */
static json_t *essence_of(const json_t *record, bool is_old)
{
    json_t *essence = cc_json_pick(record, CC_KEY_ID, CC_KEY_VERDICT, CC_KEY_SCENARIO, CC_KEY_SITUATION,
                                   CC_KEY_JOB, CC_KEY_SEED, CC_KEY_ALGORITHM, CC_KEY_INPUTS_OF,
                                   CC_KEY_UNJUDGED, CC_KEY_AVOIDS_DEFECT, CC_KEY_EXPLORED);

    json_object_update_new(essence,
                           cc_verdict_of(record) == CC_PASS
                               ? cc_json_pick(record, CC_KEY_DIGEST, CC_KEY_INPUTS, CC_KEY_OUTCOME,
                                              CC_KEY_TREES, CC_KEY_SWITCHES, CC_KEY_REGIONS, CC_KEY_ORDER,
                                              CC_KEY_BUSBW, CC_KEY_SPREAD, CC_KEY_ACCUMULATOR_BITS,
                                              CC_KEY_SUBNORMALS, CC_KEY_BOUND_SHARE, CC_KEY_MEDIAN_ULPS)
                           : cc_verdict_of(record) == CC_SKIP
                               ? cc_json_pick(record, CC_KEY_REASON, CC_KEY_DEFECT, CC_KEY_ALGORITHM_SEEN)
                               : cc_json_pick(record, CC_KEY_KIND, CC_KEY_CAUSE, CC_KEY_FIELD, CC_KEY_DEFECT,
                                              CC_KEY_WRONG, CC_KEY_WRONG_ESTIMATE, CC_KEY_WRONG_ON_ALL_RANKS,
                                              CC_KEY_RANKS, CC_KEY_OTHER_FINDINGS));
    if (!is_old)
        json_object_update_new(
            essence, cc_json_pick(record, CC_KEY_COLLECTIVE, CC_KEY_CAUSES, CC_KEY_MESSAGE, CC_KEY_RERUN));
    return essence;
}

/* The caller frees these two. */
static char *id_in_first_round(const json_t *record)
{
    return cc_id_in_entry(cc_json_get_text(record, CC_KEY_JOB), 0,
                          cc_id_without_entry(cc_json_get_text(record, CC_KEY_ID)));
}

static char *sort_of(const json_t *failure)
{
    return cc_format("%s %s %s", cc_json_get_text(failure, CC_KEY_JOB),
                     cc_json_get_text(failure, CC_KEY_COLLECTIVE), cc_json_get_text(failure, CC_KEY_KIND));
}

/* Takes the key. */
static void keep_first(json_t *object, char *key, json_t *record)
{
    if (!json_object_get(object, key))
        json_object_set(object, key, record);
    free(key);
}

/* Takes the key. */
static const json_t *look_up(const json_t *object, char *key)
{
    const json_t *found = json_object_get(object, key);

    free(key);
    return found;
}

static void hold_old_case(void *context, json_t *record)
{
    pairing *p = context;
    const char *id = cc_json_get_text(record, CC_KEY_ID);
    const bool fails = cc_verdict_of(record) == CC_FAIL;
    json_t *essence = essence_of(record, true);

    if (fails)
        keep_first(p->first_failures, sort_of(record), essence);
    if (cc_id_is_forced(id))
        keep_first(p->forced, cc_unforced_id(id), json_null());
    if (json_object_get(record, CC_KEY_ROUND))
        keep_first(p->late_seeds, cc_entry_of_id(cc_json_get_text(record, CC_KEY_ID)),
                   json_object_get(record, CC_KEY_SEED));
    if (json_object_get(record, CC_KEY_ROUND) && fails)
        keep_first(p->late_failures, id_in_first_round(record), essence);
    /* A second record of a case must not hide its failure. */
    if (!json_object_get(record, CC_KEY_ROUND) && cc_verdict_of(json_object_get(p->old_cases, id)) != CC_FAIL)
        json_object_set(p->old_cases, id, essence);
    json_decref(essence);
}

static bool was_cut_off(const json_t *record)
{
    return cc_verdict_of(record) == CC_SKIP &&
           cc_starts_with(cc_json_get_text(record, CC_KEY_REASON), CC_SKIPPED_AFTER_FAILURES);
}

/* On other inputs, one fault fits other causes, and spoils other elements. */
static bool fails_in_kind(const json_t *old, const json_t *new)
{
    return cc_verdict_of(old) == CC_FAIL && !cc_json_differ(old, new, CC_KEY_KIND);
}

static bool failed_before(const pairing *p, const json_t *old, const json_t *new)
{
    if (json_object_get(new, CC_KEY_ROUND))
        return fails_in_kind(look_up(p->old_cases, id_in_first_round(new)), new) ||
               fails_in_kind(look_up(p->late_failures, id_in_first_round(new)), new);
    if (was_cut_off(old))
        return cc_same_failure(look_up(p->first_failures, sort_of(new)), new);
    return old && cc_drawn_apart(old, new) ? fails_in_kind(old, new) : cc_same_failure(old, new);
}

/* Two runs with --duration get to different rounds. */
static bool is_beyond_old_run(const pairing *p, const json_t *new)
{
    return json_object_get(new, CC_KEY_ROUND) && json_object_get(p->c.old->run, CC_KEY_DURATION) &&
           !(json_object_get(p->c.old->cases, cc_json_get_text(new, CC_KEY_ID)) &&
             json_equal(look_up(p->late_seeds, cc_entry_of_id(cc_json_get_text(new, CC_KEY_ID))),
                        json_object_get(new, CC_KEY_SEED)));
}

/* Is a case skipped now for a reason that is no change in the library? A watch is skipped only where it has
 * no verdict. A fallback is seen only if a rank happens to wait. Failures that cut a collective off are
 * compared by themselves. Which elements a bound cannot judge depends on the inputs and on collcheck's
 * release. */
static bool is_lost_by_chance(const json_t *old, const json_t *new)
{
    return cc_json_is(new, CC_KEY_SCENARIO, "watch") || cc_fell_back(new) || was_cut_off(new) ||
           cc_json_get_integer(new, CC_KEY_UNJUDGED) > cc_json_get_integer(old, CC_KEY_UNJUDGED) ||
           (json_object_get(new, CC_KEY_DEFECT) && cc_verdict_of(old) != CC_PASS);
}

/* `old` may be NULL. */
static void compare_case(pairing *p, const json_t *old, const json_t *new)
{
    const int before = old ? cc_verdict_of(old) : CC_SKIP, after = cc_verdict_of(new);
    cc_comparer *c = &p->c;

    c->common += before != CC_SKIP && after != CC_SKIP;
    if (after == CC_FAIL)
        cc_note_change(c,
                       failed_before(p, old, new)  ? CC_CHANGE_STILL_FAILING
                       : is_beyond_old_run(p, new) ? CC_CHANGE_NOT_COMPARED
                                                   : CC_CHANGE_NEW_FAILURE,
                       new, failure_details(new));
    else if (after == CC_KNOWN && before == CC_PASS)
        cc_note_change(c, cc_drawn_apart(old, new) ? CC_CHANGE_NOT_COMPARED : CC_CHANGE_NEW_FAILURE, new,
                       failure_details(new));
    else if (before == CC_SKIP && after != CC_SKIP)
        cc_note_change(c, CC_CHANGE_ADDED, new, NULL);
    else if (before != CC_SKIP && after == CC_SKIP)
        cc_note_change(c, is_lost_by_chance(old, new) ? CC_CHANGE_NOT_COMPARED : CC_CHANGE_SKIPPED, new,
                       json_pack("{sO*}", CC_KEY_MESSAGE, json_object_get(new, CC_KEY_REASON)));
    else if (before != CC_PASS && after == CC_PASS)
        cc_note_change(c, CC_CHANGE_FIXED, new, NULL);
    else if (after == CC_PASS)
        cc_compare_results(c, old, new);
}

static void take_new_case(void *context, json_t *record)
{
    pairing *p = context;
    const char *id = cc_json_get_text(record, CC_KEY_ID);
    const json_t *old = json_object_get(p->old_cases, id);

    /* Later rounds of --duration have their own seeds, and end anywhere. */
    if (json_object_get(record, CC_KEY_ROUND) && cc_verdict_of(record) != CC_FAIL)
        return;
    if (!old && !json_object_get(p->unpaired, id) &&
        (look_up(p->old_cases, cc_unforced_id(id)) || look_up(p->forced, cc_unforced_id(id))))
        json_object_set_new(p->unpaired, id, essence_of(record, false));
    else
        compare_case(p, old, record);
}

/* A new object. By the id less its algorithm: the one case that the other run lacks, or null for several. */
static json_t *lone_cases(json_t *cases, const json_t *others)
{
    json_t *lone = json_object(), *record;
    const char *id;

    json_object_foreach (cases, id, record) {
        char *stem = cc_unforced_id(id);

        if (!json_object_get(others, id))
            json_object_set(lone, stem, json_object_get(lone, stem) ? json_null() : record);
        free(stem);
    }
    return lone;
}

/* Compares the new cases that differ from an old one only in the algorithm, and drops those old ones. */
static void pair_by_unforced_id(pairing *p, json_t *differences)
{
    json_t *before = lone_cases(p->old_cases, p->c.new->cases), *after = lone_cases(p->unpaired, NULL),
           *difference = NULL, *record;
    const char *id;

    json_object_foreach (p->unpaired, id, record) {
        const json_t *old = look_up(before, cc_unforced_id(id));
        const bool is_paired = json_is_object(old) && json_is_object(look_up(after, cc_unforced_id(id)));

        compare_case(p, is_paired ? old : NULL, record);
        if (is_paired && !difference)
            difference = json_pack("{ss sO? sO?}", CC_KEY_WHAT, "forced algorithm", CC_KEY_OLD,
                                   json_object_get(old, CC_KEY_ALGORITHM), CC_KEY_NEW,
                                   json_object_get(record, CC_KEY_ALGORITHM));
        if (is_paired)
            json_object_del(p->old_cases, cc_json_get_text(old, CC_KEY_ID));
    }
    /* With one forced, an audit does not vary the algorithm. */
    json_object_foreach (before, id, record)
        if (difference && cc_json_is(record, CC_KEY_SCENARIO, "audit") &&
            cc_json_is(record, CC_KEY_SITUATION, "algorithm"))
            json_object_del(p->old_cases, id);
    json_array_insert_new(differences, 0, difference);
    json_decref(before);
    json_decref(after);
}

static void note_vanished_cases(pairing *p)
{
    const char *id;
    json_t *old;

    json_object_foreach (p->old_cases, id, old) {
        /* A shutdown, and the proof that goes with a run, have a record only if they fail. */
        const bool is_fixed =
            cc_json_is(old, CC_KEY_SCENARIO, "shutdown") ||
            (cc_json_is(old, CC_KEY_SCENARIO, "prove") && json_object_get(p->c.old->run, CC_KEY_LIBRARY));

        if (!json_object_get(p->c.new->cases, id) && cc_verdict_of(old) != CC_SKIP)
            cc_note_change(&p->c,
                           is_fixed                                              ? CC_CHANGE_FIXED
                           : json_is_true(json_object_get(old, CC_KEY_EXPLORED)) ? CC_CHANGE_NOT_EXPLORED
                           : cc_was_dropped_by_plan(p->c.old->run, p->c.new->run, old) ? CC_CHANGE_DROPPED
                                                                                       : CC_CHANGE_VANISHED,
                           old, NULL);
    }
}

static void doubt(cc_comparer *c, const char *sentence)
{
    json_array_append_new(c->doubts, cc_json_text(sentence));
}

static void compare_digests(cc_comparer *c, const cc_archive *old, const cc_archive *new)
{
    bool compared = false;

    if (!old->watched || !new->watched)
        return;

    json_t *divergence = cc_find_divergence((cc_watched_run){old->watched, old->digests},
                                            (cc_watched_run){new->watched, new->digests}, c->gate->bitwise,
                                            c->doubts, &compared);
    c->with_bits += compared;
    if (divergence)
        cc_note_change(c, CC_CHANGE_CHANGED_BITS, new->watched, divergence);
}

static void doubt_if_incomplete(cc_comparer *c, const char *side, const cc_archive *run)
{
    char *sentence = cc_format("the %s run is incomplete: %s", side, cc_text_string(&run->incomplete));

    if (run->incomplete.length)
        doubt(c, sentence);
    free(sentence);
}

static bool lacks_other_shards(const cc_comparer *c)
{
    const char *shard = cc_json_get_text(c->new->run, CC_KEY_SHARD);

    return *shard && !cc_json_is(c->new->run, CC_KEY_SHARD, "1/1") &&
           !cc_json_is(c->old->run, CC_KEY_SHARD, shard);
}

static bool has_subject(const json_t *run, const char *kind)
{
    json_t *entries = cc_entries_of(run);
    bool has = false;

    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *subjects = json_object_get(json_array_get(entries, i), CC_KEY_SUBJECTS);

        for (size_t k = 0; k < json_array_size(subjects); k++)
            has |= kind ? cc_json_is(json_array_get(subjects, k), CC_KEY_KIND, kind)
                        : !cc_json_is(json_array_get(subjects, k), CC_KEY_KIND, "tool");
    }
    json_decref(entries);
    return has;
}

/* With another build of the library, the preload's code may have moved there. */
static bool has_lost_its_preload(const cc_comparer *c)
{
    json_t *before = cc_entries_of(c->old->run), *after = cc_entries_of(c->new->run);
    const bool is_same_library =
        !cc_json_differ(json_object_get(json_array_get(before, 0), CC_KEY_LIBRARY),
                        json_object_get(json_array_get(after, 0), CC_KEY_LIBRARY), CC_KEY_BUILD_ID);

    json_decref(before);
    json_decref(after);
    return is_same_library && has_subject(c->old->run, "preload") && !has_subject(c->new->run, NULL);
}

/* A gate that could not look at what it was asked to must not pass. */
static void doubt_what_was_not_compared(cc_comparer *c)
{
    if (lacks_other_shards(c))
        json_array_append_new(c->doubts,
                              cc_json_format("the new run is only shard %s; compare a folder of all "
                                             "shards, or this one with the same shard of the old run",
                                             cc_json_get_text(c->new->run, CC_KEY_SHARD)));
    if (has_lost_its_preload(c))
        doubt(c, "the old run tested a preload, and the new one only the same library beneath it; give "
                 "--preload, or to "
                 "compare a preload with its library, name the library's run first");
    if (c->gate->slowdown > 0 && !c->timed)
        doubt(c, "no case that passes in both runs has a bandwidth; the suite qualify measures it");
    if (c->unclear)
        json_array_append_new(c->doubts,
                              cc_json_format("far lower bandwidth in %lld of the cases, but their "
                                             "repeats vary too much to tell; measure on an idle system",
                                             c->unclear));
    if (!c->common)
        doubt(c, "the runs have no judged case in common");
    else if (!c->gate->bitwise && c->cancelling == c->common)
        doubt(c, "the error on cancelling inputs depends on the order alone; audit other inputs too");
    else if (c->gate->bitwise && c->other_inputs)
        doubt(c, "the runs differ in seed or data, so their bits cannot be compared");
    else if (c->gate->bitwise && c->lacking_digests)
        json_array_append_new(
            c->doubts,
            cc_json_format("only one of the runs has a digest in %lld of the cases", c->lacking_digests));
    else if (c->gate->bitwise && !c->with_bits && c->other_draws)
        doubt(c, "one run's forced algorithms had inputs of their own, so there are no bits to compare; make "
                 "that run again");
    else if (c->gate->bitwise && !c->with_bits)
        doubt(c, "no case that passes in both runs has bits to compare; those of float reductions do, and of "
                 "watch --digests");
}

static json_t *conclude(pairing *p)
{
    cc_comparer *c = &p->c;
    json_t *differences = cc_compare_settings(c->old->run, c->new->run);

    pair_by_unforced_id(p, differences);
    if (!lacks_other_shards(c))
        note_vanished_cases(p);
    compare_digests(c, c->old, c->new);
    doubt_if_incomplete(c, "old", c->old);
    doubt_if_incomplete(c, "new", c->new);
    doubt_what_was_not_compared(c);

    const char *verdict = c->regressions ? "fail" : json_array_size(c->doubts) ? "none" : "pass";
    return json_pack("{ss ss sI sI sI sO so sO}", CC_KEY_VERDICT, verdict, CC_KEY_MODE,
                     c->gate->bitwise ? "bitwise" : "tolerance", CC_KEY_COMMON, c->common,
                     CC_KEY_COMPARED_BITS, c->with_bits, CC_KEY_REGRESSIONS, c->regressions, CC_KEY_DOUBTS,
                     c->doubts, CC_KEY_DIFFERENCES, differences, CC_KEY_CHANGES, c->changes);
}

cc_status cc_compare(const char *const places[2], const cc_gate *gate, cc_archive runs[2],
                     json_t **comparison, cc_error *err)
{
    pairing p = {{gate, &runs[0], &runs[1], json_array(), .doubts = json_array()},
                 json_object(),
                 json_object(),
                 json_object(),
                 json_object(),
                 json_object(),
                 json_object()};

    runs[0] = (cc_archive){.visit = hold_old_case, .context = &p};
    runs[1] = (cc_archive){.visit = take_new_case, .context = &p};

    cc_status status = cc_archive_read(&runs[0], places[0], err);
    if (status == CC_OK)
        status = cc_archive_read(&runs[1], places[1], err);
    *comparison = status == CC_OK ? conclude(&p) : NULL;
    json_decref(p.c.changes);
    json_decref(p.c.doubts);
    json_decref(p.old_cases);
    json_decref(p.forced);
    json_decref(p.late_failures);
    json_decref(p.late_seeds);
    json_decref(p.first_failures);
    json_decref(p.unpaired);
    return status;
}

cc_exit_status cc_comparison_status(const json_t *comparison)
{
    return cc_json_is(comparison, CC_KEY_VERDICT, "pass")   ? CC_EXIT_HELD
           : cc_json_is(comparison, CC_KEY_VERDICT, "fail") ? CC_EXIT_FAILED
                                                            : CC_EXIT_NO_VERDICT;
}
