/* reports/compare/changes.h - how a case can change between two runs, and which changes count. */
#ifndef CC_REPORTS_COMPARE_CHANGES_H
#define CC_REPORTS_COMPARE_CHANGES_H

#include <stdbool.h>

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
    CC_CHANGE_NOT_COMPARED,
    CC_CHANGE_DROPPED,
    CC_CHANGE_NOT_EXPLORED,
    CC_CHANGE_FIXED,
    CC_CHANGE_ADDED,
    CC_CHANGE_COUNT
} cc_change;

/* A way in which a case can change. */
typedef struct {
    const char *name, *heading;
    enum { CC_HARMLESS, CC_REGRESSION_IF_BITWISE, CC_REGRESSION } gravity;
} cc_change_row;

extern const cc_change_row cc_change_rows[CC_CHANGE_COUNT];

#endif
