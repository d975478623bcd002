#include "reports/ids/case_id.h"

#include "support/assert.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *name_in(const cc_table *table, size_t row)
{
    CC_ASSERT(row < table->count);
    return cc_table_label(table, row)->name;
}

static const cc_id_syntax *syntax_of(const cc_table *scenarios, const cc_scenario_case *s)
{
    return (const cc_id_syntax *)cc_table_label(scenarios, s->scenario);
}

/* Faults */

#define USUAL_DELAY 0.2

enum { RANK, CALL, WHEN, FOR, PROCESS };

static const cc_label key_rows[] = {[RANK] = {"rank", "", NULL},
                                    [CALL] = {"call", "", "step"},
                                    [WHEN] = {"when", "", "at"},
                                    [FOR] = {"for", "", "seconds"},
                                    [PROCESS] = {"process", "", NULL}};

static const cc_table keys = CC_TABLE("key", key_rows);

static cc_status set_fault_value(cc_fault *fault, int key, const char *value, cc_error *err)
{
    uint64_t number = 0;
    int index = 0;
    cc_status status;

    switch (key) {
    case RANK:
    case PROCESS:
        if (fault->rank >= 0)
            return cc_fail(err, CC_ERR_INPUT, "a fault has one victim");
        fault->of_process = key == PROCESS;
        status = cc_parse_whole(value, 0, CC_MOST_PROCESSES - 1, &number, err);
        fault->rank = (int)number;
        return status;
    case CALL:
        status = cc_parse_whole(value, 1, CC_LATEST_FAULT_CALL, &number, err);
        fault->call = (uint32_t)number;
        return status;
    case WHEN:
        status = cc_table_find(&cc_moments, value, &index, err);
        fault->when = (cc_moment)index;
        return status;
    default:
        status = cc_parse_seconds(value, &fault->seconds, err);
        /* As the id will have it. */
        fault->seconds = fmax(round(fault->seconds * 1000), 1) / 1000;
        return status;
    }
}

static cc_status read_fault_values(cc_fault *fault, char *list, cc_error *err)
{
    cc_set given = 0;

    for (char *value; (value = strsep(&list, ","));) {
        const char *name = strsep(&value, "=");
        int key = 0;
        cc_status status = value ? cc_table_find(&keys, name, &key, err)
                                 : cc_fail(err, CC_ERR_INPUT, "'%s' is not KEY=VALUE, as in rank=2", name);

        if (status != CC_OK)
            return status;
        if (given & CC_MEMBER(key))
            return cc_fail(err, CC_ERR_INPUT, "%s is given twice", key_rows[key].name);
        given |= CC_MEMBER(key);
        status = set_fault_value(fault, key, value, err);
        if (status != CC_OK)
            return cc_fail_at(err, status, "%s", key_rows[key].name);
    }
    return CC_OK;
}

static cc_status read_fault(cc_fault *fault, char *text, cc_error *err)
{
    const char *name = strsep(&text, ":");
    int kind = 0;
    cc_status status = strchr(name, '=') ? cc_fail(err, CC_ERR_INPUT,
                                                   "'%s' lacks a kind, as in kill:rank=2,call=7; in a "
                                                   "suite's [list], put each fault in quotes",
                                                   name)
                                         : cc_table_find(&cc_fault_kinds, name, &kind, err);

    *fault = (cc_fault){.kind = (cc_fault_kind)kind, .rank = -1};
    if (status == CC_OK)
        status = read_fault_values(fault, text, err);
    if (status != CC_OK)
        return status;
    if (!fault->call && cc_fault_belongs_to_a_call(fault))
        fault->call = 1;
    if (fault->kind == CC_SLOW && fault->seconds == 0)
        fault->seconds = USUAL_DELAY;
    return cc_fault_flaw(fault) ? cc_fail(err, CC_ERR_INPUT, "%s", cc_fault_flaw(fault)) : CC_OK;
}

cc_status cc_faults_parse(cc_faults *faults, const char *text, cc_error *err)
{
    char *copy = cc_copy_string(text), *rest = copy;
    cc_status status = CC_OK;

    for (char *one; status == CC_OK && (one = strsep(&rest, "+"));)
        status = faults->count < CC_MOST_FAULTS
                     ? read_fault(&faults->at[faults->count++], one, err)
                     : cc_fail(err, CC_ERR_INPUT, "a case has at most %d faults", CC_MOST_FAULTS);
    free(copy);
    return status;
}

