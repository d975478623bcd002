#include "reports/terminal.h"

#include "reports/story.h"
#include "support/json.h"

#include <stdlib.h>

void cc_print_heading(FILE *out, const json_t *run)
{
    char *heading = cc_run_heading(run);

    if (*heading)
        cc_print_line(out, "%s", heading);
    free(heading);
}

void cc_print_overview(FILE *out, const cc_overview *overview, bool with_tables)
{
    cc_groups groups = cc_overview_groups(overview);
    json_t *blocks = json_array(), *notes = json_array();
    char *closing = cc_closing_line(overview);

    if (with_tables)
        cc_table_blocks(overview, blocks);
    cc_job_blocks(overview, blocks);
    for (size_t i = 0; i < groups.count; i++) {
        char *heading = cc_group_heading(&groups.at[i]);

        cc_block_heading(blocks, "%s", heading);
        /* Their details would push the failures off the screen. The other reports have them. */
        if (groups.at[i].verdict != CC_KNOWN || !overview->counts[CC_FAIL])
            cc_group_blocks(&groups.at[i], overview, blocks);
        free(heading);
    }
    cc_print_blocks(out, blocks);
    cc_note_blocks(overview, notes);
    for (size_t i = 0; i < json_array_size(notes); i++)
        cc_print_line(out, "\n%-5s %s", cc_json_get_text(json_array_get(notes, i), "label"),
                      cc_json_get_text(json_array_get(notes, i), "text"));
    cc_print_line(out, "\n%s", closing);
    cc_groups_free(&groups);
    json_decref(blocks);
    json_decref(notes);
    free(closing);
}
