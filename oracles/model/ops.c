#include "oracles/model/ops.h"

#include "support/assert.h"

enum {
    ORDERED = CC_INTEGER | CC_ADDRESS | CC_FLOAT,
    NUMBERS = ORDERED | CC_COMPLEX,
    TRUTHS = CC_INTEGER | CC_LOGICAL,
    BITS = CC_INTEGER | CC_ADDRESS | CC_BYTE,
};

static const cc_op ops[] = {
    {{"sum", "sum", NULL}, CC_SUM, NUMBERS, false},
    {{"prod", "product", "product"}, CC_PROD, NUMBERS, false},
    {{"min", "minimum", NULL}, CC_MIN, ORDERED, false},
    {{"max", "maximum", NULL}, CC_MAX, ORDERED, false},
    {{"avg", "sum divided by the number of ranks", "mean"}, CC_AVG, CC_INTEGER | CC_FLOAT, false},
    {{"premul_sum", "sum of the inputs times a scalar", NULL}, CC_PREMUL_SUM, CC_INTEGER | CC_FLOAT, false},
    {{"land", "logical and", NULL}, CC_LAND, TRUTHS, false},
    {{"lor", "logical or", NULL}, CC_LOR, TRUTHS, false},
    {{"lxor", "logical exclusive or", NULL}, CC_LXOR, TRUTHS, false},
    {{"band", "bitwise and", NULL}, CC_BAND, BITS, false},
    {{"bor", "bitwise or", NULL}, CC_BOR, BITS, false},
    {{"bxor", "bitwise exclusive or", NULL}, CC_BXOR, BITS, false},
    {{"minloc", "minimum, and the lowest index that has it", NULL}, CC_MINLOC, CC_PAIR, false},
    {{"maxloc", "maximum, and the lowest index that has it", NULL}, CC_MAXLOC, CC_PAIR, false},
    {{"user_sum", "a commutative user op: sum", NULL}, CC_SUM, CC_INTEGER | CC_FLOAT, true},
    {{"user_compose", "a non-commutative user op on 32- and 64-bit unsigned types: composes affine maps",
      NULL},
     CC_COMPOSE,
     CC_INTEGER,
     true},
};

const cc_table cc_ops = CC_TABLE("op", ops);

const cc_op *cc_op_at(size_t index)
{
    CC_DEBUG_ASSERT(index < cc_ops.count);
    return &ops[index];
}

size_t cc_op_index(const cc_op *op)
{
    return (size_t)(op - ops);
}

const cc_op *cc_op_named(const char *name)
{
    int index = cc_table_index(&cc_ops, name);

    return index < 0 ? NULL : &ops[index];
}

bool cc_op_applies(const cc_op *op, const cc_type *type)
{
    /* In a narrower word too many orders would give the same map. */
    if (op->arithmetic == CC_COMPOSE && (type->is_signed || type->size < 4))
        return false;
    /* Fortran programs fall back on a user op where a library cannot add one of their types. */
    if (type->is_fortran && op->arithmetic == CC_SUM)
        return NUMBERS & type->group;
    return op->groups & type->group;
}

bool cc_arithmetic_adds(cc_arithmetic arithmetic)
{
    return arithmetic == CC_SUM || arithmetic == CC_AVG || arithmetic == CC_PREMUL_SUM;
}

bool cc_arithmetic_is_basic(cc_arithmetic arithmetic)
{
    return arithmetic == CC_SUM || arithmetic == CC_PROD || arithmetic == CC_MIN || arithmetic == CC_MAX;
}

long double cc_premul_scalar(const cc_type *type)
{
    return type->format ? 0.75L : 3;
}
