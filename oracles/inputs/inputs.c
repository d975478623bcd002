#include "oracles/inputs/inputs.h"

#include "oracles/inputs/generators.h"
#include "support/assert.h"
#include "support/memory.h"

#include <math.h>
#include <string.h>

static void generate_bytes(const cc_input_run *run, void *out)
{
    const cc_draw_kernels *draw = run->kernels->draw;
    size_t size = run->type->size, start = run->first * size, bytes = run->count * size;
    uint32_t words[CC_KERNEL_BLOCK / 2 + 2]; /* elements of 1 or 2 bytes may start and end inside a word */

    if (size % 4 == 0) {
        draw->words(run->own_key, (uint32_t)(start / 4), bytes / 4, out);
    } else {
        draw->words(run->own_key, (uint32_t)(start / 4), bytes / 4 + 2, words);
        memcpy(out, (const char *)words + start % 4, bytes);
    }
}

/* Random bits are never a zero or an infinity, which a transport that compresses or converts could spoil. */
static void store_rare_float(const cc_input_run *run, size_t which, void *out)
{
    const cc_float_format *format = run->type->format;
    /* No product with a sign, since compilers differ on the sign that this gives a NaN. */
    const long double infinity = run->own_key & 1 ? -INFINITY : INFINITY;
    const long double rare[CC_RARE_COUNT] = {-0.0L, format->has_infinity ? infinity : NAN, 0, 0};

    cc_float_store(format, out, rare[which]);
}

static void add_rare_floats(const cc_input_run *run, char *out)
{
    const size_t phase = run->first % CC_RARE_PERIOD;

    for (size_t which = 0; which < CC_RARE_COUNT; which++) {
        const size_t nearest = (CC_RARE_PERIOD + CC_FIRST_RARE + which - phase) % CC_RARE_PERIOD;

        for (size_t at = nearest; at < run->count; at += CC_RARE_PERIOD)
            store_rare_float(run, which, out + at * run->type->size);
    }
}

/* Any bits must survive a move, but a truth and a long double have patterns that are not values. */
static void generate_moved(const cc_input_run *run, void *out)
{
    const cc_type *type = run->type;

    if (type->format == &cc_long_double) {
        (type->group == CC_PAIR ? run->kernels->draw->pairs : cc_generate_floats)(run, out);
        return;
    }
    generate_bytes(run, out);
    cc_type_clear_padding(type, out, run->count);
    if (type->format)
        add_rare_floats(run, out);
    if (type->group == CC_LOGICAL)
        for (size_t i = 0; i < run->count * type->size; i++)
            ((unsigned char *)out)[i] &= (i & (type->size - 1)) == 0;
}

static bool takes_any_bits(cc_arithmetic arithmetic)
{
    return arithmetic == CC_MIN || arithmetic == CC_MAX || arithmetic == CC_BAND || arithmetic == CC_BOR ||
           arithmetic == CC_BXOR;
}

/* A run that starts at element `first`, and has no elements yet. */
static cc_input_run run_at(const cc_inputs *inputs, int contributor, uint64_t first)
{
    const uint64_t call_key = cc_mix(cc_mix(cc_mix(0, inputs->seed), inputs->data_set), inputs->step);
    const uint64_t shared_key = cc_mix(call_key, first >> CC_EPOCH_BITS);
    const uint64_t circle = (uint64_t)inputs->contributors;
    /* The step turns the circle by one, so that short calls in a row single out different ranks. */
    const uint64_t first_turn =
        (cc_mix(inputs->seed, inputs->data_set) % circle + inputs->step + contributor) % circle;

    return (cc_input_run){.type = inputs->type,
                          .op = inputs->op,
                          .family = inputs->family,
                          .contributors = inputs->contributors,
                          .kernels = inputs->kernels,
                          .own_key = cc_mix(shared_key, 1 + (uint64_t)contributor),
                          .shared_key = shared_key,
                          .first = first % (UINT64_C(1) << CC_EPOCH_BITS),
                          .first_turn = (int)first_turn,
                          .turn = (int)((first_turn + first) % circle)};
}

