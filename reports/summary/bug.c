#include "reports/summary/bug.h"

#include "reports/record/fields.h"
#include "support/files.h"
#include "support/json.h"

static void add_recurrence(const json_t *record, json_t *blocks)
{
    const json_t *recurrence = json_object_get(record, CC_KEY_RECURRENCE);
    const json_int_t runs = cc_json_get_integer(recurrence, CC_KEY_RUNS),
                     failures = cc_json_get_integer(recurrence, CC_KEY_FAILURES);
    const size_t earlier = json_array_size(json_object_get(record, CC_KEY_MINIMAL_HISTORY));

    if (failures)
        cc_block_text(blocks, "rate", "the example failed in %lld of %lld runs", failures, runs);
    else if (runs)
        cc_block_text(blocks, "rate", "the example did not fail again in %lld run%s by itself", runs,
                      cc_plural((unsigned long long)runs));
    if (earlier)
        cc_block_text(blocks, "history", "it needs %zu earlier case%s in the same job", earlier,
                      cc_plural(earlier));
}

static void add_files(const json_t *record, json_t *blocks)
{
    const json_t *reproduced = json_object_get(record, CC_KEY_REPRODUCED);

    cc_block_code(blocks, "program", cc_json_get_text(record, CC_KEY_REPRODUCER));
    if (reproduced)
        cc_block_text(blocks, "", "it was %srun, and %s the failure",
                      cc_has_suffix(cc_json_get_text(record, CC_KEY_REPRODUCER), ".py") ? "" : "built and ",
                      json_is_true(reproduced) ? "reproduced" : "did not reproduce");
    cc_block_text(blocks, json_object_get(record, CC_KEY_REPRODUCER) ? "" : "program", "%s",
                  cc_json_get_text(record, CC_KEY_REPRODUCER_NOTE));
    cc_block_code(blocks, "report", cc_json_get_text(record, CC_KEY_BUG_REPORT));
    cc_block_code(blocks, "entry", cc_json_get_text(record, CC_KEY_DEFECT_ENTRY));
}

static void add_other_bugs(const json_t *bugs, json_t *blocks)
{
    for (size_t i = 0; i < json_array_size(bugs); i++) {
        const json_t *bug = json_array_get(bugs, i);

        cc_block_text(blocks, "also", "shrinking met a failure with another trigger: %s",
                      cc_json_get_text(json_object_get(bug, CC_KEY_TRIGGER), CC_KEY_TEXT));
        cc_block_code(blocks, "", cc_json_get_text(bug, CC_KEY_BUG_REPORT));
    }
}

void cc_bug_blocks(const json_t *record, json_t *blocks)
{
    cc_block_text(blocks, "trigger", "%s",
                  cc_json_get_text(json_object_get(record, CC_KEY_TRIGGER), CC_KEY_TEXT));
    add_recurrence(record, blocks);
    if (!cc_json_is(record, CC_KEY_MINIMAL_RERUN, cc_json_get_text(record, CC_KEY_RERUN))) {
        cc_block_code(blocks, "minimal", cc_json_get_text(record, CC_KEY_MINIMAL_RERUN));
        cc_block_text(blocks, "", "%s", cc_json_get_text(record, CC_KEY_MINIMAL_MESSAGE));
    }
    add_files(record, blocks);
    add_other_bugs(json_object_get(record, CC_KEY_OTHER_BUGS), blocks);
}
