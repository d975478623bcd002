/* Inputs for real and complex floats. */
#include "oracles/inputs/generators.h"

/* In binades. The inputs are frozen, and these with them. */
enum { GRADIENT_SPREAD = 24, WITNESS_TOP = 8, WITNESS_SPREAD = 16 };

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int bits_to_count(int number)
{
    return number > 1 ? 32 - __builtin_clz((unsigned)number - 1) : 0;
}

cc_float_recipe cc_float_recipe_of(const cc_input_run *run, const cc_float_format *format)
{
    const int contributors = run->contributors, bias = 1 - format->min_exponent;
    /* The highest field at which no order of additions overflows. */
    const int safe_field = 2 * bias - 1 - least(bits_to_count(contributors), bias);
    cc_float_recipe recipe = {.draw = CC_DRAW_RANDOM,
                              .size = (int32_t)format->size,
                              .precision = format->precision,
                              .own_key = run->own_key,
                              .shared_key = run->shared_key,
                              .top_field = least(bias, safe_field),
                              .period = contributors};

    switch (run->family) {
    case CC_WIDE:
        recipe.draw = CC_DRAW_WIDE;
        recipe.top_field = recipe.spread = safe_field;
        break;
    case CC_CANCELLING:
        recipe.draw = CC_DRAW_CANCELLING;
        recipe.shared_key = cc_mix(~run->shared_key, (uint64_t)run->first_turn / 2);
        recipe.negate = (uint32_t)run->first_turn % 2;
        recipe.spread = format->precision;
        /* The contributor without a partner is about as small as what the others leave. */
        recipe.top_field = run->first_turn == contributors - 1 && !recipe.negate
                               ? recipe.top_field
                               : least(bias + format->precision, safe_field);
        break;
    case CC_GRADIENT:
        recipe.draw = CC_DRAW_GRADIENT;
        recipe.spread = least(GRADIENT_SPREAD, bias - 2);
        break;
    case CC_WITNESS:
        recipe.draw = CC_DRAW_WITNESS;
        recipe.window = least(format->precision / 2, contributors);
        recipe.turn = (int)(((uint32_t)run->first_turn + (uint32_t)cc_type_scalars(run->type) * run->first) %
                            (uint32_t)contributors);
        recipe.top_field = least(bias + WITNESS_TOP, 2 * bias - 2 * recipe.window);
        recipe.spread = least(WITNESS_SPREAD, recipe.top_field - 1);
        break;
    default:
        break;
    }
    return recipe;
}

/* A long double is a drawn double, with more random bits below. */
static void draw_scalars(const cc_input_run *run, void *out)
{
    const size_t scalars = cc_type_scalars(run->type), count = scalars * run->count;
    const uint32_t first = (uint32_t)scalars * run->first;
    const bool extended = run->type->format == &cc_long_double;
    const cc_float_recipe recipe = cc_float_recipe_of(run, extended ? &cc_f64 : run->type->format);
    double drawn[CC_KERNEL_BLOCK];
    uint32_t low_bits[CC_KERNEL_BLOCK];

    run->kernels->draw->floats(&recipe, first, count, extended ? drawn : out);
    if (!extended)
        return;

    if (run->family == CC_WITNESS)
        memset(low_bits, 0, count * sizeof *low_bits);
    else
        run->kernels->draw->words(~run->own_key, first, count, low_bits);
    run->kernels->draw->lengthen(drawn, low_bits, count, out);
}

void cc_generate_floats(const cc_input_run *run, void *out)
{
    if (run->op &&
        (run->family == CC_SPECIAL || run->family == CC_OVERFLOW || run->op->arithmetic == CC_PROD ||
         (run->family == CC_WITNESS && !cc_arithmetic_adds(run->op->arithmetic))))
        cc_generate_by_size(run, out);
    else if (run->type->format == &cc_f128)
        cc_generate_binary128(run, out);
    else
        draw_scalars(run, out);
}
