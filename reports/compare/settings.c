#include "reports/compare/settings.h"

#include "reports/record/fields.h"
#include "reports/summary/tables.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdint.h>
#include <stdlib.h>

/* By the names that flatten_entry gives them. */
static const struct {
    const char *name;
    unsigned bit;
} ignorable[] = {
    {"hosts", CC_SETTING_HOSTS},
    {"launcher", CC_SETTING_LAUNCHER},
    {"shard", CC_SETTING_SHARD},
    {"library path", CC_SETTING_PATHS},
    {"layer path", CC_SETTING_PATHS},
    {"data pattern", CC_SETTING_PATHS},
    {"$CUDA_VISIBLE_DEVICES", CC_SETTING_VISIBLE_DEVICES},
};

static unsigned bit_of(const char *name)
{
    for (size_t i = 0; i < CC_COUNT_OF(ignorable); i++)
        if (strcmp(name, ignorable[i].name) == 0)
            return ignorable[i].bit;
    return *name == '$' ? CC_SETTING_VARIABLES : 0;
}

static void set_flat(json_t *flat, const char *prefix, const char *key, const json_t *value)
{
    if (!value || json_is_object(value))
        return;

    char *name = cc_format("%s%s", prefix, key);
    cc_text text = {0};
    cc_add_cell(value, SIZE_MAX, &text);
    cc_json_set_text(flat, name, cc_text_string(&text));
    cc_text_free(&text);
    free(name);
}

static void add_members(json_t *flat, const char *prefix, json_t *object)
{
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value)
        set_flat(flat, prefix, key, value);
}

static json_t *flatten_entry(const json_t *run, unsigned ignored)
{
    static const char *const plain[] = {"collcheck",    "backend",   "mode",      "seed",  "repeat",
                                        "strict",       "launcher",  "hosts",     "shard", "share_device",
                                        "plan_version", "wire_type", "wire_error"};
    const json_t *libraries = json_object_get(run, CC_KEY_LIBRARIES);
    json_t *flat = json_object(), *kept = json_object(), *library = json_object_get(run, CC_KEY_LIBRARY),
           *value;
    const char *name;

    add_members(flat, "library ", library);
    add_members(flat, "layer ", json_object_get(library, CC_KEY_LAYER));
    for (size_t i = 0; i < json_array_size(libraries); i++)
        set_flat(flat, "build of ", basename(cc_json_get_text(json_array_get(libraries, i), CC_KEY_PATH)),
                 json_object_get(json_array_get(libraries, i), CC_KEY_BUILD_ID));
    for (size_t i = 0; i < CC_COUNT_OF(plain); i++)
        set_flat(flat, "", plain[i], json_object_get(run, plain[i]));
    add_members(flat, "data ", json_object_get(run, CC_KEY_DATA));
    add_members(flat, "$", json_object_get(run, CC_KEY_ENVIRONMENT));
    json_object_foreach (flat, name, value)
        if (!(bit_of(name) & ignored))
            json_object_set(kept, name, value);
    json_decref(flat);
    return kept;
}

static bool is_of_whole_run(const char *name)
{
    return strcmp(name, "collcheck") == 0 || strcmp(name, "shard") == 0;
}

/* Of a suite's entries, only what sets each apart from the first. */
static json_t *flatten_run(const json_t *run, unsigned ignored)
{
    const json_t *entries = json_object_get(run, CC_KEY_JOBS);
    json_t *first = flatten_entry(run, ignored), *flat = json_copy(first), *none = json_string("(none)"),
           *value;
    const char *key;

    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *own = flatten_entry(json_array_get(entries, i), ignored);
        char *prefix = cc_format("job %s: ", cc_json_get_text(json_array_get(entries, i), CC_KEY_NAME));

        json_object_foreach (own, key, value)
            if (!json_equal(value, json_object_get(first, key)))
                set_flat(flat, prefix, key, value);
        json_object_foreach (first, key, value)
            if (!json_object_get(own, key) && !is_of_whole_run(key))
                set_flat(flat, prefix, key, none);
        json_decref(own);
        free(prefix);
    }
    json_decref(first);
    json_decref(none);
    return flat;
}

bool cc_data_differ(const json_t *a, const json_t *b)
{
    return cc_json_differ(json_object_get(a, CC_KEY_DATA), json_object_get(b, CC_KEY_DATA), CC_KEY_DIGEST);
}

json_t *cc_flat_settings(const json_t *run)
{
    return flatten_run(run, 0);
}

json_t *cc_compare_settings(const json_t *old, const json_t *new)
{
    return cc_compare_settings_except(old, new, 0);
}

json_t *cc_compare_settings_except(const json_t *old, const json_t *new, unsigned ignored)
{
    json_t *before = flatten_run(old, ignored), *after = flatten_run(new, ignored), *both = json_copy(before),
           *differences = json_array(), *value;
    const char *key;

    json_object_update(both, after);
    json_object_foreach (both, key, value)
        if (!json_equal(json_object_get(before, key), json_object_get(after, key)))
            json_array_append_new(differences, json_pack("{ss sO? sO?}", CC_KEY_WHAT, key, CC_KEY_OLD,
                                                         json_object_get(before, key), CC_KEY_NEW,
                                                         json_object_get(after, key)));
    json_decref(before);
    json_decref(after);
    json_decref(both);
    return differences;
}
