/* reports/parties.h - the `calls` of a watched program's finding, as blocks. Local. */
#ifndef CC_REPORTS_PARTIES_H
#define CC_REPORTS_PARTIES_H

#include "reports/blocks.h"

void cc_party_blocks(const json_t *parties, bool with_history, json_t *blocks);

#endif
