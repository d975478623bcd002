#include "scenarios/cases/coverage.h"

#include "scenarios/cases/base_cases.h"
#include "scenarios/cases/combinations.h"
#include "scenarios/cases/sweep.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <math.h>
#include <stdlib.h>

/* By strength, up to one more than the sweep's. */
enum { STRENGTHS = CC_MOST_STRENGTH + 2 };

typedef struct {
    cc_sweep_space space;
    cc_combinations combinations[STRENGTHS];
} tally;

/* Why some cases cover nothing. */
typedef struct {
    const char *key;
    char *why;
    cc_cases cases;
} obstacle;

struct cc_coverage {
    const cc_selection *selection;
    const cc_capabilities *capabilities;
    int strength;
    bool is_whole;
    tally *tallies[CC_COLLECTIVE_COUNT]; /* NULL for a collective with no case */
    size_t covered[STRENGTHS];
    obstacle *obstacles;
    size_t obstacle_count, obstacle_capacity;

    cc_numbers processes;
    double least_bytes, most_bytes;
    cc_set collectives_of_idiom[CC_IDIOM_COUNT];
    cc_set secondary[CC_PARAMETER_COUNT]; /* levels that some collective has only at a strength less */
};

static tally *new_tally(const cc_coverage *coverage, cc_collective collective)
{
    tally *t = cc_alloc(1, sizeof *t);

    t->space = cc_main_space(coverage->selection, coverage->capabilities, collective);
    if (cc_sweep_space_is_empty(&t->space)) {
        cc_sweep_space_free(&t->space);
        free(t);
        return NULL;
    }
    for (int strength = 1; strength <= coverage->strength + 1; strength++) {
        t->combinations[strength].space = &t->space;
        cc_cross_any(&t->combinations[strength], strength);
    }
    return t;
}

cc_coverage *cc_coverage_new(const cc_selection *selection, const cc_capabilities *capabilities,
                             bool is_whole)
{
    const cc_set collectives = selection->collectives ? selection->collectives : capabilities->collectives;
    cc_coverage *coverage = cc_alloc(1, sizeof *coverage);

    *coverage =
        (cc_coverage){selection, capabilities, cc_strength_of(selection), is_whole, .least_bytes = INFINITY};
    for (cc_collective collective = 0; is_whole && collective < CC_COLLECTIVE_COUNT; collective++)
        if (collectives & CC_MEMBER(collective))
            coverage->tallies[collective] = new_tally(coverage, collective);
    return coverage;
}

void cc_coverage_free(cc_coverage *coverage)
{
    if (!coverage)
        return;
    for (tally **t = coverage->tallies; t < coverage->tallies + CC_COLLECTIVE_COUNT; t++) {
        for (int strength = 0; *t && strength < STRENGTHS; strength++)
            cc_combinations_free(&(*t)->combinations[strength]);
        if (*t)
            cc_sweep_space_free(&(*t)->space);
        free(*t);
    }
    for (size_t i = 0; i < coverage->obstacle_count; i++) {
        free(coverage->obstacles[i].why);
        free(coverage->obstacles[i].cases.at);
    }
    free(coverage->obstacles);
    free(coverage->processes.at);
    free(coverage);
}

/* Adds what is new to `counts`, by strength. */
static void cover(const cc_coverage *coverage, const cc_case *c, size_t counts[STRENGTHS])
{
    tally *t = coverage->tallies[c->pattern.collective];
    cc_draft draft;

    if (t && cc_draft_of(&t->space, c, &draft))
        for (int strength = 1; strength <= coverage->strength + 1; strength++)
            counts[strength] += cc_cover(&t->combinations[strength], &draft);
}

static const cc_parameter_row may_be_secondary[] = {CC_PARAMETER_COMM, CC_PARAMETER_TYPE};

static void note_secondary(cc_coverage *coverage, const cc_case *c)
{
    const tally *t = coverage->tallies[c->pattern.collective];

    for (size_t i = 0; t && i < CC_COUNT_OF(may_be_secondary); i++) {
        const cc_parameter_row parameter = may_be_secondary[i];

        coverage->secondary[parameter] |=
            CC_MEMBER(cc_level_of(&cc_whole_space, c, parameter)) & ~cc_level_set(&t->space, parameter);
    }
}

void cc_coverage_add_judged(cc_coverage *coverage, const cc_case *c)
{
    cover(coverage, c, coverage->covered);
    note_secondary(coverage, c);
    cc_numbers_add(&coverage->processes, (uint64_t)c->pattern.size);
    coverage->collectives_of_idiom[c->idiom] |= CC_MEMBER(c->pattern.collective);
    if (c->pattern.collective != CC_BARRIER) {
        coverage->least_bytes = fmin(coverage->least_bytes, cc_case_bytes(c));
        coverage->most_bytes = fmax(coverage->most_bytes, cc_case_bytes(c));
    }
}

