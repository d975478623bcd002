/* oracles/model/types.h - element types. All functions are Local, and take pointers of any alignment. */
#ifndef CC_ORACLES_MODEL_TYPES_H
#define CC_ORACLES_MODEL_TYPES_H

#include "oracles/model/float_format.h"
#include "support/names.h"
#include "support/text.h"

#include <stdint.h>

enum { CC_LARGEST_ELEMENT = 2 * sizeof(cc_real) };

/* The groups by which the MPI standard says which operations apply. */
typedef enum {
    CC_INTEGER = 1 << 0,
    CC_ADDRESS = 1 << 1, /* integers that take no logical operation: MPI's own, and Fortran's */
    CC_FLOAT = 1 << 2,
    CC_COMPLEX = 1 << 3,
    CC_LOGICAL = 1 << 4,
    CC_BYTE = 1 << 5,
    CC_PAIR = 1 << 6, /* a value and an index: an int, or in Fortran another such value */
    CC_CHARACTER = 1 << 7,
} cc_type_group;

typedef struct {
    cc_label label;
    cc_type_group group;
    bool is_signed, is_fortran;
    size_t size;                   /* from one element to the next */
    size_t scalar_size;            /* of the value, or of one half of a complex number */
    const cc_float_format *format; /* NULL unless that scalar is a float */
    size_t index_offset;           /* of a pair's index */
} cc_type;

extern const cc_table cc_types;

const cc_type *cc_type_at(size_t index);
size_t cc_type_index(const cc_type *type);

/* NULL if there is none. */
const cc_type *cc_type_named(const char *name);

/* The set of just that type, which must exist. */
static inline cc_set cc_type_set(const char *name)
{
    return CC_MEMBER(cc_type_index(cc_type_named(name)));
}

/* 2 for a complex number, else 1. */
size_t cc_type_scalars(const cc_type *type);

bool cc_type_has_padding(const cc_type *type);

/* Zeroes the padding of `count` elements, so that they can be compared as bytes. */
void cc_type_clear_padding(const cc_type *type, void *elements, size_t count);

/* An integer scalar, sign-extended where the type is signed. */
uint64_t cc_integer_load(const cc_type *type, const void *element);
void cc_integer_store(const cc_type *type, void *element, uint64_t value);

/* The largest value of an integer scalar. */
uint64_t cc_integer_largest(const cc_type *type);

long double cc_pair_value(const cc_type *type, const void *element);
double cc_pair_index(const cc_type *type, const void *element);

/* 0 unless the type is a pair. */
size_t cc_pair_index_size(const cc_type *type);

static inline bool cc_pair_has_float_index(const cc_type *type)
{
    return type->is_fortran && type->format;
}

/* The value as people read it, with digits enough to tell it from its neighbours. */
void cc_element_describe(const cc_type *type, const void *element, cc_text *text);

/* The value bytes in hexadecimal; the halves of a complex number or pair are joined by ':'. */
void cc_element_describe_bits(const cc_type *type, const void *element, cc_text *text);

#endif
