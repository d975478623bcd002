#include "synth/solver/lp.h"

#include "support/assert.h"
#include "support/clock.h"
#include "support/memory.h"

#include <Clp_C_Interface.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* From this size, a first solve gains by Clp's presolve. */
enum { MANY_ROWS = 2000 };

enum { STOPPED = 3 }; /* Clp's status at a limit */

#define SHORTEST_TURN 0.02

typedef struct {
    int row, column;
    double value;
} entry;

typedef struct {
    double *at;
    size_t count, capacity;
} numbers;

/* What is new waits here, because Clp copies its matrix on each addition. */
struct cc_lp {
    Clp_Simplex *model;
    int rows, columns; /* that the model has */
    numbers least, most, costs;
    entry *entries;
    size_t entry_count, entry_capacity;
};

cc_lp *cc_lp_new(void)
{
    cc_lp *lp = cc_alloc(1, sizeof *lp);

    lp->model = Clp_newModel();
    Clp_setLogLevel(lp->model, 0);
    Clp_setPrimalTolerance(lp->model, 1e-10);
    Clp_setDualTolerance(lp->model, 1e-10);
    Clp_scaling(lp->model, 0);
    return lp;
}

void cc_lp_free(cc_lp *lp)
{
    Clp_deleteModel(lp->model);
    free(lp->least.at);
    free(lp->most.at);
    free(lp->costs.at);
    free(lp->entries);
    free(lp);
}

static int push(numbers *list, double value)
{
    list->at = cc_reserve(list->at, &list->capacity, list->count + 1, sizeof value);
    list->at[list->count] = value;
    return (int)list->count++;
}

int cc_lp_row(cc_lp *lp, double least, double most)
{
    push(&lp->least, least);
    return lp->rows + push(&lp->most, most);
}

int cc_lp_column(cc_lp *lp, double cost)
{
    return lp->columns + push(&lp->costs, cost);
}

void cc_lp_set(cc_lp *lp, int row, int column, double value)
{
    CC_ASSERT(row >= lp->rows || column >= lp->columns);
    lp->entries = cc_reserve(lp->entries, &lp->entry_capacity, lp->entry_count + 1, sizeof *lp->entries);
    lp->entries[lp->entry_count] = (entry){row, column, value};
    lp->entry_count += value != 0;
}

void cc_lp_change(cc_lp *lp, int column, double cost, double most)
{
    CC_ASSERT(column < lp->columns);

    double *copy = cc_alloc((size_t)lp->columns, sizeof *copy);

    memcpy(copy, Clp_getObjCoefficients(lp->model), (size_t)lp->columns * sizeof *copy);
    copy[column] = cost;
    Clp_chgObjCoefficients(lp->model, copy);
    memcpy(copy, Clp_getColUpper(lp->model), (size_t)lp->columns * sizeof *copy);
    copy[column] = most;
    Clp_chgColumnUpper(lp->model, copy);
    free(copy);
}

/* New rows take the entries in old columns, and new columns all the rest. */
static void hand_over(cc_lp *lp, bool as_rows)
{
    const size_t count = as_rows ? lp->most.count : lp->costs.count;
    CoinBigIndex *starts = cc_alloc(count + 2, sizeof *starts);
    int *indices = cc_alloc(lp->entry_count, sizeof *indices);
    double *values = cc_alloc(lp->entry_count, sizeof *values);

    for (int pass = 0; pass < 2; pass++) {
        for (const entry *e = lp->entries; e < lp->entries + lp->entry_count; e++) {
            const int line = as_rows ? e->row - lp->rows : e->column - lp->columns;

            if ((e->column < lp->columns) != as_rows)
                continue;
            if (!pass) {
                starts[line + 2]++;
                continue;
            }
            indices[starts[line + 1]] = as_rows ? e->column : e->row;
            values[starts[line + 1]++] = e->value;
        }
        for (size_t line = 0; !pass && line < count; line++)
            starts[line + 2] += starts[line + 1];
    }
    if (count && as_rows)
        Clp_addRows(lp->model, (int)count, lp->least.at, lp->most.at, starts, indices, values);
    else if (count)
        Clp_addColumns(lp->model, (int)count, NULL, NULL, lp->costs.at, starts, indices, values);
    free(starts);
    free(indices);
    free(values);
}

bool cc_lp_solve(cc_lp *lp, double seconds)
{
    const double deadline = cc_now() + seconds;
    const bool has_new_rows = lp->most.count;
    bool first = !lp->rows;

    hand_over(lp, true);
    hand_over(lp, false);
    lp->rows += (int)lp->most.count;
    lp->columns += (int)lp->costs.count;
    lp->least.count = lp->most.count = lp->costs.count = lp->entry_count = 0;
    /* Clp counts processor time, of which a busy machine gives less. So it gets a part of the time at once.
     */
    do {
        Clp_setMaximumSeconds(lp->model, fmin(1e9, SHORTEST_TURN + (deadline - cc_now()) / 4));
        /* Left to choose, Clp takes the primal simplex, which stalls on the degenerate vertices of flows. */
        if (first && lp->rows > MANY_ROWS)
            Clp_initialDualSolve(lp->model);
        else if (has_new_rows)
            Clp_dual(lp->model, 0);
        else
            Clp_primal(lp->model, 0);
        first = false;
    } while (Clp_status(lp->model) == STOPPED && cc_now() < deadline);
    return Clp_isProvenOptimal(lp->model);
}

const double *cc_lp_values(const cc_lp *lp)
{
    return Clp_getColSolution(lp->model);
}

const double *cc_lp_duals(const cc_lp *lp)
{
    return Clp_getRowPrice(lp->model);
}
