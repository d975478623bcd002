/* What a job's verdicts do not show: the notes and doubts for the summary. */
#include "harness/supervisor/session.h"

#include "reports/factors.h"
#include "support/json.h"

/* A pass says nothing of a host that had no rank, or was another than its name says. */
void cc_session_note_hosts(const cc_session *s)
{
    const cc_hosts *hosts = &s->job->request.hosts;
    const cc_job *job = &s->examiner.venue.job;
    cc_text idle = {0};

    for (size_t i = json_array_size(job->hosts); i < hosts->count; i++)
        cc_text_add_item(&idle, ", ", "%s", hosts->at[i].name);
    if (idle.length)
        json_array_append_new(s->book->notes,
                              json_sprintf("No case has more than %d ranks, so these hosts got none: %.500s.",
                                           job->processes, idle.bytes));
    for (int i = 0; hosts->count && i < job->processes; i++)
        if (cc_host_named(hosts, job->places[i].own_name) < 0 &&
            (!i || strcmp(job->places[i - 1].host, job->places[i].host) != 0))
            json_array_append_new(s->book->notes,
                                  json_sprintf("The ranks for %s ran on a host that calls itself %s.",
                                               job->places[i].host, job->places[i].own_name));
    cc_text_free(&idle);
}

/* A gate on a factor that was never varied would pass by silence. */
static void doubt_untried_factors(const cc_session *s)
{
    const cc_run_request *request = &s->job->request;
    cc_overview *overview = &s->book->overview;
    cc_set untried = json_array_size(request->case_ids) || request->reruns || overview->counts[CC_FAIL]
                         ? 0
                         : request->named_factors;
    cc_set planned = s->suite->shards ? 0 : untried;

    for (size_t i = 0; i < json_array_size(overview->tabulated); i++) {
        const json_t *record = json_array_get(overview->tabulated, i);
        const int factor = cc_table_index(&cc_factors, cc_json_get_text(record, "situation"));

        if (factor < 0 || (s->job->name && !cc_json_is(record, "job", s->job->name)))
            continue;
        planned |= CC_MEMBER(factor);
        untried &= json_object_get(record, "outcome") ? ~CC_MEMBER(factor) : untried;
    }
    for (size_t factor = 0; factor < cc_factors.count; factor++)
        if (untried & planned & CC_MEMBER(factor))
            cc_overview_doubt(
                overview,
                json_sprintf(
                    "The factor %s is required, but cannot be varied for these calls on this backend.",
                    cc_table_label(&cc_factors, factor)->name));
}

void cc_session_conclude(cc_session *s)
{
    const cc_run_request *request = &s->job->request;
    const size_t *counts = s->book->overview.counts;
    json_t *notes = s->book->notes;

    if (!s->record)
        return;
    /* A part of the sweep may lack the cases in which a defect shows. */
    if (!s->suite->shards && !s->book->done)
        cc_defects_list_stale(&s->examiner.defects, s->book->stale, notes);
    if (request->schedule_deadlocks && !counts[CC_FAIL])
        json_array_append_new(notes, json_string("Here a step is one message, but a runtime splits it and "
                                                 "can then deadlock; 'collcheck prove' says how."));
    if (json_array_size(request->preloads) && counts[CC_KNOWN])
        json_array_append_new(
            notes, json_string("Known defects are the library's, but a preload with the same fault is "
                               "excused too. --strict counts them as failures."));
    doubt_untried_factors(s);
}
