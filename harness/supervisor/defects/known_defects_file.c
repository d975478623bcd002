/* Reads a file of known defects. */
#include "harness/supervisor/defects/known_defects.h"

#include "reports/record/fields.h"
#include "reports/record/traits.h"
#include "support/document.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1 };

/* These take NULL for a key that is absent. */

static bool read_mapping(cc_document *d, const json_t *node, const cc_table *keys, json_t **values)
{
    if (node)
        cc_document_fields(d, node, keys, values);
    return d->status == CC_OK && node;
}

static void require(cc_document *d, const json_t *parent, const json_t *value, const cc_label *key)
{
    if (!value)
        cc_document_refuse(d, parent, "'%s' is missing: %s", key->name, key->help);
}

/* A value that is no list counts as a list of itself. NULL after the last, or after an error. */
static json_t *item_at(const cc_document *d, json_t *node, size_t index)
{
    if (d->status != CC_OK)
        return NULL;
    return json_is_array(node) ? json_array_get(node, index) : index == 0 ? node : NULL;
}

/* The caller frees it; NULL if there is none. */
static char *read_text(cc_document *d, const json_t *node)
{
    const char *text = cc_document_text(d, node);

    return *text ? cc_copy_string(text) : NULL;
}

/* The table's own spelling, or NULL. With no table, any name. */
static const char *read_name(cc_document *d, const json_t *node, const cc_table *table)
{
    const char *text = cc_document_text(d, node);
    int index = 0;

    if (!*text || !table)
        return *text ? text : NULL;
    cc_document_check(d, node, cc_table_find(table, text, &index, d->err));
    return d->status == CC_OK ? cc_table_label(table, (size_t)index)->name : NULL;
}

static const cc_label range_keys[] = {{"from", "the first", NULL}, {"to", "the last", NULL}};
static const cc_table range_table = CC_TABLE("key", range_keys);

/* A single value is the range from itself to itself. */
static void read_ends(cc_document *d, json_t *node, json_t *ends[2])
{
    ends[0] = ends[1] = node;
    if (json_is_object(node) && read_mapping(d, node, &range_table, ends) && !ends[0] && !ends[1])
        cc_document_refuse(d, node, "a range needs 'from', 'to' or both");
}

static void check_order(cc_document *d, const json_t *node, bool ascending)
{
    if (!ascending)
        cc_document_refuse(d, node, "'from' comes after 'to'");
}

static const cc_table *names_of(const cc_trait *trait)
{
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        if (strcmp(cc_parameters[parameter].name, trait->label.name) == 0)
            return cc_parameters[parameter].names;
    return strcmp(trait->label.name, "scenario") == 0 ? &cc_scenarios : NULL;
}

static json_t *read_choice(cc_document *d, json_t *node, const cc_trait *trait)
{
    json_t *ends[2];

    if (trait->type == CC_TRAIT_NAME)
        return json_string(read_name(d, node, names_of(trait)));
    if (trait->type == CC_TRAIT_TRUTH)
        return json_boolean(cc_document_truth(d, node, false));
    read_ends(d, node, ends);

    const json_int_t least = cc_document_whole(d, ends[0], 0, INT64_MAX),
                     most = ends[1] ? cc_document_whole(d, ends[1], 0, INT64_MAX) : INT64_MAX;
    check_order(d, node, least <= most);
    return json_pack("[II]", least, most);
}

static void read_trigger(cc_document *d, const json_t *node, json_t *when)
{
    json_t *values[CC_TRAIT_COUNT];

    if (!read_mapping(d, node, &cc_traits, values))
        return;
    for (size_t i = 0; i < CC_TRAIT_COUNT; i++) {
        if (!values[i])
            continue;

        json_t *choices = json_array();
        for (size_t k = 0; item_at(d, values[i], k); k++)
            json_array_append_new(choices, read_choice(d, item_at(d, values[i], k), &cc_trait_rows[i]));
        if (!json_array_size(choices))
            cc_document_refuse(d, values[i], "the list is empty, so no case could match");
        json_object_set_new(when, cc_trait_rows[i].label.name, choices);
    }
    if (!json_object_size(when))
        cc_document_refuse(d, node, "'when' needs at least one trait");
}

