#include "harness/supervisor/explore/solve.h"

#include "harness/supervisor/explore/thresholds.h"
#include "harness/supervisor/explore/trace.h"
#include "harness/supervisor/explore/trial.h"
#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/clock.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PROBES = 8,
    RECENT_TRACES = 8,
    MOST_SECANTS = 8,
    MOST_ATTEMPTS = 3,
    LONGEST_PERIOD = 1 << 22,
    NOT_MADE = -1, /* in place of an ordering */
};

/* Positions count strides from the case's own count. */
typedef struct {
    int64_t position;
    cc_trace trace;
} probe;

typedef struct {
    cc_explorer *x;
    cc_case c;
    int64_t stride, least, most;
    uint64_t sort; /* of the case: what a solution can depend on, besides the comparison */

    probe probes[MOST_PROBES]; /* the first is the case itself; then by distance */
    size_t probe_count;
    cc_trace again; /* of the case itself, after the probes */
    probe recent[RECENT_TRACES];
    size_t recent_count;

    const cc_feedback_item *goal; /* the comparison at hand */
    bool left_moves;
    uint64_t goal_key;
} solver;

static cc_case case_at(const solver *s, int64_t position)
{
    cc_case c = s->c;

    c.pattern.count = (size_t)((int64_t)c.pattern.count + position * s->stride);
    return c;
}

static probe run_probe(const solver *s, int64_t position)
{
    const cc_case c = case_at(s, position);

    return (probe){position, cc_trace_case(s->x, &c, (size_t)s->stride)};
}

static const cc_code_observation *seen_in(const solver *s, const cc_trace *trace)
{
    return cc_in_trace(trace, s->goal, s->goal->process);
}

/* NULL if the comparison is not made there. Valid until the next call. */
static const cc_code_observation *seen_at(solver *s, int64_t position)
{
    if (position < s->least || position > s->most)
        return NULL;
    for (size_t i = 0; i < s->probe_count; i++)
        if (s->probes[i].position == position)
            return seen_in(s, &s->probes[i].trace);
    for (size_t i = 0; i < cc_min_size(s->recent_count, RECENT_TRACES); i++)
        if (s->recent[i].position == position)
            return seen_in(s, &s->recent[i].trace);

    probe *oldest = &s->recent[s->recent_count++ % RECENT_TRACES];
    cc_trace_free(&oldest->trace);
    *oldest = run_probe(s, position);
    return seen_in(s, &oldest->trace);
}

static int ordering_at(solver *s, int64_t position)
{
    const cc_code_observation *seen = seen_at(s, position);

    return seen ? seen->ordering : NOT_MADE;
}

static double difference(const cc_code_observation *seen)
{
    return seen->left - seen->right;
}

static void keep(const solver *s, int64_t position, int side, size_t stride)
{
    if (position >= s->least && position <= s->most)
        cc_try(s->x, case_at(s, position), (cc_try_options){.is_kept = true, .stride = stride, .side = side});
}

/* Returns whether it is new, and not one that every sweep crosses. */
static bool report(const solver *s, uint64_t count, uint64_t modulus, bool is_tried, uint64_t variant)
{
    if ((count < 2 && !modulus) || cc_count_attempt(s->x, cc_mix(s->goal_key, variant)))
        return false;
    return cc_add_threshold_at(s->x, s->goal,
                               (cc_found_threshold){.parameter = CC_KEY_COUNT,
                                                    .value = modulus ? count % modulus : count,
                                                    .modulus = modulus,
                                                    .c = &s->c,
                                                    .is_tried = is_tried});
}

/* Remainders */

static bool is_small_integer(double number)
{
    return fabs(number) < INT32_MAX && number == floor(number);
}

/* If the difference is a line but for multiples of some number, and stays within it: that number, or a
 * multiple. Otherwise 0. */
