#include "harness/cli/parser.h"

#include "support/files.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "support/secrets.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const cc_option *cc_option_at(const cc_table *options, size_t index)
{
    return (const cc_option *)cc_table_label(options, index);
}

const char *cc_option_key(const cc_option *option)
{
    return option->label.name + strlen("--");
}

void cc_print_option(FILE *out, const cc_option *option)
{
    char *usage = cc_format("%s %s", option->label.name, option->value ? option->value : "");

    fprintf(out, "  %-25s  %s\n", usage, option->label.help);
    free(usage);
}

void cc_print_options(FILE *out, const cc_table *options)
{
    for (size_t i = 0; i < options->count; i++)
        cc_print_option(out, cc_option_at(options, i));
}

cc_status cc_add_row(cc_set *set, const cc_table *table, const char *name, cc_error *err)
{
    int index = 0;

    if (cc_same_name(name, "all")) {
        *set = CC_MEMBER(table->count) - 1;
        return CC_OK;
    }

    cc_status status = cc_table_find(table, name, &index, err);
    *set |= status == CC_OK ? CC_MEMBER(index) : 0;
    return status;
}

cc_status cc_set_true(void *target, const char *value, cc_error *err)
{
    (void)value, (void)err;
    *(bool *)target = true;
    return CC_OK;
}

cc_status cc_set_text(void *target, const char *value, cc_error *err)
{
    (void)err;
    free(*(char **)target);
    *(char **)target = cc_copy_string(value);
    return CC_OK;
}

cc_status cc_set_seconds(void *seconds, const char *value, cc_error *err)
{
    return cc_parse_seconds(value, seconds, err);
}

cc_status cc_append_word(void *array, const char *value, cc_error *err)
{
    (void)err;
    json_array_append_new(*(json_t **)array, json_string_nocheck(value));
    return CC_OK;
}

static char *path_from(const char *folder, const char *path, bool only_folder)
{
    char *here = folder ? cc_copy_string(folder) : getcwd(NULL, 0),
         *whole = here && *path && *path != '/'
                      ? cc_format("%s/%s", here, path + (cc_starts_with(path, "./") ? 2 : 0))
                      : NULL;

    free(here);
    if (whole && (strpbrk(path, "/#{") || (only_folder ? cc_is_folder(whole) : access(whole, F_OK) == 0)))
        return whole;
    free(whole);
    return cc_copy_string(path);
}

char *cc_absolute_path(const char *path)
{
    return path_from(NULL, path, false);
}

json_t *cc_anchored_value(const cc_option *o, const char *value, const char *folder)
{
    const int prefix = !(o->flags & CC_PREFIXED_PATH)     ? 0
                       : cc_starts_with(value, "plugin:") ? (int)strlen("plugin:")
                                                          : *value == '@';

    if (!prefix && !(o->flags & (CC_PATH | CC_MAY_BE_PATH | CC_FOLDER_OR_NAME)))
        return json_string_nocheck(value);

    char *path = path_from(folder, value + prefix, o->flags & CC_FOLDER_OR_NAME),
         *whole = cc_format("%.*s%s", prefix, value, path);
    json_t *anchored = json_string_nocheck(whole);
    free(path);
    free(whole);
    return anchored;
}

static cc_status set_each(void *target, const cc_option *o, char *list, cc_error *err)
{
    cc_status status = CC_OK;

    for (char *item; status == CC_OK && (item = strsep(&list, o->flags & CC_LIST ? "," : ""));) {
        if (o->flags & CC_LIST) {
            item += strspn(item, " ");
            for (size_t end = strlen(item); end && item[end - 1] == ' ';)
                item[--end] = '\0';
        }
        if (!*item)
            status = cc_fail(err, CC_ERR_INPUT, "a value is empty");
        else if (o->flags & CC_KEYED)
            json_object_set_new(*(json_t **)target, cc_option_key(o), json_string_nocheck(item));
        else
            status = o->set(target, item, err);
    }
    return status;
}

static cc_status collect(json_t *choices, const cc_option *o, const char *given)
{
    const char *key = cc_option_key(o);

    if (!json_object_get(choices, key))
        json_object_set_new(choices, key, given ? json_array() : json_true());
    if (given)
        json_array_append_new(json_object_get(choices, key), cc_anchored_value(o, given, NULL));
    return CC_OK;
}

cc_status cc_apply_option(cc_parser *parser, const cc_option *o, const char *given, cc_error *err)
{
    void *target = (char *)parser->target + o->offset;
    char *value = !given ? NULL : o->flags & CC_PATH ? cc_absolute_path(given) : cc_copy_string(given);

    if (o->flags & CC_RERUN)
        cc_text_add_shell_word(parser->rerun, o->label.name);
    if (o->flags & CC_RERUN && value)
        (cc_option_takes_secrets(o->label.name) ? cc_text_add_shown_word
                                                : cc_text_add_shell_word)(parser->rerun, value);
    parser->narrowing = o->flags & CC_NARROWS ? o : parser->narrowing;

    cc_status status = value ? set_each(target, o, value, err) : o->set(target, NULL, err);
    free(value);
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "%s", o->label.name);
}

/* Moves `*at` on if the option takes the next word. */
static cc_status take_option(cc_parser *parser, int count, char **words, int *at, cc_error *err)
{
    const char *word = words[*at], *value = strchr(word, '=');
    char *name = cc_format("%.*s", (int)strcspn(word, "="), word);
    int index = 0;
    const cc_status status = cc_table_find(parser->options, name, &index, err);

    free(name);
    if (status != CC_OK)
        return status;

    const cc_option *o = cc_option_at(parser->options, (size_t)index);
    if (value && !o->value)
        return cc_fail(err, CC_ERR_INPUT, "%s takes no value", o->label.name);
    if (!value && o->value && (*at + 1 == count || strncmp(words[*at + 1], "--", 2) == 0))
        return cc_fail(err, CC_ERR_INPUT, "%s needs a value: %s", o->label.name, o->value);
    value = value ? value + 1 : o->value ? words[++*at] : NULL;
    return parser->collected ? collect(parser->collected, o, value) : cc_apply_option(parser, o, value, err);
}

cc_status cc_parse_words(cc_parser *parser, int count, char **words, cc_error *err)
{
    cc_status status = CC_OK;

    for (int at = 0; status == CC_OK && at < count; at++) {
        if (*words[at] == '-')
            status = take_option(parser, count, words, &at, err);
        else if (parser->take_argument)
            status = parser->take_argument(parser->target, words[at], err);
        else
            status = cc_fail(err, CC_ERR_INPUT,
                             "unexpected argument '%s'; this command takes only options, and lists take "
                             "commas, not spaces",
                             words[at]);
    }
    return status;
}
