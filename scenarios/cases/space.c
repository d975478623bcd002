#include "scenarios/cases/space.h"

#include "scenarios/cases/rank_placement.h"
#include "support/assert.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const cc_space cc_whole_space = {0};

/* Which calls have a parameter */

static bool moves_data(const cc_case *c)
{
    return c->pattern.collective != CC_BARRIER;
}

static bool reduces(const cc_case *c)
{
    return cc_reduces(c->pattern.collective);
}

static bool is_rooted(const cc_case *c)
{
    return cc_is_rooted(c->pattern.collective);
}

static bool is_variable(const cc_case *c)
{
    return cc_contract_of(c->pattern.collective)->variable;
}

static bool is_among_neighbours(const cc_case *c)
{
    return cc_is_neighbourhood(c->pattern.collective);
}

static bool is_forced(const cc_case *c)
{
    return c->algorithm[0];
}

/* Constraints */

static const char *np_flaw(const cc_case *c)
{
    if (c->pattern.size < 1)
        return "a call needs a rank";
    return NULL;
}

static const char *segment_flaw(const cc_case *c)
{
    if (c->segment && !is_forced(c))
        return "a segment size needs an algorithm";
    return NULL;
}

static const char *comm_flaw(const cc_case *c)
{
    static const int fewest_ranks[CC_COMM_KIND_COUNT] = {
        [CC_REVERSED] = 2, [CC_ROTATED] = 3, [CC_SPLIT] = 3, [CC_INTER] = 2, [CC_INTER_SPLIT] = 3};

    if (c->pattern.size < fewest_ranks[c->comm])
        return "that communicator needs more ranks";
    if (cc_first_group(c) && !cc_takes_intercomm(c->pattern.collective))
        return "the collective takes no intercommunicator";
    if (cc_first_group(c) && is_forced(c))
        return "a forced algorithm is for an intracommunicator";
    return NULL;
}

static const char *root_flaw(const cc_case *c)
{
    if (c->pattern.root >= (is_rooted(c) ? cc_smallest_comm(c) : 1))
        return "the call has no such root";
    return NULL;
}

static const char *in_place_flaw(const cc_case *c)
{
    if (c->pattern.in_place && !cc_has_in_place(c->pattern.collective))
        return "the collective has no in-place form";
    if (c->pattern.in_place && cc_first_group(c))
        return "an intercommunicator takes no call in place";
    return NULL;
}

static const char *layout_flaw(const cc_case *c)
{
    if (!cc_layout_applies(c->pattern.layout, c->pattern.collective))
        return "the layout does not apply to the collective";
    return NULL;
}

static const char *misaligned_flaw(const cc_case *c)
{
    if (c->misaligned && !moves_data(c))
        return "a barrier has no buffer";
    return NULL;
}

static const char *datatype_flaw(const cc_case *c)
{
    if (cc_has_derived_types(&c->pattern) && !moves_data(c))
        return "a barrier has no buffer";
    if (reduces(c) && c->pattern.datatypes->send != c->pattern.datatypes->receive)
        return "a reduction on a derived type needs one shape on both sides";
    return NULL;
}

static const char *op_flaw(const cc_case *c)
{
    if (c->pattern.op && !c->pattern.op->user_defined && cc_has_derived_types(&c->pattern))
        return "a reduction on a derived type needs a user op";
    return NULL;
}

static const char *type_flaw(const cc_case *c)
{
    if (c->pattern.op && !cc_op_applies(c->pattern.op, c->pattern.type))
        return "the op does not apply to the type";
    return NULL;
}

static const char *family_flaw(const cc_case *c)
{
    if (!cc_family_applies(c->family, c->pattern.type, c->pattern.op))
        return "the inputs do not apply to the type and op";
    return NULL;
}

static const char *buffers_flaw(const cc_case *c)
{
    if (c->usage.buffers && is_rooted(c) && (c->pattern.in_place || c->misaligned))
        return "the root must use registered buffers as the other ranks do, so not in place or misaligned";
    return NULL;
}

static const char *device_scalar_flaw(const cc_case *c)
{
    if (c->usage.device_scalar && (!c->pattern.op || c->pattern.op->arithmetic != CC_PREMUL_SUM))
        return "only premul_sum has a scalar";
    return NULL;
}