void cc_coverage_add_lost(cc_coverage *coverage, const cc_case *c, const char *key, const char *why)
{
    size_t i = 0;

    while (i < coverage->obstacle_count && strcmp(coverage->obstacles[i].why, why) != 0)
        i++;
    if (i == coverage->obstacle_count) {
        coverage->obstacles =
            cc_reserve(coverage->obstacles, &coverage->obstacle_capacity, i + 1, sizeof(obstacle));
        coverage->obstacles[coverage->obstacle_count++] = (obstacle){key, cc_copy_string(why), {0}};
    }
    cc_cases_add(&coverage->obstacles[i].cases, c);
}

static void state_left_out(cc_facts *list, const char *key, const char *why, size_t combinations)
{
    if (!combinations)
        return;

    cc_facts *item = cc_fact_group(list, NULL);
    cc_fact_text(item, key, why);
    cc_fact_integer(item, CC_KEY_COMBINATIONS, (int64_t)combinations);
}

/* A combination that is left out is put down to the first obstacle whose cases have it. Adds them to
 * `explained`. */
static void state_obstacles(const cc_coverage *coverage, const char *key, size_t explained[STRENGTHS],
                            cc_facts *list)
{
    for (const obstacle *o = coverage->obstacles; o < coverage->obstacles + coverage->obstacle_count; o++) {
        const size_t before = explained[coverage->strength];

        for (size_t i = 0; strcmp(o->key, key) == 0 && i < o->cases.count; i++)
            cover(coverage, &o->cases.at[i], explained);
        state_left_out(list, o->key, o->why, explained[coverage->strength] - before);
    }
}

/* Returns false if there are too many to count. */
static bool count_valid(const cc_coverage *coverage, int strength, size_t *count)
{
    bool is_known = true;

    for (tally *const *t = coverage->tallies; t < coverage->tallies + CC_COLLECTIVE_COUNT; t++) {
        *count += *t ? cc_count_valid(&(*t)->combinations[strength]).total : 0;
        is_known &= !*t || !(*t)->combinations[strength].is_too_large;
    }
    return is_known;
}

static void state_combinations(const cc_coverage *coverage, bool ran_every_case, cc_facts *facts)
{
    const int strength = coverage->strength;
    size_t valid[STRENGTHS] = {0}, explained[STRENGTHS];
    int reached = 0;

    for (int lower = 1; lower <= strength; lower++)
        count_valid(coverage, lower, &valid[lower]);
    cc_fact_integer(facts, CC_KEY_COMBINATIONS, (int64_t)valid[strength]);
    cc_fact_integer(facts, CC_KEY_COVERED, (int64_t)coverage->covered[strength]);
    if (count_valid(coverage, strength + 1, &valid[strength + 1])) {
        cc_fact_integer(facts, CC_KEY_NEXT_COMBINATIONS, (int64_t)valid[strength + 1]);
        cc_fact_integer(facts, CC_KEY_NEXT_COVERED, (int64_t)coverage->covered[strength + 1]);
    }

    cc_facts *left_out = cc_fact_list(facts, CC_KEY_LEFT_OUT);
    memcpy(explained, coverage->covered, sizeof explained);
    state_obstacles(coverage, CC_KEY_DEFECT, explained, left_out);
    while (reached < strength && explained[reached + 1] == valid[reached + 1])
        reached++;
    cc_fact_integer(facts, CC_KEY_STRENGTH_REACHED, reached);
    state_obstacles(coverage, CC_KEY_REASON, explained, left_out);
    state_left_out(left_out, CC_KEY_REASON,
                   ran_every_case ? "blocks over 256 KiB are crossed at one strength less"
                                  : "the run ended before their cases",
                   valid[strength] - explained[strength]);
}

static void state_names(const cc_table *names, cc_set levels, cc_facts *list)
{
    for (size_t level = 0; level < names->count; level++)
        if (levels & CC_MEMBER(level))
            cc_fact_text(list, NULL, cc_table_label(names, level)->name);
}

/* The collectives in which an idiom was listed and never judged, each under the first obstacle that it met.
 */
static void state_idioms_left_out(const cc_coverage *coverage, cc_facts *list)
{
    for (cc_idiom idiom = CC_NO_IDIOM + 1; idiom < CC_IDIOM_COUNT; idiom++) {
        cc_set explained = coverage->collectives_of_idiom[idiom];

        for (const obstacle *o = coverage->obstacles; o < coverage->obstacles + coverage->obstacle_count;
             o++) {
            cc_set lost = 0;

            for (size_t i = 0; i < o->cases.count; i++)
                lost |= o->cases.at[i].idiom == idiom ? CC_MEMBER(o->cases.at[i].pattern.collective) : 0;
            if (!(lost & ~explained))
                continue;

            cc_facts *item = cc_fact_group(list, NULL);
            cc_fact_text(item, CC_KEY_IDIOM, cc_table_label(&cc_idioms, idiom)->name);
            cc_fact_text(item, o->key, o->why);
            state_names(&cc_collectives, lost & ~explained, cc_fact_list(item, CC_KEY_COLLECTIVES));
            explained |= lost;
        }
    }
}

