/* Chooses the cases of the matched sweep.
 *
 * The full product of the parameters has billions of cases, so each collective gets a few covering arrays.
 * They depend neither on the seed nor on which other collectives were selected. */
#include "scenarios/cases/sweep.h"

#include "scenarios/cases/base_cases.h"
#include "scenarios/cases/covering.h"
#include "scenarios/cases/gpu_usage.h"
#include "scenarios/cases/ladder.h"
#include "scenarios/cases/parts.h"

#include <stdlib.h>

enum {
    IDIOM = 1 << CC_PARAMETER_IDIOM,
    NP = 1 << CC_PARAMETER_NP,
    ALGORITHM = 1 << CC_PARAMETER_ALGORITHM,
    SEGMENT = 1 << CC_PARAMETER_SEGMENT,
    FORM = 1 << CC_PARAMETER_FORM,
    COMM = 1 << CC_PARAMETER_COMM,
    ROOT = 1 << CC_PARAMETER_ROOT,
    IN_PLACE = 1 << CC_PARAMETER_IN_PLACE,
    OP = 1 << CC_PARAMETER_OP,
    TYPE = 1 << CC_PARAMETER_TYPE,
    FAMILY = 1 << CC_PARAMETER_FAMILY,
    SIZE = 1 << CC_PARAMETER_SIZE,
    TOPOLOGY = 1 << CC_PARAMETER_TOPOLOGY,
};

typedef struct {
    const cc_selection *selection;
    const cc_capabilities *capabilities;
    cc_collective collective;
    const cc_sweep_part *part;
    cc_plan plan;
} sweep;

static cc_set short_idioms(void)
{
    cc_set idioms = 0;

    for (cc_idiom idiom = 0; idiom < CC_IDIOM_COUNT; idiom++)
        idioms |= cc_idiom_is_long(idiom) ? 0 : CC_MEMBER(idiom);
    return idioms;
}

static cc_set main_idioms(const cc_selection *selection)
{
    return selection->idioms ? short_idioms() : CC_MEMBER(CC_NO_IDIOM);
}

cc_sweep_space cc_main_space(const cc_selection *selection, const cc_capabilities *capabilities,
                             cc_collective collective)
{
    cc_sweep_space space = cc_sweep_space_of(selection, capabilities, collective, main_idioms(selection));

    cc_keep_full_strength(&space);
    return space;
}

int cc_strength_of(const cc_selection *selection)
{
    return selection->strength ? (int)selection->strength : CC_USUAL_STRENGTH + selection->thorough;
}

static cc_sweep_space space_of_idioms(const sweep *s, cc_set idioms)
{
    cc_sweep_space space = cc_sweep_space_of(s->selection, s->capabilities, s->collective, idioms);

    cc_keep_part(&space, s->part);
    return space;
}

static cc_sweep_space main_space(const sweep *s)
{
    return space_of_idioms(s, main_idioms(s->selection));
}

static cc_sweep_space space_of_size(const sweep *s, cc_size_class class)
{
    cc_sweep_space space = main_space(s);

    space.levels[CC_PARAMETER_SIZE].count = 0;
    cc_numbers_add(&space.levels[CC_PARAMETER_SIZE], class);
    return space;
}

/* Crosses these parameters in full, in otherwise plain calls. Takes the space. */
static void add_product(sweep *s, cc_sweep_space space, cc_set crossed, cc_set spread)
{
    cc_combinations combinations = {.space = &space};

    if (!cc_sweep_space_is_empty(&space)) {
        cc_cross(&combinations, crossed);
        cc_cover_the_rest(&combinations, spread, &s->plan);
    }
    cc_combinations_free(&combinations);
    cc_sweep_space_free(&space);
}

/* Every combination of the values that the user named. */
static void add_named_values(sweep *s)
{
    const cc_selection *selection = s->selection;
    cc_set crossed = IDIOM | NP | ALGORITHM;

    crossed |=
        (selection->types ? TYPE : 0) | (selection->ops ? OP : 0) | (selection->counts.count ? SIZE : 0);
    crossed |= selection->families || (selection->types && selection->ops) ? FAMILY : 0;
    crossed |= selection->forms || selection->algorithms ? FORM : 0;
    crossed |= (selection->comms ? COMM : 0) | (selection->topologies ? TOPOLOGY : 0);
    /* Some idioms need an empty call, which no case has unless its size is crossed. */
    crossed |= selection->idioms && !s->capabilities ? SIZE : 0;
    add_product(s, main_space(s), crossed, 0);
}

