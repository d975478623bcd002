#include "harness/supervisor/explore/thresholds.h"

#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* A loop over segments has one at each multiple of their size. */
enum { MOST_OF_A_LINE = 16 };

/* That the search starts by itself, on one host. */
enum { MOST_RANKS = 32 };

static bool is_of_size(const char *parameter)
{
    return strcmp(parameter, CC_KEY_COUNT) == 0;
}

bool cc_add_threshold(cc_explorer *x, cc_found_threshold t)
{
    const cc_pattern *p = &t.c->pattern;
    const uint64_t place = cc_mix(cc_key_of(t.where), cc_key_of(t.parameter)),
                   bytes = t.value * cc_item_bytes(p);
    const bool is_comparison = strcmp(t.by, "comparison") == 0;
    const uint64_t call = is_comparison ? 0 : cc_mix(p->collective, (uint64_t)p->size);

    if (cc_count_attempt(x, cc_mix(cc_mix(place, call), cc_mix(t.value, t.modulus))))
        return false;
    if (is_comparison && cc_count_attempt(x, place) >= MOST_OF_A_LINE)
        return true;

    json_t *threshold = json_pack("{ss so ss si ss sI}", CC_KEY_BY, t.by, CC_KEY_WHERE, cc_json_text(t.where),
                                  CC_KEY_COLLECTIVE, cc_contract_of(p->collective)->label.name, CC_KEY_NP,
                                  p->size, CC_KEY_PARAMETER, t.parameter, CC_KEY_VALUE, (json_int_t)t.value);
    if (is_of_size(t.parameter))
        json_object_update_new(threshold, json_pack("{ss sI}", CC_KEY_TYPE, p->type->label.name, CC_KEY_BYTES,
                                                    (json_int_t)bytes));
    if (t.modulus)
        cc_json_set_integer(threshold, CC_KEY_MODULUS, (json_int_t)t.modulus);
    json_object_set_new(threshold, CC_KEY_TRIED, json_boolean(t.is_tried));
    json_array_append_new(x->thresholds, threshold);
    return true;
}

bool cc_add_threshold_at(cc_explorer *x, const cc_feedback_item *comparison, cc_found_threshold threshold)
{
    const cc_instrumented *module = &x->runner->jobs.feedback->modules[comparison->module];
    const uint64_t address = comparison->seen.address - 1; /* the return address may be on the next line */
    int line = 0;
    const char *source = cc_source_at(module->debug_info, address, &line);
    char *where = source && line ? cc_format("%s:%d", basename(source), line)
                                 : cc_format("%s+0x%" PRIx64, basename(module->path), address);

    threshold.by = "comparison";
    threshold.where = where;

    const bool is_new = cc_add_threshold(x, threshold);
    free(where);
    return is_new;
}

static int by_place(const void *a, const void *b)
{
    static const char *const numbers[] = {CC_KEY_NP, CC_KEY_BYTES, CC_KEY_VALUE};
    const json_t *left = *(json_t *const *)a, *right = *(json_t *const *)b;
    const bool is_in_source = cc_json_is(left, CC_KEY_BY, "comparison");
    const char *key = is_in_source ? CC_KEY_WHERE : CC_KEY_COLLECTIVE;
    int order = strverscmp(cc_json_get_text(left, key), cc_json_get_text(right, key));

    for (size_t i = is_in_source; !order && i < CC_COUNT_OF(numbers); i++)
        order = (cc_json_get_integer(left, numbers[i]) > cc_json_get_integer(right, numbers[i])) -
                (cc_json_get_integer(left, numbers[i]) < cc_json_get_integer(right, numbers[i]));
    return order;
}

/* Such a threshold is found before the jobs that cross it have run. */
static bool has_run_beyond(const cc_explorer *x, const json_t *threshold)
{
    for (size_t i = 0; i < x->rank_count_count; i++)
        if (x->rank_counts[i].was_run &&
            x->rank_counts[i].processes > cc_json_get_integer(threshold, CC_KEY_VALUE))
            return true;
    return false;
}

json_t *cc_sorted_thresholds(const cc_explorer *x)
{
    json_t *sorted = json_deep_copy(x->thresholds), *threshold;
    size_t i;

    json_array_foreach (sorted, i, threshold)
        if (!is_of_size(cc_json_get_text(threshold, CC_KEY_PARAMETER)))
            json_object_set_new(threshold, CC_KEY_TRIED, json_boolean(has_run_beyond(x, threshold)));
    cc_json_sort(sorted, by_place);
    return sorted;
}

static bool may_start(const cc_explorer *x, int processes)
{
    const cc_run_config *config = x->config;
    const cc_numbers listed = x->mutator.spaces[__builtin_ctzll(x->collectives)].levels[CC_PARAMETER_NP];
    uint64_t most =
        config->launcher || config->hosts.count || config->backend->needs_devices ? 0 : MOST_RANKS;

    if (config->selection.processes.count && !config->selection.ranks_fit_machine)
        return cc_numbers_have(listed, (uint64_t)processes);
    for (size_t i = 0; i < listed.count; i++)
        most = cc_max_size(most, listed.at[i]);
    return processes > 0 && (uint64_t)processes <= most &&
           !cc_numbers_have(config->selection.without.levels[CC_PARAMETER_NP], (uint64_t)processes);
}

void cc_add_rank_count(cc_explorer *x, int processes)
{
    for (size_t i = 0; i < x->rank_count_count; i++)
        if (x->rank_counts[i].processes == processes)
            return;
    if (x->rank_count_count < CC_MOST_RANK_COUNTS && may_start(x, processes))
        x->rank_counts[x->rank_count_count++] = (cc_rank_count){.processes = processes};
}
