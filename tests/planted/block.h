/* block.h - reads and damages typed data.
 *
 * Data moves through MPI_Pack and MPI_Unpack, so a bug that spoils a result does not also write
 * into a type's holes. Every function is local, and aborts the job when memory runs out. */
#ifndef PLANTED_BLOCK_H
#define PLANTED_BLOCK_H

#include "call.h"

#pragma GCC visibility push(hidden)

typedef struct {
    char *at;
    int count;
    MPI_Datatype type;
    void *owned; /* for the caller to free; NULL in a view of other memory */
} block;

/* A block's data without its holes. */
typedef struct {
    unsigned char *bytes;
    size_t size;
} packed;

/* Zeroed memory for the caller to free. */
void *allocate(size_t bytes);

/* Views: of s->count elements, of the part that goes to or comes from a rank, of part of a block. */
block whole(const side *s);
block block_of(const side *s, int rank);
block slice(block b, int first, int count);

/* The lowest byte of a block's data, and the byte after its highest. */
char *block_begin(block b);
char *block_end(block b);

block block_new(int count, MPI_Datatype type);
block block_clone(block b);
void block_copy(block to, block from);
void block_zero(block b);

/* The caller frees the bytes, or passes them to `restore`. */
packed save(block b);
/* Writes saved data into a block of the same size, and frees it. */
void restore(block b, packed saved);

/* Changes every byte in [begin, end), whatever guard pattern it holds and however often it is hit. */
void scribble(char *begin, const char *end);
void scribble_on_holes(block b);

#pragma GCC visibility pop
#endif
