/* In what precision does the library add, and does it keep subnormals? */
#include "scenarios/audit/baseline.h"

#include "oracles/model/real.h"
#include "oracles/reference/tree_recovery.h"
#include "support/memory.h"

#include <stdlib.h>

enum { WIDEST = 128 };

/* Gives three neighbouring ranks these values, each in turn starting, and the others zero. Sets whether every
 * element then always has the `expected` sum. In any tree, one turn adds the first two values first. */
static cc_status always_gives(cc_baseline *s, const cc_real three[3], cc_real expected, bool *holds,
                              cc_error *err)
{
    const cc_float_format *format = s->data.type->format;
    const int turns = s->comm.size < 3 ? s->comm.size : 3;
    cc_real *values = cc_alloc((size_t)s->comm.size, sizeof *values);
    const cc_inputs probe = cc_constant_inputs(s, values);
    cc_variant variant = cc_usual_variant(s);
    cc_status status = CC_OK;
    bool lost = false;

    variant.data = &probe;
    for (int turn = 0; status == CC_OK && turn < turns; turn++) {
        cc_audit_result result;

        for (int i = 0; i < turns; i++)
            values[(i + turn) % turns] = three[i];
        status = cc_baseline_call(s, &variant, &result, err);
        if (result.contributors == s->comm.size)
            lost |=
                cc_real_load(format, result.values) != expected ||
                memcmp(result.values, result.values + format->size, (result.count - 1) * format->size) != 0;
    }
    *holds = status == CC_OK && !cc_rank_any(s->rank, &s->comm, lost);
    free(values);
    return status;
}

static cc_status find_precision(cc_baseline *s, int *precision, cc_error *err)
{
    const cc_float_format *format = s->data.type->format;
    const cc_real unit = cc_probe_unit(format);
    const int range = cc_real_ilogb(format->largest) - format->min_exponent + 1,
              widest = range < WIDEST ? range : WIDEST;
    int too_many = widest + 1;
    cc_status status = CC_OK;

    for (*precision = 1; status == CC_OK && too_many - *precision > 1;) {
        const int bits = (*precision + too_many) / 2;
        const cc_real big = cc_real_ldexp(unit, bits - 1);
        bool holds = false;

        status = always_gives(s, (cc_real[]){big, unit, -big}, unit, &holds, err);
        if (holds)
            *precision = bits;
        else
            too_many = bits;
    }
    cc_fact_integer(s->rank->facts, CC_KEY_ACCUMULATOR_BITS, *precision);
    cc_fact_text(s->rank->facts, CC_KEY_ACCUMULATOR,
                 *precision > format->precision   ? "wider"
                 : *precision < format->precision ? "narrower"
                                                  : "own");
    cc_fact_flag(s->rank->facts, CC_KEY_ACCUMULATOR_MAY_BE_WIDER, *precision == widest);
    return status;
}

cc_status cc_study_arithmetic(cc_baseline *s, int *precision, cc_error *err)
{
    const cc_real tiniest = cc_real_tiniest(s->data.type->format),
                  normal = cc_probe_unit(s->data.type->format);
    bool reads = false, writes = false;
    cc_status status = always_gives(s, (cc_real[]){normal, tiniest, 0}, normal + tiniest, &reads, err);

    *precision = 0;
    if (status == CC_OK)
        status = always_gives(s, (cc_real[]){normal + tiniest, -normal, 0}, tiniest, &writes, err);
    cc_fact_text(s->rank->facts, CC_KEY_SUBNORMALS, reads && writes ? "kept" : "flushed");
    return status == CC_OK && s->comm.size >= 3 ? find_precision(s, precision, err) : status;
}
