#include "scenarios/cases/selection.h"

cc_set cc_named_levels(const cc_selection *selection, cc_parameter_row parameter)
{
    switch (parameter) {
    case CC_PARAMETER_COLLECTIVE:
        return selection->collectives;
    case CC_PARAMETER_IDIOM:
        return selection->idioms;
    case CC_PARAMETER_FORM:
        return selection->forms;
    case CC_PARAMETER_COMM:
        return selection->comms;
    case CC_PARAMETER_TOPOLOGY:
        return selection->topologies;
    case CC_PARAMETER_OP:
        return selection->ops;
    case CC_PARAMETER_TYPE:
        return selection->types;
    case CC_PARAMETER_FAMILY:
        return selection->families;
    default:
        return 0;
    }
}

bool cc_has_named_level(const cc_selection *selection, const cc_case *c, cc_parameter_row parameter)
{
    const cc_set named = cc_named_levels(selection, parameter);

    /* Data that is only moved has no choice of inputs, but it is random. */
    if (named && parameter == CC_PARAMETER_FAMILY)
        return named & CC_MEMBER(c->family);
    return !named ||
           (cc_has_parameter(c, parameter) && named & CC_MEMBER(cc_level_of(&cc_whole_space, c, parameter)));
}

bool cc_selects_algorithm(const cc_selection *selection, const char *name)
{
    for (size_t i = 0; i < json_array_size(selection->algorithms); i++) {
        const char *asked = json_string_value(json_array_get(selection->algorithms, i));

        if (cc_same_name(asked, "all") || cc_same_name(asked, name))
            return true;
    }
    return false;
}

void cc_offer(cc_case_sink *sink, cc_scenario_case s)
{
    s.scenario = sink->scenario;
    sink->is_full = sink->is_full || !sink->take(sink->context, &s);
}
