/* collcheck/reproducible.h - sums over MPI ranks whose bits depend only on the addends.
 *
 * Each element is the exact sum of all its addends, rounded once to nearest, ties to even. So the order, the
 * algorithm, the position in the buffer and the number of ranks make no difference. Link with
 * -lcollcheck_reproducible. */
#ifndef COLLCHECK_REPRODUCIBLE_H
#define COLLCHECK_REPRODUCIBLE_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    COLLCHECK_F32,
    COLLCHECK_F64,
    COLLCHECK_F16,
    COLLCHECK_BF16,
    COLLCHECK_FP8_E5M2,
    COLLCHECK_FP8_E4M3
} collcheck_float;

/* `send` holds `addends` rows of `count` elements, one after another. Ranks may differ in `addends`, and may
 * have none. With MPI_IN_PLACE the rows are in `receive`.
 *
 * Both functions are collective over an intracommunicator, and return an MPI error code. If a rank's
 * arguments are invalid, or ranks differ in the function, count or type, every rank gets MPI_ERR_ARG. */
int collcheck_allreduce(const void *send, void *receive, size_t count, int addends, collcheck_float type,
                        MPI_Comm comm);

/* A row has `count` elements for each rank, and rank r receives the sums of the r-th `count`. */
int collcheck_reduce_scatter(const void *send, void *receive, size_t count, int addends, collcheck_float type,
                             MPI_Comm comm);

#ifdef __cplusplus
}
#endif

#endif
