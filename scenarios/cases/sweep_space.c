#include "scenarios/cases/sweep_space.h"

#include "scenarios/cases/rank_placement.h"
#include "support/memory.h"

#include <stdlib.h>

/* Up to so many ranks, each is a root in turn, and an item for each rank fits the first size class. */
enum { FEW_RANKS = 8 };

/* Which levels there are */

cc_set cc_offered_levels(const cc_capabilities *capabilities, cc_collective collective,
                         cc_parameter_row parameter)
{
    switch (parameter) {
    case CC_PARAMETER_COLLECTIVE:
        return capabilities->collectives;
    case CC_PARAMETER_IDIOM:
        return capabilities->idioms | CC_MEMBER(CC_NO_IDIOM);
    case CC_PARAMETER_FORM:
        return capabilities->forms;
    case CC_PARAMETER_COMM:
        return cc_comms_of(capabilities) & ~(capabilities->only_size ? CC_MEMBER(CC_SPLIT) : 0);
    case CC_PARAMETER_LARGE_COUNT:
        return capabilities->has_large_counts ? CC_EVERYTHING : CC_MEMBER(false);
    case CC_PARAMETER_IN_PLACE:
        return capabilities->never_in_place & CC_MEMBER(collective) ? CC_MEMBER(false) : CC_EVERYTHING;
    case CC_PARAMETER_LAYOUT:
        return capabilities->layouts;
    case CC_PARAMETER_DATATYPE:
        return capabilities->datatypes;
    case CC_PARAMETER_OP:
        return capabilities->ops;
    case CC_PARAMETER_TYPE:
        return capabilities->types;
    default:
        return CC_EVERYTHING;
    }
}

/* What the user names is listed even if the library lacks it, so that it shows as skipped. */
static bool is_wanted(const cc_sweep_space *space, const cc_case *c, cc_parameter_row parameter, size_t level)
{
    if (cc_excludes_level(&space->selection->without, c, parameter))
        return false;
    if (cc_named_levels(space->selection, parameter))
        return cc_has_named_level(space->selection, c, parameter);

    const cc_set offered = space->capabilities
                               ? cc_offered_levels(space->capabilities, space->collective, parameter)
                               : CC_EVERYTHING;
    return offered == CC_EVERYTHING || offered & CC_MEMBER(level) || !cc_has_parameter(c, parameter);
}

static bool forces(const cc_sweep_space *space)
{
    return space->numbering.forcing;
}

static void set_level(const cc_sweep_space *space, cc_case *c, cc_parameter_row parameter, size_t level)
{
    if (cc_has_parameter(c, parameter))
        cc_parameters[parameter].set(&space->numbering, c, level);
}

static void offer_level(cc_sweep_space *space, cc_parameter_row parameter, size_t level)
{
    cc_case c = cc_plain_case(space->collective, 1, 0);

    /* So that it has a segment size. */
    c.algorithm[0] = forces(space) ? '?' : '\0';
    if (level && !cc_has_parameter(&c, parameter))
        return;
    set_level(space, &c, parameter, level);
    if (is_wanted(space, &c, parameter, level))
        cc_numbers_add(&space->levels[parameter], level);
}

static void offer_levels(cc_sweep_space *space, cc_parameter_row parameter, cc_numbers levels)
{
    for (size_t i = 0; i < levels.count; i++)
        offer_level(space, parameter, levels.at[i]);
}

static void offer_first_levels(cc_sweep_space *space, cc_parameter_row parameter, size_t count)
{
    for (size_t level = 0; level < count; level++)
        offer_level(space, parameter, level);
}

static void offer_rank_counts(cc_sweep_space *space)
{
    uint64_t usual[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 16};
    const size_t few =
        space->selection->usual_ranks ? cc_min_size(space->selection->usual_ranks, FEW_RANKS) : FEW_RANKS;

    offer_levels(space, CC_PARAMETER_NP,
                 cc_numbers_or(space->selection->processes, usual,
                               space->selection->thorough ? CC_COUNT_OF(usual) : few));
    /* Hosts whose slots are all taken leave no choice of placement. */
    if (space->selection->ranks_fit_machine && space->selection->host_slots.count)
        offer_level(space, CC_PARAMETER_NP,
                    (size_t)cc_ranks_for_placements(space->selection->host_slots,
                                                    (int)space->selection->processes.at[0]));
}

