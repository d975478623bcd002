#include "scenarios/matched/different_calls.h"

bool cc_needs_follow_up(const cc_case *c)
{
    return c->pattern.layout == CC_EMPTY || c->pattern.layout == CC_SINGLE || c->idiom == CC_MIXED_EMPTIES;
}

cc_case cc_follow_up_of(cc_case c)
{
    c.pattern.layout = CC_EVEN;
    c.pattern.count = 1;
    /* The known defects of persistent calls go by the case's count, which is 0. */
    if (c.idiom == CC_MIXED_EMPTIES && c.pattern.form == CC_PERSISTENT)
        c.pattern.form = CC_NONBLOCKING;
    return c;
}

cc_case cc_companion_of(const cc_case *c, uint32_t pair)
{
    enum { COUNT = 5 };
    const cc_pattern *own = &c->pattern;
    cc_case companion = cc_plain_case(pair % 2 ? CC_ALLREDUCE : own->collective, own->size, COUNT);

    companion.comm = c->comm;
    companion.placement = c->placement;
    companion.pattern.root = pair % 2 ? 0 : own->root;
    companion.pattern.topology = pair % 2 ? CC_RING : own->topology;
    companion.pattern.form = own->form == CC_BLOCKING ? CC_NONBLOCKING : CC_BLOCKING;
    return companion;
}

size_t cc_changed_count(size_t count, uint32_t call)
{
    static const size_t sixteenths[CC_COUNT_CHANGES] = {1, 16, 5, 0, 11};

    return (count * sixteenths[call % CC_COUNT_CHANGES] + 15) / 16;
}

size_t cc_different_calls(const cc_case *c, cc_case calls[CC_MOST_DIFFERENT_CALLS])
{
    size_t count = 0;

    calls[count++] = *c;
    if (cc_needs_follow_up(c))
        calls[count++] = cc_follow_up_of(*c);
    for (uint32_t pair = 0; c->idiom == CC_MIXED_FORMS && pair < 2; pair++)
        calls[count++] = cc_companion_of(c, pair);
    for (uint32_t call = 0; c->idiom == CC_CHANGING_COUNTS && call < CC_COUNT_CHANGES; call++) {
        calls[count] = *c;
        calls[count++].pattern.count = cc_changed_count(c->pattern.count, call);
    }
    /* Every other communicator has the ranks the other way round. */
    if (c->idiom == CC_NEW_COMMS && (c->comm == CC_WORLD || c->comm == CC_REVERSED) && c->pattern.size > 1) {
        calls[count] = *c;
        calls[count++].comm = c->comm == CC_WORLD ? CC_REVERSED : CC_WORLD;
    }
    for (size_t i = 1; i < count; i++)
        calls[i].idiom = CC_NO_IDIOM;
    return count;
}
