#include "oracles/model/types.h"

#include "oracles/model/real.h"
#include "support/assert.h"
#include "support/memory.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <wchar.h>

#define WHOLE(group, is_signed, c_type) group, is_signed, false, sizeof(c_type), sizeof(c_type), NULL, 0
#define SIGNED(c_type) WHOLE(CC_INTEGER, true, c_type)
#define UNSIGNED(c_type) WHOLE(CC_INTEGER, false, c_type)
#define FLOAT(format, size) CC_FLOAT, true, false, size, size, format, 0
#define COMPLEX(format, c_type) CC_COMPLEX, true, false, 2 * sizeof(c_type), sizeof(c_type), format, 0
#define PAIR(format, c_type, pair) \
    CC_PAIR, true, false, sizeof(pair), sizeof(c_type), format, offsetof(pair, index)

/* The default kinds have their usual sizes. A library that was built with others does not offer them. */
#define FORTRAN_WHOLE(group, is_signed, size) group, is_signed, true, size, size, NULL, 0
#define FORTRAN_INTEGER(size) FORTRAN_WHOLE(CC_ADDRESS, true, size)
#define FORTRAN_REAL(format, size) CC_FLOAT, true, true, size, size, format, 0
#define FORTRAN_COMPLEX(format, size) CC_COMPLEX, true, true, size, (size) / 2, format, 0
#define FORTRAN_PAIR(format, half) CC_PAIR, true, true, (size_t)2 * (half), half, format, half

// clang-format off
typedef struct { float value; int index; } float_int;
typedef struct { double value; int index; } double_int;
typedef struct { long double value; int index; } long_double_int;
typedef struct { short value; int index; } short_int;
typedef struct { int value; int index; } int_int;
typedef struct { long value; int index; } long_int;
// clang-format on

