/* A GPU runs a stream's calls in order. So calls that match can still wait for each other, in a cycle. */
#include "harness/watch/monitor/monitor.h"

/* The member whose stream has an earlier call that cannot run yet, and that call's channel. */
static const cc_member *holder_of(cc_monitor *m, const cc_channel *channel, cc_channel **earlier)
{
    for (int rank = 0; channel->rules == CC_NCCL_RULES && rank < channel->size; rank++) {
        const cc_logged_call *call = cc_call_at(&channel->members[rank], channel->launched + 1);

        *earlier = call && call->after.number ? cc_find_channel(m, 0, call->after.channel) : NULL;
        if (*earlier && (*earlier)->launched < call->after.number && !(*earlier)->abandoned)
            return &channel->members[rank];
    }
    return NULL;
}

bool cc_streams_launch(cc_monitor *m, cc_channel *channel)
{
    const uint64_t before = channel->launched;
    cc_channel *earlier;

    while (channel->launched < channel->matched && !holder_of(m, channel, &earlier))
        channel->launched++;
    m->holds_calls |= channel->launched < channel->matched;
    if (channel->launched > CC_HISTORY)
        cc_drop_calls(channel, channel->launched - CC_HISTORY);
    return channel->launched > before;
}

static void find_crossed_order(cc_monitor *m, cc_channel *start)
{
    cc_rank_groups groups = {0};
    cc_rank_list ranks = {0};
    cc_channel *earlier = NULL;

    for (cc_channel *channel = start; channel && !channel->stopped_matching; channel = earlier) {
        const cc_member *member = holder_of(m, channel, &earlier);
        const cc_logged_call *call = member ? cc_call_at(member, channel->launched + 1) : NULL;
        cc_text what = {0};

        if (!call)
            break;
        cc_describe_logged(member, channel->launched + 1, &what);
        cc_text_add(&what, ", behind call %llu on %s", (unsigned long long)call->after.number, earlier->name);
        cc_add_to_group(&groups, member->process, cc_process_rank(member->process), what.bytes,
                        call->definition->is.site, call->order);
        cc_rank_list_add(&ranks, cc_process_rank(member->process));
        channel->stopped_matching = true;
    }
    cc_find_deadlock(
        m, start->members->process,
        "ranks put calls of different communicators on their streams in orders that wait for each other",
        ranks, groups);
}

static cc_channel *held_by(cc_monitor *m, const cc_channel *channel)
{
    cc_channel *earlier = NULL;

    return channel && !channel->stopped_matching && channel->launched < channel->matched &&
                   holder_of(m, channel, &earlier)
               ? earlier
               : NULL;
}

void cc_streams_review(cc_monitor *m)
{
    for (bool moved = true; moved && m->holds_calls;) {
        moved = m->holds_calls = false;
        CC_EACH_CHANNEL (m, channel)
            moved |= cc_streams_launch(m, channel);
    }
    CC_EACH_CHANNEL (m, channel) {
        /* Floyd's search for a cycle. */
        cc_channel *slow = held_by(m, channel), *fast = held_by(m, slow);

        while (fast && fast != slow) {
            slow = held_by(m, slow);
            fast = held_by(m, held_by(m, fast));
        }
        if (fast)
            find_crossed_order(m, fast);
    }
}
