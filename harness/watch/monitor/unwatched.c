/* The processes that use MPI, NCCL or torch.distributed, and were not watched. Each takes the verdict away.
 */
#include "harness/watch/monitor/monitor.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <limits.h>
#include <unistd.h>

enum { MOST_NAMED = 8 };

static void add_unwatched(cc_monitor *m, const char *host, int pid, const char *program, const char *reason)
{
    cc_unwatched_list *list = &m->unwatched;

    list->at = cc_reserve(list->at, &list->capacity, list->count + 1, sizeof *list->at);
    list->at[list->count++] =
        (cc_unwatched_process){cc_copy_string(program), cc_copy_string(host), cc_copy_string(reason), pid};
}

void cc_add_unwatched(cc_monitor *m, const cc_event_unwatched *unwatched)
{
    if (unwatched->library) {
        m->candidates =
            cc_reserve(m->candidates, &m->candidate_capacity, m->candidate_count + 1, sizeof *m->candidates);
        m->candidates[m->candidate_count++] = *unwatched;
    } else {
        add_unwatched(m, unwatched->host, unwatched->pid, unwatched->program, unwatched->why);
    }
}

void cc_add_profiled_library(cc_monitor *m, const cc_process *p, const cc_event_profiled *profiled)
{
    m->profiled = cc_reserve(m->profiled, &m->profiled_capacity, m->profiled_count + 1, sizeof *m->profiled);
    m->profiled[m->profiled_count++] = (cc_profiled_library){p, *profiled};
}

/* In a container a process has another id than the one that we see. */
static bool has_pid(const cc_process *p, int pid)
{
    return p->hello.pid == pid || (p->local_pid && p->local_pid == pid);
}

/* A fork has the library at the same address. So a rank's data loader looks as if it had started NCCL, and so
 * does a parent that only makes the unique id. */
static bool was_profiled(const cc_monitor *m, uint64_t library, int pid, int parent)
{
    for (size_t i = 0; i < m->profiled_count; i++) {
        const cc_profiled_library *known = &m->profiled[i];

        if (known->is.library == library &&
            (has_pid(known->process, pid) || known->is.parent == pid || has_pid(known->process, parent)))
            return true;
    }
    return false;
}

static bool is_listed(const cc_monitor *m, const char *host, int pid)
{
    for (size_t i = 0; i < m->unwatched.count; i++)
        if (m->unwatched.at[i].pid == pid && strcmp(m->unwatched.at[i].host, host) == 0)
            return true;
    return false;
}

static bool any_came_during(const cc_monitor *m, double from, double until)
{
    for (size_t i = 0; i < m->process_count; i++)
        if (m->processes[i]->came_at >= from && m->processes[i]->came_at <= until)
            return true;
    return false;
}

/* `report` is the observer's, on one process of this host. */
static void settle_observed(cc_monitor *m, const char *host, const json_t *report)
{
    const int pid = (int)cc_json_get_integer(report, CC_KEY_PID),
              parent = (int)cc_json_get_integer(report, CC_KEY_PARENT);
    const uint64_t library = (uint64_t)cc_json_get_integer(report, CC_KEY_LIBRARY);
    const bool is_accounted_for = library ? was_profiled(m, library, pid, parent) || is_listed(m, host, pid)
                                          : json_object_get(report, CC_KEY_FROM) &&
                                                any_came_during(m, cc_json_get_number(report, CC_KEY_FROM),
                                                                cc_json_get_number(report, CC_KEY_UNTIL));

    if (!is_accounted_for)
        add_unwatched(m, host, pid, cc_json_get_text(report, CC_KEY_PROGRAM),
                      cc_json_get_text(report, CC_KEY_REASON));
}

void cc_settle_unwatched(cc_monitor *m, json_t *observed)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    if (!observed)
        cc_json_add_once(m->doubts,
                         json_string("the observer was lost, so processes may have gone unwatched"));
    for (size_t i = 0; i < m->candidate_count; i++) {
        const cc_event_unwatched *c = &m->candidates[i];

        if (!was_profiled(m, c->library, c->pid, 0) && !is_listed(m, c->host, c->pid))
            add_unwatched(m, c->host, c->pid, c->program, c->why);
    }
    for (size_t i = 0; i < json_array_size(observed); i++)
        settle_observed(m, host, json_array_get(observed, i));
    json_decref(observed);
}

static bool is_launcher(const char *program)
{
    static const char *const stems[] = {"mpirun", "mpiexec", "orterun", "prterun", "srun", "torchrun"};
    bool found = false;

    for (size_t i = 0; i < CC_COUNT_OF(stems); i++)
        found |= cc_starts_with(program, stems[i]);
    return found;
}

void cc_add_leftovers(cc_monitor *m, const json_t *processes)
{
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const char *program = cc_json_get_text(json_array_get(processes, i), CC_KEY_PROGRAM);

        if (is_launcher(program))
            cc_json_add_once(
                m->doubts, cc_json_format("the command left %s running, so its job was cut short", program));
        else
            cc_json_add_once(
                m->unchecked,
                cc_json_format("%s, which the command left running and collcheck ended", program));
    }
}

/* How many of the first `among` have its program and its reason. */
static size_t count_alike(const cc_unwatched_list *list, size_t among, const cc_unwatched_process *process)
{
    size_t count = 0;

    for (size_t i = 0; i < among; i++)
        count += strcmp(list->at[i].program, process->program) == 0 &&
                 strcmp(list->at[i].reason, process->reason) == 0;
    return count;
}

static json_t *describe_alike(const cc_unwatched_list *list, const cc_unwatched_process *first)
{
    const size_t others = count_alike(list, list->count, first) - 1;
    cc_text text = {0};

    cc_text_add(&text, "%s (process %d on %s", first->program, first->pid, first->host);
    if (others)
        cc_text_add(&text, ", and %zu more", others);
    cc_text_add(&text, ") was not watched: %s", first->reason);

    json_t *sentence = cc_json_text(text.bytes);
    cc_text_free(&text);
    return sentence;
}

/* NCCL has no world, so a missing process shows only in its communicators. */
static bool lacks_member(const cc_channel *channel)
{
    const bool was_in_use = !channel->abandoned || channel->ahead || channel->matched;

    for (int rank = 0; !channel->world && was_in_use && !cc_carries_messages(channel) && rank < channel->size;
         rank++)
        if (!channel->members[rank].process)
            return true;
    return false;
}

void cc_describe_unwatched(const cc_monitor *m, json_t *sentences)
{
    size_t named = 0;

    for (size_t i = 0; i < m->unwatched.count && named < MOST_NAMED; i++)
        if (!count_alike(&m->unwatched, i, &m->unwatched.at[i])) {
            cc_json_add_once(sentences, describe_alike(&m->unwatched, &m->unwatched.at[i]));
            named++;
        }
    for (size_t i = 0; i < m->world_count; i++)
        if (m->worlds[i].joined < m->worlds[i].size && !m->worlds[i].is_superseded)
            cc_json_add_once(
                sentences, cc_json_format("only %d of a job's %d ranks were watched%s", m->worlds[i].joined,
                                          m->worlds[i].size,
                                          named ? "" : "; for ranks on other hosts, give --control-address"));
    CC_EACH_CHANNEL (m, channel)
        if (!named && lacks_member(channel) && !cc_channel_is_superseded(m, channel))
            cc_json_add_once(sentences, cc_json_format("not every member of %s was watched", channel->name));
    if (m->unseen_children > 0)
        cc_json_add_once(sentences,
                         cc_json_format("%lld of the processes that the job spawned went unwatched",
                                        (long long)m->unseen_children));
}
