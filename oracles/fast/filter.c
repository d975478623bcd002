/* Gives a block of elements to the kernels that suit its type and op.
 *
 * Bound:   settles only what reference/rules.h rules alike. Floats go to a filter; integers and moved data
 *          are folded and compared.
 * Assumes: the default floating-point environment.
 * Source:  "The tuned path" in docs/oracles.md. */
#include "oracles/fast/filter.h"

#include "oracles/fast/binary128.h"
#include "oracles/fast/lossy.h"
#include "oracles/reference/exact.h"
#include "support/assert.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

/* All rows together stay in the first cache. */
enum { BLOCK_BYTES = 24 << 10, SHORTEST_BLOCK = 64, INTEGER_ROW_BYTES = 4096 };

const cc_filter_kernels *cc_filter_kernels_for(const cc_kernels *kernels)
{
    static const cc_filter_kernels *const twins[CC_INSTRUCTION_SET_COUNT] = {
        [CC_PORTABLE] = &cc_filter_kernels_portable,
#ifdef CC_HAVE_X86_VECTORS
        [CC_AVX2] = &cc_filter_kernels_avx2,
        [CC_AVX512] = &cc_filter_kernels_avx512,
#endif
    };

    return twins[kernels->instruction_set];
}

static bool has_floats(const cc_type *type)
{
    return type->group & (CC_FLOAT | CC_COMPLEX);
}

/* The kernels read these where they lie. */
static bool is_native(const cc_float_format *format)
{
    return format == &cc_f32 || format == &cc_f64;
}

/* An odd number of cache lines, so that a column's elements do not share one cache set. */
static size_t row_bytes(size_t bytes)
{
    return ((bytes + CC_CACHE_LINE - 1) / CC_CACHE_LINE | 1) * CC_CACHE_LINE;
}

static size_t widened_row_bytes(const cc_type *type, size_t capacity)
{
    if (!has_floats(type) || is_native(type->format) || type->format == &cc_f128)
        return 0;
    return type->format == &cc_long_double ? 3 * row_bytes(capacity * cc_type_scalars(type) * sizeof(double))
                                           : row_bytes(capacity * sizeof(float));
}

void cc_filter_init(cc_filter *filter, const cc_inputs *inputs, int contributors, size_t longest)
{
    const cc_type *type = inputs->type;
    const size_t rows = cc_max_size((size_t)contributors, 1);
    const size_t cached = cc_max_size(BLOCK_BYTES / (rows * type->size) / SHORTEST_BLOCK, 1) * SHORTEST_BLOCK;
    const size_t most = type->format ? CC_KERNEL_BLOCK / cc_type_scalars(type)
                                     : cc_max_size(CC_KERNEL_BLOCK, INTEGER_ROW_BYTES / type->size);
    const size_t capacity = cc_min_size(cc_min_size(cached, most), cc_max_size(longest, 1));
    const size_t stride = row_bytes(capacity * type->size), widened = widened_row_bytes(type, capacity);
    /* The row after the terms is for results. Whole cache lines are whole vectors too. */
    const size_t all_rows = (rows + 1) * (stride + widened), cursors = rows * sizeof(cc_input_cursor);
    char *memory = cc_alloc(1, CC_CACHE_LINE + all_rows + cursors + capacity * sizeof(uint32_t));
    char *start = memory + (CC_CACHE_LINE - (uintptr_t)memory % CC_CACHE_LINE);

    *filter = (cc_filter){.inputs = inputs,
                          .kernels = cc_filter_kernels_for(inputs->kernels),
                          .capacity = capacity,
                          .terms = {start, stride, 0},
                          .memory = memory,
                          .rows = start,
                          .scratch = start + rows * stride,
                          .widened = start + (rows + 1) * stride,
                          .widened_stride = widened,
                          .cursors = (void *)(start + all_rows),
                          .undecided = (void *)(start + all_rows + cursors)};
    if (type->format)
        filter->largest_significand =
            fmin((double)ldexpl(type->format->largest, -type->format->max_exponent), 2 - DBL_EPSILON);
}

void cc_filter_free(cc_filter *filter)
{
    free(filter->memory);
}

static void copy_own_terms(const cc_filter *filter, uint64_t first_index, char *row)
{
    const cc_region *region = filter->own->region;
    const cc_type *type = filter->inputs->type;
    const void *terms = cc_datatype_read(region->datatype, type, filter->own->items,
                                         first_index - region->first_index, filter->count, row);

    if (terms != row)
        memcpy(row, terms, filter->count * type->size);
}

void cc_filter_load(cc_filter *filter, cc_peers contributors, uint64_t first_index, size_t count)
{
    CC_ASSERT(count <= filter->capacity);
    filter->count = count;
    filter->terms.count = contributors.count;
    for (int row = 0; row < contributors.count; row++) {
        const int contributor = cc_peer_at(contributors, row);
        char *terms = filter->rows + (size_t)row * filter->terms.stride;

        if (filter->own && contributor == cc_peer_at(filter->own->region->contributors, 0))
            copy_own_terms(filter, first_index, terms);
        else
            cc_inputs_fill_next(&filter->cursors[row], filter->inputs, contributor, first_index, count,
                                terms);
    }
}

