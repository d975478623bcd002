/* synth/solver/lp.h - a linear program to minimise, over variables that are not negative, through Clp. Local.
 */
#ifndef CC_SYNTH_SOLVER_LP_H
#define CC_SYNTH_SOLVER_LP_H

#include <float.h>
#include <stdbool.h>

#define CC_UNBOUNDED DBL_MAX

typedef struct cc_lp cc_lp;

/* The caller ends with cc_lp_free. */
cc_lp *cc_lp_new(void);
void cc_lp_free(cc_lp *lp);

/* These return the new one's number. */
int cc_lp_row(cc_lp *lp, double least, double most);
int cc_lp_column(cc_lp *lp, double cost);

/* Once for a row and column, of which one must be new since the last solve. */
void cc_lp_set(cc_lp *lp, int row, int column, double value);

/* For a column that has been through a solve. */
void cc_lp_change(cc_lp *lp, int column, double cost, double most);

/* Goes on from the last basis. False if it found no optimum in that much wall time, which may be INFINITY. */
bool cc_lp_solve(cc_lp *lp, double seconds);

/* Valid until the next solve. */
const double *cc_lp_values(const cc_lp *lp);
const double *cc_lp_duals(const cc_lp *lp);

#endif
