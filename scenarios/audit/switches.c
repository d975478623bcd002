/* The switches study: at which counts does the order of additions change? */
#include "scenarios/audit/survey.h"

#include "scenarios/cases/rungs.h"
#include "support/memory.h"

enum { MOST_SWITCHES = 16, LARGEST_SETTLING_COUNT = 1 << 20 };

/* Two counts have one order if they have the same trees, wherever those lie. */
typedef struct {
    size_t count;
    uint64_t key;
    cc_survey found;
} order_at_count;

/* Whatever the status, the caller frees the survey. */
static cc_status survey_at(cc_baseline *s, size_t count, order_at_count *at, cc_error *err)
{
    const cc_survey *found = &at->found;

    *at = (order_at_count){.count = count};

    const cc_status status = cc_take_survey(s, count, &at->found, err);
    at->key = found->kind;
    for (size_t i = 0; found->kind == CC_TREES && i < found->tree_count; i++)
        at->key += cc_digest_bytes(found->trees[i].codes, found->trees[i].length * sizeof(int)).low;
    if (status != CC_OK)
        return status;
    cc_baseline_share(s, cc_baseline_reader(s), &at->key, sizeof at->key);
    cc_baseline_share(s, cc_baseline_reader(s), &at->found.joins, sizeof at->found.joins);
    return status;
}

static bool is_power_of_two(size_t count)
{
    return !(count & (count - 1));
}

/* Most thresholds are powers of two, so those and their neighbours are tried before the middle. */
static size_t count_between(size_t low, size_t high)
{
    size_t power = 1;

    while (power <= low)
        power *= 2;
    if (power < high)
        return power;
    if (is_power_of_two(high))
        return high - 1;
    return is_power_of_two(low) ? low + 1 : (low + high) / 2;
}

/* Moves `high` down to a count just above one that has the order of `low`. */
static cc_status bisect(cc_baseline *s, order_at_count low, order_at_count *high, cc_error *err)
{
    cc_status status = CC_OK;

    while (status == CC_OK && high->count - low.count > 1) {
        order_at_count middle;

        status = survey_at(s, count_between(low.count, high->count), &middle, err);
        if (middle.key == low.key) {
            low.count = middle.count;
            cc_survey_free(&middle.found);
        } else {
            cc_survey_free(&high->found);
            *high = middle;
        }
    }
    return status;
}

/* The next rung of the ladder that ends at the call's count. Below its lowest, steps are no wider. */
static size_t count_above(const cc_pattern *p, size_t low)
{
    size_t rungs[CC_MOST_RUNGS];
    size_t rung = cc_write_rungs(p, p->count * cc_rung_item_bytes(p), rungs) - 1;

    while (rung && rungs[rung] <= low)
        rung--;
    return cc_min_size(cc_min_size(rungs[rung], p->count), cc_max_size(low + 1, low + low / 2));
}

static void state_switches(const order_at_count *starts, size_t orders, cc_facts *list)
{
    for (const order_at_count *start = starts; start < starts + orders; start++) {
        cc_facts *order = cc_fact_group(list, NULL);

        cc_describe_survey(&start->found, order);
        if (start->found.kind == CC_TREES && start->found.tree_count)
            cc_state_tree(start->found.trees, order);
        cc_fact_integer(order, CC_KEY_FROM_COUNT, (int64_t)start->count);
    }
}

cc_status cc_study_switches(cc_baseline *s, cc_error *err)
{
    cc_variant variant = cc_usual_variant(s);
    order_at_count low = {0}, starts[MOST_SWITCHES];
    size_t orders = 0;

    variant.pattern.count = cc_min_size(variant.pattern.count, LARGEST_SETTLING_COUNT);

    cc_status status = cc_baseline_settle(s, &variant, err);
    while (status == CC_OK && low.count < s->c.pattern.count && orders < MOST_SWITCHES) {
        const size_t count = count_above(&s->c.pattern, low.count);
        bool is_same = false;
        order_at_count high;

        /* Most rungs have the order of the one before, and confirming that takes fewer calls. */
        if (orders && starts[orders - 1].found.joins.are_known)
            status = cc_confirm_joins(s, count, &starts[orders - 1].found.joins, &is_same, err);
        if (status != CC_OK || is_same) {
            low.count = count;
            continue;
        }
        status = survey_at(s, count, &high, err);
        if (status == CC_OK && low.count && high.key != low.key)
            status = bisect(s, low, &high, err);
        if (!low.count || high.key != low.key)
            starts[orders++] = high;
        else
            cc_survey_free(&high.found);
        low = (order_at_count){.count = high.count, .key = high.key};
    }
    if (status == CC_OK && s->comm.rank == cc_baseline_reader(s)) {
        state_switches(starts, orders, cc_fact_list(s->rank->facts, CC_KEY_SWITCHES));
        cc_fact_integer(s->rank->facts, CC_KEY_SEARCHED_TO_COUNT, (int64_t)low.count);
    }
    while (orders)
        cc_survey_free(&starts[--orders].found);
    return status;
}
