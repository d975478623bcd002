/* oracles/matching/mismatch.h - how the ranks disagree: on which field, and who says what. Local. */
#ifndef CC_ORACLES_MATCHING_MISMATCH_H
#define CC_ORACLES_MATCHING_MISMATCH_H

#include "support/names.h"
#include "support/text.h"

/* In what the calls can differ. */
typedef enum {
    CC_FIELD_PRESENCE,
    CC_FIELD_COMMUNICATOR,
    CC_FIELD_GENERATION,
    CC_FIELD_SEQUENCE,
    CC_FIELD_COLLECTIVE,
    CC_FIELD_FORM,
    CC_FIELD_ROOT,
    CC_FIELD_OP,
    CC_FIELD_IN_PLACE,
    CC_FIELD_TYPE,
    CC_FIELD_COUNT,
    CC_FIELD_SHAPE,
    CC_FIELD_LAYOUT,
    CC_FIELD_ARGUMENTS,
    CC_FIELD_TAG,
    CC_FIELD_MEMBERS, /* of a proposal in members.h, not of a call */
    CC_NO_FIELD
} cc_field;

extern const cc_table cc_fields;

/* Starts as {0}; ends with cc_mismatch_free. */
typedef struct {
    cc_field field; /* CC_NO_FIELD if the calls match */
    int size;
    int *group_of; /* for each rank; -1 where the rank has no say in the matter */
    int groups;
    char **values;     /* for each group: "count 8" */
    bool *in_minority; /* for each rank; all false where the evidence points at nobody */
} cc_mismatch;

/* "the count differs: ranks 0, 2, 3: 8 x f32; rank 1: 4 x f32. The minority is rank 1" */
void cc_mismatch_describe(const cc_mismatch *mismatch, cc_text *text);

void cc_mismatch_free(cc_mismatch *mismatch);

/* The rest is for the rules in this folder, which build one. */

/* No rank has a say yet. */
void cc_mismatch_start(cc_mismatch *mismatch, cc_field field, int size);

/* Puts the rank in the group that has this value, and empties the text. */
void cc_mismatch_add(cc_mismatch *mismatch, int rank, cc_text *value);

/* If one group has more than half of the ranks that have a say, the others are the minority. */
void cc_mismatch_count_votes(cc_mismatch *mismatch);

#endif
