/* harness/standalone/mpi_sides.h - what one rank passes to an MPI collective, as harness/backends/mpi/calls.c
 * and retype.c work it out. Local. */
#ifndef CC_HARNESS_STANDALONE_MPI_SIDES_H
#define CC_HARNESS_STANDALONE_MPI_SIDES_H

#include "harness/standalone/interface.h"

typedef struct {
    long long count, displacement;
    const cc_datatype *datatype;
    const char *type;
} cc_written_block;

typedef struct {
    enum { CC_PASSES_BUFFER, CC_PASSES_IN_PLACE, CC_PASSES_BOTTOM } passes;
    cc_buffer_id id;
    long long shift;          /* of the address, in bytes */
    cc_written_block *blocks; /* at least one, even with no neighbour; NULL where MPI ignores the side */
    int block_count;
} cc_written_side;

typedef struct {
    cc_written_side send, receive, shares;
    long long items; /* of the case's shape, in one item of a reduction's type */
} cc_written_sides;

/* The caller ends with cc_written_sides_free. */
cc_written_sides cc_written_sides_of(const cc_program_call *call, int rank);
void cc_written_sides_free(cc_written_sides *sides);

/* Does the idiom make types of its own? */
bool cc_idiom_retypes(cc_idiom idiom);

#endif
