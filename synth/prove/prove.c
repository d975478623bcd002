#include "synth/prove/prove.h"

#include "reports/record/fields.h"
#include "support/json.h"

#include <stdlib.h>

enum { FEW_TREES = 16 };

typedef struct {
    const cc_proof_options *options;
    cc_findings findings;
    cc_graph graph;
    json_t *proof, *notes;
    bool right, same_bits, in_order;
} prover;

bool cc_declares(const cc_schedule *s, cc_arrangement arrangement)
{
    /* In MPI only the root can ask for in place, and the others do not know. */
    if (arrangement == CC_TOGETHER_AT_ROOT)
        return s->in_place && s->out_of_place && cc_is_rooted(s->collective) &&
               cc_has_in_place(s->collective);
    return arrangement == CC_APART ? s->out_of_place : s->in_place;
}

bool cc_keeps_rank_order(const cc_symbolic *run)
{
    const cc_schedule *s = run->graph->s;

    for (int rank = 0; rank < s->ranks; rank++)
        for (int chunk = 0; cc_has_output(s, rank) && chunk < cc_store_chunks(s, rank, CC_OUTPUT); chunk++)
            if (cc_output_content(run, rank, chunk).end != s->ranks)
                return false;
    return true;
}

/* The caller frees it. */
static char *tree_text(const cc_symbolic *run, uint32_t node)
{
    cc_tree tree = cc_tree_of_node(run, node);
    cc_text text = {0};

    cc_tree_describe(&tree, &text);
    cc_tree_free(&tree);
    return text.bytes;
}

static void compare_ranks(prover *p, const cc_symbolic *run)
{
    const cc_schedule *s = p->graph.s;

    for (int chunk = 0; s->collective == CC_ALLREDUCE && p->same_bits && chunk < s->chunks; chunk++) {
        for (int rank = 1; p->same_bits && rank < s->ranks; rank++) {
            const cc_content first = cc_output_content(run, 0, chunk),
                             other = cc_output_content(run, rank, chunk);

            p->same_bits = first.node == other.node;
            if (p->same_bits || cc_only_count_finding(&p->findings, CC_KIND_RANKS_DIFFER))
                continue;

            char *mine = tree_text(run, other.node), *theirs = tree_text(run, first.node);
            cc_add_finding(
                &p->findings, CC_KIND_RANKS_DIFFER, cc_step_site(&p->graph, other.writer),
                "output chunk %d is reduced as %.200s, and on rank 0 as %.200s, so their bits can differ",
                chunk, mine, theirs);
            free(mine);
            free(theirs);
        }
    }
}

/* One entry for each run of chunks with one tree; in an allreduce, also for the ranks that agree with rank 0.
 */
static json_t *list_trees(const prover *p, const cc_symbolic *run)
{
    const cc_schedule *s = p->graph.s;
    json_t *trees = json_array();

    for (int rank = 0; rank < s->ranks && (!rank || s->collective != CC_ALLREDUCE || !p->same_bits); rank++) {
        json_t *last = NULL;

        for (int chunk = 0; cc_has_output(s, rank) && chunk < cc_store_chunks(s, rank, CC_OUTPUT); chunk++) {
            if (!p->options->all_trees && json_array_size(trees) == FEW_TREES && !last)
                return trees;

            char *text = tree_text(run, cc_output_content(run, rank, chunk).node);
            if (last && cc_json_is(last, CC_KEY_TREE, text)) {
                cc_json_set_integer(last, CC_KEY_LAST_CHUNK, chunk);
            } else if (p->options->all_trees || json_array_size(trees) < FEW_TREES) {
                last = json_pack("{si si si ss}", CC_KEY_RANK, rank, CC_KEY_FIRST_CHUNK, chunk,
                                 CC_KEY_LAST_CHUNK, chunk, CC_KEY_TREE, text);
                json_array_append_new(trees, last);
            } else {
                last = NULL;
            }
            free(text);
        }
    }
    return trees;
}

/* Returns whether the order of local reductions could have mattered. */
static bool check_values(prover *p, cc_arrangement arrangement, bool destination_last)
{
    cc_symbolic run;

    cc_run_symbolically(&run, &p->graph, arrangement, destination_last);
    p->right &= cc_check_contents(&run, &p->findings);
    if (p->right && cc_reduces(p->graph.s->collective)) {
        compare_ranks(p, &run);
        p->in_order &= cc_keeps_rank_order(&run);
        if (!json_object_get(p->proof, CC_KEY_TREES))
            json_object_set_new(p->proof, CC_KEY_TREES, list_trees(p, &run));
    }

    const bool fused = run.fused;
    cc_symbolic_free(&run);
    return fused;
}

