/* What watched processes say. record_watch.py makes seeds.
 *
 * The input has the frames of all processes, each with its process's number in the high byte of its type. */
#include "tests/fuzz/readers.h"

#include "harness/watch/monitor/outcome.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum { PROCESS_SHIFT = 24, MOST_PROCESSES = 8 };

static void deal_frames(cc_monitor *m, const char *bytes, size_t length)
{
    cc_connection all = {.fd = -1};

    cc_connection_add(&all, bytes, length);
    for (cc_message message; cc_connection_next(&all, &message);) {
        const size_t number = (message.type >> PROCESS_SHIFT) % MOST_PROCESSES;
        const cc_frame frame = {message.type % (1U << PROCESS_SHIFT), (uint32_t)message.length};

        while (m->process_count <= number)
            cc_monitor_add(m, -1, NULL);

        cc_process *p = m->processes[number];
        cc_connection_add(&p->connection, &frame, sizeof frame);
        cc_connection_add(&p->connection, message.body, message.length);
        cc_monitor_hear(m, p);
        cc_replay_advance(m);
        /* The monitor would hear no more of this process. */
        if (json_array_size(m->doubts))
            break;
    }
    cc_connection_close(&all);
}

/* In the order of cc_watch, for a job that stalls and is then ended. Fails if the events are garbled, so that
 * seeds of an older protocol show. */
static cc_status hear_job(cc_monitor *m, const char *bytes, size_t length, cc_error *err)
{
    deal_frames(m, bytes, length);

    const cc_status status =
        json_array_size(m->doubts) ? cc_fail(err, CC_ERR_INPUT, "%s", cc_json_text_at(m->doubts, 0)) : CC_OK;
    cc_call_log_report_leavers(m);
    cc_call_log_review(m, 0);

    cc_rank_groups groups = cc_analyse_stall(m);
    cc_rank_groups_free(&groups);
    for (size_t i = 0; i < m->process_count; i++)
        cc_monitor_hang_up(m, m->processes[i]);
    cc_review_provisional_faults(m, true);
    cc_messages_judge_open(m);
    cc_call_log_review(m, 0);
    cc_replay_review(m, true);
    return status;
}

CC_FUZZ_TARGET(watch)
{
    const cc_watch_config config = {.keeps_going = true, .settings = {.verifies = true}};
    cc_monitor *m = cc_alloc(1, sizeof *m);

    cc_monitor_start(m, &config);

    const cc_status status = hear_job(m, bytes, length, err);
    cc_settle_findings(m);
    json_decref(cc_watch_case_record(
        &(cc_watch_case){.findings = &m->findings, .unwatched = &m->unwatched, .rerun = ""}));
    cc_describe_unwatched(m, m->doubts);
    cc_monitor_free(m);
    free(m);
    return status;
}

static void conclude_quietly(cc_monitor *m, cc_results *results)
{
    json_t *run = cc_new_run_record("", 1);
    FILE *terminal = stderr;
    cc_exit_status verdict;
    cc_error err;

    stderr = cc_fuzz_sink();
    cc_watch_conclude(m, &(cc_watch_ending){.command_ended = true}, run, results, &verdict, &err);
    stderr = terminal;
    json_decref(run);
}

/* The same, on to the digests, captures, records and reports. It is many times slower. */
CC_FUZZ_TARGET(watch_report)
{
    const cc_watch_config config = {.settings = {.digests = true, .verifies = true, .capture_call = 1}};
    cc_monitor *m = cc_alloc(1, sizeof *m);
    char *folder = cc_fuzz_folder();
    cc_results results;

    cc_monitor_start(m, &config);

    cc_status status = cc_results_create(&results, folder, err);
    if (status == CC_OK &&
        (status = cc_recordings_open(&m->recordings, folder, &config.settings, err)) == CC_OK) {
        status = hear_job(m, bytes, length, err);
        conclude_quietly(m, &results);
    }
    cc_recordings_close(m->recordings, NULL, NULL, NULL);
    cc_results_close(&results);
    cc_monitor_free(m);
    cc_fuzz_remove(folder);
    free(m);
    return status;
}
