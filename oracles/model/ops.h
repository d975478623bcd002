/* oracles/model/ops.h - reduction operations, and the types that each takes. All functions are Local. */
#ifndef CC_ORACLES_MODEL_OPS_H
#define CC_ORACLES_MODEL_OPS_H

#include "oracles/model/types.h"

typedef enum {
    CC_SUM,
    CC_PROD,
    CC_MIN,
    CC_MAX,
    CC_AVG,
    CC_PREMUL_SUM,
    CC_LAND,
    CC_LOR,
    CC_LXOR,
    CC_BAND,
    CC_BOR,
    CC_BXOR,
    CC_MINLOC,
    CC_MAXLOC,
    /* An unsigned word is the map x -> a x + b modulo 2^h, with a in its upper h bits and b in its lower.
     * "f then g" is associative, and its b reveals the order of the operands. */
    CC_COMPOSE,
    CC_ARITHMETIC_COUNT
} cc_arithmetic;

typedef struct {
    cc_label label;
    cc_arithmetic arithmetic;
    unsigned groups;   /* of cc_type_group */
    bool user_defined; /* the harness supplies the function */
} cc_op;

extern const cc_table cc_ops;

/* index < cc_ops.count; and back. */
const cc_op *cc_op_at(size_t index);
size_t cc_op_index(const cc_op *op);

/* NULL if there is none. */
const cc_op *cc_op_named(const char *name);

/* The set of just that op, which must exist. */
static inline cc_set cc_op_set(const char *name)
{
    return CC_MEMBER(cc_op_index(cc_op_named(name)));
}

bool cc_op_applies(const cc_op *op, const cc_type *type);

/* Is it a sum, perhaps with a scaling before or after? */
bool cc_arithmetic_adds(cc_arithmetic arithmetic);

/* Is it one of the four that every library has: sum, product, minimum or maximum? */
bool cc_arithmetic_is_basic(cc_arithmetic arithmetic);

/* What a pre-multiplied sum multiplies by: exact in every type, and no power of two. */
long double cc_premul_scalar(const cc_type *type);

#endif
