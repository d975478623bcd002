#include "scenarios/scenario.h"

#include "oracles/judge/digest.h"
#include "scenarios/audit/audit.h"
#include "scenarios/bandwidth/bandwidth.h"
#include "scenarios/cases/sweep.h"
#include "scenarios/completion/completion.h"
#include "scenarios/faults/faults.h"
#include "scenarios/matched/matched.h"
#include "scenarios/membership/membership.h"
#include "scenarios/mismatch/mismatch.h"
#include "scenarios/training/training.h"
#include "support/memory.h"

#include <stdlib.h>

// clang-format off
static const cc_scenario scenarios[] = {
    [CC_MATCHED] = {
        {{"matched", "every rank makes the same, legal call; the result must be right", NULL},
         .takes_usage = true},
        cc_sweep_cases, NULL, cc_matched_inspect, cc_matched_run, cc_matched_conclude,
        .shrinking = CC_SHRINKS_PARAMETERS},
    [CC_MISMATCH] = {
        {{"mismatch", "one rank's call differs; the guard must say how, before data moves", NULL},
         &cc_deviations, .with_actor = CC_EVERYTHING, .takes_unguarded = true},
        cc_mismatch_cases, cc_mismatch_flaw, cc_mismatch_inspect, cc_mismatch_run,
        .shrinking = CC_SHRINKS_PARAMETERS},
    [CC_COMPLETION] = {
        {{"completion", "when a result is valid, and what finishing says about other ranks", NULL},
         &cc_completion_situations, .with_actor = CC_EVERYTHING},
        cc_completion_cases, cc_completion_flaw, cc_completion_inspect, cc_completion_run,
        .shrinking = CC_SHRINKS_PARAMETERS},
    [CC_TRAINING] = {
        {{"training", "gradient averaging against the global objective; the cost of small types", NULL},
         &cc_training_situations, .with_batch_sizes = CC_MEMBER(CC_OWN_BATCHES), .fixed_count = CC_GRADIENT_LENGTH},
        cc_training_cases, cc_training_flaw, cc_training_inspect, cc_training_run,
        .shrinking = CC_SHRINKS_PARAMETERS},
    [CC_MEMBERSHIP] = {
        {{"membership", "members change only through a new communicator, never by omission", NULL},
         &cc_membership_situations, .with_actor = ~CC_OMISSIONS, .with_absent = CC_OMISSIONS},
        cc_membership_cases, cc_membership_flaw, cc_membership_inspect, cc_membership_run,
        .shrinking = CC_SHRINKS_PARAMETERS},
    [CC_FAULTS] = {
        {{"faults", "ranks die, stall or send bad data; the survivors must recover rightly", NULL},
         &cc_fault_situations, .has_faults = true},
        cc_faults_cases, cc_faults_flaw, cc_faults_inspect, cc_faults_run,
        .shrinking = CC_SHRINKS_BY_STEPS, .simplify = cc_faults_simplify},
    [CC_AUDIT] = {
        {{"audit", "what changes the bits; see 'collcheck audit'. It is not part of 'all'", NULL},
         .situations = &cc_studies},
        cc_audit_cases, cc_audit_flaw, cc_audit_inspect, cc_audit_run, cc_audit_conclude,
        .shrinking = CC_NEVER_SHRINKS, .only_when_named = true},
    [CC_BANDWIDTH] = {
        {.label = {"bandwidth", "measures checked calls of up to 1 GiB. It is not part of 'all'", NULL}},
        cc_bandwidth_cases, cc_bandwidth_flaw, cc_bandwidth_inspect, cc_bandwidth_run,
        .shrinking = CC_NEVER_SHRINKS, .only_when_named = true},
};
// clang-format on

const cc_table cc_scenarios = CC_TABLE("scenario", scenarios);

const cc_scenario *cc_scenario_at(size_t index)
{
    CC_ASSERT(index < CC_COUNT_OF(scenarios));
    return &scenarios[index];
}

const char *cc_flaw_of(const cc_scenario_case *s)
{
    const cc_scenario *scenario = cc_scenario_at(s->scenario);
    /* Where the id names no op, the scenario can say better what is wrong with the type. */
    const char *flaw = scenario->syntax.fixed_count ? NULL : cc_case_flaw(&s->c);

    if (!flaw && s->scenario != CC_MATCHED && cc_is_neighbourhood(s->c.pattern.collective))
        return "only the matched scenario has neighbourhood collectives";
    if (!flaw && s->scenario != CC_MATCHED && !(CC_PLAIN_COMMS & CC_MEMBER(s->c.comm)))
        return "only the matched scenario has that communicator";
    return flaw || !scenario->flaw ? flaw : scenario->flaw(s);
}

cc_status cc_read_case(const char *id, cc_scenario_case *s, cc_error *err)
{
    const cc_status status = cc_id_read(&cc_scenarios, id, s, err);

    if (status != CC_OK)
        return status;

    const char *flaw = cc_flaw_of(s);
    if (flaw) {
        cc_scenario_case_free(s);
        return cc_fail(err, CC_ERR_INPUT, "%s", flaw);
    }

    /* A forced algorithm gets the inputs of its unforced twin, so that their results can be compared. */
    char *twin = cc_unforced_id(id);
    s->data_set = cc_key_of(twin);
    free(twin);
    return CC_OK;
}

char *cc_id_of(const cc_scenario_case *s)
{
    return cc_id_write(&cc_scenarios, s);
}

void cc_inspect_case(const cc_scenario_case *s, const cc_settings *settings,
                     const cc_capabilities *capabilities, cc_requirements *requirements, cc_facts *record)
{
    const cc_scenario *scenario = cc_scenario_at(s->scenario);
    const cc_id_syntax *syntax = &scenario->syntax;

    if (record && syntax->situations)
        cc_fact_text(record, CC_KEY_SITUATION,
                     cc_table_label(syntax->situations, (size_t)s->situation)->name);
    if (record && syntax->with_actor & CC_MEMBER(s->situation))
        cc_fact_integer(record, CC_KEY_ACTOR, s->actor);
    if (record)
        cc_case_traits(&s->c, record);
    scenario->inspect(s, settings, capabilities, requirements, record);
}
