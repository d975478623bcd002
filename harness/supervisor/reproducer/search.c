#include "harness/supervisor/reproducer/search.h"

#include "harness/standalone/checks.h"
#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <poll.h>
#include <stdlib.h>

/* Beyond these, its tables or its calls would be more than anyone reads. */
enum { MOST_RANKS = 256, MOST_CASES = 64 };

/* A compiler and a launcher take about so long. */
#define LEAST_SECONDS 1.0

typedef struct {
    const cc_finding_to_report *finding;
    const cc_program_launch *launch;
    const cc_program_interface *interface;
    const char *folder;
    cc_failed_job job;
    json_t *compilers;
} search;

static bool is_plain_call(cc_scenario_case s, const cc_capabilities *capabilities)
{
    cc_text why = {0};
    const bool has_faults =
        s.scenario == CC_MISMATCH || s.scenario == CC_MEMBERSHIP || s.scenario == CC_FAULTS;
    const bool is_plain = !has_faults && !cc_flaw_of(&(cc_scenario_case){.c = s.c}) &&
                          cc_backend_supports(capabilities, &s.c.pattern, &why);

    cc_text_free(&why);
    return is_plain;
}

/* NULL, or why no program can be written. */
static const char *obstacle_of(const search *s)
{
    const cc_failed_job *job = &s->job;
    const int ranks = s->launch->spec.processes;

    if (cc_has_adapter(s->finding->config) && !cc_has_python_subject(s->finding->config))
        return "the collective is not the library's own, but is built from its messages";
    if (!s->interface)
        return "the backend's manifest names no interface that one could be written for";
    if (cc_is_lossy(job->settings) && !s->interface->write_script)
        return "a plain one would not allow for what is lost on the wire";
    if (!cc_program_can_show((cc_kind)cc_kind_of(job->failure)))
        return "a plain call cannot show a failure of this kind";
    if (ranks > MOST_RANKS || job->case_count > MOST_CASES)
        return "the failure needs too many ranks, or too many earlier cases, for a short one";
    for (size_t i = 0; i < job->case_count; i++)
        if (job->cases[i].c.pattern.size != ranks || !is_plain_call(job->cases[i], job->capabilities))
            return "the scenario does more than a plain call can show";
    return NULL;
}

static bool depends_on_values(const json_t *failure)
{
    static const char *const causes[] = {
        "not-correctly-rounded", "saturation", "not-saturated",      "signedness",    "tie-break",
        "signed-zero",           "nan-lost",   "flushed-subnormals", "precision-lost"};
    const int kind = cc_kind_of(failure);
    bool depends = kind == CC_KIND_RANKS_DIFFER || kind == CC_KIND_NOT_REPEATABLE;

    for (size_t i = 0; i < CC_COUNT_OF(causes); i++)
        depends |= cc_json_is(failure, CC_KEY_CAUSE, causes[i]);
    return depends;
}

static bool is_first_call(const cc_failed_job *job)
{
    return cc_json_get_integer(job->failure, CC_KEY_CALL) == 1;
}

/* A failure in a later call needed those before it, unless that call differs from the first. */
static bool may_fail_alone(const cc_failed_job *job)
{
    const cc_case *c = &job->cases[job->case_count - 1].c;

    if (is_first_call(job) || depends_on_values(job->failure))
        return true;
    return !cc_json_is(job->failure, CC_KEY_CAUSE, "stale") && c->idiom < CC_THREADS &&
           (c->idiom || c->pattern.form == CC_NONBLOCKING);
}

/* NULL, or why nothing can be run now. */
static const char *hindrance_of(const search *s)
{
    struct pollfd interrupt = {s->finding->interrupt_fd, POLLIN, 0};

    if (s->interface->write_script && s->finding->config->hosts.count)
        return "only torchrun can start it on several hosts";
    if (s->interface->starts_ranks && s->finding->config->hosts.count)
        return "it starts all of its ranks on one host, and the case had them on others";
    if (poll(&interrupt, 1, 0) > 0)
        return "the run was interrupted";
    return cc_now() + LEAST_SECONDS > s->finding->end
               ? "no time was left for that; give it some with --cut-down SECONDS"
               : NULL;
}

/* The first of two closenesses that can show the failure: with the inputs as asked, or with the others. */
static cc_program write_either(const search *s, unsigned closeness)
{
    cc_program program = cc_write_program(&s->job, s->interface, closeness);

    if (program.text)
        return program;
    cc_program_free(&program);
    return cc_write_program(&s->job, s->interface, closeness ^ CC_WITH_REAL_INPUTS);
}

