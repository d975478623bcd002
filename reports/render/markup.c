#include "reports/render/markup.h"

#include "reports/record/fields.h"
#include "reports/text/blocks.h"
#include "reports/text/lines.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum { MOST_MARKDOWN_ROWS = 60 };

void cc_put_xml(FILE *out, const char *text)
{
    for (; *text; text++) {
        /* XML has no way to write control characters, U+FFFE or U+FFFF. */
        if (text[0] == '\xEF' && text[1] == '\xBF' && (text[2] == '\xBE' || text[2] == '\xBF')) {
            text += 2;
            putc_unlocked('?', out);
        } else if (*text == '<' || *text == '>' || *text == '&' || *text == '"' || *text == '\'') {
            fprintf(out, "&#%d;", *text);
        } else {
            putc_unlocked(cc_printable(*text), out);
        }
    }
}

static int put_without_tags(const char *bytes, size_t length, void *out)
{
    for (size_t i = 0; i < length; i++)
        if (bytes[i] == '<')
            fputs("\\u003c", out);
        else
            putc(bytes[i], out);
    return 0;
}

void cc_put_script_json(FILE *out, const json_t *value)
{
    json_dump_callback(value, put_without_tags, out, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
}

static void put_html_table(FILE *out, const json_t *rows)
{
    const size_t columns = json_array_size(json_array_get(rows, 0));

    fputs("<div class=scroll><table>", out);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);

        fputs("<tr>", out);
        for (size_t k = 0; k < json_array_size(row); k++) {
            const bool stands_out = strcmp(cc_json_text_at(row, k), "CHANGED") == 0 ||
                                    strstr(cc_json_text_at(row, k), "silently wrong");

            fprintf(out, "<t%c%s", i ? 'd' : 'h', stands_out ? " class=alarm" : "");
            if (k + 1 == json_array_size(row) && k + 1 < columns)
                fprintf(out, " colspan=%zu", columns - k);
            putc('>', out);
            cc_put_xml(out, cc_json_text_at(row, k));
        }
        putc('\n', out);
    }
    fputs("</table></div>\n", out);
}

static void put_element(FILE *out, const char *name, const char *text)
{
    fprintf(out, "<%s>", name);
    cc_put_xml(out, text);
    fprintf(out, "</%s>", name);
}

void cc_html_blocks(FILE *out, const json_t *blocks)
{
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);

        if (json_object_get(block, CC_KEY_HEADING)) {
            put_element(out, "h3", cc_json_get_text(block, CC_KEY_HEADING));
        } else if (json_array_size(json_object_get(block, CC_KEY_ROWS)) > 1) {
            put_html_table(out, json_object_get(block, CC_KEY_ROWS));
        } else if (json_object_get(block, CC_KEY_FIGURE)) {
            fputs("<figure><script type=application/json>", out);
            cc_put_script_json(out, block);
            fputs("</script></figure>\n", out);
        } else if (json_object_get(block, CC_KEY_LABEL)) {
            fputs("<div class=line>", out);
            put_element(out, "b", cc_json_get_text(block, CC_KEY_LABEL));
            put_element(out, json_object_get(block, CC_KEY_CODE) ? "code" : "span",
                        cc_json_get_text(block, CC_KEY_TEXT));
            fputs("</div>\n", out);
        } else if (json_object_get(block, CC_KEY_TEXT)) {
            put_element(out, "p", cc_json_get_text(block, CC_KEY_TEXT));
        }
    }
}

static char on_one_line(char letter)
{
    return (char)(letter == '\n' ? ' ' : cc_printable(letter));
}

static void put_markdown(FILE *out, const char *text)
{
    for (const char *letter = text; *letter; letter++) {
        if (strchr("\\`*_[]<>|~&$#@", *letter) || (letter == text && strchr("+-=", *letter) && letter[1]))
            putc('\\', out);
        putc(on_one_line(*letter), out);
    }
}

