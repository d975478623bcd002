/* JUnit XML. A known defect is a skip there, and a run without a verdict has one more test, with an error. */
#include "reports/record/fields.h"
#include "reports/render/formats.h"
#include "reports/render/markup.h"
#include "reports/summary/story.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

static void put_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    cc_put_xml(out, value);
    putc('"', out);
}

/* Takes the blocks. */
static void put_problem(FILE *out, const char *element, const char *type, const char *message, json_t *blocks)
{
    char *text = cc_blocks_as_text(blocks);

    fprintf(out, "<%s", element);
    put_attribute(out, "type", type);
    put_attribute(out, "message", message);
    putc('>', out);
    cc_put_xml(out, text);
    fprintf(out, "</%s>", element);
    json_decref(blocks);
    free(text);
}

static void put_case(void *out, json_t *record)
{
    static const char *const parts[] = {CC_KEY_JOB, CC_KEY_SCENARIO, CC_KEY_COLLECTIVE};
    const int verdict = cc_verdict_of(record);
    cc_text text = {0};

    cc_text_add(&text, "collcheck");
    for (size_t i = 0; i < CC_COUNT_OF(parts); i++)
        if (*cc_json_get_text(record, parts[i]))
            cc_text_add(&text, ".%s", cc_json_get_text(record, parts[i]));
    fputs("<testcase", out);
    put_attribute(out, "classname", cc_text_string(&text));
    put_attribute(out, "name", cc_json_get_text(record, CC_KEY_ID));
    fprintf(out, " time=\"%.6f\">", cc_json_get_number(record, CC_KEY_SECONDS));
    cc_text_free(&text);
    if (verdict == CC_FAIL) {
        json_t *blocks = json_array();

        cc_case_blocks(record, blocks);
        put_problem(out, "failure", cc_json_get_text(record, CC_KEY_KIND),
                    cc_json_get_text(record, CC_KEY_MESSAGE), blocks);
    } else if (verdict != CC_PASS) {
        if (verdict == CC_KNOWN)
            cc_text_add(&text, "known defect %s: ", cc_json_get_text(record, CC_KEY_DEFECT));
        cc_text_add(&text, "%s", cc_json_get_text(record, CC_KEY_REASON));
        fputs("<skipped", out);
        put_attribute(out, "message", cc_text_string(&text));
        fputs("/>", out);
        cc_text_free(&text);
    }
    fputs("</testcase>\n", out);
}

static void put_counts(FILE *out, const char *element, const cc_overview *overview, bool undecided)
{
    const size_t *counts = overview->counts;

    fprintf(out,
            "<%s name=\"collcheck\" tests=\"%zu\" failures=\"%zu\" errors=\"%d\" skipped=\"%zu\" "
            "time=\"%.3f\">\n",
            element, overview->judged.cases + counts[CC_SKIP] + undecided, counts[CC_FAIL], undecided,
            counts[CC_KNOWN] + counts[CC_SKIP], cc_json_get_number(overview->summary, CC_KEY_SECONDS));
}

void cc_render_junit(cc_rendering *rendering, FILE *out)
{
    const cc_overview *overview = rendering->overview;
    const bool undecided = !overview->summary || cc_final_status(overview) == CC_EXIT_NO_VERDICT;
    json_t *notes = json_array();

    cc_note_blocks(overview, notes);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    put_counts(out, "testsuites", overview, undecided);
    put_counts(out, "testsuite", overview, undecided);
    cc_each_case(rendering, put_case, out);
    if (undecided) {
        char *closing = cc_closing_line(overview);

        fputs("<testcase classname=\"collcheck\" name=\"verdict\" time=\"0\">", out);
        put_problem(out, "error", "no-verdict", closing, json_incref(notes));
        fputs("</testcase>\n", out);
        free(closing);
    }

    char *text = cc_blocks_as_text(notes);
    fputs("<system-out>", out);
    cc_put_xml(out, text);
    fputs("</system-out>\n</testsuite>\n</testsuites>\n", out);
    json_decref(notes);
    free(text);
}
