/* harness/watch/mpi/buffers.h - a call's buffers, for the files that look into them. Only value bytes count,
 * never holes or padding. Local. */
#ifndef CC_HARNESS_WATCH_MPI_BUFFERS_H
#define CC_HARNESS_WATCH_MPI_BUFFERS_H

#include "harness/watch/mpi/interceptor.h"

enum { CC_INPUT, CC_OUTPUT };

/* A block that is not empty. */
typedef struct {
    uintptr_t address;
    int64_t count;
    int block;
    cc_type_facts facts;
    MPI_Datatype type;         /* unless it is dense: our own handle, since the program may free its */
    unsigned char *mask;       /* of the value bytes of a packed item; NULL if all are */
    cc_watched_buffers *owner; /* the pending call that writes it; or NULL */
} cc_piece;

typedef struct {
    cc_piece *at;
    size_t count, capacity;
} cc_pieces;

struct cc_watched_buffers {
    cc_pieces sides[2];
    cc_event_fault origin;
    bool in_place, has_request, is_message;
    bool readable;
    bool has_contents, inputs_must_stay;
    uint64_t arguments;
    cc_event_contents contents;
    cc_summaries *summaries; /* or NULL */

    /* The start of the output, as it was after the post and as the wait began; for pending.c. */
    char *snapshots;
    size_t snapshot_bytes;
    uint64_t posted_in; /* which call of MPI */
    bool was_written;
    bool is_misused; /* by the program, so a wrong result would not be the library's fault */
};

static inline const char *cc_pointer_to(uintptr_t address)
{
    return (const char *)address; // NOLINT(performance-no-int-to-ptr): MPI_BOTTOM makes addresses of numbers
}

/* pieces.c */

/* `only` is one block, or -1 for all. Without `is_read`, only gapless blocks are added. */
void cc_pieces_add(cc_pieces *list, const cc_watched_side *side, int only, bool is_read);
void cc_pieces_free(const cc_pieces *list);
bool cc_pieces_are_readable(const cc_pieces *list);

typedef void cc_chunk_visitor(void *context, const char *bytes, size_t length);

/* Gives it packed, in chunks of whole items. */
void cc_visit_piece(const cc_piece *p, cc_chunk_visitor *visit, void *context);

/* Stored digests hold this, so it must not change. */
uint64_t cc_digest_pieces(const cc_pieces *list);

/* pending.c */

/* Reports an overlap with a pending call's outputs. If this call has a request, its own then count as such.
 */
void cc_claim_outputs(cc_watched_buffers *buffers);

/* Once the call is complete. Reports outputs that the program has written meanwhile. */
void cc_release_outputs(cc_watched_buffers *buffers);

#endif
