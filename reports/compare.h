/* reports/compare.h - what changed between two runs. Local. */
#ifndef CC_REPORTS_COMPARE_H
#define CC_REPORTS_COMPARE_H

#include "reports/archive.h"
#include "reports/blocks.h"
#include "reports/overview.h"

typedef struct {
    bool bitwise;        /* changed bits are a regression */
    double error_growth; /* the factor by which an error may grow */
    double slowdown;     /* and a call's time; 0 for any */
} cc_gate;

typedef enum {
    CC_CHANGE_NEW_FAILURE,
    CC_CHANGE_VANISHED,
    CC_CHANGE_SKIPPED,
    CC_CHANGE_SLOWER,
    CC_CHANGE_WORSE_ACCURACY,
    CC_CHANGE_LESS_REPRODUCIBLE,
    CC_CHANGE_CHANGED_TREE,
    CC_CHANGE_CHANGED_BITS,
    CC_CHANGE_STILL_FAILING,
    CC_CHANGE_FIXED,
    CC_CHANGE_ADDED
} cc_change;

/* The ways in which a case can change. A label's help is its heading. */
extern const cc_table cc_changes_of_case;

/* A new object, as docs/comparing.md describes it. */
json_t *cc_compare(const cc_archive *old, const cc_archive *new, const cc_gate *gate);

cc_exit_status cc_comparison_status(const json_t *comparison);
void cc_comparison_blocks(const json_t *comparison, json_t *blocks);

/* A new object of strings: the libraries and environment of a run record. */
json_t *cc_flat_settings(const json_t *run);

/* A new array: {what, old, new} for each difference between two run records. */
json_t *cc_compare_settings(const json_t *old, const json_t *new);

#endif
