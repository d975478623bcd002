#include "harness/standalone/tolerance.h"

#include "oracles/model/real.h"
#include "oracles/reference/rules.h"
#include "support/memory.h"

#include <limits.h>

typedef struct {
    cc_rule rule;
    cc_terms terms;
} question;

static cc_ruling rule_on(const question *q, const void *result, cc_expectation *expected)
{
    return cc_rule_element_at(&q->rule, q->terms, 0, result, expected);
}

/* False if no bound applies. */
static bool expect(const question *q, cc_expectation *expected)
{
    const unsigned char zero[CC_LARGEST_ELEMENT] = {0};
    cc_expectation first;

    rule_on(q, zero, &first);
    return rule_on(q, first.value, expected) < CC_UNJUDGED;
}

/* For a real type. */
static bool allows(const question *q, cc_real value)
{
    unsigned char bits[CC_LARGEST_ELEMENT] = {0};
    cc_expectation ignored;

    cc_real_store(q->rule.type->format, bits, value);
    return rule_on(q, bits, &ignored) != CC_WRONG;
}

typedef struct {
    cc_real least, most;
} interval;

/* The bound is on the distance from the exact result, which is itself off the rounded one. */
static interval around(const cc_float_format *format, cc_real rounded, cc_real bound)
{
    const cc_real rounding =
        cc_real_ldexp(cc_real_abs(rounded), -format->precision) + cc_real_tiniest(format);
    const cc_real distance = bound + (rounding < bound ? rounding : bound), largest = cc_real_largest(format);

    if (isinf(rounded) || isnan(rounded))
        return (interval){rounded, rounded};
    return (interval){rounded - distance > -largest ? rounded - distance : -largest,
                      rounded + distance < largest ? rounded + distance : largest};
}

/* An fp8 result may saturate, and has few enough values to try them all. */
static interval of_all_values(const question *q, cc_real rounded)
{
    interval allowed = {rounded, rounded};

    for (unsigned bits = 0; bits <= UCHAR_MAX; bits++) {
        const cc_real value = cc_real_load(q->rule.type->format, &(unsigned char){(unsigned char)bits});

        if ((value < allowed.least || value > allowed.most) && allows(q, value))
            *(value < allowed.least ? &allowed.least : &allowed.most) = value;
    }
    return allowed;
}

static const char *constant(cc_source *source, const cc_float_format *format, cc_real value)
{
    unsigned char bits[CC_LARGEST_ELEMENT] = {0};

    cc_real_store(format, bits, value);
    return cc_float_constant(source, format, bits);
}

static const char *in_words(cc_source *source, const char *constant_text)
{
    const size_t length = strlen(constant_text);

    return cc_code(source, "%.*s", (int)length - (strchr("fLQ", constant_text[length - 1]) != NULL),
                   constant_text);
}

static cc_tolerance within(cc_source *source, const cc_float_format *format, interval allowed,
                           const char *value)
{
    const char *least = constant(source, format, allowed.least),
               *most = constant(source, format, allowed.most);

    if (isnan(allowed.least))
        return (cc_tolerance){cc_code(source, "!isnan(%s)", value), "NaN"};
    if (strcmp(least, most) == 0)
        return (cc_tolerance){cc_code(source, "%s != %s", value, least), in_words(source, least)};
    return (cc_tolerance){cc_code(source, "!(%s >= %s && %s <= %s)", value, least, value, most),
                          cc_code(source, "from %s to %s", in_words(source, least), in_words(source, most))};
}

static bool has_nan(const question *q)
{
    for (int i = 0; i < q->terms.count; i++)
        if (isnan(cc_real_load(q->rule.type->format, cc_term(q->terms, i))))
            return true;
    return false;
}

static bool find_range(const question *q, interval *allowed, cc_real *rounded)
{
    const cc_float_format *format = q->rule.type->format;
    const cc_op *op = q->rule.op;
    cc_expectation e;

    if (!expect(q, &e) || (op && (op->arithmetic == CC_MIN || op->arithmetic == CC_MAX) && has_nan(q)))
        return false;
    *rounded = cc_real_load(format, e.value);
    *allowed = format->size == 1 ? of_all_values(q, *rounded)
               : e.has_range     ? (interval){e.range.least, e.range.most}
                                 : around(format, *rounded, e.bound);

    const cc_real rare[] = {NAN, INFINITY, -INFINITY, cc_real_largest(format), 0};
    for (size_t i = 0; i < CC_COUNT_OF(rare); i++)
        if (!(rare[i] >= allowed->least && rare[i] <= allowed->most) &&
            !(isnan(rare[i]) && isnan(*rounded)) && (format->has_infinity || !isinf(rare[i])) &&
            allows(q, rare[i]))
            return false;
    return true;
}

