#include "harness/supervisor/reproducer/heading.h"

#include "harness/standalone/layout.h"

#include <ctype.h>

enum { LABEL_WIDTH = 10, WIDEST_MARGIN = sizeof " * " - 1 };

typedef struct {
    const char *opening, *margin, *closing;
} comment_syntax;

static const comment_syntax in_c = {"/* ", " * ", " */"};

/* An empty line comes first, since Python would take "coding:" in the first two for an encoding. */
static const comment_syntax in_python = {"#!/usr/bin/env python3\n#\n# ", "# ", ""};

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
static void add_wrapped(const char *text, const char *margin, int indent, cc_text *out)
{
    const size_t room = CC_PROGRAM_COLUMNS - WIDEST_MARGIN - (size_t)indent;
    cc_text safe = {0};

    add_harmless(text, " ", &safe);
    text = cc_text_string(&safe);
    for (const char *space; strlen(text) > room && (space = memrchr(text, ' ', room + 1)); text = space + 1)
        cc_text_add(out, "%.*s\n%s%*s", (int)(space - text), text, margin, indent, "");
    cc_text_add(out, "%s", text);
    cc_text_free(&safe);
}

static void add_field(const char *label, const cc_text *text, bool is_command, const char *margin,
                      cc_text *out)
{
    if (!text->length)
        return;
    cc_text_add(out, "\n%s%-*s", margin, LABEL_WIDTH, label);
    if (is_command)
        add_harmless(text->bytes, "''", out);
    else
        add_wrapped(text->bytes, margin, LABEL_WIDTH, out);
}

void cc_add_heading(const cc_account *account, cc_text *out)
{
    const comment_syntax *syntax = account->is_script ? &in_python : &in_c;
    const char *whole_trigger = cc_text_string(&account->trigger);
    cc_text title = {0}, needs = {0}, expected = {0};

    cc_text_add(&title, "%s.", cc_text_string(&account->title));
    /* What does not matter follows a semicolon, and is left to the bug report. */
    cc_text_append(&needs, whole_trigger, strcspn(whole_trigger, ";"));
    if (strstr(whole_trigger, CC_UNVARIED_MARK))
        cc_text_add(&needs, ", and perhaps more");
    cc_text_add(&expected, "%s, and the exit status is 0", cc_text_string(&account->expected));
    cc_text_add(out, "%s", syntax->opening);
    add_wrapped(title.bytes, syntax->margin, 0, out);
    add_field("Trigger:", &needs, false, syntax->margin, out);
    add_field("Hosts:", &account->hosts, false, syntax->margin, out);
    add_field("Build:", &account->build, true, syntax->margin, out);
    add_field("Run:", &account->run, true, syntax->margin, out);
    if (strstr(cc_text_string(&account->run), "libcollcheck_coverage"))
        cc_text_add(out, "\n%s%*sWithout collcheck, preload only a build that has no -fsanitize-coverage.",
                    syntax->margin, LABEL_WIDTH, "");
    add_field("Expected:", &expected, false, syntax->margin, out);
    add_field("Observed:", &account->observed, false, syntax->margin, out);
    cc_text_add(out, "%s\n", syntax->closing);
    cc_text_free(&expected);
    cc_text_free(&title);
    cc_text_free(&needs);
}