static void replace(cc_found_program *found, cc_program program, cc_program_trial trial)
{
    cc_program_free(&found->program);
    cc_program_trial_free(&found->trial);
    found->program = program;
    found->trial = trial;
}

static cc_program_trial try_if_possible(const search *s, const cc_program *program)
{
    const char *hindrance = hindrance_of(s);

    if (hindrance)
        return (cc_program_trial){.note = cc_format("The program was not run, since %s.", hindrance)};
    return cc_try_program(s->finding, s->launch, program, s->folder, s->compilers);
}

static unsigned far_bound_if_likely(const search *s)
{
    return cc_may_ignore_lower_bound(&s->job) ? CC_WITH_FAR_BOUND : 0;
}

/* Keeps the first that shows the failure or cannot be tried, or else the last. Returns how many it looked at.
 */
static size_t try_in_turn(const search *s, unsigned inputs, cc_found_program *found)
{
    const unsigned other = inputs ^ CC_WITH_REAL_INPUTS, earlier = CC_WITH_EARLIER_CALLS,
                   all = earlier | CC_WITH_DETAILS, least = may_fail_alone(&s->job) ? 0 : earlier;
    const unsigned far = far_bound_if_likely(s);
    const unsigned order[] = {inputs | least | far,
                              inputs | least,
                              inputs | earlier,
                              other | least,
                              inputs | least | CC_WITH_DETAILS,
                              other | all,
                              inputs | all};
    json_t *seen = json_array();
    bool goes_on = true;

    for (size_t i = 0; goes_on && i < CC_COUNT_OF(order); i++) {
        cc_program program = write_either(s, order[i]);

        if (!program.text || cc_json_lists(seen, program.text)) {
            cc_program_free(&program);
            continue;
        }
        json_array_append_new(seen, json_string(program.text));
        replace(found, program, try_if_possible(s, &program));
        goes_on = found->trial.outcome == CC_TRIAL_SHOWED_OTHERWISE;
    }

    const size_t count = json_array_size(seen);
    json_decref(seen);
    return count;
}

static void give_up(cc_found_program *found, const char *reason)
{
    replace(found, (cc_program){0},
            (cc_program_trial){.note = cc_format("There is no program, since %s.", reason)});
}

static void search_programs(const search *s, cc_found_program *found)
{
    const unsigned inputs = depends_on_values(s->job.failure) ? CC_WITH_REAL_INPUTS : 0;
    const size_t count = try_in_turn(s, inputs, found);

    /* Where none could be tried, the calls before the failing one are the safer guess. */
    if (count == 1 && found->trial.outcome == CC_TRIAL_NOT_MADE && !is_first_call(&s->job)) {
        cc_program_free(&found->program);
        found->program = write_either(s, inputs | CC_WITH_EARLIER_CALLS | far_bound_if_likely(s));
    }
    if (!found->program.text)
        give_up(found, "no simple check of a plain call could show the failure");
    else if (s->job.cases[s->job.case_count - 1].scenario != CC_MATCHED &&
             found->trial.outcome != CC_TRIAL_SHOWED_FAILURE)
        give_up(found, "no plain call was seen to show this scenario's failure");
}

cc_found_program cc_find_program(const cc_finding_to_report *finding, const cc_scenario_case *cases,
                                 size_t count, const cc_program_launch *launch, const char *folder)
{
    const cc_run_config *config = finding->config;
    json_t *script = cc_describe_script(config);
    const search s = {
        .finding = finding,
        .launch = launch,
        .interface = cc_program_interface_named(config->backend->reproducer.interface),
        .folder = folder,
        .job = {.cases = cases,
                .case_count = count,
                .failure = finding->failure,
                .tries = finding->tries,
                .library = cc_json_get_text(json_object_get(finding->run, CC_KEY_LIBRARY), CC_KEY_NAME),
                .settings = &config->settings,
                .capabilities = finding->capabilities,
                .data = config->data,
                .spread = cc_slots_by_host(&launch->hosts, 0),
                .devices = config->devices,
                .script = script,
                .layer = json_object_get(json_object_get(finding->run, CC_KEY_LIBRARY), CC_KEY_LAYER),
                .timeout = config->timeout},
        .compilers = cc_compilers_for(config)};
    const char *obstacle = obstacle_of(&s);
    cc_found_program found = {0};

    if (obstacle)
        give_up(&found, obstacle);
    else
        search_programs(&s, &found);
    found.compiler = cc_copy_string(cc_json_text_at(s.compilers, 0));
    json_decref(s.compilers);
    json_decref(script);
    free(s.job.spread.at);
    return found;
}

void cc_found_program_free(cc_found_program *found)
{
    replace(found, (cc_program){0}, (cc_program_trial){0});
    free(found->compiler);
}
