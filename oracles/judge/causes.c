/* What each cause predicts for one element. */
#include "oracles/judge/causes.h"

#include "oracles/inputs/poison.h"
#include "oracles/model/real.h"
#include "oracles/reference/combine.h"
#include "support/memory.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const cc_type *type_of(const cc_inquiry *inquiry)
{
    return inquiry->trial->rule.type;
}

static bool uses(const cc_inquiry *inquiry, cc_arithmetic arithmetic)
{
    return inquiry->trial->rule.op && inquiry->trial->rule.op->arithmetic == arithmetic;
}

static bool observed_is(const cc_inquiry *inquiry, const void *element)
{
    return memcmp(inquiry->evidence->observed, element, type_of(inquiry)->size) == 0;
}

static char *term_slot(const cc_inquiry *inquiry, int slot)
{
    return inquiry->terms + (size_t)slot * type_of(inquiry)->size;
}

static bool is_guessed(const cc_inquiry *inquiry, cc_guess guess, int slot)
{
    const int contributor = cc_peer_at(inquiry->evidence->region->contributors, slot);

    return contributor >= guess.first && contributor <= guess.last;
}

/* Copies the real terms, with those of the guessed contributors `copies` times. Returns how many. */
static int copy_terms(const cc_inquiry *inquiry, cc_guess guess, int copies)
{
    const cc_evidence *evidence = inquiry->evidence;
    int count = 0;

    for (int i = 0; i < evidence->terms.count; i++) {
        for (int copy = 0; copy < (is_guessed(inquiry, guess, i) ? copies : 1); copy++)
            memcpy(term_slot(inquiry, count++), cc_term(evidence->terms, i), type_of(inquiry)->size);
    }
    return count;
}

bool cc_right_for(const cc_inquiry *inquiry, const cc_rule *rule, int terms, const void *observed)
{
    cc_rule tolerant = {rule->type, rule->op, .saturates = rule->saturates, .loss = rule->loss};
    cc_expectation unused;

    if (terms <= 0)
        return false;

    const cc_ruling ruling =
        cc_rule_element(&tolerant, (cc_terms){inquiry->terms, rule->type->size, terms}, observed, &unused);
    return ruling == CC_RIGHT || ruling == CC_TOO_WIDE;
}

static bool right_with(const cc_inquiry *inquiry, int terms)
{
    return cc_right_for(inquiry, &inquiry->trial->rule, terms, inquiry->evidence->observed);
}

static bool rounded_twice(const cc_inquiry *inquiry, cc_guess guess)
{
    const cc_evidence *evidence = inquiry->evidence;
    cc_rule tolerant = {type_of(inquiry), inquiry->trial->rule.op,
                        .saturates = inquiry->trial->rule.saturates};
    cc_expectation unused;

    (void)guess;
    return inquiry->trial->rule.exact &&
           cc_rule_element(&tolerant, evidence->terms, evidence->observed, &unused) != CC_WRONG;
}

/* A message that is cut short can end inside an element. */
static bool is_written_in_part(const cc_inquiry *inquiry, const unsigned char *before)
{
    const unsigned char *observed = (const void *)inquiry->evidence->observed;
    const size_t size = type_of(inquiry)->size;
    size_t written = 0;

    while (written < size && observed[written] == inquiry->evidence->expected->value[written])
        written++;
    /* One byte could be what it was by chance. */
    return !inquiry->trial->rule.op && written + 2 <= size &&
           memcmp(observed + written, before + written, size - written) == 0;
}

static bool is_still_poison(const cc_inquiry *inquiry, unsigned char poison)
{
    unsigned char before[CC_LARGEST_ELEMENT];

    memset(before, poison, sizeof before);
    cc_type_clear_padding(type_of(inquiry), before, 1);
    return observed_is(inquiry, before) || is_written_in_part(inquiry, before);
}

