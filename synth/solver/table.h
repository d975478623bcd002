/* synth/solver/table.h - what a plan runs at each size, as the cost model judges it. Local. */
#ifndef CC_SYNTH_SOLVER_TABLE_H
#define CC_SYNTH_SOLVER_TABLE_H

#include "synth/cost/classic.h"
#include "synth/cost/delay_bound.h"
#include "synth/solver/solve.h"

typedef struct {
    double least_bytes; /* of a range that ends at the problem's size; 0 for that size alone */
    bool same_order;    /* only algorithms that add in one order */
    bool skips_own;     /* one of the plan's other route sets stands for its own */
} cc_table_options;

/* The times at one size. INFINITY stands for none. */
typedef struct {
    double bytes, seconds;
    bool is_timed;   /* or only estimated */
    bool is_hurried; /* the time limit left out some candidates */
    double classics[CC_MOST_CLASSICS];
    double best_in_any_order, best_in_same_order;
} cc_size_sample;

/* Ends with cc_classics_free on its classics. */
typedef struct {
    cc_classics classics;
    cc_delays delays;
    cc_size_sample samples[CC_MOST_ENTRIES]; /* by size, which doubles while there is time */
    int sample_count;
} cc_table_search;

/* For a solved plan with no table. Refuses only `same_order` for too many ranks. */
cc_status cc_fill_table(const cc_cost_model *model, cc_synthesis *plan, const cc_table_options *wanted,
                        const cc_solver_options *options, cc_effort *effort, cc_table_search *search,
                        cc_error *err);

#endif
