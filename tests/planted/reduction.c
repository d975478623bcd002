/* reduction.c - reductions with the wrong operands, or with doctored ones. */
#include "reduction.h"

#include <stdlib.h>
#include <string.h>

static bool has_result(const call *c)
{
    return c->collective != REDUCE || c->rank == c->root;
}

block input_of(const call *c)
{
    block input = whole(&c->recv);

    if (!is_in_place(c))
        input.at = c->send.buf;
    if (c->collective == REDUCE_SCATTER_BLOCK)
        input.count *= c->size;
    if (c->collective == REDUCE_SCATTER)
        for (int r = 0; r < c->size; r++)
            input.count += c->recv.counts[r];
    return input;
}

block fold(const call *c, int first, int step, int n)
{
    block mine = input_of(c);
    block all = block_new(mine.count * c->size, mine.type);
    block result = block_new(mine.count, mine.type);

    PMPI_Allgather(mine.at, mine.count, mine.type, all.at, mine.count, mine.type, c->comm);
    /* Backwards, because MPI_Reduce_local puts its new operand on the left. */
    for (int i = n - 1; i >= 0; i--) {
        int rank = ((first + i * step) % c->size + c->size) % c->size;
        block operand = slice(all, rank * mine.count, mine.count);

        if (i == n - 1)
            block_copy(result, operand);
        else
            PMPI_Reduce_local(operand.at, result.at, mine.count, mine.type, c->op);
    }
    free(all.owned);
    return result;
}

int fold_into_result(const call *c, int first, int step, int n)
{
    block result = fold(c, first, step, n);

    if (has_result(c))
        block_copy(whole(&c->recv), result);
    free(result.owned);
    return MPI_SUCCESS;
}

static void edit_each(block b, element_edit *edit)
{
    MPI_Aint lb, extent;

    PMPI_Type_get_extent(b.type, &lb, &extent);
    for (int i = 0; edit && i < b.count; i++)
        edit(b.at + i * extent, b.type);
}

int forward_edited(const call *c, element_edit *edit_input, element_edit *edit_result)
{
    block input = block_clone(input_of(c));
    call edited = *c;

    edit_each(input, edit_input);
    edited.send.buf = input.at;
    int status = forward(&edited);
    if (has_result(c))
        edit_each(whole(&c->recv), edit_result);
    free(input.owned);
    return status;
}

double load_real(const char *element, MPI_Datatype type)
{
    float narrow;
    double wide;

    if (type == MPI_FLOAT) {
        memcpy(&narrow, element, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, element, sizeof wide);
    return wide;
}

void store_real(char *element, MPI_Datatype type, double value)
{
    if (type == MPI_FLOAT) {
        float narrow = (float)value;
        memcpy(element, &narrow, sizeof narrow);
    } else {
        memcpy(element, &value, sizeof value);
    }
}
