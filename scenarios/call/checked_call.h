/* scenarios/call/checked_call.h - a collective call with its buffers, inputs and checks.
 *
 * Set it up once; then fill, call and judge as often as needed. Functions are Local unless marked. */
#ifndef CC_SCENARIOS_CALL_CHECKED_CALL_H
#define CC_SCENARIOS_CALL_CHECKED_CALL_H

#include "oracles/judge/digest.h"
#include "oracles/judge/judge.h"
#include "scenarios/call/rank.h"

typedef struct {
    cc_rank *rank;
    const cc_comm *comm;
    cc_placement placement;
    cc_inputs inputs;
    bool misaligned;
    cc_registration registration; /* with one, the first fill or prepare is collective */
    bool alone;                   /* judge without the other ranks, so that their agreement is not checked */
    bool on_device;   /* fill and judge there; the host then has the data only if something is wrong */
    const char *mark; /* NULL, or the start of each finding's message */
    size_t extra_guard_bytes; /* after each buffer */
    unsigned char poison;     /* 0 for one that differs between ranks, buffers and fills */

    cc_buffer storage[CC_BUFFER_COUNT];
    cc_guarded buffers[CC_BUFFER_COUNT];
    cc_request *request;
    uint32_t fills;         /* so far; the latest call has this number in messages */
    cc_loss loss;           /* that the latest inputs allow */
    cc_digest filled;       /* from the latest fill on the host */
    cc_set reported;        /* kinds of finding */
    uint64_t device_digest; /* of the latest output that was judged on the device */
    char *kept;             /* an earlier output, dense */
} cc_checked;

/* `data_set` picks the inputs. The members before `storage` can be changed until the first fill. The caller
 * ends with cc_checked_close. */
void cc_checked_init(cc_checked *checked, cc_rank *rank, const cc_comm *comm, const cc_case *c,
                     uint64_t data_set);
void cc_checked_close(cc_checked *checked);

/* Sets it up again for another call, as cc_checked_init does. It keeps its memory, its count of fills and
 * what it has reported. The request must have been released. */
void cc_checked_change(cc_checked *checked, const cc_comm *comm, const cc_case *c, uint64_t data_set);

/* Releases the request, if there is one, ahead of closing. Returns what the backend saw of its calls, which
 * closing would have stated in the case's facts. */
cc_request_facts cc_checked_release(cc_checked *checked);

/* Sets algorithm_seen and protocol_seen, where the backend saw them. */
void cc_state_algorithm_seen(const cc_request_facts *seen, cc_facts *facts);

/* The call, as oracles/judge takes it. */
cc_judged_call cc_checked_as_judged(const cc_checked *checked);

/* Instead of closing, where the call was cut short: the library keeps the request and the buffers. */
void cc_checked_abandon(cc_checked *checked);

/* Of a buffer's storage, guard zones included. */
size_t cc_checked_bytes(const cc_checked *checked, cc_buffer_id id);

/* Gets the memory that the call needs, which the first fill or prepare would do. */
cc_status cc_checked_reserve(cc_checked *checked, cc_error *err);

/* Once, before the first call. Collective for a persistent call. */
cc_status cc_checked_prepare(cc_checked *checked, cc_error *err);

/* For the cost of checking: the thread's CPU time. Reading that is a system call, which would cost more than
 * small buffers do, so for them it is the wall time. */
double cc_checked_clock(const cc_checked *checked);

/* Poisons the buffers, and writes the inputs of `step`. */
cc_status cc_checked_fill(cc_checked *checked, uint32_t step, cc_error *err);

typedef enum { CC_OBSERVE_WAIT, CC_OBSERVE_TEST } cc_observation;

/* Collective. A call that is found complete has its buffers brought back. */
cc_status cc_checked_post(cc_checked *checked, cc_error *err);
cc_status cc_checked_test(cc_checked *checked, bool *complete, cc_error *err);
cc_status cc_checked_complete(cc_checked *checked, cc_observation observation, cc_error *err);

/* Collective. Posts and completes. */
cc_status cc_checked_call(cc_checked *checked, cc_observation observation, cc_error *err);

/* Collective where all ranks share a result. Reports what is wrong with the buffers. */
void cc_checked_judge(cc_checked *checked);

/* Collective. Each judges the call, unless it failed. */
cc_status cc_checked_call_and_judge(cc_checked *checked, cc_observation observation, cc_error *err);
cc_status cc_checked_wait_and_judge(cc_checked *checked, cc_error *err);

/* Should `on_device` be set? */
bool cc_pays_on_device(const cc_checked *checked, const cc_case *c);

/* For use by the functions above. The second is collective as cc_checked_judge is, and returns false if the
 * host must judge. */
void cc_fill_on_device(const cc_checked *checked);
bool cc_judge_on_device(cc_checked *checked);

/* Only the inputs, which the call must not change. */
void cc_checked_judge_inputs(cc_checked *checked);

/* Only the bytes that even a failed call must leave alone. */
void cc_checked_judge_surroundings(cc_checked *checked);

/* Collective. Fills, prepares and posts a call that the supervisor does not count, and nobody judges. */
cc_status cc_checked_post_uncounted(cc_checked *checked, cc_error *err);

/* Collective. NCCL connects peers at their first call of a sort, and holds each poster until all have come.
 * So a scenario that keeps ranks apart on purpose first makes the call once, uncounted and unjudged. */
cc_status cc_connect_for(cc_rank *rank, const cc_comm *comm, const cc_case *c, cc_error *err);

/* Collective. Fills, prepares, calls and judges. */
cc_status cc_checked_once(cc_checked *checked, uint32_t step, cc_error *err);

/* For scenarios that break the rules on purpose. These report nothing. */
cc_status cc_checked_download(const cc_checked *checked, cc_error *err);
cc_status cc_checked_upload(const cc_checked *checked, cc_error *err);
cc_status cc_checked_overwrite_inputs(const cc_checked *checked, cc_error *err);
bool cc_checked_output_is_right(const cc_checked *checked);
cc_digest cc_checked_digest_inputs(const cc_checked *checked);
cc_digest cc_checked_digest_buffers(const cc_checked *checked);

/* Keeps the output the first time; after that, reports any difference from it. */
cc_status cc_checked_compare_repeat(cc_checked *checked, cc_error *err);

/* Sends the finding. Repeats of a kind add nothing, so they are dropped unless the case is exhaustive. */
void cc_checked_report(cc_checked *checked, cc_finding finding);

#endif
