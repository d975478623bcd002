/* Each factor varies one thing about the call, and compares every element with the baseline's. */
#include "scenarios/audit/changes.h"

#include "oracles/hash.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum { LOOKS = 8, FRESH_COMMS = 4, CONTROLS = 8, MOST_RANK_COUNTS = 8, LONGEST_GROWTH = 1 << 22 };

/* Long enough for a message to arrive first, even with more ranks than cores. */
#define ARRIVAL_SPAN 0.004

/* After the first error, every function does nothing. */
typedef struct {
    cc_specimen *s;
    int process, processes;
    cc_changes changes;
    int *members; /* room for one of each process */
    cc_status status;
    cc_error *err;
    char how[96];
} experiment;

#define START_TRIAL(x, ...) ((x)->changes.trials++, snprintf((x)->how, sizeof(x)->how, __VA_ARGS__))

/* A result that has changed must still be right. */
static void try_way(experiment *x, const cc_way *way)
{
    cc_held held;

    if (x->status == CC_OK)
        x->status = cc_specimen_call(x->s, way, &held, x->err);
    if (x->status == CC_OK && cc_changes_weigh(&x->changes, &held, x->process, x->how))
        cc_specimen_judge(x->s, &held, x->how);
}

/* On a new communicator of the first `size` members. The root stays with its process. */
static void try_comm(experiment *x, cc_way way, int size, const char *algorithm)
{
    bool is_member = false;
    cc_comm comm;

    for (int rank = 0; rank < size; rank++) {
        is_member |= x->members[rank] == x->process;
        way.pattern.root = cc_is_rooted(way.pattern.collective) && x->members[rank] == x->s->c.pattern.root
                               ? rank
                               : way.pattern.root;
    }
    if (x->status != CC_OK || !is_member)
        return;
    way.comm = &comm;
    way.pattern.size = size;
    x->status = cc_specimen_comm(x->s, &comm, x->members, size, algorithm, x->err);
    if (x->status == CC_OK)
        x->status = cc_specimen_settle(x->s, &way, x->err);
    try_way(x, &way);
    cc_rank_close_comm(x->s->rank, &comm);
}

static void shuffle(int *members, int size, uint64_t key)
{
    for (int i = 0; i < size; i++) {
        const int other = (int)(cc_mix(key, (uint64_t)i) % (uint64_t)(i + 1));

        members[i] = members[other];
        members[other] = i;
    }
}

static void vary_ranks(experiment *x)
{
    const cc_way way = cc_usual_way(x->s);
    cc_control *control = x->s->rank->control;
    const size_t bytes = x->s->elements * x->changes.type->size;
    cc_digest *digests = cc_alloc((size_t)x->processes, sizeof *digests);
    cc_held held;

    for (int call = 0; call < LOOKS && (x->status = cc_specimen_call(x->s, &way, &held, x->err)) == CC_OK;
         call++) {
        const cc_digest own = cc_digest_bytes(held.values, bytes);
        bool differ = false;

        START_TRIAL(x, "rank %d against rank 0", x->process);
        control->exchange(control, x->s->comm.members, x->processes, &own, sizeof own, digests);
        for (int process = 1; process < x->processes; process++)
            differ |= !cc_same_digest(digests[process], digests[0]);
        if (!differ)
            continue;
        cc_specimen_share(x->s, 0, memcpy(x->changes.baseline, held.values, bytes), bytes);
        if (cc_changes_weigh(&x->changes, &held, x->process, x->how))
            cc_specimen_judge(x->s, &held, x->how);
    }
    free(digests);
}

static void vary_repeat(experiment *x)
{
    const cc_way way = cc_usual_way(x->s);

    for (uint32_t trial = 0; trial < x->s->rank->settings.trials; trial++) {
        START_TRIAL(x, "call %u against call 1", trial + 2);
        try_way(x, &way);
    }
}