static const char *topology_flaw(const cc_case *c)
{
    if (c->pattern.topology != CC_RING && !is_among_neighbours(c))
        return "only a neighbourhood collective has a topology";
    return NULL;
}

static const char *large_count_flaw(const cc_case *c)
{
    if (c->pattern.large_count && !moves_data(c))
        return "a barrier has no count";
    return NULL;
}

/* Numbers */

bool cc_numbers_have(cc_numbers numbers, uint64_t value)
{
    for (size_t i = 0; i < numbers.count; i++)
        if (numbers.at[i] == value)
            return true;
    return false;
}

void cc_numbers_add(cc_numbers *numbers, uint64_t value)
{
    if (cc_numbers_have(*numbers, value))
        return;
    numbers->at = cc_reserve(numbers->at, &numbers->capacity, numbers->count + 1, sizeof *numbers->at);
    numbers->at[numbers->count++] = value;
}

cc_status cc_numbers_add_rank_range(cc_numbers *numbers, const char *text, const char *dash, cc_error *err)
{
    char *start = cc_format("%.*s", (int)(dash - text), text);
    uint64_t first = 0, last = 0;
    cc_status status = cc_parse_whole(start, 1, CC_MOST_PROCESSES, &first, err);

    if (status == CC_OK)
        status = cc_parse_whole(dash + 1, first, CC_MOST_PROCESSES, &last, err);
    for (uint64_t count = first; status == CC_OK && count <= last; count++)
        cc_numbers_add(numbers, count);
    free(start);
    return status;
}

static size_t number_levels(cc_numbers listed, size_t largest)
{
    return listed.count ? listed.count : largest + 1;
}

static size_t number_at(cc_numbers listed, size_t level)
{
    return listed.count ? listed.at[level] : level;
}

static size_t level_of_number(cc_numbers listed, size_t number)
{
    size_t level = 0;

    while (level < listed.count && listed.at[level] != number)
        level++;
    return listed.count ? level : number;
}

static size_t np_levels(const cc_space *space, const cc_case *c)
{
    (void)c;
    return number_levels(space->processes, CC_MOST_PROCESSES);
}

static void set_np(const cc_space *space, cc_case *c, size_t level)
{
    c->pattern.size = (int)number_at(space->processes, level);
    if (c->pattern.root && c->pattern.root >= c->pattern.size)
        c->pattern.root = c->pattern.size - 1;
}

static size_t get_np(const cc_space *space, const cc_case *c)
{
    return level_of_number(space->processes, (size_t)c->pattern.size);
}

static size_t segment_levels(const cc_space *space, const cc_case *c)
{
    (void)c;
    return number_levels(space->segments, INT_MAX);
}

static void set_segment(const cc_space *space, cc_case *c, size_t level)
{
    c->segment = number_at(space->segments, level);
}

static size_t get_segment(const cc_space *space, const cc_case *c)
{
    return level_of_number(space->segments, c->segment);
}

static size_t root_levels(const cc_space *space, const cc_case *c)
{
    return number_levels(space->roots, (size_t)c->pattern.size - 1);
}

static void set_root(const cc_space *space, cc_case *c, size_t level)
{
    c->pattern.root = (int)number_at(space->roots, level);
}

static size_t get_root(const cc_space *space, const cc_case *c)
{
    return level_of_number(space->roots, (size_t)c->pattern.root);
}

static size_t size_levels(const cc_space *space, const cc_case *c)
{
    (void)c;
    return number_levels(space->counts, CC_LARGEST_COUNT);
}

static void set_size(const cc_space *space, cc_case *c, size_t level)
{
    c->pattern.count = number_at(space->counts, level);
}

static size_t get_size(const cc_space *space, const cc_case *c)
{
    return level_of_number(space->counts, c->pattern.count);
}

/* Algorithms */

bool cc_algorithm_fits(const cc_algorithm *algorithm, const cc_case *c)
{
    return algorithm->collective == c->pattern.collective && algorithm->forms & CC_MEMBER(c->pattern.form);
}

static size_t algorithm_levels(const cc_space *space, const cc_case *c)
{
    (void)c;
    return space->forcing ? (size_t)space->forcing->algorithm_count : 1;
}

