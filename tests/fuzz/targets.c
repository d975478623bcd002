#include "tests/fuzz/targets.h"

#include "harness/cli/options.h"
#include "harness/cli/suite_file.h"
#include "harness/supervisor/defects/known_defects.h"
#include "harness/supervisor/job/serve_case.h"
#include "harness/supervisor/verdict.h"
#include "harness/watch/monitor/monitor.h"
#include "reports/compare/compare.h"
#include "reports/render/formats.h"
#include "reports/summary/reach.h"
#include "scenarios/call/data_file.h"
#include "scenarios/recovery/coordinator.h"
#include "scenarios/recovery/history.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "support/xml_file.h"
#include "synth/prove/prove.h"
#include "synth/solver/synthesize.h"
#include "synth/source.h"

#include <stdlib.h>

#define TARGET(name)                                                                                        \
    static cc_status name(const char *path __attribute__((unused)),                                         \
                          const char *bytes __attribute__((unused)), size_t length __attribute__((unused)), \
                          cc_error *err __attribute__((unused)))

TARGET(read_id)
{
    const cc_settings settings = {.repeat = 2, .patience = 1, .trials = 4};
    cc_requirements requirements = {0};
    cc_scenario_case s;
    const cc_status status = cc_read_case(bytes, &s, err);

    if (status != CC_OK)
        return status;

    const cc_scenario_case smaller = cc_resized(&s, 2, 1);
    json_t *record = json_object();
    cc_inspect_case(&s, &settings, NULL, &requirements, record);
    cc_flaw_of(&smaller);
    free(cc_id_of(&smaller));
    cc_scenario_case_free(&s);
    cc_text_free(&requirements.unsupported);
    json_decref(record);
    return status;
}

TARGET(read_hosts)
{
    cc_hosts hosts = {0};
    const cc_status status = cc_hosts_read(&hosts, path, err);
    cc_text text = {0};

    cc_hosts_parse(&hosts, bytes, err);
    cc_hosts_set_slots(&hosts, bytes, err);

    cc_hosts used = cc_hosts_of_job(&hosts, 7, CC_PACKED);
    cc_hosts_add_option(&used, &text);
    cc_hosts_free(&used);
    cc_text_free(&text);
    cc_hosts_free(&hosts);
    return status;
}

TARGET(read_numbers)
{
    uint64_t whole;
    double number;

    cc_parse_whole(bytes, 0, UINT64_MAX, &whole, err);
    cc_parse_seconds(bytes, &number, err);
    cc_parse_bandwidth(bytes, &number, err);
    cc_parse_duration(bytes, &number, err);
    cc_compare_versions(bytes, "4.1.4");
    return cc_parse_bytes(bytes, &number, err);
}

TARGET(read_schedule)
{
    cc_schedules schedules;
    const cc_status status = cc_schedules_load(path, &schedules, err);

    if (status == CC_OK)
        json_decref(cc_prove(schedules.at, &(cc_proof_options){.runtime = CC_MSCCL, .bitwise = true}));
    cc_schedules_free(&schedules);
    return status;
}

TARGET(read_plan)
{
    cc_synthesis plan = {0};
    const cc_status status = cc_plan_file_read(path, &plan, true, err);

    if (status == CC_OK)
        json_decref(cc_prove_plan(&plan, cc_part_count(&plan) - 1, &(cc_proof_options){0}));
    cc_synthesis_free(&plan);
    return status;
}

static cc_status pose(const char *path, bool is_workload, cc_error *err)
{
    cc_synth_config config = cc_new_synth_config();
    cc_synthesis plan = {0};

    config.topology = cc_copy_string(is_workload ? "dgx1" : path);
    *(is_workload ? &config.workload : &config.collective) = cc_copy_string(is_workload ? path : "allgather");
    if (cc_is_xml_file(path))
        config.facts.nvlink = 25;

    const cc_status status = cc_pose_problem(&config, &plan, err);
    cc_synthesis_free(&plan);
    cc_synth_config_free(&config);
    return status;
}

TARGET(read_topology)
{
    return pose(path, false, err);
}

TARGET(read_workload)
{
    return pose(path, true, err);
}

TARGET(read_matrix)
{
    cc_synth_config config = cc_new_synth_config();
    cc_synthesis plan = {0};

    config.topology = cc_copy_string("ring:3");
    config.collective = cc_copy_string("alltoallv");
    config.matrix = cc_copy_string(path);

    const cc_status status = cc_pose_problem(&config, &plan, err);
    cc_synthesis_free(&plan);
    cc_synth_config_free(&config);
    return status;
}