/* One small case for each form that the user named, since these take seconds. */
static void add_long_idioms(sweep *s)
{
    enum { MOST_ITEMS = 1024 };
    cc_sweep_space space = space_of_idioms(s, s->selection->idioms & ~short_idioms());
    cc_numbers *counts = &space.levels[CC_PARAMETER_SIZE];
    const size_t named = s->selection->counts.count ? counts->count : 0;

    counts->count -= named;
    for (size_t i = 0; i < named; i++)
        if (counts->at[i] <= MOST_ITEMS)
            counts->at[counts->count++] = counts->at[i];
    add_product(s, space, IDIOM | (s->selection->forms ? FORM : 0), 0);
}

static bool is_everyday(cc_collective collective)
{
    return collective == CC_ALLREDUCE || collective == CC_REDUCE_SCATTER_BLOCK ||
           collective == CC_ALLGATHER || collective == CC_BCAST || collective == CC_ALLTOALL;
}

/* Blocking and nonblocking calls, in the size classes that are quick to run. */
static cc_sweep_space everyday_space(const sweep *s, cc_set types, cc_set ops)
{
    cc_sweep_space space = main_space(s);

    cc_keep_levels(&space, CC_PARAMETER_FORM, CC_MEMBER(CC_BLOCKING) | CC_MEMBER(CC_NONBLOCKING));
    cc_keep_levels(&space, CC_PARAMETER_OP, ops);
    cc_keep_levels(&space, CC_PARAMETER_TYPE, types);
    cc_keep_levels(&space, CC_PARAMETER_SIZE, ~CC_MEMBER(CC_LARGER));
    cc_numbers_add(&space.levels[CC_PARAMETER_SIZE], CC_64_TO_256_KIB);
    return space;
}

/* The calls that most programs make. */
static void add_everyday_calls(sweep *s, cc_set types)
{
    cc_sweep_space space = everyday_space(s, types, cc_op_set("sum"));

    cc_prefer_random_inputs(&space);
    add_product(s, space, NP | FORM | IN_PLACE | TYPE | SIZE, ROOT);
}

/* A fault in arithmetic needs a type, an op and inputs, which leaves none of three conditions for the size or
 * the form that chooses the code. So the usual reductions have all five crossed. */
static void add_usual_arithmetic(sweep *s, cc_set types, cc_set ops)
{
    cc_sweep_space space = everyday_space(s, types, ops);

    cc_keep_levels(&space, CC_PARAMETER_SIZE, ~(CC_MEMBER(CC_NO_ITEMS) | CC_MEMBER(CC_FEWER_THAN_RANKS)));
    cc_keep_few_ranks(&space);
    add_product(s, space, FORM | OP | TYPE | FAMILY | SIZE, ROOT | IN_PLACE);
}

/* The same for each forced algorithm. */
static void add_everyday_algorithms(sweep *s)
{
    cc_sweep_space space = main_space(s);

    cc_keep_levels(&space, CC_PARAMETER_OP, cc_op_set("sum"));
    cc_keep_levels(&space, CC_PARAMETER_TYPE,
                   cc_type_set("f32") | (cc_reduces(s->collective) ? cc_type_set("f64") : 0));
    cc_prefer_random_inputs(&space);
    add_product(s, space, NP | ALGORITHM | IN_PLACE | TYPE | SIZE, ROOT | SEGMENT);
}

static void add_ladder(sweep *s)
{
    cc_sweep_space space = main_space(s);

    cc_prefer_random_inputs(&space);
    if (!cc_sweep_space_is_empty(&space))
        cc_list_ladder(&space, &s->plan);
    cc_keep_levels(&space, CC_PARAMETER_FORM, CC_MEMBER(CC_NONBLOCKING));
    if (is_everyday(s->collective) && !cc_sweep_space_is_empty(&space))
        cc_list_sparse_ladder(&space, &s->plan);
    cc_sweep_space_free(&space);
}

/* Scaled sums, at sizes where a GPU's thread blocks leave one element over. */
static void add_thread_block_remainders(sweep *s)
{
    cc_sweep_space space = space_of_size(s, CC_FOUR_THREAD_BLOCKS);

    cc_numbers_add(&space.levels[CC_PARAMETER_SIZE], CC_ALL_THREAD_BLOCKS);
    cc_keep_levels(&space, CC_PARAMETER_OP, cc_op_set("avg") | cc_op_set("premul_sum"));
    add_product(s, space, NP | IN_PLACE | OP | TYPE | SIZE, ROOT);
}

/* Each idiom with each value of every other parameter. They are left out of the main arrays, where most cases
 * would then have one, and so not take the library's usual paths. */
static void cross_idioms(cc_combinations *combinations, int strength)
{
    (void)strength;
    cc_cross(combinations, IDIOM | FORM | IN_PLACE | SIZE);
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        if (cc_varied_parameters(combinations->space) & CC_MEMBER(parameter))
            cc_cross(combinations, IDIOM | CC_MEMBER(parameter));
}

