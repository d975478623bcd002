#include "harness/supervisor/explore/switch_points.h"

#include "harness/supervisor/explore/thresholds.h"
#include "harness/supervisor/explore/trial.h"
#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "scenarios/audit/audit.h"
#include "scenarios/cases/rungs.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum { SMALL_BYTES = 256 << 10 };

typedef struct {
    cc_explorer *x;
    cc_case c;
    size_t least, most; /* counts */
} survey;

static bool keep(const survey *s, size_t count, int side)
{
    cc_case c = s->c;

    c.pattern.count = count;
    return cc_try(s->x, c, (cc_try_options){.is_kept = true, .side = side});
}

/* `count` is the first with the new behaviour. */
static void add_point(const survey *s, const char *by, const char *where, size_t count)
{
    if (count < 2 ||
        !cc_add_threshold(s->x, (cc_found_threshold){by, where, CC_KEY_COUNT, count, 0, &s->c, true}))
        return;
    keep(s, count - 1, -1);
    keep(s, count, 1);
}

/* The algorithm that is seen */

typedef struct {
    size_t count;
    char algorithm[2 * CC_NAME_SIZE]; /* "" if none was seen */
} algorithm_sample;

static algorithm_sample look_at(const survey *s, size_t count)
{
    algorithm_sample seen = {count, ""};
    json_t *record = NULL;
    cc_case c = s->c;

    c.pattern.count = count;
    cc_try(s->x, c, (cc_try_options){.runs_again = true, .record = &record});
    snprintf(seen.algorithm, sizeof seen.algorithm, "%s%s%s", cc_json_get_text(record, CC_KEY_ALGORITHM_SEEN),
             json_object_get(record, CC_KEY_PROTOCOL_SEEN) ? " " : "",
             cc_json_get_text(record, CC_KEY_PROTOCOL_SEEN));
    json_decref(record);
    return seen;
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the range each time
static void bisect(const survey *s, const algorithm_sample *low, const algorithm_sample *high)
{
    if (!*low->algorithm || !*high->algorithm || strcmp(low->algorithm, high->algorithm) == 0)
        return;
    if (high->count - low->count > 1) {
        const algorithm_sample middle = look_at(s, (low->count + high->count) / 2);

        bisect(s, low, &middle);
        bisect(s, &middle, high);
        return;
    }

    char *change = cc_format("%s to %s", low->algorithm, high->algorithm);
    add_point(s, "algorithm", change, high->count);
    free(change);
}

static void survey_algorithms(const survey *s)
{
    /* Most libraries never tell. */
    if (!*look_at(s, cc_min_size(s->most, SMALL_BYTES / cc_rung_item_bytes(&s->c.pattern))).algorithm)
        return;
    for (algorithm_sample low = look_at(s, s->least); low.count < s->most;) {
        const algorithm_sample high = look_at(s, cc_min_size(2 * low.count, s->most));

        bisect(s, &low, &high);
        low = high;
    }
}

/* The order of additions, by the audit's study of it */

static void survey_orders(const survey *s)
{
    const size_t ranks = (size_t)s->c.pattern.size, work_on_three_ranks = 27;
    cc_scenario_case study = {CC_STUDY_SWITCHES, .c = s->c, .scenario = CC_AUDIT};
    json_t *record = NULL, *order;
    size_t i;

    /* Its work grows with the ranks and with their pairs. */
    study.c.pattern.count = s->least > 1 ? s->most * work_on_three_ranks / (ranks * ranks * ranks) : s->most;
    study.c.family = CC_RANDOM;
    if (ranks < 3 || study.c.pattern.count <= s->least || cc_flaw_of(&study))
        return;
    cc_try_as_it_is(s->x, &study, (cc_try_options){.record = &record});
    json_array_foreach (json_object_get(record, CC_KEY_SWITCHES), i, order)
        add_point(s, "order", "the order of additions",
                  (size_t)cc_json_get_integer(order, CC_KEY_FROM_COUNT));
    json_decref(record);
}

/* The library's variables */

/* The collective with the longest name that the variable's has; -1 if it is about all. */
static int collective_in(const char *variable)
{
    size_t longest = 0;
    int found = -1;

    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++) {
        const char *name = cc_contract_of(collective)->label.name;

        if (strlen(name) > longest && strcasestr(variable, name)) {
            longest = strlen(name);
            found = (int)collective;
        }
    }
    return found;
}

/* A variable for allgather often serves allgatherv too. */
static bool is_about(const char *variable, cc_collective collective)
{
    const int named = collective_in(variable);

    return named < 0 || cc_starts_with(cc_contract_of(collective)->label.name,
                                       cc_contract_of((cc_collective)named)->label.name);
}

/* The library does not say whether its bytes are those of a block, of all blocks, or of a rank's share. */
static void try_variable(const survey *s, const char *name, size_t bytes)
{
    const size_t ranks = (size_t)s->c.pattern.size, block = bytes / cc_item_bytes(&s->c.pattern);
    const size_t counts[] = {block, block / ranks, block * ranks};

    for (size_t i = 0; i < CC_COUNT_OF(counts); i++) {
        const uint64_t key = cc_mix(cc_mix(s->c.pattern.collective, bytes), i);

        if (counts[i] < s->least || counts[i] >= s->most || cc_count_attempt(s->x, key))
            continue;

        const bool ran_below = keep(s, counts[i] - 1, -1), ran_above = keep(s, counts[i] + 1, 1);
        keep(s, counts[i], 0);
        if (!i)
            cc_add_threshold(s->x, (cc_found_threshold){"variable", name, CC_KEY_COUNT, block, 0, &s->c,
                                                        ran_below && ran_above});
    }
}

static void survey_variables(const survey *s)
{
    const char *name;
    json_t *bytes;

    json_object_foreach (s->x->variables, name, bytes)
        if (is_about(name, s->c.pattern.collective) && json_integer_value(bytes) > 0)
            try_variable(s, name, (size_t)json_integer_value(bytes));
}

void cc_survey_switch_points(cc_explorer *x, cc_rank_count *ranks)
{
    const bool is_large = ranks->surveys >= CC_COLLECTIVE_COUNT;
    const cc_collective collective = ranks->surveys++ % CC_COLLECTIVE_COUNT;
    survey s = {.x = x};

    if (!(x->collectives & CC_MEMBER(collective)) || x->config->selection.counts.count ||
        !cc_plainest_case(&x->mutator, collective, ranks->processes, &s.c) ||
        !cc_has_parameter(&s.c, CC_PARAMETER_SIZE))
        return;

    const size_t largest = cc_largest_count(&x->mutator, &s.c),
                 small = cc_min_size(largest, SMALL_BYTES / cc_rung_item_bytes(&s.c.pattern));
    s.least = is_large ? small : 1;
    s.most = is_large ? largest : small;
    if (!s.least || s.least >= s.most)
        return;
    survey_algorithms(&s);
    survey_orders(&s);
    survey_variables(&s);
}
