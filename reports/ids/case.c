#include "reports/ids/case.h"

#include <stdlib.h>

static const cc_label comm_kinds[CC_COMM_KIND_COUNT] = {
    [CC_WORLD] = {"world", "every process, in launch order", NULL},
    [CC_REVERSED] = {"reversed", "every process, the last first", NULL},
    [CC_ROTATED] = {"rotated", "every process, starting from the second", NULL},
    [CC_SPLIT] = {"split", "the even and the odd processes, as two communicators at once", NULL},
    [CC_INTER] = {"inter", "an intercommunicator: just over half of the processes, and the others", NULL},
    [CC_INTER_SPLIT] = {"inter_split", "an intercommunicator: the even processes, and the odd ones", NULL},
    [CC_SESSION] = {"session", "every process, from an MPI session", NULL},
};

const cc_table cc_comm_kinds = CC_TABLE("communicator", comm_kinds);

static const cc_label registrations[] = {
    [CC_UNREGISTERED] = {"plain", "the library is not told of them", NULL},
    [CC_REGISTERED] = {"registered", "from ncclMemAlloc, and registered with ncclCommRegister", NULL},
    [CC_IN_WINDOW] = {"window", "from ncclMemAlloc, as symmetric windows", NULL},
};

const cc_table cc_registrations = CC_TABLE("kind of buffers", registrations);

cc_case cc_plain_case(cc_collective collective, int processes, size_t count)
{
    const bool reduces = cc_reduces(collective);

    return (cc_case){.pattern = {.collective = collective,
                                 .type = cc_type_named("f32"),
                                 .op = reduces ? cc_op_named("sum") : NULL,
                                 .datatypes = cc_datatype_pair_at(0),
                                 .count = collective == CC_BARRIER ? 0 : count,
                                 .size = processes},
                     .family = reduces ? CC_WITNESS : CC_RANDOM};
}

void cc_scenario_case_free(cc_scenario_case *s)
{
    free(s->batch_sizes.at);
    s->batch_sizes = (cc_numbers){0};
}
