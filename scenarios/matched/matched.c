#include "scenarios/matched/matched.h"

#include "oracles/model/hash.h"
#include "reports/ids/case_id.h"
#include "reports/record/fields.h"
#include "scenarios/cases/gpu_usage.h"
#include "scenarios/matched/different_calls.h"
#include "scenarios/matched/idiom_calls.h"
#include "scenarios/matched/threads.h"
#include "scenarios/matched/turn.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

/* In bitwise mode all calls but the last have the same inputs; the last shows that none was stale. */
uint32_t cc_matched_call_count(const cc_case *c, const cc_settings *settings)
{
    if (c->idiom)
        return cc_idiom_call_count(c, settings);
    if (c->pattern.collective == CC_BARRIER)
        return cc_barrier_turns(c, settings);
    if (settings->mode == CC_BITWISE)
        return (uint32_t)cc_max_size(settings->repeat, 2) + 1;
    return c->once && !settings->repeat_is_named ? 1 : settings->repeat;
}

/* Of the calls of a case that have any items. */
static cc_case call_with_items(const cc_case *c)
{
    return !c->pattern.count && cc_needs_follow_up(c) ? cc_follow_up_of(*c) : *c;
}

/* For a case that goes on until something is judged: how far, and how often its ranks show progress. */
enum { MOST_TRIED_ELEMENTS = 8192, CALLS_BETWEEN_MEETINGS = 16 };

/* Under a declared loss, some families of inputs can never be judged, and a hook's call takes milliseconds.
 * This is four batches. */
enum { MOST_FURTHER_LOSSY_CALLS = 15 * CC_FIRST_FURTHER_CALLS };

/* A few elements can all have bounds too wide to judge them by. On many ranks, further ones would too. */
static bool may_show_nothing(const cc_case *c)
{
    enum { FEW_BYTES = 1024, FEW_RANKS = 12 };
    const cc_pattern *p = &c->pattern;

    return p->op && p->type->group & (CC_FLOAT | CC_COMPLEX) && p->count && cc_case_bytes(c) <= FEW_BYTES &&
           p->size <= FEW_RANKS && (cc_arithmetic_adds(p->op->arithmetic) || p->op->arithmetic == CC_PROD) &&
           c->family != CC_WITNESS && c->family != CC_USER_DATA;
}

void cc_matched_inspect(const cc_scenario_case *s, const cc_settings *settings,
                        const cc_capabilities *capabilities, cc_requirements *requirements, cc_facts *record)
{
    const cc_case judged = call_with_items(&s->c);
    const cc_idiom idiom = s->c.idiom;
    const int threads = idiom == CC_THREADS ? CC_THREAD_COUNT : 1;

    (void)record;
    cc_case_requirements(&s->c, (double)cc_matched_call_count(&s->c, settings) * threads, capabilities,
                         requirements);
    requirements->is_open_ended = may_show_nothing(&judged);
    requirements->memory *= threads;
    requirements->has_threads = threads > 1;
    if (!capabilities || requirements->unsupported.length)
        return;
    if (idiom && !(capabilities->idioms & CC_MEMBER(idiom)))
        cc_text_add(&requirements->unsupported, "the backend has no idiom %s",
                    cc_table_label(&cc_idioms, idiom)->name);
    else
        cc_supports_usage(capabilities, &s->c.usage, &requirements->unsupported);
}

static void explain_follow_up(const cc_finding *failure, cc_facts *record)
{
    char *message =
        cc_format("in a call with even blocks, after those with empty ones: %s", failure->message);

    cc_fact_text(record, CC_KEY_MESSAGE, message);
    free(message);
}

static void explain_idiom(const cc_case *c, const cc_finding *failure, cc_facts *record)
{
    cc_text message = {0};

    cc_text_add(&message, "%s. ", failure->message);
    cc_describe_idiom(c, failure, &message);
    cc_fact_text(record, CC_KEY_MESSAGE, cc_text_string(&message));
    cc_text_free(&message);
}

/* Python code that loses precision in a sum often compresses it on purpose. */
static bool may_lack_declared_loss(const cc_pattern *p, const cc_settings *settings, const cc_facts *record)
{
    return p->op && (p->op->arithmetic == CC_SUM || p->op->arithmetic == CC_AVG) &&
           p->type->group == CC_FLOAT && !cc_is_lossy(settings) && settings->mode != CC_EXACT &&
           cc_json_is(record, CC_KEY_EXECUTOR, "python") &&
           cc_json_is(record, CC_KEY_CAUSE, "precision-lost");
}

static void suggest_declaring_loss(cc_facts *record)
{
    char *message =
        cc_format("%s. If it compresses on purpose, declare the loss with --wire-type or --wire-error",
                  cc_json_get_text(record, CC_KEY_MESSAGE));

    cc_fact_text(record, CC_KEY_MESSAGE, message);
    free(message);
}

