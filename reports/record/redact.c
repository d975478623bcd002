#include "reports/record/redact.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/secrets.h"

#include <stdlib.h>

typedef enum { TEXT, TEXT_WITH_MORE, COMMAND, COMMAND_WITH_MORE } sort; /* more than have been noted */

/* A new reference: to a copy, if the value has a secret. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as a record
static json_t *redacted(json_t *value, sort of, json_t *names)
{
    if (json_is_string(value)) {
        const char *plain = json_string_value(value);

        if (of == TEXT_WITH_MORE || of == COMMAND_WITH_MORE)
            cc_note_secrets_in(plain);
        if (!cc_holds_secret(plain))
            return json_incref(value);

        char *text = of >= COMMAND ? cc_redacted_command(plain) : cc_redacted(plain, names);
        json_t *safe = cc_json_text(text);
        free(text);
        return safe;
    }

    json_t *copy = json_copy(value), *member;
    const char *key;
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, redacted(json_array_get(value, i), of, names));
    json_object_foreach (value, key, member)
        json_object_set_new(copy, key, redacted(member, of, names));
    return copy;
}

static void redact_field(json_t *record, const char *key, sort of, json_t *names)
{
    if (json_object_get(record, key))
        json_object_set_new(record, key, redacted(json_object_get(record, key), of, names));
}

static void redact_environment(json_t *entry)
{
    json_t *environment = json_object_get(entry, CC_KEY_ENVIRONMENT), *safe = json_copy(environment);
    const char *name;
    json_t *value;

    json_object_foreach (environment, name, value) {
        char *setting = cc_format("%s=%s", name, cc_json_get_text(environment, name));

        cc_note_setting(setting);

        char *text = cc_redacted(setting, NULL);
        if (json_is_string(value))
            cc_json_set_text(safe, name, strchr(text, '=') ? strchr(text, '=') + 1 : text);
        free(text);
        free(setting);
    }
    json_object_set_new(entry, CC_KEY_ENVIRONMENT, safe);
}

static void redact_entry(json_t *entry)
{
    json_t *options = json_copy(json_object_get(entry, CC_KEY_OPTIONS)),
           *given = json_object_get(options, CC_KEY_ENV),
           *names = json_is_array(json_object_get(entry, CC_KEY_SECRETS))
                        ? json_copy(json_object_get(entry, CC_KEY_SECRETS))
                        : json_array();

    /* First, since only here is it plain where a value ends. */
    for (size_t i = 0; i < json_array_size(given); i++)
        cc_note_setting(cc_json_text_at(given, i));
    redact_environment(entry);
    redact_field(options, CC_KEY_LAUNCHER, TEXT_WITH_MORE, names);
    redact_field(options, CC_KEY_ENV, TEXT, names);
    json_object_set_new(entry, CC_KEY_OPTIONS, options);
    if (json_array_size(names))
        json_object_set(entry, CC_KEY_SECRETS, names);
    redact_field(entry, CC_KEY_LAUNCHER, TEXT_WITH_MORE, NULL);
    redact_field(entry, CC_KEY_COMMAND, COMMAND_WITH_MORE, NULL);
    json_decref(names);
}

/* Of a case record, or of one of its other bugs. */
static void redact_failure(json_t *failure)
{
    static const char *const texts[] = {CC_KEY_MESSAGE,        CC_KEY_MINIMAL_MESSAGE, CC_KEY_REASON,
                                        CC_KEY_OTHER_FINDINGS, CC_KEY_CALLS,           CC_KEY_OBSERVATIONS,
                                        CC_KEY_HISTORY};
    static const char *const commands[] = {CC_KEY_RERUN, CC_KEY_RERUN_WITH_HISTORY, CC_KEY_MINIMAL_RERUN,
                                           CC_KEY_ISOLATED_RERUN};

    for (size_t i = 0; i < CC_COUNT_OF(texts); i++)
        redact_field(failure, texts[i], TEXT, NULL);
    for (size_t i = 0; i < CC_COUNT_OF(commands); i++)
        redact_field(failure, commands[i], COMMAND, NULL);
}

static void redact_case(json_t *record)
{
    json_t *bugs = json_deep_copy(json_object_get(record, CC_KEY_OTHER_BUGS));

    redact_failure(record);
    for (size_t i = 0; i < json_array_size(bugs); i++)
        redact_failure(json_array_get(bugs, i));
    if (bugs)
        json_object_set_new(record, CC_KEY_OTHER_BUGS, bugs);
}

void cc_redact_record(json_t *record)
{
    json_t *entries = json_object_get(record, CC_KEY_JOBS);

    if (cc_json_is(record, CC_KEY_RECORD, "case")) {
        redact_case(record);
    } else if (cc_json_is(record, CC_KEY_RECORD, "summary")) {
        redact_field(record, CC_KEY_NOTES, TEXT_WITH_MORE, NULL);
        redact_field(record, CC_KEY_DOUBTS, TEXT_WITH_MORE, NULL);
    } else {
        for (size_t i = 0; i < json_array_size(entries); i++)
            redact_entry(json_array_get(entries, i));
        redact_entry(record);
    }
}
