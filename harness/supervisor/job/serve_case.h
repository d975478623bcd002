/* harness/supervisor/job/serve_case.h - runs one case on a job, serves its ranks, and notes how it went.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_SERVE_CASE_H
#define CC_HARNESS_SUPERVISOR_JOB_SERVE_CASE_H

#include "harness/supervisor/job/job.h"
#include "support/map.h"

typedef struct {
    cc_phase phase;
    char function[CC_FUNCTION_NAME_SIZE]; /* of the library, that it was in at the end; or "" */
    bool done, lost, was_heard;
    bool is_silent;  /* on another host, it showed no sign of life once the case had gone wrong */
    int signal;      /* that it said was ending it, or 0 */
    cc_done result;  /* once done */
    char *complaint; /* with a status other than CC_OK */
    char *offer;     /* an exchange that waits for the other members */
    size_t offer_bytes;
} cc_rank_state;

typedef enum {
    CC_ALL_DONE,
    CC_SPENT, /* a fault case is over, its findings are complete, and so is its job */
    CC_PROCESS_LOST,
    CC_LAUNCHER_LOST,
    CC_OVERDUE,
    CC_INTERRUPTED
} cc_ending;

typedef struct {
    cc_ending ending;
    int processes;
    int first_lost;
    int done, given_up; /* how many are; and of those, with another status than CC_OK */
    cc_map arrivals;    /* at each exchange */
    size_t offers;      /* to all exchanges so far */
    cc_rank_state *rank_states;
    cc_finding_list findings;
    json_t *facts;
    json_t *entered, *library_calls, *algorithms, *choices; /* the counted facts of protocol.h */
    const char *shows_nothing; /* why the case is a skip unless something was found; or NULL */
    double deadline, seconds;
} cc_outcome;

/* What the supervisor does once the ranks have a case, before it waits for them. `run` may be NULL. */
typedef struct {
    void (*run)(void *context);
    void *context;
} cc_side_work;

typedef struct {
    const char *id;
    bool exhaustive; /* see cc_rank */
    double deadline;
    double renewable_until; /* 0; or each exchange renews the deadline, up to this time by cc_now */

    /* NULL, or a library call that is known to hang, and the deadline from when a preload has made it. */
    const char *hanging_call;
    double hang_deadline;
    cc_side_work meanwhile;
} cc_case_order;

/* After either, the caller ends with cc_outcome_free. The job has started, and has spawned no worker. */
void cc_outcome_init(cc_outcome *outcome, int processes, double deadline);
void cc_serve_case(cc_job *job, const cc_case_order *order, cc_outcome *outcome);
void cc_outcome_free(cc_outcome *outcome);

/* Takes in or answers a message that is about the case, from a process of the outcome, and ignores any other.
 */
void cc_outcome_serve(const cc_job *job, cc_outcome *outcome, int process, cc_message message);

/* For use by that function: notes a part of an exchange, and answers all members once it is whole. */
void cc_take_offer(const cc_job *job, cc_outcome *outcome, cc_rank_state *state, cc_message message);

/* The library calls that a preload made with the case's own type and op; NULL if no call entered one. */
const json_t *cc_calls_handed_on(const cc_outcome *outcome);

/* How many processes finished with this status. */
int cc_outcome_count(const cc_outcome *outcome, cc_status status);

/* Can the job be trusted with another case? */
bool cc_outcome_is_tidy(const cc_outcome *outcome);

#endif
