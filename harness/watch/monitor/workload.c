/* The different collective calls that the program has made, for `run --cases-of`. */
#include "harness/watch/monitor/monitor.h"

#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

enum { MOST_CALLS = 10000 };

/* A block of mixed types counts as its bytes. */
static void add_blocks(cc_workload_call *call, cc_payloads blocks, bool *is_first)
{
    for (const cc_payload *block = blocks.at; block < blocks.at + blocks.count; block++) {
        const bool is_mixed = block->item.element == CC_MIXED_ELEMENTS;
        const uint64_t count = block->count * (is_mixed ? block->item.bytes : block->item.length);

        call->is_uneven |= !*is_first && count != call->count;
        if (block->item.length && (!call->type || count > call->count))
            call->type = is_mixed ? "byte" : cc_type_at((size_t)block->item.element)->label.name;
        call->count = count > call->count ? count : call->count;
        *is_first = false;
    }
}

cc_workload_call cc_workload_call_of(const cc_channel *channel, const cc_description *calls)
{
    const cc_process *p = channel->members->process;
    const cc_call_head *head = &calls->head;
    cc_workload_call call = {.backend = channel->rules == CC_MPI_RULES    ? "mpi"
                                        : channel->rules == CC_NCCL_RULES ? "nccl"
                                                                          : channel->backend,
                             .build = p->hello.family,
                             .python = p->interpreter,
                             .size = channel->size,
                             .root = cc_is_rooted(head->collective) && head->root > 0 ? head->root : 0,
                             .is_inter = channel->split};
    bool is_first = true;

    for (const cc_description *own = calls; own < calls + channel->size; own++) {
        head = cc_contract_of(own->head.collective)->variable ? &own->head : head;
        add_blocks(&call, own->send, &is_first);
        add_blocks(&call, own->receive, &is_first);
        call.in_place |= own->head.in_place;
        if (cc_reduces(head->collective) && !own->head.user_op && own->head.op >= 0 && !channel->profiled)
            call.op = cc_op_at((size_t)own->head.op)->label.name;
    }
    call.collective = cc_contract_of(head->collective)->label.name;
    call.form = cc_table_label(&cc_forms, head->form)->name;
    call.is_uneven &= cc_contract_of(head->collective)->variable;
    return call;
}

void cc_add_to_workload(cc_monitor *m, const cc_channel *channel, const cc_description *calls)
{
    if (calls->other || cc_carries_messages(channel) || channel->members->process->c10d)
        return;

    const cc_workload_call call = cc_workload_call_of(channel, calls);
    const char *const names[] = {call.backend, call.build, call.collective, call.form, call.type, call.op};
    uint64_t key = cc_mix(cc_mix(call.count, (uint64_t)call.size << 32 | (uint32_t)call.root),
                          (uint64_t)(call.in_place | call.is_uneven << 1 | call.is_inter << 2));

    for (size_t i = 0; i < CC_COUNT_OF(names); i++)
        key = cc_mix(key, names[i] ? cc_key_of(names[i]) : 0);
    if (cc_map_get(&m->workload_keys, key))
        return;
    if (json_array_size(m->workload) < MOST_CALLS) {
        *cc_map_at(&m->workload_keys, key) = 1;
        json_array_append_new(m->workload, cc_workload_call_to_json(&call));
    } else {
        m->workload_is_cut = true;
    }
}
