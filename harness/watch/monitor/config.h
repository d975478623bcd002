/* harness/watch/monitor/config.h - what `collcheck watch` was asked to do. */
#ifndef CC_HARNESS_WATCH_MONITOR_CONFIG_H
#define CC_HARNESS_WATCH_MONITOR_CONFIG_H

#include "harness/watch/protocol.h"

#include <jansson.h>

/* A new object with the `defect`, `reason` and `reference` of the known defect that predicts the finding; or
 * NULL. `setting` has a run record's `library` and `environment`. `call` is as in a record's workload, and
 * `traits` are further ones. */
typedef json_t *cc_defect_finder(void *context, const json_t *setting, const json_t *call, json_t *traits,
                                 const cc_finding *finding);

typedef struct {
    json_t *words;               /* the command */
    cc_text whole;               /* our own command line, */
    cc_text rerun;               /* and one that leaves out the result folder */
    char *out, *control_address; /* or NULL */
    double timeout, give_up;     /* the second is 0 for never */
    bool keeps_going;
    cc_watch_settings settings;
    cc_defect_finder *find_defect; /* or NULL */
    void *defects;                 /* its context */
} cc_watch_config;

#endif