/* The fence is longer than any run of backticks inside. */
static void put_code_span(FILE *out, const char *code)
{
    size_t longest = 0;

    for (const char *run = code; (run = strchr(run, '`')); run += strspn(run, "`"))
        longest = cc_max_size(longest, strspn(run, "`"));

    char *fence = memset(cc_alloc(longest + 2, 1), '`', longest + 1);
    fprintf(out, "%s%s", fence, longest ? " " : "");
    for (; *code; code++)
        putc(on_one_line(*code), out);
    fprintf(out, "%s%s", longest ? " " : "", fence);
    free(fence);
}

static void put_markdown_table(FILE *out, const json_t *rows)
{
    putc('\n', out);
    for (size_t i = 0; i < json_array_size(rows) && i <= MOST_MARKDOWN_ROWS; i++) {
        const json_t *row = json_array_get(rows, i);

        for (size_t k = 0; k < json_array_size(row); k++) {
            fputs("| ", out);
            put_markdown(out, cc_json_text_at(row, k));
            putc(' ', out);
        }
        fputs("|\n", out);
        for (size_t k = 0; !i && k < json_array_size(row); k++)
            fputs(k + 1 < json_array_size(row) ? "|---" : "|---|\n", out);
    }
    putc('\n', out);
    if (json_array_size(rows) > MOST_MARKDOWN_ROWS + 1)
        fprintf(out, "The HTML report has %zu more rows.\n\n",
                json_array_size(rows) - MOST_MARKDOWN_ROWS - 1);
}

static void put_markdown_item(FILE *out, const json_t *block)
{
    const char *label = cc_json_get_text(block, CC_KEY_LABEL);

    label += strspn(label, " ");
    fputs(*label ? "- **" : "- ", out);
    put_markdown(out, label);
    fputs(*label ? "** " : "", out);
    if (json_object_get(block, CC_KEY_CODE))
        put_code_span(out, cc_json_get_text(block, CC_KEY_TEXT));
    else
        put_markdown(out, cc_json_get_text(block, CC_KEY_TEXT));
    putc('\n', out);
}

void cc_markdown_blocks(FILE *out, const json_t *blocks)
{
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        const bool is_heading = json_object_get(block, CC_KEY_HEADING);

        if (json_array_size(json_object_get(block, CC_KEY_ROWS)) > 1) {
            put_markdown_table(out, json_object_get(block, CC_KEY_ROWS));
        } else if (json_object_get(block, CC_KEY_LABEL)) {
            put_markdown_item(out, block);
        } else if (is_heading || json_object_get(block, CC_KEY_TEXT)) {
            fputs(is_heading ? "\n### " : "\n", out);
            put_markdown(out, cc_json_get_text(block, is_heading ? CC_KEY_HEADING : CC_KEY_TEXT));
            fputs("\n\n", out);
        }
    }
}

char *cc_blocks_as_text(const json_t *blocks)
{
    char *text = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length);

    if (memory) {
        cc_print_blocks(memory, blocks);
        fclose(memory);
    }
    return text ? text : cc_copy_string("");
}

static void put_encoded(FILE *out, const char *text, const char *special)
{
    for (; *text; text++)
        if (strchr(special, *text))
            fprintf(out, "%%%02X", *text);
        else
            putc(cc_printable(*text), out);
}

/* GitHub drops what is beyond its limit. Bytes are never fewer than its characters. */
static void shorten(char *text, size_t most, const char *ending)
{
    size_t end = most - strlen(ending);

    if (strlen(text) <= most)
        return;
    while (((unsigned char)text[end] & 0xC0) == 0x80)
        end--;
    memcpy(text + end, ending, strlen(ending) + 1);
}

void cc_put_annotation(FILE *out, const char *level, const char *title, const json_t *blocks)
{
    enum { LONGEST_TITLE = 255, LONGEST_MESSAGE = 4096 };
    char *text = cc_blocks_as_text(blocks), *heading = cc_copy_string(title);

    shorten(heading, LONGEST_TITLE, "...");
    shorten(text, LONGEST_MESSAGE, "...\nThe job's summary has the rest.");
    fprintf(out, "::%s title=", level);
    put_encoded(out, heading, "%\r\n:,");
    fputs("::", out);
    put_encoded(out, *text ? text : heading, "%\r\n");
    putc('\n', out);
    free(heading);
    free(text);
}
