/* Rule:    a sum is linear, so the checksum of the result is the sum of the inputs' checksums: exactly for
 *          integers, which wrap around, and for floats within the weighted sum of the elements' bounds.
 * Assumes: rounding to nearest.
 * Source:  "Float sums" in docs/matching.md. */
#include "oracles/checksum/verdicts.h"

#include "oracles/judge/judge.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

cc_byte_range cc_differing_bytes(const cc_summary *a, const cc_summary *b)
{
    const uint64_t *first = (const uint64_t *)a->at, *second = (const uint64_t *)b->at,
                   span = a->plan.digest_span;
    cc_byte_range range = {0};

    for (uint32_t i = 0; i < a->plan.digests; i++)
        if (first[i] != second[i])
            range = (cc_byte_range){range.end ? range.first : i * span,
                                    cc_min_size((i + 1) * span, a->plan.bytes)};
    return range;
}

cc_checksum_bound cc_bound_checksums(const cc_summarised_call *call, int contributors, uint64_t scalars)
{
    const cc_float_format *format = call->type->format;
    const bool averages = call->op->arithmetic == CC_AVG;
    const double u = 1 / (double)(UINT64_C(1) << (format->precision < 63 ? format->precision : 63)),
                 n = contributors, steps = (double)scalars + n + 8,
                 of_library = averages ? expm1((n + 2) * log1p(u)) : (n - 1) * u / (1 + u),
                 of_checksums = steps * DBL_EPSILON * (2 + of_library),
                 tiniest = averages ? fmax((double)cc_float_tiniest(format), DBL_TRUE_MIN) : 0,
                 underflow = (double)scalars * (n + 1) * (tiniest * (1 + of_library) + 2 * DBL_TRUE_MIN);

    return (cc_checksum_bound){CC_LARGEST_WEIGHT * (of_library + of_checksums) / (averages ? n : 1),
                               CC_LARGEST_WEIGHT * underflow};
}

static cc_checksum checksum_at(const cc_summary *summary, uint32_t segment)
{
    return ((const cc_checksum *)(summary->at + cc_checksums_offset(&summary->plan)))[segment];
}

static cc_ruling rule_integers(const cc_summarised_reduction *r, const cc_summary *output, uint32_t segment)
{
    uint64_t difference = checksum_at(output, segment).sum.whole;

    for (int i = 0; i < r->contributors; i++)
        difference -= checksum_at(&r->inputs[i], segment).sum.whole;
    return difference << (64 - 8 * r->call->type->size) ? CC_WRONG : CC_RIGHT;
}

typedef struct {
    double expected, observed, bound;
} float_checksums;

typedef struct {
    cc_checksum_bound bound;
    double largest; /* of a partial sum that overflows neither the type nor a checksum */
} float_limits;

static float_limits limits_for(const cc_summarised_reduction *r, const cc_summary_plan *plan)
{
    const cc_type *type = r->call->type;

    if (!type->format || !plan->checksums)
        return (float_limits){0};

    const uint64_t scalars = plan->checksum_span * cc_type_scalars(type);
    cc_checksum_bound bound = cc_bound_checksums(r->call, r->contributors, scalars);
    /* Each term, and each partial sum, can lose a subnormal. */
    if (r->flushes)
        bound.absolute += ldexp(4.0 * r->contributors * (double)scalars, type->format->min_exponent);
    return (float_limits){bound, (double)fminl(type->format->largest, DBL_MAX / 2)};
}

