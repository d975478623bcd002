#include "synth/solver/effort.h"

#include "support/clock.h"

#include <stdarg.h>

#define PROGRESS_SECONDS 2

static const cc_label methods[] = {
    [CC_METHOD_TREES] = {"trees", "column generation over trees", NULL},
    [CC_METHOD_FLOW] = {"flow", "a flow relaxation, strengthened until it decomposes into trees", NULL}};

const cc_table cc_methods = CC_TABLE("method", methods);

double cc_time_left(const cc_solver_options *options, cc_effort *effort)
{
    const double left = options->deadline - cc_now();

    effort->out_of_time |= left <= 0;
    return left;
}

void cc_show_progress(const cc_solver_options *options, cc_effort *effort, const char *format, ...)
{
    va_list arguments;

    effort->shown = effort->shown > 0 ? effort->shown : cc_now();
    if (!options->progress || cc_now() - effort->shown < PROGRESS_SECONDS)
        return;
    effort->shown = cc_now();
    va_start(arguments, format);
    vfprintf(options->progress, format, arguments);
    va_end(arguments);
    fputc('\n', options->progress);
}
