#include "harness/supervisor/bugs/levels.h"

#include "support/memory.h"

#include <stdlib.h>

/* Up to here every rank count and root is tried. */
enum { FEW_RANKS = 8 };

void cc_levels_seen_free(cc_levels_seen *seen)
{
    free(seen->failing.at);
    free(seen->passing.at);
    free(seen->masked.at);
}

static const cc_table *names_of(const cc_scenario_case *s, cc_parameter_row parameter)
{
    return parameter == CC_SITUATION ? cc_scenario_at(s->scenario)->syntax.situations
                                     : cc_parameters[parameter].names;
}

bool cc_has_variable(const cc_scenario_case *s, cc_parameter_row parameter)
{
    return parameter == CC_SITUATION ? names_of(s, parameter) != NULL : cc_has_parameter(&s->c, parameter);
}

static size_t algorithm_level(const cc_capabilities *capabilities, const char *name)
{
    int i = 0;

    while (i < capabilities->algorithm_count && strcmp(capabilities->algorithms[i].name, name) != 0)
        i++;
    return *name ? (size_t)i + 1 : 0;
}

size_t cc_variable_level(const cc_variant_space *space, const cc_scenario_case *s, cc_parameter_row parameter)
{
    if (parameter == CC_SITUATION)
        return (size_t)s->situation;
    return parameter == CC_PARAMETER_ALGORITHM ? algorithm_level(space->capabilities, s->c.algorithm)
                                               : cc_level_of(&cc_whole_space, &s->c, parameter);
}

void cc_set_variable(const cc_variant_space *space, cc_scenario_case *s, cc_parameter_row parameter,
                     size_t level)
{
    if (level == cc_variable_level(space, s, parameter))
        return;
    if (parameter == CC_SITUATION)
        s->situation = (int)level;
    else if (parameter == CC_PARAMETER_NP)
        *s = cc_resized(s, (int)level, s->c.pattern.count);
    else if (parameter == CC_PARAMETER_ROOT) /* perhaps beyond the ranks, which is a flaw like any other */
        s->c.pattern.root = (int)level;
    else if (parameter == CC_PARAMETER_ALGORITHM && level)
        cc_set_level(&(cc_space){.forcing = space->capabilities}, &s->c, parameter, level - 1);
    else
        cc_set_level(&cc_whole_space, &s->c, parameter, level);
    if (parameter == CC_PARAMETER_ALGORITHM)
        s->c.segment = 0;
}

json_t *cc_level_value(const cc_variant_space *space, const cc_scenario_case *s, cc_parameter_row parameter,
                       size_t level)
{
    if (names_of(s, parameter))
        return json_string(cc_table_label(names_of(s, parameter), level)->name);
    if (parameter == CC_PARAMETER_ALGORITHM)
        return json_string(level ? space->capabilities->algorithms[level - 1].name : "none");
    return cc_parameters[parameter].kind == CC_TRUTH_LEVELS ? json_boolean(level)
                                                            : json_integer((json_int_t)level);
}

static void add_thinning_out(cc_numbers *levels, int first, int last, int own)
{
    for (int number = first; number <= last; number += number < FEW_RANKS ? 1 : number / 4) {
        if (own < number)
            cc_numbers_add(levels, (uint64_t)own);
        cc_numbers_add(levels, (uint64_t)number);
    }
    cc_numbers_add(levels, (uint64_t)own);
    cc_numbers_add(levels, (uint64_t)last);
}

static void add_algorithms(const cc_capabilities *capabilities, const cc_case *c, cc_numbers *levels)
{
    cc_numbers_add(levels, 0);
    for (int i = 0; i < capabilities->algorithm_count; i++)
        if (cc_algorithm_fits(&capabilities->algorithms[i], c))
            cc_numbers_add(levels, algorithm_level(capabilities, capabilities->algorithms[i].name));
}

static void add_named(const cc_scenario_case *s, cc_parameter_row parameter, cc_numbers *levels)
{
    /* Every reader knows the first three, and the others have the remaining sizes. */
    static const char *const first_types[] = {"f32", "i32", "f64", "i8", "i16", "complex_f64"};
    const size_t count = parameter == CC_SITUATION ? names_of(s, parameter)->count
                                                   : cc_level_count(&cc_whole_space, &s->c, parameter);

    for (size_t i = 0; parameter == CC_PARAMETER_TYPE && i < CC_COUNT_OF(first_types); i++)
        cc_numbers_add(levels, cc_type_index(cc_type_named(first_types[i])));
    for (size_t level = 0; level < count; level++)
        if (parameter != CC_PARAMETER_IDIOM || !cc_idiom_is_long((cc_idiom)level))
            cc_numbers_add(levels, level);
}

