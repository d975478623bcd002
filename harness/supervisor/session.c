#include "harness/supervisor/session.h"

#include "harness/supervisor/devices.h"
#include "harness/supervisor/run_record.h"
#include "harness/supervisor/survival.h"
#include "oracles/hash.h"
#include "reports/factors.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/routing/picture.h"

#include <stdlib.h>
#include <unistd.h>

char *cc_session_id(const cc_session *s, const char *id)
{
    cc_text whole = {0};

    cc_text_add(&whole, "%s", s->job->name ? s->job->name : "");
    if (s->round)
        cc_text_add_item(&whole, ".", "round%d", s->round);
    cc_text_add_item(&whole, ":", "%s", id);
    return whole.bytes;
}

static cc_status make_agenda(cc_session *s, const cc_backend_contract *contract, cc_error *err)
{
    cc_agenda_free(&s->agenda);

    const cc_status status = cc_agenda_make(&s->agenda, &s->job->request, contract, err);
    if (status == CC_OK || s->agenda.plan.count || !s->job->may_be_empty)
        return status;
    json_array_append_new(s->book->notes,
                          json_sprintf("The options leave the job %s no case.", s->job->name));
    return CC_OK;
}

cc_status cc_session_check(cc_session *s, cc_error *err)
{
    cc_run_request *request = &s->job->request;
    const cc_status status = cc_defects_load(&s->examiner.defects, request, err);

    s->examiner.request = s->examiner.venue.request = request;
    s->first_seed = request->settings.seed;
    s->rerun_length = request->rerun_options.length;
    return status == CC_OK ? make_agenda(s, NULL, err) : status;
}

static int largest_job(const cc_session *s)
{
    const int most = cc_most_processes(&s->job->request, &s->examiner.contract);
    int largest = 1;

    for (const cc_item *item = s->agenda.items; item < s->agenda.items + s->agenda.count; item++)
        largest = item->processes > largest && (!most || item->processes <= most) ? item->processes : largest;
    return largest;
}

static cc_status fit_to_devices(cc_run_request *request, const cc_backend_contract *contract, cc_error *err)
{
    const uint64_t most = (uint64_t)cc_most_processes(request, contract);
    cc_numbers *processes = &request->selection.processes;

    for (size_t i = 0; most && i < processes->count; i++)
        if (processes->at[i] > most)
            return cc_fail(err, CC_ERR_INPUT,
                           "%llu ranks would share %llu device%s. Lower --np, or allow it as a functional "
                           "test with --share-device",
                           (unsigned long long)processes->at[i], (unsigned long long)most, cc_plural(most));
    if (most && !processes->count) {
        cc_numbers_add(processes, most);
        if (request->selection.scenarios == CC_MEMBER(CC_MATCHED))
            cc_numbers_add(processes, cc_min_size(most, 2));
    }
    return CC_OK;
}

static bool has_drills(const cc_session *s)
{
    return s->agenda.count && s->agenda.items[s->agenda.count - 1].is_drill;
}

/* A pass says nothing of a host that had no rank, or was another than its name says. */
static void note_hosts(const cc_session *s)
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

static void describe(cc_session *s)
{
    const cc_run_request *request = &s->job->request;

    s->record = cc_job_record(request, &s->examiner.venue.job, s->agenda.count);
    if (s->job->name)
        cc_json_set_text(s->record, "name", s->job->name);
    json_object_set_new(s->record, "options", cc_json_valid_copy(s->job->choices));
    if (request->schedule)
        json_object_set_new(s->record, "plan", cc_plan_picture(request->schedule));
}

cc_status cc_session_plan(cc_session *s, cc_error *err)
{
    cc_run_request *request = &s->job->request;
    cc_examiner *e = &s->examiner;

    if (!s->agenda.count)
        return CC_OK;

    const cc_item *first = &s->agenda.items[0];
    /* How many devices there are is not known yet. */
    const bool starts_alone = first->is_drill || (cc_uses_devices(request) && !request->launcher &&
                                                  !json_array_size(request->case_ids));
    cc_status status =
        cc_venue_have(&e->venue, (cc_job_shape){starts_alone ? 1 : first->processes, false, false}, err);

    if (status == CC_OK) {
        e->contract = e->venue.job.contract;
        /* The library's defects excuse nothing that is built on top of it. */
        if (!cc_has_layer(request))
            cc_defects_select(&e->defects, json_object_get(e->venue.job.hello, "library"));
        status = fit_to_devices(request, &e->contract, err);
    }
    if (status == CC_OK)
        status = make_agenda(s, &e->contract, err);
    if (status == CC_OK && has_drills(s) && !s->suite->dry_run &&
        (status = cc_check_survival(&e->venue, &e->contract, s->book->notes, err)) == CC_OK &&
        !e->venue.job.processes)
        status = cc_venue_have(&e->venue, (cc_job_shape){largest_job(s), false, false}, err);
    if (status == CC_OK && s->agenda.count && !request->reruns && !s->job->may_be_empty)
        cc_agenda_note_gaps(&s->agenda, &request->selection, s->book->notes);

    const bool is_left_out = status == CC_OK && !s->agenda.count;
    cc_agenda_keep_shard(&s->agenda, s->suite->shard, s->suite->shards);
    /* So that the record has every host and device. */
    if (status == CC_OK && (e->contract.devices || request->hosts.count))
        status = cc_venue_have(&e->venue, (cc_job_shape){largest_job(s), false, false}, err);
    if (status != CC_OK)
        cc_agenda_free(&s->agenda);
    if (s->agenda.count)
        note_hosts(s);
    if (!is_left_out)
        describe(s);
    return status;
}

