/* synth/routing/plan_file.h - a plan as JSON, which docs/schedule-formats.md describes. Local.
 *
 * Devices are numbered with the ranks first, as a topology file lists them; budgets with the limits first. */
#ifndef CC_SYNTH_ROUTING_PLAN_FILE_H
#define CC_SYNTH_ROUTING_PLAN_FILE_H

#include "synth/routing/plan.h"

enum { CC_PLAN_FILE_VERSION = 2 };

/* As the lowest version that can hold it. */
cc_status cc_plan_file_write(const char *path, const cc_synthesis *plan, cc_error *err);

/* Refuses what is no plan. Then checks every claim, and sets `flaw` if one fails; without
 * `check_claims`, only those that running it relies on. */
cc_status cc_plan_file_read(const char *path, cc_synthesis *plan, bool check_claims, cc_error *err);

#endif
