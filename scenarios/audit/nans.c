/* What do a minimum and a maximum make of a NaN? No standard says, so this only reports it. */
#include "scenarios/audit/baseline.h"

#include "oracles/model/real.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    uint64_t kept, lost; /* results that are NaN, and the others */
} outcome;

/* One rank has NaN in every element, and the others have numbers. */
static cc_status try_rank(cc_baseline *s, int holder, outcome *total, cc_error *err)
{
    const cc_float_format *format = s->data.type->format;
    cc_real *values = cc_alloc((size_t)s->comm.size, sizeof *values);
    outcome own = {0}, *all = cc_alloc((size_t)s->comm.size, sizeof *all);
    const cc_inputs probe = cc_constant_inputs(s, values);
    cc_variant variant = cc_usual_variant(s);
    cc_audit_result result;

    for (int rank = 0; rank < s->comm.size; rank++)
        values[rank] = rank == holder ? NAN : (cc_real)(1 + rank % 3);
    variant.data = &probe;

    const cc_status status = cc_baseline_call(s, &variant, &result, err);
    for (size_t i = 0; result.contributors == s->comm.size && i < result.count; i++)
        *(isnan(cc_float_load(format, result.values + i * format->size)) ? &own.kept : &own.lost) += 1;
    if (status == CC_OK)
        cc_rank_exchange(s->rank, &s->comm, &own, sizeof own, all);
    for (int rank = 0; rank < s->comm.size; rank++)
        *total = (outcome){total->kept + all[rank].kept, total->lost + all[rank].lost};
    free(all);
    free(values);
    return status;
}

cc_status cc_study_nans(cc_baseline *s, cc_error *err)
{
    cc_facts *always = cc_fact_list(s->rank->facts, CC_KEY_NAN_KEPT_FROM),
             *in_part = cc_fact_list(s->rank->facts, CC_KEY_NAN_PARTLY_KEPT_FROM);
    const cc_variant usual = cc_usual_variant(s);
    int keeping = 0, losing = 0;
    cc_audit_result result;
    cc_status status = cc_baseline_call(s, &usual, &result, err);

    if (status == CC_OK)
        cc_baseline_note_usual(s, &result);
    for (int holder = 0; status == CC_OK && holder < s->comm.size; holder++) {
        outcome total = {0};

        status = try_rank(s, holder, &total, err);
        keeping += !total.lost;
        losing += !total.kept;
        if (total.kept)
            cc_fact_integer(total.lost ? in_part : always, NULL, holder);
    }
    cc_fact_text(s->rank->facts, CC_KEY_NAN,
                 keeping == s->comm.size            ? "always the result"
                 : losing == s->comm.size           ? "always ignored"
                 : keeping + losing == s->comm.size ? "depends on its rank"
                                                    : "depends on its rank and place");
    return status;
}