static void find_parameters(cc_defect *defect)
{
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++) {
        const cc_parameter *row = &cc_parameters[parameter];
        const json_t *choices = json_object_get(defect->when, row->name);

        defect->parameters |= choices ? CC_MEMBER(parameter) : 0;
        if (row->is_rare && cc_json_lists(choices, row->names ? cc_table_label(row->names, 0)->name : "none"))
            defect->usual |= CC_MEMBER(parameter);
        for (size_t i = 0; i < json_array_size(choices); i++)
            if (row->kind == CC_TRUTH_LEVELS)
                defect->levels[parameter] |= CC_MEMBER(json_is_true(json_array_get(choices, i)));
            else if (row->names)
                defect->levels[parameter] |=
                    CC_MEMBER(cc_table_index(row->names, cc_json_text_at(choices, i)));
    }

    const bool has_total = json_object_get(defect->when, CC_KEY_TOTAL_BYTES);
    if (json_object_get(defect->when, CC_KEY_SMALLEST_COMM) || has_total)
        defect->parameters |= CC_MEMBER(CC_PARAMETER_NP) | CC_MEMBER(CC_PARAMETER_COMM);
    if (json_object_get(defect->when, CC_KEY_ROOT_IN_GROUP))
        defect->parameters |=
            CC_MEMBER(CC_PARAMETER_NP) | CC_MEMBER(CC_PARAMETER_COMM) | CC_MEMBER(CC_PARAMETER_ROOT);
    if (json_object_get(defect->when, CC_KEY_REPEATED_NEIGHBOUR))
        defect->parameters |=
            CC_MEMBER(CC_PARAMETER_NP) | CC_MEMBER(CC_PARAMETER_COMM) | CC_MEMBER(CC_PARAMETER_TOPOLOGY);
    if (defect->split_at)
        defect->parameters |= CC_MEMBER(CC_PARAMETER_NP) | CC_MEMBER(CC_PARAMETER_LAYOUT);
    if (json_object_get(defect->when, CC_KEY_BYTES) || has_total || defect->remainder.piece_bytes ||
        defect->split_at)
        defect->parameters |=
            CC_MEMBER(CC_PARAMETER_DATATYPE) | CC_MEMBER(CC_PARAMETER_TYPE) | CC_MEMBER(CC_PARAMETER_SIZE);
}

static void read_prediction(cc_document *d, const json_t *node, cc_defect *defect)
{
    static const cc_label keys[] = {
        {"kind", "see 'collcheck list kinds'", NULL},
        {"cause", "this kind needs one, or any; see 'collcheck list causes'", NULL},
        {"message", "words that the finding's message must have", NULL}};
    static const cc_table table = CC_TABLE("key", keys);
    json_t *values[CC_COUNT_OF(keys)];

    if (!read_mapping(d, node, &table, values))
        return;
    require(d, node, values[0], &keys[0]);
    const char *name = read_name(d, values[0], &cc_kinds);
    if (!name)
        return;

    const int kind = cc_table_index(&cc_kinds, name);
    if (kind == CC_KIND_WRONG_RESULT)
        require(d, node, values[1], &keys[1]);
    else if (values[1] && kind != CC_KIND_RANKS_DIFFER && kind != CC_KIND_NOT_REPEATABLE)
        cc_document_refuse(d, values[1], "a finding of kind %s has no cause", name);

    const cc_table *causes = cc_causes_of((cc_kind)kind);
    const char *cause =
        cc_same_name(cc_document_text(d, values[1]), "any") ? NULL : read_name(d, values[1], causes);
    defect->predictions = cc_reserve(defect->predictions, &defect->prediction_capacity,
                                     defect->prediction_count + 1, sizeof *defect->predictions);
    defect->predictions[defect->prediction_count++] =
        (cc_prediction){(cc_kind)kind, cause ? CC_MEMBER(cc_table_index(causes, cause)) : 0,
                        cc_copy_string(cc_document_text(d, values[2]))};
    defect->kinds |= CC_MEMBER(kind);
}

static cc_division read_division(cc_document *d, const json_t *node)
{
    static const cc_label keys[] = {{"piece_bytes", "the library makes one piece for so many bytes", NULL},
                                    {"most_pieces", "it makes no more than so many", NULL},
                                    {"vector_bytes", "it rounds each piece up to a multiple of this", NULL}};
    static const cc_table table = CC_TABLE("key", keys);
    json_t *values[CC_COUNT_OF(keys)];
    json_int_t numbers[CC_COUNT_OF(keys)];

    if (!read_mapping(d, node, &table, values))
        return (cc_division){0};
    for (size_t i = 0; i < CC_COUNT_OF(keys); i++) {
        require(d, node, values[i], &keys[i]);
        numbers[i] = cc_document_whole(d, values[i], 1, INT32_MAX);
    }
    return d->status == CC_OK ? (cc_division){numbers[0], numbers[1], numbers[2]} : (cc_division){0};
}

