/* The factor batch: do a row's bits depend on how many rows are reduced with it, on its place among them, or
 * on what the others hold? The case's count is the length of a row. */
#include "scenarios/audit/experiment.h"

#include "oracles/model/real.h"
#include "support/memory.h"

typedef struct {
    const cc_baseline *s;
    size_t place; /* of the row that is followed */
} mixed_batch;

/* The other rows have other values, which are larger and smaller by turns: a scale that the rows share shows.
 */
static void fill_mixed(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    const mixed_batch *batch = inputs->source_data;
    const cc_float_format *format = inputs->type->format;
    const size_t length = batch->s->elements;

    for (size_t done = 0, run; done < count; done += run) {
        const size_t row = (first + done) / length, at = (first + done) % length;
        char *values = (char *)out + done * format->size;

        run = cc_min_size(count - done, length - at);
        cc_inputs_fill(&batch->s->data, contributor, row == batch->place ? at : at + 1 + row, run, values);
        for (size_t i = 0; row != batch->place && i < run; i++)
            cc_real_store(format, values + i * format->size,
                          cc_real_load(format, values + i * format->size) * (row % 2 ? 0.375 : 3));
    }
}

static void weigh_row(cc_experiment *x, const cc_audit_result *whole, size_t place, const char *others)
{
    const size_t length = x->s->elements;

    snprintf(x->how, sizeof x->how, "as row %zu of %zu%s", place, whole->count / length, others);
    cc_weigh_result(x, &(cc_audit_result){whole->values + place * length * x->changes.type->size, 0, length,
                                          whole->contributors});
}

/* Each row is a copy, so one call tries every place. */
static void try_copies(cc_experiment *x, size_t rows)
{
    cc_variant variant = cc_usual_variant(x->s);
    cc_audit_result result;

    variant.pattern.count *= rows;
    x->changes.trials++;
    x->status = cc_baseline_call(x->s, &variant, &result, x->err);
    for (size_t place = 0; x->status == CC_OK && place < rows; place++)
        weigh_row(x, &result, place, "");
}

static void try_among_others(cc_experiment *x, size_t rows, size_t place)
{
    const mixed_batch batch = {x->s, place};
    cc_variant variant = cc_usual_variant(x->s);
    cc_inputs mixed = x->s->data;
    cc_audit_result result;

    mixed.source = fill_mixed;
    mixed.source_data = &batch;
    variant.data = &mixed;
    variant.pattern.count *= rows;
    x->changes.trials++;
    x->status = cc_baseline_call(x->s, &variant, &result, x->err);

    /* A declared error goes by the largest value in the call. */
    const cc_loss usual = x->s->loss;
    x->s->loss = cc_rank_loss(x->s->rank, &mixed, variant.pattern.count);
    if (x->status == CC_OK)
        weigh_row(x, &result, place, ", among other values");
    x->s->loss = usual;
}

void cc_vary_batch(cc_experiment *x)
{
    enum { MOST_MIXED_ROWS = 8 };
    const size_t most = cc_most_rows(&x->s->c);

    /* Every number up to 16; then each is at most an eighth more than the last. */
    for (size_t rows = 2; x->status == CC_OK && rows <= most; rows += cc_max_size(1, rows / 8))
        try_copies(x, rows);
    for (size_t rows = 2; x->status == CC_OK && rows <= cc_min_size(most, MOST_MIXED_ROWS); rows++)
        try_among_others(x, rows, rows % 2 ? rows - 1 : 0);
}
