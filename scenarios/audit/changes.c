#include "scenarios/audit/changes.h"

#include "oracles/model/real.h"
#include "oracles/reference/ulps.h"
#include "reports/record/audit_facts.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SHOWN_ADDENDS = 16 };

cc_changes cc_changes_new(const cc_type *type, size_t elements, const cc_audit_result *baseline)
{
    cc_changes changes = {.type = type,
                          .elements = elements,
                          .baseline = cc_alloc(elements, type->size),
                          .changed = cc_alloc(cc_mark_bytes(elements), 1)};

    if (baseline->count)
        memcpy(changes.baseline, baseline->values, cc_min_size(baseline->count, elements) * type->size);
    return changes;
}

void cc_changes_free(cc_changes *changes)
{
    free(changes->baseline);
    free(changes->changed);
}

static void note_change(cc_changes *changes, size_t index, const char *after, const cc_witness *found)
{
    const cc_float_format *format = changes->type->format;
    const char *before = changes->baseline + index * format->size;
    cc_witness *witness = &changes->witness;

    if (!witness->trial) {
        *witness = *found;
        witness->index = index;
        memcpy(witness->before, before, format->size);
        memcpy(witness->after, after, format->size);
    }
    witness->largest_ulps = fmax(witness->largest_ulps, cc_ulps_between(format, cc_real_load(format, before),
                                                                        cc_real_load(format, after)));
    changes->changed[index / 8] |= (unsigned char)(1 << index % 8);
}

bool cc_changes_weigh(cc_changes *changes, const cc_audit_result *result, int process, const char *how)
{
    const size_t size = changes->type->size;
    cc_witness found = {.trial = changes->trials, .process = process, .contributors = result->contributors};
    bool any = false;

    if (!changes->elements)
        return false;
    snprintf(found.how, sizeof found.how, "%s", how);
    for (size_t done = 0, at = result->first % changes->elements, run; done < result->count;
         done += run, at = 0) {
        const char *before = changes->baseline + at * size, *after = result->values + done * size;

        run = cc_min_size(result->count - done, changes->elements - at);
        if (memcmp(before, after, run * size) == 0)
            continue;
        any = true;
        for (size_t i = 0; i < run; i++)
            if (memcmp(before + i * size, after + i * size, size) != 0)
                note_change(changes, at + i, after + i * size, &found);
    }
    return any;
}

static void state_element(cc_facts *facts, const char *key,
                          void (*describe)(const cc_type *, const void *, cc_text *), const cc_type *type,
                          const void *element)
{
    cc_text text = {0};

    describe(type, element, &text);
    cc_fact_text(facts, key, cc_text_string(&text));
    cc_text_free(&text);
}

static void state_witness(const cc_witness *w, const cc_type *type, const cc_inputs *data, cc_facts *facts)
{
    cc_fact_text(facts, CC_KEY_HOW, w->how);
    cc_fact_integer(facts, CC_KEY_PROCESS, w->process);
    cc_fact_integer(facts, CC_KEY_INDEX, (int64_t)w->index);
    state_element(facts, CC_KEY_BEFORE, cc_element_describe, type, w->before);
    state_element(facts, CC_KEY_AFTER, cc_element_describe, type, w->after);
    state_element(facts, CC_KEY_BEFORE_BITS, cc_element_describe_bits, type, w->before);
    state_element(facts, CC_KEY_AFTER_BITS, cc_element_describe_bits, type, w->after);

    cc_facts *addends = cc_fact_list(facts, CC_KEY_ADDENDS);
    for (int i = 0; data && w->contributors <= MOST_SHOWN_ADDENDS && i < w->contributors; i++) {
        unsigned char addend[CC_LARGEST_ELEMENT];

        cc_inputs_fill(data, i, w->index, 1, addend);
        state_element(addends, NULL, cc_element_describe, type, addend);
    }
}

void cc_changes_record(const cc_changes *changes, const cc_inputs *data, cc_facts *facts)
{
    const cc_witness *w = &changes->witness;
    size_t changed = 0;

    for (size_t i = 0; i < cc_mark_bytes(changes->elements); i++)
        changed += (size_t)__builtin_popcount(changes->changed[i]);
    cc_fact_bits(facts, w->trial ? CC_BITS_CHANGED : CC_BITS_SAME);
    cc_fact_integer(facts, CC_KEY_TRIALS, changes->trials);
    cc_fact_real(facts, CC_KEY_CHANGED_SHARE, (double)changed / (double)changes->elements);
    cc_fact_real(facts, CC_KEY_LARGEST_ULPS, w->largest_ulps);
    if (w->trial)
        state_witness(w, changes->type, data, cc_fact_group(facts, CC_KEY_WITNESS));
}
