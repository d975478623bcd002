#include "harness/cli/setters.h"

#include "harness/supervisor/config/suite.h"
#include "reports/record/factors.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_REPEATS = 1000000000, MOST_TRIALS = 1000000, MOST_PLANS = 1000000, MOST_SHARDS = 10000 };

/* A sign of life comes every 20 ms. */
#define LEAST_PATIENCE 0.2
#define MOST_PATIENCE 1000.0

/* The 000 of 10,000 would otherwise pass for another number of the list. */
static cc_status parse_item(const char *text, uint64_t least, uint64_t most, uint64_t *value, cc_error *err)
{
    if (*text == '0' && isdigit((unsigned char)text[1]))
        return cc_fail(err, CC_ERR_INPUT,
                       "'%s' starts with 0; commas part the items of a list, so write 10000 for 10,000",
                       text);
    return cc_parse_whole(text, least, most, value, err);
}

static cc_status add_distinct(cc_numbers *numbers, const char *text, uint64_t least, uint64_t most,
                              cc_error *err)
{
    uint64_t value = 0;
    const cc_status status = parse_item(text, least, most, &value, err);

    if (status == CC_OK)
        cc_numbers_add(numbers, value);
    return status;
}

/* For a list with a number for each rank, which may therefore repeat. */
static cc_status add_next(cc_numbers *numbers, const char *text, uint64_t most, cc_error *err)
{
    numbers->at = cc_reserve(numbers->at, &numbers->capacity, numbers->count + 1, sizeof *numbers->at);
    return parse_item(text, 0, most, &numbers->at[numbers->count++], err);
}

static cc_status set_positive(uint32_t *number, const char *text, uint32_t most, cc_error *err)
{
    uint64_t value = 0;
    const cc_status status = cc_parse_whole(text, 1, most, &value, err);

    *number = (uint32_t)value;
    return status;
}

cc_status cc_add_np(void *numbers, const char *value, cc_error *err)
{
    const char *dash = *value ? strchr(value + 1, '-') : NULL;

    return dash ? cc_numbers_add_rank_range(numbers, value, dash, err)
                : add_distinct(numbers, value, 1, CC_MOST_PROCESSES, err);
}

cc_status cc_add_count(void *numbers, const char *value, cc_error *err)
{
    return add_distinct(numbers, value, 0, CC_LARGEST_COUNT, err);
}

cc_status cc_add_absent(void *numbers, const char *value, cc_error *err)
{
    return add_distinct(numbers, value, 0, CC_MOST_PROCESSES, err);
}

cc_status cc_add_batch_size(void *numbers, const char *value, cc_error *err)
{
    return add_next(numbers, value, CC_LARGEST_BATCH, err);
}

cc_status cc_add_device_index(void *numbers, const char *value, cc_error *err)
{
    return add_next(numbers, value, CC_MOST_PROCESSES, err);
}

cc_status cc_add_scenario(void *set, const char *value, cc_error *err)
{
    if (!cc_same_name(value, "all"))
        return cc_add_row(set, &cc_scenarios, value, err);
    for (size_t i = 0; i < cc_scenarios.count; i++)
        if (!cc_scenario_at(i)->only_when_named)
            *(cc_set *)set |= CC_MEMBER(i);
    return CC_OK;
}

cc_status cc_add_collective(void *target, const char *value, cc_error *err)
{
    cc_run_config *config = target;
    const char *name = cc_without_mpi_prefix(value);
    const int blocking =
        tolower((unsigned char)*name) == 'i' ? cc_table_index(&cc_collectives, name + 1) : -1;

    if (blocking >= 0)
        return cc_fail(err, CC_ERR_INPUT, "for %s, choose %s and add --form nonblocking", value,
                       cc_contract_of((cc_collective)blocking)->label.name);
    free(config->script.collective);
    config->script.collective = cc_copy_string(strrchr(value, '.') ? strrchr(value, '.') + 1 : value);
    return cc_add_row(&config->selection.collectives, &cc_collectives, value, err);
}

