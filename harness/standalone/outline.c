/* The calls here are those that scenarios/matched makes. */
#include "harness/standalone/outline.h"

#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "scenarios/matched/history.h"
#include "scenarios/matched/matched.h"
#include "scenarios/matched/mixed_forms.h"
#include "support/json.h"
#include "support/memory.h"

/* A race needs more calls than a case makes, since a program's threads do not meet before each. */
enum { RACING_CALLS = 200 };

static bool has_variants(const cc_case *c)
{
    const cc_set varied = CC_MEMBER(CC_IGNORED_JUNK) | CC_MEMBER(CC_MIXED_EMPTIES) | CC_MEMBER(CC_ONE_ITEM) |
                          CC_MEMBER(CC_NESTED_TYPES);

    return varied & CC_MEMBER(c->idiom) && c->pattern.form != CC_PERSISTENT;
}

static bool has_like_calls(const cc_case *c)
{
    return !has_variants(c) && c->idiom != CC_CHANGING_COUNTS && c->idiom != CC_NEW_COMMS &&
           c->idiom != CC_MIXED_FORMS;
}

static uint32_t input_step_of(const cc_failed_job *job, const cc_case *c, uint32_t call)
{
    if (c->idiom == CC_SAME_INPUTS)
        return call % CC_SAME_INPUTS_CALLS == 2;
    if (!c->idiom && job->settings->mode == CC_BITWISE)
        return call + 1 == cc_matched_call_count(c, job->settings);
    return call;
}

static void pair_up(const cc_failed_job *job, uint32_t call, cc_step *step)
{
    const cc_case own = step->c;

    step->has_companion = true;
    step->turn = step->input_step = call / 2;
    step->companion = cc_supported_companion(&own, job->capabilities, call / 2);
    if (!cc_is_companion(&own, call))
        return;
    step->c = step->companion;
    step->companion = own;
    step->data_set = cc_mix(step->data_set, 2);
}

static cc_step own_call(const cc_failed_job *job, const cc_case *c, uint64_t data_set, uint32_t call)
{
    cc_step step = {.c = *c,
                    .calls = 1,
                    .turn = call,
                    .variant = (uint16_t)data_set + (c->pattern.form == CC_PERSISTENT ? 0 : call),
                    .data_set = data_set,
                    .input_step = input_step_of(job, c, call)};

    if (c->idiom == CC_CHANGING_COUNTS)
        step.c.pattern.count = cc_changed_count(c->pattern.count, call);
    else if (c->idiom == CC_NEW_COMMS)
        step.variant = 1 + (uint16_t)data_set + call / 2;
    else if (c->idiom == CC_MIXED_FORMS)
        pair_up(job, call, &step);
    return step;
}

/* The follow-up, or one of those that are made in growing batches until something is judged. */
static cc_step further_call(const cc_case *c, uint64_t data_set, uint32_t own_calls, uint32_t call)
{
    const bool follows_up = cc_needs_follow_up(c) && call == own_calls;
    cc_step step = {.c = follows_up || !c->pattern.count ? cc_follow_up_of(*c) : *c, .calls = 1};
    uint32_t made = own_calls + cc_needs_follow_up(c);

    for (uint32_t batch = CC_FIRST_FURTHER_CALLS; made + batch <= call; batch *= 2)
        made += batch;
    step.c.idiom = CC_NO_IDIOM;
    step.turn = step.input_step = follows_up ? 0 : call - made;
    step.data_set = cc_mix(data_set, follows_up ? 1 : made + 1);
    return step;
}

static void add_step(cc_outline *outline, cc_step step)
{
    outline->steps = cc_reserve(outline->steps, &outline->capacity, outline->step_count + 1, sizeof step);
    outline->steps[outline->step_count++] = step;
}

/* Adds the calls from `first` to `last`. */
static void add_calls(cc_outline *outline, const cc_scenario_case *s, uint32_t first, uint32_t last)
{
    const cc_failed_job *job = outline->job;
    const cc_case *c = &s->c;
    const uint32_t own_calls = cc_matched_call_count(c, job->settings);
    const json_int_t half = c->comm == CC_SPLIT ? cc_json_get_integer(job->failure, CC_KEY_PROCESS) % 2 : 0;
    const uint64_t data_set = cc_mix(s->data_set, (uint64_t)half);

    for (uint32_t call = first; call <= last; call++) {
        const bool is_own = call < own_calls;
        const bool is_repeat = is_own ? has_like_calls(c) : call > own_calls + cc_needs_follow_up(c);
        cc_step step = is_own ? own_call(job, c, data_set, call) : further_call(c, data_set, own_calls, call);

        if (is_own && c->idiom == CC_MIXED_FORMS && call > first && call % 2)
            outline->step_count--; /* the step has both calls of the pair */
        else if (call > first && is_repeat)
            step.calls += outline->steps[--outline->step_count].calls;
        add_step(outline, step);
    }
}

