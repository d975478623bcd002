#include "reports/terminal.h"

#include "reports/audit.h"
#include "reports/parties.h"
#include "reports/tables.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdarg.h>
#include <stdint.h>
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
    const json_t *library = json_object_get(run, "library");
    const unsigned long long planned = (unsigned long long)cc_json_get_integer(run, "planned");

    const json_t *layer = json_object_get(library, "layer");
    char *subject = layer ? cc_format("the %s '%s' over ", cc_json_get_text(layer, "kind"),
                                      cc_json_get_text(layer, "name"))
                          : cc_copy_string("");

    if (library)
        cc_print_line(out, "Checking %s%s %s: %llu case%s, %s mode, seed %lld", subject,
                      cc_json_get_text(library, "name"), cc_json_get_text(library, "version"), planned,
                      cc_plural(planned), cc_json_get_text(run, "mode"), cc_json_get_integer(run, "seed"));
    free(subject);
}

static void print_group(FILE *out, const cc_group *group, const cc_overview *overview)
{
    const json_t *example = group->example, *others = json_object_get(example, "other_findings");
    const size_t cases = group->profile.cases;
    cc_text common = {0};

    if (group->verdict == CC_SKIP) {
        cc_print_line(out, "\nSKIP  %zu case%s", cases, cc_plural(cases));
        cc_print_wrapped(out, "because", group->title);
        return;
    }
    cc_print_line(out, "\n%s %s: %zu case%s", group->verdict == CC_FAIL ? "FAIL " : "KNOWN", group->title,
                  cases, cc_plural(cases));
    cc_print_wrapped(out, "defect", cc_json_get_text(example, "reason"));
    cc_profile_describe(&group->profile, &overview->judged, &common);
    cc_print_wrapped(out, "only with", cc_text_string(&common));
    cc_print_wrapped(out, "example", cc_json_get_text(example, "id"));
    cc_print_wrapped(out, "", cc_json_get_text(example, "message"));
    json_t *parties = json_array();
    cc_party_blocks(json_object_get(example, "calls"), true, parties);
    cc_print_blocks(out, parties);
    json_decref(parties);
    for (size_t i = 0; i < json_array_size(others); i++)
        cc_print_wrapped(out, "also", cc_json_get_text(json_array_get(others, i), "message"));
    if (json_object_get(example, "log"))
        cc_print_line(out, "  %-*s%s", INDENT - 2, "log", cc_json_get_text(example, "log"));
    cc_print_line(out, "  %-*s%s", INDENT - 2, "rerun", cc_json_get_text(example, "rerun"));
    if (json_object_get(example, "minimal_rerun"))
        cc_print_line(out, "  %-*s%s", INDENT - 2, "minimal", cc_json_get_text(example, "minimal_rerun"));
    if (json_object_get(example, "rerun_with_history"))
        cc_print_line(out, "  %-*sif that passes, an earlier case did the damage:\n%*s%s", INDENT - 2, "",
                      INDENT, "", cc_json_get_text(example, "rerun_with_history"));
    cc_text_free(&common);
}

/* With no row, the headings. Widens the columns to fit, and prints only if `out` is given. */
static void lay_out_row(FILE *out, const cc_report_table *table, const json_t *row, size_t most_items,
                        size_t *widths)
{
    cc_text line = {0};

    for (size_t i = 0; table->columns[i]; i++) {
        cc_text cell = {0};

        if (row)
            cc_add_cell(json_object_get(row, table->columns[i]), most_items, &cell);
        else
            cc_text_add(&cell, "%s", table->columns[i]);
        widths[i] = cc_max_size(widths[i], cell.length);
        cc_text_add(&line, "  %-*s", table->columns[i + 1] ? (int)widths[i] : 0, cc_text_string(&cell));
        cc_text_free(&cell);
    }
    if (out)
        cc_print_line(out, "%s", cc_text_string(&line));
    cc_text_free(&line);
}

static void print_table(FILE *out, const cc_report_table *table, const json_t *records)
{
    /* A lone record is something that the user asked about, so it is shown whole. */
    const size_t most_items = json_array_size(records) == 1 ? SIZE_MAX : table->parts ? 8 : 4;
    size_t widths[CC_MOST_COLUMNS] = {0};
    json_t *rows = cc_table_rows(table, records);

    for (size_t i = 0; i < json_array_size(rows); i++)
        lay_out_row(NULL, table, json_array_get(rows, i), most_items, widths);
    if (json_array_size(rows)) {
        cc_print_line(out, "\n%s", table->title);
        lay_out_row(out, table, NULL, most_items, widths);
    }
    for (size_t i = 0; i < json_array_size(rows); i++)
        lay_out_row(out, table, json_array_get(rows, i), most_items, widths);
    if (table->footnote)
        cc_print_wrapped(out, table->footnote, cc_json_get_text(json_array_get(rows, 0), table->footnote));
    json_decref(rows);
}

static void print_closing_line(FILE *out, const cc_overview *overview)
{
    static const char *const words[] = {
        [CC_EXIT_HELD] = "PASSED", [CC_EXIT_FAILED] = "FAILED", [CC_EXIT_NO_VERDICT] = "NO VERDICT"};
    const size_t *counts = overview->counts;
    const json_int_t not_run = cc_json_get_integer(overview->run, "planned") -
                               (json_int_t)(overview->judged.cases + counts[CC_SKIP]);
    cc_text line = {0};

    cc_text_add(&line, "%s: %zu passed, %zu failed, %zu known, %zu skipped",
                overview->summary ? words[cc_overview_status(overview)] : "INCOMPLETE", counts[CC_PASS],
                counts[CC_FAIL], counts[CC_KNOWN], counts[CC_SKIP]);
    if (not_run > 0)
        cc_text_add(&line, ", %lld not run", not_run);
    if (overview->summary)
        cc_text_add(&line, " in %.1f s", json_number_value(json_object_get(overview->summary, "seconds")));
    cc_print_line(out, "\n%s", cc_text_string(&line));
    cc_text_free(&line);
}

void cc_print_overview(FILE *out, const cc_overview *overview)
{
    const json_t *notes = json_object_get(overview->summary, "notes");
    cc_groups groups = cc_overview_groups(overview);
    json_t *audit = json_array();

    for (const cc_report_table *table = cc_report_tables; table->title; table++)
        print_table(out, table, overview->tabulated);
    cc_audit_blocks(overview->tabulated, audit);
    cc_print_blocks(out, audit);
    json_decref(audit);
    for (size_t i = 0; i < groups.count; i++)
        print_group(out, &groups.at[i], overview);
    cc_groups_free(&groups);
    if (overview->confirmed + overview->requested)
        cc_print_line(out,
                      "\nNOTE  The forced algorithm was confirmed in %zu case%s, and only requested in %zu.",
                      overview->confirmed, cc_plural(overview->confirmed), overview->requested);
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            cc_print_line(out, "\nNOTE  %s", json_string_value(json_array_get(notes, i)));
    for (size_t i = 0; i < json_array_size(overview->doubts); i++)
        if (json_is_string(json_array_get(overview->doubts, i)))
            cc_print_line(out, "\nBUT   %s", json_string_value(json_array_get(overview->doubts, i)));
    if (json_object_get(json_object_get(overview->run, "library"), "lacks"))
        cc_print_line(out, "\nNOTE  Not tested, as this release lacks them: %s.",
                      cc_json_get_text(json_object_get(overview->run, "library"), "lacks"));
    if (*cc_caveat(overview->run))
        cc_print_line(out, "\nNOTE  %s", cc_caveat(overview->run));
    print_closing_line(out, overview);
}