bool cc_predicts_unwritten(const cc_inquiry *inquiry, cc_guess guess)
{
    const cc_evidence *evidence = inquiry->evidence;
    unsigned char before[CC_LARGEST_ELEMENT];

    (void)guess;
    if (evidence->region->overwritten < 0)
        return is_still_poison(inquiry, inquiry->trial->poison);
    cc_inputs_fill(inquiry->trial->inputs, inquiry->trial->rank,
                   (uint64_t)evidence->region->overwritten + evidence->element, 1, before);
    return observed_is(inquiry, before) || is_written_in_part(inquiry, before);
}

/* An allgather often copies a rank's block to its own output, and sends it from there. */
static bool unwritten_at_source(const cc_inquiry *inquiry, cc_guess guess)
{
    const cc_trial *trial = inquiry->trial;
    const cc_peers sources = inquiry->evidence->region->contributors;

    (void)guess;
    if (trial->rule.op || sources.count != 1)
        return false;

    const unsigned char theirs = cc_poison_of_peer(trial->rank, trial->poison, cc_peer_at(sources, 0));
    return theirs != trial->poison && is_still_poison(inquiry, theirs);
}

static bool other_signedness(const cc_inquiry *inquiry, cc_guess guess)
{
    cc_type flipped = *type_of(inquiry);
    cc_rule rule = {.type = &flipped, .op = inquiry->trial->rule.op};

    flipped.is_signed = !flipped.is_signed;
    return rule.op && !flipped.format &&
           cc_right_for(inquiry, &rule, copy_terms(inquiry, guess, 1), inquiry->evidence->observed);
}

static bool saturated(const cc_inquiry *inquiry, cc_guess guess)
{
    __extension__ typedef __int128 wide;
    const cc_type *type = type_of(inquiry);
    const cc_terms terms = inquiry->evidence->terms;
    wide sum = 0;

    (void)guess;
    if (type->format || !uses(inquiry, CC_SUM))
        return false;
    for (int i = 0; i < terms.count; i++) {
        uint64_t term = cc_integer_load(type, cc_term(terms, i));

        sum += type->is_signed ? (wide)(int64_t)term : (wide)term;
    }

    uint64_t largest = cc_integer_largest(type),
             observed = cc_integer_load(type, inquiry->evidence->observed);
    return (sum > (wide)largest && observed == largest) || (sum < -(wide)largest - 1 && observed == ~largest);
}

static bool overflowed(const cc_inquiry *inquiry, cc_guess guess)
{
    const cc_rule overflowing = {.type = type_of(inquiry), .op = inquiry->trial->rule.op};
    cc_expectation unused;

    (void)guess;
    return inquiry->trial->rule.saturates &&
           !isfinite(cc_float_load(type_of(inquiry)->format, inquiry->evidence->observed)) &&
           cc_rule_element(&overflowing, inquiry->evidence->terms, inquiry->evidence->observed, &unused) !=
               CC_WRONG;
}

/* Does some float differ from the expected one, and does `holds` hold for each that does? */
static bool each_wrong_scalar(const cc_inquiry *inquiry,
                              bool (*holds)(const cc_inquiry *, size_t, cc_real, cc_real))
{
    const cc_type *type = type_of(inquiry);
    bool some_differs = false;

    if (!(type->group & (CC_FLOAT | CC_COMPLEX)))
        return false;
    for (size_t at = 0; at < type->size; at += type->scalar_size) {
        cc_real expected = cc_real_load(type->format, inquiry->evidence->expected->value + at);
        cc_real observed = cc_real_load(type->format, inquiry->evidence->observed + at);

        if (cc_real_same(expected, observed))
            continue;
        if (!holds(inquiry, at, expected, observed))
            return false;
        some_differs = true;
    }
    return some_differs;
}

static bool is_nan_lost(const cc_inquiry *inquiry, size_t at, cc_real expected, cc_real observed)
{
    (void)inquiry, (void)at, (void)observed;
    return isnan(expected);
}

static bool is_other_zero(const cc_inquiry *inquiry, size_t at, cc_real expected, cc_real observed)
{
    (void)inquiry, (void)at;
    return expected == 0 && observed == 0;
}