static void vary_communicator(experiment *x)
{
    for (int trial = 0; trial < FRESH_COMMS; trial++) {
        START_TRIAL(x, "on a fresh communicator");
        try_comm(x, cc_usual_way(x->s), x->processes, x->s->c.algorithm);
    }
}

/* The ranks meet nowhere but in the calls. */
static void vary_arrival(experiment *x)
{
    cc_way way = cc_usual_way(x->s);

    for (uint32_t trial = 0; trial < x->s->rank->settings.trials; trial++) {
        cc_text order = {0};

        shuffle(x->members, x->processes, cc_mix(x->s->rank->settings.seed, trial));
        for (int turn = 0; turn < x->processes; turn++) {
            way.delay = x->members[turn] == x->process ? ARRIVAL_SPAN * turn / x->processes : way.delay;
            cc_text_add_item(&order, ", ", "%d", x->members[turn]);
        }
        START_TRIAL(x, "with ranks delayed in the order %.40s%s", cc_text_string(&order),
                    order.length > 40 ? "..." : "");
        try_way(x, &way);
        cc_text_free(&order);
    }
}

static void vary_position(experiment *x)
{
    const size_t n = x->s->elements, shifts[] = {n / 2, n / 3 + 1, n - n / 7 - 1, 1};
    cc_way way = cc_usual_way(x->s);

    for (size_t i = 0; i < CC_COUNT_OF(shifts); i++) {
        way.first = shifts[i];
        START_TRIAL(x, "with the buffer rotated left by %zu", shifts[i]);
        try_way(x, &way);
    }
}

static void vary_size(experiment *x)
{
    const size_t n = x->s->c.pattern.count, counts[] = {n / 2, n - 1, n / 16, 1, n + 1, 2 * n, 8 * n};
    cc_way way = cc_usual_way(x->s);

    for (size_t i = 0; i < CC_COUNT_OF(counts); i++) {
        way.pattern.count = counts[i];
        if (!counts[i] || counts[i] == n ||
            (counts[i] > n && counts[i] * (x->s->elements / n) > LONGEST_GROWTH))
            continue;
        START_TRIAL(x, "with a count of %zu", counts[i]);
        try_way(x, &way);
    }
}

static void vary_buckets(experiment *x)
{
    static const size_t splits[] = {2, 3, 8};
    const size_t n = x->s->c.pattern.count;
    cc_way way = cc_usual_way(x->s);

    for (const size_t *split = splits; split < splits + CC_COUNT_OF(splits) && *split <= n; split++) {
        START_TRIAL(x, "in %zu buckets", *split);
        for (size_t bucket = 0; bucket < *split; bucket++) {
            way.first = n * bucket / *split * (x->s->elements / n);
            way.pattern.count = n * (bucket + 1) / *split - n * bucket / *split;
            try_way(x, &way);
        }
    }
}

static void vary_alignment(experiment *x)
{
    cc_way way = cc_usual_way(x->s);

    way.misaligned = true;
    START_TRIAL(x, "with all buffers misaligned");
    try_way(x, &way);
    way.misaligned = x->process % 2;
    START_TRIAL(x, "with the odd ranks' buffers misaligned");
    try_way(x, &way);
}

static void vary_in_place(experiment *x)
{
    cc_way way = cc_usual_way(x->s);

    way.pattern.in_place = true;
    START_TRIAL(x, "in place");
    try_way(x, &way);
}

/* An algorithm belongs to one form, so the others get the library's choice. */
static void vary_form(experiment *x)
{
    cc_way way = cc_usual_way(x->s);

    for (cc_form form = 0; form < cc_forms.count; form++) {
        way.pattern.form = form;
        if (form == x->s->c.pattern.form || !(x->s->rank->backend->contract.forms & CC_MEMBER(form)))
            continue;
        START_TRIAL(x, "as a %s call", cc_table_label(&cc_forms, form)->name);
        try_comm(x, way, x->processes, "");
    }
}

