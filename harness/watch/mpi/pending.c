/* The buffers of a pending call are the library's. This finds other uses of them. */
#include "harness/watch/mpi/buffers.h"

#include "harness/watch/client/program.h"
#include "support/memory.h"

#include <search.h>
#include <stdlib.h>

/* A longer collective may be moved by a peer or a network card, while this process makes no call. */
enum { MOST_SNAPSHOT_BYTES = 4096, MOST_BYTES_OF_A_COLLECTIVE = 1024 };

static cc_mutex lock = CC_MUTEX_INITIALIZER;
static void *claimed; /* a tree of gapless pieces, none of which overlap */
static _Atomic size_t claimed_count;

bool cc_any_buffer_is_pending(void)
{
    return claimed_count;
}

static uintptr_t start_of(const cc_piece *p)
{
    return p->address + (uintptr_t)p->facts.true_lower_bound;
}

static size_t bytes_of(const cc_piece *p)
{
    return (size_t)p->count * (size_t)p->facts.size;
}

/* Those that overlap count as equal. */
static int by_address(const void *a, const void *b)
{
    return start_of(a) + bytes_of(a) <= start_of(b) ? -1 : start_of(b) + bytes_of(b) <= start_of(a);
}

static void report(cc_watched_buffers *buffers, const char *sentence)
{
    cc_report_fault(buffers->origin, CC_KIND_BUFFER_CHANGED, "buffer", sentence);
    buffers->is_misused = true;
}

static bool reports_overlap(cc_watched_buffers *buffers, int side)
{
    const cc_pieces *list = &buffers->sides[side];

    for (const cc_piece *p = list->at; claimed_count && p < list->at + list->count; p++) {
        cc_piece *const *other = p->facts.gapless ? tfind(p, &claimed, by_address) : NULL;

        if (!other)
            continue;

        cc_watched_buffers *owner = (*other)->owner;
        char *sentence = cc_format("its %s buffer overlaps the receive buffer of a pending %s",
                                   side == CC_OUTPUT ? "receive" : "send", owner->origin.name);
        buffers->origin.other_site = owner->origin.site;
        report(buffers, sentence);
        buffers->origin.other_site = 0;
        owner->is_misused = true;
        free(sentence);
        return true;
    }
    return false;
}

void cc_claim_outputs(cc_watched_buffers *buffers)
{
    const cc_pieces *list = &buffers->sides[CC_OUTPUT];

    buffers->is_misused = false;
    if (!claimed_count && !(buffers->has_request && list->count))
        return;
    cc_lock(&lock);
    if (!reports_overlap(buffers, CC_OUTPUT))
        reports_overlap(buffers, CC_INPUT);
    for (cc_piece *p = list->at; buffers->has_request && p < list->at + list->count; p++) {
        cc_piece *const *found = p->facts.gapless && !p->owner ? tsearch(p, &claimed, by_address) : NULL;

        if (found && *found == p) {
            p->owner = buffers;
            claimed_count++;
        }
    }
    cc_unlock(&lock);
}

static void unclaim_outputs(cc_watched_buffers *buffers)
{
    const cc_pieces *list = &buffers->sides[CC_OUTPUT];

    buffers->snapshot_bytes = 0;
    buffers->was_written = false;
    if (!buffers->has_request || !list->count)
        return;
    cc_lock(&lock);
    for (cc_piece *p = list->at; p < list->at + list->count; p++) {
        if (p->owner) {
            tdelete(p, &claimed, by_address);
            claimed_count--;
        }
        p->owner = NULL;
    }
    cc_unlock(&lock);
}

void cc_buffers_abandon(cc_watched_buffers *buffers)
{
    if (!buffers)
        return;
    unclaim_outputs(buffers);
    buffers->inputs_must_stay = false;
}

static bool has_progress_thread(void)
{
    static const char *const names[] = {"MPIR_CVAR_ASYNC_PROGRESS", "MPICH_ASYNC_PROGRESS",
                                        "I_MPI_ASYNC_PROGRESS"};
    bool found = false;

    for (size_t i = 0; i < CC_COUNT_OF(names); i++)
        found |= getenv(names[i]) != NULL;
    return found;
}

/* Of the gapless pieces that follow each other from the first. */
static size_t bytes_in_a_row(const cc_pieces *list)
{
    size_t bytes = 0;

    for (const cc_piece *p = list->at; p < list->at + list->count && p->facts.gapless && !p->mask &&
                                       start_of(p) == start_of(list->at) + bytes;
         p++)
        bytes += bytes_of(p);
    return bytes;
}

static bool take_snapshot(const cc_watched_buffers *buffers, char *snapshot)
{
    return cc_peek(cc_pointer_to(start_of(buffers->sides[CC_OUTPUT].at)), snapshot, buffers->snapshot_bytes);
}

void cc_buffers_posted(cc_watched_buffers *buffers, const cc_shim_services *shim)
{
    const size_t bytes = buffers ? bytes_in_a_row(&buffers->sides[CC_OUTPUT]) : 0;

    if (!bytes || (!buffers->is_message && bytes > MOST_BYTES_OF_A_COLLECTIVE))
        return;
    buffers->snapshot_bytes = cc_min_size(bytes, MOST_SNAPSHOT_BYTES);
    if (!buffers->snapshots)
        buffers->snapshots = cc_alloc(2, buffers->snapshot_bytes);
    if (!take_snapshot(buffers, buffers->snapshots))
        buffers->snapshot_bytes = 0;
    buffers->posted_in = shim->mpi_calls();
}

/* A receive writes each byte once. A collective may keep partial results in its output, so only a change
 * while the library cannot have run counts. */
void cc_buffers_awaited(cc_watched_buffers *buffers, const cc_shim_services *shim)
{
    if (!buffers || !buffers->snapshot_bytes || buffers->was_written ||
        (!buffers->is_message && (shim->mpi_calls() != buffers->posted_in + 1 || cc_is_threaded())))
        return;

    char *at_wait = buffers->snapshots + buffers->snapshot_bytes;
    buffers->was_written = take_snapshot(buffers, at_wait) &&
                           memcmp(buffers->snapshots, at_wait, buffers->snapshot_bytes) != 0 &&
                           (buffers->is_message || !has_progress_thread());
}

/* A byte of a message that has changed to its final value may be the library's doing. */
void cc_release_outputs(cc_watched_buffers *buffers)
{
    char at_end[MOST_SNAPSHOT_BYTES];
    size_t i = buffers->was_written && !buffers->is_misused && take_snapshot(buffers, at_end)
                   ? 0
                   : buffers->snapshot_bytes;

    for (; i < buffers->snapshot_bytes; i++) {
        const char at_wait = buffers->snapshots[buffers->snapshot_bytes + i];

        if (at_wait != buffers->snapshots[i] && (at_wait != at_end[i] || !buffers->is_message)) {
            buffers->origin.needs_one_host = !buffers->is_message;
            report(buffers, "the receive buffer was written before the request was complete");
            buffers->origin.needs_one_host = false;
            break;
        }
    }
    unclaim_outputs(buffers);
}

void cc_buffers_check_inputs(cc_watched_buffers *buffers)
{
    if (!buffers || !buffers->inputs_must_stay)
        return;
    buffers->inputs_must_stay = false;
    if (!cc_pieces_are_readable(&buffers->sides[CC_INPUT]) ||
        cc_digest_pieces(&buffers->sides[CC_INPUT]) != buffers->contents.digests[CC_INPUT])
        report(buffers, "the send buffer changed before the request was complete");
}