static void set_algorithm(const cc_space *space, cc_case *c, size_t level)
{
    if (space->forcing)
        memcpy(c->algorithm, space->forcing->algorithms[level].name, sizeof c->algorithm);
    else
        c->algorithm[0] = '\0';
}

static size_t get_algorithm(const cc_space *space, const cc_case *c)
{
    int level = 0;

    if (!space->forcing)
        return is_forced(c);
    for (const cc_algorithm *all = space->forcing->algorithms; level < space->forcing->algorithm_count;
         level++)
        if (cc_algorithm_fits(&all[level], c) && strcmp(all[level].name, c->algorithm) == 0)
            break;
    return (size_t)level;
}

/* Names and truths */

/* Only a reduction has an op and a choice of inputs, and a barrier has no count. */
static void set_collective(const cc_space *space, cc_case *c, size_t level)
{
    const cc_case plain = cc_plain_case((cc_collective)level, c->pattern.size, c->pattern.count);

    (void)space;
    if (reduces(c) != reduces(&plain)) {
        c->pattern.op = plain.pattern.op;
        c->family = plain.family;
    }
    c->pattern.collective = plain.pattern.collective;
    c->pattern.count = plain.pattern.count;
}

static size_t get_collective(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->pattern.collective;
}

static void set_idiom(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->idiom = (cc_idiom)level;
}

static size_t get_idiom(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->idiom;
}

static void set_placement(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->placement = (cc_rank_placement)level;
}

static size_t get_placement(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->placement;
}

static void set_form(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->pattern.form = (cc_form)level;
}

static size_t get_form(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->pattern.form;
}

static void set_comm(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->comm = (cc_comm_kind)level;
}

static size_t get_comm(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->comm;
}

static void set_in_place(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->pattern.in_place = level;
}

static size_t get_in_place(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->pattern.in_place;
}

static void set_layout(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->pattern.layout = (cc_layout)level;
}

static size_t get_layout(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->pattern.layout;
}

static void set_misaligned(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->misaligned = level;
}

static size_t get_misaligned(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->misaligned;
}

static void set_datatype(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->pattern.datatypes = cc_datatype_pair_at(level);
}

static size_t get_datatype(const cc_space *space, const cc_case *c)
{
    (void)space;
    return (size_t)(c->pattern.datatypes - cc_datatype_pair_at(0));
}

static void set_op(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->pattern.op = cc_op_at(level);
}

static size_t get_op(const cc_space *space, const cc_case *c)
{
    (void)space;
    return cc_op_index(c->pattern.op);
}

static void set_type(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->pattern.type = cc_type_at(level);
}

static size_t get_type(const cc_space *space, const cc_case *c)
{
    (void)space;
    return cc_type_index(c->pattern.type);
}

/* The user's files are no level: they also fix the ranks, the type and the count. */
static size_t family_levels(const cc_space *space, const cc_case *c)
{
    (void)space, (void)c;
    return CC_GENERATED_FAMILY_COUNT;
}

static void set_family(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->family = (cc_family)level;
}

static size_t get_family(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->family;
}

static void set_blocking_comm(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->usage.blocking_comm = level;
}

static size_t get_blocking_comm(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->usage.blocking_comm;
}

static void set_buffers(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->usage.buffers = (cc_registration)level;
}

static size_t get_buffers(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->usage.buffers;
}

static void set_device_scalar(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->usage.device_scalar = level;
}

static size_t get_device_scalar(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->usage.device_scalar;
}

static void set_topology(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->pattern.topology = (cc_process_topology)level;
}

static size_t get_topology(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->pattern.topology;
}

static void set_large_count(const cc_space *space, cc_case *c, size_t level)
{
    (void)space;
    c->pattern.large_count = level;
}

static size_t get_large_count(const cc_space *space, const cc_case *c)
{
    (void)space;
    return c->pattern.large_count;
}

