#include "harness/supervisor/failure_location.h"

#include "reports/record/fields.h"
#include "reports/summary/tables.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

bool cc_find_unreachable(const cc_job *job, cc_outcome *outcome)
{
    int *ranks = cc_alloc((size_t)job->processes, sizeof *ranks);
    bool any = false;

    for (size_t i = 0;
         outcome->ending != CC_ALL_DONE && outcome->ending != CC_SPENT && i < json_array_size(job->hosts);
         i++) {
        const char *host = cc_json_text_at(job->hosts, i);
        size_t count = 0;
        bool silent = true;
        cc_text list = {0};

        for (int process = 0; process < job->processes; process++) {
            if (strcmp(job->places[process].host, host) == 0) {
                ranks[count++] = process;
                silent &= outcome->rank_states[process].is_silent;
            }
        }
        if (!silent)
            continue;
        cc_text_add_ranges(&list, ranks, count);

        cc_finding finding = cc_finding_new(
            CC_KIND_UNREACHABLE, ranks[0],
            "the host %s, with world rank%s %s, stopped answering: it is down, cut off or frozen", host,
            cc_plural(count), cc_text_string(&list));
        finding.process = ranks[0];
        cc_finding_list_add(&outcome->findings, finding);
        cc_text_free(&list);
        any = true;
    }
    free(ranks);
    return any;
}

/* Those that made a finding of the leading kind. A hang is nobody's, so it goes to those who had not come, or
 * else to those inside. */
static void find_implicated(const cc_finding_list *findings, int processes, bool *implicated)
{
    const cc_finding *lead = cc_leading_finding(findings);
    cc_standing blamed = CC_INSIDE_CALL;

    if (!lead)
        return;
    for (const cc_finding *f = findings->at; f < findings->at + findings->count; f++)
        if (f->kind == lead->kind && f->process >= 0 && f->process < processes)
            implicated[f->process] = true;
    for (int i = 0; i < lead->processes; i++)
        blamed = lead->standings[i] == CC_BEFORE_CALL ? CC_BEFORE_CALL : blamed;
    for (int i = 0; lead->process < 0 && i < lead->processes && i < processes; i++)
        implicated[i] |= lead->standings[i] == blamed;
}

void cc_record_failure_location(const cc_job *job, const cc_outcome *outcome, json_t *record)
{
    if (!job->processes || (json_array_size(job->hosts) < 2 && !json_array_size(job->devices)))
        return;

    bool *implicated = cc_alloc((size_t)job->processes, sizeof *implicated);
    json_t *hosts = json_array(), *gpus = json_array();
    cc_text where = {0};

    find_implicated(&outcome->findings, job->processes, implicated);
    for (int i = 0; i < job->processes; i++) {
        if (!implicated[i])
            continue;
        cc_json_add_once(hosts, json_string(job->places[i].host));
        json_array_append(gpus, job->places[i].device);
    }
    if (json_array_size(gpus) == 1 && job->processes > 1)
        cc_text_add(&where, "GPU %lld of ", cc_json_get_integer(json_array_get(gpus, 0), CC_KEY_INDEX));
    if (where.length || (json_array_size(hosts) && json_array_size(hosts) < json_array_size(job->hosts))) {
        cc_add_cell(hosts, 4, &where);
        cc_json_set_text(record, CC_KEY_WHERE, where.bytes);
    }
    json_object_set(record, CC_KEY_HOSTS, json_array_size(hosts) ? hosts : NULL);
    json_object_set(record, CC_KEY_GPUS, json_array_size(gpus) ? gpus : NULL);
    cc_text_free(&where);
    json_decref(hosts);
    json_decref(gpus);
    free(implicated);
}