TARGET(read_defects)
{
    json_t *record =
        json_pack("{ss ss si ss}", "name", "MPICH", "version", "4.0.2", "np", 2, "collective", "reduce");
    cc_defects defects = {0};
    const cc_status status = cc_defects_read(&defects, path, err);

    if (status == CC_OK) {
        cc_defects_select(&defects, record, NULL);
        cc_defects_expect(&defects, record, NULL);
    }
    cc_defects_free(&defects);
    json_decref(record);
    return status;
}

TARGET(read_suite)
{
    cc_document d = cc_document_open(path, err);
    json_t *whole = json_object();
    cc_suite suite = {0};

    if (d.status == CC_OK)
        cc_read_suite(&d, &suite, whole);
    for (cc_suite_entry *entry = suite.entries; entry && d.status == CC_OK; entry = entry->next) {
        /* These would open any file that the input names. */
        json_object_del(entry->choices, "case");
        json_object_del(entry->choices, "hostfile");
        d.status = cc_take_choices(&entry->config, entry->choices, &d, err);
    }
    cc_suite_free(&suite);
    json_decref(whole);
    return cc_document_close(&d);
}

static void add_record(void *overview, json_t *record)
{
    cc_overview_add(overview, record);
}

TARGET(read_results)
{
    cc_archive runs[2];
    cc_overview overview = {0};
    json_t *comparison = NULL;
    cc_status status =
        cc_compare((const char *[]){path, path}, &(cc_gate){true, 2, 1.1}, runs, &comparison, err);

    if (status == CC_OK)
        status = cc_results_read(path, add_record, &overview, err);
    for (size_t format = 0; status == CC_OK && format < cc_formats.count; format++)
        if (format != (size_t)cc_table_index(&cc_formats, "lcov") || cc_reach_has_lines(&overview))
            status = cc_render(&overview, runs[0].places, (int)format, "/dev/null", err);
    json_decref(comparison);
    cc_overview_free(&overview);
    cc_archive_free(&runs[0]);
    cc_archive_free(&runs[1]);
    return status;
}

TARGET(read_data)
{
    cc_data_file file = {0};
    char last[CC_LARGEST_ELEMENT];
    const cc_status status = cc_data_file_open(&file, path, NULL, err);

    if (status == CC_OK)
        cc_array_copy(&file.array, true, file.array.elements - 1, 1, last);
    cc_data_file_close(&file);
    return status;
}

/* What two workers say in a case; they take turns. */
TARGET(read_control)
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
TARGET(read_events)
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

/* What a watched process says. */
TARGET(read_watch_events)
{
    cc_monitor *m = cc_alloc(1, sizeof *m);
    const cc_watch_config config = {0};

    cc_monitor_start(m, &config);

    const cc_status status = cc_recordings_open(&m->recordings, "/nonexistent", &config.settings, err);
    cc_process *p = cc_monitor_add(m, -1, NULL);
    cc_connection_add(&p->connection, bytes, length);
    if (status == CC_OK) {
        cc_monitor_hear(m, p);
        cc_monitor_hang_up(m, p);
        cc_messages_judge_open(m);
        cc_call_log_review(m, 0);
        cc_replay_review(m, true);

        cc_rank_groups groups = cc_analyse_stall(m);
        cc_rank_groups_free(&groups);
        json_decref(cc_watch_case_record(
            &(cc_watch_case){.findings = &m->findings, .unwatched = &m->unwatched, .rerun = ""}));
        cc_describe_unwatched(m, m->doubts);
    }
    cc_recordings_close(m->recordings, NULL, NULL, NULL);
    cc_monitor_free(m);
    free(m);
    return status;
}

// clang-format off
static const cc_fuzz_target targets[] = {
    {{"id", "", NULL}, read_id},             {{"hosts", "", NULL}, read_hosts},       {{"numbers", "", NULL}, read_numbers},
    {{"schedule", "", NULL}, read_schedule}, {{"plan", "", NULL}, read_plan},         {{"topology", "", NULL}, read_topology},
    {{"matrix", "", NULL}, read_matrix},
    {{"workload", "", NULL}, read_workload}, {{"defects", "", NULL}, read_defects},   {{"suite", "", NULL}, read_suite},
    {{"results", "", NULL}, read_results},   {{"data", "", NULL}, read_data},         {{"control", "", NULL}, read_control},
    {{"watch", "", NULL}, read_watch_events},         {{"events", "", NULL}, read_events},
};
// clang-format on

const cc_table cc_fuzz_targets = CC_TABLE("target", targets);