/* Off by no more than the subnormals that could have been taken for zero. */
static bool is_flushed(const cc_inquiry *inquiry, size_t at, cc_real expected, cc_real observed)
{
    const cc_float_format *format = type_of(inquiry)->format;
    const cc_terms terms = inquiry->evidence->terms;
    const cc_real smallest_normal = cc_real_ldexp(1, format->min_exponent);
    bool subnormal_met = expected != 0 && cc_real_abs(expected) < smallest_normal;

    for (int i = 0; i < terms.count; i++) {
        const cc_real term = cc_real_load(format, cc_term(terms, i) + at);

        subnormal_met |= term != 0 && cc_real_abs(term) < 2 * smallest_normal;
    }
    return subnormal_met && cc_real_abs(expected - observed) <=
                                2 * terms.count * smallest_normal + inquiry->evidence->expected->bound;
}

/* As near as a much narrower format would come, or a cruder rounding where there is none narrower. */
static bool is_imprecise(const cc_inquiry *inquiry, size_t at, cc_real expected, cc_real observed)
{
    const cc_float_format *format = type_of(inquiry)->format;
    const cc_terms terms = inquiry->evidence->terms;
    const cc_float_format *narrower = format->size > 4 ? &cc_f32 : format->size == 4 ? &cc_bf16 : format;
    cc_real scale = cc_real_abs(expected);

    if (type_of(inquiry)->group == CC_COMPLEX && uses(inquiry, CC_PROD))
        scale += cc_real_abs(cc_real_load(format, inquiry->evidence->expected->value + (format->size - at)));
    for (int i = 0; i < terms.count && cc_arithmetic_adds(inquiry->trial->rule.op->arithmetic); i++)
        scale += cc_real_abs(cc_real_load(format, cc_term(terms, i) + at));
    if (scale > narrower->largest && !isfinite(observed))
        return true;
    return cc_real_abs(expected - observed) <=
           (terms.count + 1) * (cc_real_ldexp(scale, 1 - narrower->precision) + cc_real_tiniest(narrower));
}

static bool nan_lost(const cc_inquiry *inquiry, cc_guess guess)
{
    (void)guess;
    return inquiry->trial->rule.op && each_wrong_scalar(inquiry, is_nan_lost);
}

static bool other_zero(const cc_inquiry *inquiry, cc_guess guess)
{
    (void)guess;
    return each_wrong_scalar(inquiry, is_other_zero);
}

static bool flushed(const cc_inquiry *inquiry, cc_guess guess)
{
    (void)guess;
    return inquiry->trial->rule.op && each_wrong_scalar(inquiry, is_flushed);
}

/* A 64-bit integer that went through a double, or one of 32 or 64 bits that kept only its lower half. */
static bool integer_narrowed(const cc_inquiry *inquiry)
{
    const cc_type *type = type_of(inquiry);
    const cc_terms terms = inquiry->evidence->terms;
    const uint64_t expected = cc_integer_load(type, inquiry->evidence->expected->value);
    const uint64_t observed = cc_integer_load(type, inquiry->evidence->observed);
    const uint64_t distance = observed - expected, last_place = UINT64_C(1) << (64 - DBL_MANT_DIG);
    const unsigned half = 4 * (unsigned)type->size;
    const uint64_t low = (UINT64_C(1) << half) - 1, upper = observed >> half & low;

    if (!(distance & low) && (upper == 0 || upper == low))
        return type->size >= 4;
    return type->size == 8 && (distance >> 63 ? -distance : distance) <= (uint64_t)terms.count * last_place;
}

static bool precision_lost(const cc_inquiry *inquiry, cc_guess guess)
{
    (void)guess;
    if (!inquiry->trial->rule.op)
        return false;
    if (type_of(inquiry)->group & (CC_INTEGER | CC_ADDRESS))
        return integer_narrowed(inquiry);
    return each_wrong_scalar(inquiry, is_imprecise);
}

