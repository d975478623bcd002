/* reports/record/factors.h - the situations of an audit: the factors that it varies, and then its other
 * studies. */
#ifndef CC_REPORTS_RECORD_FACTORS_H
#define CC_REPORTS_RECORD_FACTORS_H

#include "support/names.h"

typedef enum {
    CC_FACTOR_RANKS,
    CC_FACTOR_REPEAT,
    CC_FACTOR_COMMUNICATOR,
    CC_FACTOR_RELAUNCH,
    CC_FACTOR_ARRIVAL,
    CC_FACTOR_POSITION,
    CC_FACTOR_SIZE,
    CC_FACTOR_BUCKETS,
    CC_FACTOR_ALIGNMENT,
    CC_FACTOR_IN_PLACE,
    CC_FACTOR_NONBLOCKING,
    CC_FACTOR_ALGORITHM,
    CC_FACTOR_RANK_ORDER,
    CC_FACTOR_RANK_COUNT,
    CC_FACTOR_BATCH,
    CC_FACTOR_COUNT,

    CC_STUDY_ORDER = CC_FACTOR_COUNT,
    CC_STUDY_SWITCHES,
    CC_STUDY_ACCURACY,
    CC_STUDY_NANS
} cc_study;

/* A factor's help completes "the bits change with ...". The first table is the start of the second. */
extern const cc_table cc_factors, cc_studies;

static inline bool cc_is_factor(cc_study study)
{
    return (size_t)study < cc_factors.count;
}

#endif
