/* A case as text, and back. */
#include "scenarios/case.h"

#include "support/memory.h"
#include "support/numbers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

void cc_case_write(const cc_case *c, cc_text *id)
{
    const cc_pattern *p = &c->pattern;

    cc_text_add(id, "/%s/np%d", cc_contract_of(p->collective)->label.name, p->size);
    if (p->op)
        cc_text_add(id, "/%s/%s/n%zu/%s", p->type->label.name, p->op->label.name, p->count,
                    cc_table_label(&cc_families, c->family)->name);
    else if (p->collective != CC_BARRIER)
        cc_text_add(id, "/%s/n%zu", p->type->label.name, p->count);
    if (cc_is_rooted(p->collective))
        cc_text_add(id, "/root%d", p->root);
    if (p->form != CC_BLOCKING)
        cc_text_add(id, "/%s", cc_table_label(&cc_forms, p->form)->name);
    if (p->in_place)
        cc_text_add(id, "/inplace");
    if (c->comm != CC_WORLD)
        cc_text_add(id, "/comm=%s", cc_table_label(&cc_comm_kinds, c->comm)->name);
    if (p->shapes != cc_shape_pair_at(0))
        cc_text_add(id, "/shape=%s", p->shapes->label.name);
    if (p->layout != CC_EVEN)
        cc_text_add(id, "/layout=%s", cc_table_label(&cc_layouts, p->layout)->name);
    if (c->misaligned)
        cc_text_add(id, "/misaligned");
    if (c->algorithm[0])
        cc_text_add(id, "/alg=%s", c->algorithm);
    if (c->segment)
        cc_text_add(id, "/seg=%zu", c->segment);
}

/* After the first error, every function here does nothing and gives 0. */
typedef struct {
    char *part, *rest; /* `part` is NULL at the end */
    cc_status status;
    cc_error *err;
} reader;

/* The rest of the current part if it starts with `prefix`, which moves on to the next; else NULL. */
static const char *take(reader *in, const char *prefix)
{
    const char *part = in->part;

    if (in->status != CC_OK || !part || strncmp(part, prefix, strlen(prefix)) != 0)
        return NULL;
    in->part = strsep(&in->rest, "/");
    return part + strlen(prefix);
}

static const char *need(reader *in, const char *prefix, const char *what)
{
    const char *value = take(in, prefix);

    if (!value && in->status == CC_OK)
        in->status = in->part ? cc_fail(in->err, CC_ERR_INPUT, "expected the %s, not '%s'", what, in->part)
                              : cc_fail(in->err, CC_ERR_INPUT, "the %s is missing", what);
    return value;
}

static int as_row(reader *in, const char *name, const cc_table *table)
{
    int index = 0;

    if (name)
        in->status = cc_table_find(table, name, &index, in->err);
    return in->status == CC_OK ? index : 0;
}

static int need_row(reader *in, const cc_table *table)
{
    return as_row(in, need(in, "", table->noun), table);
}

static uint64_t as_number(reader *in, const char *text, uint64_t least, uint64_t most)
{
    uint64_t value = 0;

    if (text)
        in->status = cc_parse_whole(text, least, most, &value, in->err);
    return in->status == CC_OK ? value : 0;
}

static bool take_word(reader *in, const char *word)
{
    return in->part && strcmp(in->part, word) == 0 && take(in, word);
}

static void read_data(reader *in, cc_case *c)
{
    cc_pattern *p = &c->pattern;

    p->type = cc_type_at((size_t)need_row(in, &cc_types));
    if (p->op)
        p->op = cc_op_at((size_t)need_row(in, &cc_ops));
    p->count = as_number(in, need(in, "n", "count, as in n1000"), 0, CC_LARGEST_COUNT);
    if (p->op)
        c->family = (cc_family)need_row(in, &cc_families);
    if (cc_is_rooted(p->collective))
        p->root = (int)as_number(in, need(in, "root", "root, as in root0"), 0, CC_MOST_PROCESSES);
}

static void read_options(reader *in, cc_case *c)
{
    cc_pattern *p = &c->pattern;

    if (in->part && cc_table_index(&cc_forms, in->part) >= 0)
        p->form = (cc_form)need_row(in, &cc_forms);
    p->in_place = take_word(in, "inplace");
    c->comm = (cc_comm_kind)as_row(in, take(in, "comm="), &cc_comm_kinds);
    p->shapes = cc_shape_pair_at((size_t)as_row(in, take(in, "shape="), &cc_shape_pairs));
    p->layout = (cc_layout)as_row(in, take(in, "layout="), &cc_layouts);
    c->misaligned = take_word(in, "misaligned");

    const char *algorithm = take(in, "alg=");
    if (algorithm && snprintf(c->algorithm, sizeof c->algorithm, "%s", algorithm) >= CC_NAME_SIZE)
        in->status = cc_fail(in->err, CC_ERR_INPUT, "the algorithm's name is too long");
    c->segment = as_number(in, take(in, "seg="), 1, INT_MAX);
    if (in->part && in->status == CC_OK)
        in->status = cc_fail(in->err, CC_ERR_INPUT, "'%s' is unknown or out of place", in->part);
}

cc_status cc_case_read(cc_case *c, const char *text, cc_error *err)
{
    char *copy = cc_copy_string(text);
    reader in = {copy, *copy == '/' ? copy + 1 : NULL, CC_OK, err};

    take(&in, "");

    cc_collective collective = (cc_collective)need_row(&in, &cc_collectives);
    int processes = (int)as_number(&in, need(&in, "np", "rank count, as in np4"), 1, CC_MOST_PROCESSES);

    *c = cc_plain_case(collective, processes, 0);
    if (collective != CC_BARRIER)
        read_data(&in, c);
    read_options(&in, c);
    free(copy);
    if (in.status == CC_OK && cc_case_flaw(c))
        return cc_fail(err, CC_ERR_INPUT, "%s", cc_case_flaw(c));
    return in.status;
}