static uint32_t last_call_of(const cc_failed_job *job, const cc_case *c)
{
    return cc_matched_call_count(c, job->settings) + cc_needs_follow_up(c) - 1;
}

/* A case that takes several tries ran with so many times its calls. Returns the like of one of those among
 * the usual calls. */
static uint32_t usual_call(const cc_failed_job *job, const cc_case *c, uint32_t call)
{
    cc_settings repeated = *job->settings;

    if (job->tries < 2)
        return call;
    repeated.repeat *= job->tries;
    repeated.repeat_is_named = true;

    const uint32_t usual = cc_matched_call_count(c, job->settings),
                   made = cc_matched_call_count(c, &repeated);
    return call < made ? call % usual : usual + call - made;
}

static void add_last_case(cc_outline *outline)
{
    const cc_failed_job *job = outline->job;
    const cc_scenario_case *s = &job->cases[job->case_count - 1];
    const json_int_t failed = s->scenario == CC_MATCHED ? cc_json_get_integer(job->failure, CC_KEY_CALL) : 0;
    const bool has_earlier = outline->closeness & CC_WITH_EARLIER_CALLS;
    const uint32_t last = failed > 0    ? usual_call(job, &s->c, (uint32_t)failed - 1)
                          : has_earlier ? last_call_of(job, &s->c)
                                        : 0;

    /* Among many like calls, chance may have chosen the one that failed. */
    const uint32_t own_calls = cc_matched_call_count(&s->c, job->settings);
    const bool takes_all = has_earlier && job->settings->repeat_is_named && has_like_calls(&s->c);

    add_calls(outline, s, has_earlier ? 0 : last, takes_all && last < own_calls ? own_calls - 1 : last);
}

/* A step that stands alone can be repeated by its own loop. */
static void repeat(cc_outline *outline)
{
    cc_step *last = &outline->steps[outline->step_count - 1];
    const bool has_earlier = outline->closeness & CC_WITH_EARLIER_CALLS;

    if (outline->kind == CC_KIND_NOT_REPEATABLE || (last->c.idiom == CC_THREADS && has_earlier))
        last->calls = (uint32_t)cc_max_size(last->calls, has_earlier ? RACING_CALLS : 2);
    outline->rounds = outline->job->tries > 1 ? outline->job->tries * outline->job->settings->repeat : 1;
    if (outline->step_count > 1 || outline->kind == CC_KIND_LEFT_EARLY || last->calls > RACING_CALLS)
        return;
    last->calls *= outline->rounds;
    outline->rounds = 1;
}

static const char *other_function_of(const json_t *failure)
{
    static const char *const parts[] = {"Comm_", "comm_", "_create", "ncclComm"};
    const char *function = cc_json_get_text(failure, CC_KEY_FUNCTION);

    for (size_t i = 0; i < CC_COUNT_OF(parts); i++)
        if (strstr(function, parts[i]))
            return function;
    return NULL;
}

bool cc_may_ignore_lower_bound(const cc_failed_job *job)
{
    const cc_case *c = &job->cases->c;
    const cc_datatype_pair *types = c->pattern.datatypes;

    return job->case_count == 1 && cc_kind_of(job->failure) == CC_KIND_CRASH && !c->idiom &&
           types->send == types->receive && types->send->lower_bound &&
           !cc_contract_of(c->pattern.collective)->typed_blocks;
}

cc_outline cc_outline_of(const cc_failed_job *job, unsigned closeness)
{
    const cc_case *failed = &job->cases[job->case_count - 1].c;
    cc_outline outline = {.job = job,
                          .closeness = closeness,
                          .kind = (cc_kind)cc_kind_of(job->failure),
                          .fails_at_end = cc_json_is(job->failure, CC_KEY_SCENARIO, "shutdown"),
                          .other_function = other_function_of(job->failure),
                          .ranks = failed->pattern.size};

    for (size_t i = 0; i + 1 < job->case_count; i++)
        add_calls(&outline, &job->cases[i], 0, last_call_of(job, &job->cases[i].c));
    add_last_case(&outline);
    repeat(&outline);
    return outline;
}
