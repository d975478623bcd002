/* harness/supervisor/reproducer/forcing.h - a forced algorithm, as the library's own variables. Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_FORCING_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_FORCING_H

#include "harness/backends/manifest.h"
#include "reports/ids/case.h"

/* Adds NAME=VALUE to the array, by the manifest's rules for the library of that name. */
void cc_add_forcing_settings(const cc_reproducer_manifest *manifest, const char *library, const cc_case *c,
                             json_t *settings);

#endif
