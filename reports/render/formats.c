#include "reports/render/formats.h"

#include "reports/record/fields.h"
#include "reports/record/own_files.h"
#include "reports/render/terminal.h"
#include "reports/summary/reach.h"
#include "support/files.h"
#include "support/json.h"

#include <stdlib.h>
#include <unistd.h>

static void render_terminal(cc_rendering *rendering, FILE *out)
{
    cc_print_report(out, rendering->overview);
}

static const cc_format_choice formats[] = {
    {{"html", "one page that needs no other file", "htm"}, cc_render_html, true},
    {{"junit", "JUnit XML, with a test for each case", "xml"}, cc_render_junit, true},
    {{"markdown", "a summary, for a job's page or a review", "md"}, cc_render_markdown, false},
    {{"github", "annotations for GitHub Actions", NULL}, cc_render_github, false},
    {{"lcov", "the lines of instrumented code that were reached", "info"}, cc_render_lcov, false},
    {{"terminal", "as the run printed it, with all tables and known defects", "text"},
     render_terminal,
     false},
};

const cc_table cc_formats = CC_TABLE("format", formats);

typedef struct {
    cc_record_visitor *visit;
    void *context;
} case_filter;

static void visit_if_case(void *context, json_t *record)
{
    const case_filter *filter = context;

    if (cc_json_is(record, CC_KEY_RECORD, "case"))
        filter->visit(filter->context, record);
}

void cc_each_case(cc_rendering *rendering, cc_record_visitor *visit, void *context)
{
    for (size_t i = 0; rendering->status == CC_OK && i < json_array_size(rendering->places); i++)
        rendering->status = cc_results_read(cc_json_text_at(rendering->places, i), visit_if_case,
                                            &(case_filter){visit, context}, rendering->err);
}

typedef struct {
    cc_rendering *rendering;
    cc_renderer *render;
} file_to_render;

static void render_file(const void *context, FILE *out)
{
    const file_to_render *file = context;

    file->render(file->rendering, out);
}

static cc_status check_readable_again(const json_t *places, const char *format, cc_error *err)
{
    cc_status status = CC_OK;

    for (size_t i = 0; status == CC_OK && i < json_array_size(places); i++) {
        char *path = cc_results_path(cc_json_text_at(places, i));

        if (!cc_is_regular_file(path))
            status = cc_fail(err, CC_ERR_INPUT,
                             "%s can be read only once, and the format %s needs it twice; save it to a file",
                             path, format);
        free(path);
    }
    return status;
}

cc_status cc_render(const cc_overview *overview, const json_t *places, int format, const char *path,
                    cc_error *err)
{
    const cc_format_choice *choice = &formats[format];
    cc_rendering rendering = {overview, places, CC_OK, err};
    cc_status status = choice->lists_cases ? check_readable_again(places, choice->label.name, err) : CC_OK;

    /* An empty file would pass any gate on coverage. */
    if (status == CC_OK && choice->render == cc_render_lcov && !cc_reach_has_lines(overview))
        status =
            cc_fail(err, CC_ERR_INPUT,
                    "these results have no lines; those come from a whole run of code that was built with -g "
                    "-fsanitize-coverage=trace-pc,trace-cmp");
    if (status != CC_OK)
        return status;
    if (path)
        status = cc_replace_file(path, render_file, &(file_to_render){&rendering, choice->render}, err);
    else
        choice->render(&rendering, stdout);
    return status == CC_OK ? rendering.status : status;
}

/* That of an earlier run must not pass for this one's. */
static cc_status write_lcov(const cc_overview *overview, const char *folder, cc_error *err)
{
    char *path = cc_format("%s/" CC_LCOV_FILE, folder);
    cc_status status = cc_check_own_file(path, CC_OWN_REPORT, err);

    if (!cc_reach_has_lines(overview)) {
        if (status == CC_OK && cc_file_is_over(path, 0))
            unlink(path);
        status = CC_OK;
    } else if (status == CC_OK) {
        status = cc_render(overview, NULL, cc_table_index(&cc_formats, "lcov"), path, err);
    }
    free(path);
    return status;
}

cc_status cc_write_reports(const cc_overview *overview, const cc_results *results, cc_error *err)
{
    json_t *places = json_array();
    cc_status status = CC_OK;
    /* What went into a pipe cannot be read again. */
    const bool stored = cc_is_regular_file(results->path);

    json_array_append_new(places, json_string_nocheck(results->path));
    for (int i = 0; stored && status == CC_OK && i < CC_REPORT_FILE_COUNT; i++) {
        char *path = cc_format("%s/%s", results->folder, cc_report_files[i]);

        /* A watched program, for one, may have put a file there since. */
        status = cc_check_own_file(path, CC_OWN_REPORT, err);
        if (status == CC_OK)
            status = cc_render(overview, places, i, path, err);
        free(path);
    }
    if (stored && status == CC_OK)
        status = write_lcov(overview, results->folder, err);
    json_decref(places);
    return status == CC_OK ? CC_OK : CC_ERR_SYSTEM;
}