static void check_arrangements(prover *p)
{
    static const char *const names[] = {"out of place", "in place", "in place at the root"};
    const bool has_second_order = p->options->runtime == CC_MSCCL && p->graph.s->protocol == CC_SIMPLE;
    bool fused = false;

    for (cc_arrangement arrangement = 0; arrangement < CC_ARRANGEMENTS; arrangement++) {
        if (!cc_declares(p->graph.s, arrangement))
            continue;
        p->findings.placement = names[arrangement];
        json_array_append_new(json_object_get(p->proof, CC_KEY_PLACEMENTS), json_string(names[arrangement]));
        cc_check_races(&p->graph, arrangement, &p->findings);
        fused |= check_values(p, arrangement, false);
        if (has_second_order && p->right)
            check_values(p, arrangement, true);
    }
    if (fused && has_second_order)
        json_array_append_new(
            p->notes,
            json_string(
                "For long chunks MSCCL adds a run of local reductions in another order, so the bits change "
                "with the size. Both orders are proved; the trees are those of short chunks."));
    if (!p->right || !cc_reduces(p->graph.s->collective)) {
        json_object_del(p->proof, CC_KEY_TREES);
        return;
    }
    json_object_set_new(p->proof, CC_KEY_SAME_BITS_ON_ALL_RANKS,
                        p->graph.s->collective == CC_ALLREDUCE ? json_boolean(p->same_bits) : json_null());
    json_object_set_new(p->proof, CC_KEY_SAFE_IF_NOT_COMMUTATIVE, json_boolean(p->in_order));
}

static json_t *describe(const cc_schedule *s)
{
    json_t *proof = json_pack(
        "{ss so ss si si sI sI ss sI sI s[]}", CC_KEY_VERDICT, "", CC_KEY_NAME, cc_json_text(s->name),
        CC_KEY_COLLECTIVE, cc_contract_of(s->collective)->label.name, CC_KEY_NP, s->ranks, CC_KEY_CHUNKS,
        s->chunks, CC_KEY_BLOCKS, (json_int_t)s->lane_count, CC_KEY_STEPS, (json_int_t)s->step_count,
        CC_KEY_PROTOCOL, cc_protocol_of(s)->label.name, CC_KEY_LEAST_BYTES, (json_int_t)s->least_bytes,
        CC_KEY_MOST_BYTES, (json_int_t)s->most_bytes, CC_KEY_PLACEMENTS);

    if (cc_is_rooted(s->collective))
        cc_json_set_integer(proof, CC_KEY_ROOT, s->root);
    json_object_set_new(proof, CC_KEY_DIGEST,
                        cc_json_format("%016llx", (unsigned long long)cc_schedule_digest(s)));
    return proof;
}

static void note_spelling(const cc_schedule *s, json_t *notes)
{
    if (s->protocol_is_assumed)
        json_array_append_new(notes, json_string("The file names no proto, so Simple is assumed."));
    if (s->ignored_elements)
        json_array_append_new(notes, cc_json_format("%zu unknown XML element%s ignored, as by the runtimes.",
                                                    s->ignored_elements,
                                                    s->ignored_elements == 1 ? " is" : "s are"));
    if (s->ignored_attribute)
        json_array_append_new(notes, cc_json_format("Unknown XML attributes are ignored; the first is %s.",
                                                    s->ignored_attribute));
}

static json_t *describe_finding(const cc_schedule *s, const cc_schedule_finding *finding)
{
    const cc_site site = finding->site;
    json_t *json = json_pack("{ss so}", CC_KEY_KIND, cc_kind_name(finding->kind), CC_KEY_MESSAGE,
                             cc_json_text(finding->message));

    if (site.rank >= 0)
        cc_json_set_integer(json, CC_KEY_RANK, site.rank);
    if (site.lane)
        cc_json_set_integer(json, CC_KEY_BLOCK, site.lane->id);
    if (site.lane && site.step != CC_NO_STEP)
        cc_json_set_integer(json, CC_KEY_STEP, site.step - site.lane->first_step);
    if (cc_site_line(s, site))
        cc_json_set_integer(json, CC_KEY_LINE, cc_site_line(s, site));
    if (finding->placement)
        cc_json_set_text(json, CC_KEY_PLACEMENT, finding->placement);
    return json;
}

/* Also sets the verdict. The counts are in the order in which the kinds were first found. */
static void set_findings(json_t *proof, const cc_findings *findings, bool bitwise)
{
    json_t *list = json_array(), *counts = json_object();
    bool fails = false;

    for (size_t i = 0; i < findings->count; i++) {
        const cc_kind kind = findings->listed[i].kind;

        json_array_append_new(list, describe_finding(findings->s, &findings->listed[i]));
        cc_json_set_integer(counts, cc_kind_name(kind), (json_int_t)findings->totals[kind]);
        fails |= bitwise || kind != CC_KIND_RANKS_DIFFER;
    }
    cc_json_set_text(proof, CC_KEY_VERDICT, fails ? "fail" : "pass");
    json_object_set_new(proof, CC_KEY_FINDINGS, list);
    json_object_set_new(proof, CC_KEY_FINDING_COUNTS, counts);
}

