#include "harness/supervisor/settle/settle.h"

#include "harness/supervisor/settle/steps.h"
#include "reports/record/factors.h"
#include "support/assert.h"
#include "support/memory.h"

#include <stdlib.h>

typedef struct {
    const char *option;
    cc_scenario_row scenario;
    bool given;
} owned_option;

/* An option that belongs to one scenario chooses it, unless the user has chosen. */
static cc_status settle_scenarios(cc_selection *selection, bool has_host_faults, cc_error *err)
{
    const bool audits = selection->scenarios & CC_MEMBER(CC_AUDIT) || selection->studies;
    const bool measures = selection->scenarios & CC_MEMBER(CC_BANDWIDTH);
    const owned_option owned[] = {{"--algorithm",
                                   audits     ? CC_AUDIT
                                   : measures ? CC_BANDWIDTH
                                              : CC_MATCHED,
                                   selection->algorithms != NULL},
                                  {"--inputs", audits ? CC_AUDIT : CC_MATCHED, selection->families != 0},
                                  {"--only", CC_AUDIT, selection->studies != 0},
                                  {"--unguarded", CC_MISMATCH, selection->unguarded},
                                  {"--batch-sizes", CC_TRAINING, selection->batch_sizes.count > 0},
                                  {"--absent", CC_MEMBERSHIP, selection->absent.count > 0},
                                  {"--inject", CC_FAULTS, selection->injected.count > 0 || has_host_faults},
                                  {"--campaign", CC_FAULTS, selection->campaign > 0},
                                  {"--replace", CC_FAULTS, selection->replace}};
    const owned_option *first = NULL; /* that is given */
    const cc_set chosen = selection->scenarios;
    const cc_numbers *processes = &selection->processes;

    for (size_t i = 0; i < CC_COUNT_OF(owned); i++) {
        if (owned[i].given && chosen && !(chosen & CC_MEMBER(owned[i].scenario)))
            return cc_fail(err, CC_ERR_INPUT, "%s needs --scenario %s", owned[i].option,
                           cc_scenario_at(owned[i].scenario)->syntax.label.name);
        /* The one would not apply to the other's cases, though the command reads as if it did. */
        if (owned[i].given && !chosen && first && first->scenario != owned[i].scenario)
            return cc_fail(
                err, CC_ERR_INPUT,
                "%s and %s belong to different scenarios; to run each by itself, add --scenario %s,%s",
                first->option, owned[i].option, cc_scenario_at(first->scenario)->syntax.label.name,
                cc_scenario_at(owned[i].scenario)->syntax.label.name);
        first = first || !owned[i].given ? first : &owned[i];
        selection->scenarios |= owned[i].given ? CC_MEMBER(owned[i].scenario) : 0;
    }
    if (!selection->scenarios)
        selection->scenarios = CC_MEMBER(CC_MATCHED);
    if (selection->batch_sizes.count && selection->types)
        return cc_fail(err, CC_ERR_INPUT,
                       "--batch-sizes works in f64, so that a slight bias shows, and takes no --type");
    if (selection->batch_sizes.count && processes->count &&
        (processes->count > 1 || processes->at[0] != selection->batch_sizes.count))
        return cc_fail(err, CC_ERR_INPUT,
                       "--batch-sizes has one size for each of %zu ranks, and --np says otherwise",
                       selection->batch_sizes.count);
    return CC_OK;
}

static cc_status settle_audit(cc_run_config *config, cc_error *err)
{
    cc_selection *selection = &config->selection;
    const cc_set required = config->settings.required;

    if (selection->scenarios != CC_MEMBER(CC_AUDIT))
        return CC_OK;
    for (size_t i = 0; !(selection->types & (selection->types - 1)) && i < cc_types.count; i++)
        if (selection->types & CC_MEMBER(i) && cc_type_at(i)->group != CC_FLOAT)
            return cc_fail(err, CC_ERR_INPUT, "an audit is of real floats, and %s is none",
                           cc_type_at(i)->label.name);
    /* What is required must be tried. */
    if (selection->studies && config->names_required)
        selection->studies |=
            required | (required & CC_MEMBER(CC_FACTOR_REPEAT) ? CC_MEMBER(CC_FACTOR_ARRIVAL) : 0);
    return CC_OK;
}

cc_status cc_settle_config(cc_run_config *config, cc_error *err)
{
    CC_ASSERT(!config->manifests);

    cc_status status = cc_load_manifests(&config->manifests, err);
    if (status == CC_OK)
        status = cc_settle_backend(config, err);
    if (status == CC_OK)
        status = settle_scenarios(&config->selection, config->host_faults, err);
    if (status == CC_OK)
        status = cc_settle_build(config, err);
    if (status == CC_OK)
        status = cc_settle_subject(config, err);
    if (status == CC_OK)
        status = cc_settle_interpreter(config, err);
    if (status == CC_OK)
        status = cc_settle_data(config, err);
    if (status == CC_OK)
        status = cc_settle_hosts(config, err);
    if (status == CC_OK)
        status = cc_settle_host_faults(config, err);
    /* The hosts have had their say in the number of ranks. */
    if (config->only_asks) {
        cc_hosts_free(&config->hosts);
        free(config->control_address);
        config->control_address = NULL;
    }
    return status == CC_OK ? settle_audit(config, err) : status;
}
