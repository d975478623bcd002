#include "harness/supervisor/explore/strength.h"

#include "harness/supervisor/case_list.h"
#include "harness/supervisor/explore/trial.h"
#include "scenarios/cases/sweep.h"

/* Returns whether it came to the end. */
static bool run_sweep(cc_explorer *x, cc_collective collective, int strength)
{
    cc_run_config config = *x->config;
    cc_case_list list;
    cc_case_list_reader reader = {.case_list = &list};
    cc_scenario_case s;
    cc_error unlisted;

    config.reruns = NULL;
    config.selection.scenarios = CC_MEMBER(CC_MATCHED);
    config.selection.collectives = CC_MEMBER(collective);
    config.selection.strength = (uint64_t)strength;

    const bool is_listed = cc_case_list_make_by(&list, &config, &x->runner->capabilities, &x->runner->defects,
                                                x->exploration.end, &unlisted) == CC_OK;
    for (const char *id; is_listed && !cc_is_over(x) && (id = cc_case_list_next(&reader));) {
        if (cc_read_case(id, &s, &unlisted) != CC_OK)
            continue;
        cc_try_as_it_is(x, &s, (cc_try_options){.is_listed = true});
        cc_scenario_case_free(&s);
    }
    cc_case_list_reader_free(&reader);
    cc_case_list_free(&list);
    return is_listed && !cc_is_over(x);
}

void cc_raise_strength(cc_explorer *x)
{
    for (int strength = cc_strength_of(&x->config->selection) + 1; strength <= CC_MOST_STRENGTH; strength++) {
        cc_set raised = 0;

        for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT && !cc_is_over(x); collective++)
            if (x->collectives & CC_MEMBER(collective) && run_sweep(x, collective, strength))
                raised |= CC_MEMBER(collective);
        if (raised) {
            x->strength = strength;
            x->raised = raised;
        }
        if (raised != x->collectives)
            return;
    }
}
