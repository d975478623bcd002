/* harness/worker/observation.h - what a worker tells of instrumented code, in CC_MESSAGE_OBSERVATIONS. */
#ifndef CC_HARNESS_WORKER_OBSERVATION_H
#define CC_HARNESS_WORKER_OBSERVATION_H

#include <stdint.h>

/* The operands count as signed. Where their signs differ, an unsigned comparison goes the other way, as in
 * a compiler's test for a range; so those are outcomes of their own. */
typedef enum { CC_LESS, CC_EQUAL, CC_GREATER, CC_LESS_BY_SIGN, CC_GREATER_BY_SIGN } cc_ordering;

/* A traced case tells the operands of so many executions of each comparison. The next turn stands for the
 * later execution whose operands were closest. */
enum { CC_TRACED_TURNS = 32 };

typedef enum {
    CC_NEW_EDGE,     /* into the basic block at `address` */
    CC_NEW_ORDERING, /* of a comparison's operands */
    CC_OPERANDS,     /* only in a traced case */
} cc_code_observation_kind;

/* The first byte of a message. */
enum { CC_MARK_OF_CASE = 'c', CC_MARK_BETWEEN_CASES = '-' };

typedef struct {
    uint64_t address; /* to which the callback returned, as in the file */

    /* Of an edge, a hash of where it came from. Of a comparison, the orderings of those before it in its
     * block: compilers join the parts of `a && b` in one block, where no edge shows that one has become true.
     */
    uint64_t context;

    double left, right;  /* of CC_OPERANDS */
    uint32_t executions; /* likewise: how often the case made the comparison */
    uint8_t kind, ordering, turn;
    uint8_t has_constant; /* on the left */
} cc_code_observation;

#endif
