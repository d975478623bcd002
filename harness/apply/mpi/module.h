/* harness/apply/mpi/module.h - the parts of the module that makes a program's calls by plans. */
#ifndef CC_HARNESS_APPLY_MPI_MODULE_H
#define CC_HARNESS_APPLY_MPI_MODULE_H

#include "harness/apply/plans.h"
#include "synth/schedule/graph.h"

#include <mpi.h>

/* calls.c: all are Local. */

/* A rank's input or output, as the program has it. It has no blocks where the call ignores it. */
typedef struct {
    char *buffer;
    int blocks, count; /* the second is of items in a block */
    MPI_Datatype type;
} cc_program_side;

typedef struct {
    cc_collective collective; /* as it is scheduled */
    MPI_Comm comm;
    int rank, size, root;
    cc_program_side input, output;
    const cc_type *type; /* bytes, unless it reduces */
    const cc_op *op;     /* or NULL */
    uint64_t elements;   /* of a block */
    bool overlaps;       /* the output may hold the input */
} cc_program_call;

MPI_Comm cc_comm_of_call(cc_collective collective, void *const *arguments);

/* For a call on an intracommunicator. False if no plan can make it, which valid calls have alike on all
 * ranks. */
bool cc_read_program_call(cc_collective collective, void *const *arguments, cc_program_call *call);

/* Can a plan use its memory as it is? */
bool cc_is_dense(const cc_program_call *call, const cc_program_side *side);

/* Between a side and its blocks of `block_bytes` in a row. They return MPI's code. */
int cc_pack_side(const cc_program_call *call, const cc_program_side *side, char *packed, size_t block_bytes);
int cc_unpack_side(const cc_program_call *call, const cc_program_side *side, const char *packed,
                   size_t block_bytes);

/* execution.c */

/* Collective. `twin` has the call's ranks, and no other messages. Returns MPI's code. */
int cc_execute(const cc_program_call *call, const cc_graph *graph, MPI_Comm twin);

#endif
