/* harness/backends/mpi/algorithms.h - listing, forcing and confirming a library's algorithms. Local. */
#ifndef CC_HARNESS_BACKENDS_MPI_ALGORITHMS_H
#define CC_HARNESS_BACKENDS_MPI_ALGORITHMS_H

#include "harness/backends/mpi/tunables.h"

/* How one library does it. */
typedef struct {
    /* Before MPI_Init: sets what forcing needs, where the user has not set it. */
    void (*prepare)(void);

    /* After MPI_Init: refuses settings under which a forced algorithm would not run. */
    cc_status (*check)(cc_error *err);

    /* The names of the control variables; the caller frees them. The second is NULL for an algorithm without
     * segments. */
    char *(*algorithm_variable)(cc_collective collective, bool blocking);
    char *(*segment_variable)(cc_collective collective, bool blocking, const char *algorithm);

    /* An algorithm variable's named values, of which 0 leaves the choice to the library. Returns how many. */
    int (*choices)(const char *variable, cc_choice choices[CC_MOST_CHOICES]);

    /* NULL, or: must this one be left out, since forcing it would not test it? */
    bool (*cannot_force)(cc_collective collective, const char *algorithm);

    /* Sets a variable. False if the library refused. */
    bool (*set)(const char *name, int value);

    /* A blocking call's variables are read when its communicator is made, not when it is called. */
    bool binds_to_comm;

    /* They bracket a forced call; `watch` may be NULL. `seen` gives the algorithm that really ran, or NULL if
     * that is unknown. */
    void (*watch)(const cc_forced_algorithm *forced);
    const char *(*seen)(const cc_forced_algorithm *forced);

    /* Does this error say only that the forced algorithm cannot take the call? */
    bool (*declines)(int error_class, const char *message);
} cc_algorithm_control;

extern const cc_algorithm_control cc_open_mpi_algorithms, cc_mpich_algorithms;

/* After MPI_Init. Fills in the capabilities' algorithms. */
cc_status cc_mpi_list_algorithms(const cc_algorithm_control *algorithm_control, cc_capabilities *capabilities,
                                 cc_error *err);

/* What the variables held before. */
typedef struct {
    int algorithm, segment;
} cc_mpi_forced;

cc_status cc_mpi_force(const cc_algorithm_control *algorithm_control, const cc_forced_algorithm *forced,
                       cc_mpi_forced *before, cc_error *err);
void cc_mpi_unforce(const cc_algorithm_control *algorithm_control, const cc_forced_algorithm *forced,
                    const cc_mpi_forced *before);

#endif
