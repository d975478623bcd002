/* synth/solver/effort.h - how a search is to go, and how far it has come. Local. */
#ifndef CC_SYNTH_SOLVER_EFFORT_H
#define CC_SYNTH_SOLVER_EFFORT_H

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
    bool rounds_down;       /* it solves only the nearest symmetric machine */
    bool wants_only_bounds; /* so it does not go on to save bytes */
    FILE *progress;         /* for a line now and then; or NULL */
} cc_solver_options;

/* Starts as {0}, and adds up over searches. */
typedef struct {
    int rounds, cuts;
    bool out_of_time;
    double shown; /* when the last line of progress was */
} cc_effort;

/* In seconds. If there are none, it sets `out_of_time`. */
double cc_time_left(const cc_solver_options *options, cc_effort *effort);

/* Prints a line, unless the last one is recent. */
void cc_show_progress(const cc_solver_options *options, cc_effort *effort, const char *format, ...)
    CC_PRINTF(3, 4);

#endif
