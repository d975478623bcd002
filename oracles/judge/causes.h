/* oracles/judge/causes.h - the ways in which a result goes wrong, each as a prediction that diagnose.h tests.
 * Local. */
#ifndef CC_ORACLES_JUDGE_CAUSES_H
#define CC_ORACLES_JUDGE_CAUSES_H

#include "oracles/judge/evidence.h"

/* Where several fit, the first is the likeliest. */
extern const cc_table cc_causes;

/* The particulars of a cause: which ranks, which operation, or how far away. */
typedef struct {
    int first, last;
    int64_t shift;
} cc_guess;

typedef enum {
    CC_GUESS_NOTHING,
    CC_GUESS_CONTRIBUTORS, /* one, or a run of them */
    CC_GUESS_CONTRIBUTOR,  /* one */
    CC_GUESS_ALL_OR_ONE,   /* all contributors, or one */
    CC_GUESS_OUTSIDER,     /* one rank that should not contribute */
    CC_GUESS_OP,           /* `first` is a row of cc_ops */
    CC_GUESS_ORIGIN,       /* a contributor and a shift, from cc_find_origins */
} cc_guess_scope;

typedef struct {
    const cc_trial *trial;
    const cc_evidence *evidence;
    char *terms;   /* room for twice the contributors' terms */
    int *order;    /* the order of operands that last explained an element */
    int *searches; /* how many more full searches for such an order are allowed */
} cc_inquiry;

typedef struct {
    cc_label label;
    cc_guess_scope scope;
    bool (*predicts)(const cc_inquiry *inquiry, cc_guess guess);
    const char *particulars; /* how the guess reads: goes after the ranks, or before the op */
} cc_cause;

const cc_cause *cc_cause_at(size_t index);

bool cc_predicts_unwritten(const cc_inquiry *inquiry, cc_guess guess);
bool cc_predicts_other_order(const cc_inquiry *inquiry, cc_guess guess);
bool cc_predicts_other_origin(const cc_inquiry *inquiry, cc_guess guess);
bool cc_predicts_x87(const cc_inquiry *inquiry, cc_guess guess);

/* Places in the inputs whose result is what was observed. Returns how many it wrote, at most `room`. */
size_t cc_find_origins(const cc_inquiry *inquiry, cc_guess *guesses, size_t room);

/* Would the observed element be right, were these its terms? */
bool cc_right_for(const cc_inquiry *inquiry, const cc_rule *rule, int terms, const void *observed);

static inline uint64_t cc_input_index(const cc_evidence *evidence)
{
    return evidence->region->first_index + evidence->element;
}

#endif
