#include "harness/standalone/source.h"

#include "support/json.h"

#include <stdlib.h>

cc_source cc_source_new(int ranks)
{
    return (cc_source){.ranks = ranks,
                       .headers = json_array(),
                       .kept = json_array(),
                       .defined = json_object(),
                       .names = json_object()};
}

void cc_source_free(cc_source *source)
{
    for (cc_section section = 0; section < CC_SECTION_COUNT; section++)
        cc_text_free(&source->sections[section]);
    json_decref(source->headers);
    json_decref(source->kept);
    json_decref(source->defined);
    json_decref(source->names);
}

static const char *keep(cc_source *source, const char *text)
{
    json_t *copy = json_string_nocheck(text);

    json_array_append_new(source->kept, copy);
    return json_string_value(copy);
}

const char *cc_code(cc_source *source, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = cc_vformat(format, arguments);
    va_end(arguments);

    const char *kept = keep(source, text);
    free(text);
    return kept;
}

const char *cc_keep_text(cc_source *source, cc_text *text)
{
    const char *kept = keep(source, cc_text_string(text));

    cc_text_free(text);
    return kept;
}

void cc_put(cc_source *source, cc_section section, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *lines = cc_vformat(format, arguments);
    va_end(arguments);
    if (*lines)
        cc_text_add(&source->sections[section], "%s\n", lines);
    free(lines);
}

void cc_include(cc_source *source, const char *header)
{
    size_t place = 0;

    while (place < json_array_size(source->headers) &&
           strcmp(cc_json_text_at(source->headers, place), header) < 0)
        place++;
    if (!cc_json_lists(source->headers, header))
        json_array_insert_new(source->headers, place, json_string(header));
}

const char *cc_new_name(cc_source *source, const char *stem)
{
    cc_json_count(source->names, stem);

    const long long uses = cc_json_get_integer(source->names, stem);
    return uses == 1 ? keep(source, stem) : cc_code(source, "%s_%lld", stem, uses);
}

const char *cc_replaced(cc_source *source, const char *text, const char *word, const char *value)
{
    cc_text whole = {0};

    for (const char *at; (at = strstr(text, word)); text = at + strlen(word))
        cc_text_add(&whole, "%.*s%s", (int)(at - text), text, value);
    cc_text_add(&whole, "%s", text);
    return cc_keep_text(source, &whole);
}

const char *cc_named(cc_source *source, const char *text, const char *name)
{
    return cc_replaced(source, text, "@", name);
}

static void put_first(cc_source *source, cc_section section, const char *lines)
{
    const char *later = cc_keep_text(source, &source->sections[section]);

    cc_text_add(&source->sections[section], "%s\n%s", lines, later);
}

const char *cc_define(cc_source *source, cc_definition definition)
{
    /* Equal tables are shared among the names that start alike, and so not by the two sides of a call. */
    const size_t scope = strcspn(definition.stem, definition.section == CC_SECTION_TABLES ? "_" : "");
    const char *key = cc_code(source, "%.*s %s", (int)scope, definition.stem, definition.text);

    if (json_object_get(source->defined, key))
        return cc_json_get_text(source->defined, key);

    const char *name = cc_new_name(source, definition.stem);
    cc_json_set_text(source->defined, key, name);
    cc_put(source, definition.section, "%s%s", definition.section == CC_SECTION_FUNCTIONS ? "\n" : "",
           cc_named(source, definition.text, name));
    if (definition.freeing)
        put_first(source, definition.section == CC_SECTION_START ? CC_SECTION_END : CC_SECTION_FREEING,
                  cc_named(source, definition.freeing, name));
    return name;
}

const char *cc_define_function(cc_source *source, const char *stem, const char *text)
{
    return cc_define(source, (cc_definition){CC_SECTION_FUNCTIONS, stem, text, NULL});
}

static bool has_outside_brackets(const char *expression, char wanted)
{
    for (int depth = 0; *expression; expression++) {
        depth += (strchr("([{", *expression) != NULL) - (strchr(")]}", *expression) != NULL);
        if (!depth && *expression == wanted)
            return true;
    }
    return false;
}

const char *cc_operand(cc_source *source, const char *expression)
{
    return has_outside_brackets(expression, '?') ? cc_code(source, "(%s)", expression) : expression;
}

const char *cc_plus(cc_source *source, const char *left, const char *right)
{
    if (strcmp(left, "0") == 0 || strcmp(right, "0") == 0)
        return strcmp(left, "0") == 0 ? right : left;
    right = cc_operand(source, right);
    return cc_code(source, "%s %s %s", cc_operand(source, left), *right == '-' ? "-" : "+",
                   right + (*right == '-'));
}