// clang-format off
const cc_parameter cc_parameters[CC_PARAMETER_COUNT] = {
    [CC_PARAMETER_COLLECTIVE] = {"collective", CC_NAMED_LEVELS, .names = &cc_collectives,
        .set = set_collective, .get = get_collective},
    [CC_PARAMETER_IDIOM] = {"idiom", CC_NAMED_LEVELS, .names = &cc_idioms, .is_rare = true,
        .set = set_idiom, .get = get_idiom},
    [CC_PARAMETER_NP] = {"np", CC_NUMBER_LEVELS,
        .levels = np_levels, .set = set_np, .get = get_np, .flaw = np_flaw},
    [CC_PARAMETER_ALGORITHM] = {"algorithm", CC_ALGORITHM_LEVELS, .is_rare = true,
        .levels = algorithm_levels, .set = set_algorithm, .get = get_algorithm},
    [CC_PARAMETER_SEGMENT] = {"segment", CC_NUMBER_LEVELS, .applies = is_forced,
        .levels = segment_levels, .set = set_segment, .get = get_segment, .flaw = segment_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_ALGORITHM)},
    [CC_PARAMETER_FORM] = {"form", CC_NAMED_LEVELS, .names = &cc_forms,
        .set = set_form, .get = get_form},
    [CC_PARAMETER_COMM] = {"comm", CC_NAMED_LEVELS, .names = &cc_comm_kinds,
        .set = set_comm, .get = get_comm, .flaw = comm_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_NP) | CC_MEMBER(CC_PARAMETER_ALGORITHM)},
    [CC_PARAMETER_ROOT] = {"root", CC_NUMBER_LEVELS, .applies = is_rooted,
        .levels = root_levels, .set = set_root, .get = get_root, .flaw = root_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_NP) | CC_MEMBER(CC_PARAMETER_COMM)},
    [CC_PARAMETER_PLACEMENT] = {"placement", CC_NAMED_LEVELS, .names = &cc_rank_placements, .is_rare = true,
        .set = set_placement, .get = get_placement, .flaw = cc_rank_placement_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_NP) | CC_MEMBER(CC_PARAMETER_COMM)},
    [CC_PARAMETER_IN_PLACE] = {"in_place", CC_TRUTH_LEVELS, .applies = moves_data,
        .set = set_in_place, .get = get_in_place, .flaw = in_place_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_COMM)},
    [CC_PARAMETER_LAYOUT] = {"layout", CC_NAMED_LEVELS, .names = &cc_layouts, .applies = is_variable,
        .set = set_layout, .get = get_layout, .flaw = layout_flaw},
    [CC_PARAMETER_MISALIGNED] = {"misaligned", CC_TRUTH_LEVELS, .applies = moves_data,
        .set = set_misaligned, .get = get_misaligned, .flaw = misaligned_flaw},
    [CC_PARAMETER_DATATYPE] = {"shape", CC_NAMED_LEVELS, .names = &cc_datatype_pairs, .applies = moves_data,
        .set = set_datatype, .get = get_datatype, .flaw = datatype_flaw},
    [CC_PARAMETER_OP] = {"op", CC_NAMED_LEVELS, .names = &cc_ops, .applies = reduces,
        .set = set_op, .get = get_op, .flaw = op_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_DATATYPE)},
    [CC_PARAMETER_TYPE] = {"type", CC_NAMED_LEVELS, .names = &cc_types, .applies = moves_data,
        .set = set_type, .get = get_type, .flaw = type_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_OP)},
    [CC_PARAMETER_FAMILY] = {"inputs", CC_NAMED_LEVELS, .names = &cc_families, .applies = reduces,
        .levels = family_levels, .set = set_family, .get = get_family, .flaw = family_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_OP) | CC_MEMBER(CC_PARAMETER_TYPE)},
    [CC_PARAMETER_SIZE] = {"count", CC_NUMBER_LEVELS, .applies = moves_data,
        .levels = size_levels, .set = set_size, .get = get_size},
    [CC_PARAMETER_BLOCKING_COMM] = {"blocking_comm", CC_TRUTH_LEVELS, .is_rare = true, .applies = moves_data,
        .set = set_blocking_comm, .get = get_blocking_comm},
    [CC_PARAMETER_BUFFERS] = {"buffers", CC_NAMED_LEVELS, .names = &cc_registrations, .is_rare = true,
        .applies = moves_data, .set = set_buffers, .get = get_buffers, .flaw = buffers_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_IN_PLACE) | CC_MEMBER(CC_PARAMETER_MISALIGNED)},
    [CC_PARAMETER_DEVICE_SCALAR] = {"device_scalar", CC_TRUTH_LEVELS, .is_rare = true, .applies = reduces,
        .set = set_device_scalar, .get = get_device_scalar, .flaw = device_scalar_flaw,
        .depends_on = CC_MEMBER(CC_PARAMETER_OP)},
    [CC_PARAMETER_TOPOLOGY] = {"topology", CC_NAMED_LEVELS, .names = &cc_process_topologies,
        .applies = is_among_neighbours, .set = set_topology, .get = get_topology, .flaw = topology_flaw},
    [CC_PARAMETER_LARGE_COUNT] = {"large_count", CC_TRUTH_LEVELS, .is_rare = true, .applies = moves_data,
        .set = set_large_count, .get = get_large_count, .flaw = large_count_flaw},
};
// clang-format on

