#include "scenarios/situation.h"

#include "support/json.h"
#include "support/memory.h"

void cc_plan_situated(cc_plan *plan, const char *prefix, const cc_table *situations, const cc_situated *s)
{
    cc_text id = {0};

    cc_text_add(&id, "%s/%s/rank%d", prefix, cc_table_label(situations, (size_t)s->situation)->name,
                s->actor);
    cc_case_write(&s->c, &id);
    cc_plan_add(plan, cc_text_string(&id));
    cc_text_free(&id);
}

void cc_situated_read(cc_id_reader *in, const cc_table *situations, cc_situated *s)
{
    s->situation = cc_id_need_row(in, situations);
    s->actor = (int)cc_id_number(in, cc_id_need(in, "rank", "rank, as in rank1"), 0, CC_MOST_PROCESSES);
    cc_case_read(in, &s->c);
    if (s->c.pattern.size < 2 || s->actor >= s->c.pattern.size)
        cc_id_refuse(in, "the situation needs that rank, and one more");
    if (s->c.comm != CC_WORLD || s->c.algorithm[0])
        cc_id_refuse(in, "a situation takes no communicator or algorithm");
}

void cc_situated_traits(const cc_situated *s, const cc_table *situations, json_t *record)
{
    cc_json_set_text(record, "situation", cc_table_label(situations, (size_t)s->situation)->name);
    cc_json_set_integer(record, "actor", s->actor);
    cc_case_traits(&s->c, record);
}

typedef struct {
    cc_case *at;
    size_t count, capacity;
} cases;

static void add_counts(cases *list, const cc_selection *selection, cc_case c)
{
    /* Large enough for every library's rendezvous protocol. */
    const uint64_t usual[] = {cc_max_size(8, 4 * ((size_t)c.pattern.size / 4 + (c.pattern.size % 4 > 0))),
                              65536};
    const size_t counts = c.pattern.collective == CC_BARRIER ? 1
                          : selection->counts.count          ? selection->counts.count
                                                             : CC_COUNT_OF(usual);

    for (size_t i = 0; i < counts && !cc_case_flaw(&c); i++) {
        if (c.pattern.collective != CC_BARRIER)
            c.pattern.count = selection->counts.count ? selection->counts.at[i] : usual[i];
        list->at = cc_reserve(list->at, &list->capacity, list->count + 1, sizeof *list->at);
        list->at[list->count++] = c;
    }
}

static void add_data(cases *list, const cc_selection *selection, cc_case c)
{
    const bool reduces = c.pattern.op, has_data = c.pattern.collective != CC_BARRIER;
    const cc_set types =
        selection->types && has_data ? selection->types : CC_MEMBER(cc_type_index(c.pattern.type));
    const cc_set ops = selection->ops && reduces ? selection->ops : CC_MEMBER(0);

    if ((selection->ops && !reduces) || (selection->types && !has_data))
        return;
    for (size_t type = 0; type < cc_types.count; type++) {
        for (size_t op = 0; types & CC_MEMBER(type) && op < cc_ops.count; op++) {
            c.pattern.type = cc_type_at(type);
            c.pattern.op = reduces ? cc_op_at(op) : NULL;
            if (ops & CC_MEMBER(op))
                add_counts(list, selection, c);
        }
    }
}

cc_case *cc_base_cases(const cc_selection *selection, const cc_backend_contract *contract, cc_set usual_forms,
                       size_t *count)
{
    const cc_set collectives = selection->collectives ? selection->collectives
                               : contract             ? contract->collectives
                                                      : CC_EVERYTHING;
    const cc_set possible = usual_forms & (contract ? contract->forms : CC_EVERYTHING);
    const cc_set forms = selection->forms ? selection->forms : possible ? possible : CC_MEMBER(CC_BLOCKING);
    cases list = {0};

    for (size_t i = 0; i < cc_max_size(selection->processes.count, 1); i++) {
        const int processes = selection->processes.count ? (int)selection->processes.at[i] : 4;

        for (size_t k = 0; processes > 1 && k < cc_collectives.count * cc_forms.count; k++) {
            cc_case c = cc_plain_case((cc_collective)(k / cc_forms.count), processes, 0);

            c.pattern.form = (cc_form)(k % cc_forms.count);
            c.pattern.root =
                contract && contract->only_size == processes && cc_is_rooted(c.pattern.collective)
                    ? contract->only_root
                    : 0;
            if (collectives & CC_MEMBER(c.pattern.collective) && forms & CC_MEMBER(c.pattern.form))
                add_data(&list, selection, c);
        }
    }
    *count = list.count;
    return list.at;
}
