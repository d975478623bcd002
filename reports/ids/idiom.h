/* reports/ids/idiom.h - legal but less usual ways to make a call, and what came before it. Local. */
#ifndef CC_REPORTS_IDS_IDIOM_H
#define CC_REPORTS_IDS_IDIOM_H

#include "support/names.h"

typedef enum {
    CC_NO_IDIOM,
    /* A backend passes other arguments for the same data, or handles the request in another way. */
    CC_NULL_BUFFERS,
    CC_IGNORED_JUNK,
    CC_BOTTOM,
    CC_EMPTY_TYPES,
    CC_MIXED_EMPTIES,
    CC_ONE_ITEM,
    CC_NESTED_TYPES,
    CC_BACKWARDS,
    CC_PACKED_DATA,
    CC_FREED_TYPES,
    CC_FREED_COMM,
    CC_OTHER_COMPLETION,
    /* The scenario makes other calls before it, or beside it. */
    CC_MIXED_FORMS,
    CC_THREADS,
    CC_REMAPPED,
    CC_CHANGING_COUNTS,
    CC_NEW_COMMS,
    CC_SAME_INPUTS,
    CC_LONG_RUN,
    /* A backend of tensors calls another function for the same data, or passes views. */
    CC_TENSOR_LISTS,
    CC_COALESCED,
    CC_STRIDED_VIEW,
    CC_TRANSPOSED_VIEW,
    CC_EXPANDED_VIEW,
    /* An idiom's number breaks the planner's ties, so further ones go last. */
    CC_PENDING_RECEIVE,
    CC_IDIOM_COUNT
} cc_idiom;

#define CC_TENSOR_IDIOMS (CC_MEMBER(CC_EXPANDED_VIEW + 1) - CC_MEMBER(CC_TENSOR_LISTS))

extern const cc_table cc_idioms;

/* Do its cases make so many calls that a sweep has them only when they are named? */
bool cc_idiom_is_long(cc_idiom idiom);

#endif
