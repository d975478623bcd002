/* oracles/checksum/kernels.h - the inner loops of a summary. Each takes at most CC_WEIGHTS scalars, at any
 * alignment. Local. */
#ifndef CC_ORACLES_CHECKSUM_KERNELS_H
#define CC_ORACLES_CHECKSUM_KERNELS_H

#include "oracles/checksum/plan.h"

typedef struct {
    /* The additions come in no fixed order. */
    cc_checksum (*add_floats)(const cc_plain_type *type, const char *scalars, size_t count,
                              const double *weights, bool with_magnitude);

    /* Right in as many low bits as an integer has. */
    uint64_t (*add_integers)(int size, const char *integers, size_t count, const uint32_t *weights);

    /* Is a float no normal number and not +0? Is an integer's magnitude above `limit`? */
    bool (*has_special)(const cc_plain_type *type, const char *scalars, size_t count);
    bool (*has_above)(const cc_plain_type *type, const char *integers, size_t count, uint32_t limit);

    uint64_t (*digest)(const void *bytes, size_t length);
} cc_checksum_kernels;

extern const cc_checksum_kernels cc_checksum_kernels_portable, cc_checksum_kernels_avx2,
    cc_checksum_kernels_avx512;

#endif
