/* The jobs of stored results, for --resume and --rerun-failed. */
#include "harness/cli/suite_file.h"

#include "reports/archive.h"
#include "reports/story.h"
#include "support/json.h"
#include "support/memory.h"

static void ignore(void *context, json_t *record)
{
    (void)context, (void)record;
}

cc_status cc_read_run_record(const char *place, json_t **run, cc_error *err)
{
    cc_archive archive = {.visit = ignore};
    const cc_status status = cc_archive_read(&archive, place, err);

    *run = status == CC_OK ? json_incref(archive.run) : NULL;
    cc_archive_free(&archive);
    return status;
}

cc_status cc_recall_jobs(const json_t *run, cc_suite *suite, cc_error *err)
{
    json_t *jobs = cc_jobs_of(run);
    cc_status status = CC_OK;

    if (json_object_get(run, "suite"))
        suite->name = cc_copy_string(cc_json_get_text(run, "suite"));
    for (size_t i = 0; status == CC_OK && i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);

        if (json_is_object(json_object_get(job, "options")))
            cc_suite_add(suite, json_string_value(json_object_get(job, "name")),
                         json_copy(json_object_get(job, "options")));
        else
            status = cc_fail(err, CC_ERR_INPUT,
                             "those results are not from 'run' or 'audit', so they have no options to go by");
    }
    json_decref(jobs);
    return status;
}

typedef struct {
    cc_suite *suite;
    json_t *unclean; /* "JOB NP" of each launch that did not shut down cleanly */
    size_t found, failures, unjudged;
} harvest;

static json_t *launch_of(const json_t *record)
{
    return json_sprintf("%s %lld", cc_json_get_text(record, "job"), cc_json_get_integer(record, "np"));
}

static void note_unclean(void *context, json_t *record)
{
    if (cc_json_is(record, "scenario", "shutdown"))
        json_array_append_new(((harvest *)context)->unclean, launch_of(record));
}

/* Any case of a launch may have done the damage that showed when it shut down. */
static void note_failure(void *context, json_t *record)
{
    harvest *h = context;
    json_t *launch = launch_of(record), *seed = json_object_get(record, "seed");
    const char *id = cc_json_get_text(record, "id"), *plain = id + cc_job_prefix_length(id);
    const bool wanted =
        !cc_json_is(record, "scenario", "shutdown") &&
        (cc_verdict_of(record) == CC_FAIL ||
         (cc_verdict_of(record) != CC_SKIP && cc_json_lists(h->unclean, json_string_value(launch))));

    h->failures += wanted;
    h->unjudged += cc_verdict_of(record) == CC_SKIP;
    for (cc_suite_job *job = h->suite->jobs; wanted && job; job = job->next) {
        if (job->name ? !cc_json_is(record, "job", job->name) : json_object_get(record, "job") != NULL)
            continue;
        if (!json_object_get(job->request.reruns, plain))
            json_object_set(job->request.reruns, plain, seed ? seed : json_null());
        h->found++;
    }
    json_decref(launch);
}

cc_status cc_recall_failures(const char *place, cc_suite *suite, cc_error *err)
{
    harvest h = {.suite = suite, .unclean = json_array()};
    cc_record_visitor *const passes[] = {note_unclean, note_failure};
    cc_status status = CC_OK;

    for (cc_suite_job *job = suite->jobs; job; job = job->next)
        job->request.reruns = json_object();
    for (size_t i = 0; status == CC_OK && i < CC_COUNT_OF(passes); i++) {
        cc_archive archive = {.visit = passes[i], .context = &h};

        status = cc_archive_read(&archive, place, err);
        json_decref(suite->note);
        suite->note = json_sprintf(
            "Only failures were run again, and not the %zu cases that were skipped%s.", h.unjudged,
            archive.incomplete.length ? ", or those that the earlier run never came to" : "");
        cc_archive_free(&archive);
    }
    json_decref(h.unclean);
    if (status == CC_OK && h.found < h.failures)
        return cc_fail(err, CC_ERR_INPUT,
                       "%zu of the failures in %s belong to no job of this suite; without a suite, they run "
                       "with their own options",
                       h.failures - h.found, place);
    return status == CC_OK && !h.found
               ? cc_fail(err, CC_ERR_SYSTEM, "no case of these jobs failed in %s, so nothing was checked",
                         place)
               : status;
}
