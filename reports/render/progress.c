#include "reports/render/progress.h"

#include "reports/record/fields.h"
#include "reports/text/lines.h"
#include "support/clock.h"
#include "support/json.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum { USUAL_COLUMNS = 80 };

/* Between two lines of progress. */
static const double seconds_on_terminal = 0.1, seconds_in_log = 10;

void cc_progress_start(cc_progress *progress, FILE *out)
{
    const char *terminal = getenv("TERM");
    const bool on_terminal = isatty(fileno(out)) && !(terminal && strcmp(terminal, "dumb") == 0);

    *progress = (cc_progress){out, on_terminal, cc_now(), on_terminal ? 0 : cc_now(), json_object()};
}

static void clear(const cc_progress *progress)
{
    if (progress->on_terminal)
        fputs(CLEAR_LINE, progress->out);
}

void cc_progress_end(cc_progress *progress)
{
    clear(progress);
    json_decref(progress->announced);
    *progress = (cc_progress){0};
}

void cc_progress_announce(cc_progress *progress, const json_t *record)
{
    char *sort = cc_format("%s %s", cc_json_get_text(record, CC_KEY_KIND),
                           cc_json_get_text(record, CC_KEY_COLLECTIVE));

    if (!json_object_get(progress->announced, sort)) {
        clear(progress);
        cc_print_line(progress->out, "failed: %s (%s)", cc_json_get_text(record, CC_KEY_ID),
                      cc_json_get_text(record, CC_KEY_KIND));
        fflush(progress->out);
        progress->shown = progress->on_terminal ? 0 : progress->shown;
    }
    json_object_set_new(progress->announced, sort, json_true());
    free(sort);
}

static bool is_due(const cc_progress *progress)
{
    return cc_now() - progress->shown >= (progress->on_terminal ? seconds_on_terminal : seconds_in_log);
}

void cc_progress_note(cc_progress *progress, const char *format, ...)
{
    struct winsize window = {0};
    va_list arguments;

    if (!is_due(progress))
        return;
    va_start(arguments, format);

    char *line = cc_vformat(format, arguments);
    va_end(arguments);
    progress->shown = cc_now();
    /* A line that wraps could not be overwritten. */
    if (progress->on_terminal && ioctl(fileno(progress->out), TIOCGWINSZ, &window) == 0)
        fprintf(progress->out, CLEAR_LINE "%.*s", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, line);
    else
        cc_print_line(progress->out, "%s", line);
    fflush(progress->out);
    free(line);
}

void cc_progress_step(cc_progress *progress, const cc_overview *overview, const json_t *record)
{
    if (cc_verdict_of(record) == CC_FAIL)
        cc_progress_announce(progress, record);
    if (is_due(progress) && !json_object_get(record, CC_KEY_EXPLORED))
        cc_progress_note(progress, "%zu of %lld cases, %zu failed, %zu known, %.0f s; np %lld %s",
                         overview->judged.cases + overview->counts[CC_SKIP],
                         cc_json_get_integer(overview->run, CC_KEY_PLANNED), overview->counts[CC_FAIL],
                         overview->counts[CC_KNOWN], cc_now() - progress->started,
                         cc_json_get_integer(record, CC_KEY_NP), cc_json_get_text(record, CC_KEY_COLLECTIVE));
}