static void offer_roots(cc_sweep_space *space)
{
    const cc_numbers processes = space->levels[CC_PARAMETER_NP];

    if (space->capabilities && space->capabilities->only_size) {
        offer_level(space, CC_PARAMETER_ROOT,
                    cc_is_rooted(space->collective) ? (size_t)space->capabilities->only_root : 0);
        return;
    }
    for (size_t i = 0; i < processes.count; i++) {
        uint64_t some[] = {0, 1, processes.at[i] / 2, processes.at[i] - 1};

        if (processes.at[i] <= FEW_RANKS)
            offer_first_levels(space, CC_PARAMETER_ROOT, processes.at[i]);
        else
            offer_levels(space, CC_PARAMETER_ROOT, (cc_numbers){some, CC_COUNT_OF(some), 0});
    }
}

static void offer_algorithms(cc_sweep_space *space)
{
    uint64_t segments[] = {0, 1024, 20000};
    bool any_segmented = false;

    for (int level = 0; forces(space) && level < space->capabilities->algorithm_count; level++) {
        const cc_algorithm *algorithm = &space->capabilities->algorithms[level];

        if (algorithm->collective != space->collective ||
            !cc_selects_algorithm(space->selection, algorithm->name))
            continue;
        offer_level(space, CC_PARAMETER_ALGORITHM, (size_t)level);
        any_segmented |= algorithm->segmented;
    }
    if (!forces(space))
        offer_level(space, CC_PARAMETER_ALGORITHM, 0);
    offer_levels(space, CC_PARAMETER_SEGMENT,
                 (cc_numbers){segments, any_segmented ? CC_COUNT_OF(segments) : 1, 0});
}

static void offer_types(cc_sweep_space *space)
{
    /* They are much used, and quick to reduce. */
    static const char *const first[] = {"f32", "i32", "u32", "int_int", "f64"};

    for (size_t i = 0; space->collective != CC_BARRIER && i < CC_COUNT_OF(first); i++)
        offer_level(space, CC_PARAMETER_TYPE, cc_type_index(cc_type_named(first[i])));
    offer_first_levels(space, CC_PARAMETER_TYPE, cc_types.count);
}

static void offer_sizes(cc_sweep_space *space)
{
    cc_numbers *levels = &space->levels[CC_PARAMETER_SIZE];

    if (space->collective != CC_BARRIER && space->selection->counts.count) {
        offer_levels(space, CC_PARAMETER_SIZE, space->selection->counts);
        return;
    }
    cc_numbers_add(levels, CC_UP_TO_1_KIB);
    for (cc_size_class class = 0; space->collective != CC_BARRIER && class < CC_SIZE_CLASS_COUNT; class ++)
        if (class != CC_NO_ITEMS || !space->capabilities || !space->capabilities->needs_items)
            cc_numbers_add(levels, class);
}

static void offer_parameter(cc_sweep_space *space, cc_parameter_row parameter)
{
    const cc_case plain = cc_plain_case(space->collective, 1, 0);

    switch (parameter) {
    case CC_PARAMETER_COLLECTIVE:
        offer_level(space, parameter, space->collective);
        break;
    case CC_PARAMETER_NP:
        offer_rank_counts(space);
        break;
    case CC_PARAMETER_ALGORITHM:
        offer_algorithms(space);
        break;
    case CC_PARAMETER_SEGMENT: /* those came with the algorithms */
        break;
    case CC_PARAMETER_ROOT:
        offer_roots(space);
        break;
    case CC_PARAMETER_PLACEMENT:
        offer_first_levels(space, parameter,
                           space->selection->host_slots.count ? cc_rank_placements.count : 1);
        break;
    case CC_PARAMETER_COMM:
        offer_first_levels(space, parameter, cc_comm_kinds.count);
        if (!cc_takes_intercomm(space->collective))
            cc_keep_levels(space, parameter, ~CC_INTERCOMMS);
        break;
    case CC_PARAMETER_IN_PLACE:
        offer_first_levels(space, parameter, cc_has_in_place(space->collective) ? 2 : 1);
        break;
    case CC_PARAMETER_TYPE:
        offer_types(space);
        break;
    case CC_PARAMETER_SIZE:
        offer_sizes(space);
        break;
    case CC_PARAMETER_BLOCKING_COMM: /* gpu_usage.c varies these three */
    case CC_PARAMETER_BUFFERS:
    case CC_PARAMETER_DEVICE_SCALAR:
        cc_numbers_add(&space->levels[parameter], 0);
        break;
    default:
        offer_first_levels(space, parameter, cc_level_count(&cc_whole_space, &plain, parameter));
    }
}

