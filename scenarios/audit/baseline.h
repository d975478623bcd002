/* scenarios/audit/baseline.h - one reduction of fixed data, which can be called in many ways. For use inside
 * scenarios/audit only.
 *
 * The data belongs to processes, whatever their ranks, and an element keeps its index wherever it lies in a
 * buffer. Functions are collective over the job unless marked. */
#ifndef CC_SCENARIOS_AUDIT_BASELINE_H
#define CC_SCENARIOS_AUDIT_BASELINE_H

#include "reports/record/factors.h"
#include "scenarios/call/checked_call.h"
#include "support/memory.h"

/* Some results: those of the elements from `first` on. Past the last element, the first comes again. */
typedef struct {
    char *values;
    uint64_t first;
    size_t count;
    int contributors;
} cc_audit_result;

typedef struct {
    cc_rank *rank;
    cc_case c;
    size_t elements; /* of a process's input */
    cc_inputs drawn, data;
    cc_comm comm;
    cc_checked checked; /* the latest call */
    char *whole;        /* for results that are put together */
    size_t whole_capacity;
    size_t row_length; /* see cc_call */
    cc_loss loss;      /* that its data allows */
    bool found_wrong;
    cc_request_facts seen; /* what the backend says of the latest call */
} cc_baseline;

/* One call. */
typedef struct {
    const cc_comm *comm; /* with fewer ranks than there are processes, each takes a run of their data */
    const cc_inputs *data;
    cc_pattern pattern;
    uint64_t first;
    bool misaligned;
    double delay;
} cc_variant;

/* Whatever the status, the caller ends with cc_baseline_close. It must stay where it is. */
cc_status cc_baseline_open(cc_baseline *s, cc_rank *rank, const cc_case *c, cc_error *err);
void cc_baseline_close(cc_baseline *s);

/* Local. */
static inline cc_variant cc_usual_variant(const cc_baseline *s)
{
    return (cc_variant){.comm = &s->comm, .data = &s->data, .pattern = s->c.pattern};
}

/* Collective over the variant's communicator, with no other waiting. The results are valid until the next
 * call. */
cc_status cc_baseline_call(cc_baseline *s, const cc_variant *variant, cc_audit_result *result, cc_error *err);

/* The same, over the whole job; where the ranks get different blocks, each then has them all. */
cc_status cc_baseline_call_whole(cc_baseline *s, const cc_variant *variant, cc_audit_result *result,
                                 cc_error *err);

/* Some libraries change their algorithm after a communicator's first calls. This gets past them. */
cc_status cc_baseline_settle(cc_baseline *s, const cc_variant *variant, cc_error *err);

/* Collective over the members. `algorithm` may be "". The caller ends with cc_rank_close_comm. */
cc_status cc_baseline_comm(const cc_baseline *s, cc_comm *comm, const int *members, int size,
                           const char *algorithm, cc_error *err);

/* Local. Reports the first wrong result of the baseline's data. `how` says how it was called. */
void cc_baseline_judge(cc_baseline *s, const cc_audit_result *result, const char *how);

/* Local. Judges the result of the usual call, and adds it to the case's digest. */
void cc_baseline_note_usual(cc_baseline *s, const cc_audit_result *result);

/* A constant would have the same bits in every trial. So if the bounds were too wide to tell the results so
 * far from one, this makes a call with witness inputs, and judges it. The baseline's data is then gone. */
cc_status cc_baseline_prove_reduction(cc_baseline *s, cc_error *err);

/* Local. A process whose result is of all the ranks that any result is of. */
int cc_baseline_reader(const cc_baseline *s);

/* Gives everyone one process's bytes. */
void cc_baseline_share(const cc_baseline *s, int process, void *bytes, size_t length);

/* Local. Data in which every element of a process has one value. Borrows the values. */
cc_inputs cc_constant_inputs(const cc_baseline *s, const cc_real *values);

/* Local. Of the largest batch of the case's rows. */
static inline size_t cc_most_rows(const cc_case *c)
{
    enum { MOST_ROWS = 4096, MOST_BYTES = 16 << 20, FEWEST_ROWS = 3 };

    return cc_max_size(cc_min_size(MOST_BYTES / (c->pattern.count * c->pattern.type->size), MOST_ROWS),
                       FEWEST_ROWS);
}

/* Each adds to the case's facts. */
cc_status cc_vary_factor(cc_baseline *s, cc_study factor, cc_error *err);
cc_status cc_study_order(cc_baseline *s, cc_error *err);
cc_status cc_study_switches(cc_baseline *s, cc_error *err);
cc_status cc_study_accuracy(cc_baseline *s, cc_error *err);
cc_status cc_study_nans(cc_baseline *s, cc_error *err);

/* Sets how many bits the partial sums keep, or 0 if that cannot be told. */
cc_status cc_study_arithmetic(cc_baseline *s, int *precision, cc_error *err);

#endif
