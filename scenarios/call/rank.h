/* scenarios/call/rank.h - what one process keeps from case to case. Functions are Local unless marked. */
#ifndef CC_SCENARIOS_CALL_RANK_H
#define CC_SCENARIOS_CALL_RANK_H

#include "oracles/judge/digest.h"
#include "oracles/judge/judge.h"
#include "reports/record/facts.h"
#include "scenarios/call/user_data.h"
#include "scenarios/cases/case.h"
#include "scenarios/cases/selection.h"
#include "scenarios/control.h"

/* What one process measured in one case. */
typedef struct {
    uint64_t digest; /* 0 for none; the ranks' add up */
    double check_cpu_seconds, call_seconds;
    uint8_t has_executor; /* an adapter, and not the library, carried a call out */
} cc_measured;

/* Starts zeroed but for the first three members; ends with cc_rank_close. */
typedef struct {
    cc_backend *backend;
    cc_control *control;
    cc_settings settings;

    bool exhaustive;   /* in this case, weigh every wrong element: a known defect must explain them all */
    cc_numbers spread; /* the processes on each host; empty unless the run has hosts */
    cc_user_data data;
    cc_tally tally;
    bool has_reported; /* a finding, in this case */
    cc_measured measured;
    cc_facts *facts;

    cc_comm comms[CC_COMM_KIND_COUNT *
                  (1 + CC_PROCESS_TOPOLOGY_COUNT)]; /* by kind, and then with each topology */
    cc_buffer spares[CC_BUFFER_COUNT];
} cc_rank;

/* A scenario's rank half. Collective over the job. Reports findings as they arise; a status other than CC_OK
 * says that the case could not be carried through. The case was read from its id, and has no flaw. */
typedef cc_status cc_scenario_run(cc_rank *rank, const cc_scenario_case *s, cc_error *err);

/* Collective over the job. The communicator is the rank's, and valid until the next call. */
cc_status cc_rank_comm(cc_rank *rank, const cc_case *c, const cc_comm **comm, cc_error *err);

enum { CC_FIRST_FREE_COMM_ID = CC_COMM_KIND_COUNT };

/* Collective over the members. `comm` is zeroed but for its id and how it is to be made. Whatever the status,
 * the caller ends with cc_rank_close_comm, which also takes one that was never opened. */
cc_status cc_rank_open_comm(cc_rank *rank, cc_comm *comm, const int *members, int size, cc_error *err);
cc_status cc_rank_open_comm_of_kind(cc_rank *rank, cc_comm *comm, cc_comm_kind kind, cc_error *err);
void cc_rank_close_comm(cc_rank *rank, cc_comm *comm);

/* Collective over the members, through the control channel. `all` gets everyone's bytes, in rank order. */
static inline void cc_rank_exchange(const cc_rank *rank, const cc_comm *comm, const void *mine, size_t bytes,
                                    void *all)
{
    rank->control->exchange(rank->control, comm->members, comm->size, mine, bytes, all);
}

/* The same. Did any of them say true? */
bool cc_rank_any(cc_rank *rank, const cc_comm *comm, bool mine);

/* The same, only to wait for each other. */
static inline void cc_rank_meet(cc_rank *rank, const cc_comm *comm)
{
    cc_rank_any(rank, comm, false);
}

static inline void cc_rank_report(cc_rank *rank, cc_finding finding)
{
    rank->has_reported = true;
    rank->control->report(rank->control, finding);
}

static inline bool cc_wants_exact(const cc_rank *rank)
{
    return rank->settings.mode == CC_EXACT || rank->backend->capabilities.rounds_once;
}

/* What the backend's results are held to. `op` is NULL for data that is only moved. */
static inline cc_rule cc_rank_rule(const cc_rank *rank, const cc_type *type, const cc_op *op)
{
    return (cc_rule){type,
                     op,
                     cc_wants_exact(rank),
                     cc_saturates(&rank->backend->capabilities, &(cc_pattern){.type = type, .op = op}),
                     {0}};
}

/* What the user has declared that a sum of these inputs may lose. No contributor has more than `elements`. */
cc_loss cc_rank_loss(const cc_rank *rank, const cc_inputs *inputs, uint64_t elements);

/* The inputs of a case, for `contributors` ranks. */
cc_inputs cc_rank_inputs(const cc_rank *rank, const cc_case *c, int contributors, uint64_t data_set);

/* Adds this rank's part to the digest of the case's results. */
void cc_rank_note_digest(cc_rank *rank, int place, uint64_t digest);

/* Buffers are handed back and reused, because faulting in fresh pages costs more than checking them. */
cc_status cc_rank_borrow(cc_rank *rank, cc_buffer_id id, size_t bytes, cc_buffer *buffer, cc_error *err);
void cc_rank_hand_back(cc_rank *rank, cc_buffer_id id, cc_buffer *buffer);

/* States which adapter carried the case's calls out. */
void cc_rank_note_executor(cc_rank *rank, const char *executor);

/* Sleeps, but lets the library make progress. */
void cc_rank_idle(cc_rank *rank, double seconds);

/* Collective over the job. */
void cc_rank_close(cc_rank *rank);

#endif
