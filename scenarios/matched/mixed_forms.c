#include "scenarios/matched/mixed_forms.h"

#include "oracles/model/hash.h"
#include "scenarios/matched/different_calls.h"
#include "scenarios/matched/turn.h"
#include "support/memory.h"

#include <stdio.h>

cc_case cc_supported_companion(const cc_case *own, const cc_capabilities *capabilities, uint32_t pair)
{
    const cc_case plain = cc_companion_of(own, pair);
    cc_pattern blocking = plain.pattern;
    cc_case c = *own;
    cc_text why = {0};

    blocking.form = CC_BLOCKING;
    c.pattern.count = cc_min_size(c.pattern.count, cc_companion_of(&c, 1).pattern.count);
    c.pattern.form = plain.pattern.form;
    if (cc_backend_supports(capabilities, &blocking, &why))
        c = plain;
    cc_text_free(&why);
    return c;
}

static cc_status check_pair(cc_checked *pending, cc_checked *blocking, uint32_t pair, cc_error *err)
{
    pending->fills = 2 * pair;
    blocking->fills = 2 * pair + 1;

    cc_status status = cc_checked_fill(pending, pair, err);
    if (status == CC_OK)
        status = cc_checked_fill(blocking, pair, err);
    if (status == CC_OK)
        status = cc_checked_post(pending, err);
    if (status == CC_OK)
        status = cc_checked_call(blocking, CC_OBSERVE_WAIT, err);
    if (status == CC_OK)
        status = cc_checked_complete(pending, cc_observation_of(pair), err);
    if (status != CC_OK)
        return status;
    cc_checked_judge(pending);
    cc_checked_judge(blocking);
    return CC_OK;
}

cc_status cc_check_mixed_forms(const cc_series *series, cc_error *err)
{
    const bool blocks = series->c->pattern.form == CC_BLOCKING;
    cc_checked own, companion;
    char mark[64];

    cc_checked_init(&own, series->rank, series->comm, series->c, series->data_set);
    cc_checked_init(&companion, series->rank, series->comm, series->c, 0);

    cc_status status = cc_prepare_turns(&own, err);
    for (uint32_t pair = 0; status == CC_OK && pair < series->calls / 2; pair++) {
        const cc_case c = cc_supported_companion(series->c, &series->rank->backend->capabilities, pair);

        cc_checked_release(&companion);
        cc_checked_change(&companion, series->comm, &c, cc_mix(series->data_set, 2));
        snprintf(mark, sizeof mark, CC_COMPANION_MARK, cc_contract_of(c.pattern.collective)->label.name);
        companion.mark = mark;
        status = cc_prepare_turns(&companion, err);
        if (status == CC_OK)
            status = check_pair(blocks ? &companion : &own, blocks ? &own : &companion, pair, err);
        if (status == CC_OK && !pair)
            cc_note_digest(&own);
    }
    /* After an error, one call may still be pending. The rank keeps the buffers that are closed last. */
    (status == CC_ERR_LIBRARY ? cc_checked_abandon : cc_checked_close)(&companion);
    (status == CC_ERR_LIBRARY ? cc_checked_abandon : cc_checked_close)(&own);
    return status;
}