static bool gave_way(const experiment *x, const char *algorithm)
{
    return x->status == CC_OK && cc_rank_any(x->s->rank, &x->s->comm,
                                             json_object_get(x->s->seen, "algorithm_seen") &&
                                                 !cc_json_is(x->s->seen, "algorithm_seen", algorithm));
}

static void vary_algorithm(experiment *x)
{
    const cc_backend_contract *contract = &x->s->rank->backend->contract;
    const cc_pattern *p = &x->s->c.pattern;

    for (const cc_algorithm *a = contract->algorithms; a < contract->algorithms + contract->algorithm_count;
         a++) {
        if (a->collective != p->collective || !(a->forms & CC_MEMBER(p->form)))
            continue;
        START_TRIAL(x, "with the algorithm %.48s", a->name);
        try_comm(x, cc_usual_way(x->s), x->processes, a->name);
        x->changes.trials -= x->status == CC_ERR_UNSUPPORTED || gave_way(x, a->name);
        x->status = x->status == CC_ERR_UNSUPPORTED ? CC_OK : x->status;
    }
}

static void vary_rank_order(experiment *x)
{
    static const char *const words[] = {"shuffled", [CC_REVERSED] = "reversed", [CC_ROTATED] = "rotated"};

    for (cc_comm_kind kind = CC_ROTATED + 1; kind-- > 0;) {
        if (kind == CC_WORLD)
            shuffle(x->members, x->processes, x->s->rank->settings.seed);
        else
            cc_comm_members(kind, x->processes, x->process, x->members);
        START_TRIAL(x, "with the ranks %s", words[kind]);
        try_comm(x, cc_usual_way(x->s), x->processes, x->s->c.algorithm);
    }
}

static void vary_rank_count(experiment *x)
{
    cc_way way = cc_usual_way(x->s);

    for (int size = x->processes - 1; size > 0; size = size > MOST_RANK_COUNTS ? size / 2 : size - 1) {
        if (cc_contract_of(way.pattern.collective)->sends.per_peer)
            way.pattern.count = x->s->elements / (size_t)size;
        START_TRIAL(x, "on %d rank%s", size, cc_plural((unsigned)size));
        if (way.pattern.root < size)
            try_comm(x, way, size, x->s->c.algorithm);
    }
}

/* Afterwards every process has the earliest witness, and all the marks. */
static void merge(experiment *x)
{
    cc_control *control = x->s->rank->control;
    cc_witness *all = cc_alloc((size_t)x->processes, sizeof *all), *own = &x->changes.witness;
    const size_t bytes = x->changes.elements / 8 + 1;
    unsigned char *theirs = cc_alloc(bytes, 1);

    control->exchange(control, x->s->comm.members, x->processes, own, sizeof *own, all);
    *own = (cc_witness){0};
    for (int process = 0; process < x->processes; process++) {
        const double ulps =
            own->largest_ulps > all[process].largest_ulps ? own->largest_ulps : all[process].largest_ulps;

        if (!all[process].trial)
            continue;
        *own = !own->trial || all[process].trial < own->trial ? all[process] : *own;
        own->largest_ulps = ulps;
        cc_specimen_share(x->s, process, memcpy(theirs, x->changes.changed, bytes), bytes);
        for (size_t i = 0; i < bytes; i++)
            x->changes.changed[i] |= theirs[i];
    }
    free(theirs);
    free(all);
}

/* A change counts against the factor only if the usual call still gives the baseline. */
static void check_baseline(experiment *x)
{
    const cc_way way = cc_usual_way(x->s);

    x->changes.witness.trial = 0;
    for (int call = 0; call < CONTROLS; call++) {
        START_TRIAL(x, "in a repeat");
        try_way(x, &way);
    }
    if (x->status == CC_OK && cc_rank_any(x->s->rank, &x->s->comm, x->changes.witness.trial))
        cc_json_set_text(x->s->rank->facts, "outcome", "unstable");
}