static bool is_narrowed(const cc_selection *selection, cc_parameter_row parameter)
{
    const cc_set named = cc_named_levels(selection, parameter);

    if (selection->without.levels[parameter].count)
        return true;
    if (parameter == CC_PARAMETER_ALGORITHM)
        return selection->without.algorithms ||
               (selection->algorithms && !cc_selects_algorithm(selection, "all"));
    if (parameter == CC_PARAMETER_NP)
        return selection->processes.count && !selection->ranks_fit_machine;
    if (parameter == CC_PARAMETER_SIZE)
        return selection->counts.count;
    return named && named != CC_MEMBER(cc_parameters[parameter].names->count) - 1;
}

/* The values that are in no combination at all. */
static void state_bounds_of_space(const cc_coverage *coverage, cc_facts *facts)
{
    cc_facts *narrowed = cc_fact_list(facts, CC_KEY_NARROWED), *lacks = cc_fact_group(facts, CC_KEY_LACKS);

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++) {
        const cc_parameter *row = &cc_parameters[parameter];
        const cc_set all = row->names ? CC_MEMBER(row->names->count) - 1 : 0;
        /* Nobody would expect those of another library. */
        const cc_set foreign =
            parameter == CC_PARAMETER_IDIOM && !coverage->capabilities->has_tensors ? CC_TENSOR_IDIOMS : 0;
        const cc_set lacking =
            all & ~foreign & ~cc_offered_levels(coverage->capabilities, CC_ALLREDUCE, parameter);

        if (is_narrowed(coverage->selection, parameter))
            cc_fact_text(narrowed, NULL, row->name);
        else if (lacking)
            state_names(row->names, lacking, cc_fact_list(lacks, row->name));
        else if (parameter == CC_PARAMETER_LARGE_COUNT && !coverage->capabilities->has_large_counts)
            cc_fact_text(cc_fact_list(lacks, row->name), NULL, "true");
    }
}

static void state_secondary(const cc_coverage *coverage, cc_facts *group)
{
    for (const cc_parameter *row = cc_parameters; row < cc_parameters + CC_PARAMETER_COUNT; row++)
        if (coverage->secondary[row - cc_parameters])
            state_names(row->names, coverage->secondary[row - cc_parameters], cc_fact_list(group, row->name));
}

static void state_rank_counts(cc_numbers processes, cc_facts *list)
{
    int *sorted = cc_alloc(processes.count, sizeof *sorted);

    for (size_t i = 0; i < processes.count; i++)
        sorted[i] = (int)processes.at[i];
    cc_sort_ints(sorted, processes.count);
    for (size_t i = 0; i < processes.count; i++)
        cc_fact_integer(list, NULL, sorted[i]);
    free(sorted);
}

static cc_set judged_idioms(const cc_coverage *coverage)
{
    cc_set idioms = 0;

    for (cc_idiom idiom = CC_NO_IDIOM + 1; idiom < CC_IDIOM_COUNT; idiom++)
        idioms |= coverage->collectives_of_idiom[idiom] ? CC_MEMBER(idiom) : 0;
    return idioms;
}

void cc_state_coverage(cc_coverage *coverage, bool ran_every_case, cc_facts *facts)
{
    cc_fact_integer(facts, CC_KEY_STRENGTH, coverage->strength);
    if (coverage->is_whole)
        state_combinations(coverage, ran_every_case, facts);
    state_rank_counts(coverage->processes, cc_fact_list(facts, CC_KEY_NP));
    if (coverage->least_bytes <= coverage->most_bytes) {
        cc_fact_integer(facts, CC_KEY_LEAST_BYTES, (int64_t)coverage->least_bytes);
        cc_fact_integer(facts, CC_KEY_MOST_BYTES, (int64_t)coverage->most_bytes);
    }
    state_names(&cc_idioms, judged_idioms(coverage), cc_fact_list(facts, CC_KEY_IDIOMS));
    if (coverage->is_whole) {
        state_idioms_left_out(coverage, cc_fact_list(facts, CC_KEY_IDIOMS_LEFT_OUT));
        state_secondary(coverage, cc_fact_group(facts, CC_KEY_SECONDARY));
    }
    state_bounds_of_space(coverage, facts);
}
