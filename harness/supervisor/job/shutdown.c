#include "harness/supervisor/job/shutdown.h"

#include "support/memory.h"

#include <stdlib.h>

static bool has_said_goodbye(cc_job *job, int slot)
{
    cc_message message;

    while (cc_connection_next(&job->connections[slot], &message)) {
        if (message.type == CC_MESSAGE_HEARTBEAT)
            cc_job_take_heartbeat(job, slot, message);
        if (message.type == CC_MESSAGE_OBSERVATIONS)
            cc_feedback_take(job->feedback, slot, message);
        if (message.type == CC_MESSAGE_GOODBYE) {
            cc_status_page_set_function(job->status_page, slot, "");
            return true;
        }
    }
    return false;
}

/* Returns how many it has told. */
static int tell_all_to_stop(cc_job *job)
{
    int told = 0;

    for (int slot = 0; slot < job->slots; slot++) {
        if (job->connections[slot].fd < 0)
            continue;
        /* One that hung up during a case has left the loop, and must show as dead, not as hung. */
        cc_event_loop_add(&job->loop, job->connections[slot].fd, slot);
        cc_connection_send(&job->connections[slot], CC_MESSAGE_STOP, NULL, 0, NULL, 0);
        told++;
    }
    return told;
}

static cc_shutdown wait_for_goodbyes(cc_job *job, int awaited, double seconds, bool *has_left)
{
    const double deadline = cc_deadline_in((seconds > 0 ? seconds : 10) + 0.2 * job->processes);
    bool any_died = false;

    while (awaited && !any_died) {
        const unsigned events = cc_event_loop_wait(&job->loop, CC_ON_INTERRUPT | CC_ON_INPUT, deadline);

        if (events != CC_ON_INPUT)
            return events ? CC_SHUTDOWN_CLEAN : CC_SHUTDOWN_HUNG;
        for (int slot; (slot = cc_event_loop_next_input(&job->loop)) >= 0;) {
            const bool is_there = cc_job_read(job, slot);

            has_left[slot] = has_said_goodbye(job, slot);
            if (has_left[slot])
                cc_event_loop_remove(&job->loop, job->connections[slot].fd);
            awaited -= has_left[slot];
            any_died |= !is_there && !has_left[slot];
        }
    }
    return any_died ? CC_SHUTDOWN_DIED : CC_SHUTDOWN_CLEAN;
}

cc_shutdown cc_job_shut_down(cc_job *job, double seconds)
{
    if (!job->processes)
        return CC_SHUTDOWN_CLEAN;

    bool *has_left = cc_alloc((size_t)job->slots, sizeof *has_left);
    const cc_shutdown shutdown = wait_for_goodbyes(job, tell_all_to_stop(job), seconds, has_left);

    /* So that tools in the ranks can write their files, and the launcher pass on the last output. */
    if (shutdown != CC_SHUTDOWN_HUNG)
        cc_event_loop_wait(&job->loop, CC_ON_INTERRUPT | CC_ON_COMMAND_END,
                           cc_deadline_in(job->survives ? 0.2 : 5));
    for (int slot = 0; slot < job->slots; slot++)
        if (has_left[slot])
            cc_connection_close(&job->connections[slot]);
    free(has_left);
    return shutdown;
}
