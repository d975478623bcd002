/* harness/watch/monitor/forwarding.h - gets variables past a launcher that holds them back. Local. */
#ifndef CC_HARNESS_WATCH_MONITOR_FORWARDING_H
#define CC_HARNESS_WATCH_MONITOR_FORWARDING_H

#include "harness/backends/manifest.h"

/* Changes the command's words, or adds to its `settings`, so that its ranks get all that those have now. */
void cc_forward_settings(const cc_manifests *manifests, bool to_other_hosts, json_t *words, json_t *settings);

#endif