cc_sweep_space cc_sweep_space_of(const cc_selection *selection, const cc_capabilities *capabilities,
                                 cc_collective collective, cc_set idioms)
{
    cc_sweep_space space = {.selection = selection,
                            .capabilities = capabilities,
                            .collective = collective,
                            .numbering.forcing = selection->algorithms ? capabilities : NULL};

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        offer_parameter(&space, parameter);
    cc_keep_levels(&space, CC_PARAMETER_IDIOM, idioms);
    return space;
}

void cc_sweep_space_free(cc_sweep_space *space)
{
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        free(space->levels[parameter].at);
}

void cc_keep_levels(cc_sweep_space *space, cc_parameter_row parameter, cc_set kept)
{
    const cc_case plain = cc_plain_case(space->collective, 1, 0);
    cc_numbers *levels = &space->levels[parameter];
    const size_t count = levels->count;

    if (!cc_has_parameter(&plain, parameter))
        return;
    levels->count = 0;
    for (size_t i = 0; i < count; i++)
        if (kept & CC_MEMBER(levels->at[i]))
            levels->at[levels->count++] = levels->at[i];
}

cc_set cc_level_set(const cc_sweep_space *space, cc_parameter_row parameter)
{
    cc_set levels = 0;

    for (size_t i = 0; i < space->levels[parameter].count; i++)
        levels |= CC_MEMBER(space->levels[parameter].at[i]);
    return levels;
}

void cc_prefer_random_inputs(cc_sweep_space *space)
{
    const cc_numbers families = space->levels[CC_PARAMETER_FAMILY];

    if (families.count < 2 || families.at[1] != CC_RANDOM || cc_sweep_space_is_empty(space) ||
        cc_first_draft(space).c.pattern.type->scalar_size < sizeof(float))
        return;
    families.at[1] = families.at[0];
    families.at[0] = CC_RANDOM;
}

uint32_t cc_few_ranks(cc_numbers processes)
{
    uint32_t best = 0;

    for (uint32_t i = 1; i < processes.count; i++)
        if (processes.at[best] < 3 ? processes.at[i] > processes.at[best]
                                   : processes.at[i] >= 3 && processes.at[i] < processes.at[best])
            best = i;
    return best;
}

void cc_keep_few_ranks(cc_sweep_space *space)
{
    cc_numbers *processes = &space->levels[CC_PARAMETER_NP];

    if (processes->count) {
        processes->at[0] = processes->at[cc_few_ranks(*processes)];
        processes->count = 1;
    }
}

bool cc_sweep_space_is_empty(const cc_sweep_space *space)
{
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        if (!space->levels[parameter].count)
            return true;
    return false;
}

cc_set cc_varied_parameters(const cc_sweep_space *space)
{
    cc_set varied = 0;

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        varied |= space->levels[parameter].count > 1 ? CC_MEMBER(parameter) : 0;
    return varied;
}

/* Which levels go together */

static const cc_set item_parameters = CC_MEMBER(CC_PARAMETER_DATATYPE) | CC_MEMBER(CC_PARAMETER_TYPE);

static bool item_limits_count(const cc_sweep_space *space)
{
    const cc_numbers processes = space->levels[CC_PARAMETER_NP];

    for (size_t i = 0; i < processes.count; i++)
        if (processes.at[i] > FEW_RANKS)
            return true;
    return space->blocks != CC_ANY_BLOCKS;
}

cc_set cc_constrained_by(const cc_sweep_space *space, cc_parameter_row parameter)
{
    cc_set earlier = cc_parameters[parameter].depends_on;

    if (parameter > CC_PARAMETER_IDIOM)
        earlier |= CC_MEMBER(CC_PARAMETER_IDIOM);
    if (parameter == CC_PARAMETER_FORM)
        earlier |= CC_MEMBER(CC_PARAMETER_ALGORITHM);
    if (parameter == CC_PARAMETER_SIZE)
        earlier |= CC_MEMBER(CC_PARAMETER_NP) | (item_limits_count(space) ? item_parameters : 0);
    return earlier;
}

