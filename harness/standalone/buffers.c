#include "harness/standalone/buffers.h"

#include "harness/standalone/cells.h"
#include "harness/standalone/elements.h"
#include "harness/standalone/parts.h"
#include "oracles/inputs/poison.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

/* What the steps need together. */
typedef struct {
    size_t bytes[CC_BUFFER_COUNT], alignment;
    bool reaches_below, is_misaligned, only_broadcasts;
} needs;

static void add_needs(const cc_outline *outline, const cc_case *c, needs *n)
{
    const cc_type *type = c->pattern.type;
    const cc_datatype *sent = c->pattern.datatypes->send;
    const size_t beyond = sent->lower_bound > 0 ? (size_t)sent->lower_bound * type->size : 0;
    cc_rank_part *parts = cc_rank_parts_of(outline, c, false);

    for (int rank = 0; rank < outline->ranks; rank++) {
        for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++) {
            const size_t bytes = parts[rank].placement.buffer_bytes[id] + beyond;

            n->bytes[id] = cc_max_size(n->bytes[id], bytes);
            if (c->pattern.collective == CC_BCAST)
                n->bytes[CC_RECEIVE_BUFFER] = cc_max_size(n->bytes[CC_RECEIVE_BUFFER], bytes);
        }
    }
    cc_rank_parts_free(outline, parts);
    n->alignment =
        cc_max_size(n->alignment, cc_max_size(type->scalar_size, type->group == CC_PAIR ? sizeof(int) : 1));
    n->reaches_below |= sent->lower_bound < 0;
    n->is_misaligned |= c->misaligned;
    n->only_broadcasts &= c->pattern.collective == CC_BCAST;
}

static size_t round_up(size_t number, size_t unit)
{
    return (number + unit - 1) / unit * unit;
}

/* The misalignment is that of scenarios/call/checked_call.c. */
static cc_program_buffer lay_out(const cc_program_buffers *buffers, const needs *n, cc_buffer_id id,
                                 bool is_guarded)
{
    const size_t guard = is_guarded ? CC_GUARD_BYTES : 0, size = buffers->pattern->type->size;
    cc_program_buffer buffer = {.lead = is_guarded ? guard : n->reaches_below ? CC_CACHE_LINE : 0};

    buffer.lead += n->is_misaligned ? n->alignment * (1 + 2 * (size_t)id) : 0;
    buffer.bytes =
        round_up(cc_max_size(buffer.lead + n->bytes[id] + guard, 1), buffer.lead ? CC_CACHE_LINE : size);
    return buffer;
}

cc_buffer_id cc_overwritten_buffer(const cc_outline *outline)
{
    const bool is_named = strstr(cc_json_get_text(outline->job->failure, CC_KEY_MESSAGE), "send buffer");

    return is_named && cc_last_step(outline)->c.pattern.collective != CC_BCAST ? CC_SEND_BUFFER
                                                                               : CC_RECEIVE_BUFFER;
}

static bool has_guards(const cc_outline *outline, cc_buffer_id id)
{
    return outline->closeness & CC_WITH_DETAILS ||
           (outline->kind == CC_KIND_OVERRUN && id == cc_overwritten_buffer(outline));
}

cc_program_buffers cc_buffers_for(cc_source *source, const cc_outline *outline, bool of_companions)
{
    const cc_step *last = cc_last_step(outline);

    cc_program_buffers buffers = {.source = source,
                                  .pattern = &last->c.pattern,
                                  .is_mapped = !of_companions && last->c.idiom == CC_REMAPPED,
                                  .is_freed = outline->kind == CC_KIND_CRASH};
    needs n = {.only_broadcasts = true};

    for (const cc_step *step = outline->steps; step <= last; step++)
        if (!of_companions || step->has_companion)
            add_needs(outline, of_companions ? &step->companion : &step->c, &n);
    buffers.is_single = n.only_broadcasts;
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++) {
        cc_program_buffer *buffer = &buffers.at[id];

        *buffer = lay_out(&buffers, &n, id, has_guards(outline, id) && !of_companions);
        buffer->name = cc_code(source, "%s%s", of_companions ? "other_" : "",
                               id == CC_SEND_BUFFER ? "send"
                               : buffers.is_single  ? "buffer"
                                                    : "recv");
        buffer->memory =
            buffer->lead || buffers.is_mapped ? cc_code(source, "%s_memory", buffer->name) : buffer->name;
        buffer->size =
            buffer->memory != buffer->name
                ? cc_code(source, "%zu", buffer->bytes)
                : cc_code(source, "%s * sizeof *%s",
                          cc_items(source, (long long)(buffer->bytes / buffers.pattern->type->size)),
                          buffer->name);
    }
    return buffers;
}

static const char *mapping(cc_source *source, const cc_program_buffer *buffer, const char *address)
{
    cc_include(source, "sys/mman.h");
    return cc_code(source, "mmap(%s, %s, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)",
                   address, buffer->size);
}

static const char *address_in_memory(const cc_program_buffers *buffers, const cc_program_buffer *buffer)
{
    return cc_code(buffers->source, "(%s *)(%s + %zu)", cc_stored_type(buffers->source, buffers->pattern),
                   buffer->memory, buffer->lead);
}

static void declare(const cc_program_buffers *buffers, const cc_program_buffer *buffer)
{
    cc_source *source = buffers->source;
    const char *type = cc_stored_type(source, buffers->pattern), *text;

    cc_include(source, "stdlib.h");
    if (buffer->memory == buffer->name) {
        text = cc_code(source, "%s *@ = calloc(%s, sizeof *@);", type,
                       cc_items(source, (long long)(buffer->bytes / buffers->pattern->type->size)));
    } else {
        cc_include(source, "string.h");
        text = cc_code(source, "unsigned char *%s = %s;\n%s *@ = %s;", buffer->memory,
                       buffers->is_mapped ? mapping(source, buffer, "NULL")
                                          : cc_code(source, "memset(aligned_alloc(%d, %s), 0, %s)",
                                                    CC_CACHE_LINE, buffer->size, buffer->size),
                       type, address_in_memory(buffers, buffer));
    }
    cc_define(source, (cc_definition){CC_SECTION_OBJECTS, buffer->name, text,
                                      buffers->is_freed && !buffers->is_mapped
                                          ? cc_code(source, "free(%s);", buffer->memory)
                                          : NULL});
}

const cc_program_buffer *cc_use_buffer(cc_program_buffers *buffers, cc_buffer_id id)
{
    cc_program_buffer *buffer = &buffers->at[buffers->is_single ? CC_RECEIVE_BUFFER : id];

    if (!buffer->is_declared)
        declare(buffers, buffer);
    buffer->is_declared = true;
    return buffer;
}

const char *cc_remapping(const cc_program_buffers *buffers)
{
    cc_text lines = {0};

    for (const cc_program_buffer *b = buffers->at; buffers->is_mapped && b < buffers->at + CC_BUFFER_COUNT;
         b++)
        if (b->is_declared)
            cc_text_add_item(&lines, "\n", "munmap(%s, %s);\n%s = %s;\n%s = %s;", b->memory, b->size,
                             b->memory, mapping(buffers->source, b, b->memory), b->name,
                             address_in_memory(buffers, b));
    return cc_keep_text(buffers->source, &lines);
}
