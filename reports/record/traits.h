/* reports/record/traits.h - the fields of a record that describe its case, not its outcome.
 *
 * Failures are grouped, and known defects triggered, by them. A record lacks those that do not apply. */
#ifndef CC_REPORTS_RECORD_TRAITS_H
#define CC_REPORTS_RECORD_TRAITS_H

#include "support/names.h"

typedef enum { CC_TRAIT_NAME, CC_TRAIT_NUMBER, CC_TRAIT_TRUTH } cc_trait_type;

typedef struct {
    cc_label label;
    cc_trait_type type;
    bool redundant; /* another trait says nearly the same, so summaries leave it out */
} cc_trait;

enum { CC_TRAIT_COUNT = 31 };

extern const cc_trait cc_trait_rows[CC_TRAIT_COUNT];
extern const cc_table cc_traits;

#endif
