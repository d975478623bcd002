/* The size of a call and both bandwidths are those of nccl-tests (its doc/PERFORMANCE.md). */
#include "scenarios/bandwidth/bandwidth.h"

#include "scenarios/call/checked_call.h"
#include "scenarios/cases/base_cases.h"
#include "support/clock.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { BATCHES = 7, MOST_CALLS_A_BATCH = 2000 };
enum { SMALLEST_BYTES = 16 << 10, LARGEST_BYTES = 1 << 30, SIZE_STEP = 16 };

#define BATCH_SECONDS 0.02

static const cc_set usual = CC_MEMBER(CC_ALLREDUCE) | CC_MEMBER(CC_ALLGATHER) | CC_MEMBER(CC_REDUCE_SCATTER) |
                            CC_MEMBER(CC_ALLTOALL) | CC_MEMBER(CC_BCAST);
static const cc_set rooted_whole = CC_MEMBER(CC_BCAST) | CC_MEMBER(CC_REDUCE);
static const cc_set others =
    CC_MEMBER(CC_REDUCE_SCATTER_BLOCK) | CC_MEMBER(CC_GATHER) | CC_MEMBER(CC_SCATTER);

static bool is_measured(cc_collective collective)
{
    return (usual | rooted_whole | others) & CC_MEMBER(collective);
}

/* In the larger buffer. */
static int blocks_of(const cc_pattern *p)
{
    return p->collective == CC_ALLREDUCE || rooted_whole & CC_MEMBER(p->collective) ? 1 : p->size;
}

static double bus_factor(const cc_pattern *p)
{
    return rooted_whole & CC_MEMBER(p->collective)
               ? 1
               : (p->collective == CC_ALLREDUCE ? 2.0 : 1.0) * (p->size - 1) / p->size;
}

static void add_usual_sizes(cc_case c, cc_case_sink *sink)
{
    for (size_t bytes = SMALLEST_BYTES; bytes <= LARGEST_BYTES; bytes *= SIZE_STEP) {
        c.pattern.count = cc_max_size(bytes / c.pattern.type->size / (size_t)blocks_of(&c.pattern), 1);
        cc_offer(sink, (cc_scenario_case){.c = c});
    }
}

void cc_bandwidth_cases(const cc_selection *selection, const cc_capabilities *capabilities,
                        cc_case_sink *sink)
{
    cc_selection chosen = *selection;
    uint64_t any_count = 1;

    if (!chosen.collectives)
        chosen.collectives = usual & cc_collectives_of(capabilities);
    chosen.counts = cc_numbers_or(selection->counts, &any_count, 1);

    const cc_cases unforced = cc_base_cases(&chosen, capabilities, CC_MEMBER(CC_BLOCKING));
    cc_cases cases = {0};
    for (size_t i = 0; i < unforced.count; i++)
        cc_add_algorithms(&cases, selection, capabilities, unforced.at[i]);
    free(unforced.at);
    for (size_t i = 0; i < cases.count; i++) {
        const cc_case *c = &cases.at[i];

        if (!is_measured(c->pattern.collective))
            continue;
        if (!selection->counts.count)
            add_usual_sizes(*c, sink);
        else if (c->pattern.count)
            cc_offer(sink, (cc_scenario_case){.c = *c});
    }
    free(cases.at);
}

const char *cc_bandwidth_flaw(const cc_scenario_case *s)
{
    const cc_pattern *p = &s->c.pattern;

    if (!is_measured(p->collective) || !p->count || p->layout != CC_EVEN || s->c.comm == CC_SPLIT)
        return "bandwidth is defined for the collectives of nccl-tests, with equal blocks on all ranks";
    return NULL;
}

void cc_bandwidth_inspect(const cc_scenario_case *s, const cc_settings *settings,
                          const cc_capabilities *capabilities, cc_requirements *requirements,
                          cc_facts *record)
{
    (void)settings, (void)record;
    cc_case_requirements(&s->c, BATCHES + 4, capabilities, requirements);
    requirements->where_it_fits = true;
}

