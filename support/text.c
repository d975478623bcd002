#include "support/text.h"

#include "support/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void cc_text_append(cc_text *text, const void *bytes, size_t length)
{
    text->bytes = cc_reserve(text->bytes, &text->capacity, text->length + length + 1, 1);
    if (length)
        memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

CC_PRINTF(2, 0) static void add_formatted(cc_text *text, const char *format, va_list arguments)
{
    enum { USUAL_LENGTH = 256 };
    char first_try[USUAL_LENGTH];
    va_list again;

    va_copy(again, arguments);

    const size_t length = (size_t)vsnprintf(first_try, sizeof first_try, format, arguments);
    if (length < sizeof first_try) {
        cc_text_append(text, first_try, length);
    } else {
        text->bytes = cc_reserve(text->bytes, &text->capacity, text->length + length + 1, 1);
        vsnprintf(text->bytes + text->length, length + 1, format, again);
        text->length += length;
    }
    va_end(again);
}

void cc_text_add(cc_text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

void cc_text_add_item(cc_text *text, const char *separator, const char *format, ...)
{
    va_list arguments;

    if (text->length)
        cc_text_append(text, separator, strlen(separator));
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

void cc_text_add_shell_word(cc_text *text, const char *word)
{
    static const char plain[] = CC_ALPHANUMERIC "_-+=/.,:@";

    if (*word && strspn(word, plain) == strlen(word)) {
        cc_text_add_item(text, " ", "%s", word);
        return;
    }
    cc_text_add_item(text, " ", "'");
    for (; *word; word++) {
        if (*word == '\'')
            cc_text_add(text, "'\\''");
        else
            cc_text_append(text, word, 1);
    }
    cc_text_add(text, "'");
}

void cc_text_add_ranges(cc_text *text, const int *numbers, size_t count)
{
    for (size_t first = 0; first < count;) {
        size_t last = first;

        while (last + 1 < count && numbers[last + 1] == (long long)numbers[last] + 1)
            last++;
        if (last - first < 2)
            last = first;
        cc_text_add(text, "%s%d", first ? ", " : "", numbers[first]);
        if (last > first)
            cc_text_add(text, "-%d", numbers[last]);
        first = last + 1;
    }
}

void cc_text_add_bytes(cc_text *text, double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < CC_COUNT_OF(units); unit++)
        bytes /= 1024;
    cc_text_add(text, bytes < 100 ? "%.3g %s" : "%.0f %s", bytes, units[unit]);
}

const char *cc_text_string(const cc_text *text)
{
    return text->bytes ? text->bytes : "";
}

void cc_text_free(cc_text *text)
{
    free(text->bytes);
    *text = (cc_text){0};
}

char *cc_vformat(const char *format, va_list arguments)
{
    cc_text text = {0};

    add_formatted(&text, format, arguments);
    return text.bytes;
}

char *cc_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = cc_vformat(format, arguments);
    va_end(arguments);
    return text;
}
