#include "scenarios/cases/parts.h"

#include "oracles/model/hash.h"
#include "support/memory.h"

/* The number of types sets the size of a covering array. Fortran's lie in memory as C's do, and a
 * neighbourhood collective passes any type straight on to messages, so one of each size and padding does. */
static cc_set primary_types(const cc_sweep_space *space)
{
    static const char *const among_neighbours[] = {"u8",  "i16",        "f32",
                                                   "f64", "double_int", "complex_long_double"};
    const cc_set all = cc_level_set(space, CC_PARAMETER_TYPE);
    cc_set primary = 0;

    if (space->selection->types)
        return all;
    if (cc_is_neighbourhood(space->collective))
        for (size_t i = 0; i < CC_COUNT_OF(among_neighbours); i++)
            primary |= cc_type_set(among_neighbours[i]);
    else
        for (size_t i = 0; i < cc_types.count; i++)
            primary |= cc_type_at(i)->is_fortran ? 0 : CC_MEMBER(i);
    return all & primary ? all & primary : all;
}

/* The others differ from these only in how they were made, or in the sizes of their groups. */
static cc_set primary_comms(const cc_sweep_space *space)
{
    const cc_set all = cc_level_set(space, CC_PARAMETER_COMM),
                 primary = all & (CC_PLAIN_COMMS | CC_MEMBER(CC_INTER));

    return primary && !space->selection->comms ? primary : all;
}

/* Those of the preferred levels that the space has; or else its lowest. */
static cc_set usual_levels(const cc_sweep_space *space, cc_parameter_row parameter, cc_set preferred)
{
    const cc_set all = cc_level_set(space, parameter);

    return all & preferred ? all & preferred : all & (~all + 1);
}

static cc_sweep_part usual_part(const cc_sweep_space *space, int strength)
{
    return (cc_sweep_part){CC_USUAL_CALLS,
                           usual_levels(space, CC_PARAMETER_COMM, CC_PLAIN_COMMS),
                           usual_levels(space, CC_PARAMETER_LARGE_COUNT, CC_MEMBER(false)),
                           primary_types(space),
                           strength,
                           0};
}

/* A forced algorithm is the same code for any intracommunicator and either size of count. */
static bool has_other_calls(const cc_sweep_space *space)
{
    return !space->selection->algorithms || space->selection->comms;
}

/* The part's own level is in each of its combinations, so the other parameters need a strength less. */
static cc_sweep_part *add_part(cc_sweep_parts *parts, cc_parameter_row parameter, size_t level,
                               bool is_primary)
{
    cc_sweep_part *part = &parts->at[parts->count++];

    *part = parts->at[0];
    part->kind = parameter == CC_PARAMETER_COMM   ? CC_OTHER_COMM
                 : parameter == CC_PARAMETER_TYPE ? CC_SECONDARY_TYPE
                                                  : CC_LARGE_COUNTS;
    part->strength -= is_primary || part->strength == 1 ? 1 : 2;
    part->key = cc_mix(parameter, level);
    return part;
}

cc_sweep_parts cc_parts_of(const cc_sweep_space *space, int strength)
{
    const cc_sweep_part usual = usual_part(space, strength);
    const cc_set comms = cc_level_set(space, CC_PARAMETER_COMM), primary = primary_comms(space),
                 secondary = cc_level_set(space, CC_PARAMETER_TYPE) & ~usual.types;
    cc_sweep_parts parts = {{usual}, 1};

    for (cc_comm_kind comm = 0; has_other_calls(space) && comm < CC_COMM_KIND_COUNT; comm++)
        if (comms & ~usual.comms & CC_MEMBER(comm))
            add_part(&parts, CC_PARAMETER_COMM, comm, primary & CC_MEMBER(comm))->comms = CC_MEMBER(comm);
    if (has_other_calls(space) && cc_level_set(space, CC_PARAMETER_LARGE_COUNT) != usual.large_counts) {
        cc_sweep_part *part = add_part(&parts, CC_PARAMETER_LARGE_COUNT, true, true);

        part->large_counts = CC_MEMBER(true);
        part->comms = primary;
    }
    for (size_t type = 0; type < cc_types.count; type++)
        if (secondary & CC_MEMBER(type))
            add_part(&parts, CC_PARAMETER_TYPE, type, false)->types = CC_MEMBER(type);
    return parts;
}

void cc_keep_part(cc_sweep_space *space, const cc_sweep_part *part)
{
    cc_keep_levels(space, CC_PARAMETER_COMM, part->comms);
    cc_keep_levels(space, CC_PARAMETER_LARGE_COUNT, part->large_counts);
    cc_keep_levels(space, CC_PARAMETER_TYPE, part->types);
}

void cc_keep_full_strength(cc_sweep_space *space)
{
    cc_sweep_part kept = usual_part(space, 0);

    if (has_other_calls(space)) {
        kept.comms = primary_comms(space);
        kept.large_counts = CC_EVERYTHING;
    }
    cc_keep_part(space, &kept);
}
