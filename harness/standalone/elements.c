#include "harness/standalone/elements.h"

#include "oracles/model/real.h"

#include <ctype.h>
#include <inttypes.h>

static bool is_small_float(const cc_type *type)
{
    return type->format && type->size < sizeof(float);
}

bool cc_is_encoded(const cc_pattern *p)
{
    return p->op && is_small_float(p->type);
}

static bool is_extension(const cc_float_format *format)
{
    return format == &cc_f128 && LDBL_MANT_DIG != cc_f128.precision;
}

static const char *float_type(const cc_float_format *format)
{
    if (format == &cc_f32 || format == &cc_f64)
        return format == &cc_f32 ? "float" : "double";
    return is_extension(format) ? "__float128" : "long double";
}

/* C's own types go by their names, as "unsigned_long" does. */
static const char *integer_type(cc_source *source, const cc_type *type)
{
    const char *name = type->label.name;
    cc_text words = {0};

    if (type->group != CC_INTEGER || isdigit((unsigned char)name[1])) {
        cc_include(source, "stdint.h");
        return cc_code(source, "%sint%zu_t", type->is_signed && !type->format ? "" : "u",
                       8 * type->scalar_size);
    }
    for (; *name; name++)
        cc_text_append(&words, *name == '_' ? " " : name, 1);
    return cc_keep_text(source, &words);
}

static const char *define_type(cc_source *source, const char *name, const char *text)
{
    return cc_define(source, (cc_definition){CC_SECTION_TABLES, name, text, NULL});
}

static const char *pair_type(cc_source *source, const cc_type *type)
{
    const char *value = type->format             ? float_type(type->format)
                        : type->scalar_size == 2 ? "short"
                        : type->scalar_size == 4 ? "int"
                                                 : "long";

    return define_type(source, "pair",
                       cc_code(source, "typedef struct { %s value; %s index; } @;", value,
                               type->is_fortran ? value : "int"));
}

const char *cc_stored_type(cc_source *source, const cc_pattern *p)
{
    const cc_type *type = p->type;

    if (type->group == CC_PAIR)
        return pair_type(source, type);
    if (type->group != CC_COMPLEX)
        return type->format && !is_small_float(type) ? float_type(type->format) : integer_type(source, type);
    cc_include(source, "complex.h");
    if (is_extension(type->format))
        return define_type(source, "complex32", "typedef float complex __attribute__((mode(TC))) @;");
    return cc_code(source, "%s complex", float_type(type->format));
}

const char *cc_value_type(cc_source *source, const cc_pattern *p)
{
    return cc_is_encoded(p) ? "float" : cc_stored_type(source, p);
}

const char *cc_decoded(cc_source *source, const cc_pattern *p, const char *stored)
{
    if (!cc_is_encoded(p))
        return stored;

    const cc_float_format *f = p->type->format;
    const int fraction_bits = f->precision - 1, sign = 8 * (int)f->size - 1, hidden = 1 << fraction_bits,
              top = (1 << (sign - fraction_bits)) - 1;
    const char *text = cc_code(
        source,
        "static float @(%s bits)\n{\n"
        "const int exponent = bits >> %d & %d, fraction = bits & %d;\n"
        "const float size = exponent ? ldexpf(fraction + %d, exponent - %d) : ldexpf(fraction, %d);\n\n"
        "return (bits >> %d ? -1 : 1) * (%s);\n}",
        cc_stored_type(source, p), fraction_bits, top, hidden - 1, hidden,
        fraction_bits + 1 - f->min_exponent, f->min_exponent - fraction_bits, sign,
        f->has_infinity ? cc_code(source, "exponent < %d ? size : fraction ? NAN : INFINITY", top)
                        : cc_code(source, "size > %.0Lf ? NAN : size", f->largest));

    cc_include(source, "math.h");
    return cc_code(source, "%s(%s)", cc_define_function(source, cc_code(source, "from_%s", f->name), text),
                   stored);
}

