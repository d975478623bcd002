/* harness/standalone/sample.h - the real inputs of the first wrong element.
 *
 * A program gives them to every element, and allows each result that the oracles allow. Local. */
#ifndef CC_HARNESS_STANDALONE_SAMPLE_H
#define CC_HARNESS_STANDALONE_SAMPLE_H

#include "harness/standalone/elements.h"
#include "harness/standalone/parts.h"

typedef struct {
    const cc_rank_part *part; /* of the rank that has the element */
    const cc_region *region;  /* among its outputs */
    size_t element;           /* in the region */
    char *terms;              /* one for each of the region's contributors; the caller frees them */
} cc_sample;

/* `part` is of the last step, and is borrowed. False if the record names no element, or a program could not
 * compute with its inputs. */
bool cc_take_sample(const cc_outline *outline, const cc_rank_part *part, cc_sample *sample);

/* Returns the stored input of the program's `rank`. */
const char *cc_sample_input(cc_source *source, const cc_pattern *p, const cc_sample *sample);

#endif
