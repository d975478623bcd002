/* oracles/reference/ulps.h - distances in units in the last place. Local. */
#ifndef CC_ORACLES_REFERENCE_ULPS_H
#define CC_ORACLES_REFERENCE_ULPS_H

#include "oracles/reference/rules.h"

/* How many steps from one value of the format to the next lie between the two. 0 unless both are finite. */
double cc_ulps_between(const cc_float_format *format, cc_real first, cc_real second);

typedef struct {
    double ulps;      /* from the exact sum, in units of that sum's last place */
    double of_bound;  /* the error over (n - 1) v times the sum of the magnitudes */
    double condition; /* that sum over the magnitude of the exact one */
} cc_sum_error;

/* A sum of 0 counts as the least that its terms could otherwise make. False unless all values are finite. */
bool cc_measure_sum(const cc_float_format *format, cc_terms terms, const void *result, cc_sum_error *error);

#endif