static cc_tolerance of_real(cc_source *source, const question *q, const char *value)
{
    const cc_float_format *format = q->rule.type->format;
    interval allowed;
    cc_real rounded;

    if (!find_range(q, &allowed, &rounded))
        return (cc_tolerance){0};

    cc_tolerance t = within(source, format, allowed, value);
    if (rounded == 0 && !allows(q, -rounded)) {
        cc_include(source, "math.h");
        t.is_wrong = cc_code(source, "(%s || %ssignbit(%s))", t.is_wrong, signbit(rounded) ? "!" : "", value);
    }
    return t;
}

/* A product has one bound for both parts. */
static cc_tolerance of_part(cc_source *source, const question *q, const char *value, bool is_imaginary)
{
    const cc_type *type = q->rule.type;
    const size_t offset = is_imaginary ? type->scalar_size : 0;
    const char *part = cc_complex_part(source, type, value, is_imaginary);
    question half = *q;
    cc_expectation e;

    half.rule.type = cc_type_named(type->format->name);
    half.terms.first += offset;
    if (!q->rule.op || q->rule.op->arithmetic != CC_PROD)
        return of_real(source, &half, part);
    if (!expect(q, &e))
        return (cc_tolerance){0};
    return within(source, type->format,
                  around(type->format, cc_real_load(type->format, e.value + offset), e.bound), part);
}

static cc_tolerance of_complex(cc_source *source, const question *q, const char *value)
{
    const cc_tolerance real = of_part(source, q, value, false), imaginary = of_part(source, q, value, true);

    if (!real.is_wrong || !imaginary.is_wrong)
        return (cc_tolerance){0};
    return (cc_tolerance){cc_code(source, "(%s || %s)", real.is_wrong, imaginary.is_wrong),
                          cc_code(source, "(%s) + (%s)i", real.expected, imaginary.expected)};
}

static cc_tolerance of_exact(cc_source *source, const cc_pattern *p, const question *q, const char *value)
{
    cc_expectation e;
    cc_text words = {0};

    expect(q, &e);
    (p->type->group == CC_FLOAT ? cc_element_describe_bits : cc_element_describe)(p->type, e.value, &words);

    const char *expected = cc_keep_text(source, &words), *right = cc_stored_constant(source, p, e.value);
    /* A lone truth may come back as it was, or as 1. */
    if (p->op && p->op->groups & CC_LOGICAL && cc_integer_load(p->type, e.value) > 1)
        return (cc_tolerance){cc_code(source, "!%s", value), "true"};
    if (p->type->group == CC_PAIR)
        right = cc_define(source, (cc_definition){CC_SECTION_TABLES, "expected",
                                                  cc_code(source, "static const %s @ = %s;",
                                                          cc_stored_type(source, p), right),
                                                  NULL});
    return (cc_tolerance){cc_differ(source, p, value, right), expected};
}

/* A program gives these inputs to every element, so each is its rank's largest. */
static question question_of(const cc_outline *outline, const cc_sample *sample)
{
    const cc_pattern *p = &cc_last_step(outline)->c.pattern;
    const cc_settings *settings = outline->job->settings;
    question q = {{p->type,
                   p->op,
                   settings->mode == CC_EXACT,
                   cc_saturates(outline->job->capabilities, p),
                   {cc_wire_format(settings), 0}},
                  {sample->terms, p->type->size, sample->region->contributors.count}};

    for (int i = 0; p->type->group == CC_FLOAT && settings->wire_error > 0 && i < q.terms.count; i++)
        q.rule.loss.declared_error +=
            settings->wire_error * fabs((double)cc_real_load(p->type->format, cc_term(q.terms, i)));
    return q;
}

bool cc_allowed_range(const cc_outline *outline, const cc_sample *sample, double *least, double *most)
{
    const question q = question_of(outline, sample);
    interval allowed = {0};
    cc_real rounded;
    const bool has_range = find_range(&q, &allowed, &rounded);

    *least = (double)allowed.least;
    *most = (double)allowed.most;
    return has_range;
}

cc_tolerance cc_tolerance_of(cc_source *source, const cc_outline *outline, const cc_sample *sample,
                             const char *value)
{
    const cc_pattern *p = &cc_last_step(outline)->c.pattern;
    const question q = question_of(outline, sample);

    if (p->type->group == CC_COMPLEX)
        return of_complex(source, &q, value);
    if (p->type->group == CC_FLOAT && (p->op || p->type->size >= sizeof(float)))
        return of_real(source, &q, value);
    return of_exact(source, p, &q, value);
}