static char *read_version(cc_document *d, const json_t *node)
{
    const char *text = cc_document_text(d, node);

    if (text[strspn(text, "0123456789.")] || *text == '.')
        cc_document_refuse(d, node, "'%s' is not a version such as 4.1.4", text);
    return read_text(d, node);
}

static void read_releases(cc_document *d, const char *library, json_t *versions, cc_defect *defect)
{
    cc_releases *releases = &defect->releases[defect->release_count++];
    json_t *ends[2];

    read_ends(d, versions, ends);
    *releases = (cc_releases){cc_copy_string(library), read_version(d, ends[0]), read_version(d, ends[1])};
    if (releases->first && releases->last)
        check_order(d, versions, cc_compare_versions(releases->first, releases->last) <= 0);
}

static void read_libraries(cc_document *d, json_t *node, cc_defect *defect)
{
    const char *name;
    json_t *versions;

    if (!json_object_size(node))
        cc_document_refuse(d, node, "'libraries' needs names with versions, as in {NAME: 4.0.2, OTHER: 4.1}");
    defect->releases = cc_alloc(json_object_size(node) + 1, sizeof *defect->releases);
    json_object_foreach (node, name, versions) {
        if (!*cc_document_text(d, json_is_object(versions) ? NULL : versions) && !json_is_object(versions))
            cc_document_refuse(d, versions, "%s has no versions: give one, or {from: ..., to: ...}", name);
        read_releases(d, name, versions, defect);
    }
}

static json_t *read_environment(cc_document *d, json_t *node)
{
    json_t *environment = node ? json_object() : NULL, *value;
    const char *name;

    if (node && !json_object_size(node))
        cc_document_refuse(d, node, "'environment' needs variables with values, as in {UCX_TLS: tcp}");
    json_object_foreach (node, name, value)
        cc_json_set_text(environment, name, cc_document_text(d, value));
    return environment;
}

enum {
    ID,
    LIBRARY,
    VERSIONS,
    WHEN,
    REASON,
    LIBRARIES,
    PREDICTS,
    CORRUPTS,
    IN_DATATYPE,
    REMAINDER,
    SPLIT_AT,
    CPU,
    ENVIRONMENT,
    PRELOAD,
    REFERENCE
};

static const cc_label entry_keys[] = {
    [ID] = {"id", "a name for the defect", NULL},
    [LIBRARY] = {"library", "its name as results show it, such as Open MPI", NULL},
    [VERSIONS] = {"versions", "one, or {from: ..., to: ...}", "version"},
    [LIBRARIES] = {"libraries", "in place of those two, the versions of each of several", NULL},
    [WHEN] = {"when", "the traits of the cases that trigger it, or a list of such triggers", NULL},
    [PREDICTS] = {"predicts", "the kind and cause of the failure", NULL},
    [REASON] = {"reason", "what is wrong, in a sentence", NULL},
    [CORRUPTS] = {"corrupts_memory", "true, in place of a prediction", NULL},
    [IN_DATATYPE] = {"in_datatype", "true, if the library builds the datatype wrongly", NULL},
    [REMAINDER] = {"remainder", "how a block is divided, if only what is left over is wrong", NULL},
    [SPLIT_AT] = {"last_item_split_at", "the bytes of the pieces in which a block is copied", NULL},
    [CPU] = {"cpu", "a flag of /proc/cpuinfo", NULL},
    [ENVIRONMENT] = {"environment", "variables that the ranks must have", NULL},
    [PRELOAD] = {"preload", "the file name of the preload that has the defect", NULL},
    [REFERENCE] = {"reference", "where it is reported", NULL},
};

static void read_defect(cc_document *d, const json_t *node, json_t **values, const json_t *when,
                        cc_defects *defects)
{
    defects->at = cc_reserve(defects->at, &defects->capacity, defects->count + 1, sizeof *defects->at);

    cc_defect *defect = &defects->at[defects->count++];
    *defect =
        (cc_defect){.place = cc_format("%s:%u", d->path, cc_document_line(d, node)), .when = json_object()};
    defect->id = read_text(d, values[ID]);
    if (values[LIBRARIES]) {
        read_libraries(d, values[LIBRARIES], defect);
    } else {
        defect->releases = cc_alloc(1, sizeof *defect->releases);
        read_releases(d, cc_document_text(d, values[LIBRARY]), values[VERSIONS], defect);
    }
    defect->environment = read_environment(d, values[ENVIRONMENT]);
    defect->cpu = read_text(d, values[CPU]);
    read_trigger(d, when, defect->when);
    for (size_t i = 0; item_at(d, values[PREDICTS], i); i++)
        read_prediction(d, item_at(d, values[PREDICTS], i), defect);
    defect->remainder = read_division(d, values[REMAINDER]);
    defect->split_at = values[SPLIT_AT] ? cc_document_whole(d, values[SPLIT_AT], 1, INT32_MAX) : 0;
    if (d->status == CC_OK)
        find_parameters(defect);
    defect->corrupts_memory = cc_document_truth(d, values[CORRUPTS], false);
    defect->in_datatype = cc_document_truth(d, values[IN_DATATYPE], false);
    if (defect->corrupts_memory == (defect->kinds != 0))
        cc_document_refuse(d, node, "an entry needs either 'predicts' or 'corrupts_memory: true'");
    defect->preload = read_text(d, values[PRELOAD]);
    if (defect->preload && defect->corrupts_memory)
        cc_document_refuse(d, values[PRELOAD], "the defect of a preload needs 'predicts'");
    defect->reason = read_text(d, values[REASON]);
    defect->reference = read_text(d, values[REFERENCE]);
}

