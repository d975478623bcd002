/* One page. Its words need no script; the figures and the map of cases do. */
#include "reports/render/html.h"

#include "reports/compare/settings.h"
#include "reports/record/fields.h"
#include "reports/render/markup.h"
#include "reports/summary/coverage.h"
#include "reports/summary/exploration.h"
#include "reports/summary/reach.h"
#include "reports/summary/story.h"
#include "support/json.h"

#include <stdlib.h>

enum { MOST_TIMELINES = 24, MOST_OPEN_GROUPS = 8, MOST_BARS = 200 };

static void add_timeline(const json_t *record, json_t *blocks)
{
    cc_block_figure(blocks, "timeline",
                    json_object_get(record, CC_KEY_HISTORY) ? cc_json_pick(record, CC_KEY_ID, CC_KEY_HISTORY)
                                                            : NULL);
}

void cc_case_figures(const json_t *record, json_t *blocks)
{
    if (json_object_get(record, CC_KEY_RANKS) || json_object_get(record, CC_KEY_INSIDE))
        cc_block_figure(blocks, "ranks",
                        cc_json_pick(record, CC_KEY_NP, CC_KEY_COMM, CC_KEY_RANKS, CC_KEY_INSIDE,
                                     CC_KEY_RETURNED, CC_KEY_NOT_ENTERED));
    if (json_object_get(record, CC_KEY_INDEX))
        cc_block_figure(blocks, "buffer",
                        cc_json_pick(record, CC_KEY_RANK, CC_KEY_INDEX, CC_KEY_LAST_INDEX, CC_KEY_WRONG,
                                     CC_KEY_ELEMENTS));
    if (json_object_get(record, CC_KEY_BOUND))
        cc_block_figure(blocks, "bound",
                        cc_json_pick(record, CC_KEY_EXPECTED, CC_KEY_OBSERVED, CC_KEY_BOUND));
    add_timeline(record, blocks);
}

/* Takes the blocks. */
static void put_section(FILE *out, const char *id, const char *title, json_t *blocks)
{
    if (json_array_size(blocks)) {
        fprintf(out, "<section id=%s><h2>%s</h2><div class=card>\n", id, title);
        cc_html_blocks(out, blocks);
        fputs("</div></section>\n", out);
    }
    json_decref(blocks);
}

static void put_header(FILE *out, const cc_overview *overview)
{
    static const char *const moods[] = {
        [CC_EXIT_HELD] = "pass", [CC_EXIT_FAILED] = "fail", [CC_EXIT_NO_VERDICT] = "known"};
    char *heading = cc_run_heading(overview->run), *closing = cc_closing_line(overview),
         *counts = cc_count_line(overview);
    json_t *blocks = json_array();

    fprintf(out,
            "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
            "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
            "<meta http-equiv=Content-Security-Policy "
            "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<title>collcheck %s</title>\n<style>%s</style>\n<header "
            "class=%s><small>collcheck</small><h1>%s</h1><p>%s</p>\n",
            closing, cc_page_style, moods[cc_final_status(overview)], cc_verdict_word(overview), counts);
    cc_block_text(blocks, NULL, "%s", heading);
    cc_note_blocks(overview, blocks);
    cc_html_blocks(out, blocks);
    fputs("</header>\n<nav></nav><main>\n", out);
    json_decref(blocks);
    free(heading);
    free(closing);
    free(counts);
}

static void put_findings(FILE *out, const cc_overview *overview, const cc_groups *groups)
{
    fputs(groups->count ? "<section id=findings><h2>Findings</h2>\n" : "", out);
    for (size_t i = 0; i < groups->count; i++) {
        const cc_group *group = &groups->at[i];
        char *heading = cc_group_heading(group);
        json_t *blocks = json_array();

        fprintf(out, "<details class=\"card %s\" data-group=%zu%s><summary>",
                cc_table_label(&cc_verdicts, group->verdict)->name, i,
                group->verdict == CC_FAIL && i < MOST_OPEN_GROUPS ? " open" : "");
        cc_put_xml(out, heading);
        if (group->verdict == CC_SKIP) {
            fputs(": ", out);
            cc_put_xml(out, group->title);
        }
        fputs("</summary>\n", out);
        if (group->verdict != CC_SKIP) {
            cc_group_blocks(group, overview, blocks);
            cc_case_figures(group->example, blocks);
        }
        cc_html_blocks(out, blocks);
        fputs("</details>\n", out);
        json_decref(blocks);
        free(heading);
    }
    fputs(groups->count ? "</section>\n" : "", out);
}