void cc_fault_write(const cc_fault *fault, cc_text *text)
{
    cc_text_add(text, "%s:%s=%d", name_in(&cc_fault_kinds, fault->kind),
                key_rows[fault->of_process ? PROCESS : RANK].name, fault->rank);
    if (fault->call)
        cc_text_add(text, ",call=%u", fault->call);
    if (fault->when != CC_BEFORE)
        cc_text_add(text, ",when=%s", name_in(&cc_moments, fault->when));
    if (fault->seconds > 0)
        cc_text_add(text, ",for=%.7g", fault->seconds);
}

/* Writing a case */

static void write_call(const cc_case *c, cc_text *id)
{
    const cc_pattern *p = &c->pattern;

    cc_text_add(id, "/%s/np%d", cc_contract_of(p->collective)->label.name, p->size);
    if (p->op)
        cc_text_add(id, "/%s/%s/n%zu/%s", p->type->label.name, p->op->label.name, p->count,
                    name_in(&cc_families, c->family));
    else if (p->collective != CC_BARRIER)
        cc_text_add(id, "/%s/n%zu", p->type->label.name, p->count);
    if (cc_is_rooted(p->collective))
        cc_text_add(id, "/root%d", p->root);
    if (p->form != CC_BLOCKING)
        cc_text_add(id, "/%s", name_in(&cc_forms, p->form));
    if (p->in_place)
        cc_text_add(id, "/inplace");
    if (c->comm != CC_WORLD)
        cc_text_add(id, "/comm=%s", name_in(&cc_comm_kinds, c->comm));
    if (p->topology != CC_RING)
        cc_text_add(id, "/topology=%s", name_in(&cc_process_topologies, p->topology));
    if (p->datatypes != cc_datatype_pair_at(0))
        cc_text_add(id, "/shape=%s", p->datatypes->label.name);
    if (p->layout != CC_EVEN)
        cc_text_add(id, "/layout=%s", name_in(&cc_layouts, p->layout));
    if (c->misaligned)
        cc_text_add(id, "/misaligned");
    if (p->large_count)
        cc_text_add(id, "/large_count");
    if (c->once)
        cc_text_add(id, "/once");
    if (c->idiom)
        cc_text_add(id, "/idiom=%s", name_in(&cc_idioms, c->idiom));
    if (c->placement)
        cc_text_add(id, "/placement=%s", name_in(&cc_rank_placements, c->placement));
    if (c->usage.blocking_comm)
        cc_text_add(id, "/blocking_comm");
    if (c->usage.buffers)
        cc_text_add(id, "/buffers=%s", name_in(&cc_registrations, c->usage.buffers));
    if (c->usage.device_scalar)
        cc_text_add(id, "/device_scalar");
    if (c->algorithm[0])
        cc_text_add(id, "/alg=%s", c->algorithm);
    if (c->segment)
        cc_text_add(id, "/seg=%zu", c->segment);
}

char *cc_id_write(const cc_table *scenarios, const cc_scenario_case *s)
{
    const cc_id_syntax *syntax = syntax_of(scenarios, s);
    cc_text id = {0};

    cc_text_add(&id, "%s%s", name_in(scenarios, s->scenario), s->unguarded ? "/unguarded" : "");
    if (syntax->situations)
        cc_text_add(&id, "/%s", name_in(syntax->situations, (size_t)s->situation));
    if (syntax->with_actor & CC_MEMBER(s->situation))
        cc_text_add(&id, "/rank%d", s->actor);
    if (syntax->with_absent & CC_MEMBER(s->situation))
        cc_text_add(&id, "/absent%d", s->absent);
    for (int i = 0; i < s->faults.count; i++) {
        cc_text_add(&id, i ? "+" : "/");
        cc_fault_write(&s->faults.at[i], &id);
    }
    if (s->replace)
        cc_text_add(&id, "/replace");
    if (syntax->fixed_count)
        cc_text_add(&id, "/np%d/%s", s->c.pattern.size, s->c.pattern.type->label.name);
    else
        write_call(&s->c, &id);
    for (size_t i = 0; i < s->batch_sizes.count; i++)
        cc_text_add(&id, "%s%llu", i ? "," : "/sizes=", (unsigned long long)s->batch_sizes.at[i]);
    return id.bytes;
}

/* Reading a case */

/* Goes through an id part by part. After the first error every function does nothing, and gives 0 or NULL. */
typedef struct {
    char *part, *rest; /* `part` is NULL at the end */
    cc_status status;
    cc_error *err;
} reader;

