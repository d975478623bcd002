#include "support/document.h"

#include "support/files.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_JSON_BYTES = 256000000, MOST_KEYS = 24 };

uint32_t cc_document_line(cc_document *d, const json_t *value)
{
    return cc_map_get(&d->lines, (uintptr_t)value);
}

void cc_document_adopt(cc_document *d, json_t *value, const json_t *source)
{
    const uint32_t line = cc_document_line(d, source);

    if (line && json_array_append(d->kept, value) == 0)
        *cc_map_at(&d->lines, (uintptr_t)value) = line;
}

void cc_document_check(cc_document *d, const json_t *where, cc_status status)
{
    if (status == CC_OK || d->status != CC_OK)
        return;

    const uint32_t line = cc_document_line(d, where);
    d->status =
        line ? cc_fail_at(d->err, status, "%s:%u", d->path, line) : cc_fail_at(d->err, status, "%s", d->path);
}

void cc_document_refuse(cc_document *d, const json_t *where, const char *format, ...)
{
    va_list arguments;

    if (d->status != CC_OK)
        return;
    va_start(arguments, format);
    vsnprintf(d->err->message, sizeof d->err->message, format, arguments);
    va_end(arguments);
    cc_document_check(d, where, CC_ERR_INPUT);
}

static cc_status load_json(const char *path, json_t **root, cc_error *err)
{
    if (cc_file_is_over(path, LARGEST_JSON_BYTES))
        return cc_fail(err, CC_ERR_INPUT, "%s: the file is over 256 MB", path);

    FILE *file = cc_open_text(path);
    if (!file)
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));

    json_error_t problem;
    *root = json_loadf(file, JSON_REJECT_DUPLICATES, &problem);

    cc_status status = CC_OK;
    if (ferror(file))
        status = cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    else if (!*root)
        status =
            cc_fail(err, CC_ERR_INPUT, "%s:%d: %s%s", path, problem.line > 0 ? problem.line : 1, problem.text,
                    json_error_code(&problem) == json_error_invalid_utf8 ? "; " CC_SAVE_AS_UTF8 : "");
    fclose(file);
    return status;
}

cc_document cc_document_open_json(const char *path, cc_error *err)
{
    cc_document d = {.path = path, .err = err};

    d.status = load_json(path, &d.root, err);
    return d;
}

cc_status cc_document_close(cc_document *d)
{
    json_decref(d->root);
    json_decref(d->kept);
    cc_map_free(&d->anchored);
    cc_map_free(&d->lines);
    return d->status;
}

int cc_document_find_key(cc_document *d, const cc_table *keys, const char *key, const json_t *value)
{
    int index = 0;

    if (d->status != CC_OK || cc_table_find(keys, key, &index, d->err) == CC_OK)
        return index;
    if (value == json_object_get(d->root, key) && cc_map_get(&d->anchored, (uintptr_t)value))
        cc_document_refuse(d, value, "unknown key '%s'; if it only holds an anchor, call it 'x-%s'", key,
                           key);
    cc_document_check(d, value, CC_ERR_INPUT);
    return index;
}

void cc_document_fields(cc_document *d, const json_t *mapping, const cc_table *keys, json_t **values)
{
    const char *key;
    json_t *value;

    memset(values, 0, keys->count * sizeof(json_t *));
    if (!json_is_object(mapping))
        cc_document_refuse(d, mapping, "expected 'key: value' pairs, such as '%s: ...'",
                           cc_table_label(keys, 0)->name);
    json_object_foreach ((json_t *)mapping, key, value) {
        const int index = cc_document_find_key(d, keys, key, value);

        if (values[index])
            cc_document_refuse(d, value, "'%s' is given twice", key);
        if (d->status == CC_OK)
            values[index] = value;
    }
}

void cc_document_keys(cc_document *d, const json_t *mapping, const char *keys)
{
    cc_label labels[MOST_KEYS];
    json_t *values[MOST_KEYS], *value;
    cc_table table = {"key", labels, 0, sizeof *labels};
    char *copy = cc_copy_string(keys), *rest = copy;
    const char *key;

    do
        labels[table.count++] = (cc_label){strsep(&rest, " "), "", NULL};
    while (rest && table.count < CC_COUNT_OF(labels));
    cc_document_fields(d, mapping, &table, values);
    json_object_foreach ((json_t *)mapping, key, value) {
        const char *known = d->status == CC_OK ? labels[cc_table_index(&table, key)].name : key;

        if (strcmp(key, known) != 0)
            cc_document_refuse(d, value, "unknown key '%s'; did you mean '%s'?", key, known);
    }
    free(copy);
}

json_t *cc_document_need(cc_document *d, const json_t *mapping, const char *key)
{
    if (!json_object_get(mapping, key))
        cc_document_refuse(d, mapping, "'%s' is missing", key);
    return d->status == CC_OK ? json_object_get(mapping, key) : NULL;
}

size_t cc_document_length(cc_document *d, const json_t *list)
{
    /* A key with nothing after it is an empty list. */
    if (list && !json_is_array(list) && !(json_is_string(list) && !json_string_length(list)))
        cc_document_refuse(d, list, "expected a list");
    return d->status == CC_OK ? json_array_size(list) : 0;
}

const char *cc_document_text(cc_document *d, const json_t *scalar)
{
    if (scalar && !json_string_length(scalar))
        cc_document_refuse(d, scalar,
                           json_is_string(scalar) ? "a value is missing" : "expected a single value");
    return scalar && d->status == CC_OK ? json_string_value(scalar) : "";
}

bool cc_document_truth(cc_document *d, const json_t *scalar, bool fallback)
{
    static const cc_label words[] = {{"false", "", "no off"}, {"true", "", "yes on"}};
    static const cc_table truths = CC_TABLE("truth value", words);
    int index = 0;

    if (!scalar || json_is_boolean(scalar))
        return scalar ? json_is_true(scalar) : fallback;

    const char *text = cc_document_text(d, scalar);
    if (d->status == CC_OK)
        cc_document_check(d, scalar, cc_table_find(&truths, text, &index, d->err));
    return index == 1;
}

int64_t cc_document_whole(cc_document *d, const json_t *scalar, int64_t least, int64_t most)
{
    uint64_t value = (uint64_t)json_integer_value(scalar);

    if (json_is_integer(scalar) && ((int64_t)value < least || (int64_t)value > most))
        cc_document_refuse(d, scalar, "%lld is not from %lld to %lld", (long long)value, (long long)least,
                           (long long)most);
    if (json_is_real(scalar))
        cc_document_refuse(d, scalar, "expected a whole number, with no point or exponent");
    if (scalar && !json_is_integer(scalar) && *cc_document_text(d, scalar))
        cc_document_check(d, scalar,
                          cc_parse_whole(json_string_value(scalar), least < 0 ? 0 : (uint64_t)least,
                                         (uint64_t)most, &value, d->err));
    return scalar && d->status == CC_OK ? (int64_t)value : 0;
}

double cc_document_quantity(cc_document *d, const json_t *scalar,
                            cc_status (*parse)(const char *, double *, cc_error *))
{
    char digits[40];
    double value = 0;

    snprintf(digits, sizeof digits, "%.17g", json_number_value(scalar));

    const char *text = json_is_number(scalar) ? digits : cc_document_text(d, scalar);
    if (scalar && d->status == CC_OK)
        cc_document_check(d, scalar, parse(text, &value, d->err));
    return d->status == CC_OK ? value : 0;
}
