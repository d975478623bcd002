#include "harness/watch/client/comm_slot.h"

#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/assert.h"
#include "support/memory.h"

#include <stdarg.h>
#include <stdatomic.h>

/* Numbers are used again, so that the monitor's table stays small. */
static cc_mutex lock = CC_MUTEX_INITIALIZER;
static uint32_t *free_numbers, next_number;
static size_t free_count, free_capacity;

void cc_comm_slot_join(cc_comm_slot *comm_slot)
{
    CC_ASSERT(!comm_slot->left);
    cc_lock(&lock);
    comm_slot->is.comm_slot = free_count ? free_numbers[--free_count] : next_number++;
    cc_event_buffer_put(CC_EVENT_JOIN, &comm_slot->is, sizeof comm_slot->is, NULL, 0);
    cc_unlock(&lock);
}

void cc_comm_slot_leave(cc_comm_slot *comm_slot, const char *by, uint64_t site, bool abandoned)
{
    cc_event_leave leave = {comm_slot->is.comm_slot, abandoned, site, ""};

    if (comm_slot->left || !cc_event_buffer_is_open())
        return;
    comm_slot->left = true;
    snprintf(leave.by, sizeof leave.by, "%s", by);
    cc_lock(&lock);
    cc_event_buffer_put(CC_EVENT_LEAVE, &leave, sizeof leave, NULL, 0);
    free_numbers = cc_reserve(free_numbers, &free_capacity, free_count + 1, sizeof *free_numbers);
    free_numbers[free_count++] = comm_slot->is.comm_slot;
    cc_unlock(&lock);
}

void cc_comm_slot_name(cc_comm_slot *comm_slot, const char *format, ...)
{
    char whole[3 * CC_CHANNEL_NAME_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(whole, sizeof whole, format, arguments);
    va_end(arguments);

    const size_t length = strlen(whole), kept = cc_min_size(length, sizeof comm_slot->is.name - 1);
    memcpy(comm_slot->is.name, whole + length - kept, kept + 1);
    if (kept < length)
        memcpy(comm_slot->is.name, "...", strlen("..."));
}

void cc_abridge(char *kept, size_t capacity, const char *text)
{
    const size_t ending = strlen("... 12345678") + 1;

    if ((size_t)snprintf(kept, capacity, "%s", text) >= capacity)
        snprintf(kept + capacity - ending, ending, "... %08x", (unsigned)cc_key_of(text));
}

void cc_definition_start(cc_event_definition *definition, const char *name, uint64_t site)
{
    memset(definition, 0, sizeof *definition);
    definition->site = site;
    definition->head.present = true;
    memcpy(definition->name, name, strnlen(name, sizeof definition->name - 1));
}

cc_call_place cc_comm_slot_place(const cc_comm_slot *comm_slot, uint64_t number)
{
    return (cc_call_place){
        .comm_slot = comm_slot->is.comm_slot, .channel = (uint32_t)comm_slot->is.channel, .number = number};
}

/* The libraries allow one call at a time on a communicator, so no other thread counts now. */
static cc_call_place count_call(cc_comm_slot *comm_slot)
{
    const uint64_t number = atomic_load_explicit(&comm_slot->calls, memory_order_relaxed) + 1;

    atomic_store_explicit(&comm_slot->calls, number, memory_order_relaxed);
    return cc_comm_slot_place(comm_slot, number);
}

cc_call_place cc_comm_slot_call(cc_comm_slot *comm_slot, const cc_event_definition *definition,
                                const cc_payload *payloads, const cc_event_after *after)
{
    comm_slot->latest = cc_event_buffer_call(comm_slot->is.comm_slot, definition, payloads, after);
    return count_call(comm_slot);
}

cc_call_place cc_comm_slot_repeat(cc_comm_slot *comm_slot, cc_definition_id definition)
{
    return cc_event_buffer_repeat(comm_slot->is.comm_slot, definition) ? count_call(comm_slot)
                                                                       : (cc_call_place){0};
}

cc_event_fault cc_fault_origin(const cc_comm_slot *comm_slot, uint64_t number, const char *name,
                               uint64_t site)
{
    cc_event_fault origin = {.site = site, .rank = -1};

    memcpy(origin.name, name, strnlen(name, sizeof origin.name - 1));
    if (comm_slot) {
        origin.place = cc_comm_slot_place(comm_slot, number);
        origin.rank = comm_slot->is.rank;
        origin.size = comm_slot->is.size;
        memcpy(origin.channel, comm_slot->is.name, sizeof origin.channel);
    }
    return origin;
}

void cc_report_fault(cc_event_fault origin, cc_kind kind, const char *field, const char *sentence)
{
    origin.kind = kind;
    snprintf(origin.field, sizeof origin.field, "%s", field);
    cc_event_buffer_put(CC_EVENT_FAULT, &origin, sizeof origin, sentence, strlen(sentence));
}

uint64_t cc_digest_arguments(const cc_event_definition *definition, const cc_payload *payloads)
{
    const cc_call_head *head = &definition->head;
    uint64_t digest = cc_mix(cc_mix(cc_mix(head->collective, (uint64_t)head->root), (uint64_t)head->op),
                             (uint64_t)definition->blocks[0]);

    for (int i = 0; i < definition->blocks[0] + definition->blocks[1]; i++)
        digest = cc_mix(digest, cc_signature_repeat(payloads[i].item, payloads[i].count).hash[0]);
    return digest;
}

cc_event_contents cc_contents_of(const cc_event_fault *origin, uint64_t arguments)
{
    cc_event_contents contents = {.number = origin->place.number,
                                  .site = origin->site,
                                  .rank = origin->rank,
                                  .size = origin->size,
                                  .channel_id = origin->place.channel,
                                  .arguments = arguments};

    memcpy(contents.channel, origin->channel, sizeof contents.channel);
    memcpy(contents.name, origin->name, sizeof contents.name);
    return contents;
}

bool cc_is_captured(const cc_event_fault *origin)
{
    const cc_watch_settings *settings = cc_event_buffer_settings();

    return settings->capture_call == origin->place.number &&
           (*settings->capture_channel
                ? strcmp(settings->capture_channel, origin->channel) == 0
                : strcmp(origin->channel, "world") == 0 || strcmp(origin->channel, "nccl1") == 0);
}
