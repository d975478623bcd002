/* What is in a call's buffers: digests, captures, and summaries for --verify. */
#include "harness/watch/mpi/buffers.h"

#include "support/clock.h"
#include "support/memory.h"

#include <stdlib.h>

bool cc_contents_are_wanted(uint64_t number)
{
    const cc_watch_settings *settings = cc_event_buffer_settings();

    return settings->digests || settings->verifies || settings->capture_call == number;
}

/* That of all its elements; or NULL. */
static const cc_type *element_of(const cc_type_facts *facts)
{
    const int64_t row = facts->signature.element;

    return facts->named || !facts->comparable || row == CC_MIXED_ELEMENTS ? facts->named
                                                                          : cc_type_at((size_t)row);
}

static cc_summaries *summaries_for(const cc_watched_buffers *buffers, const cc_watched_call *call,
                                   const cc_event_definition *definition, const cc_payload *payloads)
{
    const cc_type *type = NULL;
    bool is_first = true, is_derived = false, is_comparable = true;

    for (const cc_pieces *list = buffers->sides; list <= &buffers->sides[CC_OUTPUT]; list++) {
        for (const cc_piece *p = list->at; p < list->at + list->count; p++) {
            type = is_first || type == element_of(&p->facts) ? element_of(&p->facts) : NULL;
            is_first = false;
            is_derived |= !p->facts.predefined;
            is_comparable &= p->facts.comparable;
        }
    }
    /* An empty reduction has nothing to judge, and needs no note. */
    if (is_first && cc_reduces(call->collective) && call->sides[CC_INPUT].blocks &&
        call->sides[CC_INPUT].type && call->sides[CC_INPUT].type != MPI_DATATYPE_NULL)
        type = element_of(cc_facts_of(call->sides[CC_INPUT].type));

    cc_summaries *s = cc_summaries_new(definition, payloads, type);
    s->is.is_derived = is_derived;
    s->is.is_unjudged |= !is_comparable;
    if (!is_comparable)
        cc_event_buffer_unchecked("the results of calls with packed data or rare named types");
    return s;
}

cc_watched_buffers *cc_buffers_of(const cc_watched_call *call, cc_form form,
                                  const cc_event_definition *definition, const cc_payload *payloads)
{
    const cc_collective_contract *contract = cc_contract_of(call->collective);
    const cc_watch_settings *settings = cc_event_buffer_settings();
    cc_watched_buffers *buffers = cc_alloc(1, sizeof *buffers);
    const bool reads_inputs = definition || form != CC_BLOCKING;

    buffers->has_request = form != CC_BLOCKING;
    buffers->has_contents = definition;
    buffers->in_place = call->in_place && contract->sends.who != CC_ROOT;
    if (buffers->in_place && contract->reach == CC_MOVES)
        cc_pieces_add(&buffers->sides[CC_INPUT], &call->sides[CC_OUTPUT],
                      contract->sends.per_peer ? -1 : call->comm->rank, reads_inputs);
    else
        cc_pieces_add(&buffers->sides[CC_INPUT], &call->sides[CC_INPUT], -1, reads_inputs);
    if (call->collective != CC_EXSCAN || call->comm->rank)
        cc_pieces_add(&buffers->sides[CC_OUTPUT], &call->sides[CC_OUTPUT], -1, definition);
    if (definition && settings->digests)
        buffers->arguments = cc_digest_call_arguments(call, definition, payloads);
    if (definition && settings->verifies)
        buffers->summaries = summaries_for(buffers, call, definition, payloads);
    return buffers;
}

void cc_buffers_free(cc_watched_buffers *buffers)
{
    if (!buffers)
        return;
    cc_buffers_abandon(buffers);
    cc_pieces_free(&buffers->sides[CC_INPUT]);
    cc_pieces_free(&buffers->sides[CC_OUTPUT]);
    cc_summaries_free(buffers->summaries);
    free(buffers->snapshots);
    free(buffers);
}

static void send_chunk(void *context, const char *bytes, size_t length)
{
    cc_event_capture *capture = context;

    cc_event_buffer_put(CC_EVENT_CAPTURE, capture, sizeof *capture, bytes, length);
    capture->done += length;
}

