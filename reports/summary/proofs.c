#include "reports/summary/proofs.h"

#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "reports/summary/synthesis.h"
#include "reports/text/lines.h"
#include "support/json.h"
#include "support/text.h"

enum { TREES_SHOWN = 4, FINDINGS_SHOWN = 3, LONGEST_TREE = 400 };

static void print_trees(FILE *out, const json_t *proof, bool all)
{
    const json_t *trees = json_object_get(proof, CC_KEY_TREES);
    const bool shared = json_is_true(json_object_get(proof, CC_KEY_SAME_BITS_ON_ALL_RANKS));

    for (size_t i = 0; i < json_array_size(trees) && (all || i < TREES_SHOWN); i++) {
        const json_t *item = json_array_get(trees, i);
        const json_int_t first = cc_json_get_integer(item, CC_KEY_FIRST_CHUNK),
                         last = cc_json_get_integer(item, CC_KEY_LAST_CHUNK);
        const char *tree = cc_json_get_text(item, CC_KEY_TREE);
        cc_text line = {0};

        if (!shared)
            cc_text_add(&line, "rank %lld, ", cc_json_get_integer(item, CC_KEY_RANK));
        cc_text_add(&line, first == last ? "chunk %lld" : "chunks %lld-%lld", first, last);
        if (all || strlen(tree) <= LONGEST_TREE)
            cc_text_add(&line, ": %s", tree);
        else
            cc_text_add(&line, ": %.*s...", LONGEST_TREE, tree);
        cc_print_wrapped(out, i ? "" : "trees", line.bytes);
        cc_text_free(&line);
    }
    if (!all && json_array_size(trees) > TREES_SHOWN)
        cc_print_wrapped(out, "", "and more; --trees shows all");
}

static void print_findings(FILE *out, const json_t *proof)
{
    const json_t *findings = json_object_get(proof, CC_KEY_FINDINGS);
    const char *kind;
    json_t *total;

    json_object_foreach (json_object_get(proof, CC_KEY_FINDING_COUNTS), kind, total) {
        json_int_t shown = 0;

        cc_print_line(out, "  %s%s", kind,
                      cc_json_is(proof, CC_KEY_VERDICT, "pass") ? " (a failure with --mode bitwise)" : "");
        for (size_t i = 0; i < json_array_size(findings) && shown < FINDINGS_SHOWN; i++) {
            if (cc_json_is(json_array_get(findings, i), CC_KEY_KIND, kind)) {
                cc_print_wrapped(out, "  -", cc_json_get_text(json_array_get(findings, i), CC_KEY_MESSAGE));
                shown++;
            }
        }
        if (json_integer_value(total) > shown)
            cc_print_line(out, "    and %lld more", json_integer_value(total) - shown);
    }
}

static void print_schedule(FILE *out, const json_t *proof)
{
    const json_t *placements = json_object_get(proof, CC_KEY_PLACEMENTS);
    const json_int_t ranks = cc_json_get_integer(proof, CC_KEY_NP);
    cc_text text = {0};

    cc_text_add(&text, "%s on %lld rank%s", cc_json_get_text(proof, CC_KEY_COLLECTIVE), ranks,
                cc_plural((unsigned long long)ranks));
    if (json_object_get(proof, CC_KEY_ROOT))
        cc_text_add(&text, ", root %lld", cc_json_get_integer(proof, CC_KEY_ROOT));
    if (json_object_get(proof, CC_KEY_STEPS))
        cc_text_add(&text, ", %s, %lld steps", cc_json_get_text(proof, CC_KEY_PROTOCOL),
                    cc_json_get_integer(proof, CC_KEY_STEPS));
    for (size_t i = 0; i < json_array_size(placements); i++)
        cc_text_add(&text, "%s%s", i ? ", " : "; ", cc_json_text_at(placements, i));
    cc_print_wrapped(out, "schedule", text.bytes);
    cc_text_free(&text);
}

