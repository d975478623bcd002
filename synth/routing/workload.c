#include "synth/routing/workload.h"

#include "support/memory.h"
#include "support/numbers.h"
#include "synth/routing/matrix.h"
#include "synth/schedule/schedule.h"
#include "synth/topology/readers.h"

#include <stdlib.h>
#include <string.h>

cc_status cc_find_routed_collective(const char *name, cc_collective *collective, bool *pair, cc_error *err)
{
    int index = CC_BCAST;

    *pair =
        cc_same_name(name, "p2p") || cc_same_name(name, "point_to_point") || cc_same_name(name, "sendrecv");

    const cc_status status = *pair ? CC_OK : cc_table_find(&cc_collectives, name, &index, err);
    *collective = status == CC_OK ? cc_scheduled_as((cc_collective)index) : CC_BCAST;
    if (!cc_can_be_scheduled(*collective))
        return cc_fail(err, CC_ERR_INPUT,
                       "%s cannot be routed; choose from allgather, reduce_scatter, allreduce, alltoall, "
                       "alltoallv, bcast, reduce, gather, scatter, p2p",
                       name);
    return status;
}

cc_status cc_add_members(const cc_topology *t, const char *word, int *members, int *count, cc_error *err)
{
    const char *dash = cc_device_named(t, word) < 0 ? strchr(word, '-') : NULL;
    char *start = cc_format("%.*s", (int)(dash ? (size_t)(dash - word) : strlen(word)), word);
    int first = 0, last = 0;
    cc_status status = cc_find_device(t, start, &first, err);

    free(start);
    if (status == CC_OK)
        status = cc_find_device(t, dash ? dash + 1 : word, &last, err);
    if (status != CC_OK)
        return dash ? cc_find_device(t, word, &first, err) : status;
    if (last < first || *count + last - first >= t->device_count)
        return cc_fail(err, CC_ERR_INPUT, "'%s' runs backwards, or repeats ranks", word);
    while (first <= last)
        members[(*count)++] = first++;
    return CC_OK;
}

void cc_add_all_ranks(const cc_topology *t, cc_demand *demand)
{
    for (demand->count = 0; demand->count < t->rank_count; demand->count++)
        demand->members[demand->count] = demand->count;
}

cc_status cc_choose_root(const cc_topology *t, const char *word, cc_demand *demand, cc_error *err)
{
    int device;
    const cc_status status = cc_find_device(t, word, &device, err);

    if (status != CC_OK)
        return status;
    if (!cc_is_rooted(demand->collective))
        return cc_fail(err, CC_ERR_INPUT, "%s has no root", cc_contract_of(demand->collective)->label.name);
    for (int place = 0; place < demand->count; place++) {
        if (demand->members[place] == device) {
            demand->root = place;
            return CC_OK;
        }
    }
    return cc_fail(err, CC_ERR_INPUT, "the root must be one of the collective's ranks, and '%s' is not",
                   word);
}

static void add_word(cc_document *d, const cc_topology *t, const json_t *where, const char *word,
                     cc_demand *demand)
{
    if (d->status == CC_OK)
        cc_document_check(d, where, cc_add_members(t, word, demand->members, &demand->count, d->err));
}

/* A list, or one value with commas. */
static void read_ranks(cc_document *d, const cc_topology *t, const json_t *ranks, cc_demand *demand)
{
    if (json_is_array(ranks)) {
        for (size_t i = 0; i < json_array_size(ranks); i++)
            add_word(d, t, json_array_get(ranks, i), cc_document_text(d, json_array_get(ranks, i)), demand);
        return;
    }

    char *list = cc_copy_string(cc_document_text(d, ranks)), *rest = list;
    for (const char *word; (word = strsep(&rest, ","));)
        add_word(d, t, ranks, word + strspn(word, " "), demand);
    free(list);
}

