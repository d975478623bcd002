#include "support/json.h"

#include "support/memory.h"
#include "support/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

/* The length of the character at `text`, or 0 if none starts there. */
static size_t character_length(const char *text)
{
    for (size_t length = 1; length <= strnlen(text, 4); length++) {
        json_t *character = json_stringn(text, length);

        if (character) {
            json_decref(character);
            return length;
        }
    }
    return 0;
}

json_t *cc_json_text(const char *text)
{
    json_t *string = json_string(text);
    cc_text mended = {0};

    if (string)
        return string;
    while (*text) {
        size_t length = character_length(text);

        if (length)
            cc_text_append(&mended, text, length);
        else
            cc_text_add(&mended, REPLACEMENT_CHARACTER);
        text += length ? length : 1;
    }
    string = json_string(cc_text_string(&mended));
    cc_text_free(&mended);
    return string;
}

json_t *cc_json_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = cc_vformat(format, arguments);
    va_end(arguments);

    json_t *string = cc_json_text(text);
    free(text);
    return string;
}

json_t *cc_json_pick_keys(const json_t *object, const char *const *keys)
{
    json_t *picked = json_object();

    for (; *keys; keys++)
        json_object_set_nocheck(picked, *keys, json_object_get(object, *keys));
    return picked;
}

void cc_json_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, cc_json_text(text));
}

void cc_json_set_integer(json_t *object, const char *key, json_int_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

void cc_json_add(json_t *object, const char *key, json_int_t amount)
{
    /* Unsigned, since stored results can hold any numbers. */
    const uint64_t sum = (uint64_t)cc_json_get_integer(object, key) + (uint64_t)amount;

    cc_json_set_integer(object, key, (json_int_t)sum);
}

void cc_json_count(json_t *object, const char *key)
{
    cc_json_add(object, key, 1);
}

void cc_json_add_counts(json_t *object, json_t *amounts)
{
    const char *key;
    json_t *amount;

    json_object_foreach (amounts, key, amount)
        cc_json_add(object, key, json_integer_value(amount));
}

json_t *cc_json_object_at(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, json_object());
    return json_object_get(object, key);
}

void cc_json_set_seconds(json_t *object, const char *key, double seconds)
{
    json_object_set_new(object, key, json_real(round(seconds * 1e6) / 1e6));
}

const char *cc_json_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

json_int_t cc_json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double cc_json_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

const char *cc_json_text_at(const json_t *array, size_t index)
{
    const char *text = json_string_value(json_array_get(array, index));

    return text ? text : "";
}

bool cc_json_lists(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *listed = json_string_value(json_array_get(array, i));

        if (listed && strcmp(listed, text) == 0)
            return true;
    }
    return false;
}

json_t *cc_json_ints(const int *values, int count)
{
    json_t *array = json_array();

    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_integer(values[i]));
    return array;
}

int *cc_json_to_ints(const json_t *array)
{
    int *values = cc_alloc(json_array_size(array), sizeof *values);

    for (size_t i = 0; i < json_array_size(array); i++)
        values[i] = (int)json_integer_value(json_array_get(array, i));
    return values;
}

bool cc_json_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(cc_json_get_text(object, key), text) == 0;
}

bool cc_json_differ(const json_t *a, const json_t *b, const char *key)
{
    const json_t *left = json_object_get(a, key), *right = json_object_get(b, key);

    return left && right && !json_equal(left, right);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as values that we built
json_t *cc_json_valid_copy(json_t *value)
{
    json_t *copy = json_is_string(value) ? cc_json_text(json_string_value(value)) : json_copy(value), *member;
    const char *key;

    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, cc_json_valid_copy(json_array_get(value, i)));
    json_object_foreach (value, key, member)
        json_object_set_new(copy, key, cc_json_valid_copy(member));
    return copy;
}

void cc_json_add_once(json_t *array, json_t *string)
{
    if (cc_json_lists(array, json_string_value(string)))
        json_decref(string);
    else
        json_array_append_new(array, string);
}

void cc_json_sort(json_t *array, int (*compare)(const void *, const void *))
{
    const size_t count = json_array_size(array);
    json_t **items = cc_alloc(count, sizeof(json_t *));

    for (size_t i = 0; i < count; i++)
        items[i] = json_incref(json_array_get(array, i));
    qsort(items, count, sizeof(json_t *), compare);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(array, i, items[i]);
    free(items);
}