cc_status cc_set_wire_type(void *set, const char *value, cc_error *err)
{
    int index = 0;
    const cc_status status = cc_table_find(&cc_types, value, &index, err);

    *(cc_set *)set = CC_MEMBER(index);
    if (status == CC_OK &&
        (cc_type_at((size_t)index)->group != CC_FLOAT || cc_type_at((size_t)index)->size > sizeof(double)))
        return cc_fail(err, CC_ERR_INPUT,
                       "%s is no float of up to 64 bits; for a quantised sum, give --wire-error", value);
    return status;
}

cc_status cc_set_wire_error(void *target, const char *value, cc_error *err)
{
    char *end;
    const double number = strtod(value, &end), share = *end == '%' ? number / 100 : number;

    *(double *)target = share;
    return end > value && !end[*end == '%'] && share > 0 && share < 1
               ? CC_OK
               : cc_fail(err, CC_ERR_INPUT, "'%s' is no share above 0 and below 1, such as 0.01 or 1%%",
                         value);
}

cc_status cc_add_type(void *set, const char *value, cc_error *err)
{
    return cc_add_row(set, &cc_types, value, err);
}

cc_status cc_add_op(void *set, const char *value, cc_error *err)
{
    return cc_add_row(set, &cc_ops, value, err);
}

cc_status cc_add_form(void *set, const char *value, cc_error *err)
{
    return cc_add_row(set, &cc_forms, value, err);
}

cc_status cc_add_idiom(void *set, const char *value, cc_error *err)
{
    return cc_add_row(set, &cc_idioms, value, err);
}

cc_status cc_add_comm(void *set, const char *value, cc_error *err)
{
    return cc_add_row(set, &cc_comm_kinds, value, err);
}

cc_status cc_add_process_topology(void *set, const char *value, cc_error *err)
{
    return cc_add_row(set, &cc_process_topologies, value, err);
}

cc_status cc_add_family(void *set, const char *value, cc_error *err)
{
    return cc_add_row(set, &cc_families, value, err);
}

cc_status cc_add_study(void *set, const char *value, cc_error *err)
{
    return cc_add_row(set, &cc_studies, value, err);
}

cc_status cc_add_exclusions(void *exclusions, const char *value, cc_error *err)
{
    return cc_exclusions_parse(exclusions, value, err);
}

cc_status cc_add_word(void *array, const char *value, cc_error *err)
{
    json_t **words = array;

    (void)err;
    if (!*words)
        *words = json_array();
    cc_json_add_once(*words, json_string_nocheck(value));
    return CC_OK;
}

cc_status cc_add_to_list(void *text, const char *value, cc_error *err)
{
    char **list = text, *longer = *list ? cc_format("%s,%s", *list, value) : cc_copy_string(value);

    (void)err;
    free(*list);
    *list = longer;
    return CC_OK;
}

cc_status cc_set_seconds_or_zero(void *seconds, const char *value, cc_error *err)
{
    *(double *)seconds = 0;
    return strcmp(value, "0") == 0 ? CC_OK : cc_parse_seconds(value, seconds, err);
}

cc_status cc_set_mode(void *target, const char *value, cc_error *err)
{
    cc_run_config *config = target;
    int index = 0;
    const cc_status status = cc_table_find(&cc_modes, value, &index, err);

    if (status == CC_OK)
        config->settings.mode = (cc_mode)index;
    return status;
}

cc_status cc_set_recovery(void *target, const char *value, cc_error *err)
{
    cc_run_config *config = target;
    int index = 0;
    const cc_status status = cc_table_find(&cc_recoveries, value, &index, err);

    if (status == CC_OK)
        config->settings.recovery = (cc_recovery)index;
    return status;
}

cc_status cc_set_repeat(void *target, const char *value, cc_error *err)
{
    cc_settings *settings = &((cc_run_config *)target)->settings;

    settings->repeat_is_named = true;
    return set_positive(&settings->repeat, value, MOST_REPEATS, err);
}

cc_status cc_set_trials(void *target, const char *value, cc_error *err)
{
    return set_positive(&((cc_run_config *)target)->settings.trials, value, MOST_TRIALS, err);
}

cc_status cc_set_seed(void *target, const char *value, cc_error *err)
{
    return cc_parse_whole(value, 0, INT64_MAX, &((cc_run_config *)target)->settings.seed, err);
}

cc_status cc_set_strength(void *config, const char *value, cc_error *err)
{
    return cc_parse_whole(value, 1, CC_MOST_STRENGTH, &((cc_run_config *)config)->selection.strength, err);
}

