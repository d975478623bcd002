/* What workers say to the supervisor. */
#include "tests/fuzz/readers.h"

#include "harness/supervisor/job/handshake.h"
#include "harness/supervisor/job/rank_variables.h"
#include "harness/supervisor/job/serve_case.h"
#include "harness/supervisor/verdict.h"
#include "reports/record/fields.h"
#include "scenarios/recovery/coordinator.h"
#include "scenarios/recovery/history.h"
#include "support/memory.h"

#include <stdlib.h>

enum { WORKERS = 2 };

/* A line that is no JSON is a refusal. The capabilities that a hello leaves out are filled in. */
static void send_greeting(const cc_connection *worker, const char *line)
{
    json_t *hello = json_loads(line, 0, NULL);

    cc_send_version(worker);
    if (hello) {
        json_object_update_missing_new(json_object_get(hello, CC_KEY_CAPABILITIES),
                                       cc_write_capabilities(&(cc_capabilities){0}));
        cc_connection_send_json(worker, CC_MESSAGE_HELLO, NULL, 0, hello);
    } else {
        cc_connection_send(worker, CC_MESSAGE_REFUSAL, line, strlen(line), NULL, 0);
    }
    json_decref(hello);
}

static cc_status gather(const cc_run_config *config, char *const *lines, const char *folder, cc_error *err)
{
    cc_connection workers[WORKERS] = {{.fd = -1}, {.fd = -1}};
    cc_job job = {.processes = WORKERS,
                  .slots = WORKERS,
                  .connections = memcpy(cc_alloc(WORKERS, sizeof *workers), workers, sizeof workers),
                  .spread = cc_hosts_of_job(&config->hosts, WORKERS, CC_PACKED),
                  .places = cc_alloc(WORKERS, sizeof(cc_place_of_worker)),
                  .listener = {.fd = -1},
                  .reaper = {.fd = -1},
                  .log_fd = -1,
                  .setup = json_object(),
                  .hosts = json_array(),
                  .devices = json_array(),
                  .differing_variables = json_array()};
    cc_status status = cc_event_loop_open(&job.loop, err);

    if (status == CC_OK)
        status = cc_listener_open(&job.listener, folder, NULL, err);
    job.loop.listener_fd = job.listener.fd;
    for (int i = 0; status == CC_OK && i < WORKERS; i++)
        if ((status = cc_address_connect(job.listener.address, &workers[i].fd, err)) == CC_OK)
            send_greeting(&workers[i], lines[i]);
    if (status == CC_OK)
        status = cc_gather_workers(&job, config, err);
    if (status == CC_OK)
        json_decref(cc_environment_of_rank(config, job.hello));
    for (int i = 0; i < WORKERS; i++)
        cc_connection_close(&workers[i]);
    cc_job_kill(&job);
    return status;
}

/* A line for each worker's hello. They are meant for the hosts a and b. */
CC_FUZZ_TARGET(handshake)
{
    enum { FITS_IN_A_SOCKET = 1 << 14 };
    cc_fuzz_lines lines = cc_fuzz_split(bytes);
    char *folder = cc_fuzz_folder();
    cc_run_config config;

    cc_run_config_init(&config);

    cc_status status = lines.count >= WORKERS && length < FITS_IN_A_SOCKET
                           ? cc_load_manifests(&config.manifests, err)
                           : cc_fail(err, CC_ERR_INPUT, "it takes a short line for each worker");
    if (status == CC_OK && (status = cc_hosts_parse(&config.hosts, "a:1,b:1", err)) == CC_OK) {
        config.backend = config.manifests->default_backend;
        status = gather(&config, lines.at, folder, err);
    }
    cc_run_config_free(&config);
    cc_fuzz_remove(folder);
    cc_fuzz_lines_free(&lines);
    return status;
}

/* The other direction: the settings that a worker is given. */
CC_FUZZ_TARGET(setup)
{
    json_t *setup = cc_message_json(&(cc_message){CC_MESSAGE_SETUP, bytes, length});
    cc_settings settings;
    const cc_status status = cc_read_settings(setup, &settings, err);

    json_decref(setup);
    return status;
}

/* The body of a message about instrumented code, from a case that is dropped and then one that is judged. */
CC_FUZZ_TARGET(coverage)
{
    cc_feedback feedback = {0};

    for (int process = 0; process < WORKERS; process++) {
        cc_feedback_take(&feedback, process, (cc_message){CC_MESSAGE_OBSERVATIONS, bytes, length});
        cc_feedback_end_case(&feedback, process > 0);
    }
    json_decref(cc_feedback_reach(&feedback));

    const bool has_any = feedback.module_count > 0;
    cc_feedback_free(&feedback);
    return has_any ? CC_OK : cc_fail(err, CC_ERR_INPUT, "it names no library");
}