static void print_plan(FILE *out, const json_t *proof)
{
    cc_text text = {0};

    cc_text_add(&text, "%s: its routes take %.7g s, and none can take under %.7g s",
                json_is_true(json_object_get(proof, CC_KEY_OPTIMAL)) ? "optimal" : "not shown to be optimal",
                cc_json_get_number(proof, CC_KEY_SECONDS_OF_PLAN),
                cc_json_get_number(proof, CC_KEY_LOWER_BOUND_SECONDS));
    if (cc_json_get_integer(proof, CC_KEY_COLLECTIVES_OF_PLAN) > 1)
        cc_text_add(&text, ", for all %lld collectives together",
                    cc_json_get_integer(proof, CC_KEY_COLLECTIVES_OF_PLAN));
    if (json_object_get(proof, CC_KEY_SCOPE))
        cc_text_add(&text, ", among %s", cc_json_get_text(proof, CC_KEY_SCOPE));
    if (json_is_false(json_object_get(proof, CC_KEY_RUNS_CERTIFIED_ROUTES)))
        cc_text_add(&text,
                    ". That is for the plan's full size, with no delays or weights. This schedule has %s in "
                    "place of those routes",
                    cc_json_is(proof, CC_KEY_ALGORITHM, "trees") ? "other trees"
                                                                 : cc_json_get_text(proof, CC_KEY_ALGORITHM));
    cc_print_wrapped(out, "plan", text.bytes);
    cc_text_free(&text);
}

static void print_time(FILE *out, const json_t *proof)
{
    const double seconds = cc_json_get_number(proof, CC_KEY_MODELLED_SECONDS),
                 bytes = cc_json_get_number(proof, CC_KEY_BYTES);
    cc_text text = {0};

    cc_add_time(&text, seconds);
    cc_text_add(
        &text, " for %.10g bytes on %s, with %.6g us of latency a link%s and %.6g us for each message", bytes,
        cc_json_get_text(proof, CC_KEY_TOPOLOGY), 1e6 * cc_json_get_number(proof, CC_KEY_LATENCY_SECONDS),
        json_object_get(proof, CC_KEY_OWN_LATENCIES) ? " that has none of its own," : "",
        1e6 * cc_json_get_number(proof, CC_KEY_MESSAGE_COST_SECONDS));
    cc_print_wrapped(out, "modelled", text.bytes);
    cc_text_free(&text);
}

void cc_print_proof(FILE *out, const json_t *proof, bool all_trees)
{
    const json_t *notes = json_object_get(proof, CC_KEY_NOTES),
                 *safe = json_object_get(proof, CC_KEY_SAFE_IF_NOT_COMMUTATIVE);

    cc_print_line(out, "%s  %s", cc_json_is(proof, CC_KEY_VERDICT, "pass") ? "PASS" : "FAIL",
                  cc_json_get_text(proof, CC_KEY_SOURCE));
    print_schedule(out, proof);
    if (json_object_get(proof, CC_KEY_OPTIMAL))
        print_plan(out, proof);
    if (json_object_get(proof, CC_KEY_MODELLED_SECONDS))
        print_time(out, proof);
    print_findings(out, proof);
    if (json_is_true(json_object_get(proof, CC_KEY_SAME_BITS_ON_ALL_RANKS)))
        cc_print_wrapped(out, "bits", "the same on every rank");
    if (safe)
        cc_print_wrapped(out, "operands",
                         json_is_true(safe) ? "in rank order, so any associative op is safe"
                                            : "reordered, so the op must be commutative");
    print_trees(out, proof, all_trees);
    for (size_t i = 0; i < json_array_size(notes); i++)
        cc_print_wrapped(out, "note", cc_json_text_at(notes, i));
}

json_t *cc_proof_record(const json_t *proof, const char *id, const char *rerun)
{
    json_t *record = json_pack("{ss so ss ss}", CC_KEY_RECORD, "case", CC_KEY_ID, cc_json_text(id),
                               CC_KEY_VERDICT, "", CC_KEY_SCENARIO, "prove");
    json_t *findings = json_copy(json_object_get(proof, CC_KEY_FINDINGS));

    json_object_update(record, (json_t *)proof);
    json_object_del(record, CC_KEY_FINDINGS);
    if (cc_json_is(proof, CC_KEY_VERDICT, "fail")) {
        /* A difference between ranks may be tolerated, so it leads only if there is nothing else. */
        const size_t lead =
            cc_kind_of(json_array_get(findings, 0)) == CC_KIND_RANKS_DIFFER && json_array_size(findings) > 1;

        json_object_update(record, json_array_get(findings, lead));
        json_array_remove(findings, lead);
        cc_json_set_text(record, CC_KEY_RERUN, rerun);
    }
    if (json_array_size(findings))
        json_object_set(record, CC_KEY_OTHER_FINDINGS, findings);
    json_decref(findings);
    return record;
}
