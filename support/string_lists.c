#include "support/string_lists.h"

#include "support/json.h"
#include "support/text.h"

#include <fnmatch.h>
#include <stdlib.h>

void cc_append_owned(json_t *array, char *text)
{
    json_array_append_new(array, json_string_nocheck(text));
    free(text);
}

bool cc_has_listed_prefix(const json_t *prefixes, const char *text)
{
    for (size_t i = 0; i < json_array_size(prefixes); i++)
        if (cc_starts_with(text, cc_json_text_at(prefixes, i)))
            return true;
    return false;
}

bool cc_has_listed_pattern(const json_t *patterns, const char *text)
{
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (fnmatch(cc_json_text_at(patterns, i), text, 0) == 0)
            return true;
    return false;
}

char *cc_name_of_setting(const char *setting)
{
    return cc_format("%.*s", (int)strcspn(setting, "="), setting);
}

const char *cc_value_in_settings(const json_t *settings, const char *name)
{
    for (size_t i = json_array_size(settings); i-- > 0;) {
        const char *setting = cc_json_text_at(settings, i);

        if (cc_starts_with(setting, name) && setting[strlen(name)] == '=')
            return setting + strlen(name) + 1;
    }
    return NULL;
}