const char *cc_encoded(cc_source *source, const cc_pattern *p, const char *value)
{
    if (!cc_is_encoded(p))
        return value;

    const cc_float_format *f = p->type->format;
    const char *text =
        cc_code(source,
                "static %s @(float value)\n{\n"
                "const int exponent = isnormal(value) && ilogbf(value) > %d ? ilogbf(value) : %d;\n"
                "const long units = lrintf(ldexpf(fabsf(value), %d - exponent));\n\n"
                "return (signbit(value) != 0) << %zu | (((exponent + %d) << %d) + units);\n}",
                cc_stored_type(source, p), f->min_exponent, f->min_exponent, f->precision - 1,
                8 * f->size - 1, -f->min_exponent, f->precision - 1);

    cc_include(source, "math.h");
    return cc_code(source, "%s(%s)", cc_define_function(source, cc_code(source, "to_%s", f->name), text),
                   value);
}

const char *cc_complex_part(cc_source *source, const cc_type *type, const char *value, bool is_imaginary)
{
    const char *part = is_imaginary ? "imag" : "real";

    if (is_extension(type->format))
        return cc_code(source, "__%s__(%s)", part, value);
    return cc_code(source, "c%s%s(%s)", part, type->scalar_size > sizeof(double) ? "l" : "", value);
}

static const char *combining_function(cc_source *source, const cc_pattern *p)
{
    const char *type = cc_stored_type(source, p);
    const int half = 4 * (int)p->type->size;

    if (p->op->arithmetic != CC_COMPOSE)
        return cc_define_function(
            source, p->op->label.name,
            cc_code(source,
                    "static %s @(%s a, %s b)\n{\n"
                    "return a.value %c b.value || (a.value == b.value && a.index < b.index) ? a : b;\n}",
                    type, type, type, p->op->arithmetic == CC_MINLOC ? '<' : '>'));
    return cc_define_function(
        source, "compose",
        cc_code(source,
                "/* A word is the map x -> a x + b, with a in its upper half. This is f, and then g. */\n"
                "static %s @(%s f, %s g)\n{\n"
                "return ((f >> %d) * (g >> %d)) << %d | (((g >> %d) * f + g) & 0x%" PRIx64 ");\n}",
                type, type, type, half, half, half, half, (UINT64_C(1) << half) - 1));
}

const char *cc_combined(cc_source *source, const cc_pattern *p, const char *left, const char *right)
{
    static const char *const operators[CC_ARITHMETIC_COUNT] = {
        [CC_SUM] = "+",  [CC_AVG] = "+",   [CC_PREMUL_SUM] = "+", [CC_PROD] = "*", [CC_LAND] = "&&",
        [CC_LOR] = "||", [CC_LXOR] = "!=", [CC_BAND] = "&",       [CC_BOR] = "|",  [CC_BXOR] = "^"};
    const cc_arithmetic arithmetic = p->op->arithmetic;

    if (operators[arithmetic])
        return cc_code(source, "%s %s %s", left, operators[arithmetic], right);
    if (arithmetic == CC_MIN || arithmetic == CC_MAX)
        return cc_code(source, "%s %c %s ? %s : %s", left, arithmetic == CC_MIN ? '<' : '>', right, left,
                       right);
    return cc_code(source, "%s(%s, %s)", combining_function(source, p), left, right);
}

const char *cc_differ(cc_source *source, const cc_pattern *p, const char *left, const char *right)
{
    if (p->type->group == CC_PAIR)
        return cc_code(source, "(%s.value != %s.value || %s.index != %s.index)", left, right, left, right);
    /* Some Fortran compilers set every bit of a truth. */
    if (p->op && p->type->is_fortran && p->type->group == CC_LOGICAL)
        return cc_code(source, "(%s == -1u ? 1 : %s) != %s", left, left, right);
    return cc_code(source, "%s != %s", left, right);
}

static bool is_long(const cc_type *type)
{
    return type->scalar_size > (type->format ? sizeof(double) : sizeof(int));
}

const char *cc_print_format(const cc_pattern *p)
{
    const cc_type *type = p->type;

    if (type->group == CC_PAIR)
        return "%Lg at %.0f";
    if (type->group == CC_COMPLEX)
        return is_long(type) ? "%.21Lg%+.21Lgi" : type->format == &cc_f64 ? "%.17g%+.17gi" : "%.9g%+.9gi";
    if (is_small_float(type) && !p->op)
        return "%#x";
    if (type->format)
        return is_long(type) ? "%.21Lg" : type->format == &cc_f64 ? "%.17g" : "%.9g";
    if (is_long(type))
        return type->is_signed ? "%lld" : "%llu";
    return type->is_signed ? "%d" : "%u";
}

