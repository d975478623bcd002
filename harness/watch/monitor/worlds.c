/* Which job a process is of. A command can start several, and an elastic job has a world for each generation.
 */
#include "harness/watch/monitor/monitor.h"

#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

static bool is_torch(const cc_process *p)
{
    return p->hello.rules == CC_TORCH_RULES;
}

/* A rank that died before it was seen must not leave its place to the next generation's. */
static bool has_collapsed(const cc_monitor *m, size_t world)
{
    for (size_t i = 0; m->worlds[world].failure && i < m->process_count; i++)
        if (m->processes[i]->world == (int)world + 1 && cc_is_running(m->processes[i]))
            return false;
    return m->worlds[world].failure;
}

static bool has_place_for(const cc_monitor *m, size_t world, const cc_event_hello *hello)
{
    const cc_world *w = &m->worlds[world];

    return w->rules == hello->rules && w->job == hello->job && w->size == hello->size &&
           !w->has[hello->rank] && !w->is_superseded && !has_collapsed(m, world);
}

static int world_for(cc_monitor *m, const cc_event_hello *hello)
{
    size_t i = 0;

    while (i < m->world_count && !has_place_for(m, i, hello))
        i++;
    if (i == m->world_count) {
        m->worlds = cc_reserve(m->worlds, &m->world_capacity, i + 1, sizeof *m->worlds);
        m->worlds[m->world_count++] = (cc_world){.job = hello->job,
                                                 .size = hello->size,
                                                 .rules = hello->rules,
                                                 .recovers = hello->rules == CC_TORCH_RULES,
                                                 .has = cc_alloc((size_t)hello->size, sizeof(bool))};
    }
    m->worlds[i].has[hello->rank] = true;
    m->worlds[i].joined++;
    return (int)i + 1;
}

/* An agent does not count the restarts that a change of members causes. */
static bool is_restart_of(const cc_process *later, const cc_process *earlier)
{
    const cc_event_hello *new = &later->hello, *old = &earlier->hello;

    return new->elastic_run &&new->elastic_run == old->elastic_run &&
           (new->restarts > old->restarts ||
            (new->parent == old->parent &&strcmp(new->host, old->host) == 0 && earlier->connection.fd < 0));
}

static bool is_same_process(const cc_process *a, const cc_process *b)
{
    return a->hello.pid == b->hello.pid && a->local_pid == b->local_pid && a->connection.fd >= 0 &&
           b->connection.fd >= 0 && strcmp(a->hello.host, b->hello.host) == 0;
}

static void relate(cc_monitor *m, cc_process *p, cc_process *other)
{
    if (is_torch(p) != is_torch(other) && is_same_process(p, other))
        (is_torch(p) ? other : p)->c10d = is_torch(p) ? p : other;
    if (is_torch(p) && is_torch(other) && other->world < p->world && is_restart_of(p, other))
        m->worlds[other->world - 1].is_superseded = true;
}

void cc_enter_world(cc_monitor *m, cc_process *p)
{
    /* MPI can be started again within its job. A new default process group is a new world. */
    if (p->greeted && !is_torch(p))
        return;
    if (p->greeted && (p->has_failed_call || p->end.abandoned || m->worlds[p->world - 1].failure))
        m->worlds[p->world - 1].is_superseded = true;
    p->world = p->hello.rules == CC_NCCL_RULES ? 0 : world_for(m, &p->hello);
    for (size_t i = 0; i < m->process_count; i++)
        if (m->processes[i] != p && m->processes[i]->greeted)
            relate(m, p, m->processes[i]);
}

void cc_note_failure(cc_monitor *m, const cc_process *p, const char *how)
{
    cc_world *w = p->greeted && is_torch(p) ? &m->worlds[p->world - 1] : NULL;

    if (!w || (w->failure && (!w->failure_follows || p->has_failed_call)))
        return;

    const char *site = cc_site_text(p, p->last_site);
    free(w->failure);
    w->failure = cc_format("rank %d %s%s%s", p->hello.rank, how, *site ? ", after a call in " : "", site);
    w->failure_follows = p->has_failed_call;
}

bool cc_is_superseded(const cc_monitor *m, const cc_process *p)
{
    const int world = (p->c10d ? p->c10d : p)->world;

    return world && m->worlds[world - 1].is_superseded;
}

bool cc_channel_is_superseded(const cc_monitor *m, const cc_channel *channel)
{
    if (channel->rules == CC_TORCH_RULES)
        return m->worlds[channel->world - 1].is_superseded;
    for (int rank = 0; rank < channel->size; rank++)
        if (channel->members[rank].process && cc_is_superseded(m, channel->members[rank].process))
            return true;
    return false;
}

static json_t *describe_generation(const cc_world *w, size_t number)
{
    cc_text text = {0};

    cc_text_add(&text, "Generation %zu had %d rank%s, and %llu call%s matched.", number, w->size,
                cc_plural((unsigned)w->size), (unsigned long long)w->matched, cc_plural(w->matched));
    if (w->failure)
        cc_text_add(&text, " It ended when %s.", w->failure);

    json_t *sentence = cc_json_text(text.bytes);
    cc_text_free(&text);
    return sentence;
}

json_t *cc_describe_generations(const cc_monitor *m, json_t *notes)
{
    json_t *generations = json_array();
    size_t restarts = 0;

    for (size_t i = 0; i < m->world_count; i++)
        restarts += m->worlds[i].is_superseded;
    if (restarts)
        json_array_append_new(notes,
                              cc_json_format("The job restarted %zu time%s.", restarts, cc_plural(restarts)));
    for (const cc_world *w = m->worlds; restarts && w < m->worlds + m->world_count; w++) {
        if (w->rules != CC_TORCH_RULES)
            continue;
        json_array_append_new(generations,
                              cc_generation_to_json(&(cc_generation){w->size, w->matched, w->failure}));
        json_array_append_new(notes, describe_generation(w, json_array_size(generations)));
    }
    return generations;
}
