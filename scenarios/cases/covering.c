#include "scenarios/cases/covering.h"

#include "oracles/model/hash.h"
#include "scenarios/cases/requirements.h"
#include "support/memory.h"

#include <stdlib.h>

typedef struct {
    cc_combinations *combinations;
    const cc_sweep_space *space;
    cc_plan *plan;
    float *scores[CC_PARAMETER_COUNT];
    uint64_t key;  /* of the case that is being chosen, for ties and for its count */
    cc_set hiding; /* among its given values */
    double worth;  /* of one more combination, in seconds: that of a plain case of its size */
} builder;

static double block_bytes(const cc_sweep_space *space, const cc_draft *draft)
{
    const uint64_t level = space->levels[CC_PARAMETER_SIZE].at[draft->at[CC_PARAMETER_SIZE]];

    return space->selection->counts.count ? (double)level * (double)cc_item_bytes(&draft->c.pattern)
                                          : cc_usual_bytes((cc_size_class)level);
}

/* Adds to each level the combinations that it would cover for the first time. */
static void add_gains(const builder *b, const cc_draft *draft, cc_set decided, cc_parameter_row parameter,
                      float *scores)
{
    const cc_set needed = CC_MEMBER(parameter) | b->hiding;
    const size_t levels = b->space->levels[parameter].count;

    for (size_t i = 0; i < b->combinations->count; i++) {
        const cc_crossing *crossing = &b->combinations->at[i];
        int axis = 0;

        if (needed & ~crossing->parameters || crossing->parameters & ~(decided | CC_MEMBER(parameter)))
            continue;
        while (crossing->axes[axis].parameter != parameter)
            axis++;

        const size_t stride = crossing->axes[axis].stride;
        const size_t first = cc_combination_of(crossing, draft) - draft->at[parameter] * stride;
        for (size_t level = 0; level < levels; level++)
            scores[level] += (float)!cc_is_covered(crossing, first + level * stride);
    }
}

static const float *score(void *context, const cc_draft *draft, cc_set decided, cc_parameter_row parameter)
{
    /* A tie goes to the plainest level more often than to another, and neither outweighs a combination. */
    const float most_for_plainest = 0.6F, most_for_others = 0.4F;
    const builder *b = context;
    const uint64_t key = cc_mix(b->key, parameter);
    float *scores = b->scores[parameter];
    cc_draft tried = *draft;

    for (uint32_t index = 0; index < b->space->levels[parameter].count; index++) {
        scores[index] =
            (float)(cc_mix(key, index) >> 48) / 65536 * (index ? most_for_others : most_for_plainest);
        if (parameter == CC_PARAMETER_ROOT || parameter == CC_PARAMETER_COMM)
            continue;
        cc_draft_set(b->space, &tried, parameter, index);
        scores[index] -= (float)(cc_usual_seconds(&tried.c, block_bytes(b->space, &tried)) / b->worth);
    }
    add_gains(b, draft, decided, parameter, scores);
    return scores;
}

/* Within its class, a slow case takes one of the smaller counts. */
static size_t affordable_count(const cc_case *c, cc_count_range counts, uint64_t key)
{
    const double most_seconds = 2e-3, item = (double)cc_item_bytes(&c->pattern);

    while (counts.most - counts.least > counts.least / 8 &&
           cc_usual_seconds(c, item * (double)counts.most) > most_seconds)
        counts.most = (counts.least + counts.most) / 2;
    return cc_draw_count(counts, key);
}

static cc_set take_count(const builder *b, cc_draft *draft, cc_count_range counts, size_t count)
{
    const cc_case_sink *sink = b->plan->sink;

    for (draft->c.pattern.count = count;
         cc_excludes_level(&b->space->selection->without, &draft->c, CC_PARAMETER_SIZE);)
        draft->c.pattern.count =
            draft->c.pattern.count < counts.most ? draft->c.pattern.count + 1 : counts.least;
    return b->plan->avoids ? sink->rules_out(sink->context, &draft->c) : 0;
}

/* A defect may rule out only a part of a size class, so the ends of that are tried too. */
static cc_set finish(void *context, cc_draft *draft)
{
    const builder *b = context;
    const cc_count_range counts = cc_draft_counts(b->space, draft);
    const size_t tries[] = {affordable_count(&draft->c, counts, b->key), counts.least, counts.most};
    cc_set at_fault = 0;

    for (size_t i = 0; i < CC_COUNT_OF(tries); i++) {
        const cc_set conflict = take_count(b, draft, counts, tries[i]);

        if (!(conflict & CC_MEMBER(CC_PARAMETER_SIZE)))
            return conflict;
        at_fault |= conflict;
    }
    return at_fault;
}

static void cover_combination(builder *b, const cc_crossing *crossing, size_t combination, cc_set spread,
                              cc_draft draft)
{
    enum { PLAIN_RANKS = 2 };
    cc_search search = {b->space, crossing->parameters, 0, score, b->plan->avoids ? finish : NULL, b};

    cc_take_combination(b->space, crossing, combination, &draft);
    b->key = cc_mix(cc_mix(cc_mix(b->space->collective, crossing->parameters), combination),
                    b->plan->key + b->plan->count);

    /* Scores cost more than the search does, so they wait until there is known to be a case. */
    cc_draft any = draft;
    if (!cc_search_case(&search, &any))
        return;

    const cc_case plain = cc_plain_case(b->space->collective, PLAIN_RANKS, 0);
    b->worth = cc_usual_seconds(&plain, block_bytes(b->space, &draft));
    b->hiding = cc_hiding_parameters(b->space, &any, crossing->parameters) & crossing->parameters;
    search.scored = spread;
    search.finish = finish;
    if (!cc_search_case(&search, &draft))
        draft = any;
    cc_plan_add(b->plan, &draft.c);
}

/* The largest crossing needs the most cases, and those can cover the others on the way. Many ranks are dear,
 * so a case gets them only if it must, and their crossings go sooner. */
static size_t weight_of(const cc_crossing *crossing)
{
    return crossing->count * (crossing->parameters & CC_MEMBER(CC_PARAMETER_NP) ? 2 : 1);
}

static int largest_first(const void *a, const void *b)
{
    const cc_crossing *left = a, *right = b;

    if (weight_of(left) != weight_of(right))
        return weight_of(left) > weight_of(right) ? -1 : 1;
    return (left->parameters > right->parameters) - (left->parameters < right->parameters);
}

void cc_cover_the_rest(cc_combinations *combinations, cc_set spread, cc_plan *plan)
{
    const cc_draft first = cc_first_draft(combinations->space);
    builder b = {.combinations = combinations, .space = combinations->space, .plan = plan};

    if (combinations->is_too_large) {
        plan->sink->is_full = true;
        return;
    }
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        b.scores[parameter] = cc_alloc(b.space->levels[parameter].count, sizeof(float));
    qsort(combinations->at, combinations->count, sizeof *combinations->at, largest_first);
    for (const cc_crossing *crossing = combinations->at; crossing < combinations->at + combinations->count;
         crossing++)
        for (size_t combination = 0; combination < crossing->count && !plan->sink->is_full; combination++)
            if (!cc_is_covered(crossing, combination))
                cover_combination(&b, crossing, combination, spread, first);
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        free(b.scores[parameter]);
}
