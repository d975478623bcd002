/* scenarios/checked.h - a collective call with its buffers, inputs and checks.
 *
 * Open it once; then fill, call and judge as often as needed. Functions are Local unless marked. */
#ifndef CC_SCENARIOS_CHECKED_H
#define CC_SCENARIOS_CHECKED_H

#include "oracles/judge.h"
#include "oracles/poison.h"
#include "scenarios/rank.h"

typedef struct {
    cc_rank *rank;
    const cc_comm *comm;
    cc_placement placement;
    cc_inputs inputs;
    cc_buffer storage[CC_BUFFER_COUNT];
    cc_guarded buffers[CC_BUFFER_COUNT];
    cc_request *request;
    uint32_t fills;  /* so far; the latest call has this number in messages */
    cc_set reported; /* kinds of finding */
    char *kept;      /* an earlier output, dense */
} cc_checked;

/* Collective for a persistent call. `data_set` picks the inputs. Whatever the status, the caller ends with
 * cc_checked_close. */
cc_status cc_checked_open(cc_checked *checked, cc_rank *rank, const cc_comm *comm, const cc_case *c,
                          uint64_t data_set, cc_error *err);
void cc_checked_close(cc_checked *checked);

/* Poisons the buffers, and writes the inputs of `step`. */
cc_status cc_checked_fill(cc_checked *checked, uint32_t step, cc_error *err);

typedef enum { CC_BY_WAIT, CC_BY_TEST } cc_observation;

/* Collective. Posts the call, observes its completion, and brings the buffers back. */
cc_status cc_checked_call(cc_checked *checked, cc_observation observation, cc_error *err);

/* Collective where all ranks share a result. Reports what is wrong with the buffers. */
void cc_checked_judge(cc_checked *checked);

/* Keeps the output the first time; after that, reports any difference from it. */
cc_status cc_checked_compare_repeat(cc_checked *checked, cc_error *err);

/* Sends the finding, and takes its reference. Repeats of a kind add nothing, so they are dropped unless
 * the case is exhaustive. */
void cc_checked_report(cc_checked *checked, json_t *finding);

#endif
