/* harness/watch/monitor/wrong_results.h - makes the finding of a call whose result is wrong, unless a known
 * defect of the library predicts it. Local. */
#ifndef CC_HARNESS_WATCH_MONITOR_WRONG_RESULTS_H
#define CC_HARNESS_WATCH_MONITOR_WRONG_RESULTS_H

#include "harness/watch/monitor/monitor.h"
#include "oracles/matching/edges.h"

typedef struct {
    int block;
    cc_summary summary;
} cc_summarised_block;

/* One member's. */
typedef struct {
    cc_event_summary is;
    cc_call_definition *definition; /* NULL until it has come */
    cc_summarised_block *blocks;    /* one allocation with their summaries */
    size_t counts[2];               /* of the inputs, which come first, and of the outputs */
} cc_call_summary;

typedef struct {
    cc_monitor *monitor;
    const cc_channel *channel;
    const cc_call_summary *parts; /* by rank */
    cc_collective collective;
    cc_summarised_call call;
    bool is_unusual;                    /* some rank's input is */
    uint8_t modes_of_any, modes_of_all; /* of the ranks, in a reduction of floats */

    /* How many blocks are wrong; and the first, of moved data or of a reduction. */
    size_t wrong;
    cc_block_edge first_edge;
    cc_byte_range first_range;
    cc_finding first_finding;
} cc_verified_call;

/* By rank. The caller frees them. */
cc_description *cc_descriptions_of(const cc_verified_call *v);

void cc_report_wrong_block(const cc_verified_call *v);

/* These take the lists, and the first takes `first_finding`. */
void cc_report_wrong_reduction(const cc_verified_call *v, cc_rank_list ranks);
void cc_report_difference(const cc_verified_call *v, cc_rank_list odd, int usual, bool are_minority,
                          const cc_summary *of_first_odd, const cc_summary *of_usual);

#endif
