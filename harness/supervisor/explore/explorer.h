/* harness/supervisor/explore/explorer.h - the state that the parts of the search share. Local. */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_EXPLORER_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_EXPLORER_H

#include "harness/supervisor/bugs/explain.h"
#include "harness/supervisor/explore/mutate.h"

/* So that a cc_set has a member for each. */
enum { CC_MOST_RANK_COUNTS = 64 };

/* Further ones would tell nobody more. */
enum { CC_MOST_EXPLORED_FAILURES = 1000 };

/* A case that reached something new, or lies beside a threshold. Further cases are made from it. */
typedef struct {
    cc_case c;
    size_t stride;  /* counts that are so far apart have the remainders that it needs */
    int side;       /* of a threshold: negative below it, positive above it, otherwise 0 */
    double seconds; /* that it takes */
    double spent;   /* on random changes of it */
    bool is_listed; /* the sweep had it, so what it reached is easy to reach */
    bool has_failed;
    cc_set done; /* the indices of the rank counts on which it has been worked on */
} cc_seed;

typedef struct {
    int processes;
    size_t surveys; /* that switch_points.c has made on so many */
    bool was_run;
} cc_rank_count;

typedef struct cc_explorer cc_explorer;

typedef struct {
    /* Takes the reference to a record that belongs in the results. Sets `halts` if the run is to end. */
    cc_status (*keep)(void *context, json_t *record, bool *halts, cc_error *err);
    void *context;
    cc_progress *progress;
    double end; /* by cc_now */
} cc_exploration;

struct cc_explorer {
    cc_run_config *config;
    cc_case_runner *runner;
    const cc_explainer *explainer;
    cc_exploration exploration;
    cc_mutator mutator;
    cc_set collectives; /* that the sweep judged, and in which it entered any subject */

    cc_seed *seeds;
    size_t seed_count, seed_capacity;
    cc_rank_count rank_counts[CC_MOST_RANK_COUNTS];
    size_t rank_count_count;

    cc_map features;        /* the edges and orderings so far */
    cc_map recorded, tried; /* by the keys of ids */
    cc_map fatal_sizes;     /* at which a case ended its job */
    cc_map failing_sizes;   /* how many cases failed near each */
    cc_map attempts;        /* what the parts have done, each by keys of its own */
    json_t *thresholds, *variables;

    double started, ended, lost_seconds;
    size_t cases, kept, failures;
    int strength; /* that it has raised the sweep to, for `raised`; or 0 */
    cc_set raised;
    bool is_guided, halts;
    cc_status status;
    cc_error *err;
};

/* Adds 1 to the count of a key, and returns what that was before. */
static inline uint32_t cc_count_attempt(cc_explorer *x, uint64_t key)
{
    return (*cc_map_at(&x->attempts, key))++;
}

#endif
