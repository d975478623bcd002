#include "scenarios/audit/survey.h"

#include "oracles/reference/tree_recovery.h"
#include "support/memory.h"

#include <stdlib.h>

enum { MOST_RUNS = 1 << 14 };

static const char *const order_names[] = {
    [CC_TREES] = "trees", [CC_ALL_AT_ONCE] = "none", [CC_NO_STABLE_TREE] = "unstable"};

void cc_survey_free(cc_survey *found)
{
    for (size_t i = 0; i < found->tree_count; i++)
        cc_tree_free(&found->trees[i]);
    free(found->trees);
    free(found->regions.at);
}

static void extend(cc_stretches *list, size_t end, int value)
{
    if (!list->count || list->at[list->count - 1].value != value)
        list->at = cc_reserve(list->at, &list->capacity, ++list->count, sizeof *list->at);
    list->at[list->count - 1] = (cc_stretch){end, value};
}

/* Of the elements that equal the one at `first`. A range that equals itself moved by one is all alike, and
 * memcmp sees that fast. */
static size_t end_of_run(const cc_audit_result *result, size_t size, size_t first)
{
    size_t end = first + 1;

    for (size_t step = 4096; step; step /= 8)
        while (end + step <= result->count &&
               memcmp(result->values + (end - 1) * size, result->values + end * size, step * size) == 0)
            end += step;
    return end;
}

/* False if there are more runs than any algorithm would make. */
static bool read_runs(const cc_float_format *format, const cc_audit_result *result, cc_stretches *runs)
{
    const size_t size = format->size;

    for (size_t at = 0, end; at < result->count && runs->count < MOST_RUNS; at = end) {
        end = end_of_run(result, size, at);
        extend(runs, end, cc_probe_reading(format, result->contributors, result->values + at * size));
    }
    return runs->count < MOST_RUNS;
}

/* Takes the tree, and returns its place. */
static int place_of(cc_survey *found, cc_tree tree)
{
    for (size_t i = 0; i < found->tree_count; i++) {
        if (memcmp(found->trees[i].codes, tree.codes, tree.length * sizeof *tree.codes) == 0) {
            cc_tree_free(&tree);
            return (int)i;
        }
    }
    found->trees =
        cc_reserve(found->trees, &found->tree_capacity, found->tree_count + 1, sizeof *found->trees);
    found->trees[found->tree_count] = tree;
    return (int)found->tree_count++;
}

static void read_trees(int ranks, const cc_stretches *runs, size_t elements, cc_survey *found)
{
    const size_t pairs = cc_pair_number(0, ranks);
    size_t *next = cc_alloc(pairs, sizeof *next);
    int *readings = cc_alloc(pairs, sizeof *readings);

    for (size_t at = 0, end; at < elements && found->kind == CC_TREES; at = end) {
        bool alike = true;
        cc_tree tree;

        end = elements;
        for (size_t pair = 0; pair < pairs; pair++) {
            next[pair] += runs[pair].at[next[pair]].end <= at;
            readings[pair] = runs[pair].at[next[pair]].value;
            end = cc_min_size(end, runs[pair].at[next[pair]].end);
            alike &= readings[pair] == readings[0];
        }
        if (cc_tree_from_readings(ranks, readings, &tree))
            extend(&found->regions, end, place_of(found, tree));
        else
            found->kind = alike && end - at == elements ? CC_ALL_AT_ONCE : CC_NO_STABLE_TREE;
    }
    free(readings);
    free(next);
}

/* Of a call whose elements all have one tree. */
static void find_joins(int ranks, const cc_stretches *runs, cc_joins *joins)
{
    CC_ASSERT(ranks <= CC_MOST_PROBED_RANKS);
    joins->are_known = true;
    for (int high = 1; high < ranks; high++) {
        const cc_stretches *with = &runs[cc_pair_number(0, high)];
        int nearest = 0;

        for (int low = 1; low < high; low++)
            nearest = with[low].at->value < with[nearest].at->value ? low : nearest;
        joins->of_rank[high].partner = nearest;
        joins->of_rank[high].reading = with[nearest].at->value;
    }
}

static cc_status probe_pair(cc_baseline *s, size_t count, int low, int high, cc_audit_result *result,
                            cc_error *err)
{
    const cc_float_format *format = s->data.type->format;
    cc_real *values = cc_alloc((size_t)s->comm.size, sizeof *values);
    const cc_inputs probe = cc_constant_inputs(s, values);
    cc_variant variant = cc_usual_variant(s);

    variant.data = &probe;
    variant.pattern.count = count;
    for (int rank = 0; rank < s->comm.size; rank++)
        values[rank] = rank == low    ? cc_probe_huge(format)
                       : rank == high ? -cc_probe_huge(format)
                                      : cc_probe_unit(format);

    const cc_status status = cc_baseline_call_whole(s, &variant, result, err);
    free(values);
    return status;
}

cc_status cc_take_survey(cc_baseline *s, size_t count, cc_survey *found, cc_error *err)
{
    const cc_float_format *format = s->data.type->format;
    const int ranks = s->comm.size;
    const bool reads = s->comm.rank == cc_baseline_reader(s);
    cc_stretches *runs = cc_alloc(cc_pair_number(0, ranks), sizeof *runs);
    cc_status status = CC_OK;
    cc_audit_result result = {0};

    for (int high = 1; high < ranks; high++) {
        for (int low = 0; status == CC_OK && low < high; low++) {
            status = probe_pair(s, count, low, high, &result, err);
            if (reads && !read_runs(format, &result, &runs[cc_pair_number(low, high)]))
                found->kind = CC_NO_STABLE_TREE;
            if (*s->seen.algorithm)
                found->seen = s->seen;
        }
    }
    if (status == CC_OK && reads)
        read_trees(ranks, runs, result.count, found);
    if (found->kind == CC_TREES && found->tree_count == 1)
        find_joins(ranks, runs, &found->joins);
    for (size_t pair = 0; pair < cc_pair_number(0, ranks); pair++)
        free(runs[pair].at);
    free(runs);
    return status;
}

cc_status cc_confirm_joins(cc_baseline *s, size_t count, const cc_joins *joins, bool *hold, cc_error *err)
{
    const cc_float_format *format = s->data.type->format;
    cc_status status = CC_OK;

    *hold = true;
    for (int high = 1; status == CC_OK && high < s->comm.size; high++) {
        cc_audit_result result;

        status = probe_pair(s, count, joins->of_rank[high].partner, high, &result, err);
        if (status == CC_OK && s->comm.rank == cc_baseline_reader(s))
            *hold &=
                result.count && end_of_run(&result, format->size, 0) == result.count &&
                cc_probe_reading(format, result.contributors, result.values) == joins->of_rank[high].reading;
    }
    if (status == CC_OK)
        cc_baseline_share(s, cc_baseline_reader(s), hold, sizeof *hold);
    return status;
}

void cc_state_tree(const cc_tree *tree, cc_facts *facts)
{
    cc_text text = {0};

    cc_tree_describe(tree, &text);
    cc_fact_text(facts, CC_KEY_TREE, cc_text_string(&text));
    cc_text_free(&text);
}

void cc_describe_survey(const cc_survey *found, cc_facts *facts)
{
    cc_fact_text(facts, CC_KEY_ORDER, order_names[found->kind]);
    if (found->kind == CC_TREES)
        cc_fact_integer(facts, CC_KEY_DISTINCT_TREES, (int64_t)found->tree_count);
    cc_state_algorithm_seen(&found->seen, facts);
}