static void read_entry(cc_document *d, const json_t *node, cc_defects *defects)
{
    static const cc_table table = CC_TABLE("key", entry_keys);
    json_t *values[CC_COUNT_OF(entry_keys)];

    if (!read_mapping(d, node, &table, values))
        return;
    for (int key = ID; key <= REASON; key++)
        if (!values[LIBRARIES] || (key != LIBRARY && key != VERSIONS))
            require(d, node, values[key], &entry_keys[key]);
    if (values[LIBRARIES] && (values[LIBRARY] || values[VERSIONS]))
        cc_document_refuse(d, values[LIBRARIES], "'libraries' takes the place of 'library' and 'versions'");
    if (!item_at(d, values[WHEN], 0))
        cc_document_refuse(d, values[WHEN], "'when' needs at least one trait");

    const char *id = cc_document_text(d, values[ID]);
    for (const cc_defect *other = defects->at; other < defects->at + defects->count; other++)
        if (other->id && strcmp(other->id, id) == 0)
            cc_document_refuse(d, values[ID], "the id %s is already used at %s", id, other->place);
    for (size_t i = 0; item_at(d, values[WHEN], i); i++) {
        read_defect(d, node, values, item_at(d, values[WHEN], i), defects);
        defects->at[defects->count - 1].is_further_trigger = i > 0;
    }
}

cc_status cc_defects_read(cc_defects *defects, const char *path, cc_error *err)
{
    enum { VERSION, ENTRIES };
    static const cc_label keys[] = {
        [VERSION] = {"format", "1", NULL}, [ENTRIES] = {"defects", "the list of entries", NULL}};
    static const cc_table table = CC_TABLE("key", keys);
    json_t *values[CC_COUNT_OF(keys)];
    cc_document d = cc_document_open(path, err);

    if (read_mapping(&d, d.root, &table, values)) {
        if (cc_document_whole(&d, values[VERSION], 1, INT64_MAX) > FORMAT)
            cc_document_refuse(&d, values[VERSION], "this collcheck reads format %d only", FORMAT);
        require(&d, d.root, values[ENTRIES], &keys[ENTRIES]);
        for (size_t i = 0; item_at(&d, values[ENTRIES], i); i++)
            read_entry(&d, item_at(&d, values[ENTRIES], i), defects);
    }
    return cc_document_close(&d);
}

cc_status cc_defects_load(cc_defects *defects, const json_t *own_files, cc_error *err)
{
    char *shipped = cc_path_beside_program(CC_DATA_FROM_BIN "/known-defects.yaml");
    cc_status status = cc_defects_read(defects, shipped, err);

    free(shipped);
    for (size_t i = 0; status == CC_OK && i < json_array_size(own_files); i++)
        status = cc_defects_read(defects, cc_json_text_at(own_files, i), err);
    return status;
}

void cc_defects_free(cc_defects *defects)
{
    for (size_t i = 0; i < defects->count; i++) {
        cc_defect *d = &defects->at[i];
        char *const texts[] = {d->id, d->place, d->cpu, d->preload, d->reason, d->reference};

        for (size_t k = 0; k < CC_COUNT_OF(texts); k++)
            free(texts[k]);
        for (size_t k = 0; k < d->release_count; k++) {
            free(d->releases[k].library);
            free(d->releases[k].first);
            free(d->releases[k].last);
        }
        free(d->releases);
        json_decref(d->environment);
        json_decref(d->when);
        for (size_t k = 0; k < d->prediction_count; k++)
            free(d->predictions[k].message);
        free(d->predictions);
    }
    free(defects->at);
}
