#include "oracles/judge/scan.h"

#include "oracles/model/hash.h"
#include "oracles/reference/sum_range.h"
#include "support/assert.h"
#include "support/memory.h"

#include <string.h>

enum { SCRATCH_BYTES = CC_KERNEL_BLOCK * CC_LARGEST_ELEMENT };

static void note_mistake(cc_scan *scan, const cc_evidence *evidence)
{
    scan->last_wrong = evidence->region->position + evidence->element;
    if (!scan->wrong++) {
        scan->first = (cc_mistake){.position = scan->last_wrong, .expected = *evidence->expected};
        memcpy(scan->first.observed, evidence->observed, scan->trial.rule.type->size);
        scan->diagnosis = scan->only_counts ? NULL : cc_diagnosis_new(&scan->trial);
    }
    if (scan->diagnosis)
        cc_diagnosis_weigh(scan->diagnosis, evidence);
    scan->cut_short = !scan->exhaustive && scan->wrong >= CC_ENOUGH_WRONG;
}

/* How many of a region's first elements go to the rules if their bound is too wide. */
static size_t searched_head(const cc_rule *rule, const cc_region *region)
{
    return rule->op && rule->type->format && cc_arithmetic_adds(rule->op->arithmetic)
               ? cc_searched_elements(rule->type->format, region->contributors.count)
               : 0;
}

static void scan_block(cc_scan *scan, cc_filter *filter, const cc_region *region, size_t first,
                       const char *results)
{
    const cc_rule *rule = &scan->trial.rule;
    const uint64_t judged_before = scan->judged;
    const bool is_searched = first < searched_head(rule, region);
    size_t unjudged = 0;
    const size_t undecided_count = cc_filter_results(filter, rule, results, is_searched, &unjudged);

    scan->unjudged += unjudged;
    scan->judged += filter->count - undecided_count - unjudged;
    for (size_t i = 0; i < undecided_count && !scan->cut_short; i++) {
        size_t element = filter->undecided[i];
        cc_expectation expected;
        cc_evidence evidence = {.region = region,
                                .element = first + element,
                                .terms = cc_filter_column(filter, element),
                                .observed = results + element * rule->type->size,
                                .observed_count = filter->count - element,
                                .expected = &expected};
        cc_ruling ruling =
            cc_rule_element_at(rule, evidence.terms, evidence.element, evidence.observed, &expected);

        if (ruling == CC_RIGHT || ruling == CC_WRONG)
            scan->judged++;
        else
            scan->unjudged++;
        if (ruling == CC_WRONG)
            note_mistake(scan, &evidence);
    }
    if (!scan->wrong)
        cc_relevance_add(&scan->relevance, filter, rule, first, results, scan->judged > judged_before);
}

/* A large buffer is out of the cache. This lets memory work on a block while the one before it is judged. */
static void prefetch(const cc_type *type, const cc_datatype *datatype, const char *items, size_t first,
                     size_t end)
{
    if (first >= end || !cc_datatype_is_dense(datatype))
        return;

    const char *block = items + cc_datatype_offset(datatype, type, first);
    for (size_t at = 0; at < (end - first) * type->size; at += CC_CACHE_LINE)
        __builtin_prefetch(block + at, 0, 2);
}

void cc_scan_region(cc_scan *scan, const cc_region *region, const void *buffer, size_t first, size_t end)
{
    const char *items = (const char *)buffer + region->offset;
    const size_t head = searched_head(&scan->trial.rule, region);
    _Alignas(CC_CACHE_LINE) char scratch[SCRATCH_BYTES];
    cc_filter filter;

    CC_ASSERT(end <= region->elements);
    if (!region->contributors.count || first >= end)
        return;
    cc_filter_init(&filter, scan->trial.inputs, region->contributors.count, end - first);
    filter.own = scan->own;
    for (size_t at = first; at < end && !scan->cut_short; at += filter.count) {
        size_t count = cc_min_size(filter.capacity, (at < head && head < end ? head : end) - at);

        if (scan->before_block)
            scan->before_block(scan, at + count);
        else
            prefetch(scan->trial.rule.type, region->datatype, items, at + count,
                     cc_min_size(at + 2 * count, end));
        cc_filter_load(&filter, region->contributors, region->first_index + at, count);
        scan_block(scan, &filter, region, at,
                   cc_datatype_read(region->datatype, scan->trial.rule.type, items, at, count, scratch));
    }
    cc_filter_free(&filter);
}

double cc_estimate_wrong(const cc_trial *trial, const cc_region *region, const void *buffer, size_t samples)
{
    const size_t stride = region->elements / samples + 1;
    double wrong = 0;

    for (size_t first = 0; first < region->elements; first += stride) {
        /* At a varying place, or a fault with a period could hide between the samples. */
        const size_t length = cc_min_size(stride, region->elements - first),
                     element = first + cc_mix(first, stride) % length;
        cc_scan sample = {.trial = *trial, .only_counts = true};

        cc_scan_region(&sample, region, buffer, element, element + 1);
        wrong += (double)(sample.wrong * length);
    }
    return wrong;
}

void cc_scan_free(cc_scan *scan)
{
    cc_diagnosis_free(scan->diagnosis);
    scan->diagnosis = NULL;
}
