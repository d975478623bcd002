#include "harness/backends/mpi/algorithms.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void list_choices(const cc_algorithm_control *algorithm_control, cc_collective collective,
                         bool blocking, cc_capabilities *capabilities)
{
    char *variable = algorithm_control->algorithm_variable(collective, blocking);
    cc_choice choices[CC_MOST_CHOICES];
    const int count = algorithm_control->choices(variable, choices);

    for (int i = 0; i < count && capabilities->algorithm_count < CC_MOST_ALGORITHMS; i++) {
        if (choices[i].value == 0 ||
            (algorithm_control->cannot_force && algorithm_control->cannot_force(collective, choices[i].name)))
            continue;

        cc_algorithm *algorithm = &capabilities->algorithms[capabilities->algorithm_count++];
        char *segment = algorithm_control->segment_variable(collective, blocking, choices[i].name);

        *algorithm = (cc_algorithm){
            "", collective, blocking ? CC_MEMBER(CC_BLOCKING) : capabilities->forms & ~CC_MEMBER(CC_BLOCKING),
            segment && cc_tunable_exists(segment)};
        memcpy(algorithm->name, choices[i].name, sizeof algorithm->name);
        free(segment);
    }
    free(variable);
}

cc_status cc_mpi_list_algorithms(const cc_algorithm_control *algorithm_control, cc_capabilities *capabilities,
                                 cc_error *err)
{
    int threads;

    if (MPI_T_init_thread(MPI_THREAD_SINGLE, &threads) != MPI_SUCCESS)
        return cc_fail(err, CC_ERR_SYSTEM, "the library's MPI_T interface did not start");
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++) {
        list_choices(algorithm_control, collective, true, capabilities);
        list_choices(algorithm_control, collective, false, capabilities);
    }
    return algorithm_control->check(err);
}

/* Sets the variables, and leaves their old values in `values`. */
static bool swap_values(const cc_algorithm_control *algorithm_control, const cc_forced_algorithm *forced,
                        cc_mpi_forced *values)
{
    const bool blocking = forced->form == CC_BLOCKING;
    char *algorithm = algorithm_control->algorithm_variable(forced->collective, blocking);
    char *segment = forced->segment
                        ? algorithm_control->segment_variable(forced->collective, blocking, forced->name)
                        : NULL;
    const cc_mpi_forced old = {cc_tunable_number(algorithm, 0), segment ? cc_tunable_number(segment, 0) : 0};
    const bool set = algorithm_control->set(algorithm, values->algorithm) &&
                     (!segment || algorithm_control->set(segment, values->segment));

    *values = old;
    free(algorithm);
    free(segment);
    return set;
}

cc_status cc_mpi_force(const cc_algorithm_control *algorithm_control, const cc_forced_algorithm *forced,
                       cc_mpi_forced *before, cc_error *err)
{
    char *variable = algorithm_control->algorithm_variable(forced->collective, forced->form == CC_BLOCKING);
    cc_choice choices[CC_MOST_CHOICES];
    const int count = algorithm_control->choices(variable, choices);
    cc_status status = CC_OK;

    *before = (cc_mpi_forced){0, (int)forced->segment};
    for (int i = 0; i < count; i++)
        if (strcmp(choices[i].name, forced->name) == 0)
            before->algorithm = choices[i].value;
    if (!before->algorithm || !swap_values(algorithm_control, forced, before))
        status = cc_fail(err, CC_ERR_SYSTEM, "the library refused to set %s to %s", variable, forced->name);
    free(variable);
    return status;
}

void cc_mpi_unforce(const cc_algorithm_control *algorithm_control, const cc_forced_algorithm *forced,
                    const cc_mpi_forced *before)
{
    cc_mpi_forced values = *before;

    swap_values(algorithm_control, forced, &values);
}
