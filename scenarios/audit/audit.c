#include "scenarios/audit/audit.h"

#include "oracles/reference/tree_recovery.h"
#include "reports/record/audit_facts.h"
#include "reports/record/findings.h"
#include "reports/summary/audit.h"
#include "scenarios/audit/launches.h"

enum { LAUNCHES = 3 };

/* In calls of the case's own size. */
static double work_of(cc_study study, const cc_case *c, const cc_settings *settings)
{
    const double pairs = (double)cc_pair_number(0, c->pattern.size);

    switch (study) {
    case CC_FACTOR_REPEAT:
    case CC_FACTOR_ARRIVAL:
        return 10 + settings->trials / 2.0;
    case CC_STUDY_ORDER:
        return 20 + pairs / 2;
    case CC_STUDY_SWITCHES:
        return 20 + 6 * pairs;
    case CC_FACTOR_BATCH:
        return 30 + 10 * (double)cc_most_rows(c);
    default:
        return 30;
    }
}

static const char *nothing_to_vary(cc_study study, const cc_capabilities *capabilities)
{
    if (study == CC_FACTOR_ALGORITHM && !capabilities->can_force)
        return "there is no other algorithm that can be forced";
    if (capabilities->only_size &&
        (study == CC_FACTOR_RANK_COUNT ||
         (study == CC_FACTOR_RANK_ORDER && capabilities->collectives & CC_MEMBER(CC_REDUCE))))
        return "the schedule is for one rank count and root";
    return NULL;
}

void cc_audit_inspect(const cc_scenario_case *s, const cc_settings *settings,
                      const cc_capabilities *capabilities, cc_requirements *requirements, cc_facts *record)
{
    const cc_study study = (cc_study)s->situation;

    (void)record;
    cc_case_requirements(&s->c, work_of(study, &s->c, settings), capabilities, requirements);
    requirements->memory *= study == CC_FACTOR_BATCH ? 1 + (double)cc_most_rows(&s->c) : 2;
    /* A library may count a process's calls, and not a communicator's. */
    requirements->launches = study == CC_FACTOR_RELAUNCH ? LAUNCHES : study == CC_FACTOR_REPEAT;
    requirements->forces = study == CC_FACTOR_ALGORITHM;
    if (!requirements->unsupported.length && cc_studies_an_average(study, &s->c))
        cc_text_add(&requirements->unsupported, "%s is studied only for a sum, and this call is an average",
                    cc_table_label(&cc_studies, study)->name);
    if (capabilities && !requirements->unsupported.length && nothing_to_vary(study, capabilities))
        cc_text_add(&requirements->unsupported, "%s", nothing_to_vary(study, capabilities));
    if (capabilities && !requirements->unsupported.length && cc_saturates(capabilities, &s->c.pattern) &&
        s->c.family == CC_SPECIAL)
        cc_text_add(&requirements->unsupported,
                    "the library's fp8 saturates, which an audit would take for rounding");
}

/* No two repeats have the same timing, so they cannot be relied on if arrival order matters. */
static bool is_required(cc_study factor, const cc_settings *settings)
{
    return settings->required &
           (CC_MEMBER(factor) | (factor == CC_FACTOR_ARRIVAL ? CC_MEMBER(CC_FACTOR_REPEAT) : 0));
}

void cc_audit_conclude(const cc_scenario_case *s, const cc_settings *settings,
                       const cc_capabilities *capabilities, const cc_case_ending *ending, cc_facts *record)
{
    cc_text message = {0}, witness = {0};
    const cc_study study = (cc_study)s->situation;

    if (capabilities->emulated_types & CC_MEMBER(cc_type_index(s->c.pattern.type)))
        cc_fact_flag(record, CC_KEY_EMULATED_BY_USER_OP, true);
    if (!cc_is_factor(study))
        return;
    if (study == CC_FACTOR_RELAUNCH)
        cc_compare_launches(&s->c, record);
    cc_fact_flag(record, CC_KEY_REQUIRED, is_required(study, settings));

    const cc_bits bits = cc_bits_of(record);
    if (ending->failure || (bits != CC_BITS_CHANGED && bits != CC_BITS_UNSTABLE) ||
        !is_required(study, settings))
        return;
    cc_text_add(&message, "the bits change %s %s", bits == CC_BITS_UNSTABLE ? "even without" : "with",
                cc_table_label(&cc_studies, study)->help);
    cc_describe_witness(record, &witness);
    if (witness.length)
        cc_text_add(&message, ": %s", witness.bytes);

    const cc_kind kind = study == CC_FACTOR_RANKS ? CC_KIND_RANKS_DIFFER : CC_KIND_NOT_REPEATABLE;
    cc_fail_after_all(record, cc_finding_new(kind, -1, "%s", message.bytes));
    cc_text_free(&message);
    cc_text_free(&witness);
}

static cc_status run_study(cc_baseline *s, cc_study study, cc_error *err)
{
    switch (study) {
    case CC_STUDY_ORDER:
        return cc_study_order(s, err);
    case CC_STUDY_SWITCHES:
        return cc_study_switches(s, err);
    case CC_STUDY_ACCURACY:
        return cc_study_accuracy(s, err);
    case CC_STUDY_NANS:
        return cc_study_nans(s, err);
    default:
        return cc_vary_factor(s, study, err);
    }
}

cc_status cc_audit_run(cc_rank *rank, const cc_scenario_case *audit, cc_error *err)
{
    const cc_study study = (cc_study)audit->situation;
    cc_baseline s;
    cc_status status = cc_baseline_open(&s, rank, &audit->c, err);

    s.row_length = study == CC_FACTOR_BATCH ? audit->c.pattern.count : 0;
    if (status == CC_OK)
        status = run_study(&s, study, err);
    if (status == CC_OK && study != CC_STUDY_ACCURACY)
        status = cc_baseline_prove_reduction(&s, err);
    if (s.seen.executor)
        cc_rank_note_executor(rank, s.seen.executor);
    cc_baseline_close(&s);
    return status;
}