/* An overflow leaves an infinity or a NaN, unless the library saturates. So a finite result has had none. */
static cc_ruling rule_floats(const cc_summarised_reduction *r, const cc_summary *output, uint32_t segment,
                             const float_limits *limits, float_checksums *is)
{
    const cc_type *type = r->call->type;
    const bool averages = r->call->op->arithmetic == CC_AVG;
    double magnitude = 0, sum = 0;

    for (int i = 0; i < r->contributors; i++) {
        sum += checksum_at(&r->inputs[i], segment).sum.real;
        magnitude += checksum_at(&r->inputs[i], segment).magnitude;
    }
    *is = (float_checksums){averages ? sum / r->contributors : sum, checksum_at(output, segment).sum.real,
                            limits->bound.relative * magnitude + limits->bound.absolute};

    if (isnan(magnitude))
        return isfinite(is->observed) ? CC_WRONG : CC_UNJUDGED;

    const double reach = magnitude + is->bound * (averages ? r->contributors : 1);
    const bool may_overflow = !(reach < limits->largest);
    if (!isfinite(reach + sum) || (may_overflow && (r->saturates || !isfinite(is->observed))) ||
        (averages && ilogb(1.0 / r->contributors) < type->format->min_exponent))
        return CC_UNJUDGED;
    return fabs(is->observed - is->expected) <= is->bound ? CC_RIGHT : CC_WRONG;
}

static cc_finding explain_checksums(const cc_summarised_reduction *r, uint64_t first, uint64_t last,
                                    uint32_t wrong, const float_checksums *is)
{
    cc_finding finding = cc_finding_new(CC_KIND_WRONG_RESULT, r->rank,
                                        "rank %d, output elements %" PRIu64 " to %" PRIu64 ": %s wrong",
                                        r->rank, first, last, wrong > 1 ? "several are" : "at least one is");

    if (r->call->type->format)
        cc_finding_reword(&finding, "%s. %s is %.9g, and the inputs give %.9g within %.2g", finding.message,
                          wrong > 1 ? "The first of their checksums" : "Their checksum", is->observed,
                          is->expected, is->bound);
    else
        cc_finding_reword(&finding, "%s. Their checksum is not the sum of the inputs'", finding.message);
    finding.index = first;
    finding.last_index = last;
    return finding;
}

static bool judge_checksums(const cc_summarised_reduction *r, const cc_summary *output,
                            cc_summary_tally *tally, cc_finding *finding)
{
    const cc_summary_plan *plan = &output->plan;
    const float_limits limits = limits_for(r, plan);
    float_checksums of_first = {0}, is = {0};
    uint64_t first_wrong = 0, last_wrong = 0;
    uint32_t wrong = 0;

    for (uint32_t segment = 0; segment < plan->checksums; segment++) {
        const uint64_t first = segment * plan->checksum_span,
                       end = cc_min_size(first + plan->checksum_span, plan->elements);
        const cc_ruling ruling = r->call->type->format ? rule_floats(r, output, segment, &limits, &is)
                                                       : rule_integers(r, output, segment);

        *(ruling == CC_UNJUDGED ? &tally->beyond_checksum : &tally->by_checksum) += end - first;
        if (ruling == CC_WRONG && !wrong++) {
            first_wrong = first;
            of_first = is;
        }
        last_wrong = ruling == CC_WRONG ? end - 1 : last_wrong;
    }
    if (wrong)
        *finding = explain_checksums(r, first_wrong, last_wrong, wrong, &of_first);
    return !wrong;
}

static const char *sample_at(const cc_summary *summary, const cc_type *type, uint32_t sample)
{
    return summary->at + cc_samples_offset(&summary->plan) + sample * type->size;
}

static void give_term(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    (void)first;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)out + i * inputs->type->size,
               cc_term(*(const cc_terms *)inputs->source_data, contributor), inputs->type->size);
}

