/* The trials of each factor. Each varies one thing about the call. */
#include "scenarios/audit/experiment.h"

#include "scenarios/audit/launches.h"
#include "scenarios/call/shuffle.h"
#include "support/memory.h"

#include <stdlib.h>

/* How many calls the ranks compare, and how many new communicators are tried. */
enum { LOOKS = 8, FRESH_COMMS = 4 };

/* Above so many ranks, a trial has half as many as the one before; below, one fewer. */
enum { MOST_RANK_COUNTS = 8 };

/* No trial lengthens a message beyond so many elements. */
enum { LONGEST_GROWTH = 1 << 22 };

/* Long enough for a message to arrive first, even with more ranks than cores. */
#define ARRIVAL_SPAN 0.004

static void vary_ranks(cc_experiment *x)
{
    const cc_variant variant = cc_usual_variant(x->s);
    const size_t bytes = x->s->elements * x->changes.type->size;
    cc_digest *digests = cc_alloc((size_t)x->processes, sizeof *digests);
    cc_audit_result result;

    for (int call = 0;
         call < LOOKS && (x->status = cc_baseline_call(x->s, &variant, &result, x->err)) == CC_OK; call++) {
        const cc_digest own = cc_digest_bytes(result.values, bytes);
        bool differ = false;

        cc_start_trial(x, "rank %d against rank 0", x->process);
        cc_rank_exchange(x->s->rank, &x->s->comm, &own, sizeof own, digests);
        for (int process = 1; process < x->processes; process++)
            differ |= !cc_same_digest(digests[process], digests[0]);
        if (!differ)
            continue;
        /* Rank 0's result of this call becomes the baseline. */
        memcpy(x->changes.baseline, result.values, bytes);
        cc_baseline_share(x->s, 0, x->changes.baseline, bytes);
        cc_weigh_result(x, &result);
    }
    free(digests);
}

static void vary_repeat(cc_experiment *x)
{
    const cc_variant variant = cc_usual_variant(x->s);

    for (uint32_t trial = 0; trial < x->s->rank->settings.trials; trial++) {
        cc_start_trial(x, "call %u against call 1", trial + 2);
        cc_try_variant(x, &variant);
    }
}

static void vary_communicator(cc_experiment *x)
{
    for (int trial = 0; trial < FRESH_COMMS; trial++) {
        cc_start_trial(x, "on a fresh communicator");
        cc_try_comm(x, cc_usual_variant(x->s), x->processes, x->s->c.algorithm);
    }
}

/* The ranks meet nowhere but in the calls. */
static void vary_arrival(cc_experiment *x)
{
    cc_variant variant = cc_usual_variant(x->s);

    for (uint32_t trial = 0; trial < x->s->rank->settings.trials; trial++) {
        cc_text order = {0};

        cc_shuffle(x->members, x->processes, cc_mix(x->s->rank->settings.seed, trial));
        for (int turn = 0; turn < x->processes; turn++) {
            variant.delay =
                x->members[turn] == x->process ? ARRIVAL_SPAN * turn / x->processes : variant.delay;
            cc_text_add_item(&order, ", ", "%d", x->members[turn]);
        }
        cc_start_trial(x, "with ranks delayed in the order %.40s%s", cc_text_string(&order),
                       order.length > 40 ? "..." : "");
        cc_try_variant(x, &variant);
        cc_text_free(&order);
    }
}

static void vary_position(cc_experiment *x)
{
    const size_t n = x->s->elements, shifts[] = {n / 2, n / 3 + 1, n - n / 7 - 1, 1};
    cc_variant variant = cc_usual_variant(x->s);

    for (size_t i = 0; i < CC_COUNT_OF(shifts); i++) {
        variant.first = shifts[i];
        cc_start_trial(x, "with the buffer rotated left by %zu", shifts[i]);
        cc_try_variant(x, &variant);
    }
}

static void vary_size(cc_experiment *x)
{
    const size_t n = x->s->c.pattern.count, counts[] = {n / 2, n - 1, n / 16, 1, n + 1, 2 * n, 8 * n};
    cc_variant variant = cc_usual_variant(x->s);

    for (size_t i = 0; i < CC_COUNT_OF(counts); i++) {
        variant.pattern.count = counts[i];
        if (!counts[i] || counts[i] == n ||
            (counts[i] > n && counts[i] * (x->s->elements / n) > LONGEST_GROWTH))
            continue;
        cc_start_trial(x, "with a count of %zu", counts[i]);
        cc_try_variant(x, &variant);
    }
}

static void vary_buckets(cc_experiment *x)
{
    static const size_t splits[] = {2, 3, 8};
    const size_t n = x->s->c.pattern.count;
    cc_variant variant = cc_usual_variant(x->s);

    for (const size_t *split = splits; split < splits + CC_COUNT_OF(splits) && *split <= n; split++) {
        cc_start_trial(x, "in %zu buckets", *split);
        for (size_t bucket = 0; bucket < *split; bucket++) {
            variant.first = n * bucket / *split * (x->s->elements / n);
            variant.pattern.count = n * (bucket + 1) / *split - n * bucket / *split;
            cc_try_variant(x, &variant);
        }
    }
}

static void vary_alignment(cc_experiment *x)
{
    cc_variant variant = cc_usual_variant(x->s);

    variant.misaligned = true;
    cc_start_trial(x, "with all buffers misaligned");
    cc_try_variant(x, &variant);
    variant.misaligned = x->process % 2;
    cc_start_trial(x, "with the odd ranks' buffers misaligned");
    cc_try_variant(x, &variant);
}

