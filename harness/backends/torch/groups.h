/* harness/backends/torch/groups.h - process groups, and how their members find each other. */
#ifndef CC_HARNESS_BACKENDS_TORCH_GROUPS_H
#define CC_HARNESS_BACKENDS_TORCH_GROUPS_H

#include "scenarios/backend.h"

#include <jansson.h>

extern const cc_comm_ops cc_torch_groups;

/* Local. Python's number for an open communicator. */
static inline json_int_t cc_group_of(const cc_comm *comm)
{
    return *(const json_int_t *)comm->handle;
}

#endif