static void cross_idioms_with_forms(cc_combinations *combinations, int strength)
{
    (void)strength;
    cc_cross(combinations, IDIOM | FORM);
}

/* Threads need jobs of their own, so they get one rank count. */
static void open_idiom_arrays(sweep *s)
{
    const cc_set threads = CC_MEMBER(CC_THREADS),
                 others = short_idioms() & ~CC_MEMBER(CC_NO_IDIOM) & ~threads;
    void (*const cross)(cc_combinations *, int) =
        s->part->kind == CC_USUAL_CALLS ? cross_idioms : cross_idioms_with_forms;
    cc_sweep_space space = space_of_idioms(s, threads);

    cc_keep_few_ranks(&space);
    cc_plan_open_array(&s->plan, space, cross, 0);
    cc_plan_open_array(&s->plan, space_of_idioms(s, others), cross, 0);
}

/* The library has a routine for each type and op. */
static void cross_secondary_type(cc_combinations *combinations, int strength)
{
    cc_cross_any(combinations, strength);
    if (strength) {
        cc_cross(combinations, OP | FAMILY);
        cc_cross(combinations, OP | FORM);
    }
}

/* The slow sizes come first, each with an array of its own, so that they get as few cases as can be. With its
 * size, a combination in such an array is one of a strength more. */
static void open_arrays(sweep *s)
{
    const cc_selection *selection = s->selection;
    const int strength = s->part->strength;
    const bool is_secondary = s->part->kind == CC_SECONDARY_TYPE;
    const bool has_counts = selection->counts.count, has_sizes = s->collective != CC_BARRIER;
    cc_sweep_space space;

    if (has_sizes && !has_counts) {
        cc_plan_open_array(&s->plan, space_of_size(s, CC_LARGER), cc_cross_any, strength - 1);
        cc_plan_open_array(&s->plan, space_of_size(s, CC_64_TO_256_KIB), cc_cross_any,
                           strength > 2 ? strength - 2 : 0);
        cc_plan_open_array(&s->plan, space_of_size(s, CC_UNDER_64_KIB), cc_cross_any, strength - 1);
    } else if (has_sizes) {
        space = main_space(s);
        space.blocks = CC_LARGE_BLOCKS;
        cc_plan_open_array(&s->plan, space, cc_cross_any,
                           strength > 1 || s->part->kind != CC_USUAL_CALLS ? strength - 1 : 1);
    }
    space = main_space(s);
    space.blocks = has_counts ? CC_SMALL_BLOCKS : CC_ANY_BLOCKS;
    cc_plan_open_array(&s->plan, space, is_secondary ? cross_secondary_type : cc_cross_any, strength);
    if (!is_secondary && !selection->idioms && !selection->algorithms && !has_counts)
        open_idiom_arrays(s);
}

static void add_arrays(sweep *s)
{
    cc_plan *plan = &s->plan;

    for (int i = 0; i < plan->array_count; i++)
        cc_cover_the_rest(&plan->arrays[i].by_any, CC_EVERYTHING, plan);

    /* A case that meets a known defect shows nothing else, so further cases cover what it would have. The
     * others stay as they are, and two libraries have them in common whatever their defects. */
    plan->avoids = true;
    for (int i = 0; plan->ruled_out && i < plan->array_count; i++)
        cc_cover_the_rest(&plan->arrays[i].by_clear, CC_EVERYTHING, plan);
}

/* Long sums of fp8 that overflow, where the library saturates them. */
static void add_saturating_sums(sweep *s)
{
    cc_sweep_space space = space_of_size(s, CC_64_TO_256_KIB);

    cc_keep_levels(&space, CC_PARAMETER_OP, cc_op_set("sum"));
    cc_keep_levels(&space, CC_PARAMETER_TYPE, cc_type_set("e4m3") | cc_type_set("e5m2"));
    cc_keep_levels(&space, CC_PARAMETER_FAMILY, CC_MEMBER(CC_OVERFLOW));
    add_product(s, space, NP | TYPE, ROOT);
}

static void add_usual_calls(sweep *s)
{
    const cc_set floats = cc_type_set("f32") | cc_type_set("f64");

    if (s->selection->algorithms) {
        add_everyday_algorithms(s);
        return;
    }
    if (is_everyday(s->collective)) {
        add_everyday_calls(s, floats | cc_type_set("i32"));
        add_everyday_calls(s, cc_type_set("bf16"));
    }
    if (cc_reduces(s->collective)) {
        add_usual_arithmetic(s, floats,
                             cc_op_set("sum") | cc_op_set("prod") | cc_op_set("min") | cc_op_set("max"));
        add_usual_arithmetic(s, cc_type_set("i32") | cc_type_set("u32"), cc_op_set("sum"));
    }
    add_ladder(s);
    if (s->capabilities->has_streams && cc_reduces(s->collective)) {
        add_thread_block_remainders(s);
        add_saturating_sums(s);
    }
}

