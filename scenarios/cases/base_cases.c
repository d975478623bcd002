#include "scenarios/cases/base_cases.h"

#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* The count is large enough for every library's rendezvous protocol. */
enum { LARGE_COUNT = 65536, SEGMENT_BYTES = 4096 };

void cc_cases_add(cc_cases *list, const cc_case *c)
{
    list->at = cc_reserve(list->at, &list->capacity, list->count + 1, sizeof *list->at);
    list->at[list->count++] = *c;
}

/* Replaces each case by one for each of these levels. A case that lacks the parameter stays as it is. */
static void cross(cc_cases *list, const cc_space *space, cc_parameter_row parameter, cc_set levels)
{
    const cc_cases before = *list;

    *list = (cc_cases){0};
    for (size_t i = 0; i < before.count; i++) {
        for (size_t level = 0; level < cc_level_count(space, &before.at[i], parameter); level++) {
            cc_case c = before.at[i];

            if (levels != CC_EVERYTHING && cc_has_parameter(&c, parameter) && !(levels & CC_MEMBER(level)))
                continue;
            cc_set_level(space, &c, parameter, level);
            cc_cases_add(list, &c);
        }
    }
    free(before.at);
}

/* The levels that the user named, or else the one of `usual`. */
static cc_set chosen(const cc_selection *selection, const cc_case *usual, cc_parameter_row parameter)
{
    const cc_set named = cc_named_levels(selection, parameter);

    return named ? named : CC_MEMBER(cc_level_of(&cc_whole_space, usual, parameter));
}

/* The same, but if the user leaves that level out, the next one takes its place. */
static cc_set chosen_or_next(const cc_selection *selection, cc_case usual, cc_parameter_row parameter)
{
    const size_t levels = cc_parameters[parameter].names->count;

    for (size_t tried = 0; tried < levels && cc_excludes_level(&selection->without, &usual, parameter);
         tried++)
        cc_parameters[parameter].set(&cc_whole_space, &usual,
                                     (cc_level_of(&cc_whole_space, &usual, parameter) + 1) % levels);
    return chosen(selection, &usual, parameter);
}

/* A schedule is made for one root. */
static int usual_root(const cc_capabilities *capabilities, const cc_pattern *p)
{
    return capabilities && capabilities->only_size == p->size && cc_is_rooted(p->collective)
               ? capabilities->only_root
               : 0;
}

/* The valid cases of each rank count, collective, form, type and op. `usual` is a reduction. */
static cc_cases product_of(const cc_selection *selection, const cc_capabilities *capabilities,
                           const cc_case *usual, cc_set collectives, cc_set forms)
{
    uint64_t usual_processes = (uint64_t)usual->pattern.size;
    const cc_space space = {.processes = cc_numbers_or(selection->processes, &usual_processes, 1)};
    cc_cases list = {0};
    size_t kept = 0;

    CC_ASSERT(usual->pattern.op);
    cc_cases_add(&list, usual);
    cross(&list, &space, CC_PARAMETER_NP, CC_EVERYTHING);
    cross(&list, &space, CC_PARAMETER_COLLECTIVE, collectives & ~CC_NEIGHBOURHOOD_COLLECTIVES);
    cross(&list, &space, CC_PARAMETER_FORM, forms);
    cross(&list, &space, CC_PARAMETER_TYPE, chosen_or_next(selection, *usual, CC_PARAMETER_TYPE));
    cross(&list, &space, CC_PARAMETER_OP, chosen_or_next(selection, *usual, CC_PARAMETER_OP));
    for (size_t i = 0; i < list.count; i++) {
        cc_case c = list.at[i];

        c.pattern.root = usual_root(capabilities, &c.pattern);
        if (!cc_case_flaw(&c) && cc_has_named_level(selection, &c, CC_PARAMETER_TYPE) &&
            cc_has_named_level(selection, &c, CC_PARAMETER_OP))
            list.at[kept++] = c;
    }
    list.count = kept;
    return list;
}

static void add_counts(cc_cases *list, const cc_selection *selection, cc_case c)
{
    /* The small count has an element for each rank, in whole vectors of four. */
    uint64_t usual[] = {cc_max_size(8, ((size_t)c.pattern.size + 3) / 4 * 4), LARGE_COUNT};
    const cc_space space = {.counts = cc_numbers_or(selection->counts, usual, CC_COUNT_OF(usual))};

    for (size_t level = 0; level < cc_level_count(&space, &c, CC_PARAMETER_SIZE); level++) {
        cc_set_level(&space, &c, CC_PARAMETER_SIZE, level);
        cc_cases_add(list, &c);
    }
}

static cc_set forms_of(const cc_selection *selection, const cc_capabilities *capabilities, cc_set usual)
{
    const cc_set possible = usual & (capabilities ? capabilities->forms : CC_EVERYTHING);

    if (selection->forms)
        return selection->forms;
    return possible ? possible : CC_MEMBER(CC_BLOCKING);
}

cc_cases cc_base_cases(const cc_selection *selection, const cc_capabilities *capabilities, cc_set usual_forms)
{
    const cc_set collectives =
        selection->collectives ? selection->collectives : cc_collectives_of(capabilities);
    const cc_case usual = cc_plain_case(CC_ALLREDUCE, CC_USUAL_PROCESSES, 0);
    const cc_cases calls = product_of(selection, capabilities, &usual, collectives,
                                      forms_of(selection, capabilities, usual_forms));
    cc_cases list = {0};

    for (size_t i = 0; i < calls.count; i++)
        if (calls.at[i].pattern.size > 1)
            add_counts(&list, selection, calls.at[i]);
    free(calls.at);
    return list;
}

void cc_add_algorithms(cc_cases *list, const cc_selection *selection, const cc_capabilities *capabilities,
                       cc_case c)
{
    if (!selection->algorithms || !capabilities) {
        cc_cases_add(list, &c);
        return;
    }
    for (const cc_algorithm *a = capabilities->algorithms;
         a < capabilities->algorithms + capabilities->algorithm_count; a++) {
        memcpy(c.algorithm, a->name, sizeof c.algorithm);
        /* Without a size, a segmented algorithm has one segment. */
        c.segment = a->segmented && strstr(a->name, "segment") ? SEGMENT_BYTES : 0;
        if (cc_algorithm_fits(a, &c) && cc_selects_algorithm(selection, a->name))
            cc_cases_add(list, &c);
    }
}

cc_cases cc_list_reductions(const cc_selection *selection, const cc_capabilities *capabilities,
                            const cc_case *usual)
{
    const cc_cases calls =
        product_of(selection, capabilities, usual, chosen(selection, usual, CC_PARAMETER_COLLECTIVE),
                   chosen(selection, usual, CC_PARAMETER_FORM));
    cc_cases list = {0};

    for (size_t i = 0; i < calls.count; i++)
        if (calls.at[i].pattern.op)
            cc_add_algorithms(&list, selection, capabilities, calls.at[i]);
    free(calls.at);
    return list;
}

size_t cc_count_for(const cc_pattern *pattern, size_t elements)
{
    const size_t blocks = cc_contract_of(pattern->collective)->sends.per_peer ? (size_t)pattern->size : 1;

    return (elements + blocks - 1) / blocks;
}
