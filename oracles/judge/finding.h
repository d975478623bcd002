/* oracles/judge/finding.h - one thing that was found wrong, by a scenario, the prover or watch. Local. */
#ifndef CC_ORACLES_JUDGE_FINDING_H
#define CC_ORACLES_JUDGE_FINDING_H

#include "support/names.h"

#include <stdint.h>

/* Where a case fails in several ways, the earliest here leads its record. */
typedef enum {
    CC_KIND_UNREACHABLE,
    CC_KIND_ERROR,
    CC_KIND_CRASH,
    CC_KIND_HANG,
    CC_KIND_TIMEOUT,
    CC_KIND_OVERRUN,
    CC_KIND_GAP_WRITTEN,
    CC_KIND_INPUT_CHANGED,
    CC_KIND_WRONG_RESULT,
    CC_KIND_RANKS_DIFFER,
    CC_KIND_NOT_REPEATABLE,
    CC_KIND_LEFT_EARLY,
    CC_KIND_UNDETECTED,
    CC_KIND_MISDIAGNOSED,
    CC_KIND_FALSE_ALARM,
    CC_KIND_WRONG_RECOVERY,
    CC_KIND_REPLAY_DIFFERS,
    /* Found by proof. */
    CC_KIND_DEADLOCK,
    CC_KIND_RACE,
    CC_KIND_UNMATCHED,
    CC_KIND_OUT_OF_BOUNDS,
    CC_KIND_INVALID,
    CC_KIND_LIMIT,
    CC_KIND_CERTIFICATE,
    /* Found in a watched program. */
    CC_KIND_MISMATCH,
    CC_KIND_INVALID_ARGUMENT,
    CC_KIND_BUFFER_CHANGED,
    CC_KIND_LOST_REQUEST,
    CC_KIND_LOST_MESSAGE,
    CC_KIND_COUNT
} cc_kind;

extern const cc_table cc_kinds;

/* After one of these, what the other ranks had found by then is a matter of timing. */
#define CC_KINDS_THAT_END_A_JOB                                                             \
    (CC_MEMBER(CC_KIND_UNREACHABLE) | CC_MEMBER(CC_KIND_ERROR) | CC_MEMBER(CC_KIND_CRASH) | \
     CC_MEMBER(CC_KIND_HANG) | CC_MEMBER(CC_KIND_TIMEOUT))

static inline const char *cc_kind_name(cc_kind kind)
{
    return cc_table_label(&cc_kinds, kind)->name;
}

/* Why two results that are each right can differ. */
enum { CC_CAUSE_ROUNDING_ORDER, CC_CAUSE_NAN_OR_ZERO };

extern const cc_table cc_difference_causes;

/* The table whose rows the causes of such a finding are. */
const cc_table *cc_causes_of(cc_kind kind);

/* An element of any type, in digits that are enough to give it back. */
typedef struct {
    char value[104], bits[96];
} cc_shown_element;

/* Where a process was, in the call at which a case ended. */
typedef enum { CC_INSIDE_CALL, CC_RETURNED_FROM_CALL, CC_BEFORE_CALL, CC_STANDING_COUNT } cc_standing;

/* It owns what it points to, and a function that takes one by value takes that over. */
typedef struct {
    char *message;
    cc_kind kind;
    int rank, process; /* in the communicator, and in the job; or -1 */
    int64_t call;      /* among the case's, from 1; or -1 */

    /* About elements: the first that is wrong or differs. */
    bool has_element;
    bool cut_short; /* the count of them stopped early, so `last_index` is not known */
    uint64_t index;
    cc_shown_element expected, observed;
    long double bound;           /* on its error; or 0 */
    cc_set causes;               /* that explain them all; the first is the likeliest */
    cc_set causes_where_written; /* if none does: that explain all but those that were never written */
    uint64_t wrong;              /* how many are; 0 for a difference */
    uint64_t last_index;
    uint64_t wrong_estimate, elements; /* over the whole output; or 0 */

    int64_t offset; /* of the first stray byte, in an overrun or a written gap */

    /* About the end of a job. */
    int signal; /* or 0 */
    int processes;
    cc_standing *standings; /* of `processes` processes, which may be none */

    /* About the history of a fault case. */
    const char *invariant; /* a static string; or NULL */
    int64_t generation;    /* or -1 */
} cc_finding;

/* With no details. `rank` may be -1. */
cc_finding cc_finding_new(cc_kind kind, int rank, const char *format, ...) CC_PRINTF(3, 4);

/* Replaces the message. The arguments may include the old one. */
void cc_finding_reword(cc_finding *finding, const char *format, ...) CC_PRINTF(2, 3);

void cc_finding_free(cc_finding *finding);

/* Starts as {0}; ends with cc_finding_list_free, which leaves it empty. */
typedef struct {
    cc_finding *at;
    size_t count, capacity;
} cc_finding_list;

void cc_finding_list_add(cc_finding_list *list, cc_finding finding);
void cc_finding_list_free(cc_finding_list *list);

/* The one that speaks for a kind: the surest diagnosis, then the earliest call and the lowest rank. NULL if
 * there is none. */
const cc_finding *cc_best_of_kind(const cc_finding_list *list, cc_kind kind);

/* The one that speaks for them all; or NULL. */
const cc_finding *cc_leading_finding(const cc_finding_list *list);

#endif