cc_terms cc_filter_column(const cc_filter *filter, size_t element)
{
    cc_terms column = filter->terms;

    column.first += element * filter->inputs->type->size;
    return column;
}

static bool widen_row(const cc_filter *filter, const cc_term_block *block, int row, const void *values)
{
    return filter->kernels->widen(block->format, values, block->columns,
                                  filter->widened + (size_t)row * block->row_bytes, block->row_bytes);
}

/* Returns false if the kernels cannot read the terms. */
static bool make_block(const cc_filter *filter, cc_term_block *block)
{
    const cc_type *type = filter->inputs->type;
    const cc_float_format *format = type->format;

    *block = (cc_term_block){.terms = filter->rows,
                             .row_bytes = filter->terms.stride,
                             .columns = filter->count * cc_type_scalars(type),
                             .rows = filter->terms.count,
                             .storage = format == &cc_long_double ? CC_AS_PARTS
                                        : format == &cc_f64       ? CC_AS_DOUBLES
                                                                  : CC_AS_FLOATS,
                             .format = format,
                             .largest_significand = filter->largest_significand};
    if (is_native(format))
        return true;

    bool is_readable = format != &cc_f128 && (format != &cc_long_double || LDBL_MANT_DIG == 64);
    block->terms = filter->widened;
    block->row_bytes = filter->widened_stride;
    for (int row = 0; is_readable && row < block->rows; row++)
        is_readable = widen_row(filter, block, row, cc_term(filter->terms, row));
    return is_readable;
}

/* Likewise. */
static bool add_results(const cc_filter *filter, cc_term_block *block, const void *results)
{
    if (!is_native(block->format)) {
        block->results = filter->widened + (size_t)block->rows * block->row_bytes;
        return widen_row(filter, block, block->rows, results);
    }
    /* A kernel reads whole vectors. */
    block->results = block->columns % CC_WIDEST_VECTOR
                         ? memcpy(filter->scratch, results, block->columns * block->format->size)
                         : results;
    return true;
}

static void add_factor(cc_filter *filter, cc_term_block *block)
{
    if (block->arithmetic == CC_PREMUL_SUM)
        block->factor = (double)cc_premul_scalar(filter->inputs->type);
    if (block->arithmetic != CC_AVG)
        return;
    if (filter->average.terms != block->rows) {
        MPFR_DECL_INIT(c, CC_BOUND_PRECISION);

        cc_exact_reciprocal(c, block->format, block->rows);
        filter->average.terms = block->rows;
        filter->average.factor = mpfr_get_d(c, MPFR_RNDN);
        cc_exact_reciprocal_error(c, c, block->rows);
        filter->average.bias = mpfr_get_d(c, MPFR_RNDN) / block->rows;
    }
    block->factor = filter->average.factor;
    block->bias = filter->average.bias;
}

static cc_marks all_undecided(size_t columns)
{
    cc_marks marks = {0};

    memset(marks.undecided, UINT8_MAX, columns / 8);
    if (columns % 8)
        marks.undecided[columns / 8] = (uint8_t)((1U << columns % 8) - 1);
    return marks;
}

static uint64_t word_at(const uint8_t *bits, size_t column)
{
    uint64_t word;

    memcpy(&word, bits + column / 8, sizeof word);
    return word;
}

/* The two columns of a complex number are undecided if either is, and otherwise unjudged if either is. */
static size_t list_marked(const cc_filter *filter, const cc_marks *marks, size_t *unjudged)
{
    const unsigned paired = filter->inputs->type->group == CC_COMPLEX;
    const uint64_t first_columns = paired ? UINT64_MAX / 3 : UINT64_MAX;
    size_t listed = 0;

    for (size_t column = 0; column < filter->count << paired; column += 64) {
        uint64_t open = word_at(marks->undecided, column), wide = word_at(marks->unjudged, column);

        open = (open | open >> paired) & first_columns;
        if (wide)
            *unjudged += (size_t)__builtin_popcountll((wide | wide >> paired) & first_columns & ~open);
        for (; open; open &= open - 1)
            filter->undecided[listed++] = (uint32_t)(column + (size_t)__builtin_ctzll(open)) >> paired;
    }
    return listed;
}

static bool is_settled(const cc_marks *marks)
{
    static const cc_marks none;

    return memcmp(marks->undecided, none.undecided, sizeof none.undecided) == 0;
}

/* Unless NaNs or zeros leave a choice, all orders give these bits. */
static bool is_folded_extreme(const cc_filter *filter, const cc_rule *rule, const void *results)
{
    filter->kernels->fold(rule, filter->terms, filter->count, filter->scratch);
    return memcmp(filter->scratch, results, filter->count * rule->type->size) == 0;
}

/* The quickest ways, for floats and doubles where the processor's own arithmetic gives the one right result.
 */
