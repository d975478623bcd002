#include "reports/terminal.h"

#include "reports/story.h"
#include "support/json.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 100, INDENT = 13 };

void cc_print_line(FILE *out, const char *format, ...)
{
    char *line = NULL;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    for (char *letter = line; *letter; letter++)
        if (((unsigned char)*letter < ' ' && *letter != '\n' && *letter != '\t') || *letter == '\x7f')
            *letter = '?';
    fprintf(out, "%s\n", line);
    free(line);
}

void cc_print_wrapped(FILE *out, const char *label, const char *text)
{
    for (; *text; label = "") {
        size_t length = strlen(text);

        if (length > WIDTH - INDENT) {
            const char *space = memrchr(text, ' ', WIDTH - INDENT + 1);

            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        cc_print_line(out, "  %-*s %.*s", INDENT - 3, label, (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

void cc_print_heading(FILE *out, const json_t *run)
{
    char *heading = cc_run_heading(run);

    if (*heading)
        cc_print_line(out, "%s", heading);
    free(heading);
}

void cc_print_overview(FILE *out, const cc_overview *overview, bool with_tables)
{
    cc_groups groups = cc_overview_groups(overview);
    json_t *blocks = json_array(), *notes = json_array();
    char *closing = cc_closing_line(overview);

    if (with_tables)
        cc_table_blocks(overview, blocks);
    cc_job_blocks(overview, blocks);
    for (size_t i = 0; i < groups.count; i++) {
        char *heading = cc_group_heading(&groups.at[i]);

        cc_block_heading(blocks, "%s", heading);
        cc_group_blocks(&groups.at[i], overview, blocks);
        free(heading);
    }
    cc_print_blocks(out, blocks);
    cc_note_blocks(overview, notes);
    for (size_t i = 0; i < json_array_size(notes); i++)
        cc_print_line(out, "\n%-5s %s", cc_json_get_text(json_array_get(notes, i), "label"),
                      cc_json_get_text(json_array_get(notes, i), "text"));
    cc_print_line(out, "\n%s", closing);
    cc_groups_free(&groups);
    json_decref(blocks);
    json_decref(notes);
    free(closing);
}
