#include "scenarios/reductions.h"

#include "support/memory.h"

#include <stdlib.h>

static void add_case(cc_cases *list, const cc_case *c)
{
    list->at = cc_reserve(list->at, &list->capacity, list->count + 1, sizeof *list->at);
    list->at[list->count++] = *c;
}

/* Until the library has been asked, the unforced case stands for its algorithms. */
static void add_algorithms(cc_cases *list, const cc_selection *selection, const cc_backend_contract *contract,
                           cc_case c)
{
    if (!selection->algorithms || !contract) {
        add_case(list, &c);
        return;
    }
    for (const cc_algorithm *a = contract->algorithms; a < contract->algorithms + contract->algorithm_count;
         a++) {
        memcpy(c.algorithm, a->name, sizeof c.algorithm);
        /* Without a size, a segmented algorithm has one segment. */
        c.segment = a->segmented && strstr(a->name, "segment") ? 4096 : 0;
        if (a->collective == c.pattern.collective && a->forms & CC_MEMBER(c.pattern.form) &&
            cc_selects_algorithm(selection, a->name))
            add_case(list, &c);
    }
}

static bool is_chosen(cc_set named, size_t usual, size_t row)
{
    return named ? named & CC_MEMBER(row) : row == usual;
}

static void add_data(cc_cases *list, const cc_selection *selection, const cc_backend_contract *contract,
                     const cc_case *usual)
{
    cc_case c = *usual;

    for (size_t type = 0; type < cc_types.count; type++) {
        for (size_t op = 0; op < cc_ops.count; op++) {
            c.pattern.type = cc_type_at(type);
            c.pattern.op = cc_op_at(op);
            if (is_chosen(selection->types, cc_type_index(usual->pattern.type), type) &&
                is_chosen(selection->ops, cc_op_index(usual->pattern.op), op) && !cc_case_flaw(&c))
                add_algorithms(list, selection, contract, c);
        }
    }
}

cc_cases cc_list_reductions(const cc_selection *selection, const cc_backend_contract *contract,
                            const cc_case *usual)
{
    cc_cases list = {0};
    cc_case c = *usual;
    cc_pattern *p = &c.pattern;

    for (size_t i = 0; i < cc_max_size(selection->processes.count, 1); i++) {
        p->size = selection->processes.count ? (int)selection->processes.at[i] : p->size;
        for (p->collective = 0; p->collective < CC_COLLECTIVE_COUNT; p->collective++) {
            p->root = contract && contract->only_size == p->size && cc_is_rooted(p->collective)
                          ? contract->only_root
                          : 0;
            for (p->form = 0; p->form < cc_forms.count; p->form++)
                if (cc_reduces(p->collective) &&
                    is_chosen(selection->collectives, usual->pattern.collective, p->collective) &&
                    is_chosen(selection->forms, usual->pattern.form, p->form))
                    add_data(&list, selection, contract, &c);
        }
    }
    return list;
}

size_t cc_count_for(const cc_pattern *pattern, size_t elements)
{
    const size_t blocks = cc_contract_of(pattern->collective)->sends.per_peer ? (size_t)pattern->size : 1;

    return (elements + blocks - 1) / blocks;
}

void cc_plan_user_data(const cc_selection *selection, const cc_backend_contract *contract, cc_plan *plan)
{
    cc_selection all = *selection;
    cc_case usual = cc_plain_case(CC_ALLREDUCE, 1, 0);

    usual.family = CC_USER_DATA;
    all.collectives = all.collectives ? all.collectives : contract ? contract->collectives : CC_EVERYTHING;

    const cc_cases list = cc_list_reductions(&all, contract, &usual);
    for (size_t i = 0; i < 2 * list.count; i++) {
        cc_case c = list.at[i / 2];
        cc_text id = {0};

        c.pattern.count = cc_count_for(&c.pattern, selection->counts.at[0]);
        c.pattern.in_place = i % 2;
        cc_text_add(&id, "matched");
        cc_case_write(&c, &id);
        cc_plan_add(plan, id.bytes);
        cc_text_free(&id);
    }
    free(list.at);
}
