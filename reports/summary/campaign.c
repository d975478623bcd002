#include "reports/summary/campaign.h"

#include "reports/record/fields.h"
#include "reports/text/blocks.h"
#include "support/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `fault` is as --inject takes it. */
static void count_fault(cc_campaign *campaign, const char *fault, const char *fate)
{
    char *kind = cc_format("%.*s", (int)strcspn(fault, ":"), fault);

    cc_json_count(cc_json_object_at(campaign->faults, kind), fate);
    free(kind);
}

static void add_time(json_t *times, double seconds)
{
    cc_json_set_seconds(times, CC_KEY_TOTAL, cc_json_get_number(times, CC_KEY_TOTAL) + seconds);
    cc_json_set_seconds(times, CC_KEY_LONGEST, fmax(cc_json_get_number(times, CC_KEY_LONGEST), seconds));
}

static void add_recovery(cc_campaign *campaign, const json_t *recovery)
{
    json_t *route = cc_json_object_at(campaign->routes, cc_json_get_text(recovery, CC_KEY_ROUTE));

    cc_json_count(route, CC_KEY_RECOVERIES);
    add_time(cc_json_object_at(route, CC_KEY_DETECT), cc_json_get_number(recovery, CC_KEY_DETECT_SECONDS));
    add_time(cc_json_object_at(route, CC_KEY_RECOVER), cc_json_get_number(recovery, CC_KEY_RECOVER_SECONDS));
}

void cc_campaign_add(cc_campaign *campaign, const json_t *record)
{
    const json_t *history = json_object_get(record, CC_KEY_HISTORY),
                 *unfired = json_object_get(record, CC_KEY_UNFIRED),
                 *recoveries = json_object_get(record, CC_KEY_RECOVERIES);

    if (!history || !cc_json_is(record, CC_KEY_SITUATION, "campaign"))
        return;
    if (!campaign->fault_cases++) {
        campaign->faults = json_object();
        campaign->routes = json_object();
    }
    for (size_t i = 0; i < json_array_size(history); i++)
        if (cc_json_is(json_array_get(history, i), CC_KEY_EVENT, "fault"))
            count_fault(campaign, cc_json_get_text(json_array_get(history, i), CC_KEY_FAULT), CC_KEY_STRUCK);
    for (size_t i = 0; i < json_array_size(unfired); i++)
        count_fault(campaign, cc_json_text_at(unfired, i), CC_KEY_UNFIRED);
    for (size_t i = 0; i < json_array_size(recoveries); i++)
        add_recovery(campaign, json_array_get(recoveries, i));
}

static void add_time_cells(json_t *row, const json_t *route, const char *phase)
{
    const json_t *times = json_object_get(route, phase);

    cc_block_cell(row, "%.3g",
                  cc_json_get_number(times, CC_KEY_TOTAL) / cc_json_get_number(route, CC_KEY_RECOVERIES));
    cc_block_cell(row, "%.3g", cc_json_get_number(times, CC_KEY_LONGEST));
}

void cc_campaign_blocks(const cc_campaign *campaign, json_t *blocks)
{
    const char *name;
    json_t *rows, *tally;

    if (!campaign->fault_cases)
        return;
    cc_block_heading(blocks, "The faults of the campaign's %zu case%s. --dry-run lists them.",
                     campaign->fault_cases, cc_plural(campaign->fault_cases));
    rows = cc_block_table(blocks, "fault|struck|unfired");
    json_object_foreach (campaign->faults, name, tally) {
        json_t *row = cc_block_row(rows);

        cc_block_cell(row, "%s", name);
        cc_block_cell(row, "%lld", cc_json_get_integer(tally, CC_KEY_STRUCK));
        cc_block_cell(row, "%lld", cc_json_get_integer(tally, CC_KEY_UNFIRED));
    }
    if (json_object_size(campaign->routes))
        cc_block_heading(blocks, "Its recoveries, in seconds.");
    rows = cc_block_table(blocks, "route|recoveries|mean to detect|longest|mean to recover|longest");
    json_object_foreach (campaign->routes, name, tally) {
        json_t *row = cc_block_row(rows);

        cc_block_cell(row, "%s", name);
        cc_block_cell(row, "%lld", cc_json_get_integer(tally, CC_KEY_RECOVERIES));
        add_time_cells(row, tally, CC_KEY_DETECT);
        add_time_cells(row, tally, CC_KEY_RECOVER);
    }
}

void cc_campaign_free(cc_campaign *campaign)
{
    json_decref(campaign->faults);
    json_decref(campaign->routes);
}