static cc_status call_unchecked(const cc_checked *checked, int calls, cc_error *err)
{
    cc_backend *backend = checked->rank->backend;
    cc_status status = CC_OK;

    for (int call = 0; status == CC_OK && call < calls; call++) {
        status = backend->collective->post(backend, checked->request, err);
        if (status == CC_OK)
            status = backend->collective->wait(backend, checked->request, err);
    }
    return status;
}

/* Collective. Sets the seconds of one call, on the slowest rank. */
static cc_status time_batch(const cc_checked *checked, int calls, double *seconds, cc_error *err)
{
    cc_control *control = checked->rank->control;
    const cc_comm *comm = checked->comm;

    control->enter(control);

    /* The ranks leave an exchange at different times, so a batch of short calls starts after one more. */
    cc_status status = call_unchecked(checked, calls > 1, err);
    const double start = cc_now();
    if (status == CC_OK)
        status = call_unchecked(checked, calls, err);

    const double mine = (cc_now() - start) / calls;
    control->leave(control, status == CC_OK);
    if (status != CC_OK)
        return status;

    double *all = cc_alloc((size_t)comm->size, sizeof *all);
    cc_rank_exchange(checked->rank, comm, &mine, sizeof mine, all);
    *seconds = 0;
    for (int rank = 0; rank < comm->size; rank++)
        *seconds = fmax(*seconds, all[rank]);
    free(all);
    return CC_OK;
}

static cc_status measure(const cc_checked *checked, const cc_case *c, cc_error *err)
{
    double seconds[BATCHES] = {0};
    cc_status status = time_batch(checked, 1, &seconds[0], err);
    const int calls = (int)fmin(ceil(BATCH_SECONDS / fmax(seconds[0], 1e-9)), MOST_CALLS_A_BATCH);

    for (int i = 0; status == CC_OK && i < BATCHES; i++)
        status = time_batch(checked, calls, &seconds[i], err);
    cc_sort_doubles(seconds, BATCHES);

    const double median = seconds[BATCHES / 2], bytes = cc_case_bytes(c) * blocks_of(&c->pattern);
    if (status == CC_OK && median > 0) {
        cc_facts *facts = checked->rank->facts;

        cc_fact_integer(facts, CC_KEY_SIZE, (int64_t)bytes);
        cc_fact_real(facts, CC_KEY_MICROSECONDS, 1e6 * median);
        cc_fact_real(facts, CC_KEY_ALGBW, bytes / median / 1e9);
        cc_fact_real(facts, CC_KEY_BUSBW, bus_factor(&c->pattern) * bytes / median / 1e9);
        cc_fact_real(facts, CC_KEY_SPREAD, (seconds[BATCHES - 2] - seconds[1]) / median);
    }
    return status;
}

/* A fast wrong call is worth nothing, so one is judged before the timed ones and one after. */
cc_status cc_bandwidth_run(cc_rank *rank, const cc_scenario_case *s, cc_error *err)
{
    const cc_comm *comm = NULL;
    cc_checked checked;
    cc_status status = cc_rank_comm(rank, &s->c, &comm, err);

    if (status != CC_OK)
        return status;
    cc_checked_init(&checked, rank, comm, &s->c, s->data_set);
    checked.placement.call.wants_speed = true;
    checked.on_device = cc_pays_on_device(&checked, &s->c);
    status = cc_checked_once(&checked, 0, err);
    if (status == CC_OK)
        status = measure(&checked, &s->c, err);
    if (status == CC_OK)
        status = cc_checked_fill(&checked, 1, err);
    if (status == CC_OK)
        status = cc_checked_call_and_judge(&checked, CC_OBSERVE_WAIT, err);
    cc_checked_close(&checked);
    return status;
}