const char *cc_print_arguments(cc_source *source, const cc_pattern *p, const char *value)
{
    const cc_type *type = p->type;
    const char *cast = is_extension(type->format)       ? "(long double)"
                       : type->format || !is_long(type) ? ""
                       : type->is_signed                ? "(long long)"
                                                        : "(unsigned long long)";

    if (type->group == CC_PAIR)
        return cc_code(source, "(long double)%s.value, (double)%s.index", value, value);
    if (type->group == CC_COMPLEX)
        return cc_code(source, "%s%s, %s%s", cast, cc_complex_part(source, type, value, false), cast,
                       cc_complex_part(source, type, value, true));
    return cc_code(source, "%s%s", cast, value);
}

const char *cc_float_constant(cc_source *source, const cc_float_format *format, const void *bits)
{
    const cc_real value = cc_real_load(format, bits);
    cc_text digits = {0};

    if (isnan(value) || isinf(value)) {
        cc_include(source, "math.h");
        return cc_code(source, "%s%s", signbit(value) ? "-" : "", isnan(value) ? "NAN" : "INFINITY");
    }
    if (format->size < sizeof(float))
        cc_text_add(&digits, "%.9g", (double)value);
    else
        cc_element_describe(cc_type_named(format->name), bits, &digits);
    if (!strpbrk(cc_text_string(&digits), ".e"))
        cc_text_add(&digits, ".0");
    if (format != &cc_f64)
        cc_text_add(&digits, "%s", format->size < sizeof(double) ? "f" : is_extension(format) ? "Q" : "L");
    return cc_keep_text(source, &digits);
}

static const char *integer_constant(cc_source *source, const cc_type *type, const void *element)
{
    const uint64_t value = cc_integer_load(type, element);

    if (!type->is_signed)
        return cc_code(source, "%" PRIu64 "%s", value, value > INT32_MAX ? "u" : "");
    /* Its digits alone are too large for a signed constant. */
    if ((int64_t)value == INT64_MIN)
        return cc_code(source, "%" PRId64 " - 1", INT64_MIN + 1);
    return cc_code(source, "%" PRId64, (int64_t)value);
}

const char *cc_stored_constant(cc_source *source, const cc_pattern *p, const void *element)
{
    const cc_type *type = p->type;
    cc_text bits = {0};

    if (is_small_float(type)) {
        cc_element_describe_bits(type, element, &bits);
        return cc_keep_text(source, &bits);
    }

    const char *first = type->format ? cc_float_constant(source, type->format, element)
                                     : integer_constant(source, type, element);
    if (type->group == CC_PAIR)
        return cc_code(source, "{%s, %.17g}", first, cc_pair_index(type, element));
    if (type->group != CC_COMPLEX)
        return first;

    const char *second = cc_float_constant(source, type->format, (const char *)element + type->scalar_size);
    if (is_extension(type->format))
        return cc_code(source, "__builtin_complex((__float128)%s, (__float128)%s)", first, second);
    return cc_code(source, "CMPLX%s(%s, %s)",
                   type->format == &cc_f32 ? "F"
                   : is_long(type)         ? "L"
                                           : "",
                   first, second);
}

const char *cc_shape_name(const cc_datatype *datatype)
{
    return cc_table_label(&cc_datatype_pairs, (size_t)(datatype - cc_datatypes))->name;
}

const char *cc_place_of_element(cc_source *source, const cc_datatype *datatype)
{
    cc_text slots = {0};

    if (cc_datatype_is_dense(datatype))
        return cc_plus(source, "i", cc_code(source, "%d", datatype->lower_bound));
    if (datatype->elements == 1)
        return cc_code(source, "%d * i", datatype->extent);
    for (int i = 0; i < datatype->elements; i++)
        cc_text_add_item(&slots, ", ", "%d", datatype->slots[i]);

    const char *text = cc_code(source, "static const int @[] = {%s}; /* where the elements of an item lie */",
                               cc_keep_text(source, &slots));
    return cc_code(source, "i / %d * %d + %s[i %% %d]", datatype->elements, datatype->extent,
                   cc_define(source, (cc_definition){CC_SECTION_TABLES, "slots", text, NULL}),
                   datatype->elements);
}