static void vary_in_place(cc_experiment *x)
{
    cc_variant variant = cc_usual_variant(x->s);

    variant.pattern.in_place = true;
    cc_start_trial(x, "in place");
    cc_try_variant(x, &variant);
}

/* An algorithm belongs to one form, so the others get the library's choice. */
static void vary_form(cc_experiment *x)
{
    cc_variant variant = cc_usual_variant(x->s);

    for (cc_form form = 0; form < cc_forms.count; form++) {
        variant.pattern.form = form;
        if (form == x->s->c.pattern.form || !(x->s->rank->backend->capabilities.forms & CC_MEMBER(form)))
            continue;
        cc_start_trial(x, "as a %s call", cc_table_label(&cc_forms, form)->name);
        cc_try_comm(x, variant, x->processes, "");
    }
}

static bool gave_way(const cc_experiment *x, const char *algorithm)
{
    const char *seen = x->s->seen.algorithm;

    return x->status == CC_OK && cc_rank_any(x->s->rank, &x->s->comm, *seen && strcmp(seen, algorithm) != 0);
}

static void vary_algorithm(cc_experiment *x)
{
    const cc_capabilities *capabilities = &x->s->rank->backend->capabilities;
    const cc_pattern *p = &x->s->c.pattern;

    for (const cc_algorithm *a = capabilities->algorithms;
         a < capabilities->algorithms + capabilities->algorithm_count; a++) {
        if (a->collective != p->collective || !(a->forms & CC_MEMBER(p->form)))
            continue;
        cc_start_trial(x, "with the algorithm %.48s", a->name);
        cc_try_comm(x, cc_usual_variant(x->s), x->processes, a->name);

        /* An algorithm that did not run was no trial. */
        const bool declined = x->status == CC_ERR_UNSUPPORTED;
        if (declined || gave_way(x, a->name))
            x->changes.trials--;
        if (declined)
            x->status = CC_OK;
    }
}

static void try_order(cc_experiment *x, const char *word)
{
    cc_start_trial(x, "with the ranks %s", word);
    cc_try_comm(x, cc_usual_variant(x->s), x->processes, x->s->c.algorithm);
}

static void vary_rank_order(cc_experiment *x)
{
    cc_comm_members(CC_ROTATED, x->processes, x->process, x->members);
    try_order(x, "rotated");
    cc_comm_members(CC_REVERSED, x->processes, x->process, x->members);
    try_order(x, "reversed");
    cc_shuffle(x->members, x->processes, x->s->rank->settings.seed);
    try_order(x, "shuffled");
}

static void vary_rank_count(cc_experiment *x)
{
    cc_variant variant = cc_usual_variant(x->s);

    for (int size = x->processes - 1; size > 0; size = size > MOST_RANK_COUNTS ? size / 2 : size - 1) {
        /* Only the root has a baseline, so it must be among them. */
        if (variant.pattern.root >= size)
            break;
        if (cc_contract_of(variant.pattern.collective)->sends.per_peer)
            variant.pattern.count = x->s->elements / (size_t)size;
        cc_start_trial(x, "on %d rank%s", size, cc_plural((unsigned)size));
        cc_try_comm(x, variant, size, x->s->c.algorithm);
    }
}

// clang-format off
static void (*const variations[CC_FACTOR_COUNT])(cc_experiment *) = {
    [CC_FACTOR_RANKS] = vary_ranks,
    [CC_FACTOR_REPEAT] = vary_repeat,
    [CC_FACTOR_COMMUNICATOR] = vary_communicator,
    [CC_FACTOR_ARRIVAL] = vary_arrival,
    [CC_FACTOR_POSITION] = vary_position,
    [CC_FACTOR_SIZE] = vary_size,
    [CC_FACTOR_BUCKETS] = vary_buckets,
    [CC_FACTOR_ALIGNMENT] = vary_alignment,
    [CC_FACTOR_IN_PLACE] = vary_in_place,
    [CC_FACTOR_NONBLOCKING] = vary_form,
    [CC_FACTOR_ALGORITHM] = vary_algorithm,
    [CC_FACTOR_RANK_ORDER] = vary_rank_order,
    [CC_FACTOR_RANK_COUNT] = vary_rank_count,
    [CC_FACTOR_BATCH] = cc_vary_batch,
};
// clang-format on

cc_status cc_vary_factor(cc_baseline *s, cc_study factor, cc_error *err)
{
    /* These two are about a communicator's first calls too. */
    const bool from_the_start = factor == CC_FACTOR_RANKS || factor == CC_FACTOR_REPEAT;
    const cc_variant variant = cc_usual_variant(s);
    cc_status status = from_the_start ? CC_OK : cc_baseline_settle(s, &variant, err);
    cc_audit_result baseline;

    if (status == CC_OK)
        status = cc_baseline_call_whole(s, &variant, &baseline, err);
    if (status != CC_OK)
        return status;
    cc_baseline_note_usual(s, &baseline);
    if (factor == CC_FACTOR_RELAUNCH) {
        cc_note_launch(s, &baseline);
        return CC_OK;
    }

    cc_experiment x = cc_experiment_start(s, &baseline, err);
    variations[factor](&x);
    /* Where the trials were plain repeats, another repeat is no control. */
    return cc_experiment_finish(&x, !from_the_start && factor != CC_FACTOR_ARRIVAL);
}
