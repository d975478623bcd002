/* reduction.h - reductions with the wrong operands, or with doctored ones. */
#ifndef PLANTED_REDUCTION_H
#define PLANTED_REDUCTION_H

#include "block.h"

#pragma GCC visibility push(hidden)

/* Local. A view of all that this rank contributes, whether or not the call is in place. */
block input_of(const call *c);

/* Collective. Combines the inputs of `n` ranks, n >= 1, from left to right: those of `first`,
 * `first + step` and so on, modulo the rank count. The caller frees the result. */
block fold(const call *c, int first, int step, int n);

/* Collective. Like fold, but stores the result in the receive buffer where that is significant. */
int fold_into_result(const call *c, int first, int step, int n);

/* Rewrites one element of a predefined type, which need not be aligned. */
typedef void element_edit(char *element, MPI_Datatype type);

/* Collective. Makes the real call on an edited copy of the input, then edits the result.
 * Either edit may be NULL. Not for reduce_scatter or exscan. */
int forward_edited(const call *c, element_edit *edit_input, element_edit *edit_result);

/* Local. Access to a float or a double. */
double load_real(const char *element, MPI_Datatype type);
void store_real(char *element, MPI_Datatype type, double value);

#pragma GCC visibility pop
#endif