static const cc_type types[] = {
    {{"i8", "8-bit signed integer", "int8 int8_t"}, SIGNED(int8_t)},
    {{"u8", "8-bit unsigned integer", "uint8 uint8_t"}, UNSIGNED(uint8_t)},
    {{"i16", "16-bit signed integer", "int16 int16_t"}, SIGNED(int16_t)},
    {{"u16", "16-bit unsigned integer", "uint16 uint16_t"}, UNSIGNED(uint16_t)},
    {{"i32", "32-bit signed integer", "int32 int32_t"}, SIGNED(int32_t)},
    {{"u32", "32-bit unsigned integer", "uint32 uint32_t"}, UNSIGNED(uint32_t)},
    {{"i64", "64-bit signed integer", "int64 int64_t"}, SIGNED(int64_t)},
    {{"u64", "64-bit unsigned integer", "uint64 uint64_t"}, UNSIGNED(uint64_t)},
    {{"e5m2", "8-bit float, 3 bits of precision", "fp8_e5m2 float8_e5m2"}, FLOAT(&cc_e5m2, 1)},
    {{"e4m3", "8-bit float, 4 bits of precision, no infinity", "fp8_e4m3 float8_e4m3fn"}, FLOAT(&cc_e4m3, 1)},
    {{"bf16", "bfloat16", "bfloat16"}, FLOAT(&cc_bf16, 2)},
    {{"f16", "IEEE binary16", "float16 fp16 half"}, FLOAT(&cc_f16, 2)},
    {{"f32", "IEEE binary32 (C float)", "float32 fp32 float"}, FLOAT(&cc_f32, sizeof(float))},
    {{"f64", "IEEE binary64 (C double)", "float64 fp64 double"}, FLOAT(&cc_f64, sizeof(double))},
    {{"long_double", "C long double", NULL}, FLOAT(&cc_long_double, sizeof(long double))},
    {{"complex_f32", "C float _Complex", "complex64"}, COMPLEX(&cc_f32, float)},
    {{"complex_f64", "C double _Complex", "complex128"}, COMPLEX(&cc_f64, double)},
    {{"complex_long_double", "C long double _Complex", NULL}, COMPLEX(&cc_long_double, long double)},
    {{"signed_char", "C signed char", NULL}, SIGNED(signed char)},
    {{"unsigned_char", "C unsigned char", NULL}, UNSIGNED(unsigned char)},
    {{"short", "C short", NULL}, SIGNED(short)},
    {{"unsigned_short", "C unsigned short", NULL}, UNSIGNED(unsigned short)},
    {{"int", "C int", NULL}, SIGNED(int)},
    {{"unsigned", "C unsigned", "unsigned_int"}, UNSIGNED(unsigned)},
    {{"long", "C long", NULL}, SIGNED(long)},
    {{"unsigned_long", "C unsigned long", NULL}, UNSIGNED(unsigned long)},
    {{"long_long", "C long long", NULL}, SIGNED(long long)},
    {{"unsigned_long_long", "C unsigned long long", NULL}, UNSIGNED(unsigned long long)},
    {{"aint", "MPI_Aint", NULL}, WHOLE(CC_ADDRESS, true, ptrdiff_t)},
    {{"offset", "MPI_Offset", NULL}, WHOLE(CC_ADDRESS, true, int64_t)},
    {{"count", "MPI_Count", NULL}, WHOLE(CC_ADDRESS, true, int64_t)},
    {{"bool", "C _Bool", NULL}, WHOLE(CC_LOGICAL, false, bool)},
    {{"byte", "an untyped byte", NULL}, WHOLE(CC_BYTE, false, unsigned char)},
    {{"char", "C char, moved but not reduced", NULL}, WHOLE(CC_CHARACTER, false, char)},
    {{"wchar", "C wchar_t, moved but not reduced", NULL}, WHOLE(CC_CHARACTER, false, wchar_t)},
    {{"float_int", "float and index", NULL}, PAIR(&cc_f32, float, float_int)},
    {{"double_int", "double and index", NULL}, PAIR(&cc_f64, double, double_int)},
    {{"long_double_int", "long double and index", NULL}, PAIR(&cc_long_double, long double, long_double_int)},
    {{"short_int", "short and index", NULL}, PAIR(NULL, short, short_int)},
    {{"int_int", "int and index", "2int"}, PAIR(NULL, int, int_int)},
    {{"long_int", "long and index", NULL}, PAIR(NULL, long, long_int)},
    {{"integer", "Fortran INTEGER", NULL}, FORTRAN_INTEGER(4)},
    {{"real", "Fortran REAL", NULL}, FORTRAN_REAL(&cc_f32, 4)},
    {{"double_precision", "Fortran DOUBLE PRECISION", NULL}, FORTRAN_REAL(&cc_f64, 8)},
    {{"complex", "Fortran COMPLEX", NULL}, FORTRAN_COMPLEX(&cc_f32, 8)},
    {{"double_complex", "Fortran DOUBLE COMPLEX", NULL}, FORTRAN_COMPLEX(&cc_f64, 16)},
    {{"logical", "Fortran LOGICAL", NULL}, FORTRAN_WHOLE(CC_LOGICAL, false, 4)},
    {{"character", "Fortran CHARACTER, moved but not reduced", NULL}, FORTRAN_WHOLE(CC_CHARACTER, false, 1)},
    {{"integer1", "Fortran INTEGER*1", NULL}, FORTRAN_INTEGER(1)},
    {{"integer2", "Fortran INTEGER*2", NULL}, FORTRAN_INTEGER(2)},
    {{"integer4", "Fortran INTEGER*4", NULL}, FORTRAN_INTEGER(4)},
    {{"integer8", "Fortran INTEGER*8", NULL}, FORTRAN_INTEGER(8)},
    {{"real4", "Fortran REAL*4", NULL}, FORTRAN_REAL(&cc_f32, 4)},
    {{"real8", "Fortran REAL*8", NULL}, FORTRAN_REAL(&cc_f64, 8)},
    {{"real16", "Fortran REAL*16, IEEE binary128", NULL}, FORTRAN_REAL(&cc_f128, 16)},
    {{"complex8", "Fortran COMPLEX*8", NULL}, FORTRAN_COMPLEX(&cc_f32, 8)},
    {{"complex16", "Fortran COMPLEX*16", NULL}, FORTRAN_COMPLEX(&cc_f64, 16)},
    {{"complex32", "Fortran COMPLEX*32", NULL}, FORTRAN_COMPLEX(&cc_f128, 32)},
    {{"2real", "Fortran REAL value and index", NULL}, FORTRAN_PAIR(&cc_f32, 4)},
    {{"2double_precision", "Fortran DOUBLE PRECISION value and index", NULL}, FORTRAN_PAIR(&cc_f64, 8)},
    {{"2integer", "Fortran INTEGER value and index", NULL}, FORTRAN_PAIR(NULL, 4)},
};

_Static_assert(CC_COUNT_OF(types) < 8 * sizeof(cc_set), "a set of types is one word");

const cc_table cc_types = CC_TABLE("type", types);

const cc_type *cc_type_at(size_t index)
{
    return &types[index];
}

size_t cc_type_index(const cc_type *type)
{
    return (size_t)(type - types);
}

const cc_type *cc_type_named(const char *name)
{
    int index = cc_table_index(&cc_types, name);

    return index < 0 ? NULL : &types[index];
}

size_t cc_type_scalars(const cc_type *type)
{
    return type->group == CC_COMPLEX ? 2 : 1;
}

static size_t scalar_value_size(const cc_type *type)
{
    return type->format ? type->format->value_size : type->scalar_size;
}

size_t cc_pair_index_size(const cc_type *type)
{
    return type->group != CC_PAIR ? 0 : type->is_fortran ? type->scalar_size : sizeof(int);
}

