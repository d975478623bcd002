#include "harness/watch/monitor/outcome.h"

#include "reports/record/fields.h"
#include "reports/render/formats.h"
#include "reports/render/terminal.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <sys/wait.h>

static json_t *doubt_on_ending(const cc_watch_ending *ending)
{
    if (ending->interrupted || ending->gave_up)
        return json_string(ending->interrupted ? "the watch was interrupted"
                                               : "the job was given up, since it made no progress");
    if (WIFSIGNALED(ending->wait_status))
        return cc_json_format("the command was ended by signal %d", WTERMSIG(ending->wait_status));
    return WEXITSTATUS(ending->wait_status)
               ? cc_json_format("the command failed with status %d", WEXITSTATUS(ending->wait_status))
               : NULL;
}

static json_t *doubt_on_missing_call(const cc_channel *channel)
{
    return cc_json_format(
        "not every member was seen to make call %llu on %s%s", (unsigned long long)channel->matched + 1,
        channel->name,
        channel->profiled ? "; the profiler plugin cannot tell a missing call from a recovery" : "");
}

static void add_doubts(cc_monitor *m, const cc_watch_ending *ending)
{
    json_array_append_new(m->doubts, doubt_on_ending(ending));

    const bool succeeded = !json_array_size(m->doubts);
    cc_describe_unwatched(m, m->doubts);
    for (size_t i = 0; succeeded && i < m->process_count; i++) {
        const cc_process *p = m->processes[i];

        if (p->is_unwatched || cc_is_superseded(m, p))
            continue;
        if (cc_is_running(p))
            cc_json_add_once(m->doubts, json_string("a rank was still running when the command ended"));
        else if (p->world && !p->ended)
            cc_json_add_once(m->doubts,
                             json_string("a rank ended abruptly, so its last calls may be missing"));
    }
    CC_EACH_CHANNEL (m, channel)
        if (succeeded && channel->ahead && !channel->abandoned && !cc_channel_is_superseded(m, channel))
            cc_json_add_once(m->doubts, doubt_on_missing_call(channel));
}

static size_t watched_count(const cc_monitor *m)
{
    size_t count = 0;

    for (size_t i = 0; i < m->process_count; i++)
        count += m->processes[i]->greeted && !m->processes[i]->c10d;
    return count;
}

/* NULL if the case has passed. */
static const char *why_unjudged(const cc_monitor *m)
{
    if (!watched_count(m))
        return m->unwatched.count
                   ? "no rank was watched"
                   : "no rank was watched: the command was not seen to start MPI, NCCL or torch.distributed";
    if (!m->matched && !m->matched_beneath_torch && !m->messages)
        return "nothing was checked: no collective call was seen on all ranks of its communicator";
    if (m->config->settings.verifies && m->digests_due && !m->verified.calls)
        return "the calls match, but no result could be verified";
    return json_array_size(m->doubts) ? "the calls that were seen match, but they may not be all" : NULL;
}

static void describe_job(const cc_monitor *m, json_t *run)
{
    json_t *hosts = json_array();

    for (size_t i = 0; i < m->process_count; i++) {
        const cc_event_hello *hello = &m->processes[i]->hello;

        if (!m->processes[i]->greeted || m->processes[i]->c10d)
            continue;
        cc_json_add_once(hosts, cc_json_text(hello->host));
        json_object_update_missing_new(run, json_pack("{s{so so}}", CC_KEY_LIBRARY, CC_KEY_NAME,
                                                      cc_json_text(hello->library), CC_KEY_VERSION,
                                                      cc_json_text(hello->version)));
    }
    json_object_set_new(run, CC_KEY_HOSTS, hosts);
}

static void add_verification_notes(const cc_monitor *m, json_t *notes)
{
    const cc_verified *v = &m->verified;

    json_array_append_new(notes, cc_json_format("Results were verified in %llu call%s.",
                                                (unsigned long long)v->calls, cc_plural(v->calls)));
    if (v->elements.beyond_checksum)
        json_array_append_new(
            notes,
            cc_json_format("%llu of %llu elements of float sums were judged only by samples, as they lay "
                           "near a value that is not finite, or may have overflowed.",
                           (unsigned long long)v->elements.beyond_checksum,
                           (unsigned long long)v->elements.beyond_checksum + v->elements.by_checksum));
    if (v->with_known_defect)
        json_array_append_new(notes, cc_json_format("%llu call%s met a known defect of the library.",
                                                    (unsigned long long)v->with_known_defect,
                                                    cc_plural(v->with_known_defect)));
    for (const cc_watch_finding *known = m->known.at; known < m->known.at + m->known.count; known++) {
        char *sentence =
            cc_format("Known defect %s, in %s: %s.", cc_json_get_text(known->defect, CC_KEY_DEFECT),
                      known->groups.at->site, known->is.message);

        json_array_append_new(notes, cc_json_text(sentence));
        free(sentence);
    }
}

