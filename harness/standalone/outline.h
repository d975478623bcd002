/* harness/standalone/outline.h - which calls a program makes, and what it checks. Local. */
#ifndef CC_HARNESS_STANDALONE_OUTLINE_H
#define CC_HARNESS_STANDALONE_OUTLINE_H

#include "scenarios/scenario.h"

/* What a program is written from. All is borrowed. */
typedef struct {
    const cc_scenario_case *cases; /* in order, and all on as many ranks; each is taken as a matched case */
    size_t case_count;
    const json_t *failure; /* the record */
    unsigned tries;
    const char *library; /* its name; NULL for a program that is to suit any */
    const cc_settings *settings;
    const cc_capabilities *capabilities;
    const json_t *data;           /* see cc_user_data_open; or NULL */
    cc_numbers spread;            /* the ranks on each host; none on one host */
    cc_numbers devices;           /* that the user named */
    const json_t *script, *layer; /* for a script: the options of its worker, and the user's code or NULL */
    double timeout;               /* that the user gave; or 0 */
} cc_failed_job;

/* How closely a program follows the job. Each makes it longer. */
enum {
    CC_WITH_REAL_INPUTS = 1 << 0,   /* those of the first wrong element, in place of a formula */
    CC_WITH_EARLIER_CALLS = 1 << 1, /* those of the last case before the one that failed */
    CC_WITH_DETAILS = 1 << 2,   /* aligned buffers with room around them, and nothing in ignored arguments */
    CC_WITH_FAR_BOUND = 1 << 3, /* a lower bound so far off that a call which ignores it faults at once */
};

/* Calls in a row that have the same arguments. */
typedef struct {
    cc_case c;
    uint32_t calls;
    uint32_t turn;    /* of the last, among the case's, from 0; it says how a request is completed */
    uint32_t variant; /* see cc_call, and cc_comm where each call has a new one */
    uint64_t data_set;
    uint32_t input_step; /* with the data set, it gives the inputs of the last */
    bool has_companion;
    cc_case companion; /* one of the two is pending while the other is made */
} cc_step;

typedef struct {
    const cc_failed_job *job;
    unsigned closeness;
    cc_kind kind;
    bool fails_at_end;          /* while the library shuts down */
    const char *other_function; /* NULL, or the one that fails where that makes or ends a communicator */
    int ranks;
    cc_step *steps; /* only the last is checked */
    size_t step_count, capacity;
    unsigned rounds; /* through all of them */
} cc_outline;

/* The caller frees `steps`. */
cc_outline cc_outline_of(const cc_failed_job *job, unsigned closeness);

/* A crash there can come from a few bytes written outside the library's scratch memory, which a program with
 * another heap would survive. */
bool cc_may_ignore_lower_bound(const cc_failed_job *job);

static inline const cc_step *cc_last_step(const cc_outline *outline)
{
    return &outline->steps[outline->step_count - 1];
}

#endif