static uint64_t level_in(const cc_sweep_space *space, const cc_draft *draft, cc_parameter_row parameter)
{
    return space->levels[parameter].at[draft->at[parameter]];
}

void cc_draft_set(const cc_sweep_space *space, cc_draft *draft, cc_parameter_row parameter, uint32_t index)
{
    draft->at[parameter] = index;
    if (parameter != CC_PARAMETER_SIZE && parameter != CC_PARAMETER_COLLECTIVE)
        set_level(space, &draft->c, parameter, level_in(space, draft, parameter));
}

cc_draft cc_first_draft(const cc_sweep_space *space)
{
    cc_draft draft = {.c = cc_plain_case(space->collective, 1, 0)};

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        cc_draft_set(space, &draft, parameter, 0);
    return draft;
}

cc_count_range cc_draft_counts(const cc_sweep_space *space, const cc_draft *draft)
{
    const uint64_t level = level_in(space, draft, CC_PARAMETER_SIZE);

    if (space->collective == CC_BARRIER)
        return (cc_count_range){0, 0};
    return space->selection->counts.count ? (cc_count_range){level, level}
                                          : cc_counts_in((cc_size_class)level, &draft->c);
}

static bool has_count(const cc_sweep_space *space, const cc_draft *draft)
{
    const cc_count_range counts = cc_draft_counts(space, draft);
    cc_case c = draft->c;

    for (c.pattern.count = counts.least; c.pattern.count <= counts.most; c.pattern.count++)
        if (!cc_excludes_level(&space->selection->without, &c, CC_PARAMETER_SIZE))
            return !cc_parameter_flaw(&c, CC_PARAMETER_SIZE) &&
                   space->blocks !=
                       (cc_case_bytes(&c) > CC_LARGE_BLOCK_BYTES ? CC_SMALL_BLOCKS : CC_LARGE_BLOCKS);
    return false;
}

static bool is_possible(const cc_sweep_space *space, const cc_draft *draft, cc_parameter_row parameter)
{
    const cc_case *c = &draft->c;
    const cc_algorithm *algorithm =
        forces(space) ? &space->capabilities->algorithms[level_in(space, draft, CC_PARAMETER_ALGORITHM)]
                      : NULL;

    if (parameter == CC_PARAMETER_SIZE)
        return has_count(space, draft);
    if (cc_parameter_flaw(c, parameter))
        return false;
    switch (parameter) {
    case CC_PARAMETER_SEGMENT:
        return !algorithm || algorithm->segmented || !c->segment;
    case CC_PARAMETER_FORM:
        return !algorithm || cc_algorithm_fits(algorithm, c);
    case CC_PARAMETER_PLACEMENT:
        return cc_hosts_allow_placement(space->selection->host_slots, c);
    case CC_PARAMETER_TYPE: /* what the user names in full shows as skipped */
        return !space->capabilities || !cc_refuses_op(space->capabilities, &c->pattern) ||
               (space->selection->types && space->selection->ops);
    case CC_PARAMETER_FAMILY: /* floats that overflow have a rule only where the library saturates */
        return c->family != CC_OVERFLOW || !c->pattern.type->format || !space->capabilities ||
               cc_saturates(space->capabilities, &c->pattern);
    default:
        return true;
    }
}

cc_set cc_draft_conflict(const cc_sweep_space *space, const cc_draft *draft, cc_parameter_row parameter)
{
    return is_possible(space, draft, parameter) ? 0
                                                : CC_MEMBER(parameter) | cc_constrained_by(space, parameter);
}

static size_t level_of(const cc_sweep_space *space, const cc_case *c, cc_parameter_row parameter)
{
    if (parameter == CC_PARAMETER_SIZE && space->collective == CC_BARRIER)
        return CC_UP_TO_1_KIB;
    if (parameter == CC_PARAMETER_SIZE && !space->selection->counts.count)
        return cc_size_class_of(c);
    return cc_level_of(&space->numbering, c, parameter);
}

bool cc_draft_of(const cc_sweep_space *space, const cc_case *c, cc_draft *draft)
{
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++) {
        const cc_numbers levels = space->levels[parameter];
        const size_t level = level_of(space, c, parameter);
        uint32_t index = 0;

        while (index < levels.count && levels.at[index] != level)
            index++;
        if (index == levels.count)
            return false;
        draft->at[parameter] = index;
    }
    draft->c = *c;
    return space->blocks == CC_ANY_BLOCKS || has_count(space, draft);
}