/* False if the judge, which searches further than the rules alone do, finds it right after all. */
static bool explain_sample(const cc_summarised_reduction *r, const cc_rule *rule, cc_terms terms,
                           uint64_t index, const void *observed, cc_finding *finding)
{
    const unsigned char no_poison = 0xA5;
    const cc_inputs inputs = {.type = rule->type,
                              .op = rule->op,
                              .family = CC_USER_DATA,
                              .contributors = terms.count,
                              .kernels = cc_kernels_best(),
                              .source = give_term,
                              .source_data = &terms};
    const cc_region region = {.datatype = CC_PLAIN,
                              .elements = 1,
                              .contributors = cc_peer_run(0, terms.count),
                              .position = index,
                              .overwritten = -1};
    cc_finding_list list = {0};
    const bool is_right = cc_judge_values(&(cc_trial){&inputs, *rule, r->rank, no_poison, 1}, &region,
                                          observed, &(cc_tally){0}, &list);

    if (!is_right)
        *finding = list.at[--list.count];
    cc_finding_list_free(&list);
    return !is_right;
}

/* Compilers differ in what is true, and MPI says nothing of a NaN or of a zero's sign in a pair. */
static bool is_excused(const cc_rule *rule, cc_terms terms, const void *folded, const void *observed)
{
    const cc_type *type = rule->type;

    if (rule->op->groups & CC_LOGICAL)
        return cc_integer_load(type, folded) && cc_integer_load(type, observed);
    for (int i = 0; type->group == CC_PAIR && type->format && i < terms.count; i++) {
        const long double value = cc_pair_value(type, cc_term(terms, i));

        if (isnan(value) || (value == 0 && signbit(value)))
            return true;
    }
    return false;
}

static bool is_subnormal_near(const cc_rule *rule, cc_terms terms)
{
    const cc_float_format *format = rule->type->format;
    const size_t stride = rule->type->size / cc_type_scalars(rule->type);
    bool found = rule->op->arithmetic == CC_PROD;

    /* A sum of larger terms is zero or normal. */
    for (int i = 0; i < terms.count; i++) {
        for (size_t at = 0; at < rule->type->size; at += stride) {
            const long double term = cc_float_load(format, (const char *)cc_term(terms, i) + at);

            found |= term != 0 && fabsl(term) < ldexpl(terms.count, format->min_exponent + format->precision);
        }
    }
    return found;
}

static cc_ruling rule_sample(const cc_rule *rule, cc_terms terms, const void *observed)
{
    char folded[CC_LARGEST_ELEMENT];
    cc_expectation expected;

    /* Rank order is a legal one, and much quicker than MPFR. */
    cc_fold_terms(rule, terms, 1, folded);
    if (rule->op->arithmetic != CC_AVG && !rule->saturates &&
        (memcmp(folded, observed, rule->type->size) == 0 || is_excused(rule, terms, folded, observed)))
        return CC_RIGHT;
    return cc_rule_element(rule, terms, observed, &expected);
}

static bool judge_samples(const cc_summarised_reduction *r, const cc_summary *output, cc_summary_tally *tally,
                          cc_finding *finding)
{
    const cc_type *type = r->call->type;
    const cc_rule rule = {.type = type, .op = r->call->op, .saturates = r->saturates};
    char *column = cc_alloc((size_t)r->contributors, type->size);
    const cc_terms terms = {column, type->size, r->contributors};
    bool is_right = true;

    for (uint32_t sample = 0; is_right && sample < output->plan.samples; sample++) {
        const char *observed = sample_at(output, type, sample);

        for (int i = 0; i < r->contributors; i++)
            memcpy(column + (size_t)i * type->size, sample_at(&r->inputs[i], type, sample), type->size);

        const cc_ruling ruling =
            r->flushes && is_subnormal_near(&rule, terms) ? CC_UNJUDGED : rule_sample(&rule, terms, observed);
        tally->by_rules += ruling == CC_RIGHT;
        is_right =
            ruling != CC_WRONG ||
            !explain_sample(r, &rule, terms, cc_sample_index(&output->plan, sample), observed, finding);
    }
    free(column);
    return is_right;
}

bool cc_judge_summary(const cc_summarised_reduction *r, const cc_summary *output, cc_summary_tally *tally,
                      cc_finding *finding)
{
    return judge_samples(r, output, tally, finding) && judge_checksums(r, output, tally, finding);
}
