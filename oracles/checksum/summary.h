/* oracles/checksum/summary.h - makes the summary of a block on the host. It needs no MPFR, so a watched
 * program can load it. Local, and safe for threads. */
#ifndef CC_ORACLES_CHECKSUM_SUMMARY_H
#define CC_ORACLES_CHECKSUM_SUMMARY_H

#include "oracles/checksum/kernels.h"

/* For a block of so many bytes, which in a reduction are whole elements. */
cc_summary_plan cc_plan_summary(const cc_summarised_call *call, bool is_output, uint64_t bytes);

/* Starts as {.call, .plan, .is_output, .summary}, and the summary as zeros. The block may come in any parts,
 * and its summary is the same. */
typedef struct {
    const cc_summarised_call *call;
    cc_summary_plan plan;
    bool is_output;
    char *summary;
    const cc_checksum_kernels *kernels; /* NULL for the fastest */

    /* What an input has that triggers known defects: a float that is neither normal nor +0, or a small
     * integer with which a sum can overflow. It is looked for only where a defect depends on it. */
    bool is_unusual;

    uint64_t done; /* bytes */
    uint32_t sampled;
    char *stage;
    size_t staged;
} cc_summariser;

/* Frees what the summariser holds once it has had the whole block. */
void cc_summarise(cc_summariser *s, const void *bytes, size_t length);

/* `index` < cc_kernels_count(). */
const cc_checksum_kernels *cc_checksum_kernels_at(size_t index);

#endif
