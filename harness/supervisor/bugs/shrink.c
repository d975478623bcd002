/* Simplifies a failing case, one parameter at a time, until none can be simpler. */
#include "harness/supervisor/bugs/search.h"

#include "scenarios/matched/different_calls.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum {
    FEW_ITEMS = 16, /* up to here every count is tried, since small ones fail or pass by their remainders */
    QUICK_ITEMS = 1031, /* cheap to run, and enough that the values hide nothing */
    LEVELS_WORTH_A_LAUNCH = 3,
};

static bool take(cc_search *search, cc_scenario_case *s, cc_scenario_case variant)
{
    if (cc_run_variant(search, &variant) != CC_VARIANT_FAILS)
        return false;
    *s = variant;
    return true;
}

static bool take_count(cc_search *search, cc_scenario_case *s, size_t count)
{
    return take(search, s, cc_resized(s, s->c.pattern.size, count));
}

static bool can_change_count(const cc_search *search, const cc_scenario_case *s)
{
    return cc_has_variable(s, CC_PARAMETER_SIZE) && !(search->space->fixed & CC_MEMBER(CC_PARAMETER_SIZE));
}

/* The count that gives the variant at least the bytes of the case. */
static size_t count_for_bytes_of(const cc_scenario_case *s, const cc_scenario_case *variant)
{
    const size_t item = cc_item_in(CC_IN_BYTES, &variant->c);

    return (s->c.pattern.count * cc_item_in(CC_IN_BYTES, &s->c) + item - 1) / item;
}

/* The failure may go by the bytes, by those of all ranks, by the longest block, or by a remainder, all of
 * which the change moves. */
static bool take_at_some_count(cc_search *search, cc_scenario_case *s, cc_scenario_case variant)
{
    const size_t count = variant.c.pattern.count, ranks = (size_t)variant.c.pattern.size;
    const bool has_new_blocks = variant.c.pattern.layout != s->c.pattern.layout,
               has_new_ranks = variant.c.pattern.size != s->c.pattern.size,
               has_new_items = cc_item_in(CC_IN_BYTES, &variant.c) != cc_item_in(CC_IN_BYTES, &s->c);
    const size_t others[] = {has_new_items ? count_for_bytes_of(s, &variant) : 0,
                             has_new_blocks ? count + 2 : 0,
                             has_new_blocks ? count / 4 : 0,
                             has_new_ranks ? count + 1 : 0,
                             has_new_ranks ? (count * (size_t)s->c.pattern.size + ranks - 1) / ranks : 0,
                             has_new_ranks ? (count + ranks - 1) / ranks * ranks : 0};

    if (take(search, s, variant))
        return true;
    for (size_t i = 0; count && can_change_count(search, s) && i < CC_COUNT_OF(others); i++)
        if (others[i] && take(search, s, cc_resized(&variant, (int)ranks, others[i])))
            return true;
    return false;
}

static bool simplify(cc_search *search, cc_scenario_case *s, cc_parameter_row parameter)
{
    cc_numbers levels = cc_levels_to_try(search->space, s, parameter);
    const size_t own = cc_variable_level(search->space, s, parameter);
    size_t tried = 0;
    bool is_simpler = false;

    for (size_t i = 0; !is_simpler && levels.at[i] != own; i++) {
        cc_scenario_case variant = *s;

        if (cc_all_cost_launches(search) && parameter != CC_PARAMETER_NP && tried == LEVELS_WORTH_A_LAUNCH)
            break;
        if (!cc_vary(search->space, &variant, parameter, levels.at[i], NULL))
            continue;
        tried++;
        is_simpler = take_at_some_count(search, s, variant);
    }
    free(levels.at);
    return is_simpler;
}

/* Bisects, as if every count above some threshold failed. */
static bool use_smaller_count(cc_search *search, cc_scenario_case *s)
{
    const size_t count = s->c.pattern.count;
    size_t passes = 0;

    if (!count)
        return take_count(search, s, 1);
    while (passes + 1 < s->c.pattern.count && cc_has_time(search)) {
        const size_t fails = s->c.pattern.count, next = passes < FEW_ITEMS   ? passes + 1
                                                        : 4 * passes < fails ? 2 * passes
                                                                             : (passes + fails) / 2;

        /* One count may pass only because it divides evenly. */
        if (!take_count(search, s, next) && (next + 1 == fails || !take_count(search, s, next + 1)))
            passes = cc_min_size(next + 1, fails - 1);
    }
    return s->c.pattern.count < count;
}

