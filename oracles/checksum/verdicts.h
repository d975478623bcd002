/* oracles/checksum/verdicts.h - judges a block of a result by its summary and those of the inputs. It
 * computes in the caller's floating-point environment, which must be the default one. Local. */
#ifndef CC_ORACLES_CHECKSUM_VERDICTS_H
#define CC_ORACLES_CHECKSUM_VERDICTS_H

#include "oracles/checksum/plan.h"
#include "oracles/judge/finding.h"

/* Aligned as a uint64_t. */
typedef struct {
    cc_summary_plan plan;
    const char *at;
} cc_summary;

/* From the first segment that differs to the last. It is empty if none does. */
typedef struct {
    uint64_t first, end;
} cc_byte_range;

/* The two have one plan. */
cc_byte_range cc_differing_bytes(const cc_summary *a, const cc_summary *b);

typedef struct {
    const cc_summarised_call *call;
    bool saturates;           /* as in cc_rule */
    const cc_summary *inputs; /* one for each contributor, in rank order, of blocks as long as the output */
    int contributors;
    int rank;     /* whose output it is */
    bool flushes; /* subnormals may have been taken for zero */
} cc_summarised_reduction;

/* In elements. */
typedef struct {
    uint64_t by_checksum, by_rules, beyond_checksum;
} cc_summary_tally;

/* Returns whether nothing is wrong. If something is, the finding has its `index` and `last_index`. It has
 * `has_element` and `causes` only if a sample is wrong. */
bool cc_judge_summary(const cc_summarised_reduction *r, const cc_summary *output, cc_summary_tally *tally,
                      cc_finding *finding);

/* How far the checksum of a segment of floats can be from the sum of the inputs' checksums, which for an
 * average is divided by `contributors`: `relative` times the sum of the inputs' magnitudes, plus `absolute`.
 */
typedef struct {
    double relative, absolute;
} cc_checksum_bound;

cc_checksum_bound cc_bound_checksums(const cc_summarised_call *call, int contributors, uint64_t scalars);

#endif