void cc_matched_conclude(const cc_scenario_case *s, const cc_settings *settings,
                         const cc_capabilities *capabilities, const cc_case_ending *ending, cc_facts *record)
{
    const cc_pattern *p = &s->c.pattern;

    if (ending->failure && cc_needs_follow_up(&s->c) &&
        ending->failure->call == cc_matched_call_count(&s->c, settings) + 1)
        explain_follow_up(ending->failure, record);
    else if (ending->failure && s->c.idiom)
        explain_idiom(&s->c, ending->failure, record);
    if (may_lack_declared_loss(p, settings, record))
        suggest_declaring_loss(record);
    if (p->op && capabilities->emulated_types & CC_MEMBER(cc_type_index(p->type)))
        cc_fact_flag(record, CC_KEY_EMULATED_BY_USER_OP, true);
    if (s->c.algorithm[0] && !ending->skipped) {
        char *twin = cc_unforced_id(ending->id);

        cc_fact_text(record, CC_KEY_INPUTS_OF, twin);
        free(twin);
    }
}

static cc_status check_call(cc_checked *checked, uint32_t call, uint32_t calls, double *first_seconds,
                            cc_error *err)
{
    const bool bitwise = checked->rank->settings.mode == CC_BITWISE, repeats = bitwise && call + 1 < calls;
    const uint32_t bitwise_step = repeats ? 0 : 1;
    const cc_status status = cc_take_turn(checked, call, bitwise ? bitwise_step : call, first_seconds, err);

    return status == CC_OK && repeats ? cc_checked_compare_repeat(checked, err) : status;
}

static cc_status check_calls(cc_rank *rank, const cc_comm *comm, const cc_case *c, uint64_t data_set,
                             uint32_t first, uint32_t calls, cc_error *err)
{
    double first_seconds = 0;
    cc_checked checked;

    cc_checked_init(&checked, rank, comm, c, data_set);
    checked.on_device = cc_pays_on_device(&checked, c);
    checked.fills = first;

    cc_status status = cc_prepare_turns(&checked, err);
    for (uint32_t call = 0; status == CC_OK && call < calls; call++) {
        if (first && call && call % CALLS_BETWEEN_MEETINGS == 0)
            cc_rank_meet(rank, comm);
        status = check_call(&checked, call, calls, &first_seconds, err);
    }
    cc_checked_close(&checked);
    return status;
}

/* Collective. A finding shows enough, and wrong results may never satisfy the tally. */
static bool has_shown_nothing(cc_rank *rank, const cc_comm *comm)
{
    cc_tally *all = cc_alloc((size_t)comm->size, sizeof *all), total = {0};

    cc_rank_exchange(rank, comm, &rank->tally, sizeof rank->tally, all);
    for (int i = 0; i < comm->size; i++)
        cc_tally_add(&total, &all[i]);
    free(all);
    return ((total.unjudged && !total.judged) || cc_relevance_flaw(&total.relevance)) &&
           !cc_rank_any(rank, comm, rank->has_reported);
}

/* Such a case would be skipped, and leave a hole in the sweep. So it goes on with new inputs for a while. */
static cc_status call_until_judged(cc_rank *rank, const cc_comm *comm, const cc_case *c, uint64_t data_set,
                                   uint32_t made, cc_error *err)
{
    const size_t further = MOST_TRIED_ELEMENTS / c->pattern.count;
    const uint32_t most =
        made +
        (uint32_t)(cc_is_lossy(&rank->settings) ? cc_min_size(further, MOST_FURTHER_LOSSY_CALLS) : further);
    cc_status status = CC_OK;

    for (uint32_t calls = CC_FIRST_FURTHER_CALLS;
         status == CC_OK && made < most && has_shown_nothing(rank, comm); calls *= 2) {
        status = check_calls(rank, comm, c, cc_mix(data_set, made + 1), made, calls, err);
        made += calls;
    }
    return status;
}

cc_status cc_matched_run(cc_rank *rank, const cc_scenario_case *s, cc_error *err)
{
    const cc_comm *comm = NULL;
    const cc_case c = s->c, follow_up = cc_follow_up_of(c), judged = call_with_items(&c);
    cc_status status = cc_rank_comm(rank, &c, &comm, err);

    if (status != CC_OK)
        return status;

    /* The halves of a split get different data, so that a leak between them shows. */
    const uint64_t data_set = cc_mix(s->data_set, c.comm == CC_SPLIT ? (uint64_t)comm->members[0] : 0);
    const uint32_t calls = cc_matched_call_count(&c, &rank->settings);

    status = c.idiom ? cc_check_idiom(rank, comm, &c, data_set, err)
                     : check_calls(rank, comm, &c, data_set, 0, calls, err);
    if (status == CC_OK && cc_needs_follow_up(&c))
        status = check_calls(rank, comm, &follow_up, cc_mix(data_set, 1), calls, 1, err);
    if (status != CC_OK || !may_show_nothing(&judged))
        return status;
    return call_until_judged(rank, comm, &judged, data_set, calls + cc_needs_follow_up(&c), err);
}
