/* synth/topology/readers.h - what the readers of topologies and workloads share. For use inside synth/.
 * Local. */
#ifndef CC_SYNTH_TOPOLOGY_READERS_H
#define CC_SYNTH_TOPOLOGY_READERS_H

#include "synth/topology/topology.h"

/* These fill in a topology that is empty. */
cc_status cc_builtin_topology(const char *word, int hosts, cc_topology *t, cc_error *err);
cc_status cc_read_nccl_topology(const char *path, const cc_topology_facts *facts, cc_topology *t,
                                cc_error *err);
void cc_read_optccl_topology(cc_document *d, const cc_topology_facts *facts, cc_topology *t);

/* An OptCCL id is a word, or a list of words. The caller frees the name. */
char *cc_optccl_name(cc_document *d, const json_t *id);

double cc_document_bandwidth(cc_document *d, const json_t *value);

/* Refuses a name that is taken, and one device too many. */
void cc_document_add_device(cc_document *d, cc_topology *t, const json_t *where, const char *name,
                            cc_device abilities);

#endif
