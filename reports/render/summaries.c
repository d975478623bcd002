/* The short forms: Markdown, and GitHub's annotations. */
#include "reports/render/formats.h"
#include "reports/render/markup.h"
#include "reports/summary/exploration.h"
#include "reports/summary/reach.h"
#include "reports/summary/story.h"

#include <stdlib.h>

/* GitHub shows 10 annotations of each level for a step, and a summary of at most 1 MiB. */
enum { MOST_ANNOTATIONS = 9, MOST_GROUPS = 30, MOST_ROWS = 30 };

void cc_render_markdown(cc_rendering *rendering, FILE *out)
{
    const cc_overview *overview = rendering->overview;
    char *closing = cc_closing_line(overview), *heading = cc_run_heading(overview->run);
    cc_groups groups = cc_overview_groups(overview);
    json_t *blocks = json_array(), *tables = json_array();

    fprintf(out, "## collcheck %s\n", closing);
    cc_block_text(blocks, NULL, "%s", heading);
    cc_note_blocks(overview, blocks);
    for (size_t i = 0; i < groups.count && i < MOST_GROUPS; i++) {
        char *title = cc_group_heading(&groups.at[i]);

        cc_block_heading(blocks, "%s", title);
        cc_group_blocks(&groups.at[i], overview, blocks);
        free(title);
    }
    if (groups.count > MOST_GROUPS)
        cc_block_text(blocks, NULL, "The HTML report has %zu more groups.", groups.count - MOST_GROUPS);
    cc_unreached_blocks(overview, MOST_ROWS, blocks);
    cc_entry_blocks(overview, blocks);
    cc_markdown_blocks(out, blocks);
    cc_table_blocks(overview, tables);
    cc_threshold_blocks(overview, MOST_ROWS, tables);
    if (json_array_size(tables)) {
        fputs("\n<details><summary>What was measured</summary>\n", out);
        cc_markdown_blocks(out, tables);
        fputs("\n</details>\n", out);
    }
    cc_groups_free(&groups);
    json_decref(blocks);
    json_decref(tables);
    free(closing);
    free(heading);
}

void cc_render_github(cc_rendering *rendering, FILE *out)
{
    const cc_overview *overview = rendering->overview;
    cc_groups groups = cc_overview_groups(overview);
    json_t *blocks = json_array();
    char *closing = cc_closing_line(overview);
    size_t shown[CC_VERDICT_COUNT] = {0};

    cc_note_blocks(overview, blocks);
    cc_put_annotation(out, cc_final_status(overview) == CC_EXIT_HELD ? "notice" : "error", closing, blocks);
    for (const cc_group *group = groups.at; group < groups.at + groups.count; group++) {
        if (group->verdict == CC_SKIP || shown[group->verdict]++ >= MOST_ANNOTATIONS)
            continue;

        char *title = cc_group_heading(group);
        json_array_clear(blocks);
        cc_group_blocks(group, overview, blocks);
        cc_put_annotation(out, group->verdict == CC_FAIL ? "error" : "warning", title, blocks);
        free(title);
    }
    cc_groups_free(&groups);
    json_decref(blocks);
    free(closing);
}
