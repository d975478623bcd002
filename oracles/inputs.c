#include "oracles/generators.h"

#include "support/memory.h"

#include <math.h>
#include <string.h>

/* The keys change this often, which keeps word indices within 32 bits. */
enum { EPOCH_BITS = 24 };

static const cc_label families[] = {
    [CC_WITNESS] = {"witness", "exact in any order, and every rank's part shows in the result", NULL},
    [CC_RANDOM] = {"random", "full mantissas; integers over the widest range that cannot overflow", NULL},
    [CC_WIDE] = {"wide", "floats over the whole exponent range, subnormals included", NULL},
    [CC_CANCELLING] = {"cancelling", "pairs of ranks whose floats nearly cancel", NULL},
    [CC_GRADIENT] = {"gradient", "normal within blocks whose scales differ by orders of magnitude", NULL},
    [CC_SPECIAL] = {"special", "NaN, infinities, signed zeros, subnormals, ties and the ends of the range",
                    NULL},
    [CC_TIES] = {"ties", "minloc and maxloc values that several ranks share", NULL},
    [CC_OVERFLOW] = {"overflow", "full-range integers, judged as wraparound (collcheck's convention)", NULL},
    [CC_USER_DATA] = {"data", "the files of --data", NULL},
};

const cc_table cc_families = CC_TABLE("input family", families);

bool cc_family_applies(cc_family family, const cc_type *type, const cc_op *op)
{
    if (!op)
        return family == CC_RANDOM;

    bool floats = type->group & (CC_FLOAT | CC_COMPLEX), adds = cc_arithmetic_adds(op->arithmetic);
    bool compares = op->arithmetic == CC_MIN || op->arithmetic == CC_MAX;

    switch (family) {
    case CC_WIDE:
        return floats && (adds || compares);
    case CC_CANCELLING:
    case CC_GRADIENT:
        return floats && adds;
    case CC_SPECIAL:
        return compares || type->group == CC_FLOAT || (floats && adds);
    case CC_TIES:
        return type->group == CC_PAIR;
    case CC_OVERFLOW:
        return !floats && (op->arithmetic == CC_SUM || op->arithmetic == CC_PROD);
    default:
        return true;
    }
}

void cc_generate_bytes(const cc_input_run *run, void *out)
{
    const cc_draw_kernels *draw = run->inputs->kernels->draw;
    size_t size = run->inputs->type->size, start = run->first * size, bytes = run->count * size;
    uint32_t words[CC_KERNEL_BLOCK / 2 + 2];

    if (size % 4 == 0) {
        draw->words(run->own_key, (uint32_t)(start / 4), bytes / 4, out);
    } else {
        draw->words(run->own_key, (uint32_t)(start / 4), bytes / 4 + 2, words);
        memcpy(out, (const char *)words + start % 4, bytes);
    }
}

/* Random bits are never a zero or an infinity, which a transport that compresses or converts could spoil. */
static void add_rare_floats(const cc_input_run *run, char *out)
{
    enum { PERIOD = 1024, FIRST = 5 };
    const cc_type *type = run->inputs->type;
    const long double sign = run->own_key & 1 ? -1 : 1, huge = type->format->has_infinity ? INFINITY : NAN;
    const long double rare[] = {-0.0L, sign * huge, 0, 0};

    for (size_t i = 0; i < CC_COUNT_OF(rare); i++)
        for (size_t at = (PERIOD + FIRST + i - run->first % PERIOD) % PERIOD; at < run->count; at += PERIOD)
            cc_float_store(type->format, out + at * type->size, rare[i]);
}

/* Any bits must survive a move, but a bool and a long double have patterns that are not values. */
static void generate_moved(const cc_input_run *run, void *out)
{
    const cc_type *type = run->inputs->type;

    if (type->format == &cc_long_double) {
        (type->group == CC_PAIR ? cc_generate_pairs : cc_generate_floats)(run, out);
        return;
    }
    cc_generate_bytes(run, out);
    cc_type_clear_padding(type, out, run->count);
    if (type->format)
        add_rare_floats(run, out);
    if (type->group == CC_LOGICAL)
        for (size_t i = 0; i < run->count; i++)
            ((unsigned char *)out)[i] &= 1;
}

void cc_inputs_fill(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    if (inputs->source) {
        inputs->source(inputs, contributor, first, count, out);
        return;
    }

    const cc_type *type = inputs->type;
    const uint64_t call_key = cc_mix(cc_mix(cc_mix(0, inputs->seed), inputs->data_set), inputs->step);
    const uint64_t circle = (uint64_t)inputs->contributors, epoch_length = UINT64_C(1) << EPOCH_BITS;
    /* The step turns the circle by one, so that short calls in a row single out different ranks. */
    const uint64_t seat =
        (cc_mix(inputs->seed, inputs->data_set) % circle + inputs->step + contributor) % circle;

    for (char *next = out; count;) {
        cc_input_run run = {.inputs = inputs, .first = first % epoch_length, .seat = (int)seat};

        run.shared_key = cc_mix(call_key, first >> EPOCH_BITS);
        run.own_key = cc_mix(run.shared_key, 1 + (uint64_t)contributor);
        run.turn = (int)((seat + first) % circle);
        run.count = cc_min_size(cc_min_size(count, CC_KERNEL_BLOCK / cc_type_scalars(type)),
                                epoch_length - run.first);
        if (!inputs->op)
            generate_moved(&run, next);
        else if (type->group == CC_PAIR)
            cc_generate_pairs(&run, next);
        else if (type->format)
            cc_generate_floats(&run, next);
        else
            cc_generate_integers(&run, next);
        first += run.count;
        count -= run.count;
        next += run.count * type->size;
    }
}