/* If the current part starts with `prefix`, moves on, and returns the rest of that part. */
static char *take(reader *in, const char *prefix)
{
    char *part = in->part;

    if (in->status != CC_OK || !part || !cc_starts_with(part, prefix))
        return NULL;
    in->part = strsep(&in->rest, "/");
    return part + strlen(prefix);
}

/* The same, but anything else is an error. `what` names the part. */
static char *need(reader *in, const char *prefix, const char *what)
{
    char *value = take(in, prefix);

    if (!value && in->status == CC_OK)
        in->status = in->part ? cc_fail(in->err, CC_ERR_INPUT, "expected the %s, not '%s'", what, in->part)
                              : cc_fail(in->err, CC_ERR_INPUT, "the %s is missing", what);
    return value;
}

static bool take_word(reader *in, const char *word)
{
    return in->part && strcmp(in->part, word) == 0 && take(in, word);
}

/* This and the next give 0 for NULL. */
static int row_of(reader *in, const char *name, const cc_table *table)
{
    int index = 0;

    if (name && in->status == CC_OK)
        in->status = cc_table_find(table, name, &index, in->err);
    return in->status == CC_OK ? index : 0;
}

static uint64_t number_of(reader *in, const char *text, uint64_t least, uint64_t most)
{
    uint64_t value = 0;

    if (text && in->status == CC_OK)
        in->status = cc_parse_whole(text, least, most, &value, in->err);
    return in->status == CC_OK ? value : 0;
}

static int need_row(reader *in, const cc_table *table)
{
    return row_of(in, need(in, "", table->noun), table);
}

static void refuse(reader *in, const char *why)
{
    if (in->status == CC_OK)
        in->status = cc_fail(in->err, CC_ERR_INPUT, "%s", why);
}

static void read_data(reader *in, cc_case *c)
{
    cc_pattern *p = &c->pattern;

    p->type = cc_type_at((size_t)need_row(in, &cc_types));
    if (p->op)
        p->op = cc_op_at((size_t)need_row(in, &cc_ops));
    p->count = number_of(in, need(in, "n", "count, as in n1000"), 0, CC_LARGEST_COUNT);
    if (p->op)
        c->family = (cc_family)need_row(in, &cc_families);
    if (cc_is_rooted(p->collective))
        p->root = (int)number_of(in, need(in, "root", "root, as in root0"), 0, CC_MOST_PROCESSES);
}

static void read_usage(reader *in, cc_case *c)
{
    cc_gpu_usage *usage = &c->usage;

    c->pattern.large_count = take_word(in, "large_count");
    c->once = take_word(in, "once");
    c->idiom = (cc_idiom)row_of(in, take(in, "idiom="), &cc_idioms);
    c->placement = (cc_rank_placement)row_of(in, take(in, "placement="), &cc_rank_placements);
    usage->blocking_comm = take_word(in, "blocking_comm");
    usage->buffers = (cc_registration)row_of(in, take(in, "buffers="), &cc_registrations);
    usage->device_scalar = take_word(in, "device_scalar");
}

static void read_options(reader *in, cc_case *c, bool with_usage)
{
    cc_pattern *p = &c->pattern;

    if (in->part && cc_table_index(&cc_forms, in->part) >= 0)
        p->form = (cc_form)need_row(in, &cc_forms);
    p->in_place = take_word(in, "inplace");
    c->comm = (cc_comm_kind)row_of(in, take(in, "comm="), &cc_comm_kinds);
    p->topology = (cc_process_topology)row_of(in, take(in, "topology="), &cc_process_topologies);
    p->datatypes = cc_datatype_pair_at((size_t)row_of(in, take(in, "shape="), &cc_datatype_pairs));
    p->layout = (cc_layout)row_of(in, take(in, "layout="), &cc_layouts);
    c->misaligned = take_word(in, "misaligned");
    if (with_usage)
        read_usage(in, c);

    const char *algorithm = take(in, "alg=");
    if (algorithm && snprintf(c->algorithm, sizeof c->algorithm, "%s", algorithm) >= CC_NAME_SIZE)
        refuse(in, "the algorithm's name is too long");
    c->segment = number_of(in, take(in, "seg="), 1, INT_MAX);
}

