/* support/string_lists.h - JSON arrays of prefixes, of patterns, and of NAME=VALUE settings.
 *
 * NULL counts as an empty array. All functions are Local. */
#ifndef CC_SUPPORT_STRING_LISTS_H
#define CC_SUPPORT_STRING_LISTS_H

#include <jansson.h>
#include <stdbool.h>

/* Takes the text, which need not be UTF-8. */
void cc_append_owned(json_t *array, char *text);

bool cc_has_listed_prefix(const json_t *prefixes, const char *text);

/* The patterns are a shell's. */
bool cc_has_listed_pattern(const json_t *patterns, const char *text);

/* The NAME of one setting. The caller frees it. */
char *cc_name_of_setting(const char *setting);

/* The last VALUE that the settings give the name; or NULL. */
const char *cc_value_in_settings(const json_t *settings, const char *name);

#endif
