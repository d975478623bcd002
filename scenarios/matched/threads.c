#include "scenarios/matched/threads.h"

#include "oracles/model/hash.h"
#include "scenarios/matched/turn.h"
#include "support/clock.h"

#include <pthread.h>
#include <string.h>

/* Neighbouring ranks start their threads' calls in opposite orders, so a library that makes one call at a
 * time deadlocks. */
#define HEAD_START_SECONDS 1e-4

typedef struct {
    cc_checked checked;
    bool is_late;
    cc_observation observation;
    cc_status status;
    cc_error error;
} caller;

static void *make_call(void *context)
{
    caller *self = context;
    cc_backend *backend = self->checked.rank->backend;
    cc_request *request = self->checked.request;

    if (self->is_late)
        cc_sleep(HEAD_START_SECONDS);
    self->status = backend->collective->post(backend, request, &self->error);
    if (self->status == CC_OK && self->observation == CC_OBSERVE_WAIT)
        self->status = backend->collective->wait(backend, request, &self->error);
    for (bool complete = self->observation == CC_OBSERVE_WAIT; self->status == CC_OK && !complete;)
        self->status = backend->collective->test(backend, request, &complete, &self->error);
    return NULL;
}

static cc_status call_at_once(cc_control *control, caller callers[CC_THREAD_COUNT], cc_error *err)
{
    pthread_t second;

    control->enter(control);

    const int problem = pthread_create(&second, NULL, make_call, &callers[1]);
    if (problem) {
        control->leave(control, false);
        return cc_fail(err, CC_ERR_SYSTEM, "cannot start a thread: %s", strerror(problem));
    }
    make_call(&callers[0]);
    pthread_join(second, NULL);

    const caller *worst = &callers[callers[0].status == CC_OK];
    control->leave(control, worst->status == CC_OK);
    if (worst->status != CC_OK)
        *err = worst->error;
    return worst->status;
}

static cc_status check_call(const cc_series *series, caller callers[CC_THREAD_COUNT], uint32_t call,
                            cc_error *err)
{
    cc_status status = CC_OK;

    for (uint32_t i = 0; status == CC_OK && i < CC_THREAD_COUNT; i++) {
        callers[i].is_late = (call + i + (uint32_t)series->comm->rank) % 2;
        callers[i].observation = cc_observation_of(call);
        status = cc_checked_fill(&callers[i].checked, call, err);
    }
    if (status == CC_OK)
        status = call_at_once(series->rank->control, callers, err);
    for (int i = 0; status == CC_OK && i < CC_THREAD_COUNT; i++)
        cc_checked_judge(&callers[i].checked);
    if (status == CC_OK && !call)
        cc_note_digest(&callers[0].checked);
    return status;
}

static cc_status check_calls(const cc_series *series, const cc_comm *second_comm, cc_error *err)
{
    caller callers[CC_THREAD_COUNT];
    cc_status status = CC_OK;

    cc_checked_init(&callers[0].checked, series->rank, series->comm, series->c, series->data_set);
    cc_checked_init(&callers[1].checked, series->rank, second_comm, series->c, cc_mix(series->data_set, 2));
    for (int i = 0; status == CC_OK && i < CC_THREAD_COUNT; i++)
        status = cc_prepare_turns(&callers[i].checked, err);
    for (uint32_t call = 0; status == CC_OK && call < series->calls; call++)
        status = check_call(series, callers, call, err);
    for (int i = 0; i < CC_THREAD_COUNT; i++)
        cc_checked_close(&callers[i].checked);
    return status;
}

cc_status cc_check_threads(const cc_series *series, cc_error *err)
{
    cc_rank *rank = series->rank;
    cc_comm second = {.id = CC_FIRST_FREE_COMM_ID, .structure = series->comm->structure};

    /* Only a job that was started for threads knows. */
    if (!(rank->backend->capabilities.idioms & CC_MEMBER(CC_THREADS)))
        return cc_fail(err, CC_ERR_UNSUPPORTED, "the library does not let several threads call it at once");

    cc_status status = cc_rank_open_comm(rank, &second, series->comm->members, series->comm->size, err);
    if (status == CC_OK)
        status = check_calls(series, &second, err);
    cc_rank_close_comm(rank, &second);
    return status;
}