static bool other_tie(const cc_inquiry *inquiry, cc_guess guess)
{
    const cc_evidence *evidence = inquiry->evidence;
    const cc_type *type = type_of(inquiry);

    (void)guess;
    if (type->group != CC_PAIR ||
        cc_pair_value(type, evidence->observed) != cc_pair_value(type, evidence->expected->value))
        return false;
    for (int i = 0; i < evidence->terms.count; i++)
        if (observed_is(inquiry, cc_term(evidence->terms, i)))
            return true;
    return false;
}

/* A library that loses or repeats a term of an average still divides by the number of ranks. */
static bool right_average_with(const cc_inquiry *inquiry, cc_guess guess, int copies)
{
    const cc_evidence *evidence = inquiry->evidence;
    const int count = copy_terms(inquiry, guess, 1);

    for (int slot = 0; slot < count; slot++) {
        if (!is_guessed(inquiry, guess, slot))
            continue;
        memset(term_slot(inquiry, slot), 0, type_of(inquiry)->size);
        for (int copy = 0; copy < copies; copy++)
            cc_combine(CC_SUM, type_of(inquiry), cc_term(evidence->terms, slot), term_slot(inquiry, slot), 1);
    }
    return right_with(inquiry, count);
}

static bool right_with_copies(const cc_inquiry *inquiry, cc_guess guess, int copies)
{
    return (uses(inquiry, CC_AVG) && right_average_with(inquiry, guess, copies)) ||
           right_with(inquiry, copy_terms(inquiry, guess, copies));
}

static bool missing(const cc_inquiry *inquiry, cc_guess guess)
{
    return right_with_copies(inquiry, guess, 0);
}

static bool doubled(const cc_inquiry *inquiry, cc_guess guess)
{
    return inquiry->trial->rule.op && right_with_copies(inquiry, guess, 2);
}

static bool extra(const cc_inquiry *inquiry, cc_guess guess)
{
    int count = copy_terms(inquiry, guess, 1);

    cc_inputs_fill(inquiry->trial->inputs, guess.first, cc_input_index(inquiry->evidence), 1,
                   term_slot(inquiry, count));
    return inquiry->trial->rule.op && right_with(inquiry, count + 1);
}

static bool unreduced(const cc_inquiry *inquiry, cc_guess guess)
{
    const cc_evidence *evidence = inquiry->evidence;

    return observed_is(
        inquiry, cc_term(evidence->terms, cc_place_of_peer(evidence->region->contributors, guess.first)));
}

static bool stale(const cc_inquiry *inquiry, cc_guess guess)
{
    const cc_evidence *evidence = inquiry->evidence;
    const int count = copy_terms(inquiry, guess, 1);
    cc_inputs earlier = *inquiry->trial->inputs;

    /* The call before; and what a persistent call saw at its first start, or at its creation. */
    const uint32_t step = earlier.step, suspects[] = {step - 1, 0, CC_CREATION_STEP};

    for (size_t i = 0; i < (step ? CC_COUNT_OF(suspects) : 1); i++) {
        earlier.step = suspects[i];
        for (int slot = 0; slot < count; slot++)
            if (is_guessed(inquiry, guess, slot))
                cc_inputs_fill(&earlier, cc_peer_at(evidence->region->contributors, slot),
                               cc_input_index(evidence), 1, term_slot(inquiry, slot));
        if (right_with(inquiry, count))
            return true;
    }
    return false;
}

static bool other_op(const cc_inquiry *inquiry, cc_guess guess)
{
    const cc_rule rule = {
        .type = type_of(inquiry), .op = cc_op_at((size_t)guess.first), .loss = inquiry->trial->rule.loss};

    return inquiry->trial->rule.op && !rule.op->user_defined && cc_op_applies(rule.op, rule.type) &&
           cc_right_for(inquiry, &rule, copy_terms(inquiry, guess, 1), inquiry->evidence->observed);
}

static bool zeroed(const cc_inquiry *inquiry, cc_guess guess)
{
    static const unsigned char zero[CC_LARGEST_ELEMENT];

    (void)guess;
    return observed_is(inquiry, zero);
}

