/* Makes and frees the monitor and its processes. */
#include "harness/watch/monitor/monitor.h"

#include "support/memory.h"

#include <stdlib.h>

void cc_monitor_start(cc_monitor *m, const cc_watch_config *config)
{
    memset(m, 0, sizeof *m);
    m->config = config;
    m->notes = json_array();
    m->unchecked = json_array();
    m->doubts = json_array();
    m->workload = json_array();
}

cc_process *cc_monitor_add(cc_monitor *m, int fd, char *journal)
{
    cc_process *p = cc_alloc(1, sizeof *p);

    p->connection.fd = fd;
    p->journal = journal;
    p->sites = &m->sites;
    m->processes = cc_reserve(m->processes, &m->process_capacity, m->process_count + 1, sizeof(cc_process *));
    m->progress_at = m->now;
    return m->processes[m->process_count++] = p;
}

void cc_monitor_free(cc_monitor *m)
{
    cc_review_provisional_faults(m, true);
    cc_verification_free(m);
    cc_leaks_free(&m->leaks);
    cc_replay_free(m);
    cc_messages_free(m);
    cc_call_log_free(m);
    for (size_t i = 0; i < m->process_count; i++) {
        cc_process *p = m->processes[i];

        for (size_t slot = 0; slot < CC_SLOTS; slot++)
            cc_definition_release(p->slots[slot]);
        cc_connection_close(&p->connection);
        cc_map_free(&p->site_numbers);
        free(p->journal);
        free(p->interpreter);
        json_decref(p->variables);
        free(p->comm_slots);
        free(p);
    }
    for (size_t i = 0; i < m->world_count; i++) {
        free(m->worlds[i].has);
        free(m->worlds[i].failure);
    }
    free(m->processes);
    free(m->worlds);
    free(m->candidates);
    free(m->profiled);
    cc_call_sites_free(&m->sites);
    cc_watch_findings_free(&m->findings);
    cc_unwatched_list_free(&m->unwatched);
    json_decref(m->unchecked);
    json_decref(m->doubts);
    json_decref(m->workload);
    cc_map_free(&m->workload_keys);
    cc_map_free(&m->swaps);
    cc_map_free(&m->reported);
    cc_watch_findings_free(&m->known);
    json_decref(m->notes);
}
