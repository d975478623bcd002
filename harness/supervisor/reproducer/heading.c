#include "harness/supervisor/reproducer/heading.h"

#include "harness/standalone/layout.h"

#include <ctype.h>

enum { LABEL_WIDTH = 10, MARGIN = sizeof " * " - 1 };

/* In a shell word, '*' and '?' stand between quotes, where two more quotes change nothing. */
static void add_harmless(const char *text, const char *separator, cc_text *out)
{
    for (; *text; text++) {
        cc_text_add(out, "%c", iscntrl((unsigned char)*text) ? ' ' : *text);
        if (cc_starts_with(text, "*/") || cc_starts_with(text, "/*") || cc_starts_with(text, "??"))
            cc_text_add(out, "%s", separator);
    }
}

/* The line so far has `indent` columns after its margin. */
static void add_wrapped(const char *text, int indent, cc_text *out)
{
    const size_t room = CC_PROGRAM_COLUMNS - MARGIN - (size_t)indent;
    cc_text safe = {0};

    add_harmless(text, " ", &safe);
    text = cc_text_string(&safe);
    for (const char *space; strlen(text) > room && (space = memrchr(text, ' ', room + 1)); text = space + 1)
        cc_text_add(out, "%.*s\n * %*s", (int)(space - text), text, indent, "");
    cc_text_add(out, "%s", text);
    cc_text_free(&safe);
}

static void add_field(const char *label, const cc_text *text, bool is_command, cc_text *out)
{
    if (!text->length)
        return;
    cc_text_add(out, "\n * %-*s", LABEL_WIDTH, label);
    if (is_command)
        add_harmless(text->bytes, "''", out);
    else
        add_wrapped(text->bytes, LABEL_WIDTH, out);
}

static void add_c_heading(const cc_account *account, cc_text *out)
{
    const char *whole_trigger = cc_text_string(&account->trigger);
    cc_text title = {0}, needs = {0}, expected = {0};

    cc_text_add(&title, "%s.", cc_text_string(&account->title));
    /* What does not matter follows a semicolon, and is left to the bug report. */
    cc_text_append(&needs, whole_trigger, strcspn(whole_trigger, ";"));
    if (strstr(whole_trigger, CC_UNVARIED_MARK))
        cc_text_add(&needs, ", and perhaps more");
    cc_text_add(&expected, "%s, and the exit status is 0", cc_text_string(&account->expected));
    cc_text_add(out, "/* ");
    add_wrapped(title.bytes, 0, out);
    add_field("Trigger:", &needs, false, out);
    add_field("Hosts:", &account->hosts, false, out);
    add_field("Build:", &account->build, true, out);
    add_field("Run:", &account->run, true, out);
    add_field("Expected:", &expected, false, out);
    add_field("Observed:", &account->observed, false, out);
    cc_text_add(out, " */\n");
    cc_text_free(&expected);
    cc_text_free(&title);
    cc_text_free(&needs);
}

void cc_add_heading(const cc_account *account, cc_text *out)
{
    cc_text comment = {0};

    add_c_heading(account, account->is_script ? &comment : out);
    if (!account->is_script)
        return;
    comment.bytes[comment.length - strlen(" */\n")] = '\0';
    /* An empty line comes first, since Python would take "coding:" in the first two for an encoding. */
    cc_text_add(out, "#!/usr/bin/env python3\n#\n");
    for (const char *line = comment.bytes; *line; line += strcspn(line, "\n"), line += *line == '\n')
        cc_text_add(out, "# %.*s\n", (int)strcspn(line + MARGIN, "\n"), line + MARGIN);
    cc_text_free(&comment);
}