/* What two workers say in a case; they take turns. */
CC_FUZZ_TARGET(control)
{
    cc_connection lines[] = {{.fd = -1}, {.fd = -1}}, incoming = {.fd = -1};
    cc_job job = {.processes = 2, .slots = 2, .connections = lines};
    json_t *record = json_object();
    cc_outcome outcome;
    cc_message message;
    cc_status status = cc_status_page_open_private(&job.status_page, err);

    cc_outcome_init(&outcome, job.processes, 1);
    cc_connection_add(&incoming, bytes, length);
    for (int turn = 0; status == CC_OK && cc_connection_next(&incoming, &message); turn++)
        cc_outcome_serve(&job, &outcome, turn % job.processes, message);
    outcome.ending = outcome.first_lost < 0 ? CC_OVERDUE : CC_PROCESS_LOST;
    if (status == CC_OK && (status = cc_complete_findings(&outcome, err)) == CC_OK)
        cc_record_outcome(&outcome, record);
    cc_outcome_free(&outcome);
    cc_connection_close(&incoming);
    cc_status_page_close(job.status_page);
    json_decref(record);
    return status;
}

static void ignore_notice(cc_worker_control *stage, int seat, const json_t *notice)
{
    (void)stage, (void)seat, (void)notice;
}

static bool pretend_to_kill(cc_worker_control *stage, int seat)
{
    (void)stage, (void)seat;
    return true;
}

/* Returns the seats. */
static int start_job(cc_coordinator *coordinator)
{
    const int seats = cc_coordinator_worker_count(coordinator);

    for (int seat = 0; seat < seats; seat++)
        cc_coordinator_greet(coordinator, seat);
    return seats;
}

/* A line is a seat's digit, and then an event, or 'x' for its loss, or 'z' for its silence. */
static void play(cc_coordinator *coordinator, char *lines)
{
    int seats = start_job(coordinator);

    for (const char *line; seats && (line = strsep(&lines, "\n")) && *line;) {
        const int seat = (*line & 0xF) % seats;

        if (line[1] == 'x')
            cc_coordinator_lose(coordinator, seat);
        else if (line[1] == 'z')
            cc_coordinator_silence(coordinator, seat, 60);
        else
            cc_coordinator_hear(coordinator, seat, json_loads(line + 1, 0, NULL));
        if (cc_coordinator_need(coordinator) == CC_NEW_JOB)
            seats = start_job(coordinator);
    }
}

/* What the members of a fault case say. The first byte picks the fault case and the route. */
CC_FUZZ_TARGET(events)
{
    static const char *const ids[] = {
        "faults/injected/kill:rank=1,call=2/allreduce/np3/f32/sum/n8/witness/nonblocking",
        "faults/injected/stop:rank=0,call=1+kill:rank=1,call=3/replace/bcast/np3/f32/n8/root1/nonblocking",
        "membership/omission/absent1/allreduce/np3/f32/sum/n8/witness"};
    static const cc_recovery routes[] = {CC_RECOVER_SURVIVORS, CC_RECOVER_ULFM, CC_RECOVER_RELAUNCH};
    const cc_settings settings = {.seed = 1, .repeat = 2, .patience = 1};
    const unsigned choice = (unsigned char)*bytes;
    const char *id = ids[choice % CC_COUNT_OF(ids)];
    cc_scenario_case s;
    cc_requirements requirements = {0};

    if (!length || cc_read_case(id, &s, err) != CC_OK)
        return CC_ERR_INPUT;
    cc_inspect_case(&s, &settings, NULL, &requirements, NULL);

    cc_worker_control stage = {ignore_notice, pretend_to_kill};
    cc_coordinator *coordinator = cc_coordinator_new(
        &requirements.fault_case, routes[choice / CC_COUNT_OF(ids) % CC_COUNT_OF(routes)], 1, &stage);
    const cc_history history = {&requirements.fault_case, &settings, cc_coordinator_history(coordinator)};
    json_t *facts = json_object();
    cc_finding_list findings = {0};
    char *lines = cc_copy_string(bytes + 1);

    play(coordinator, lines);
    if (requirements.fault_case.omission) {
        cc_check_omission(&history, &findings, facts);
    } else {
        cc_summarise_fault_case(&history, facts);
        cc_check_invariants(&history, &findings);
    }
    cc_coordinator_free(coordinator);
    cc_finding_list_free(&findings);
    json_decref(facts);
    free(lines);
    return CC_OK;
}
