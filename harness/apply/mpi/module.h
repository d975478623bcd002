/* harness/apply/mpi/module.h - the parts of the module that makes a program's calls by plans. */
#ifndef CC_HARNESS_APPLY_MPI_MODULE_H
#define CC_HARNESS_APPLY_MPI_MODULE_H

#include "harness/apply/plans.h"
#include "synth/schedule/graph.h"

#include <limits.h>
#include <mpi.h>

/* calls.c: all are Local. */

/* A rank's input or output, as the program has it. It has no blocks where the call ignores it. */
typedef struct {
    char *buffer;
    int blocks;
    int64_t count; /* of items in a block */
    MPI_Datatype type;
    const void *counts, *displacements; /* of an alltoallv */
    bool is_large;
} cc_program_side;

typedef struct {
    cc_collective collective;    /* as it is scheduled */
    MPI_Comm comm, private_comm; /* the second has the same ranks, and no messages of the program's */
    int rank, size, root;
    cc_program_side input, output;
    const cc_type *type; /* bytes, unless it reduces */
    const cc_op *op;     /* or NULL */
    uint64_t elements;   /* of a block; in an alltoallv, about those of the largest buffer's */
    uint64_t *matrix;    /* of an alltoallv: the bytes from each rank to each; otherwise NULL */
    bool overlaps;       /* the output may hold the input */
} cc_program_call;

MPI_Comm cc_comm_of_call(cc_collective collective, void *const *arguments);

/* For a call on an intracommunicator. False if no plan can make it, which valid calls have alike on all
 * ranks. */
bool cc_read_program_call(cc_collective collective, void *const *arguments, bool is_large,
                          cc_program_call *call);

/* MPI counts the bytes of a message, and of a packed block, in an int. Padding adds some. */
#define CC_MOST_BLOCK_BYTES ((uint64_t)INT_MAX - (1 << 24))

char *cc_block_address(const cc_program_side *side, int block);
uint64_t cc_bytes_of_block(const cc_program_call *call, const cc_program_side *side, int block);

/* Can a plan use its memory as it is? */
bool cc_is_dense(const cc_program_side *side);

/* Between a side and its blocks in a row. Returns MPI's code. */
int cc_convert_side(const cc_program_call *call, const cc_program_side *side, char *packed, bool packs);

/* execution.c */

/* Collective. Returns MPI's code. */
int cc_execute(const cc_program_call *call, const cc_graph *graph);

#endif
