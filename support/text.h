/* support/text.h - strings that grow. All functions are Local. */
#ifndef CC_SUPPORT_TEXT_H
#define CC_SUPPORT_TEXT_H

#include "support/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* For strspn. */
#define CC_ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* Starts as {0}; ends with cc_text_free. */
typedef struct {
    char *bytes;
    size_t length, capacity;
} cc_text;

void cc_text_append(cc_text *text, const void *bytes, size_t length);
void cc_text_add(cc_text *text, const char *format, ...) CC_PRINTF(2, 3);

/* Adds `separator` first, unless the text is empty. */
void cc_text_add_item(cc_text *text, const char *separator, const char *format, ...) CC_PRINTF(3, 4);

/* Adds one word of a command, after a space, quoted so that a POSIX shell reads it back unchanged. */
void cc_text_add_shell_word(cc_text *text, const char *word);

/* Adds ascending numbers, with runs shortened: "0-3, 5". */
void cc_text_add_ranges(cc_text *text, const int *numbers, size_t count);

/* Adds "512 B", "1.5 KiB" or "16 MiB". */
void cc_text_add_bytes(cc_text *text, double bytes);

/* Never NULL. Valid until the text next changes. */
const char *cc_text_string(const cc_text *text) __attribute__((returns_nonnull));

void cc_text_free(cc_text *text);

/* The caller frees what these two return. */
char *cc_format(const char *format, ...) CC_PRINTF(1, 2) __attribute__((returns_nonnull));
char *cc_vformat(const char *format, va_list arguments) CC_PRINTF(1, 0) __attribute__((returns_nonnull));

static inline bool cc_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *cc_plural(unsigned long long count)
{
    return count == 1 ? "" : "s";
}

#endif
