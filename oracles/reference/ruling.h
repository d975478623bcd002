/* oracles/reference/ruling.h - what a rule is given, and what it answers. */
#ifndef CC_ORACLES_REFERENCE_RULING_H
#define CC_ORACLES_REFERENCE_RULING_H

#include "oracles/model/ops.h"

typedef enum {
    CC_RIGHT,
    CC_TOO_WIDE, /* within a bound that is as large as the exact result, so not judged */
    CC_UNJUDGED, /* no bound applies */
    CC_WRONG
} cc_ruling;

/* What a sum or an average of real floats may lose on its way. All zero for nothing. */
typedef struct {
    const cc_float_format *wire; /* or NULL */
    double declared_error;       /* of the sum */
} cc_loss;

typedef struct {
    const cc_type *type;
    const cc_op *op; /* NULL for data that is only moved */
    bool exact;      /* only the correctly rounded result is right */
    bool saturates;  /* what is beyond the largest finite float becomes that float; for fp8 only */
    cc_loss loss;
} cc_rule;

static inline bool cc_is_lossy_rule(const cc_rule *rule)
{
    const cc_float_format *wire = rule->loss.wire, *own = rule->type->format;

    if (!rule->op || rule->type->group != CC_FLOAT ||
        (rule->op->arithmetic != CC_SUM && rule->op->arithmetic != CC_AVG))
        return false;
    /* A wire that holds every value of the type loses nothing. */
    return rule->loss.declared_error > 0 ||
           (wire && (wire->precision < own->precision || wire->max_exponent < own->max_exponent));
}

/* One element from each contributor, in rank order. Borrowed; padding is zero; count >= 1. */
typedef struct {
    const char *first;
    size_t stride;
    int count;
} cc_terms;

static inline const char *cc_term(cc_terms terms, int index)
{
    return terms.first + (size_t)index * terms.stride;
}

/* In fp8, even a bound that excludes zero is a large share of the result, so the orders are searched there
 * too. */
static inline bool cc_always_searches(const cc_float_format *format)
{
    return format->size == 1;
}

/* Where a sum saturates, the orders of so many terms are searched in any element. */
enum { CC_ALWAYS_SEARCHED_TERMS = 4 };

typedef struct {
    long double least, most;
} cc_range;

typedef struct {
    unsigned char value[CC_LARGEST_ELEMENT]; /* for floats, the exact result rounded once */
    long double bound;                       /* the distance allowed from the exact result */
    bool has_range;                          /* that bound is too wide, and a range has taken its place */
    cc_range range;
} cc_expectation;

#endif
