/* synth/solver/solve.h - the fastest routes for a problem. Only this folder needs Clp and nauty. Local. */
#ifndef CC_SYNTH_SOLVER_SOLVE_H
#define CC_SYNTH_SOLVER_SOLVE_H

#include "synth/routing/solution.h"

#include <stdio.h>

typedef enum { CC_METHOD_TREES, CC_METHOD_FLOW } cc_method;

extern const cc_table cc_methods;

typedef struct {
    cc_method method;
    bool without_symmetry;
    double deadline;        /* as cc_now counts; or INFINITY */
    double gap;             /* at which the search may end; negative for the usual one */
    int most_rounds;        /* or 0 */
    bool wants_only_bounds; /* so it does not go on to save bytes */
    FILE *progress;         /* for a line now and then; or NULL */
} cc_solver_options;

/* Starts as {0}, and adds up over searches. */
typedef struct {
    int rounds, cuts;
    bool out_of_time;
    double shown; /* when the last line of progress was */
} cc_effort;

/* Also notes in the effort if there are none. */
double cc_time_left(const cc_solver_options *options, cc_effort *effort);

/* Prints a line, unless the last one is recent. */
void cc_show_progress(const cc_solver_options *options, cc_effort *effort, const char *format, ...)
    CC_PRINTF(3, 4);

/* Refuses a problem in which some data cannot get through. The bounds are cc_certify's. Whatever the status,
 * the caller ends with cc_solution_free. */
cc_status cc_solve(const cc_problem *p, const cc_solver_options *options, cc_solution *solution,
                   cc_bounds *bounds, cc_effort *effort, cc_error *err);

/* About the work of a round: the members of all trees that it prices, times the program's rows. Messages
 * between two ranks do not count, since their programs are sparse. */
double cc_work_of_round(const cc_symmetry *s);

/* Finds a small group that makes as few orbits as it can. Bandwidths count as equal if steps of at most a
 * factor of `tolerance` join them. The caller ends with cc_symmetry_free. */
void cc_find_symmetry(const cc_problem *p, double tolerance, cc_symmetry *symmetry);

#endif
