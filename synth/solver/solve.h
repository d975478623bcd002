/* synth/solver/solve.h - the fastest routes for a problem. Only this folder needs Clp and nauty. Local. */
#ifndef CC_SYNTH_SOLVER_SOLVE_H
#define CC_SYNTH_SOLVER_SOLVE_H

#include "synth/solver/effort.h"

/* Refuses a problem in which some data cannot get through. The bounds are cc_certify's. Whatever the status,
 * the caller ends with cc_solution_free. */
cc_status cc_solve(const cc_problem *p, const cc_solver_options *options, cc_solution *solution,
                   cc_bounds *bounds, cc_effort *effort, cc_error *err);

/* About the work of a round: the members of all trees that it prices, times the program's rows. Messages
 * between two ranks do not count, since their programs are sparse. */
double cc_work_of_round(const cc_symmetry *s);

/* That of the nearest machine with few enough orbits to solve; false if there is none. The caller ends with
 * cc_symmetry_free. */
bool cc_find_nearest_symmetry(const cc_problem *p, cc_symmetry *symmetry);

/* Finds a small group that makes as few orbits as it can. Bandwidths count as equal if steps of at most a
 * factor of `tolerance` join them. The caller ends with cc_symmetry_free. */
void cc_find_symmetry(const cc_problem *p, double tolerance, cc_symmetry *symmetry);

#endif
