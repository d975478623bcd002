#include "reports/text/lines.h"

#include "support/text.h"

#include <stdlib.h>

enum { WIDTH = 100, MARGIN = 2, LABEL_WIDTH = 10 };

void cc_print_line(FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *line = cc_vformat(format, arguments);
    va_end(arguments);
    for (char *letter = line; *letter; letter++)
        *letter = cc_printable(*letter);
    fprintf(out, "%s\n", line);
    free(line);
}

/* How much of the text goes on a line. A word that is longer than the room stays whole. */
static size_t fitting_length(const char *text, size_t room)
{
    if (strlen(text) <= room)
        return strlen(text);

    const char *space = memrchr(text, ' ', room + 1);
    return space ? (size_t)(space - text) : strcspn(text, " ");
}

void cc_print_paragraph(FILE *out, const char *text)
{
    while (*text) {
        const size_t length = fitting_length(text, WIDTH - MARGIN);

        cc_print_line(out, "%*s%.*s", MARGIN, "", (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

static void print_labelled(FILE *out, const char *label, const char *text, size_t length)
{
    cc_print_line(out, "%*s%-*s %.*s", MARGIN, "", LABEL_WIDTH, label, (int)length, text);
}

void cc_print_wrapped(FILE *out, const char *label, const char *text)
{
    const char *traceback = strstr(text, "\nTraceback (");
    char *prose = cc_format("%.*s", (int)(traceback ? (size_t)(traceback - text) : strlen(text)), text);

    for (text = prose; *text; label = "") {
        const size_t length = fitting_length(text, WIDTH - MARGIN - LABEL_WIDTH - 1);

        print_labelled(out, label, text, length);
        text += length + strspn(text + length, " ");
    }
    for (const char *line = traceback; line; line = strchr(line + 1, '\n'))
        print_labelled(out, "", line + 1, strcspn(line + 1, "\n"));
    free(prose);
}

void cc_print_unwrapped(FILE *out, const char *label, const char *text)
{
    print_labelled(out, label, text, strlen(text));
}
