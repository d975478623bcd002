#include "reports/formats.h"

#include "reports/terminal.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <sys/stat.h>

static void render_terminal(cc_rendering *rendering, FILE *out)
{
    cc_print_heading(out, rendering->overview->run);
    cc_print_overview(out, rendering->overview, true);
}

static const cc_format_choice formats[] = {
    {{"html", "one page that needs no other file", NULL}, cc_render_html},
    {{"junit", "JUnit XML, with a test for each case", "xml"}, cc_render_junit},
    {{"markdown", "a summary, for a job's page or a review", "md"}, cc_render_markdown},
    {{"github", "annotations for GitHub Actions", NULL}, cc_render_github},
    {{"terminal", "as the run printed it, with all tables", "text"}, render_terminal},
};

const cc_table cc_formats = CC_TABLE("format", formats);

typedef struct {
    cc_record_visitor *visit;
    void *context;
} case_filter;

static void visit_if_case(void *context, json_t *record)
{
    const case_filter *filter = context;

    if (cc_json_is(record, "record", "case"))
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
} order;

static void fill_order(const void *context, FILE *out)
{
    const order *o = context;

    o->render(o->rendering, out);
}

cc_status cc_render(const cc_overview *overview, const json_t *places, int format, const char *path,
                    cc_error *err)
{
    cc_rendering rendering = {overview, places, CC_OK, err};
    const order o = {&rendering, formats[format].render};
    const cc_status status = path ? cc_replace_file(path, fill_order, &o, err) : CC_OK;

    if (!path)
        fill_order(&o, stdout);
    return status == CC_OK ? rendering.status : status;
}

cc_status cc_write_reports(const cc_overview *overview, const cc_results *results, cc_error *err)
{
    json_t *places = json_array();
    cc_status status = CC_OK;
    struct stat about;
    /* What went into a pipe cannot be read again. */
    const bool stored = stat(results->path, &about) == 0 && S_ISREG(about.st_mode);

    json_array_append_new(places, json_string_nocheck(results->path));
    for (int i = 0; stored && status == CC_OK && i < CC_REPORT_FILE_COUNT; i++) {
        char *path = cc_format("%s/%s", results->folder, cc_report_files[i]);

        status = cc_render(overview, places, i, path, err);
        free(path);
    }
    json_decref(places);
    return status == CC_OK ? CC_OK : CC_ERR_SYSTEM;
}