/* Before the library is known, the list only has to show what is wrong with the options. */
static void add_part(sweep s)
{
    if (s.capabilities)
        open_arrays(&s);
    if (s.part->kind == CC_USUAL_CALLS || (s.part->kind == CC_OTHER_COMM && s.selection->comms)) {
        add_named_values(&s);
        add_long_idioms(&s);
    }
    if (s.part->kind == CC_USUAL_CALLS && s.capabilities && !s.selection->counts.count)
        add_usual_calls(&s);
    add_arrays(&s);
    cc_plan_free(&s.plan);
}

static void add_collective(const cc_selection *selection, const cc_capabilities *capabilities,
                           cc_collective collective, cc_case_sink *sink)
{
    cc_sweep_space space = cc_sweep_space_of(selection, capabilities, collective, CC_EVERYTHING);
    const cc_sweep_parts parts = cc_parts_of(&space, cc_strength_of(selection));

    cc_sweep_space_free(&space);
    for (const cc_sweep_part *part = parts.at; part < parts.at + parts.count && !sink->is_full; part++)
        add_part((sweep){selection,
                         capabilities,
                         collective,
                         part,
                         {.sink = sink,
                          .has_counts = selection->counts.count,
                          .has_large_counts = capabilities && capabilities->has_large_counts,
                          .key = part->key}});
}

/* Listing so many cases would take minutes. Each combination of the largest crossing needs a case, and at a
 * high strength there are about two for each. */
static bool has_too_many(const cc_selection *selection, const cc_capabilities *capabilities,
                         cc_set collectives)
{
    enum { MANY_COUNTS = 1000 };
    const int strength = cc_strength_of(selection) - (selection->counts.count > 0);
    const bool is_high = strength >= CC_USUAL_STRENGTH + 2;
    const size_t most = is_high ? CC_MOST_CASES / 2 : CC_MOST_CASES;
    size_t cases = 0;

    if (!capabilities || (!is_high && (!strength || selection->counts.count < MANY_COUNTS)))
        return false;
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT && cases <= most; collective++) {
        cc_sweep_space space = cc_main_space(selection, capabilities, collective);
        cc_combinations combinations = {.space = &space};

        if (collectives & CC_MEMBER(collective) && !cc_sweep_space_is_empty(&space)) {
            cc_cross_any(&combinations, strength);
            cases += cc_count_valid(&combinations).most;
        }
        cc_combinations_free(&combinations);
        cc_sweep_space_free(&space);
    }
    return cases > most;
}

/* Each reduction that the user's files can be given to, in place and not. */
static void list_user_data(const cc_selection *selection, const cc_capabilities *capabilities,
                           cc_case_sink *sink)
{
    cc_selection chosen = *selection;
    cc_case usual = cc_plain_case(CC_ALLREDUCE, 1, 0);

    usual.family = CC_USER_DATA;
    if (!chosen.collectives)
        chosen.collectives = cc_collectives_of(capabilities);

    const cc_cases cases = cc_list_reductions(&chosen, capabilities, &usual);
    for (size_t i = 0; i < cases.count; i++) {
        cc_case c = cases.at[i];

        c.pattern.count = cc_count_for(&c.pattern, selection->counts.at[0]);
        cc_offer(sink, (cc_scenario_case){.c = c});
        c.pattern.in_place = true;
        cc_offer(sink, (cc_scenario_case){.c = c});
    }
    free(cases.at);
}

void cc_sweep_cases(const cc_selection *selection, const cc_capabilities *capabilities, cc_case_sink *sink)
{
    const cc_set collectives = selection->collectives ? selection->collectives
                               : capabilities         ? capabilities->collectives
                                                      : CC_EVERYTHING;

    if (selection->has_data) {
        list_user_data(selection, capabilities, sink);
        return;
    }
    sink->is_full = sink->is_full || has_too_many(selection, capabilities, collectives);
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT && !sink->is_full; collective++)
        if (collectives & CC_MEMBER(collective))
            add_collective(selection, capabilities, collective, sink);

    cc_sweep_space space = cc_main_space(selection, capabilities, CC_ALLREDUCE);
    if (!selection->idioms || selection->idioms & CC_MEMBER(CC_NO_IDIOM))
        cc_list_gpu_usage(selection, capabilities, space.levels[CC_PARAMETER_NP], sink);
    cc_sweep_space_free(&space);
}
