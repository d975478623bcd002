/* harness/supervisor/bugs/search.h - runs variants of a failed case, to learn what the failure needs.
 *
 * It starts no ranks itself, and nothing here fails: a variant that cannot be run is only no help. Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_SEARCH_H
#define CC_HARNESS_SUPERVISOR_BUGS_SEARCH_H

#include "harness/supervisor/bugs/symptoms.h"
#include "harness/supervisor/bugs/trigger.h"

/* Cases for one job. */
typedef struct {
    const json_t *ids;
    unsigned tries;     /* each makes so many times the usual calls */
    bool in_fresh_job;  /* and not after those of earlier replays */
    bool with_shutdown; /* of the library, which is then what is judged */
    bool expects_hang;  /* so a short deadline will do */
    bool is_about_time; /* so the deadline must be the usual one */
    double end;
    const char *purpose; /* for the line of progress */
} cc_replay;

/* Returns a new reference to the record of the last, or NULL if they did not all run in one job. */
typedef json_t *cc_replayer(void *context, const cc_replay *replay);

/* One explanation of failures. */
typedef struct cc_bug {
    struct cc_bug *next;
    cc_trigger trigger;
    json_t *symptoms;
    bool at_shutdown;
    json_t *fields; /* for its first record */
    size_t members;
} cc_bug;

/* The members before `before` are set at the start, and borrowed. It ends with cc_search_free. */
typedef struct {
    cc_replayer *replay;
    void *context;
    const cc_variant_space *space;
    const cc_bug *known;    /* a failure that one of these explains is not the one that is looked for */
    const json_t *original; /* the record of that one */
    bool at_shutdown;
    double end;

    json_t *before, *after; /* the ids that each variant runs between; or NULL */
    unsigned tries;         /* 0 counts as 1 */
    bool needs_fresh_jobs;
    bool is_strict; /* only a failure that is like the original counts, and not any related one */
    const char *purpose;
    json_t *records;  /* by what was run */
    json_t *symptoms; /* of the variants that failed; or NULL */
} cc_search;

void cc_search_free(cc_search *search);

typedef enum {
    CC_VARIANT_IS_INVALID,
    CC_VARIANT_IS_UNJUDGED, /* it was skipped, or time was up */
    CC_VARIANT_PASSES,
    CC_VARIANT_FAILS,
    CC_VARIANT_FAILS_OTHERWISE,
} cc_variant_result;

/* Runs the variant, unless it has been run. */
cc_variant_result cc_run_variant(cc_search *search, const cc_scenario_case *variant);

/* Runs it once more. `*record` becomes a new reference or NULL, unless `record` is NULL. */
cc_variant_result cc_run_again(cc_search *search, const cc_scenario_case *variant, bool in_fresh_job,
                               json_t **record);

/* A new array with the ids that the variant would run; NULL if those around it cannot have its ranks. */
json_t *cc_ids_around(const cc_search *search, const cc_scenario_case *variant);

bool cc_has_time(const cc_search *search);

/* Does each variant take a launch? And does each that fails? */
bool cc_all_cost_launches(const cc_search *search);
bool cc_failures_cost_launches(const cc_search *search);

/* The first of the bugs that explains this failure of the case, with a symptom that it has shown before if
 * `by_symptom`; or NULL. */
const cc_bug *cc_bug_explaining(const cc_bug *bugs, const cc_scenario_case *s, const json_t *record,
                                bool by_symptom);

/* How a failure comes back. */
typedef struct {
    bool recurs;
    unsigned runs, failures; /* of the case alone */
} cc_recurrence;

/* Finds what makes the case fail again, and sets the search up for it: more tries, fresh jobs, or the fewest
 * of the ids in `history`, which ran before it. For a failure at shutdown, `*s` is the job's last case. It
 * may then be replaced by an earlier one. */
cc_recurrence cc_make_recur(cc_search *search, cc_scenario_case *s, const json_t *history);

/* Simplifies the case for as long as it still fails. It goes on borrowing what `*s` owns. */
void cc_shrink(cc_search *search, cc_scenario_case *s);

/* The same for each case before it. */
void cc_shrink_history(cc_search *search, const cc_scenario_case *last);

/* Varies the trigger's minimal case. Once each parameter has had a turn, it ends at `soft_end`. */
void cc_measure_trigger(cc_search *search, cc_trigger *trigger, double soft_end);

/* If the trigger explains this failed case, its levels count as failing where measuring did not judge them.
 */
void cc_add_levels_of(cc_trigger *trigger, const cc_scenario_case *member);

#endif
