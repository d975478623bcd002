#include "harness/worker/protocol.h"

#include "reports/record/factors.h"
#include "support/assert.h"
#include "support/json.h"

#include <limits.h>
#include <stddef.h>

/* The one message whose bytes no version may change. */
typedef struct {
    char magic[4];
    uint32_t protocol;
} version;

static const version our_version = {{'C', 'C', 'W', 'K'}, CC_PROTOCOL};

void cc_send_version(const cc_connection *connection)
{
    cc_connection_send(connection, CC_MESSAGE_VERSION, &our_version, sizeof our_version, NULL, 0);
}

cc_status cc_take_version(cc_connection *connection, const char *peer, bool *has_come, cc_error *err)
{
    cc_frame frame = {CC_MESSAGE_VERSION, sizeof(version)};
    version theirs = our_version;
    cc_message message;

    /* A stranger's first bytes may read as a length that never arrives, so the frame is judged by itself. */
    if (connection->end - connection->start >= sizeof frame)
        memcpy(&frame, connection->bytes + connection->start, sizeof frame);

    const bool is_framed = frame.type == CC_MESSAGE_VERSION && frame.length == sizeof theirs;
    *has_come = is_framed && cc_connection_next(connection, &message) &&
                cc_message_take(&message, &theirs, sizeof theirs);
    if (!is_framed || memcmp(theirs.magic, our_version.magic, sizeof theirs.magic) != 0)
        return cc_fail(err, CC_ERR_SYSTEM,
                       "%s does not speak collcheck's protocol; install this collcheck on every host", peer);
    if (theirs.protocol != CC_PROTOCOL)
        return cc_fail(
            err, CC_ERR_SYSTEM,
            "%s speaks version %u of collcheck's protocol, not %d; install one collcheck on every host", peer,
            theirs.protocol, CC_PROTOCOL);
    return CC_OK;
}

typedef enum {
    FLAG,  /* a bool */
    WHOLE, /* an int or a uint32_t, from 0 to INT_MAX */
    BITS,  /* a uint64_t, as the integer with the same bits */
    REAL,  /* a double */
    NAME,  /* a string within the structure */
    ROW,   /* an enum, as the name of its row in a table */
    SET,   /* a cc_set, as an array of such names */
} field_kind;

/* One member of a structure, whose name is its key. A list of them ends with {0}. */
typedef struct {
    const char *key;
    size_t offset, size;
    field_kind kind;
    const cc_table *table;
} field;

#define FIELD(type, member, kind, table)                                          \
    {                                                                             \
#member, offsetof(type, member), sizeof(((type *)0)->member), kind, table \
    }
#define SETTING(member, kind, table) FIELD(cc_settings, member, kind, table)
#define CAPABILITY(member, kind, table) FIELD(cc_capabilities, member, kind, table)

static const cc_label rule_names[] = {
    [CC_MPI_RULES] = {"mpi", "", NULL}, [CC_NCCL_RULES] = {"nccl", "", NULL}};
static const cc_table matching_rules = CC_TABLE("set of matching rules", rule_names);

static const field settings_fields[] = {
    SETTING(seed, BITS, NULL),
    SETTING(mode, ROW, &cc_modes),
    SETTING(repeat, WHOLE, NULL),
    SETTING(recovery, ROW, &cc_recoveries),
    SETTING(patience, REAL, NULL),
    SETTING(trials, WHOLE, NULL),
    SETTING(required, SET, &cc_factors),
    SETTING(wire_type, SET, &cc_types),
    SETTING(wire_error, REAL, NULL),
    SETTING(repeat_is_named, FLAG, NULL),
    {0},
};

