/* harness/standalone/buffers.h - a program's buffers, which all of its steps share.
 *
 * Each is as large as any rank needs it, and is declared when it is first named. Local. */
#ifndef CC_HARNESS_STANDALONE_BUFFERS_H
#define CC_HARNESS_STANDALONE_BUFFERS_H

#include "harness/standalone/outline.h"
#include "harness/standalone/source.h"

typedef struct {
    const char *name;
    const char *memory; /* the name of the allocation, which is another if it has room around the data */
    const char *size;   /* of that, in bytes */
    size_t bytes, lead; /* of the allocation; and in it before the buffer's address */
    bool is_declared;
} cc_program_buffer;

typedef struct {
    cc_source *source;
    const cc_pattern *pattern; /* whose elements they hold */
    bool is_mapped, is_freed;
    bool is_single; /* both ids mean the receive buffer, as in a broadcast */
    cc_program_buffer at[CC_BUFFER_COUNT];
} cc_program_buffers;

/* For the steps' own calls, or for their companions. */
cc_program_buffers cc_buffers_for(cc_source *source, const cc_outline *outline, bool of_companions);

/* The one that the last step wrote where it must not, if that is its failure. */
cc_buffer_id cc_overwritten_buffer(const cc_outline *outline);

const cc_program_buffer *cc_use_buffer(cc_program_buffers *buffers, cc_buffer_id id);

/* Statements that unmap the buffers that are in use, and map them again. */
const char *cc_remapping(const cc_program_buffers *buffers);

#endif
