/* harness/supervisor/case_list.h - the cases of a run, checked for sense and put in the order of their jobs.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_CASE_LIST_H
#define CC_HARNESS_SUPERVISOR_CASE_LIST_H

#include "harness/runtime/spool.h"
#include "harness/supervisor/config/run_config.h"
#include "harness/supervisor/defects/known_defects.h"
#include "support/map.h"

/* Cases that can share a job. */
typedef struct {
    int processes;
    bool is_fault_case, has_threads;
    cc_spool ids;
    cc_rank_placement placement;
} cc_launch_group;

typedef struct {
    cc_launch_group *groups; /* none is empty; fewer ranks first, but threads and then faults last */
    size_t group_count, capacity;
    size_t count;                      /* of cases */
    size_t offered;                    /* by the scenarios, repeats included */
    cc_set levels[CC_PARAMETER_COUNT]; /* that some case has, in any shard; only of those with names */
    cc_set studies;                    /* likewise, of an audit */
    cc_set reduced_types;              /* likewise, with a predefined op */
    cc_set taken, excluded; /* the scenarios that have a case, and those of which --without leaves one out */
    cc_map avoiding;        /* the keys of the ids that are listed only because others meet a known defect */
} cc_case_list;

/* With no capabilities yet, it finds what is wrong with the options themselves. An empty case list, and a
 * size of the user's that is too large, are errors. Whatever the status, the caller ends with
 * cc_case_list_free. */
cc_status cc_case_list_make(cc_case_list *case_list, const cc_run_config *config,
                            const cc_capabilities *capabilities, const cc_defects *defects, cc_error *err);

/* The same, but it gives up when the clock reaches `end`, or the run is interrupted. */
cc_status cc_case_list_make_by(cc_case_list *case_list, const cc_run_config *config,
                               const cc_capabilities *capabilities, const cc_defects *defects, double end,
                               cc_error *err);
void cc_case_list_free(cc_case_list *case_list);

bool cc_case_list_avoids_defect(const cc_case_list *case_list, const char *id);

/* `shard` counts from 1; with 0 shards, all cases stay. */
void cc_case_list_keep_shard(cc_case_list *case_list, uint64_t shard, uint64_t shards);

/* Starts with only `case_list` set; ends with cc_case_list_reader_free. */
typedef struct {
    const cc_case_list *case_list;
    size_t group;
    cc_spool_reader ids;
} cc_case_list_reader;

/* The next id, or NULL. Valid until the next call. */
const char *cc_case_list_next(cc_case_list_reader *reader);
void cc_case_list_reader_free(cc_case_list_reader *reader);

#endif
