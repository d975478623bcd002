#include "scenarios/audit/audit.h"

#include "oracles/reference/tree_recovery.h"
#include "scenarios/cases/base_cases.h"
#include "scenarios/cases/rungs.h"
#include "support/memory.h"

#include <stdlib.h>

/* No power of two, since most algorithms treat those apart. */
enum { USUAL_RANKS = 6 };
enum { ACCURACY_COUNT = 8192, SHORT_SEARCH = 1 << 20 };

static const char *study_flaw(cc_study study, const cc_pattern *p)
{
    if ((p->op->arithmetic != CC_SUM && p->op->arithmetic != CC_AVG) || p->collective == CC_EXSCAN)
        return "only the order and accuracy of a sum of all ranks are studied";
    if (study != CC_STUDY_ACCURACY &&
        (p->size < 2 || p->size > CC_MOST_PROBED_RANKS || p->size > cc_probe_most_ranks(p->type->format)))
        return "the order cannot be recovered for this number of ranks";
    return NULL;
}

const char *cc_audit_flaw(const cc_scenario_case *s)
{
    const cc_study study = (cc_study)s->situation;
    const cc_case *c = &s->c;
    const cc_pattern *p = &c->pattern;

    if (!p->op || p->type->group != CC_FLOAT || !p->count || (p->collective == CC_EXSCAN && p->size < 2))
        return "an audit needs a reduction of real floats that has a result";
    if (c->family == CC_OVERFLOW)
        return "an audit takes no inputs that overflow";
    if (p->in_place || c->misaligned || c->comm != CC_WORLD || p->layout != CC_EVEN ||
        cc_has_derived_types(p))
        return "an audit starts from the plain call, and varies it by itself";
    switch (study) {
    case CC_FACTOR_RANKS:
        return p->collective == CC_ALLREDUCE ? NULL : "only an allreduce gives all ranks one result";
    case CC_FACTOR_BATCH:
        return p->collective == CC_ALLREDUCE ? NULL : "only an allreduce is given batches of rows";
    case CC_STUDY_NANS:
        return (p->op->arithmetic == CC_MIN || p->op->arithmetic == CC_MAX) && p->size > 1 &&
                       !cc_scans(p->collective)
                   ? NULL
                   : "that takes a minimum or a maximum of all of several ranks";
    case CC_FACTOR_POSITION:
    case CC_FACTOR_BUCKETS:
        return p->count > 1 ? NULL : "that needs two elements";
    case CC_FACTOR_ALGORITHM:
        return c->algorithm[0] ? "the algorithm is forced" : NULL;
    case CC_FACTOR_RANK_ORDER:
    case CC_FACTOR_RANK_COUNT:
        return cc_scans(p->collective) || p->size < 2 ||
                       (study == CC_FACTOR_RANK_COUNT && !cc_arithmetic_is_basic(p->op->arithmetic))
                   ? "that would change the result's meaning"
                   : NULL;
    default:
        return cc_is_factor(study) ? NULL : study_flaw(study, p);
    }
}

static void add_case(cc_case_sink *sink, cc_study study, cc_case c, size_t elements, bool is_per_rank)
{
    c.pattern.count = is_per_rank ? elements : cc_count_for(&c.pattern, elements);

    const cc_scenario_case s = {(int)study, .c = c};
    if (!cc_case_flaw(&c) && !cc_audit_flaw(&s))
        cc_offer(sink, s);
}

static uint64_t largest_of(cc_numbers numbers)
{
    uint64_t largest = 0;

    for (size_t i = 0; i < numbers.count; i++)
        largest = cc_max_size(largest, numbers.at[i]);
    return largest;
}

/* In elements. The work grows with the ranks and with their pairs, so the top comes down beyond the usual
 * ranks. Small types, which may be emulated, and each forced algorithm get a short search. */
static size_t top_of_search(const cc_case *c)
{
    const size_t ranks = cc_max_size((size_t)c->pattern.size, USUAL_RANKS), size = c->pattern.type->size;
    const size_t usual_work = USUAL_RANKS * cc_pair_number(0, USUAL_RANKS),
                 work = ranks * cc_pair_number(0, (int)ranks);

    if (c->algorithm[0] || size < sizeof(float))
        return SHORT_SEARCH;
    return cc_max_size(CC_USUAL_LARGEST / size * usual_work / work, SHORT_SEARCH);
}