/* All but the algorithms and the refused types. */
static const field capability_fields[] = {
    CAPABILITY(collectives, SET, &cc_collectives),
    CAPABILITY(forms, SET, &cc_forms),
    CAPABILITY(types, SET, &cc_types),
    CAPABILITY(ops, SET, &cc_ops),
    CAPABILITY(datatypes, SET, &cc_datatype_pairs),
    CAPABILITY(layouts, SET, &cc_layouts),
    CAPABILITY(idioms, SET, &cc_idioms),
    CAPABILITY(comms, SET, &cc_comm_kinds),
    CAPABILITY(has_only_world, FLAG, NULL),
    CAPABILITY(has_tensors, FLAG, NULL),
    CAPABILITY(needs_items, FLAG, NULL),
    CAPABILITY(has_large_counts, FLAG, NULL),
    CAPABILITY(emulated_types, SET, &cc_types),
    CAPABILITY(largest_span, REAL, NULL),
    CAPABILITY(ranks_agree, FLAG, NULL),
    CAPABILITY(rounds_once, FLAG, NULL),
    CAPABILITY(takes_addends, FLAG, NULL),
    CAPABILITY(saturates_fp8, FLAG, NULL),
    CAPABILITY(has_streams, FLAG, NULL),
    CAPABILITY(has_blocking_comms, FLAG, NULL),
    CAPABILITY(takes_device_scalars, FLAG, NULL),
    CAPABILITY(shrinks_by_abort, FLAG, NULL),
    CAPABILITY(revokes, FLAG, NULL),
    CAPABILITY(registrations, SET, &cc_registrations),
    CAPABILITY(scatters_to_own_block, FLAG, NULL),
    CAPABILITY(never_in_place, SET, &cc_collectives),
    CAPABILITY(device_count, WHOLE, NULL),
    CAPABILITY(connects_lazily, FLAG, NULL),
    CAPABILITY(can_force, FLAG, NULL),
    CAPABILITY(matching_rules, ROW, &matching_rules),
    CAPABILITY(recoveries, SET, &cc_recoveries),
    CAPABILITY(tagless, FLAG, NULL),
    CAPABILITY(only_size, WHOLE, NULL),
    CAPABILITY(only_root, WHOLE, NULL),
    {0},
};

static const field algorithm_fields[] = {
    FIELD(cc_algorithm, name, NAME, NULL),
    FIELD(cc_algorithm, collective, ROW, &cc_collectives),
    FIELD(cc_algorithm, forms, SET, &cc_forms),
    FIELD(cc_algorithm, segmented, FLAG, NULL),
    {0},
};

static json_t *names_in(cc_set set, const cc_table *table)
{
    json_t *names = json_array();

    for (size_t row = 0; row < table->count; row++)
        if (set & CC_MEMBER(row))
            json_array_append_new(names, json_string(cc_table_label(table, row)->name));
    return names;
}

static json_t *write_value(const field *f, const void *member)
{
    switch (f->kind) {
    case FLAG:
        return json_boolean(*(const bool *)member);
    case WHOLE:
        return json_integer(*(const unsigned *)member);
    case BITS:
        return json_integer((json_int_t)(*(const uint64_t *)member));
    case REAL:
        return json_real(*(const double *)member);
    case NAME:
        return cc_json_text(member);
    case ROW:
        return json_string(cc_table_label(f->table, *(const unsigned *)member)->name);
    case SET:
        return names_in(*(const cc_set *)member, f->table);
    }
    return NULL;
}

static json_t *write_fields(const field *fields, const void *structure)
{
    json_t *object = json_object();

    for (const field *f = fields; f->key; f++)
        json_object_set_new(object, f->key, write_value(f, (const char *)structure + f->offset));
    return object;
}

static bool read_row(const cc_table *table, const json_t *name, unsigned *row)
{
    for (*row = 0; json_is_string(name) && *row < table->count; ++*row)
        if (strcmp(cc_table_label(table, *row)->name, json_string_value(name)) == 0)
            return true;
    return false;
}

static bool read_set(const cc_table *table, const json_t *names, cc_set *set)
{
    unsigned row;

    for (size_t i = 0; i < json_array_size(names); i++) {
        if (!read_row(table, json_array_get(names, i), &row))
            return false;
        *set |= CC_MEMBER(row);
    }
    return json_is_array(names);
}

