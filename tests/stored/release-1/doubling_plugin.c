/* A complete collcheck plugin: a nonblocking allreduce by recursive doubling, for any number of ranks.
 *
 *   cc -shared -fPIC -I PREFIX/include doubling_plugin.c -o doubling.so
 *   collcheck run --backend plugin:./doubling.so --scenario all
 *
 * In the round of distance d, two neighbouring groups of d ranks swap their sums. The upper group can be
 * short, and then each of its ranks serves several of the lower. */
#include <collcheck/plugin.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    int distance, count; /* count is 0 between rounds */
    char *incoming;
    collcheck_message *messages[];
} state;

static size_t bytes_of(const collcheck_call *call)
{
    return call->count * call->element_bytes;
}

static int start(collcheck_call *call)
{
    const size_t list_bytes = (size_t)(call->comm->size + 1) * sizeof(collcheck_message *);
    state *s = malloc(sizeof *s + list_bytes + bytes_of(call));

    if (!s)
        return COLLCHECK_FAILED;
    s->distance = 1;
    s->count = 0;
    s->incoming = (char *)s->messages + list_bytes;
    call->data = s;
    if (!call->in_place)
        memcpy(call->receive, call->send, bytes_of(call));
    return COLLCHECK_PENDING;
}

static int post_round(collcheck_call *call, state *s)
{
    const int rank = call->comm->rank, d = s->distance, lower = rank / (2 * d) * (2 * d), upper = lower + d;
    const int uppers = call->comm->size - upper < d ? call->comm->size - upper : d;

    if (uppers <= 0)
        return COLLCHECK_DONE;

    int status = call->post_receive(call, rank < upper ? upper + (rank - lower) % uppers : rank - d, 0,
                                    s->incoming, bytes_of(call), &s->messages[s->count++]);
    if (status == COLLCHECK_DONE && rank < lower + uppers)
        status = call->post_send(call, rank + d, 0, call->receive, bytes_of(call), &s->messages[s->count++]);
    for (int peer = rank - d; status == COLLCHECK_DONE && rank >= upper && peer < upper; peer += uppers)
        status = call->post_send(call, peer, 0, call->receive, bytes_of(call), &s->messages[s->count++]);
    return status;
}

static int test(collcheck_call *call)
{
    state *s = call->data;

    for (; s->distance < call->comm->size; s->distance *= 2, s->count = 0) {
        int status = s->count ? COLLCHECK_DONE : post_round(call, s);

        for (int i = 0; status == COLLCHECK_DONE && i < s->count; i++)
            status = call->test_message(call, &s->messages[i]);
        if (status != COLLCHECK_DONE)
            return status; /* after a failure, messages may still arrive, so the memory stays */

        /* The lower ranks go on the left, so that any op is safe. */
        if (s->count && call->comm->rank & s->distance)
            call->reduce(call, s->incoming, call->receive, call->receive, call->count);
        else if (s->count)
            call->reduce(call, call->receive, s->incoming, call->receive, call->count);
    }
    free(s);
    return COLLCHECK_DONE;
}

const collcheck_plugin *collcheck_plugin_entry(void)
{
    static const collcheck_plugin plugin = {.version = COLLCHECK_PLUGIN_VERSION,
                                            .name = "recursive doubling",
                                            .collectives = "allreduce",
                                            .ranks_agree = 1,
                                            .start = start,
                                            .test = test};

    return &plugin;
}