size_t cc_level_count(const cc_space *space, const cc_case *c, cc_parameter_row parameter)
{
    const cc_parameter *row = &cc_parameters[parameter];

    if (!cc_has_parameter(c, parameter))
        return 1;
    return row->levels ? row->levels(space, c) : row->names ? row->names->count : 2;
}

void cc_set_level(const cc_space *space, cc_case *c, cc_parameter_row parameter, size_t level)
{
    if (!cc_has_parameter(c, parameter))
        return;
    CC_DEBUG_ASSERT(level < cc_level_count(space, c, parameter));
    cc_parameters[parameter].set(space, c, level);
}

size_t cc_level_of(const cc_space *space, const cc_case *c, cc_parameter_row parameter)
{
    return cc_has_parameter(c, parameter) ? cc_parameters[parameter].get(space, c) : 0;
}

const char *cc_case_flaw(const cc_case *c)
{
    const char *flaw = NULL;

    for (cc_parameter_row parameter = 0; !flaw && parameter < CC_PARAMETER_COUNT; parameter++)
        flaw = cc_parameter_flaw(c, parameter);
    return flaw;
}

cc_scenario_case cc_resized(const cc_scenario_case *s, int processes, size_t count)
{
    cc_scenario_case resized = *s;

    CC_ASSERT(processes >= 0 && processes <= CC_MOST_PROCESSES);
    cc_set_level(&cc_whole_space, &resized.c, CC_PARAMETER_NP, (size_t)processes);
    if (moves_data(&s->c))
        cc_set_level(&cc_whole_space, &resized.c, CC_PARAMETER_SIZE, count);
    resized.actor = s->actor < processes ? s->actor : processes - 1;
    return resized;
}

static void set_trait(const cc_parameter *row, const cc_case *c, size_t level, cc_facts *record)
{
    switch (row->kind) {
    case CC_NAMED_LEVELS:
        cc_fact_text(record, row->name, cc_table_label(row->names, level)->name);
        break;
    case CC_TRUTH_LEVELS:
        cc_fact_flag(record, row->name, level);
        break;
    case CC_NUMBER_LEVELS:
        cc_fact_integer(record, row->name, (int64_t)level);
        break;
    case CC_ALGORITHM_LEVELS:
        cc_fact_text(record, row->name, c->algorithm);
        break;
    }
}

void cc_case_traits(const cc_case *c, cc_facts *record)
{
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++) {
        const size_t level = cc_level_of(&cc_whole_space, c, parameter);

        if (cc_has_parameter(c, parameter) && (level || !cc_parameters[parameter].is_rare))
            set_trait(&cc_parameters[parameter], c, level, record);
    }
    cc_fact_integer(record, CC_KEY_SMALLEST_COMM, cc_smallest_comm(c));
    if (is_rooted(c) && cc_first_group(c))
        cc_fact_integer(record, CC_KEY_ROOT_IN_GROUP,
                        c->pattern.root -
                            cc_local_group(c->pattern.size, cc_first_group(c), c->pattern.root).first);
    /* The other half of a split is the larger one. */
    if (is_among_neighbours(c))
        cc_fact_flag(record, CC_KEY_REPEATED_NEIGHBOUR,
                     cc_repeats_neighbour(c->pattern.topology, cc_smallest_comm(c)) ||
                         (c->comm == CC_SPLIT &&
                          cc_repeats_neighbour(c->pattern.topology, (c->pattern.size + 1) / 2)));
    if (moves_data(c))
        cc_fact_integer(record, CC_KEY_BYTES, (int64_t)cc_case_bytes(c));
}
