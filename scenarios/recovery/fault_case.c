#include "scenarios/recovery/fault_case.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

const char *cc_fault_case_call_flaw(const cc_case *c)
{
    const cc_pattern *p = &c->pattern;

    if (p->collective == CC_BARRIER || !p->count)
        return "the call must move some data";
    if (p->form == CC_PERSISTENT)
        return "the call must be blocking or nonblocking";
    if (c->comm != CC_WORLD || c->algorithm[0] || cc_has_derived_types(p))
        return "the call takes no communicator, algorithm or derived type";
    if (!cc_op_applies(cc_op_named("sum"), p->type))
        return "the type must be one that can be summed";
    if (p->op && (p->op->arithmetic != CC_SUM || c->family != CC_WITNESS))
        return "a reduction must be a sum of witnesses, which has one right result";
    return NULL;
}

cc_recovery cc_fault_case_route(const cc_fault_case *fault_case, const cc_settings *settings,
                                const cc_capabilities *capabilities)
{
    static const cc_recovery best_first[] = {CC_RECOVER_ULFM, CC_RECOVER_SURVIVORS, CC_RECOVER_RELAUNCH};
    cc_set routes = capabilities->recoveries | CC_MEMBER(CC_RECOVER_RELAUNCH);

    /* Nothing would get the survivors out of the call. */
    if (fault_case->c.pattern.form == CC_BLOCKING && !fault_case->omission)
        routes &= ~CC_MEMBER(CC_RECOVER_SURVIVORS);
    if (settings->recovery != CC_BEST_RECOVERY)
        routes &= CC_MEMBER(settings->recovery);
    for (size_t i = 0; i < CC_COUNT_OF(best_first); i++)
        if (routes & CC_MEMBER(best_first[i]))
            return best_first[i];
    return CC_BEST_RECOVERY;
}

int cc_fault_case_processes(const cc_fault_case *fault_case)
{
    return fault_case->c.pattern.size + (fault_case->replace ? cc_faults_toll(&fault_case->faults) : 0);
}

cc_view cc_view_read(const cc_fault_case *fault_case, const json_t *view)
{
    const json_t *members = json_object_get(view, CC_KEY_MEMBERS);
    cc_view read = {
        {{cc_json_to_ints(members), (int)json_array_size(members)}, cc_fault_case_processes(fault_case)},
        fault_case->c};

    read.c.pattern.size = read.roster.members.count;
    read.c.pattern.root = (int)cc_json_get_integer(view, CC_KEY_ROOT);
    return read;
}

void cc_view_free(cc_view *view)
{
    free(view->roster.members.at);
    *view = (cc_view){0};
}