static void capture(const cc_pieces *list, int rank, bool output)
{
    cc_event_capture about = {rank, output, list->count ? list->at->facts.signature.element : 0, 0, 0};

    for (size_t i = 0; i < list->count; i++) {
        const cc_type_facts *facts = &list->at[i].facts;

        about.bytes += (uint64_t)(list->at[i].count * facts->size);
        about.element = facts->comparable && facts->signature.element == about.element ? about.element
                                                                                       : CC_MIXED_ELEMENTS;
    }
    for (size_t i = 0; i < list->count; i++)
        cc_visit_piece(&list->at[i], send_chunk, &about);
}

/* A reduction's pairs are taken as they lie in memory, and not packed. A broadcast must leave its root's
 * buffer as it was. */
static void summarise(const cc_watched_buffers *buffers, int side)
{
    cc_summaries *s = buffers->summaries;
    const bool is_root_of_bcast = s->definition.head.collective == CC_BCAST && buffers->sides[CC_INPUT].count;
    const cc_pieces *list = &buffers->sides[is_root_of_bcast ? CC_INPUT : side];

    for (const cc_piece *p = list->at; !s->is.is_unjudged && p < list->at + list->count; p++) {
        const bool has_pairs = s->call.reduces && s->call.type->group == CC_PAIR;
        const size_t bytes = (size_t)p->count * (has_pairs ? s->call.type->size : (size_t)p->facts.size);

        cc_summaries_add_block(s, side == CC_OUTPUT, p->block, bytes);
        if (has_pairs || (p->facts.dense && !p->mask))
            cc_summaries_add_bytes(s, cc_pointer_to(p->address + (uintptr_t)p->facts.true_lower_bound),
                                   bytes);
        else
            cc_visit_piece(p, cc_summaries_add_bytes, s);
    }
}

void cc_buffers_before(cc_watched_buffers *buffers, const cc_event_fault *origin, const cc_event_join *member)
{
    if (!buffers)
        return;

    const bool digests = buffers->has_contents && cc_event_buffer_settings()->digests,
               is_captured = buffers->has_contents && cc_is_captured(origin),
               reads_outputs = digests || is_captured || buffers->summaries,
               guards_inputs = buffers->has_request && !buffers->in_place;
    buffers->origin = *origin;
    buffers->is_message = !member;
    cc_claim_outputs(buffers);
    if (buffers->summaries)
        cc_summaries_begin(buffers->summaries, member, origin->place.number);
    if (!reads_outputs && !guards_inputs)
        return;
    buffers->readable = cc_pieces_are_readable(&buffers->sides[CC_INPUT]) &&
                        (!reads_outputs || cc_pieces_are_readable(&buffers->sides[CC_OUTPUT]));
    buffers->inputs_must_stay = guards_inputs && buffers->readable;
    if (!buffers->readable) {
        cc_event_buffer_unchecked("what is in buffers that the host cannot read");
        return;
    }
    if (digests) {
        buffers->contents = cc_contents_of(origin, buffers->arguments);
        buffers->contents.times[CC_INPUT] = cc_clock_seconds(CLOCK_REALTIME);
    }
    if (digests || guards_inputs)
        buffers->contents.digests[CC_INPUT] = cc_digest_pieces(&buffers->sides[CC_INPUT]);
    if (is_captured)
        capture(&buffers->sides[CC_INPUT], origin->rank, false);
    if (buffers->summaries)
        summarise(buffers, CC_INPUT);
}

void cc_buffers_after(cc_watched_buffers *buffers)
{
    if (!buffers)
        return;
    cc_release_outputs(buffers);

    /* A program can free its buffer before the wait. */
    const bool readable = buffers->readable && buffers->has_contents &&
                          (!buffers->has_request || cc_pieces_are_readable(&buffers->sides[CC_OUTPUT]));
    if (readable && cc_event_buffer_settings()->digests) {
        buffers->contents.times[CC_OUTPUT] = cc_clock_seconds(CLOCK_REALTIME);
        buffers->contents.digests[CC_OUTPUT] = cc_digest_pieces(&buffers->sides[CC_OUTPUT]);
        cc_event_buffer_put(CC_EVENT_CONTENTS, &buffers->contents, sizeof buffers->contents, NULL, 0);
    }
    if (readable && cc_is_captured(&buffers->origin))
        capture(&buffers->sides[CC_OUTPUT], buffers->origin.rank, true);
    if (readable && buffers->summaries && !buffers->is_misused)
        summarise(buffers, CC_OUTPUT);
    if (buffers->summaries)
        cc_summaries_send(buffers->summaries, readable && !buffers->is_misused);
}
