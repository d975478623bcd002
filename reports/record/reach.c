#include "reports/record/reach.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct cc_line_row {
    uint32_t file;
    int line;
    const char *function; /* "" for a line */
    bool is_reached;
} row;

void cc_reach_add_library(cc_line_set *reach, const char *path, const char *obstacle)
{
    reach->libraries = reach->libraries ? reach->libraries : json_object();
    json_object_set_new_nocheck(
        reach->libraries, path,
        json_pack("{so ss*}", CC_KEY_PATH, cc_json_text(path), CC_KEY_REASON, obstacle));
}

uint32_t cc_reach_file(cc_line_set *reach, const char *path)
{
    reach->files = reach->files ? reach->files : json_object();
    if (!json_object_get(reach->files, path))
        json_object_set_new_nocheck(reach->files, path,
                                    json_integer((json_int_t)json_object_size(reach->files)));
    return (uint32_t)cc_json_get_integer(reach->files, path);
}

void cc_reach_add(cc_line_set *reach, uint32_t file, int line, const char *function, bool is_reached)
{
    reach->rows = cc_reserve(reach->rows, &reach->capacity, reach->count + 1, sizeof(row));
    reach->rows[reach->count++] = (row){file, line, function ? function : "", is_reached};
}

static int by_place(const row *left, const row *right)
{
    if (left->file != right->file)
        return left->file < right->file ? -1 : 1;
    return left->line != right->line ? (left->line < right->line ? -1 : 1)
                                     : strcmp(left->function, right->function);
}

static int by_place_and_reached_first(const void *a, const void *b)
{
    const row *left = a, *right = b;

    return by_place(left, right) ? by_place(left, right) : right->is_reached - left->is_reached;
}

static void add_to_file(json_t *file, const row *r)
{
    if (*r->function)
        json_array_append_new(json_object_get(file, CC_KEY_FUNCTIONS),
                              json_pack("{so si sb}", CC_KEY_NAME, cc_json_text(r->function), CC_KEY_LINE,
                                        r->line, CC_KEY_REACHED, r->is_reached));
    else
        json_array_append_new(json_object_get(file, r->is_reached ? CC_KEY_REACHED : CC_KEY_UNREACHED),
                              json_integer(r->line));
}

static int by_path(const void *a, const void *b)
{
    return strcmp(cc_json_get_text(*(json_t *const *)a, CC_KEY_PATH),
                  cc_json_get_text(*(json_t *const *)b, CC_KEY_PATH));
}

json_t *cc_reach_finish(cc_line_set *reach)
{
    json_t *files = json_array(), *libraries = json_array(), *value;
    const char *path;

    json_object_foreach (reach->libraries, path, value)
        json_array_append(libraries, value);
    json_object_foreach (reach->files, path, value)
        json_array_append_new(files, json_pack("{so s[] s[] s[]}", CC_KEY_PATH, cc_json_text(path),
                                               CC_KEY_REACHED, CC_KEY_UNREACHED, CC_KEY_FUNCTIONS));
    if (reach->count)
        qsort(reach->rows, reach->count, sizeof(row), by_place_and_reached_first);
    for (size_t i = 0; i < reach->count; i++)
        if (!i || by_place(&reach->rows[i - 1], &reach->rows[i]))
            add_to_file(json_array_get(files, reach->rows[i].file), &reach->rows[i]);

    cc_json_sort(files, by_path);
    cc_json_sort(libraries, by_path);

    json_t *whole =
        reach->libraries ? json_pack("{sO sO}", CC_KEY_LIBRARIES, libraries, CC_KEY_FILES, files) : NULL;
    json_decref(files);
    json_decref(libraries);
    json_decref(reach->libraries);
    json_decref(reach->files);
    free(reach->rows);
    *reach = (cc_line_set){0};
    return whole;
}

static void add_lines(cc_line_set *reach, uint32_t file, const json_t *lines, bool is_reached)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        cc_reach_add(reach, file, (int)json_integer_value(json_array_get(lines, i)), NULL, is_reached);
}

static void add_stored(cc_line_set *reach, const json_t *stored)
{
    const json_t *item, *function;
    size_t i, k;

    json_array_foreach (json_object_get(stored, CC_KEY_LIBRARIES), i, item)
        cc_reach_add_library(reach, cc_json_get_text(item, CC_KEY_PATH),
                             json_string_value(json_object_get(item, CC_KEY_REASON)));
    json_array_foreach (json_object_get(stored, CC_KEY_FILES), i, item) {
        const uint32_t file = cc_reach_file(reach, cc_json_get_text(item, CC_KEY_PATH));

        add_lines(reach, file, json_object_get(item, CC_KEY_REACHED), true);
        add_lines(reach, file, json_object_get(item, CC_KEY_UNREACHED), false);
        json_array_foreach (json_object_get(item, CC_KEY_FUNCTIONS), k, function)
            cc_reach_add(reach, file, (int)cc_json_get_integer(function, CC_KEY_LINE),
                         cc_json_get_text(function, CC_KEY_NAME),
                         json_is_true(json_object_get(function, CC_KEY_REACHED)));
    }
}

json_t *cc_reach_of_both(const json_t *a, const json_t *b)
{
    cc_line_set reach = {0};

    add_stored(&reach, a);
    add_stored(&reach, b);
    return cc_reach_finish(&reach);
}
