#include "harness/backends/mpi/algorithms.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void list_choices(const cc_mpi_tuner *tuner, cc_collective collective, bool blocking,
                         cc_backend_contract *contract)
{
    char *variable = tuner->algorithm_variable(collective, blocking);
    cc_choice choices[CC_MOST_CHOICES];
    const int count = tuner->choices(variable, choices);

    for (int i = 0; i < count && contract->algorithm_count < CC_MOST_ALGORITHMS; i++) {
        if (choices[i].value == 0 || (tuner->cannot_force && tuner->cannot_force(choices[i].name)))
            continue;

        cc_algorithm *algorithm = &contract->algorithms[contract->algorithm_count++];
        char *segment = tuner->segment_variable(collective, blocking, choices[i].name);

        *algorithm = (cc_algorithm){
            "", collective, blocking ? CC_MEMBER(CC_BLOCKING) : contract->forms & ~CC_MEMBER(CC_BLOCKING),
            segment && cc_tunable_exists(segment)};
        memcpy(algorithm->name, choices[i].name, sizeof algorithm->name);
        free(segment);
    }
    free(variable);
}

cc_status cc_mpi_list_algorithms(const cc_mpi_tuner *tuner, cc_backend_contract *contract, cc_error *err)
{
    int threads;

    if (MPI_T_init_thread(MPI_THREAD_SINGLE, &threads) != MPI_SUCCESS)
        return cc_fail(err, CC_ERR_SYSTEM, "the library's MPI_T interface did not start");
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++) {
        list_choices(tuner, collective, true, contract);
        list_choices(tuner, collective, false, contract);
    }
    return tuner->check(err);
}

/* Sets the variables, and leaves their old values in `values`. */
static bool swap_values(const cc_mpi_tuner *tuner, const cc_forcing *forcing, cc_mpi_forced *values)
{
    const bool blocking = forcing->form == CC_BLOCKING;
    char *algorithm = tuner->algorithm_variable(forcing->collective, blocking);
    char *segment =
        forcing->segment ? tuner->segment_variable(forcing->collective, blocking, forcing->name) : NULL;
    const cc_mpi_forced old = {cc_tunable_number(algorithm, 0), segment ? cc_tunable_number(segment, 0) : 0};
    const bool set =
        tuner->set(algorithm, values->algorithm) && (!segment || tuner->set(segment, values->segment));

    *values = old;
    free(algorithm);
    free(segment);
    return set;
}

cc_status cc_mpi_force(const cc_mpi_tuner *tuner, const cc_forcing *forcing, cc_mpi_forced *before,
                       cc_error *err)
{
    char *variable = tuner->algorithm_variable(forcing->collective, forcing->form == CC_BLOCKING);
    cc_choice choices[CC_MOST_CHOICES];
    const int count = tuner->choices(variable, choices);
    cc_status status = CC_OK;

    *before = (cc_mpi_forced){0, (int)forcing->segment};
    for (int i = 0; i < count; i++)
        if (strcmp(choices[i].name, forcing->name) == 0)
            before->algorithm = choices[i].value;
    if (!before->algorithm || !swap_values(tuner, forcing, before))
        status = cc_fail(err, CC_ERR_SYSTEM, "the library refused to set %s to %s", variable, forcing->name);
    free(variable);
    return status;
}

void cc_mpi_unforce(const cc_mpi_tuner *tuner, const cc_forcing *forcing, const cc_mpi_forced *before)
{
    cc_mpi_forced values = *before;

    swap_values(tuner, forcing, &values);
}
