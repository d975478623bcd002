/* Reads a file of known defects. */
#include "harness/supervisor/defects.h"

#include "oracles/blame.h"
#include "reports/kinds.h"
#include "reports/traits.h"
#include "scenarios/findings.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "support/yaml_file.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1 };

/* After the first error, every function here does nothing. */
typedef struct {
    cc_yaml_file file;
    cc_status status;
    cc_error *err;
} reader;

static void check(reader *in, const yaml_node_t *node, cc_status status)
{
    if (status != CC_OK)
        in->status = cc_yaml_blame(&in->file, node, in->err);
}

static bool read_mapping(reader *in, const yaml_node_t *node, const cc_table *keys, yaml_node_t **values)
{
    if (in->status == CC_OK && node)
        in->status = cc_yaml_mapping(&in->file, node, keys, values, in->err);
    return in->status == CC_OK && node;
}

static void require(reader *in, const yaml_node_t *parent, const yaml_node_t *value, const cc_label *key)
{
    if (in->status == CC_OK && !value)
        check(in, parent, cc_fail(in->err, CC_ERR_INPUT, "'%s' is missing: %s", key->name, key->help));
}

static const char *read_text(reader *in, const yaml_node_t *node)
{
    const char *text = NULL;

    if (in->status == CC_OK && node)
        in->status = cc_yaml_scalar(&in->file, node, &text, in->err);
    return in->status == CC_OK ? text : NULL;
}

static char *copy_or_null(const char *text)
{
    return text ? cc_copy_string(text) : NULL;
}

/* The table's own spelling. With no table, any name. */
static const char *read_name(reader *in, const yaml_node_t *node, const cc_table *table)
{
    const char *text = read_text(in, node);
    int index = 0;

    if (!text || !table)
        return text;
    check(in, node, cc_table_find(table, text, &index, in->err));
    return in->status == CC_OK ? cc_table_label(table, (size_t)index)->name : NULL;
}

static json_int_t read_number(reader *in, const yaml_node_t *node, json_int_t otherwise)
{
    const char *text = read_text(in, node);
    uint64_t value = (uint64_t)otherwise;

    if (text)
        check(in, node, cc_parse_whole(text, 0, INT64_MAX, &value, in->err));
    return (json_int_t)value;
}

static const cc_label range_keys[] = {{"from", "the first", NULL}, {"to", "the last", NULL}};
static const cc_table range_table = CC_TABLE("key", range_keys);

/* A single value is the range from itself to itself. */
static void read_ends(reader *in, yaml_node_t *node, yaml_node_t *ends[2])
{
    ends[0] = ends[1] = node;
    if (node && node->type == YAML_MAPPING_NODE && read_mapping(in, node, &range_table, ends) && !ends[0] &&
        !ends[1])
        check(in, node, cc_fail(in->err, CC_ERR_INPUT, "a range needs 'from', 'to' or both"));
}

static void check_order(reader *in, const yaml_node_t *node, bool ascending)
{
    if (in->status == CC_OK && !ascending)
        check(in, node, cc_fail(in->err, CC_ERR_INPUT, "'from' comes after 'to'"));
}

static const cc_table *names_of(const cc_trait *trait)
{
    static const struct {
        const char *trait;
        const cc_table *table;
    } tables[] = {{"scenario", &cc_scenarios},
                  {"collective", &cc_collectives},
                  {"form", &cc_forms},
                  {"type", &cc_types},
                  {"op", &cc_ops},
                  {"inputs", &cc_families},
                  {"comm", &cc_comm_kinds},
                  {"shape", &cc_shape_pairs},
                  {"layout", &cc_layouts}};

    for (size_t i = 0; i < CC_COUNT_OF(tables); i++)
        if (strcmp(tables[i].trait, trait->label.name) == 0)
            return tables[i].table;
    return NULL;
}

static bool read_truth(reader *in, const yaml_node_t *node)
{
    static const cc_label truths[] = {{"true", "", "yes"}, {"false", "", "no"}};
    static const cc_table table = CC_TABLE("value", truths);

    return read_name(in, node, &table) == truths[0].name;
}