bool cc_has_recipes(const cc_inputs *inputs)
{
    const cc_set drawn = CC_MEMBER(CC_WITNESS) | CC_MEMBER(CC_RANDOM) | CC_MEMBER(CC_WIDE) |
                         CC_MEMBER(CC_CANCELLING) | CC_MEMBER(CC_GRADIENT);
    const cc_type *type = inputs->type;

    if (inputs->source || type->size > sizeof(uint64_t) || !(type->group & (CC_FLOAT | CC_INTEGER)))
        return false;
    return !inputs->op ||
           (type->format && inputs->op->arithmetic == CC_SUM && drawn & CC_MEMBER(inputs->family));
}

cc_plain_type cc_plain_type_of(const cc_type *type)
{
    const cc_float_format *format = type->format ? type->format : &(cc_float_format){0};

    return (cc_plain_type){.size = (int32_t)type->size,
                           .precision = format->precision,
                           .min_exponent = format->min_exponent,
                           .is_signed = type->is_signed,
                           .has_infinity = format->has_infinity,
                           .largest = (double)format->largest};
}

cc_element_recipe cc_recipe_of(const cc_inputs *inputs, int contributor, uint64_t index)
{
    const cc_input_run run = run_at(inputs, contributor, index >> CC_EPOCH_BITS << CC_EPOCH_BITS);
    cc_element_recipe recipe = {
        .type = cc_plain_type_of(inputs->type), .is_moved = !inputs->op, .floats = {.own_key = run.own_key}};

    if (inputs->op)
        recipe.floats = cc_float_recipe_of(&run, inputs->type->format);
    for (size_t i = 0; inputs->type->format && i < CC_RARE_COUNT; i++)
        store_rare_float(&run, i, &recipe.rare[i]);
    return recipe;
}

static void generate(const cc_input_run *run, void *out)
{
    if (!run->op)
        generate_moved(run, out);
    else if (run->type->group == CC_PAIR)
        run->kernels->draw->pairs(run, out);
    else if (run->type->format)
        cc_generate_floats(run, out);
    else if (run->family == CC_RANDOM && takes_any_bits(run->op->arithmetic))
        generate_bytes(run, out);
    else
        cc_generate_by_size(run, out);
}

void cc_inputs_fill_next(cc_input_cursor *cursor, const cc_inputs *inputs, int contributor, uint64_t first,
                         size_t count, void *out)
{
    const size_t most = CC_KERNEL_BLOCK >> (inputs->type->group == CC_COMPLEX),
                 epoch = (size_t)1 << CC_EPOCH_BITS;
    cc_input_run *run = &cursor->run;

    if (inputs->source) {
        inputs->source(inputs, contributor, first, count, out);
        return;
    }
    CC_DEBUG_ASSERT(inputs->contributors > 0 && inputs->kernels);
    for (char *next = out; count;
         first += run->count, count -= run->count, next += run->count * run->type->size) {
        if (!run->type || cursor->contributor != contributor || cursor->next != first || run->first == epoch)
            *run = run_at(inputs, contributor, first);
        run->count = cc_min_size(cc_min_size(count, most), epoch - run->first);
        generate(run, next);
        run->first += (uint32_t)run->count;
        run->turn = (run->turn + (int)run->count) % run->contributors;
        cursor->contributor = contributor;
        cursor->next = first + run->count;
    }
}

void cc_inputs_fill(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    cc_inputs_fill_next(&(cc_input_cursor){0}, inputs, contributor, first, count, out);
}

void cc_repeat_first_element(const cc_type *type, void *elements, size_t count)
{
    for (size_t done = 1; done < count; done *= 2)
        memcpy((char *)elements + done * type->size, elements, cc_min_size(done, count - done) * type->size);
}
