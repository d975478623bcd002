/* The cases of the training scenario. averaging.c and model.c run them. */
#include "scenarios/training/training.h"

#include "scenarios/cases/base_cases.h"
#include "support/memory.h"

static const cc_label situations[] = {
    [CC_EQUAL_BATCHES] = {"equal_batches", "every rank has as many examples", NULL},
    [CC_UNEQUAL_BATCHES] = {"unequal_batches", "the ranks have different numbers of examples", NULL},
    [CC_PADDED_BATCHES] = {"padded_batches", "batches of one size, the last filled up with padding", NULL},
    [CC_MASKED_TOKENS] = {"masked_tokens", "equal batches of masked sequences; the mean is over valid tokens",
                          NULL},
    [CC_MASKED_EXAMPLES] = {"masked_examples", "the same batches; the mean is over examples", NULL},
    [CC_EMPTY_RANK] = {"empty_rank", "one rank has no example", NULL},
    [CC_EQUAL_ACCUMULATION] = {"equal_accumulation", "gradients accumulated over equal micro-batches", NULL},
    [CC_UNEQUAL_ACCUMULATION] = {"unequal_accumulation",
                                 "the ranks have equal totals, in unequal micro-batches", NULL},
    [CC_OWN_BATCHES] = {"own_batches", "the counts of --batch-sizes", NULL},
    [CC_TRAINED_MODEL] = {"trained_model", "logistic regression, with gradients sent in a given type", NULL},
};

const cc_table cc_training_situations = CC_TABLE("situation", situations);

static bool takes_type(cc_training_situation situation, const cc_type *type)
{
    return type->group == CC_FLOAT && type->size <= sizeof(double) &&
           (situation == CC_TRAINED_MODEL || type->size >= sizeof(float));
}

static cc_scenario_case case_of(cc_training_situation situation, uint64_t processes, const cc_type *type)
{
    cc_scenario_case s = {(int)situation,
                          .c = cc_plain_case(CC_ALLREDUCE, (int)processes, CC_GRADIENT_LENGTH)};

    s.c.pattern.type = type;
    return s;
}

static bool is_wanted(const cc_selection *selection, cc_training_situation situation, const cc_type *type)
{
    if (!takes_type(situation, type))
        return false;
    if (selection->types)
        return selection->types & CC_MEMBER(cc_type_index(type));
    return !type->is_fortran &&
           (situation == CC_TRAINED_MODEL ? type->size <= sizeof(float) : type->size == sizeof(float));
}

void cc_training_cases(const cc_selection *selection, const cc_capabilities *capabilities, cc_case_sink *sink)
{
    (void)capabilities;
    /* In f64, so that even a slight bias stands clear of rounding. */
    if (selection->batch_sizes.count) {
        cc_scenario_case own = case_of(CC_OWN_BATCHES, selection->batch_sizes.count, cc_type_named("f64"));

        own.batch_sizes = selection->batch_sizes;
        cc_offer(sink, own);
        return;
    }
    if ((selection->collectives && !(selection->collectives & CC_MEMBER(CC_ALLREDUCE))) ||
        (selection->ops && !(selection->ops & cc_op_set("sum"))))
        return;
    for (size_t i = 0; i < cc_max_size(selection->processes.count, 1); i++) {
        const uint64_t processes =
            selection->processes.count ? selection->processes.at[i] : CC_USUAL_PROCESSES;

        for (cc_training_situation situation = 0; situation < CC_COUNT_OF(situations); situation++)
            for (size_t type = cc_types.count; type-- > 0;)
                if (situation != CC_OWN_BATCHES && (processes > 1 || situation != CC_EMPTY_RANK) &&
                    is_wanted(selection, situation, cc_type_at(type)))
                    cc_offer(sink, case_of(situation, processes, cc_type_at(type)));
    }
}

static const char *batches_flaw(const cc_scenario_case *s)
{
    if (s->batch_sizes.count != (size_t)s->c.pattern.size)
        return "there must be one size for each rank";
    for (size_t i = 0; i < s->batch_sizes.count; i++)
        if (s->batch_sizes.at[i])
            return NULL;
    return "every batch is empty, so there is no mean";
}

const char *cc_training_flaw(const cc_scenario_case *s)
{
    if (!takes_type((cc_training_situation)s->situation, s->c.pattern.type))
        return "the situation does not take that type";
    if (s->situation == CC_EMPTY_RANK && s->c.pattern.size < 2)
        return "the situation needs two ranks";
    return s->situation == CC_OWN_BATCHES ? batches_flaw(s) : NULL;
}

void cc_training_inspect(const cc_scenario_case *s, const cc_settings *settings,
                         const cc_capabilities *capabilities, cc_requirements *requirements, cc_facts *record)
{
    (void)settings;
    cc_case_requirements(&s->c, s->situation == CC_TRAINED_MODEL ? CC_TRAINING_STEPS : 3, capabilities,
                         requirements);
    /* Its inputs are gradients that it computes. */
    if (record)
        cc_fact_withdraw(record, CC_KEY_INPUTS);
}

cc_status cc_training_run(cc_rank *rank, const cc_scenario_case *s, cc_error *err)
{
    /* Not the case's data set: every type must train on the same data. */
    cc_trainer trainer = {rank, NULL, s->c.pattern.type, rank->settings.seed};
    const cc_status status = cc_rank_comm(rank, &s->c, &trainer.comm, err);

    if (status != CC_OK)
        return status;
    if (s->situation == CC_TRAINED_MODEL)
        return cc_train_model(&trainer, err);
    return cc_check_averaging(&trainer, (cc_training_situation)s->situation, s->batch_sizes.at, err);
}