/* Those below return new blocks. */
static json_t *timelines(const json_t *records)
{
    json_t *blocks = json_array();

    for (size_t i = 0; i < json_array_size(records) && json_array_size(blocks) < MOST_TIMELINES; i++)
        if (json_object_get(json_array_get(records, i), CC_KEY_RECOVERIES) &&
            cc_json_is(json_array_get(records, i), CC_KEY_SCENARIO, "faults"))
            add_timeline(json_array_get(records, i), blocks);
    return blocks;
}

static json_t *errors(const json_t *records)
{
    json_t *blocks = json_array(), *bars = json_array();

    for (size_t i = 0; i < json_array_size(records) && json_array_size(bars) < MOST_BARS; i++)
        if (json_object_get(json_array_get(records, i), CC_KEY_BOUND_SHARE))
            json_array_append_new(bars, cc_json_pick(json_array_get(records, i), CC_KEY_JOB,
                                                     CC_KEY_COLLECTIVE, CC_KEY_NP, CC_KEY_ALGORITHM,
                                                     CC_KEY_TYPE, CC_KEY_INPUTS, CC_KEY_BOUND_SHARE));
    cc_block_figure(blocks, "shares", json_array_size(bars) ? json_incref(bars) : NULL);
    json_decref(bars);
    return blocks;
}

/* Without the heading, which the section has. */
static json_t *whole_list(const cc_overview *overview, void (*add)(const cc_overview *, size_t, json_t *))
{
    json_t *blocks = json_array();

    add(overview, SIZE_MAX, blocks);
    json_array_remove(blocks, 0);
    return blocks;
}

static json_t *plans(const json_t *run)
{
    json_t *blocks = json_array(), *entries = cc_entries_of(run);

    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);

        if (json_object_get(entry, CC_KEY_PLAN) && json_object_get(entry, CC_KEY_NAME))
            cc_block_heading(blocks, "%s", cc_json_get_text(entry, CC_KEY_NAME));
        cc_block_figure(blocks, "plan", json_incref(json_object_get(entry, CC_KEY_PLAN)));
    }
    json_decref(entries);
    return blocks;
}

static json_t *setting(const json_t *run)
{
    json_t *blocks = json_array(), *settings = cc_flat_settings(run), *value;
    const char *key;

    cc_block_code(blocks, "command", cc_json_get_text(run, CC_KEY_COMMAND));
    cc_block_text(blocks, "started", "%s", cc_json_get_text(run, CC_KEY_STARTED));

    json_t *rows = cc_block_table(blocks, "setting|value");
    json_object_foreach (settings, key, value)
        json_array_append_new(rows, json_pack("[sO]", key, value));
    json_decref(settings);
    return blocks;
}

void cc_render_html(cc_rendering *rendering, FILE *out)
{
    const cc_overview *overview = rendering->overview;
    cc_groups groups = cc_overview_groups(overview);
    json_t *entries = json_array(), *tables = json_array(), *left_out = json_array();

    put_header(out, overview);
    put_findings(out, overview, &groups);
    cc_entry_blocks(overview, entries);
    json_array_remove(entries, 0); /* the section has the heading */
    put_section(out, "jobs", "Entries", entries);
    cc_left_out_blocks(overview, left_out);
    put_section(out, "left-out", "Not covered", left_out);
    put_section(out, "unreached", "Code not reached", whole_list(overview, cc_unreached_blocks));
    put_section(out, "thresholds", "Thresholds", whole_list(overview, cc_threshold_blocks));
    fputs("<section id=cases><h2>Cases</h2><div class=card><noscript>The map of cases needs "
          "JavaScript.</noscript></div></section>\n",
          out);
    put_section(out, "errors", "Error against the bound", errors(overview->tabulated));
    put_section(out, "plans", "Plans", plans(overview->run));
    cc_table_blocks(overview, tables);
    put_section(out, "measurements", "Measurements", tables);
    put_section(out, "timelines", "Fault timelines", timelines(overview->tabulated));
    put_section(out, "setting", "Libraries and environment", setting(overview->run));
    fputs("</main>\n", out);
    cc_put_case_data(rendering, &groups, out);
    fprintf(out, "<script>%s</script>\n</html>\n", cc_page_script);
    cc_groups_free(&groups);
}
