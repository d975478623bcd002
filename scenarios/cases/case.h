/* scenarios/cases/case.h - what follows from a case's call. reports/ids/case.h has the value itself. Local.
 */
#ifndef CC_SCENARIOS_CASES_CASE_H
#define CC_SCENARIOS_CASES_CASE_H

#include "oracles/inputs/inputs.h"
#include "reports/ids/case.h"
#include "scenarios/backend.h"

/* Writes the members of the communicator that `process` belongs to, and returns their number. `members` has
 * room for all processes, of which there is at least one. */
int cc_comm_members(cc_comm_kind kind, int processes, int process, int *members);

/* The ranks of its communicator, or of the smaller one after a split. */
static inline int cc_smallest_comm(const cc_case *c)
{
    return c->comm == CC_SPLIT ? c->pattern.size / 2 : c->pattern.size;
}

/* How many ranks the first group of its intercommunicator has; 0 if it has none. The members of the second
 * group follow them. */
int cc_first_group(const cc_case *c);

/* Can `rank` finish only after `peer` has entered? */
bool cc_needs_peer(const cc_pattern *pattern, int rank, int peer);

/* Of one item and of one block, holes not counted. */
size_t cc_item_bytes(const cc_pattern *p);
double cc_case_bytes(const cc_case *c);

#endif
