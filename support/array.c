#include "support/array.h"

#include "support/assert.h"

bool cc_array_add_axis(cc_array *array, uint64_t extent)
{
    uint64_t bytes;

    if (array->axes == CC_MOST_AXES)
        return false;
    array->extents[array->axes++] = extent;
    return !__builtin_mul_overflow(array->elements, extent, &array->elements) &&
           !__builtin_mul_overflow(array->elements, array->item_bytes, &bytes);
}

char *cc_array_shape(const cc_array *array)
{
    cc_text shape = {0};

    cc_text_add(&shape, "(");
    for (int axis = 0; axis < array->axes; axis++)
        cc_text_add(&shape, "%s%llu", axis ? ", " : "", (unsigned long long)array->extents[axis]);
    cc_text_add(&shape, ")");
    return shape.bytes;
}

/* Where Fortran order stores the element that has this index in C order. */
static uint64_t fortran_index(const cc_array *array, uint64_t index)
{
    uint64_t stored = 0;

    for (int axis = array->axes; axis--; index /= array->extents[axis])
        stored = stored * array->extents[axis] + index % array->extents[axis];
    return stored;
}

static void reverse(char *first, char *last)
{
    for (; first < last; first++, last--) {
        const char byte = *first;

        *first = *last;
        *last = byte;
    }
}

void cc_array_copy(const cc_array *array, bool in_c_order, uint64_t first, size_t count, void *out)
{
    const size_t size = array->item_bytes, swapped = array->swapped_bytes;
    char *bytes = out;

    CC_ASSERT(first <= array->elements && count <= array->elements - first);
    if (in_c_order && array->is_fortran)
        for (size_t i = 0; i < count; i++)
            memcpy(bytes + i * size, array->data + fortran_index(array, first + i) * size, size);
    else
        memcpy(bytes, array->data + first * size, count * size);
    for (size_t at = 0; swapped && at < count * size; at += swapped)
        reverse(bytes + at, bytes + at + swapped - 1);
}