static int64_t modulus_of(const solver *s, int64_t slope)
{
    const double start = difference(&s->goal->seen);
    double least = start, most = start;
    int64_t modulus = 0;

    for (const probe *p = s->probes; p < s->probes + s->probe_count; p++) {
        const cc_code_observation *seen = seen_in(s, &p->trace);

        if (!seen)
            continue;
        if (!is_small_integer(difference(seen)))
            return 0;
        least = fmin(least, difference(seen));
        most = fmax(most, difference(seen));
        modulus = cc_gcd(modulus, (int64_t)(difference(seen) - start) - slope * p->position);
    }
    return (double)modulus > most - least ? modulus : 0;
}

/* The probes may all have wrapped round an even number of times, for example. */
static int64_t shortest_period(solver *s, int64_t solution, int64_t period)
{
    for (int64_t factor = 2; factor < 64 && factor < period; factor++)
        while (period % factor == 0 && ordering_at(s, solution + period / factor) == CC_EQUAL)
            period /= factor;
    return period;
}

static bool solve_remainder(solver *s, const probe *nearest)
{
    const double change = difference(seen_in(s, &nearest->trace)) - difference(&s->goal->seen);

    if (llabs(nearest->position) != 1 || !is_small_integer(change) ||
        !is_small_integer(difference(&s->goal->seen)))
        return false;

    const int64_t slope = (int64_t)change * nearest->position, modulus = modulus_of(s, slope);
    int64_t period = modulus ? modulus / cc_gcd(slope, modulus) : 0, solution = 0;
    if (!period || period > LONGEST_PERIOD)
        return false;
    while (solution < period && ((int64_t)difference(&s->goal->seen) + slope * solution) % modulus)
        solution++;
    /* An earlier condition may allow only a few counts, on either side. */
    if (solution == period ||
        (ordering_at(s, solution) != CC_EQUAL && ordering_at(s, solution -= period) != CC_EQUAL))
        return false;
    period = shortest_period(s, solution, period);

    const size_t stride = (size_t)(period * s->stride);
    if (report(s, case_at(s, solution).pattern.count, stride, true, 0)) {
        keep(s, solution - 1, -1, (size_t)s->stride);
        keep(s, solution + 1, 1, (size_t)s->stride);
    }
    /* The conditions behind this one can be solved only among the counts that meet it. */
    if (!cc_count_attempt(s->x, cc_mix(cc_mix(s->goal_key, stride), s->c.pattern.collective)))
        keep(s, solution, 0, stride);
    return true;
}

/* Thresholds */

/* The last position from `from` on, in that direction, that still has its ordering. */
static int64_t last_alike(solver *s, int64_t from, int direction)
{
    const int ordering = ordering_at(s, from);
    int64_t step = 1;

    for (; ordering_at(s, from + step * direction) == ordering; step *= 2)
        from += step * direction;
    while ((step /= 2))
        from += ordering_at(s, from + step * direction) == ordering ? step * direction : 0;
    return from;
}

/* The comparison is made at `landed`, and comes out otherwise in the direction `back`. */
static void close_in(solver *s, int64_t landed, int back, bool by_sign)
{
    int64_t near = last_alike(s, landed, back), far = near + back;

    /* Where the operands can be equal, the sides lie beyond all counts at which they are. */
    if (ordering_at(s, landed) == CC_EQUAL)
        near = last_alike(s, landed, -back) - back;
    else if (ordering_at(s, far) == CC_EQUAL)
        far = last_alike(s, far, back) + back;

    const int64_t below = near < far ? near : far, above = near < far ? far : near;
    /* One that is not made on either side went by an earlier condition, not by its own operands. */
    if ((above - below == 1 && ordering_at(s, far) == NOT_MADE) ||
        !report(s, case_at(s, below + 1).pattern.count, 0, true, by_sign))
        return;
    keep(s, below, -1, (size_t)s->stride);
    keep(s, above, 1, (size_t)s->stride);
    if (above - below > 1)
        keep(s, below + 1, 0, (size_t)s->stride);
    if (above - below > 2)
        keep(s, above - 1, 0, (size_t)s->stride);
}

