#include "harness/cli/choices.h"

#include <stdlib.h>

static void add_value(cc_document *d, const cc_option *o, const json_t *where, const char *text,
                      const char *folder, json_t *values)
{
    json_t *value = cc_anchored_value(o, text, folder);

    cc_document_adopt(d, value, where);
    json_array_append_new(values, value);
}

static json_t *read_values(cc_document *d, const cc_option *o, json_t *given, const char *folder)
{
    json_t *values = json_array(), *value;
    const char *name;

    if (json_is_array(given) && !json_array_size(given))
        cc_document_refuse(d, given, "the list of '%s' is empty", cc_option_key(o));
    if (json_array_size(given) > 1 && !(o->flags & (CC_LIST | CC_REPEATS | CC_ADDS)))
        cc_document_refuse(d, given, "'%s' takes one value; make an entry for each", cc_option_key(o));
    for (size_t i = 0; i < json_array_size(given); i++)
        add_value(d, o, json_array_get(given, i), cc_document_text(d, json_array_get(given, i)), folder,
                  values);
    if (json_is_object(given) && strcmp(o->value, "NAME=VALUE") == 0) {
        json_object_foreach (given, name, value) {
            char *setting = cc_format(
                "%s=%s", name, json_is_string(value) ? json_string_value(value) : cc_document_text(d, value));

            add_value(d, o, value, setting, folder, values);
            free(setting);
        }
    } else if (!json_is_array(given)) {
        add_value(d, o, given, cc_document_text(d, given), folder, values);
    }
    return values;
}

const cc_option *cc_read_choice(cc_document *d, const cc_table *options, const char *key, json_t *value,
                                const char *folder, json_t *choices)
{
    int index = 0;

    if (d->status == CC_OK)
        cc_document_check(d, value, cc_table_find(options, key, &index, d->err));
    if (d->status != CC_OK)
        return NULL;

    const cc_option *o = cc_option_at(options, (size_t)index);
    if (json_object_get(choices, cc_option_key(o)))
        cc_document_refuse(d, value, "'%s' is given twice", cc_option_key(o));
    json_object_set_new(choices, cc_option_key(o),
                        o->value ? read_values(d, o, value, folder)
                                 : json_boolean(cc_document_truth(d, value, false)));
    return o;
}

static unsigned flags_of(const cc_table *options, const char *key)
{
    const int index = cc_table_index(options, key);

    return index < 0 ? 0 : cc_option_at(options, (size_t)index)->flags;
}

bool cc_has_choice_with(const cc_table *options, json_t *choices, unsigned flags)
{
    const char *key;
    json_t *values;

    json_object_foreach (choices, key, values)
        if (flags_of(options, key) & flags)
            return true;
    return false;
}

void cc_drop_choices_with(const cc_table *options, json_t *choices, unsigned flags)
{
    const char *key;
    json_t *values;
    void *next;

    json_object_foreach_safe (choices, next, key, values)
        if (flags_of(options, key) & flags)
            json_object_del(choices, key);
}

/* A new array. */
static json_t *joined(json_t *first, json_t *second)
{
    json_t *both = json_copy(first);

    json_array_extend(both, second);
    return both;
}

void cc_merge_choices(const cc_table *options, json_t *choices, json_t *later)
{
    const char *key;
    json_t *values;

    if (cc_has_choice_with(options, later, CC_NAMES_HOSTS))
        cc_drop_choices_with(options, choices, CC_NAMES_HOSTS);
    json_object_foreach (later, key, values) {
        const unsigned flags = flags_of(options, key);
        json_t *earlier = flags & CC_ADDS ? json_object_get(choices, key) : NULL;

        json_object_set_new(choices, key,
                            !earlier                ? json_incref(values)
                            : flags & CC_FIRST_WINS ? joined(values, earlier)
                                                    : joined(earlier, values));
    }
}

json_t *cc_choices_with(const cc_table *options, json_t *choices, unsigned flags, bool wanted)
{
    json_t *chosen = json_object(), *values;
    const char *key;

    json_object_foreach (choices, key, values)
        if (((flags_of(options, key) & flags) != 0) == wanted)
            json_object_set(chosen, key, values);
    return chosen;
}

static cc_status apply_values(cc_parser *parser, const cc_option *o, const json_t *values, cc_document *d,
                              cc_error *err)
{
    if (!o->value)
        return json_is_true(values) ? cc_apply_option(parser, o, NULL, err) : CC_OK;
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *value = json_array_get(values, i);
        const cc_status status =
            cc_apply_option(parser, o, json_is_string(value) ? json_string_value(value) : "", err);

        if (status != CC_OK)
            return d && cc_document_line(d, value)
                       ? cc_fail_at(err, status, "%s:%u", d->path, cc_document_line(d, value))
                       : status;
    }
    return CC_OK;
}

cc_status cc_apply_choices(cc_parser *parser, json_t *choices, cc_document *d, cc_error *err)
{
    cc_status status = CC_OK;
    const char *key;
    json_t *values;

    json_object_foreach (choices, key, values) {
        int index = 0;

        if (status == CC_OK && !json_is_object(values) &&
            (status = cc_table_find(parser->options, key, &index, err)) == CC_OK)
            status = apply_values(parser, cc_option_at(parser->options, (size_t)index), values, d, err);
    }
    return status;
}