static void add_counts(const cc_selection *selection, cc_study study, const cc_case *c, cc_case_sink *sink)
{
    const bool is_per_rank = selection->counts.count && !selection->has_data;

    if (study == CC_STUDY_SWITCHES || study == CC_STUDY_ACCURACY) {
        uint64_t usual = study == CC_STUDY_SWITCHES ? top_of_search(c) : ACCURACY_COUNT;

        add_case(sink, study, *c, largest_of(cc_numbers_or(selection->counts, &usual, 1)), is_per_rank);
        return;
    }

    /* A library's short, medium and long algorithms; the widths of a small and a large model; and a lone
     * element, and vectors with a remainder. */
    uint64_t usual[] = {256, 12000, 300000}, rows[] = {768, 4096}, with_nans[] = {1, 1001};
    const cc_numbers counts =
        study == CC_FACTOR_BATCH ? cc_numbers_or(selection->counts, rows, CC_COUNT_OF(rows))
        : study == CC_STUDY_NANS ? cc_numbers_or(selection->counts, with_nans, CC_COUNT_OF(with_nans))
                                 : cc_numbers_or(selection->counts, usual, CC_COUNT_OF(usual));
    for (size_t i = 0; i < counts.count; i++)
        add_case(sink, study, *c, counts.at[i], is_per_rank);
}

static cc_set families_of(const cc_selection *selection, cc_study study)
{
    if (selection->has_data)
        return CC_MEMBER(CC_USER_DATA);
    if (selection->families)
        return selection->families & ~CC_MEMBER(CC_USER_DATA);
    return CC_MEMBER(CC_RANDOM) |
           (study == CC_STUDY_ACCURACY
                ? CC_MEMBER(CC_WIDE) | CC_MEMBER(CC_CANCELLING) | CC_MEMBER(CC_GRADIENT)
                : 0);
}

/* An allreduce, or else the first reduction that the library has. */
static cc_collective usual_collective(const cc_capabilities *capabilities)
{
    const cc_set possible = cc_collectives_of(capabilities);

    if (possible & CC_MEMBER(CC_ALLREDUCE))
        return CC_ALLREDUCE;
    for (cc_collective other = 0; other < CC_COLLECTIVE_COUNT; other++)
        if (cc_reduces(other) && possible & CC_MEMBER(other))
            return other;
    return CC_ALLREDUCE;
}

static cc_set accuracy_types(const cc_capabilities *capabilities)
{
    static const char *const names[] = {"bf16", "f16", "f32", "f64"};
    cc_set types = 0;

    for (size_t i = 0; i < CC_COUNT_OF(names); i++)
        types |= cc_type_set(names[i]);
    return capabilities ? types & capabilities->types : types;
}

static void add_study(const cc_selection *selection, const cc_capabilities *capabilities, cc_study study,
                      cc_case_sink *sink)
{
    const cc_case usual =
        cc_plain_case(usual_collective(capabilities),
                      selection->usual_ranks ? (int)selection->usual_ranks : USUAL_RANKS, 0);
    cc_selection chosen = *selection;

    if (study == CC_STUDY_ACCURACY && !chosen.types)
        chosen.types = accuracy_types(capabilities);
    if (study == CC_STUDY_NANS && !chosen.ops)
        chosen.ops = cc_op_set("min") | cc_op_set("max");
    if (study == CC_STUDY_NANS && capabilities && !selection->studies && !(chosen.ops & capabilities->ops))
        return;

    const cc_cases calls = cc_list_reductions(&chosen, capabilities, &usual);
    for (cc_case *c = calls.at; c < calls.at + calls.count; c++)
        for (c->family = 0; c->family < cc_families.count; c->family++)
            if (families_of(selection, study) & CC_MEMBER(c->family) &&
                (selection->studies || !cc_studies_an_average(study, c)))
                add_counts(selection, study, c, sink);
    free(calls.at);
}

/* Those that need jobs of their own come last. */
void cc_audit_cases(const cc_selection *selection, const cc_capabilities *capabilities, cc_case_sink *sink)
{
    const cc_set apart =
        CC_MEMBER(CC_FACTOR_REPEAT) | CC_MEMBER(CC_FACTOR_RELAUNCH) | CC_MEMBER(CC_FACTOR_ALGORITHM);
    const cc_set of_tensors = CC_MEMBER(CC_FACTOR_BATCH) | CC_MEMBER(CC_STUDY_NANS);
    const cc_set chosen = selection->studies ? selection->studies
                          : capabilities && capabilities->has_tensors
                              ? CC_EVERYTHING
                              : ~of_tensors | selection->settings->required;

    for (int later = 0; later < 2; later++)
        for (cc_study study = 0; study < cc_studies.count; study++)
            if (chosen & (later ? apart : ~apart) & CC_MEMBER(study))
                add_study(selection, capabilities, study, sink);
}
