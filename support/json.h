/* support/json.h - Jansson, made safe for text that came from users and libraries. All are Local. */
#ifndef CC_SUPPORT_JSON_H
#define CC_SUPPORT_JSON_H

#include "support/error.h"

#include <jansson.h>
#include <stdbool.h>

/* A new string. Bytes that are not UTF-8 become U+FFFD, where Jansson would drop the whole value. */
json_t *cc_json_text(const char *text);
json_t *cc_json_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A new value; or NULL, with the reason in `err`. */
json_t *cc_json_parse(const char *text, size_t length, cc_error *err);

/* A new object, with those of the members that are named. `keys` ends with NULL. */
json_t *cc_json_pick_keys(const json_t *object, const char *const *keys);
#define cc_json_pick(object, ...) cc_json_pick_keys(object, (const char *const[]){__VA_ARGS__, NULL})

/* A deep copy, in which every string is made valid in that way. */
json_t *cc_json_valid_copy(json_t *value);

void cc_json_set_text(json_t *object, const char *key, const char *text);
void cc_json_set_integer(json_t *object, const char *key, json_int_t value);

/* Adds to the key's integer, which starts at 0: an amount, or 1. */
void cc_json_add(json_t *object, const char *key, json_int_t amount);
void cc_json_count(json_t *object, const char *key);

/* The same for each key of `amounts`, which may be NULL. */
void cc_json_add_counts(json_t *object, json_t *amounts);

/* The object that the key holds, which is made if it is missing. */
json_t *cc_json_object_at(json_t *object, const char *key);

/* Rounded to microseconds, so that files stay short. */
void cc_json_set_seconds(json_t *object, const char *key, double seconds);

/* "" and 0 when the key is missing or holds another type. */
const char *cc_json_get_text(const json_t *object, const char *key) __attribute__((returns_nonnull));
json_int_t cc_json_get_integer(const json_t *object, const char *key);
double cc_json_get_number(const json_t *object, const char *key);

/* The same for an item of an array. */
const char *cc_json_text_at(const json_t *array, size_t index) __attribute__((returns_nonnull));

/* A new array; and back, as an array that the caller frees. */
json_t *cc_json_ints(const int *values, int count);
int *cc_json_to_ints(const json_t *array);

/* Does the key hold this string? */
bool cc_json_is(const json_t *object, const char *key, const char *text);

/* Do both objects have the key, with other values? */
bool cc_json_differ(const json_t *a, const json_t *b, const char *key);

/* Is the string `text` one of the array's values? */
bool cc_json_lists(const json_t *array, const char *text);

/* Appends a string, unless the array has it. Takes the reference. */
void cc_json_add_once(json_t *array, json_t *string);

/* `compare` is as for qsort, on an array of `json_t *`. */
void cc_json_sort(json_t *array, int (*compare)(const void *, const void *));

#endif