static void read_call(reader *in, const cc_id_syntax *syntax, cc_case *c)
{
    const cc_collective collective =
        syntax->fixed_count ? CC_ALLREDUCE : (cc_collective)need_row(in, &cc_collectives);
    const uint64_t processes = number_of(in, need(in, "np", "rank count, as in np4"), 1, CC_MOST_PROCESSES);

    *c = cc_plain_case(collective, (int)processes, syntax->fixed_count);
    if (syntax->fixed_count) {
        c->pattern.type = cc_type_at((size_t)need_row(in, &cc_types));
        return;
    }
    if (collective != CC_BARRIER)
        read_data(in, c);
    read_options(in, c, syntax->takes_usage);
}

static void read_faults(reader *in, cc_scenario_case *s)
{
    const char *faults = need(in, "", "fault, as in kill:rank=2,call=7");

    if (faults)
        in->status = cc_faults_parse(&s->faults, faults, in->err);
    s->replace = take_word(in, "replace");
}

static void read_batch_sizes(reader *in, cc_numbers *sizes)
{
    for (char *rest = need(in, "sizes=", "batch sizes, as in sizes=32,8"); rest && in->status == CC_OK;) {
        sizes->at = cc_reserve(sizes->at, &sizes->capacity, sizes->count + 1, sizeof *sizes->at);
        sizes->at[sizes->count++] = number_of(in, strsep(&rest, ","), 0, CC_LARGEST_BATCH);
    }
}

static void read_parts(reader *in, const cc_id_syntax *syntax, cc_scenario_case *s)
{
    s->unguarded = syntax->takes_unguarded && take_word(in, "unguarded");
    if (syntax->situations)
        s->situation = need_row(in, syntax->situations);
    if (syntax->with_actor & CC_MEMBER(s->situation))
        s->actor = (int)number_of(in, need(in, "rank", "rank, as in rank1"), 0, CC_MOST_PROCESSES);
    if (syntax->with_absent & CC_MEMBER(s->situation))
        s->absent = (int)number_of(in, need(in, "absent", "number of absent ranks, as in absent1"), 0,
                                   CC_MOST_PROCESSES);
    if (syntax->has_faults)
        read_faults(in, s);
    read_call(in, syntax, &s->c);
    if (syntax->with_batch_sizes & CC_MEMBER(s->situation))
        read_batch_sizes(in, &s->batch_sizes);
}

cc_status cc_id_read(const cc_table *scenarios, const char *id, cc_scenario_case *s, cc_error *err)
{
    char *copy = cc_copy_string(id);
    reader in = {.rest = copy, .err = err};

    in.part = strsep(&in.rest, "/");
    *s = (cc_scenario_case){.scenario = (size_t)need_row(&in, scenarios)};
    read_parts(&in, syntax_of(scenarios, s), s);
    if (in.part && in.status == CC_OK)
        in.status = cc_fail(err, CC_ERR_INPUT, "'%s' is unknown or out of place", in.part);
    if (in.status != CC_OK)
        cc_scenario_case_free(s);
    free(copy);
    return in.status;
}

/* Ids in results */

char *cc_proof_id(const char *collective, long long ranks, const char *label, long long repeat)
{
    cc_text id = {0};

    cc_text_add(&id, "prove/%s/np%lld", collective, ranks);
    if (label)
        cc_text_add(&id, "/%s", label);
    if (repeat > 1)
        cc_text_add(&id, "/%lld", repeat);
    return id.bytes;
}

char *cc_shutdown_id(int processes, const char *first_case)
{
    return cc_format("shutdown/np%d/after/%s", processes, first_case);
}

char *cc_id_in_entry(const char *entry, int round, const char *id)
{
    cc_text whole = {0};

    cc_text_add(&whole, "%s", entry ? entry : "");
    if (round)
        cc_text_add_item(&whole, ".", "round%d", round);
    cc_text_add_item(&whole, ":", "%s", id);
    return whole.bytes;
}

const char *cc_id_without_entry(const char *id)
{
    /* A fault has a colon too, and so may the path after an '@'. */
    const char *end = id + strcspn(id, ":/@");

    return *end == ':' ? end + 1 : id;
}

char *cc_entry_of_id(const char *id)
{
    const char *rest = cc_id_without_entry(id);

    return cc_format("%.*s", rest == id ? 0 : (int)(rest - id) - 1, id);
}

bool cc_id_is_forced(const char *id)
{
    return strstr(id, "/alg=");
}

char *cc_unforced_id(const char *id)
{
    char *unforced = cc_copy_string(id), *algorithm = strstr(unforced, "/alg=");

    /* Only the segment size can follow. */
    if (algorithm)
        *algorithm = '\0';
    return unforced;
}
