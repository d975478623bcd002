/* harness/standalone/cells.h - a value for each rank and block, as the shortest C for it.
 *
 * The expressions are in the program's `rank`, and in `b` for the block. Local. */
#ifndef CC_HARNESS_STANDALONE_CELLS_H
#define CC_HARNESS_STANDALONE_CELLS_H

#include "harness/standalone/source.h"

typedef struct {
    bool is_set; /* otherwise any value will do */
    long long number;
    const char *word; /* an expression; or NULL for the number */
} cc_cell;

typedef struct {
    cc_source *source;
    int columns;
    bool counts_items; /* so a multiple of the source's unit is written with COUNT */
    cc_cell *at;
} cc_cells;

/* A row for each rank, with none set. The last four functions below each end the cells. */
cc_cells cc_cells_new(cc_source *source, int columns);
cc_cells cc_item_cells_new(cc_source *source, int columns);

void cc_set_number(cc_cells cells, int rank, int column, long long number);
void cc_set_word(cc_cells cells, int rank, int column, const char *word);

/* A number of items, with COUNT where it is a multiple of that. */
const char *cc_items(cc_source *source, long long number);

/* If no formula fits, there is a table of `type`. One of numbers gets the name. */
const char *cc_expression_of(cc_cells cells, const char *type, const char *name);

/* For one column of 0 and 1: a condition, or NULL if it always holds. */
const char *cc_condition_of(cc_cells cells, const char *name);

/* The rank's row, as an array. One of words is declared by a line that is added to `declarations`. */
const char *cc_number_array_of(cc_cells cells, const char *type, const char *name);
const char *cc_word_array_of(cc_cells cells, const char *type, const char *name, cc_text *declarations);

#endif