static bool read_value(const field *f, const json_t *value, void *member)
{
    const json_int_t whole = json_integer_value(value);

    switch (f->kind) {
    case FLAG:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value);
    case WHOLE:
        *(unsigned *)member = (unsigned)whole;
        return json_is_integer(value) && whole >= 0 && whole <= INT_MAX;
    case BITS:
        *(uint64_t *)member = (uint64_t)whole;
        return json_is_integer(value);
    case REAL:
        *(double *)member = json_number_value(value);
        return json_is_number(value);
    case NAME:
        return json_is_string(value) &&
               (size_t)snprintf(member, f->size, "%s", json_string_value(value)) < f->size;
    case ROW:
        return read_row(f->table, value, member);
    case SET:
        return read_set(f->table, value, member);
    }
    return false;
}

/* `structure` comes zeroed. */
static cc_status read_fields(const field *fields, const json_t *object, void *structure, cc_error *err)
{
    for (const field *f = fields; f->key; f++)
        if (!read_value(f, json_object_get(object, f->key), (char *)structure + f->offset))
            return cc_fail(err, CC_ERR_SYSTEM,
                           "'%s' is missing, or has a value that this collcheck does not know", f->key);
    return CC_OK;
}

void cc_send_setup(const cc_connection *connection, const cc_settings *settings, json_t *setup)
{
    CC_ASSERT(json_is_object(setup));
    json_object_set_new(setup, "settings", write_fields(settings_fields, settings));
    cc_send_version(connection);
    cc_connection_send_json(connection, CC_MESSAGE_SETUP, NULL, 0, setup);
}

cc_status cc_read_settings(const json_t *setup, cc_settings *settings, cc_error *err)
{
    *settings = (cc_settings){0};
    return read_fields(settings_fields, json_object_get(setup, "settings"), settings, err);
}

json_t *cc_write_capabilities(const cc_capabilities *capabilities)
{
    json_t *object = write_fields(capability_fields, capabilities), *algorithms = json_array();

    CC_ASSERT(capabilities->algorithm_count <= CC_MOST_ALGORITHMS);
    for (int i = 0; i < capabilities->algorithm_count; i++)
        json_array_append_new(algorithms, write_fields(algorithm_fields, &capabilities->algorithms[i]));
    json_object_set_new(object, "algorithms", algorithms);
    for (size_t op = 0; op < cc_ops.count; op++)
        if (capabilities->refused_types[cc_op_at(op)->arithmetic])
            json_object_set_new(cc_json_object_at(object, "refused_types"), cc_op_at(op)->label.name,
                                names_in(capabilities->refused_types[cc_op_at(op)->arithmetic], &cc_types));
    return object;
}

cc_status cc_read_capabilities(const json_t *object, cc_capabilities *capabilities, cc_error *err)
{
    const json_t *algorithms = json_object_get(object, "algorithms");

    if (json_array_size(algorithms) > CC_MOST_ALGORITHMS)
        return cc_fail(err, CC_ERR_SYSTEM, "there are more than %d algorithms", CC_MOST_ALGORITHMS);
    *capabilities = (cc_capabilities){.algorithm_count = (int)json_array_size(algorithms)};

    cc_status status = read_fields(capability_fields, object, capabilities, err);
    for (size_t i = 0; status == CC_OK && i < json_array_size(algorithms); i++)
        status =
            read_fields(algorithm_fields, json_array_get(algorithms, i), &capabilities->algorithms[i], err);
    for (size_t op = 0; op < cc_ops.count; op++)
        read_set(&cc_types,
                 json_object_get(json_object_get(object, "refused_types"), cc_op_at(op)->label.name),
                 &capabilities->refused_types[cc_op_at(op)->arithmetic]);
    return status;
}

const char *cc_differing_capability(json_t *a, const json_t *b)
{
    const char *key;
    json_t *value;

    json_object_foreach (a, key, value) {
        if (strcmp(key, "device_count") != 0 && !json_equal(value, json_object_get(b, key)))
            return key;
    }
    return NULL;
}