static json_t *notes_on(cc_monitor *m, const cc_watch_ending *ending)
{
    const size_t watched = watched_count(m);
    json_t *notes = json_array();

    if (watched)
        json_array_append_new(notes, cc_json_format("Watched %zu process%s; %llu collective call%s matched.",
                                                    watched, watched == 1 ? "" : "es",
                                                    (unsigned long long)m->matched, cc_plural(m->matched)));
    if (m->messages)
        json_array_append_new(
            notes, cc_json_format("%llu message%s compared with what the receiver expected.",
                                  (unsigned long long)m->messages, m->messages == 1 ? " was" : "s were"));
    if (m->workload_is_cut)
        json_array_append_new(notes, cc_json_format("The record lists only the first %zu different calls.",
                                                    json_array_size(m->workload)));
    if (m->matched_beneath_torch)
        json_array_append_new(
            notes, cc_json_format("Beneath or beside PyTorch, %llu call%s of MPI or NCCL matched too.",
                                  (unsigned long long)m->matched_beneath_torch,
                                  cc_plural(m->matched_beneath_torch)));
    for (size_t i = 0; i < json_array_size(m->unchecked); i++)
        json_array_append_new(
            notes, cc_json_format("Not checked: %s.", json_string_value(json_array_get(m->unchecked, i))));
    if (m->verified.calls)
        add_verification_notes(m, notes);
    json_array_extend(notes, m->notes);
    if (m->unlisted_notes)
        json_array_append_new(notes, cc_json_format("%llu more such note%s left out.",
                                                    (unsigned long long)m->unlisted_notes,
                                                    m->unlisted_notes == 1 ? " is" : "s are"));
    cc_describe_leaks(m, notes);
    if (m->repeats && m->config->keeps_going)
        json_array_append_new(notes,
                              json_string("A finding that came again at the same line is listed once."));
    if (ending->warnings)
        json_array_append_new(notes, cc_json_format("The job stood still %d time%s.", ending->warnings,
                                                    cc_plural((unsigned)ending->warnings)));
    if (ending->ended_by_us)
        json_array_append_new(notes, json_string("collcheck ended the job."));
    return notes;
}

cc_status cc_watch_conclude(cc_monitor *m, const cc_watch_ending *ending, json_t *run, cc_results *results,
                            cc_exit_status *verdict, cc_error *err)
{
    const cc_watch_config *config = m->config;
    json_t *notes = notes_on(m, ending);
    cc_overview overview = {0};

    cc_settle_findings(m);
    /* A finding stands, whatever else was missed. */
    if (m->findings.count)
        cc_describe_unwatched(m, notes);
    else
        add_doubts(m, ending);

    cc_watch_case seen = {.processes = watched_count(m),
                          .communicators = m->channels_made,
                          .matched_calls = m->matched,
                          .findings = &m->findings,
                          .known = m->known.at,
                          .verifies = config->settings.verifies,
                          .verified_calls = m->verified.calls,
                          .unwatched = &m->unwatched,
                          .why_unjudged = m->findings.count ? NULL : why_unjudged(m),
                          .rerun = cc_text_string(&config->rerun),
                          .wants_digests = config->settings.digests,
                          .digests_due = m->digests_due,
                          .workload = m->workload,
                          .generations = cc_describe_generations(m, notes)};
    cc_recordings_close(m->recordings, &seen, notes, m->doubts);
    m->recordings = NULL;

    json_t *record = cc_watch_case_record(&seen);
    free(seen.digests_file);
    json_decref(seen.generations);
    describe_job(m, run);
    cc_overview_add(&overview, run);
    cc_overview_add(&overview, record);
    for (size_t i = 0; i < json_array_size(m->doubts); i++)
        cc_overview_doubt(&overview, json_incref(json_array_get(m->doubts, i)));

    json_t *summary = cc_summary_record(&overview, m->now);
    json_object_set_new(summary, CC_KEY_NOTES, notes);
    cc_overview_add(&overview, summary);

    json_t *const records[] = {run, record, summary};
    cc_status status = CC_OK;
    for (size_t i = 0; status == CC_OK && i < CC_COUNT_OF(records); i++)
        status = cc_results_append(results, records[i], err);
    if (status == CC_OK)
        status = cc_write_reports(&overview, results, err);
    cc_print_overview(stderr, &overview, true);
    cc_print_line(stderr, "Results: %s", results->path);
    *verdict = cc_overview_status(&overview);
    cc_overview_free(&overview);
    json_decref(summary);
    json_decref(record);
    return status;
}
