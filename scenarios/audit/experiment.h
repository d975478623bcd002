/* scenarios/audit/experiment.h - the trials of one factor, each compared with the baseline element by
 * element.
 *
 * After the first error no call is made. For use inside scenarios/audit only. Functions are collective over
 * the job unless marked. */
#ifndef CC_SCENARIOS_AUDIT_EXPERIMENT_H
#define CC_SCENARIOS_AUDIT_EXPERIMENT_H

#include "scenarios/audit/changes.h"

typedef struct {
    cc_baseline *s;
    int process, processes;
    cc_changes changes;
    int *members; /* each process once; in launch order, until a trial changes that */
    cc_status status;
    cc_error *err;
    char how[CC_HOW_SIZE]; /* of the current trial */
} cc_experiment;

/* Local. Copies the baseline. The caller ends with cc_experiment_finish. */
cc_experiment cc_experiment_start(cc_baseline *s, const cc_audit_result *baseline, cc_error *err);

/* Local. The words say how the calls that follow differ from the usual one. */
void cc_start_trial(cc_experiment *x, const char *how_format, ...) CC_PRINTF(2, 3);

/* Local. Compares a result with the baseline. One that has changed must still be right. */
void cc_weigh_result(cc_experiment *x, const cc_audit_result *result);

/* Makes a call, and weighs its result. */
void cc_try_variant(cc_experiment *x, const cc_variant *variant);

/* The same, on a new communicator of the first `size` members. The root stays with its process. */
void cc_try_comm(cc_experiment *x, cc_variant variant, int size, const char *algorithm);

/* The trials of the factor batch. */
void cc_vary_batch(cc_experiment *x);

/* Adds what changed to the case's facts. With a control, a change counts against the factor only if the usual
 * call still gives the baseline. */
cc_status cc_experiment_finish(cc_experiment *x, bool with_control);

#endif