/* How far the operands are from being equal; or the moving one from changing its sign. */
static double gap(const solver *s, const cc_code_observation *seen, bool by_sign)
{
    return by_sign ? (s->left_moves ? seen->left : seen->right) + 0.5 : difference(seen);
}

static bool is_on_a_line(const solver *s, double slope)
{
    size_t points = 0;

    for (const probe *p = s->probes; p < s->probes + s->probe_count; p++) {
        const cc_code_observation *seen = seen_in(s, &p->trace);

        if (seen && difference(seen) != difference(&s->goal->seen) + slope * (double)p->position)
            return false;
        points += seen != NULL;
    }
    return points > 3;
}

static void report_out_of_reach(const solver *s, double position, double slope)
{
    const double count = (double)s->c.pattern.count + position * (double)s->stride;

    if (position > 0 && count < (double)CC_LARGEST_COUNT && is_on_a_line(s, slope))
        report(s, (uint64_t)count, 0, false, 2);
}

static bool follow_secants(solver *s, const probe *nearest, bool by_sign)
{
    const double start = gap(s, &s->goal->seen, by_sign);
    double now = gap(s, seen_in(s, &nearest->trace), by_sign);
    int64_t position = nearest->position;

    if (start == 0) {
        close_in(s, 0, 1, by_sign);
        return true;
    }
    for (int secants = 0; now * start > 0; secants++) {
        const double slope = (now - start) / (double)position, zero = -start / slope;
        const double next = copysign(ceil(fabs(zero)), zero);

        if (secants == MOST_SECANTS || slope == 0 || next < (double)s->least)
            return false;
        if (next > (double)s->most) {
            if (!by_sign)
                report_out_of_reach(s, next, slope);
            return false;
        }
        position = (int64_t)next;

        const cc_code_observation *seen = seen_at(s, position);
        if (!seen)
            return false;
        now = gap(s, seen, by_sign);
    }
    close_in(s, position, position > 0 ? -1 : 1, by_sign);
    return true;
}

/* A compiler tests for a range with one unsigned comparison, whose operand is negative below it. */
static bool may_test_range(const solver *s)
{
    for (const probe *p = s->probes; p < s->probes + s->probe_count; p++) {
        const cc_code_observation *seen = seen_in(s, &p->trace);

        if (seen && seen->has_constant && seen->left > 0 && seen->right < 0)
            return true;
    }
    return false;
}

/* Choosing the comparisons */

/* The nearest probe in which the comparison's difference is another; NULL if there is none, or if it differs
 * from run to run. A loop over the elements is left out too, as its turns are no thresholds. */
static const probe *nearest_moved(const solver *s)
{
    const cc_code_observation *own = &s->goal->seen, *again = seen_in(s, &s->again);

    if (!again || difference(again) != difference(own))
        return NULL;
    for (const probe *p = s->probes; p < s->probes + s->probe_count; p++) {
        const cc_code_observation *seen = seen_in(s, &p->trace);

        if (seen && difference(seen) != difference(own))
            return own->has_constant || own->turn == CC_TRACED_TURNS || seen->executions == own->executions
                       ? p
                       : NULL;
    }
    return NULL;
}

/* A helper or a table makes one comparison with many limits, so the operand that stays is part of the key. */
static uint64_t goal_key_of(const solver *s, const cc_code_observation *moved)
{
    const cc_code_observation *own = &s->goal->seen;
    const double limit = moved->left == own->left ? own->left : moved->right == own->right ? own->right : 0;
    uint64_t bits;

    memcpy(&bits, &limit, sizeof bits);
    return cc_mix(cc_mix(s->goal->module, own->address), bits);
}