bool cc_type_has_padding(const cc_type *type)
{
    return cc_type_scalars(type) * scalar_value_size(type) + cc_pair_index_size(type) < type->size;
}

static inline void keep_bits(char *restrict bytes, const uint64_t *keep, size_t words)
{
    for (size_t i = 0; i < words; i++, bytes += sizeof *keep) {
        uint64_t word;

        memcpy(&word, bytes, sizeof word);
        word &= keep[i];
        memcpy(bytes, &word, sizeof word);
    }
}

void cc_type_clear_padding(const cc_type *type, void *elements, size_t count)
{
    uint64_t keep[CC_LARGEST_ELEMENT / sizeof(uint64_t)] = {0};
    const size_t words = type->size / sizeof *keep;

    if (!cc_type_has_padding(type))
        return;
    CC_DEBUG_ASSERT(type->size % sizeof *keep == 0);
    for (size_t scalar = 0; scalar < cc_type_scalars(type); scalar++)
        memset((char *)keep + scalar * type->scalar_size, UCHAR_MAX, scalar_value_size(type));
    memset((char *)keep + type->index_offset, UCHAR_MAX, cc_pair_index_size(type));
    /* The mask is repeated to one length for all types, so that the loop over it can be vectorised. */
    for (size_t word = words; word < CC_COUNT_OF(keep); word++)
        keep[word] = keep[word - words];

    char *bytes = elements;
    size_t left = count * type->size;
    for (; left >= sizeof keep; left -= sizeof keep, bytes += sizeof keep)
        keep_bits(bytes, keep, CC_COUNT_OF(keep));
    keep_bits(bytes, keep, left / sizeof *keep);
}

uint64_t cc_integer_largest(const cc_type *type)
{
    return UINT64_MAX >> (64 - 8 * type->scalar_size + type->is_signed);
}

uint64_t cc_integer_load(const cc_type *type, const void *element)
{
    uint64_t value = 0, largest = cc_integer_largest(type);

    memcpy(&value, element, type->scalar_size);
    return value > largest ? value | ~largest : value;
}

void cc_integer_store(const cc_type *type, void *element, uint64_t value)
{
    memcpy(element, &value, type->scalar_size);
}

long double cc_pair_value(const cc_type *type, const void *element)
{
    return type->format ? cc_float_load(type->format, element) : (int64_t)cc_integer_load(type, element);
}

double cc_pair_index(const cc_type *type, const void *element)
{
    int index;

    if (cc_pair_has_float_index(type))
        return (double)cc_float_load(type->format, (const char *)element + type->index_offset);
    memcpy(&index, (const char *)element + type->index_offset, sizeof index);
    return index;
}

/* A bit is worth log10(2) = 0.301 digits. */
static int digits_to_tell_apart(const cc_float_format *format)
{
    return format->precision * 301 / 1000 + 2;
}

static void describe_binary128(const void *scalar, cc_text *text)
{
    char digits[64];

    cc_real_print(digits, sizeof digits, cc_real_load(&cc_f128, scalar));
    cc_text_add(text, "%s", digits);
}

static void describe_scalar(const cc_type *type, const void *scalar, cc_text *text)
{
    if (type->format == &cc_f128)
        describe_binary128(scalar, text);
    else if (type->format)
        cc_text_add(text, "%.*Lg", digits_to_tell_apart(type->format), cc_float_load(type->format, scalar));
    else if (type->is_signed)
        cc_text_add(text, "%" PRId64, (int64_t)cc_integer_load(type, scalar));
    else
        cc_text_add(text, "%" PRIu64, cc_integer_load(type, scalar));
}

void cc_element_describe(const cc_type *type, const void *element, cc_text *text)
{
    bool two_parts = type->group == CC_COMPLEX || type->group == CC_PAIR;

    cc_text_add(text, "%s", two_parts ? "(" : "");
    describe_scalar(type, element, text);
    if (type->group == CC_PAIR) {
        cc_text_add(text, " at %.17g)", cc_pair_index(type, element));
    } else if (type->group == CC_COMPLEX) {
        cc_text_add(text, ", ");
        describe_scalar(type, (const char *)element + type->scalar_size, text);
        cc_text_add(text, " i)");
    }
}

static void describe_hex(const unsigned char *bytes, size_t size, const char *before, cc_text *text)
{
    cc_text_add(text, "%s0x", before);
    while (size--)
        cc_text_add(text, "%02x", bytes[size]);
}

void cc_element_describe_bits(const cc_type *type, const void *element, cc_text *text)
{
    const unsigned char *bytes = element;

    describe_hex(bytes, scalar_value_size(type), "", text);
    if (type->group == CC_COMPLEX)
        describe_hex(bytes + type->scalar_size, scalar_value_size(type), ":", text);
    if (type->group == CC_PAIR)
        describe_hex(bytes + type->index_offset, cc_pair_index_size(type), ":", text);
}
