/* oracles/judge/scan.h - goes through the elements of a region: which are wrong, and why? judge.h is built on
 * it.
 *
 * Cost: rebuilds one term for each contributor and element, a cache-sized block at a time. Local. */
#ifndef CC_ORACLES_JUDGE_SCAN_H
#define CC_ORACLES_JUDGE_SCAN_H

#include "oracles/judge/diagnose.h"
#include "oracles/judge/relevance.h"

/* A hopeless buffer would otherwise cost one MPFR call for every element. */
enum { CC_ENOUGH_WRONG = 2048 };

typedef struct {
    size_t position; /* among this rank's output elements */
    cc_expectation expected;
    unsigned char observed[CC_LARGEST_ELEMENT];
} cc_mistake;

typedef struct cc_scan {
    cc_trial trial;
    bool exhaustive;  /* go on past CC_ENOUGH_WRONG elements */
    bool only_counts; /* seek no cause, and leave `diagnosis` NULL */
    uint64_t judged, unjudged, wrong;
    cc_relevance relevance; /* starts as that of the case's earlier results, if the caller has it */
    bool cut_short;
    cc_mistake first; /* once `wrong` is above 0 */
    size_t last_wrong;
    cc_diagnosis *diagnosis; /* likewise */
    const cc_own_terms *own; /* may be NULL */
    /* Unless NULL, it is told where the next block ends, and sees to it that the block is in the cache. */
    void (*before_block)(struct cc_scan *scan, size_t end);
    void *context;
} cc_scan;

/* Starts as {.trial = ..., .exhaustive = ...}. Takes in elements first .. end - 1 of a region, which must
 * have that many. */
void cc_scan_region(cc_scan *scan, const cc_region *region, const void *buffer, size_t first, size_t end);

/* For a scan that was cut short: about how many of the region's elements are wrong, by so many samples. */
double cc_estimate_wrong(const cc_trial *trial, const cc_region *region, const void *buffer, size_t samples);

void cc_scan_free(cc_scan *scan);

#endif