static void note_launch(const cc_specimen *s, const cc_held *baseline)
{
    cc_control *control = s->rank->control;
    uint64_t *digests = cc_alloc((size_t)s->comm.size, sizeof *digests);

    control->exchange(control, s->comm.members, s->comm.size, &s->rank->tally.digest, sizeof *digests,
                      digests);
    if (s->comm.rank == cc_specimen_reader(s)) {
        cc_note_launch(s->data.type, baseline, s->rank->facts);
        cc_json_set_integer(s->rank->facts, "reader", s->comm.rank);
        cc_json_set_integer(
            s->rank->facts, "launch_digest",
            (json_int_t)(cc_digest_bytes(digests, (size_t)s->comm.size * sizeof *digests).low >> 1));
    }
    free(digests);
}

static cc_status run_trials(cc_specimen *s, cc_study factor, const cc_held *baseline, cc_error *err)
{
    static void (*const varies[CC_FACTOR_COUNT])(experiment *) = {[CC_FACTOR_RANKS] = vary_ranks,
                                                                  [CC_FACTOR_REPEAT] = vary_repeat,
                                                                  [CC_FACTOR_COMMUNICATOR] =
                                                                      vary_communicator,
                                                                  [CC_FACTOR_ARRIVAL] = vary_arrival,
                                                                  [CC_FACTOR_POSITION] = vary_position,
                                                                  [CC_FACTOR_SIZE] = vary_size,
                                                                  [CC_FACTOR_BUCKETS] = vary_buckets,
                                                                  [CC_FACTOR_ALIGNMENT] = vary_alignment,
                                                                  [CC_FACTOR_IN_PLACE] = vary_in_place,
                                                                  [CC_FACTOR_NONBLOCKING] = vary_form,
                                                                  [CC_FACTOR_ALGORITHM] = vary_algorithm,
                                                                  [CC_FACTOR_RANK_ORDER] = vary_rank_order,
                                                                  [CC_FACTOR_RANK_COUNT] = vary_rank_count};
    experiment x = {s,
                    s->comm.rank,
                    s->comm.size,
                    cc_changes_new(s->data.type, s->elements, baseline),
                    cc_alloc((size_t)s->comm.size, sizeof(int)),
                    CC_OK,
                    err,
                    ""};

    cc_comm_members(CC_WORLD, x.processes, x.process, x.members);
    varies[factor](&x);
    if (x.status == CC_OK && !x.changes.trials && !cc_rank_any(s->rank, &s->comm, x.changes.witness.trial))
        x.status = cc_fail(err, CC_ERR_UNSUPPORTED, "the library offers nothing to vary for this factor");
    if (x.status == CC_OK) {
        merge(&x);
        cc_changes_record(&x.changes, &s->data, s->rank->facts);
    }
    if (x.status == CC_OK && x.changes.witness.trial && factor > CC_FACTOR_REPEAT &&
        factor != CC_FACTOR_ARRIVAL)
        check_baseline(&x);
    cc_changes_free(&x.changes);
    free(x.members);
    return x.status;
}

cc_status cc_vary_factor(cc_specimen *s, cc_study factor, cc_error *err)
{
    const cc_way way = cc_usual_way(s);
    cc_status status = factor > CC_FACTOR_REPEAT ? cc_specimen_settle(s, &way, err) : CC_OK;
    cc_held baseline;

    if (status == CC_OK)
        status = cc_specimen_call_whole(s, &way, &baseline, err);
    if (status != CC_OK)
        return status;
    cc_specimen_judge(s, &baseline, "in the usual call");
    if (baseline.count)
        cc_rank_note_digest(s->rank, s->comm.rank,
                            cc_digest_bytes(baseline.values, baseline.count * s->data.type->size).low);
    if (factor != CC_FACTOR_RELAUNCH)
        return run_trials(s, factor, &baseline, err);
    note_launch(s, &baseline);
    return CC_OK;
}
