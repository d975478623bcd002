/* reports/record/watched.h - what was seen of a watched program, and the record of that. Local.
 *
 * Lists start as {0}. A `char *` is owned, and a `const char *` is borrowed. */
#ifndef CC_REPORTS_RECORD_WATCHED_H
#define CC_REPORTS_RECORD_WATCHED_H

#include "oracles/judge/finding.h"

#include <jansson.h>

enum { CC_HISTORY = 5, CC_CALLERS = 3 };

typedef struct {
    int rank, world_rank;
    const char *host; /* NULL if its process has not been seen; it then has no `world_rank` */
} cc_grouped_rank;

/* Ranks that do the same thing at the same place in the source. */
typedef struct {
    char *call;
    const char *site;
    const char *callers[CC_CALLERS]; /* of a line of Python, the nearest first; the rest are NULL */
    char *history[CC_HISTORY];       /* the first rank's earlier calls, from the latest back */
    size_t history_count;
    cc_grouped_rank *ranks;
    size_t rank_count, rank_capacity;
} cc_rank_group;

typedef struct {
    cc_rank_group *at;
    size_t count, capacity;
} cc_rank_groups;

typedef struct {
    int *at;
    size_t count, capacity;
} cc_rank_list;

typedef struct {
    cc_finding is;
    char *field;
    char *communicator; /* that `is.call` counts on, unless that is 0; NULL for a deadlock */
    cc_rank_list at_fault;
    cc_rank_groups groups;
    bool has_range; /* `is.index` and `is.last_index` hold the elements that are wrong */
    json_t *defect; /* the fields that name the known defect which predicts it; or NULL */
    const struct cc_process
        *leaver;           /* NULL; or the rank of an elastic job whose own failure would excuse it */
    bool is_beneath_torch; /* of the MPI or NCCL calls of a process whose c10d calls are watched too */
} cc_watch_finding;

typedef struct {
    cc_watch_finding *at;
    size_t count, capacity;
} cc_watch_findings;

typedef struct {
    char *program, *host, *reason;
    int pid;
} cc_unwatched_process;

typedef struct {
    cc_unwatched_process *at;
    size_t count, capacity;
} cc_unwatched_list;

/* A collective call that the program has made, once or more. */
typedef struct {
    const char *backend;        /* as for --backend, */
    const char *build, *python; /* and its options; each may be empty */
    const char *collective, *form;
    const char *type, *op; /* NULL where the call has none, or it is not known */
    uint64_t count;        /* of the elements of its largest block */
    int size, root;
    bool in_place, is_uneven, is_inter;
} cc_workload_call;

/* The ranks between two restarts of an elastic job. */
typedef struct {
    int size;
    uint64_t matched_calls;
    const char *failure; /* how it ended; or NULL */
} cc_generation;

typedef struct {
    uint64_t processes, communicators, matched_calls;
    const cc_watch_findings *findings; /* the first leads the record */
    const cc_watch_finding *known;     /* NULL, or it leads the record if there is none of those */
    const cc_unwatched_list *unwatched;
    const char *why_unjudged; /* NULL if it has passed or failed */
    const char *rerun;
    bool wants_digests, verifies;
    uint64_t verified_calls;
    uint64_t digests_due, digests;
    char *digests_file;             /* or NULL */
    json_t *workload, *generations; /* arrays of what the two functions below make; or NULL */
} cc_watch_case;

void cc_rank_list_add(cc_rank_list *list, int rank);

void cc_rank_groups_free(cc_rank_groups *groups);
void cc_watch_finding_free(cc_watch_finding *finding);
void cc_watch_findings_free(cc_watch_findings *findings);
void cc_unwatched_list_free(cc_unwatched_list *list);

/* A new array, as in a finding's `calls`. */
json_t *cc_rank_groups_to_json(const cc_rank_groups *groups);

/* New objects. */
json_t *cc_workload_call_to_json(const cc_workload_call *call);
json_t *cc_generation_to_json(const cc_generation *generation);
json_t *cc_watch_case_record(const cc_watch_case *seen);

#endif