json_t *cc_prove(const cc_schedule *s, const cc_proof_options *options)
{
    prover p = {.options = options,
                .findings = {.s = s},
                .proof = describe(s),
                .notes = json_array(),
                .right = true,
                .same_bits = true,
                .in_order = true};
    const uint64_t blocks_from =
        cc_graph_make(&p.graph, s, &p.findings) ? cc_check_progress(&p.graph, &p.findings) : 0;

    if (p.graph.order)
        check_arrangements(&p);
    p.findings.placement = NULL;
    cc_check_limits(s, options->runtime, &p.findings);
    if (blocks_from) {
        cc_json_set_integer(p.proof, CC_KEY_BLOCKS_FROM_BYTES, (json_int_t)blocks_from);
        json_array_append_new(p.notes, cc_json_format("Beyond its range, from %llu bytes, it would deadlock.",
                                                      (unsigned long long)blocks_from));
    }
    note_spelling(s, p.notes);
    set_findings(p.proof, &p.findings, options->bitwise);
    json_object_set_new(p.proof, CC_KEY_NOTES, p.notes);
    cc_findings_free(&p.findings);
    cc_graph_free(&p.graph);
    return p.proof;
}

static json_t *without_a_schedule(const cc_synthesis *plan, const cc_demand *demand)
{
    json_t *proof = json_pack("{ss so ss si s[] s{} s[]}", CC_KEY_VERDICT, plan->flaw ? "fail" : "pass",
                              CC_KEY_NAME, cc_json_text(demand->name), CC_KEY_COLLECTIVE,
                              cc_contract_of(demand->collective)->label.name, CC_KEY_NP, demand->count,
                              CC_KEY_FINDINGS, CC_KEY_FINDING_COUNTS, CC_KEY_NOTES);

    if (!plan->flaw) {
        json_array_append_new(
            json_object_get(proof, CC_KEY_NOTES),
            json_string(
                "Every tree serves every member once, but there are too many steps to prove one by one."));
        return proof;
    }
    json_array_append_new(json_object_get(proof, CC_KEY_FINDINGS),
                          json_pack("{ss so}", CC_KEY_KIND, "certificate", CC_KEY_MESSAGE,
                                    cc_json_format("the plan proves nothing: %s", plan->flaw)));
    cc_json_set_integer(json_object_get(proof, CC_KEY_FINDING_COUNTS), CC_KEY_CERTIFICATE, 1);
    return proof;
}

static void describe_part(const cc_synthesis *plan, int part, json_t *proof)
{
    const cc_plan_entry *entry = cc_entry_of_part(plan, part);

    cc_json_set_text(proof, CC_KEY_ALGORITHM, cc_algorithm_name(entry));
    cc_json_set_text(proof, CC_KEY_NAME, plan->p.demands[cc_demand_of_part(plan, part)].name);
    json_object_set_new(proof, CC_KEY_RUNS_CERTIFIED_ROUTES,
                        json_boolean(!entry->generator && !entry->routes));
    if (plan->entry_count > 1)
        json_object_update_new(proof, json_pack("{sI sI}", CC_KEY_LEAST_BYTES, (json_int_t)entry->least_bytes,
                                                CC_KEY_MOST_BYTES, (json_int_t)entry->most_bytes));
}

json_t *cc_prove_plan(const cc_synthesis *plan, int part, const cc_proof_options *options)
{
    cc_schedule schedule = {0};
    cc_text scope = {0};
    const bool has_schedule = !plan->flaw && cc_plan_schedule(plan, part, &schedule);

    if (has_schedule && options->runtime)
        cc_aim_at_size(&schedule, 0);

    json_t *proof = has_schedule ? cc_prove(&schedule, options)
                                 : without_a_schedule(plan, &plan->p.demands[cc_demand_of_part(plan, part)]);

    if (!plan->flaw) {
        json_object_update_new(proof, json_pack("{sf sf sb}", CC_KEY_SECONDS_OF_PLAN, plan->bounds.seconds,
                                                CC_KEY_LOWER_BOUND_SECONDS, plan->bounds.lower_bound,
                                                CC_KEY_OPTIMAL, plan->optimal));
        describe_part(plan, part, proof);
    }
    cc_describe_scope(&plan->p, &scope);
    if (scope.length)
        cc_json_set_text(proof, CC_KEY_SCOPE, scope.bytes);
    cc_json_set_integer(proof, CC_KEY_COLLECTIVES_OF_PLAN, plan->p.demand_count);
    cc_text_free(&scope);
    cc_schedule_free(&schedule);
    return proof;
}
