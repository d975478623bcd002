#include "scenarios/backend.h"

#include <stdlib.h>
#include <sys/mman.h>

static const cc_label recoveries[] = {
    [CC_BEST_RECOVERY] = {"best", "the first of these that the library has", NULL},
    [CC_RECOVER_ULFM] = {"ulfm", "revoke, shrink and agree; spawn and merge replacements", NULL},
    [CC_RECOVER_SURVIVORS] = {"survivors",
                              "abandon the call, and make a communicator of the survivors and spares", NULL},
    [CC_RECOVER_RELAUNCH] = {"relaunch", "start a new job from the last step that all survivors completed",
                             NULL},
};

const cc_table cc_recoveries = CC_TABLE("recovery", recoveries);

static bool has(cc_set set, const cc_table *table, size_t index, cc_text *why)
{
    if (set & CC_MEMBER(index))
        return true;
    cc_text_add(why, "the library has no %s %s", table->noun, cc_table_label(table, index)->name);
    return false;
}

bool cc_backend_supports(const cc_capabilities *capabilities, const cc_pattern *pattern, cc_text *why)
{
    if (capabilities->only_size &&
        (pattern->size != capabilities->only_size ||
         pattern->root != (cc_is_rooted(pattern->collective) ? capabilities->only_root : 0))) {
        cc_text_add(why, "the schedule is for just %d ranks%s", capabilities->only_size,
                    pattern->size == capabilities->only_size ? " and one root" : "");
        return false;
    }
    if (pattern->in_place && capabilities->never_in_place & CC_MEMBER(pattern->collective)) {
        cc_text_add(why, "the library has no in-place %s", cc_contract_of(pattern->collective)->label.name);
        return false;
    }
    if (pattern->large_count && !capabilities->has_large_counts) {
        cc_text_add(why, "the library has no large-count calls");
        return false;
    }
    if (cc_refuses_op(capabilities, pattern)) {
        cc_text_add(why, "the library has no %s of %s", pattern->op->label.name, pattern->type->label.name);
        return false;
    }
    if (capabilities->needs_items && !pattern->count) {
        cc_text_add(why, "the library takes no count of 0");
        return false;
    }
    return has(capabilities->collectives, &cc_collectives, pattern->collective, why) &&
           has(capabilities->forms, &cc_forms, pattern->form, why) &&
           has(capabilities->types, &cc_types, cc_type_index(pattern->type), why) &&
           (!pattern->op || has(capabilities->ops, &cc_ops, cc_op_index(pattern->op), why)) &&
           has(capabilities->datatypes, &cc_datatype_pairs,
               (size_t)(pattern->datatypes - cc_datatype_pair_at(0)), why) &&
           has(capabilities->layouts, &cc_layouts, pattern->layout, why);
}

static cc_status open_host_buffer(cc_backend *backend, cc_buffer *buffer, size_t bytes, cc_error *err)
{
    enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };
    const bool is_large = bytes >= HUGE_PAGE_BYTES;
    void *memory;

    if (posix_memalign(&memory, is_large ? HUGE_PAGE_BYTES : PAGE_BYTES, bytes) != 0)
        return cc_fail(err, CC_ERR_SYSTEM, "process %d cannot allocate %zu bytes; lower --count",
                       backend->process, bytes);
    /* Only a hint. Faulting small pages in takes longer than the call does. */
    if (is_large)
        madvise(memory, bytes, MADV_HUGEPAGE);
    *buffer = (cc_buffer){memory, memory, bytes, NULL};
    return CC_OK;
}

static void close_host_buffer(cc_backend *backend, cc_buffer *buffer)
{
    (void)backend;
    free(buffer->host);
}

const cc_memory_ops cc_host_memory = {.open = open_host_buffer, .close = close_host_buffer};