cc_numbers cc_levels_to_try(const cc_variant_space *space, const cc_scenario_case *s,
                            cc_parameter_row parameter)
{
    const size_t own = cc_variable_level(space, s, parameter);
    cc_numbers levels = {0};

    if (!cc_has_variable(s, parameter) || space->fixed & CC_MEMBER(parameter))
        cc_numbers_add(&levels, own);
    else if (parameter == CC_PARAMETER_NP)
        add_thinning_out(&levels, 1, space->most_processes, (int)own);
    else if (parameter == CC_PARAMETER_ROOT)
        add_thinning_out(&levels, 0, cc_smallest_comm(&s->c) - 1, (int)own);
    else if (parameter == CC_PARAMETER_ALGORITHM)
        add_algorithms(space->capabilities, &s->c, &levels);
    else if (parameter == CC_PARAMETER_SEGMENT)
        cc_numbers_add(&levels, 0);
    else
        add_named(s, parameter, &levels);
    cc_numbers_add(&levels, own);
    return levels;
}

/* The ids of some scenarios lack some parts. */
static bool has_id(const cc_variant_space *space, const cc_scenario_case *s)
{
    char *id = cc_id_of(s);
    cc_scenario_case read;
    cc_error flaw;
    bool is_same = cc_read_case(id, &read, &flaw) == CC_OK;

    free(id);
    if (!is_same)
        return false;
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        is_same &= cc_variable_level(space, s, parameter) == cc_variable_level(space, &read, parameter);
    cc_scenario_case_free(&read);
    return is_same;
}

bool cc_is_in_space(const cc_variant_space *space, const cc_scenario_case *s)
{
    cc_requirements requirements = {0};

    if (s->c.pattern.size > space->most_processes || cc_flaw_of(s) ||
        cc_excludes_case(space->without, &s->c) || !has_id(space, s))
        return false;
    cc_inspect_case(s, space->settings, space->capabilities, &requirements, NULL);

    const bool is_supported = !requirements.unsupported.length;
    cc_text_free(&requirements.unsupported);
    return is_supported;
}

typedef struct {
    const cc_variant_space *space;
    const cc_levels_seen *seen;
    cc_parameter_row varied;
    cc_set free; /* the earlier parameters that may change though they have no flaw */
} mending;

static bool mend_from(const mending *m, cc_scenario_case *s, cc_parameter_row parameter);

// NOLINTNEXTLINE(misc-no-recursion): one level for each parameter
static bool mend_with(const mending *m, cc_scenario_case *s, cc_parameter_row parameter, cc_numbers levels)
{
    for (size_t i = 0; i < levels.count; i++) {
        cc_scenario_case other = *s;

        if (m->seen && cc_numbers_have(m->seen[parameter].passing, levels.at[i]))
            continue;
        cc_set_variable(m->space, &other, parameter, levels.at[i]);
        if (!cc_parameter_flaw(&other.c, parameter) && mend_from(m, &other, parameter + 1)) {
            *s = other;
            return true;
        }
    }
    return false;
}

/* Takes a parameter that does not apply back to the value that stands for none. */
static void clear_unused(cc_case *c)
{
    const cc_case plain = cc_plain_case(c->pattern.collective, c->pattern.size, c->pattern.count);

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        if (!cc_has_parameter(c, parameter) && cc_parameter_flaw(c, parameter))
            cc_parameters[parameter].set(&cc_whole_space, c,
                                         cc_parameters[parameter].get(&cc_whole_space, &plain));
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool mend_from(const mending *m, cc_scenario_case *s, cc_parameter_row parameter)
{
    if (parameter == CC_PARAMETER_COUNT)
        return cc_is_in_space(m->space, s);

    const bool is_flawed = cc_parameter_flaw(&s->c, parameter);
    if (!is_flawed && mend_from(m, s, parameter + 1))
        return true;
    if (parameter == m->varied || m->space->fixed & CC_MEMBER(parameter) ||
        !(m->free & CC_MEMBER(parameter) || (is_flawed && (m->seen || parameter > m->varied))))
        return false;
    if (parameter == CC_PARAMETER_SIZE)
        return mend_with(m, s, parameter, (cc_numbers){(uint64_t[]){1, 0}, 2, 2});

    cc_numbers levels = cc_levels_to_try(m->space, s, parameter);
    const bool is_mended = (m->seen && mend_with(m, s, parameter, m->seen[parameter].failing)) ||
                           mend_with(m, s, parameter, levels);
    free(levels.at);
    return is_mended;
}

bool cc_vary(const cc_variant_space *space, cc_scenario_case *s, cc_parameter_row parameter, size_t level,
             const cc_levels_seen seen[CC_VARIABLE_COUNT])
{
    const mending m = {space, seen, parameter,
                       seen && parameter != CC_SITUATION ? cc_parameters[parameter].depends_on : 0};

    cc_set_variable(space, s, parameter, level);
    clear_unused(&s->c);
    return s->scenario == CC_MATCHED || cc_flaw_of(s) ? mend_from(&m, s, 0) : cc_is_in_space(space, s);
}
