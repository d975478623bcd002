#include "oracles/judge/relevance.h"

#include "oracles/model/real.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_ELEMENTS = 8 }; /* that settle the question */

static bool is_settled(const cc_relevance *relevance)
{
    return relevance->computed && relevance->observed.varies;
}

/* Can only a judged element tell more? */
static bool knows_variety(const cc_relevance *relevance)
{
    return relevance->observed.varies && relevance->expected.varies && relevance->inexact;
}

static bool rounds(const cc_rule *rule, int terms)
{
    return rule->op && !rule->exact && terms > 1 && rule->type->group & (CC_FLOAT | CC_COMPLEX) &&
           (cc_arithmetic_adds(rule->op->arithmetic) || rule->op->arithmetic == CC_PROD);
}

static void add_element(cc_variety *variety, const void *element, size_t size)
{
    if (!variety->has_first)
        memcpy(variety->first, element, size);
    variety->has_first = true;
    variety->varies |= memcmp(variety->first, element, size) != 0;
}

/* Zeros are equal whatever their signs, and so are NaNs. */
static bool is_equal(const cc_type *type, const void *a, const void *b)
{
    if (memcmp(a, b, type->size) == 0)
        return true;
    for (size_t at = 0; at < type->size; at += type->scalar_size) {
        const cc_real x = cc_real_load(type->format, (const char *)a + at),
                      y = cc_real_load(type->format, (const char *)b + at);

        if (x != y && !cc_real_same(x, y))
            return false;
    }
    return true;
}

/* The contributors whose input is the same as each judged result so far that is not zero. */
typedef struct {
    int *at;
    int count;
} sources;

/* Counts those of which the result is a copy. If `drops`, only they are kept. */
static int count_copies(sources *s, const cc_type *type, cc_terms terms, const void *result, bool drops)
{
    int copies = 0;

    for (int i = 0; i < s->count; i++) {
        if (memcmp(cc_term(terms, s->at[i]), result, type->size) != 0)
            continue;
        if (drops)
            s->at[copies] = s->at[i];
        copies++;
    }
    if (drops)
        s->count = copies;
    return copies;
}

/* A rank may judge just one element in each call. One result is often a copy of some input, as a NaN is, so
 * the contributors that it rules out stay out for the next call. */
static bool continues_earlier_calls(const cc_filter *filter)
{
    return filter->count == 1 && filter->terms.count <= 64;
}

static sources possible_sources(const cc_relevance *relevance, const cc_filter *filter)
{
    sources s = {cc_alloc((size_t)filter->terms.count, sizeof *s.at), 0};

    for (int i = 0; i < filter->terms.count; i++)
        if (!continues_earlier_calls(filter) || !(relevance->ruled_out >> i & 1))
            s.at[s.count++] = i;
    return s;
}

static void remember_sources(cc_relevance *relevance, const cc_filter *filter, const sources *s)
{
    if (!continues_earlier_calls(filter))
        return;
    relevance->ruled_out = UINT64_MAX >> (64 - filter->terms.count);
    for (int i = 0; i < s->count; i++)
        relevance->ruled_out &= ~((uint64_t)1 << s->at[i]);
}

void cc_relevance_add(cc_relevance *relevance, cc_filter *filter, const cc_rule *rule, size_t first,
                      const char *results, bool any_judged)
{
    static const unsigned char zero[CC_LARGEST_ELEMENT];
    const cc_type *type = rule->type;

    if (is_settled(relevance) || !rounds(rule, filter->terms.count) ||
        (!any_judged && knows_variety(relevance)))
        return;

    sources s = possible_sources(relevance, filter);

    /* A buffer that never settles the question must not cost a call of MPFR for each element. */
    bool has_sums = false;
    for (size_t i = 0; i < filter->count && !is_settled(relevance); i++) {
        const cc_terms terms = cc_filter_column(filter, i);
        const char *result = results + i * type->size;
        const bool may_tell = any_judged && !relevance->computed && !is_equal(type, zero, result) &&
                              count_copies(&s, type, terms, result, false) < s.count;
        cc_expectation expected;

        if (!may_tell && knows_variety(relevance))
            continue;
        if (i >= USUAL_ELEMENTS && !has_sums && rule->op->arithmetic == CC_SUM) {
            cc_filter_exact_sums(filter, filter->scratch);
            has_sums = true;
        }
        if (has_sums && !may_tell)
            memcpy(expected.value, filter->scratch + i * type->size, type->size);
        else if (cc_rule_element_at(rule, terms, first + i, result, &expected) == CC_RIGHT && may_tell)
            relevance->computed = !count_copies(&s, type, terms, result, true);
        add_element(&relevance->observed, result, type->size);
        add_element(&relevance->expected, expected.value, type->size);
        relevance->inexact = relevance->inexact || !is_equal(type, expected.value, result);
    }
    remember_sources(relevance, filter, &s);
    free(s.at);
}

static void merge_variety(cc_variety *into, const cc_variety *other)
{
    if (other->has_first)
        add_element(into, other->first, sizeof other->first);
    into->varies |= other->varies;
}

void cc_relevance_merge(cc_relevance *into, const cc_relevance *other)
{
    merge_variety(&into->observed, &other->observed);
    merge_variety(&into->expected, &other->expected);
    into->inexact |= other->inexact;
    into->computed |= other->computed;
    into->ruled_out |= other->ruled_out;
}

const char *cc_relevance_flaw(const cc_relevance *relevance)
{
    if (!relevance->inexact)
        return NULL;
    if (!relevance->observed.varies && relevance->expected.varies)
        return "the results are all the same, and the bounds are too wide to tell whether rounding made them "
               "so";
    if (!relevance->computed)
        return "each judged result is zero or one rank's input, and the bounds are too wide to show a "
               "reduction";
    return NULL;
}
