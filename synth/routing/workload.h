/* synth/routing/workload.h - collectives as users state them, in a file or by options. All functions are
 * Local. */
#ifndef CC_SYNTH_ROUTING_WORKLOAD_H
#define CC_SYNTH_ROUTING_WORKLOAD_H

#include "synth/routing/problem.h"

#define CC_DEFAULT_BYTES 1e9

/* Reads concurrent collectives, in collcheck's format or OptCCL's. */
void cc_read_workload(cc_document *d, const json_t *entries, cc_problem *p);

/* For a name that a user or a file gave. `*pair` says that it is a point-to-point message, which is a bcast.
 */
cc_status cc_find_routed_collective(const char *name, cc_collective *collective, bool *pair, cc_error *err);

/* Adds "g3", "3" or "0-7" to a list that has room for every device. */
cc_status cc_add_members(const cc_topology *t, const char *word, int *members, int *count, cc_error *err);

/* Makes every rank a member, in order. */
void cc_add_all_ranks(const cc_topology *t, cc_demand *demand);

/* For a demand that has its collective and its members. */
cc_status cc_choose_root(const cc_topology *t, const char *word, cc_demand *demand, cc_error *err);

/* A path that the document gives, which starts from its own folder. The caller frees it. */
char *cc_path_in_document(const cc_document *d, const char *word);

#endif
