/* block.c - reads and damages typed data. */
#include "block.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *allocate(size_t bytes)
{
    void *memory = calloc(bytes ? bytes : 1, 1);

    if (!memory) {
        fprintf(stderr, "planted: cannot allocate %zu bytes\n", bytes);
        abort();
    }
    return memory;
}

static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint lb, extent;

    PMPI_Type_get_extent(type, &lb, &extent);
    return extent;
}

block whole(const side *s)
{
    return (block){.at = s->buf, .count = s->count, .type = s->type};
}

block block_of(const side *s, int rank)
{
    if (s->types) /* alltoallw counts its displacements in bytes */
        return (block){
            .at = (char *)s->buf + s->displs[rank], .count = s->counts[rank], .type = s->types[rank]};
    if (s->displs)
        return slice(whole(s), s->displs[rank], s->counts[rank]);
    return slice(whole(s), rank * s->count, s->count);
}

block slice(block b, int first, int count)
{
    return (block){.at = b.at + first * extent_of(b.type), .count = count, .type = b.type};
}

typedef struct {
    MPI_Aint low, high;
} span;

/* Where the data of `count` elements lies, relative to their address. */
static span span_of(int count, MPI_Datatype type)
{
    MPI_Aint lb, extent;

    if (count == 0)
        return (span){0, 0};
    PMPI_Type_get_true_extent(type, &lb, &extent);
    MPI_Aint last = (count - 1) * extent_of(type);
    return (span){lb + (last < 0 ? last : 0), lb + extent + (last > 0 ? last : 0)};
}

char *block_begin(block b)
{
    return b.at + span_of(b.count, b.type).low;
}

char *block_end(block b)
{
    return b.at + span_of(b.count, b.type).high;
}

block block_new(int count, MPI_Datatype type)
{
    const MPI_Aint align = _Alignof(max_align_t);
    span s = span_of(count, type);
    MPI_Aint before = s.low < 0 ? (align - 1 - s.low) / align * align : 0;
    MPI_Aint after = (s.high > 0 ? s.high : 0) + align; /* operators may write a pair's padding */
    char *memory = allocate((size_t)(before + after));

    return (block){.at = memory + before, .count = count, .type = type, .owned = memory};
}

block block_clone(block b)
{
    block clone = block_new(b.count, b.type);

    block_copy(clone, b);
    return clone;
}

void block_copy(block to, block from)
{
    restore(to, save(from));
}

void block_zero(block b)
{
    packed data = save(b);

    memset(data.bytes, 0, data.size);
    restore(b, data);
}

packed save(block b)
{
    packed data = {.size = side_bytes(&(side){.count = b.count, .type = b.type})};
    int position = 0;

    data.bytes = allocate(data.size);
    if (data.size > 0)
        PMPI_Pack(b.at, b.count, b.type, data.bytes, (int)data.size, &position, MPI_COMM_SELF);
    return data;
}

void restore(block b, packed saved)
{
    int position = 0;

    if (saved.size > 0)
        PMPI_Unpack(saved.bytes, (int)saved.size, &position, b.at, b.count, b.type, MPI_COMM_SELF);
    free(saved.bytes);
}

void scribble(char *begin, const char *end)
{
    for (unsigned char *byte = (unsigned char *)begin; byte < (const unsigned char *)end; byte++)
        *byte += 0x35; /* not an exclusive or, which a second call would undo */
}

void scribble_on_holes(block b)
{
    packed data = save(b);

    scribble(block_begin(b), block_end(b));
    restore(b, data);
}
