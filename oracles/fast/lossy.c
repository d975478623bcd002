#include "oracles/fast/lossy.h"

#include "oracles/reference/float_rules.h"
#include "oracles/reference/slack.h"

#include <math.h>

static double load(const cc_term_block *block, const void *row, size_t column)
{
    return block->storage == CC_AS_DOUBLES ? (double)cc_float_load(&cc_f64, (const double *)row + column)
                                           : (double)cc_float_load(&cc_f32, (const float *)row + column);
}

void cc_filter_lossy_sums(const cc_term_block *block, const cc_loss *loss, cc_marks *marks)
{
    const cc_lossy_bound parts = cc_lossy_bound_of(loss, block->format, block->arithmetic, block->rows);
    const double divisor = block->arithmetic == CC_AVG ? block->rows : 1,
                 own_error = (block->rows + 8) * DBL_EPSILON;

    for (size_t column = 0; column < block->columns; column++) {
        double sum = 0, magnitude = 0;

        for (int row = 0; row < block->rows; row++) {
            const double term =
                load(block, (const char *)block->terms + (size_t)row * block->row_bytes, column);

            sum += term;
            magnitude += fabs(term);
        }

        const double bound = parts.of_magnitude * magnitude + parts.fixed, exact = sum / divisor,
                     doubt = own_error * (magnitude + bound) + DBL_MIN, widest = bound * (1 + CC_WIDE_SLACK);
        const uint8_t bit = (uint8_t)(1U << column % 8);

        /* Each test is false for a NaN. */
        if (!(magnitude + doubt < parts.most_magnitude && isfinite(bound) &&
              fabs(load(block, block->results, column) - exact) + doubt < bound &&
              fabs(fabs(exact) - widest) > doubt))
            continue;
        marks->undecided[column / 8] &= (uint8_t)~bit;
        marks->unjudged[column / 8] |= fabs(exact) < widest ? bit : 0;
    }
}