/* For a failure that needs a multiple of some number. */
static bool divide_count(cc_search *search, cc_scenario_case *s)
{
    static const size_t primes[] = {2, 3, 5, 7};
    const size_t count = s->c.pattern.count;

    for (size_t i = 0; count > FEW_ITEMS && i < CC_COUNT_OF(primes); i++)
        if (count % primes[i] == 0 && take_count(search, s, count / primes[i]))
            return true;
    return false;
}

/* The failure may be that of a plain call among the others that the case makes. */
static bool use_plain_call(cc_search *search, cc_scenario_case *s)
{
    cc_case calls[CC_MOST_DIFFERENT_CALLS];
    const size_t count = cc_different_calls(&s->c, calls);
    const int processes = s->c.pattern.size;

    if (s->scenario != CC_MATCHED)
        return take(search, s, (cc_scenario_case){.c = s->c, .scenario = CC_MATCHED});
    for (size_t i = 1; i < count; i++)
        if (take(search, s, (cc_scenario_case){.c = calls[i], .scenario = CC_MATCHED}))
            return true;
    for (int ranks = processes / 2; s->c.comm == CC_SPLIT && ranks <= (processes + 1) / 2; ranks++) {
        cc_scenario_case half = cc_resized(s, ranks, s->c.pattern.count);

        half.c.comm = CC_WORLD;
        if (!(search->space->fixed & CC_MEMBER(CC_PARAMETER_NP)) && take(search, s, half))
            return true;
    }
    return false;
}

static bool drop_extras(cc_search *search, cc_scenario_case *s)
{
    cc_scenario_case usual = *s;

    usual.c.once = false;
    usual.actor = 0;
    return (s->c.once || s->actor) && take(search, s, usual);
}

/* Other ranks need another launch, so they come last. */
static bool simplify_all_but_count(cc_search *search, cc_scenario_case *s)
{
    bool is_simpler = drop_extras(search, s);

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        if (parameter != CC_PARAMETER_COLLECTIVE && parameter != CC_PARAMETER_NP &&
            parameter != CC_PARAMETER_SIZE)
            is_simpler |= simplify(search, s, parameter);
    return is_simpler || use_plain_call(search, s) || simplify(search, s, CC_PARAMETER_NP);
}

void cc_shrink(cc_search *search, cc_scenario_case *s)
{
    search->purpose = "shrinking it";
    for (size_t count = QUICK_ITEMS; can_change_count(search, s) && 4 * count < s->c.pattern.count;)
        if (!take_count(search, s, count))
            count = 8 * count + 1;
    /* The count comes last, since in a short block the values can hide a failure. */
    while (cc_has_time(search) &&
           (simplify_all_but_count(search, s) ||
            (can_change_count(search, s) && (use_smaller_count(search, s) || divide_count(search, s)))))
        continue;
}

/* Takes the last id of `from`, and puts it at the start of `to`. */
static void move_back(json_t *from, json_t *to)
{
    json_array_insert(to, 0, json_array_get(from, json_array_size(from) - 1));
    json_array_remove(from, json_array_size(from) - 1);
}

static void shrink_first_after(cc_search *search)
{
    cc_scenario_case read;
    cc_error flaw;

    if (cc_read_case(cc_json_text_at(search->after, 0), &read, &flaw) != CC_OK)
        return;

    cc_scenario_case s = read;
    json_array_remove(search->after, 0);
    cc_shrink(search, &s);

    char *id = cc_id_of(&s);
    json_array_insert_new(search->after, 0, json_string(id));
    free(id);
    cc_scenario_case_free(&read);
}

void cc_shrink_history(cc_search *search, const cc_scenario_case *last)
{
    const cc_variant_space *whole = search->space;
    cc_variant_space same_ranks = *whole;
    json_t *ids = json_array_size(search->before) ? cc_ids_around(search, last) : NULL;

    if (!ids)
        return;
    same_ranks.fixed |= CC_MEMBER(CC_PARAMETER_NP);
    search->space = &same_ranks;
    json_decref(search->before);
    search->before = ids;
    search->after = json_array();
    move_back(search->before, search->after);
    while (json_array_size(search->before)) {
        move_back(search->before, search->after);
        if (cc_has_time(search))
            shrink_first_after(search);
    }
    json_array_remove(search->after, json_array_size(search->after) - 1);
    json_array_extend(search->before, search->after);
    json_decref(search->after);
    search->after = NULL;
    search->space = whole;
}
