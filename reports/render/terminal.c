#include "reports/render/terminal.h"

#include "reports/record/fields.h"
#include "reports/summary/exploration.h"
#include "reports/summary/reach.h"
#include "reports/summary/story.h"
#include "reports/summary/tables.h"
#include "support/json.h"

#include <stdlib.h>

enum { MOST_FAILURE_GROUPS = 50, MOST_NAMED_DEFECTS = 2, MOST_THRESHOLDS = 24, MOST_UNREACHED = 8 };

void cc_print_heading(FILE *out, const json_t *run)
{
    char *heading = cc_run_heading(run);

    if (*heading)
        cc_print_line(out, "%s", heading);
    free(heading);
}

static bool is_of_known_defect(const cc_group *group)
{
    return group->verdict != CC_FAIL && json_object_get(group->example, CC_KEY_DEFECT);
}

static void print_known_defects(FILE *out, const cc_groups *groups)
{
    size_t cases[CC_VERDICT_COUNT] = {0};
    json_t *ids = json_array();
    cc_text named = {0};

    for (const cc_group *group = groups->at; group < groups->at + groups->count; group++) {
        if (!is_of_known_defect(group))
            continue;
        cases[group->verdict] += group->profile.cases;
        if (!cc_json_lists(ids, cc_json_get_text(group->example, CC_KEY_DEFECT)))
            json_array_append(ids, json_object_get(group->example, CC_KEY_DEFECT));
    }
    cc_add_cell(ids, MOST_NAMED_DEFECTS, &named);
    if (json_array_size(ids))
        cc_print_line(out,
                      "\nKNOWN %zu listed defect%s of the library: %zu case%s excused, %zu skipped. The "
                      "reports have the details.\n      %s",
                      json_array_size(ids), cc_plural(json_array_size(ids)), cases[CC_KNOWN],
                      cc_plural(cases[CC_KNOWN]), cases[CC_SKIP], cc_text_string(&named));
    cc_text_free(&named);
    json_decref(ids);
}

static void add_groups(const cc_groups *groups, const cc_overview *overview, bool with_known_defects,
                       json_t *blocks)
{
    size_t failures = 0;

    for (const cc_group *group = groups->at; group < groups->at + groups->count; group++)
        failures += group->verdict == CC_FAIL;
    for (size_t i = 0; i < groups->count; i++) {
        const cc_group *group = &groups->at[i];
        char *heading = cc_group_heading(group);

        if (i == MOST_FAILURE_GROUPS && i < failures)
            cc_block_heading(blocks, "The page has %zu more groups of failures.", failures - i);
        if ((i < MOST_FAILURE_GROUPS || i >= failures) &&
            (with_known_defects || !is_of_known_defect(group))) {
            cc_block_heading(blocks, "%s", heading);
            cc_group_blocks(group, overview, blocks);
        }
        free(heading);
    }
}

static void print_overview(FILE *out, const cc_overview *overview, bool with_tables, bool with_known_defects)
{
    cc_groups groups = cc_overview_groups(overview);
    json_t *blocks = json_array(), *notes = json_array();
    char *closing = cc_closing_line(overview);

    if (with_tables)
        cc_table_blocks(overview, blocks);
    cc_threshold_blocks(overview, MOST_THRESHOLDS, blocks);
    cc_unreached_blocks(overview, MOST_UNREACHED, blocks);
    cc_entry_blocks(overview, blocks);
    add_groups(&groups, overview, with_known_defects, blocks);
    cc_print_blocks(out, blocks);
    if (!with_known_defects)
        print_known_defects(out, &groups);
    cc_note_blocks(overview, notes);
    for (size_t i = 0; i < json_array_size(notes); i++)
        cc_print_line(out, "\n%-5s %s", cc_json_get_text(json_array_get(notes, i), CC_KEY_LABEL),
                      cc_json_get_text(json_array_get(notes, i), CC_KEY_TEXT));
    cc_print_line(out, "\n%s", closing);
    cc_groups_free(&groups);
    json_decref(blocks);
    json_decref(notes);
    free(closing);
}

void cc_print_overview(FILE *out, const cc_overview *overview, bool with_tables)
{
    print_overview(out, overview, with_tables, false);
}

void cc_print_report(FILE *out, const cc_overview *overview)
{
    cc_print_heading(out, overview->run);
    print_overview(out, overview, true, true);
}
