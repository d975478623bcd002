#include "harness/standalone/layout.h"

#include "support/assert.h"
#include "support/memory.h"

#include <limits.h>
#include <stdlib.h>

enum { INDENT = 4, CONTINUATION = 8, DEEPEST = 16 };

static bool may_break_at(const char *space)
{
    return space[-1] == ',' || cc_starts_with(space, " ? ") || cc_starts_with(space, " : ") ||
           cc_starts_with(space - 2, "&& ") || cc_starts_with(space - 2, "|| ") ||
           cc_starts_with(space - 2, " = ");
}

/* The last of the outermost spaces that leave the line at least a third full; or 0. */
static size_t find_break(const char *line, size_t room)
{
    int depth = 0, best_depth = INT_MAX;
    bool is_quoted = false;
    size_t best = 0;

    for (size_t at = 0; at <= room; at++) {
        is_quoted ^= line[at] == '"';
        if (is_quoted)
            continue;
        depth += (strchr("([{", line[at]) != NULL) - (strchr(")]}", line[at]) != NULL);
        if (at > 1 && line[at] == ' ' && may_break_at(line + at) &&
            (depth <= best_depth || best < room / 3)) {
            best = at;
            best_depth = depth;
        }
    }
    return best;
}

/* The last space inside a string that leaves room for a closing quote; or 0. */
static size_t find_break_in_string(const char *line, size_t room)
{
    bool is_quoted = false;
    size_t best = 0;

    for (size_t at = 0; at + 2 <= room; at++) {
        is_quoted ^= line[at] == '"';
        best = is_quoted && line[at] == ' ' ? at : best;
    }
    return best;
}

/* Adds the start of a long line, and returns the rest; or NULL if it cannot be broken. */
static char *add_start(char *line, int indent, cc_text *out)
{
    const size_t room = (size_t)(CC_PROGRAM_COLUMNS - indent), outside = find_break(line, room),
                 at = outside ? outside : find_break_in_string(line, room);

    if (!at)
        return NULL;
    cc_text_add(out, "%*s%.*s%s\n", indent, "", (int)at, line, outside ? "" : " \"");
    line[at] = '"';
    return line + at + (outside != 0);
}

static void add_line(char *line, int level, cc_text *out)
{
    const bool is_directive = *line == '#';
    int indent = *line && !is_directive ? INDENT * level : 0;

    for (char *rest; !is_directive && strlen(line) + (size_t)indent > CC_PROGRAM_COLUMNS &&
                     (rest = add_start(line, indent, out));
         line = rest)
        indent = INDENT * level + CONTINUATION;
    cc_text_add(out, "%*s%s\n", indent, "", line);
}

static bool is_head(const char *line, char last)
{
    static const char *const keywords[] = {"for ", "if ", "while ", "else if "};
    bool found = strcmp(line, "else") == 0;

    for (size_t i = 0; i < CC_COUNT_OF(keywords); i++)
        found |= last == ')' && cc_starts_with(line, keywords[i]);
    return found;
}

void cc_lay_out(const char *lines, cc_text *out)
{
    char *copy = cc_copy_string(lines), *rest = copy;
    int levels[DEEPEST] = {0}, open = 0, heads = 0; /* of each open block; and above the next statement */

    for (char *line; (line = strsep(&rest, "\n")) && rest;) {
        const char last = line[*line ? strlen(line) - 1 : 0];
        const bool heads_next = is_head(line, last), closes = *line == '}' && open > 0;
        const int level = levels[open] + heads - closes;

        add_line(line, level, out);
        open -= closes;
        heads = heads_next ? heads + 1 : 0;
        CC_ASSERT(open + 1 < DEEPEST);
        if (last == '{')
            levels[++open] = level + 1;
    }
    free(copy);
}