static json_t *read_choice(reader *in, yaml_node_t *node, const cc_trait *trait)
{
    yaml_node_t *ends[2];

    if (trait->type == CC_TRAIT_NAME)
        return json_string(read_name(in, node, names_of(trait)));
    if (trait->type == CC_TRAIT_TRUTH)
        return json_boolean(read_truth(in, node));
    read_ends(in, node, ends);

    const json_int_t least = read_number(in, ends[0], 0), most = read_number(in, ends[1], INT64_MAX);
    check_order(in, node, least <= most);
    return json_pack("[II]", least, most);
}

static void read_trigger(reader *in, const yaml_node_t *node, json_t *when)
{
    yaml_node_t *values[CC_TRAIT_COUNT];

    if (!read_mapping(in, node, &cc_traits, values))
        return;
    for (size_t i = 0; i < CC_TRAIT_COUNT && in->status == CC_OK; i++) {
        if (!values[i])
            continue;

        json_t *choices = json_array();
        for (size_t k = 0; k < cc_yaml_item_count(values[i]); k++)
            json_array_append_new(choices,
                                  read_choice(in, cc_yaml_item(&in->file, values[i], k), &cc_trait_rows[i]));
        if (in->status == CC_OK && !json_array_size(choices))
            check(in, values[i], cc_fail(in->err, CC_ERR_INPUT, "the list is empty, so no case could match"));
        json_object_set_new(when, cc_trait_rows[i].label.name, choices);
    }
    if (in->status == CC_OK && !json_object_size(when))
        check(in, node, cc_fail(in->err, CC_ERR_INPUT, "'when' needs at least one trait"));
}

static void read_prediction(reader *in, const yaml_node_t *node, cc_defect *defect)
{
    static const cc_label keys[] = {{"kind", "see 'collcheck list kinds'", NULL},
                                    {"cause", "this kind needs one; see 'collcheck list causes'", NULL}};
    static const cc_table table = CC_TABLE("key", keys);
    yaml_node_t *values[CC_COUNT_OF(keys)];

    if (!read_mapping(in, node, &table, values))
        return;
    require(in, node, values[0], &keys[0]);
    const char *name = read_name(in, values[0], &cc_kinds);
    if (!name)
        return;

    const int kind = cc_table_index(&cc_kinds, name);
    if (kind == CC_KIND_WRONG_RESULT)
        require(in, node, values[1], &keys[1]);
    else if (values[1] && kind != CC_KIND_RANKS_DIFFER && kind != CC_KIND_NOT_REPEATABLE)
        check(in, values[1], cc_fail(in->err, CC_ERR_INPUT, "a finding of kind %s has no cause", name));

    const char *cause =
        read_name(in, values[1], kind == CC_KIND_WRONG_RESULT ? &cc_causes : &cc_difference_causes);
    json_array_append_new(defect->predicts, json_pack("{ss ss*}", "kind", name, "cause", cause));
    defect->kinds |= CC_MEMBER(kind);
}

static char *read_version(reader *in, const yaml_node_t *node)
{
    const char *text = read_text(in, node);

    if (text && (text[strspn(text, "0123456789.")] || *text == '.'))
        check(in, node, cc_fail(in->err, CC_ERR_INPUT, "'%s' is not a version such as 4.1.4", text));
    return copy_or_null(text);
}