/* With rounding in play, the bit must lead back to some value within the bound. */
static bool bit_flipped(const cc_inquiry *inquiry, cc_guess guess)
{
    const size_t size = type_of(inquiry)->size;
    const int count = copy_terms(inquiry, guess, 1);
    unsigned char element[CC_LARGEST_ELEMENT];

    /* From the top, since a flip in the exponent is the likeliest to bring a result within a wide bound. */
    for (size_t bit = 8 * size; bit--;) {
        memcpy(element, inquiry->evidence->observed, size);
        element[bit / 8] ^= (unsigned char)(1U << bit % 8);
        if (memcmp(element, inquiry->evidence->expected->value, size) == 0 ||
            (inquiry->evidence->expected->bound > 0 &&
             cc_right_for(inquiry, &inquiry->trial->rule, count, element)))
            return true;
    }
    return false;
}

// clang-format off
static const cc_cause causes[] = {
    {{"not-correctly-rounded", "the result is within rounding error, but is not the correctly rounded one", NULL},
     CC_GUESS_NOTHING, rounded_twice, NULL},
    {{"unwritten", "the output was never written", NULL}, CC_GUESS_NOTHING, cc_predicts_unwritten, NULL},
    {{"unwritten-at-source", "a block was sent from its owner's output, where it was never written", NULL},
     CC_GUESS_NOTHING, unwritten_at_source, NULL},
    {{"saturation", "an overflowing sum saturates instead of wrapping around", NULL},
     CC_GUESS_NOTHING, saturated, NULL},
    {{"not-saturated", "a result overflows to infinity or NaN instead of saturating", NULL},
     CC_GUESS_NOTHING, overflowed, NULL},
    {{"signedness", "integers are taken as having the other signedness", NULL},
     CC_GUESS_NOTHING, other_signedness, NULL},
    {{"tie-break", "a tie does not go to the lowest index", NULL}, CC_GUESS_NOTHING, other_tie, NULL},
    {{"signed-zero", "a zero has the wrong sign", NULL}, CC_GUESS_NOTHING, other_zero, NULL},
    {{"nan-lost", "a result that must be NaN is not", NULL}, CC_GUESS_NOTHING, nan_lost, NULL},
    {{"missing-rank", "a rank's contribution is missing", NULL}, CC_GUESS_CONTRIBUTORS, missing, "is missing"},
    {{"doubled-rank", "a rank's contribution is counted twice", NULL},
     CC_GUESS_CONTRIBUTORS, doubled, "is counted twice"},
    {{"extra-rank", "a rank contributes that should not", NULL},
     CC_GUESS_OUTSIDER, extra, "is included, and should not be"},
    {{"unreduced", "the output is one rank's input, not a reduction", NULL},
     CC_GUESS_CONTRIBUTOR, unreduced, "came back alone, unreduced"},
    {{"taken-for-x87", "binary128 is reduced as if it were x87's long double", NULL},
     CC_GUESS_NOTHING, cc_predicts_x87, NULL},
    {{"stale", "data from an earlier call is used", NULL},
     CC_GUESS_ALL_OR_ONE, stale, "is stale, from an earlier call"},
    {{"flushed-subnormals", "subnormals are flushed to zero", NULL}, CC_GUESS_NOTHING, flushed, NULL},
    {{"operand-order", "operands of a non-commutative op are out of rank order", NULL},
     CC_GUESS_NOTHING, cc_predicts_other_order, NULL},
    {{"zeroed", "the output is zero", NULL}, CC_GUESS_NOTHING, zeroed, NULL},
    {{"wrong-op", "another operation is applied", NULL}, CC_GUESS_OP, other_op, "the result is that of"},
    {{"misplaced", "data lands in the wrong place", NULL}, CC_GUESS_ORIGIN, cc_predicts_other_origin, NULL},
    {{"precision-lost", "precision is lost, as in a narrower type", NULL}, CC_GUESS_NOTHING, precision_lost, NULL},
    {{"bit-flip", "a single bit is flipped", NULL}, CC_GUESS_NOTHING, bit_flipped, NULL},
};
// clang-format on

const cc_table cc_causes = CC_TABLE("cause", causes);

const cc_cause *cc_cause_at(size_t index)
{
    return &causes[index];
}
