/* support/numbers.h - numbers as users type them, and a little arithmetic and sorting. All functions are
 * Local. */
#ifndef CC_SUPPORT_NUMBERS_H
#define CC_SUPPORT_NUMBERS_H

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

/* Decimal digits, and optionally K, M or G (or Ki, Mi, Gi) for powers of 1024. */
cc_status cc_parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *value, cc_error *err);

/* Refuses a list of numbers, with commas between them, in which a comma looks like a thousands
 * separator: "65,536" and "1K,65,536", but not "1,16,256" or "65, 536". */
cc_status cc_check_commas(const char *list, cc_error *err);

/* A positive time of at most a year: in seconds, or with a unit such as ms, m or h. */
cc_status cc_parse_seconds(const char *text, double *seconds, cc_error *err);

/* A finite number that is not negative, with an optional unit. A bare bandwidth is in GB/s, and so is the
 * result. KB, MB, GB and TB are powers of 1000; K, KiB and so on are powers of 1024. */
cc_status cc_parse_bandwidth(const char *text, double *gigabytes_per_second, cc_error *err);
cc_status cc_parse_bytes(const char *text, double *bytes, cc_error *err);
cc_status cc_parse_duration(const char *text, double *seconds, cc_error *err);

/* A duration that must have its unit, unless it is 0. */
cc_status cc_parse_delay(const char *text, double *seconds, cc_error *err);

/* Orders dotted versions part by part; a missing part is 0. Returns -1, 0 or 1. */
int cc_compare_versions(const char *a, const char *b);

/* The greatest common divisor: never negative, and 0 only for two zeros. */
int64_t cc_gcd(int64_t a, int64_t b);

void cc_sort_ints(int *values, size_t count);

/* Ascending, for medians. None may be a NaN. */
void cc_sort_doubles(double *values, size_t count);

#endif
