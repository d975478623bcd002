/* reports/render/formats.h - stored results, rendered for people and for CI servers. Local. */
#ifndef CC_REPORTS_RENDER_FORMATS_H
#define CC_REPORTS_RENDER_FORMATS_H

#include "reports/summary/overview.h"

#include <stdio.h>

typedef struct {
    const cc_overview *overview;
    const json_t *places; /* the result files or folders, which cc_each_case reads again */
    cc_status status;     /* of that reading */
    cc_error *err;
} cc_rendering;

typedef void cc_renderer(cc_rendering *rendering, FILE *out);

typedef struct {
    cc_label label;
    cc_renderer *render;
    bool lists_cases; /* so it calls cc_each_case */
} cc_format_choice;

/* The first ones are those of cc_report_files. */
extern const cc_table cc_formats;

/* To standard output if `path` is NULL. */
cc_status cc_render(const cc_overview *overview, const json_t *places, int format, const char *path,
                    cc_error *err);

/* Writes cc_report_files beside the results, and CC_LCOV_FILE if lines were reached. */
cc_status cc_write_reports(const cc_overview *overview, const cc_results *results, cc_error *err);

/* For use inside reports/. */
cc_renderer cc_render_html, cc_render_junit, cc_render_markdown, cc_render_github, cc_render_lcov;
void cc_each_case(cc_rendering *rendering, cc_record_visitor *visit, void *context);

#endif
