/* synth/solver/export.h - a plan's table as MSCCL XML. Local. */
#ifndef CC_SYNTH_SOLVER_EXPORT_H
#define CC_SYNTH_SOLVER_EXPORT_H

#include "synth/cost/cost.h"
#include "synth/solver/pose.h"

/* Refuses what no routes could mend. */
cc_status cc_check_export(const cc_synth_config *config, const cc_demand *demand, cc_error *err);

/* The file for one of several entries of a table, which count from 1. The caller frees it. */
char *cc_export_path(const char *msccl, int number);

/* A file for each entry. It writes none unless all fit. */
cc_status cc_export_table(const cc_synth_config *config, const cc_cost_model *model, cc_synthesis *plan,
                          json_t *report, cc_error *err);

#endif