cc_status cc_set_largest(void *config, const char *value, cc_error *err)
{
    return cc_parse_whole(value, 1024, CC_LARGEST_COUNT, &((cc_run_config *)config)->selection.largest, err);
}

cc_status cc_set_campaign(void *target, const char *value, cc_error *err)
{
    return cc_parse_whole(value, 1, MOST_PLANS, &((cc_run_config *)target)->selection.campaign, err);
}

cc_status cc_set_patience(void *target, const char *value, cc_error *err)
{
    double *patience = &((cc_run_config *)target)->settings.patience;
    const cc_status status = cc_parse_seconds(value, patience, err);

    if (status == CC_OK && (*patience < LEAST_PATIENCE || *patience > MOST_PATIENCE))
        return cc_fail(err, CC_ERR_INPUT, "%s is not between %g and %g seconds", value, LEAST_PATIENCE,
                       MOST_PATIENCE);
    return status;
}

cc_status cc_add_required(void *target, const char *value, cc_error *err)
{
    cc_run_config *config = target;
    const int factor = cc_table_index(&cc_factors, value);

    if (!config->names_required) /* the first name replaces the default */
        config->settings.required = 0;
    config->names_required = true;
    if (factor >= 0)
        config->named_factors |= CC_MEMBER(factor);
    return cc_same_name(value, "none") ? CC_OK
                                       : cc_add_row(&config->settings.required, &cc_factors, value, err);
}

cc_status cc_add_faults(void *target, const char *value, cc_error *err)
{
    cc_run_config *config = target;
    char *copy = cc_copy_string(value), *rest = copy;
    cc_status status = CC_OK;

    /* Which processes a host has is known only once all options are. */
    for (const char *fault; status == CC_OK && (fault = strsep(&rest, "+"));)
        status = strcasestr(fault, "host=") ? cc_add_word(&config->host_faults, fault, err)
                                            : cc_faults_parse(&config->selection.injected, fault, err);
    free(copy);
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "%.200s", value);
}

cc_status cc_add_variable(void *target, const char *value, cc_error *err)
{
    cc_run_config *config = target;
    const size_t length = strspn(value, CC_ALPHANUMERIC "_");

    /* The rest may be a secret. */
    if (!length || value[length] != '=' || isdigit((unsigned char)*value))
        return cc_fail(err, CC_ERR_INPUT, "'%.*s%s' is not NAME=VALUE", (int)length, value,
                       value[length] ? "..." : "");
    json_array_append_new(config->environment, json_string_nocheck(value));
    return CC_OK;
}

static cc_status add_case(void *target, const char *id, cc_error *err)
{
    cc_run_config *config = target;
    cc_scenario_case s;
    const cc_status status = cc_read_case(id, &s, err);

    if (status != CC_OK)
        return cc_fail_at(err, status, "%.200s", id);
    cc_scenario_case_free(&s);
    json_array_append_new(config->case_ids, cc_json_text(id));
    return CC_OK;
}

cc_status cc_add_cases(void *target, const char *value, cc_error *err)
{
    return *value == '@' ? cc_read_list(value + 1, add_case, target, err) : add_case(target, value, err);
}

cc_status cc_set_shard(void *target, const char *value, cc_error *err)
{
    cc_suite *suite = target;
    char *copy = cc_copy_string(value), *total = copy;
    const char *number = strsep(&total, "/");
    const bool valid = total && cc_parse_whole(total, 1, MOST_SHARDS, &suite->shards, err) == CC_OK &&
                       cc_parse_whole(number, 1, suite->shards, &suite->shard, err) == CC_OK;

    free(copy);
    return valid
               ? CC_OK
               : cc_fail(err, CC_ERR_INPUT, "'%s' is not K/N, as in 2/4, with K from 1 to N and N at most %d",
                         value, MOST_SHARDS);
}

cc_status cc_set_hosts(void *target, const char *value, cc_error *err)
{
    return cc_hosts_parse(&((cc_run_config *)target)->hosts, value, err);
}

cc_status cc_set_hostfile(void *target, const char *value, cc_error *err)
{
    return cc_hosts_read(&((cc_run_config *)target)->hosts, value, err);
}
