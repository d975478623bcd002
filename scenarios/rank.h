/* scenarios/rank.h - what one process keeps from case to case. Functions are Local unless marked. */
#ifndef CC_SCENARIOS_RANK_H
#define CC_SCENARIOS_RANK_H

#include "oracles/rules.h"
#include "scenarios/case.h"
#include "scenarios/control.h"

/* The same for every case of a run. Holds no pointer. */
typedef struct {
    uint64_t seed;
    cc_mode mode;
    uint32_t repeat; /* checked calls in a case */
} cc_settings;

/* What one process did in one case. */
typedef struct {
    uint64_t judged, unjudged;
    double check_cpu_seconds;
} cc_tally;

/* Starts zeroed but for the first three members; ends with cc_rank_close. */
typedef struct {
    cc_backend *backend;
    cc_control *control;
    cc_settings settings;

    bool exhaustive; /* in this case, weigh every wrong element: a known defect must explain them all */
    cc_tally tally;
    json_t *facts; /* fields for this case's record */

    cc_comm comms[CC_SPLIT + 1];
    cc_buffer spares[CC_BUFFER_COUNT];
} cc_rank;

/* Collective over the job. The communicator is the rank's, and valid until the next call. */
cc_status cc_rank_comm(cc_rank *rank, const cc_case *c, const cc_comm **comm, cc_error *err);

/* Buffers are handed back and reused, because faulting in fresh pages costs more than checking them. */
cc_status cc_rank_borrow(cc_rank *rank, cc_buffer_id id, size_t bytes, cc_buffer *buffer, cc_error *err);
void cc_rank_hand_back(cc_rank *rank, cc_buffer_id id, cc_buffer *buffer);

/* Sleeps, but lets the library make progress. */
void cc_rank_idle(cc_rank *rank, double seconds);

/* Collective over the job. */
void cc_rank_close(cc_rank *rank);

#endif