static void read_defect(reader *in, const yaml_node_t *node, cc_defects *defects)
{
    enum { ID, LIBRARY, VERSIONS, WHEN, REASON, PREDICTS, CORRUPTS, CPU, REFERENCE };
    static const cc_label keys[] = {
        [ID] = {"id", "a name for the defect", NULL},
        [LIBRARY] = {"library", "its name as results show it, such as Open MPI", NULL},
        [VERSIONS] = {"versions", "one, or {from: ..., to: ...}", "version"},
        [WHEN] = {"when", "the traits of the cases that trigger it", NULL},
        [PREDICTS] = {"predicts", "the kind and cause of the failure", NULL},
        [REASON] = {"reason", "what is wrong, in a sentence", NULL},
        [CORRUPTS] = {"corrupts_memory", "true, in place of a prediction", NULL},
        [CPU] = {"cpu", "a flag of /proc/cpuinfo", NULL},
        [REFERENCE] = {"reference", "where it is reported", NULL},
    };
    static const cc_table table = CC_TABLE("key", keys);
    yaml_node_t *values[CC_COUNT_OF(keys)], *versions[2];

    if (!read_mapping(in, node, &table, values))
        return;
    for (int key = ID; key <= REASON; key++)
        require(in, node, values[key], &keys[key]);
    defects->at = cc_reserve(defects->at, &defects->capacity, defects->count + 1, sizeof *defects->at);

    cc_defect *defect = &defects->at[defects->count++];
    *defect = (cc_defect){.place = cc_format("%s:%zu", in->file.path, node->start_mark.line + 1),
                          .when = json_object(),
                          .predicts = json_array()};
    defect->id = copy_or_null(read_text(in, values[ID]));
    for (const cc_defect *other = defects->at; defect->id && other < defect; other++)
        if (strcmp(other->id, defect->id) == 0)
            check(
                in, values[ID],
                cc_fail(in->err, CC_ERR_INPUT, "the id %s is already used at %s", defect->id, other->place));
    defect->library = copy_or_null(read_text(in, values[LIBRARY]));
    read_ends(in, values[VERSIONS], versions);
    defect->first_version = read_version(in, versions[0]);
    defect->last_version = read_version(in, versions[1]);
    if (defect->first_version && defect->last_version)
        check_order(in, values[VERSIONS],
                    cc_compare_versions(defect->first_version, defect->last_version) <= 0);
    defect->cpu = copy_or_null(read_text(in, values[CPU]));
    read_trigger(in, values[WHEN], defect->when);
    for (size_t i = 0; in->status == CC_OK && values[PREDICTS] && i < cc_yaml_item_count(values[PREDICTS]);
         i++)
        read_prediction(in, cc_yaml_item(&in->file, values[PREDICTS], i), defect);
    defect->corrupts_memory = read_truth(in, values[CORRUPTS]);
    if (in->status == CC_OK && defect->corrupts_memory == (defect->kinds != 0))
        check(in, node,
              cc_fail(in->err, CC_ERR_INPUT, "an entry needs either 'predicts' or 'corrupts_memory: true'"));
    defect->reason = copy_or_null(read_text(in, values[REASON]));
    defect->reference = copy_or_null(read_text(in, values[REFERENCE]));
}

cc_status cc_defects_read(cc_defects *defects, const char *path, cc_error *err)
{
    static const cc_label keys[] = {{"format", "1", NULL}, {"defects", "the list of entries", NULL}};
    static const cc_table table = CC_TABLE("key", keys);
    yaml_node_t *values[CC_COUNT_OF(keys)];
    reader in = {.err = err};

    in.status = cc_yaml_open(&in.file, path, err);
    if (in.status != CC_OK)
        return in.status;
    if (read_mapping(&in, cc_yaml_root(&in.file), &table, values)) {
        if (read_number(&in, values[0], FORMAT) != FORMAT)
            check(&in, values[0], cc_fail(err, CC_ERR_INPUT, "this collcheck reads format %d only", FORMAT));
        require(&in, cc_yaml_root(&in.file), values[1], &keys[1]);
        for (size_t i = 0; in.status == CC_OK && i < cc_yaml_item_count(values[1]); i++)
            read_defect(&in, cc_yaml_item(&in.file, values[1], i), defects);
    }
    cc_yaml_close(&in.file);
    return in.status;
}

cc_status cc_defects_load(cc_defects *defects, const cc_run_request *request, cc_error *err)
{
    char *shipped = cc_path_beside_program(CC_DATA_FROM_BIN "/known-defects.yaml");
    cc_status status = cc_defects_read(defects, shipped, err);

    free(shipped);
    for (size_t i = 0; status == CC_OK && i < json_array_size(request->defect_files); i++)
        status = cc_defects_read(defects, json_string_value(json_array_get(request->defect_files, i)), err);
    return status;
}

void cc_defects_free(cc_defects *defects)
{
    for (size_t i = 0; i < defects->count; i++) {
        cc_defect *d = &defects->at[i];
        char *const texts[] = {d->id,           d->place, d->library, d->first_version,
                               d->last_version, d->cpu,   d->reason,  d->reference};

        for (size_t k = 0; k < CC_COUNT_OF(texts); k++)
            free(texts[k]);
        json_decref(d->when);
        json_decref(d->predicts);
    }
    free(defects->at);
}