static void solve_goal(solver *s, cc_map *met)
{
    const probe *nearest = nearest_moved(s);

    if (!nearest)
        return;
    s->left_moves = seen_in(s, &nearest->trace)->left != s->goal->seen.left;
    s->goal_key = goal_key_of(s, seen_in(s, &nearest->trace));

    /* Ranks with other operands have other solutions. */
    const uint64_t key = cc_mix(cc_mix(s->goal_key, s->goal->seen.context), s->sort);
    const uint64_t own =
        s->goal->seen.turn ? 0 : (uint64_t)llround(fmod(difference(&s->goal->seen), INT32_MAX));
    const bool is_first = !cc_map_get(met, key);
    if (is_first)
        *cc_map_at(met, key) = 1 + (cc_count_attempt(s->x, key) >= MOST_ATTEMPTS);
    if (cc_map_get(met, key) > 1 || (*cc_map_at(met, cc_mix(key, own)))++ ||
        (!is_first && s->goal->seen.turn))
        return;

    bool is_solved = solve_remainder(s, nearest) || follow_secants(s, nearest, false);
    if (may_test_range(s))
        is_solved &= follow_secants(s, nearest, true);
    if (is_solved)
        *cc_map_at(&s->x->attempts, key) = MOST_ATTEMPTS;
}

static bool has_new_comparison(const solver *s)
{
    const cc_trace *trace = &s->probes[0].trace;
    bool has_new = false;

    for (const cc_feedback_item *comparison = trace->at; comparison < trace->at + trace->count; comparison++)
        has_new |=
            !cc_count_attempt(s->x, cc_mix(cc_mix(cc_place_of(comparison), comparison->seen.turn), s->sort));
    return has_new;
}

static void add_probe(solver *s, int64_t position)
{
    if (position >= s->least && position <= s->most)
        s->probes[s->probe_count++] = run_probe(s, position);
}

/* The far ones show wraps, and steps as of a division. They are primes, so as to share no factor with those.
 */
static void add_probes(solver *s)
{
    static const int64_t distances[] = {5, 61, 1021, 20011, 300007};
    const double cheap = 0.005, own_seconds = cc_usual_seconds(&s->c, cc_case_bytes(&s->c));

    add_probe(s, 1);
    add_probe(s, -1);
    for (size_t i = 0; i < CC_COUNT_OF(distances); i++) {
        const cc_case far = case_at(s, distances[i]);

        if (!i || cc_usual_seconds(&far, cc_case_bytes(&far)) < cheap + 2 * own_seconds)
            add_probe(s, distances[i] <= s->most ? distances[i] : -distances[i]);
    }
    s->again = run_probe(s, 0).trace;
}

void cc_solve_comparisons(cc_explorer *x, const cc_case *c, size_t stride, bool insists, double end)
{
    const int64_t count = (int64_t)c->pattern.count, step = (int64_t)stride;
    solver s = {x,
                *c,
                step,
                -(count / step),
                ((int64_t)cc_largest_count(&x->mutator, c) - count) / step,
                .sort = cc_mix(cc_mix(c->pattern.collective, (uint64_t)c->pattern.size),
                               cc_mix(cc_item_bytes(&c->pattern), stride))};
    const cc_trace *own = &s.probes[0].trace;
    cc_map met = {0};

    s.probes[s.probe_count++] = run_probe(&s, 0);
    cc_follow_ranks(x, c, own);
    if (own->count && (has_new_comparison(&s) || insists) && cc_has_parameter(c, CC_PARAMETER_SIZE)) {
        add_probes(&s);
        for (s.goal = own->at; s.goal < own->at + own->count && cc_now() < end; s.goal++)
            solve_goal(&s, &met);
    }
    for (size_t i = 0; i < s.probe_count; i++)
        cc_trace_free(&s.probes[i].trace);
    for (size_t i = 0; i < RECENT_TRACES; i++)
        cc_trace_free(&s.recent[i].trace);
    cc_trace_free(&s.again);
    cc_map_free(&met);
}
