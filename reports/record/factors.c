#include "reports/record/factors.h"

static const cc_label studies[] = {
    [CC_FACTOR_RANKS] = {"ranks", "which rank looks", "rank"},
    [CC_FACTOR_REPEAT] = {"repeat", "repeats within a job", "repeats"},
    [CC_FACTOR_COMMUNICATOR] = {"communicator", "a fresh communicator", "comm"},
    [CC_FACTOR_RELAUNCH] = {"relaunch", "a fresh launch", "launch"},
    [CC_FACTOR_ARRIVAL] = {"arrival", "arrival order", "arrival_order"},
    [CC_FACTOR_POSITION] = {"position", "position in the buffer", NULL},
    [CC_FACTOR_SIZE] = {"size", "message size", NULL},
    [CC_FACTOR_BUCKETS] = {"buckets", "a split into buckets", "bucket"},
    [CC_FACTOR_ALIGNMENT] = {"alignment", "alignment", NULL},
    [CC_FACTOR_IN_PLACE] = {"in_place", "calling in place", NULL},
    [CC_FACTOR_NONBLOCKING] = {"nonblocking", "the form of the call", "form"},
    [CC_FACTOR_ALGORITHM] = {"algorithm", "the algorithm", NULL},
    [CC_FACTOR_RANK_ORDER] = {"rank_order", "rank order", NULL},
    [CC_FACTOR_RANK_COUNT] = {"rank_count", "the rank count", "np"},
    [CC_FACTOR_BATCH] = {"batch", "the batch that a row is in", NULL},
    [CC_STUDY_ORDER] = {"order", "recovers the order of additions, and the arithmetic", NULL},
    [CC_STUDY_SWITCHES] = {"switches", "finds the counts at which that order changes", NULL},
    [CC_STUDY_ACCURACY] = {"accuracy", "measures the error against the exact sum", NULL},
    [CC_STUDY_NANS] = {"nan", "says what min and max do with a NaN", "nans"},
};

const cc_table cc_factors = {"factor", studies, CC_FACTOR_COUNT, sizeof *studies},
               cc_studies = CC_TABLE("situation", studies);
