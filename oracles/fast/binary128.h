/* oracles/fast/binary128.h - the filter for binary128, which no vector holds. Local. */
#ifndef CC_ORACLES_FAST_BINARY128_H
#define CC_ORACLES_FAST_BINARY128_H

#include "oracles/reference/ruling.h"

/* True only if the rules find the element right. */
bool cc_binary128_is_right(const cc_rule *rule, cc_terms terms, const char *result);

#endif