char *cc_path_in_document(const cc_document *d, const char *word)
{
    const char *slash = strrchr(d->path, '/');

    return cc_format("%.*s%s", slash && *word != '/' ? (int)(slash + 1 - d->path) : 0, d->path, word);
}

static void read_amounts(cc_document *d, const cc_topology *t, const json_t *entry, cc_demand *demand)
{
    const json_t *matrix = json_object_get(entry, "matrix");

    if ((demand->collective == CC_ALLTOALLV) != !!matrix || (matrix && json_object_get(entry, "size")))
        cc_document_refuse(d, entry, "an alltoallv has a matrix and no size, and nothing else has a matrix");
    if (d->status != CC_OK || !matrix)
        return;
    if (!json_is_string(matrix)) {
        cc_read_matrix(d, matrix, demand);
        return;
    }

    char *path = cc_path_in_document(d, json_string_value(matrix));
    cc_document_check(d, matrix, cc_read_matrix_file(path, t, demand, d->err));
    free(path);
}

static void read_own_entry(cc_document *d, const cc_topology *t, const json_t *entry, cc_demand *demand)
{
    const json_t *ranks = json_object_get(entry, "ranks"), *root = json_object_get(entry, "root"),
                 *size = json_object_get(entry, "size");
    bool pair = false;

    cc_document_keys(d, entry, "collective ranks root size matrix name group weight");

    const char *name = cc_document_text(d, cc_document_need(d, entry, "collective"));
    if (d->status == CC_OK)
        cc_document_check(d, entry, cc_find_routed_collective(name, &demand->collective, &pair, d->err));
    demand->bytes = size ? cc_document_quantity(d, size, cc_parse_bytes) : CC_DEFAULT_BYTES;
    if (ranks)
        read_ranks(d, t, ranks, demand);
    else
        cc_add_all_ranks(t, demand);
    if (*cc_document_text(d, root))
        cc_document_check(d, root, cc_choose_root(t, json_string_value(root), demand, d->err));
    if (pair && demand->count != 2)
        cc_document_refuse(d, entry, "p2p takes two ranks: the sender, then the receiver");
    read_amounts(d, t, entry, demand);
}

/* On several hosts, a participant is [host, id]. */
static void add_participant(cc_document *d, const cc_topology *t, const json_t *id, cc_demand *demand)
{
    const json_t *inner = json_array_get(id, 1);
    const char *host = json_string_value(json_array_get(id, 0));
    const bool has_host = json_array_size(id) == 2 && host && *host && !host[strspn(host, "0123456789")];
    char *own = cc_optccl_name(d, has_host ? inner : id),
         *whole = has_host ? cc_format("h%s.%s", host, own) : cc_copy_string(own);

    add_word(d, t, id, has_host && strcmp(host, "0") == 0 && cc_device_named(t, whole) < 0 ? own : whole,
             demand);
    free(own);
    free(whole);
}

static cc_status parse_gigabytes(const char *text, double *bytes, cc_error *err)
{
    char *with_unit = cc_format("%s GB", text);
    const cc_status status = cc_parse_bytes(with_unit, bytes, err);

    free(with_unit);
    return status == CC_OK ? CC_OK
                           : cc_fail(err, status, "a demand is a number of GB above 0, not '%.60s'", text);
}

