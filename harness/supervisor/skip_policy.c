#include "harness/supervisor/skip_policy.h"

#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "reports/record/results.h"
#include "support/json.h"

enum { SKIP_ALIKE_AFTER = 15, SKIP_ALL_AFTER = 45, FEWEST_FAILURES = 2 };

static int collective_of(const json_t *record)
{
    return cc_table_index(&cc_collectives, cc_json_get_text(record, CC_KEY_COLLECTIVE));
}

void cc_skip_policy_add(cc_skip_policy *skip_policy, const json_t *record, double deadline,
                        double relaunch_seconds)
{
    const int collective = collective_of(record), kind = cc_kind_of(record);

    if (collective < 0)
        return;
    skip_policy->seconds[collective] +=
        relaunch_seconds + (kind == CC_KIND_HANG || kind == CC_KIND_TIMEOUT ? deadline : 0);
    cc_profile_add(&skip_policy->cases[collective], record);
}

char *cc_skip_policy_advise(const cc_skip_policy *skip_policy, const json_t *record)
{
    const int collective = collective_of(record);

    if (collective < 0 || skip_policy->cases[collective].cases < FEWEST_FAILURES ||
        skip_policy->seconds[collective] < SKIP_ALIKE_AFTER)
        return NULL;
    if (skip_policy->seconds[collective] < SKIP_ALL_AFTER &&
        !cc_profile_covers(&skip_policy->cases[collective], record))
        return NULL;
    return cc_format(CC_SKIPPED_AFTER_FAILURES "%s had already cost too much time",
                     cc_json_get_text(record, CC_KEY_COLLECTIVE));
}

void cc_skip_policy_free(cc_skip_policy *skip_policy)
{
    for (size_t i = 0; i < CC_COLLECTIVE_COUNT; i++)
        cc_profile_free(&skip_policy->cases[i]);
}
