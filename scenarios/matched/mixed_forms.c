#include "scenarios/matched/mixed_forms.h"

#include "oracles/model/hash.h"
#include "scenarios/matched/turn.h"

/* By turns the same collective, whose messages are the easiest to confuse, and an allreduce. It is as plain
 * as the backend allows, since known defects go by the case's own form. */
static cc_case companion_of(const cc_series *series, uint32_t pair)
{
    enum { COUNT = 5 };
    const cc_pattern *own = &series->c->pattern;
    cc_case c = cc_plain_case(pair % 2 ? CC_ALLREDUCE : own->collective, own->size, COUNT);
    cc_text why = {0};

    c.pattern.root = pair % 2 ? 0 : own->root;
    c.pattern.topology = own->topology;
    if (!cc_backend_supports(&series->rank->backend->capabilities, &c.pattern, &why)) {
        c = *series->c;
        c.pattern.count = own->count < COUNT ? own->count : COUNT;
    }
    cc_text_free(&why);
    c.pattern.form = own->form == CC_BLOCKING ? CC_NONBLOCKING : CC_BLOCKING;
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

    cc_checked_init(&own, series->rank, series->comm, series->c, series->data_set);
    cc_checked_init(&companion, series->rank, series->comm, series->c, 0);

    cc_status status = cc_prepare_turns(&own, err);
    for (uint32_t pair = 0; status == CC_OK && pair < series->calls / 2; pair++) {
        const cc_case c = companion_of(series, pair);

        cc_checked_release(&companion);
        cc_checked_change(&companion, series->comm, &c, cc_mix(series->data_set, 2));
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