/* Workers get the seed when they start. */
static void use_seed(cc_session *s, uint64_t seed)
{
    cc_run_request *request = &s->job->request;

    if (seed == request->settings.seed)
        return;
    cc_venue_finish(&s->examiner.venue);
    request->settings.seed = seed;
    request->rerun_options.length = s->rerun_length;
    cc_text_add_item(&request->rerun_options, " ", "--seed %llu", (unsigned long long)seed);
}

cc_status cc_session_next_round(cc_session *s, cc_error *err)
{
    const uint64_t now = (uint64_t)(cc_clock_seconds(CLOCK_REALTIME) * 1e6);

    s->round = s->round ? s->round + 1 : 2;
    /* Short enough to be exact in any JSON reader. */
    use_seed(s, cc_mix(now, (uint64_t)getpid()) >> 16);

    const cc_status status = s->record ? make_agenda(s, &s->examiner.contract, err) : CC_OK;
    cc_agenda_keep_shard(&s->agenda, s->suite->shard, s->suite->shards);
    return status;
}

/* Takes the reference. */
static cc_status publish(cc_session *s, json_t *record, cc_error *err)
{
    char *id = cc_session_id(s, cc_json_get_text(record, "id"));

    cc_json_set_text(record, "id", id);
    free(id);
    if (s->job->name)
        cc_json_set_text(record, "job", s->job->name);
    if (s->round)
        cc_json_set_integer(record, "round", s->round);
    if (s->job->request.settings.seed != s->first_seed)
        cc_json_set_integer(record, "seed", (json_int_t)s->job->request.settings.seed);
    if (!s->round || cc_verdict_of(record) != CC_SKIP)
        return cc_logbook_add(s->book, record, err);
    json_decref(record);
    return CC_OK;
}

static cc_status publish_shutdowns(cc_session *s, cc_error *err)
{
    json_t *unclean = s->examiner.venue.unclean;
    cc_status status = CC_OK;

    for (size_t i = 0; status == CC_OK && i < json_array_size(unclean); i++)
        status = publish(s, json_incref(json_array_get(unclean, i)), err);
    json_array_clear(unclean);
    return status;
}

static cc_status try_variants(cc_examiner *e, json_t *record, cc_error *err)
{
    const bool is_first = cc_is_first_of_its_sort(e, record);
    const cc_status status = e->request->isolate && is_first ? cc_isolate(e, record, err) : CC_OK;

    return status == CC_OK ? cc_cut_down(e, record, is_first, err) : status;
}

static cc_status run_case(cc_session *s, const char *id, cc_error *err)
{
    json_t *record = NULL;
    cc_status status = cc_examine(&s->examiner, id, &record, err);
    cc_error later;

    if (status != CC_OK)
        return status;
    if (cc_verdict_of(record) == CC_FAIL && !s->examiner.is_cut_off)
        status = try_variants(&s->examiner, record, err);
    s->book->is_cut_off |= s->examiner.is_cut_off;

    const cc_status written = publish(s, record, status == CC_OK ? err : &later);
    if (status != CC_OK)
        return status;
    return written == CC_OK ? publish_shutdowns(s, err) : written;
}

bool cc_session_calls_halt(const cc_session *s)
{
    return s->book->is_cut_off || (s->suite->fail_fast && s->book->overview.counts[CC_FAIL]);
}

cc_status cc_session_run(cc_session *s, double end, cc_error *err)
{
    cc_status status = CC_OK;

    for (size_t i = 0;
         status == CC_OK && i < s->agenda.count && !cc_session_calls_halt(s) && !(end > 0 && cc_now() > end);
         i++) {
        const json_t *seed = json_object_get(s->job->request.reruns, s->agenda.items[i].id);
        char *id = cc_session_id(s, s->agenda.items[i].id);

        if (seed && !s->round)
            use_seed(s, json_is_integer(seed) ? (uint64_t)json_integer_value(seed) : s->first_seed);
        if (!json_object_get(s->book->done, id))
            status = run_case(s, s->agenda.items[i].id, err);
        free(id);
    }
    if (status != CC_OK) {
        cc_job_kill(&s->examiner.venue.job);
        return status;
    }
    cc_venue_finish(&s->examiner.venue);
    return publish_shutdowns(s, err);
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

void cc_session_free(cc_session *s)
{
    cc_job_kill(&s->examiner.venue.job);
    cc_agenda_free(&s->agenda);
    cc_setbacks_free(&s->examiner.setbacks);
    cc_defects_free(&s->examiner.defects);
    json_decref(s->examiner.venue.unclean);
    json_decref(s->examiner.already_cut);
    json_decref(s->record);
}
