/* synth/routing/solution.h - weighted routes with their certificate, and what follows from them. All are
 * Local. */
#ifndef CC_SYNTH_ROUTING_SOLUTION_H
#define CC_SYNTH_ROUTING_SOLUTION_H

#include "synth/routing/symmetry.h"
#include "synth/schedule/schedule.h"

/* Bounds this close count as meeting. */
#define CC_OPTIMAL_GAP 1e-7

/* A finer cut has to gain this much to be worth it. */
#define CC_GAIN_OF_FINER_CUT 1.005
enum { CC_MOST_SLICES = 1 << 16, CC_SMALLEST_SLICE = 4 /* bytes */ };

/* Starts as {0}; ends with cc_solution_free. */
typedef struct {
    cc_symmetry symmetry;
    cc_routes routes; /* for the first commodity of each orbit */
    int64_t *prices;  /* by budget */
    int chunks;       /* that a block is cut into, to be shared among its routes */
} cc_solution;

void cc_solution_free(cc_solution *solution);

typedef struct {
    double seconds, lower_bound;
    double link_gigabytes; /* over all edges */
    int busiest;           /* a budget */
} cc_bounds;

/* Works the bounds out in exact arithmetic, without the solver, on every physical budget. Returns NULL, or
 * why the routes or the prices prove nothing. */
const char *cc_certify(const cc_solution *solution, cc_bounds *bounds);

/* NULL, or why the routes do not carry all data. The functions below need routes that do. */
const char *cc_routes_flaw(const cc_solution *solution);

/* The lower bound that the prices give, which must be in range. Unless `shares` is NULL, each demand's
 * part of that is added to it. */
double cc_price_bound(const cc_solution *solution, double *shares);

/* Then one commodity of each orbit is enough for that bound. */
bool cc_has_symmetric_prices(const cc_solution *solution);

/* From the start of a demand's first phase to the end of its last. */
typedef struct {
    double start, finish;
} cc_period;

/* Each phase starts when the one before has ended. Returns the sum of the demands' finish times, each times
 * its weight. `periods` is by demand, or NULL. */
double cc_finish_times(const cc_solution *solution, cc_period *periods);

/* Writes how long each budget is in use, unless `busy` is NULL, and returns the longest. */
double cc_busy_seconds(const cc_solution *solution, double *busy);

static inline double cc_gap(const cc_bounds *bounds)
{
    return bounds->seconds > bounds->lower_bound ? 1 - bounds->lower_bound / bounds->seconds : 0;
}

/* A block is cut into chunks and each chunk into slices. Slice k crosses a tree's level l in round k + l, or
 * later by `delay` rounds for each level, which hides latency. For an estimate, a round lasts as long as its
 * busiest budget needs, plus the latency of its longest hop. The rounds together take no less than the
 * messages of an average rank cost. */
typedef struct {
    int chunks, slices, depth, delay;
    double seconds;
} cc_pipeline;

/* For the same pipeline in another number of slices. */
static inline int cc_scaled_delay(const cc_pipeline *cut, int slices)
{
    return (int)((int64_t)cut->delay * slices / cut->slices);
}

/* Shares the chunks among the routes by largest remainder. `chunks` is a multiple of cc_chunk_unit. */
int cc_chunk_unit(const cc_solution *solution);
void cc_share_chunks(cc_solution *solution, int chunks);

/* For the chunks as they are shared. With 0 slices it picks their number. */
cc_pipeline cc_model_pipeline(const cc_solution *solution, int slices, double latency, double message_cost);

/* In bytes. */
double cc_smallest_block(const cc_problem *p);

/* Shares as few chunks as come close to the ideal time. */
cc_pipeline cc_choose_pipeline(cc_solution *solution, double latency, double message_cost);

/* The same collectives over one ring in rank order, each hop on its widest short path; 0 if there is no such
 * ring. */
double cc_model_ring(const cc_problem *p, double latency, double message_cost);

typedef struct {
    int slices;
    int chunks; /* 0 for those that are shared; else any number, for which shares are rounded */
    int most_count, most_steps; /* in a step and in a lane; 0 for no limit */
    int delay;
} cc_lowering;

/* For any number of chunks. It shares them if a route's images can have equal parts. */
cc_lowering cc_lowering_with(cc_solution *solution, int chunks, int slices);

/* One collective's routes as a schedule over its members. What any other node copies or reduces, the nearest
 * member does. False, with nothing to free, if that is too large to prove. */
bool cc_lower_routes(const cc_solution *solution, int demand, const cc_lowering *how, cc_schedule *schedule);

/* About how much of a block a message has, in one slice. */
double cc_mean_message_share(const cc_solution *solution, int demand);

/* About how many steps one slice of it takes. */
double cc_lowered_steps(const cc_solution *solution, int demand);

#endif
