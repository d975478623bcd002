#include "harness/supervisor/reproducer/forcing.h"

#include "support/json.h"
#include "support/memory.h"
#include "support/string_lists.h"

#include <ctype.h>
#include <stdlib.h>

/* A rule that leaves the key out has no such condition. */
static bool fits(const json_t *rule, const char *key, const char *name)
{
    const json_t *patterns = json_object_get(rule, key);

    return !patterns || cc_has_listed_pattern(patterns, name);
}

/* A new object. A placeholder that the case has no value for is "". */
static json_t *placeholders_of(const cc_case *c)
{
    const char *collective = cc_contract_of(c->pattern.collective)->label.name;
    const size_t family = strcspn(c->algorithm, "_");
    char *call = cc_format("%s%s", c->pattern.form == CC_BLOCKING ? "" : "i", collective);
    json_t *values = json_pack("{ss ss ss ss# ss so}", "{collective}", collective, "{call}", call,
                               "{algorithm}", c->algorithm, "{family}", c->algorithm, (int)family,
                               "{variant}", c->algorithm + family + (c->algorithm[family] != '\0'),
                               "{segment}", c->segment ? cc_json_format("%zu", c->segment) : json_string(""));

    for (char *letter = call; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    cc_json_set_text(values, "{CALL}", call);
    free(call);
    return values;
}

static void add_setting(const char *pattern, json_t *placeholders, json_t *settings)
{
    char *setting = cc_copy_string(pattern);
    const char *placeholder;
    json_t *value;

    json_object_foreach (placeholders, placeholder, value) {
        char *filled = cc_fill_placeholder(setting, placeholder, json_string_value(value));

        free(setting);
        setting = filled;
    }
    if (setting[strlen(setting) - 1] != '=')
        cc_json_add_once(settings, cc_json_text(setting));
    free(setting);
}

void cc_add_forcing_settings(const cc_reproducer_manifest *manifest, const char *library, const cc_case *c,
                             json_t *settings)
{
    json_t *placeholders = placeholders_of(c);

    for (size_t i = 0; c->algorithm[0] && i < json_array_size(manifest->forcing); i++) {
        const json_t *rule = json_array_get(manifest->forcing, i),
                     *patterns = json_object_get(rule, "settings");

        if (!fits(rule, "libraries", library) || !fits(rule, "algorithms", c->algorithm) ||
            !fits(rule, "forms", cc_table_label(&cc_forms, c->pattern.form)->name))
            continue;
        for (size_t k = 0; k < json_array_size(patterns); k++)
            add_setting(cc_json_text_at(patterns, k), placeholders, settings);
    }
    json_decref(placeholders);
}