static bool settles_at_once(const cc_filter *filter, const cc_rule *rule, const cc_term_block *block,
                            size_t *unjudged)
{
    size_t unbounded;

    if (block->arithmetic == CC_MIN || block->arithmetic == CC_MAX)
        return is_folded_extreme(filter, rule, block->results);
    if (block->arithmetic != CC_SUM || block->rows != 2)
        return false;
    if (!(block->storage == CC_AS_DOUBLES ? filter->kernels->two_doubles : filter->kernels->two_floats)(
            block, rule->type->group == CC_COMPLEX, &unbounded))
        return false;
    if (rule->exact)
        return true;
    if (unbounded && block->searched)
        return false;
    *unjudged += unbounded;
    return true;
}

static void filter_sums(cc_filter *filter, cc_term_block *block, cc_marks *marks)
{
    if (block->arithmetic == CC_SUM && !block->exact && block->storage != CC_AS_PARTS &&
        !(block->searched && cc_always_searches(block->format)))
        filter->kernels->plain_sums(block, marks);
    if (is_settled(marks))
        return;
    add_factor(filter, block);
    filter->kernels->any_sums(block, marks);
}

static size_t filter_floats(cc_filter *filter, const cc_rule *rule, const void *results, bool searched,
                            size_t *unjudged)
{
    const cc_filter_kernels *kernels = filter->kernels;
    cc_term_block block;
    const bool has_terms = make_block(filter, &block);

    block.results = results;
    block.arithmetic = rule->op->arithmetic;
    block.exact = rule->exact;
    block.saturates = rule->saturates;
    block.searched = searched;
    if (is_native(block.format) && !cc_is_lossy_rule(rule) && settles_at_once(filter, rule, &block, unjudged))
        return 0;

    cc_marks marks = all_undecided(block.columns);
    if (!has_terms || !add_results(filter, &block, results))
        return list_marked(filter, &marks, unjudged);
    if (cc_is_lossy_rule(rule)) {
        if (block.storage != CC_AS_PARTS)
            cc_filter_lossy_sums(&block, &rule->loss, &marks);
    } else if (cc_arithmetic_adds(block.arithmetic))
        filter_sums(filter, &block, &marks);
    else if (block.arithmetic == CC_PROD)
        (rule->type->group == CC_COMPLEX ? kernels->complex_products : kernels->products)(&block, &marks);
    else
        kernels->extremes(&block, &marks);
    return list_marked(filter, &marks, unjudged);
}

static size_t list_unequal(const cc_filter *filter, const char *expected, const char *results)
{
    const size_t size = filter->inputs->type->size;
    size_t undecided_count = 0;

    if (memcmp(expected, results, filter->count * size) == 0)
        return 0;
    for (size_t i = 0; i < filter->count; i++)
        if (memcmp(expected + i * size, results + i * size, size) != 0)
            filter->undecided[undecided_count++] = (uint32_t)i;
    return undecided_count;
}

static size_t filter_binary128(const cc_filter *filter, const cc_rule *rule, const char *results)
{
    size_t undecided_count = 0;

    for (size_t i = 0; i < filter->count; i++)
        if (!cc_binary128_is_right(rule, cc_filter_column(filter, i), results + i * rule->type->size))
            filter->undecided[undecided_count++] = (uint32_t)i;
    return undecided_count;
}

size_t cc_filter_results(cc_filter *filter, const cc_rule *rule, const void *results, bool searched,
                         size_t *unjudged)
{
    if (!rule->op)
        return list_unequal(filter, filter->rows, results);
    if (rule->type->format == &cc_f128 && !cc_is_lossy_rule(rule))
        return filter_binary128(filter, rule, results);
    if (has_floats(rule->type))
        return filter_floats(filter, rule, results, searched, unjudged);
    filter->kernels->fold(rule, filter->terms, filter->count, filter->scratch);
    return list_unequal(filter, filter->scratch, results);
}

static void narrow_sums(const cc_float_format *format, const double *rounded, size_t count, char *sums)
{
    if (format == &cc_f64)
        memcpy(sums, rounded, count * sizeof *rounded);
    else if (format == &cc_f32)
        for (size_t i = 0; i < count; i++)
            memcpy(sums + i * sizeof(float), &(float){(float)rounded[i]}, sizeof(float));
    else
        for (size_t i = 0; i < count; i++)
            cc_float_store(format, sums + i * format->size, rounded[i]);
}

size_t cc_filter_exact_sums(cc_filter *filter, void *sums)
{
    const cc_float_format *format = filter->inputs->type->format;
    const size_t columns = filter->count * cc_type_scalars(filter->inputs->type);
    cc_marks marks = all_undecided(columns);
    cc_term_block block;
    size_t asked = 0;

    if (format != &cc_long_double && make_block(filter, &block)) {
        double rounded[CC_KERNEL_BLOCK];

        filter->kernels->round_sums(&block, rounded, &marks);
        narrow_sums(format, rounded, columns, sums);
    }
    for (size_t word = 0; word < columns; word += 64) {
        for (uint64_t open = word_at(marks.undecided, word); open; open &= open - 1, asked++) {
            const size_t at = (word + (size_t)__builtin_ctzll(open)) * format->size;
            cc_terms column = filter->terms;

            column.first += at;
            cc_real_store(format, (char *)sums + at, cc_exact_sum(format, column));
        }
    }
    return asked;
}