/* OptCCL's "gather" is a multicast, and its demand is in GB for each piece. */
static void read_optccl_entry(cc_document *d, const cc_topology *t, const json_t *entry, cc_demand *demand)
{
    const char *type = cc_document_text(d, json_object_get(entry, "type"));
    bool pair = false;

    if (d->status == CC_OK)
        cc_document_check(d, entry,
                          cc_find_routed_collective(cc_same_name(type, "gather") ? "bcast" : type,
                                                    &demand->collective, &pair, d->err));

    const bool rooted = cc_is_rooted(demand->collective), inward = demand->collective == CC_REDUCE;
    const char *root_key = inward ? "sink" : "source";
    const char *others_key = pair ? "sink" : inward ? "sources" : rooted ? "sinks" : "participants";
    char *keys = cc_format("type name group concat_group sequential_repeats weight demand %s%s%s", others_key,
                           rooted ? " " : "", rooted ? root_key : "");
    cc_document_keys(d, entry, keys);
    free(keys);
    if (rooted)
        add_participant(d, t, cc_document_need(d, entry, root_key), demand);

    const json_t *others = cc_document_need(d, entry, others_key);
    if (pair)
        add_participant(d, t, others, demand);
    for (size_t i = 0; !pair && i < cc_document_length(d, others); i++)
        add_participant(d, t, json_array_get(others, i), demand);
    demand->bytes = cc_document_quantity(d, cc_document_need(d, entry, "demand"), parse_gigabytes) *
                    (rooted ? 1 : demand->count);
    demand->turn = (char *)json_string_value(json_object_get(entry, "concat_group"));
    cc_document_text(d, json_object_get(entry, "concat_group"));
    if (json_object_get(entry, "sequential_repeats"))
        demand->repeats =
            (int)cc_document_whole(d, json_object_get(entry, "sequential_repeats"), 1, INT32_MAX);
    if (demand->collective == CC_ALLTOALLV)
        cc_document_refuse(d, entry, "write an alltoallv with the keys collective and matrix");
}

static cc_status parse_weight(const char *text, double *weight, cc_error *err)
{
    char *end;

    *weight = strtod(text, &end);
    return !*end && *weight >= 1e-6 && *weight <= 1e6
               ? CC_OK
               : cc_fail(err, CC_ERR_INPUT, "a weight is a number from 1e-6 to 1e6, not '%.60s'", text);
}

static void check_against_earlier(cc_document *d, const json_t *entry, const cc_problem *p,
                                  const cc_demand *demand)
{
    const char *turn = demand->turn ? demand->turn : demand->group;

    for (const cc_demand *other = p->demands; other < p->demands + p->demand_count; other++) {
        if (strcmp(other->name, demand->name) == 0)
            cc_document_refuse(d, entry, "a second collective is named '%s'", demand->name);
        if (other->repeats != demand->repeats && strcmp(other->turn, turn) == 0)
            cc_document_refuse(
                d, entry, "its sequential_repeats differ from those of '%s', in the same group", other->name);
    }
}

void cc_read_workload(cc_document *d, const json_t *entries, cc_problem *p)
{
    int *members = cc_alloc((size_t)p->t->device_count, sizeof *members);
    double usual_weight = 0;

    for (size_t i = 0; i < json_array_size(entries); i++)
        usual_weight = json_object_get(json_array_get(entries, i), "weight") ? 1 : usual_weight;
    if (!cc_document_length(d, entries))
        cc_document_refuse(d, entries, "there is no collective");
    for (size_t i = 0; i < cc_document_length(d, entries); i++) {
        const json_t *entry = json_array_get(entries, i), *type = json_object_get(entry, "type");
        const char *name = cc_document_text(d, json_object_get(entry, "name")),
                   *group = cc_document_text(d, json_object_get(entry, "group"));
        const json_t *weight = json_object_get(entry, "weight");
        cc_demand demand = {.members = members,
                            .repeats = 1,
                            .weight = weight ? cc_document_quantity(d, weight, parse_weight) : usual_weight};

        (type ? read_optccl_entry : read_own_entry)(d, p->t, entry, &demand);
        demand.name = *name ? cc_copy_string(name)
                            : cc_format("%s%zu", cc_contract_of(demand.collective)->label.name, i + 1);
        demand.group = (char *)(*group ? group : type ? cc_document_text(d, type) : demand.name);
        check_against_earlier(d, entry, p, &demand);
        if (d->status == CC_OK)
            cc_document_check(d, entry, cc_add_demand(p, &demand, d->err));
        free(demand.name);
        free(demand.matrix);
    }
    free(members);
}
