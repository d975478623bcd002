#include "scenarios/call/rank.h"

#include "oracles/model/hash.h"
#include "scenarios/cases/rank_placement.h"
#include "support/clock.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

static bool same_algorithm(const cc_forced_algorithm *a, const cc_forced_algorithm *b)
{
    return strcmp(a->name, b->name) == 0 && (!a->name[0] || (a->collective == b->collective &&
                                                             a->form == b->form && a->segment == b->segment));
}

cc_status cc_rank_open_comm(cc_rank *rank, cc_comm *comm, const int *members, int size, cc_error *err)
{
    comm->members = memcpy(cc_alloc((size_t)size, sizeof *members), members, (size_t)size * sizeof *members);
    comm->size = size;
    for (int i = 0; i < size; i++)
        comm->rank = members[i] == rank->backend->process ? i : comm->rank;
    return rank->backend->comm->open(rank->backend, comm, err);
}

cc_status cc_rank_open_comm_of_kind(cc_rank *rank, cc_comm *comm, cc_comm_kind kind, cc_error *err)
{
    const cc_backend *backend = rank->backend;
    int *members = cc_alloc((size_t)backend->processes, sizeof *members);
    cc_status status = cc_rank_open_comm(
        rank, comm, members, cc_comm_members(kind, backend->processes, backend->process, members), err);

    free(members);
    return status;
}

void cc_rank_close_comm(cc_rank *rank, cc_comm *comm)
{
    if (comm->handle)
        rank->backend->comm->close(rank->backend, comm);
    free(comm->members);
    *comm = (cc_comm){0};
}

cc_status cc_rank_comm(cc_rank *rank, const cc_case *c, const cc_comm **comm, cc_error *err)
{
    cc_forced_algorithm forced = {"", c->pattern.collective, c->pattern.form, c->segment};
    const cc_device_ops *device = rank->backend->device;
    const cc_comm_structure structure = {cc_first_group(c), cc_is_neighbourhood(c->pattern.collective),
                                         c->comm == CC_SESSION, c->pattern.topology};
    cc_comm *kept =
        &rank->comms[c->comm + (structure.has_topology ? CC_COMM_KIND_COUNT * (1 + structure.topology) : 0)];
    int *members = cc_alloc((size_t)rank->backend->processes, sizeof *members);
    const int size = cc_comm_members(c->comm, rank->backend->processes, rank->backend->process, members);
    cc_status status = CC_OK;

    cc_order_members(rank->spread, c, members);
    memcpy(forced.name, c->algorithm, sizeof forced.name);
    *comm = kept;
    if (!kept->handle || !same_algorithm(&kept->forced, &forced) ||
        kept->blocking != c->usage.blocking_comm ||
        memcmp(kept->members, members, (size_t)size * sizeof *members) != 0 ||
        (device && device->comm_is_spent(kept))) {
        cc_rank_close_comm(rank, kept);
        *kept = (cc_comm){
            .id = c->comm, .structure = structure, .forced = forced, .blocking = c->usage.blocking_comm};
        status = cc_rank_open_comm(rank, kept, members, size, err);
    }
    free(members);
    return status;
}

bool cc_rank_any(cc_rank *rank, const cc_comm *comm, bool mine)
{
    bool *all = cc_alloc((size_t)comm->size, sizeof *all), any = false;

    cc_rank_exchange(rank, comm, &mine, sizeof mine, all);
    for (int i = 0; i < comm->size; i++)
        any |= all[i];
    free(all);
    return any;
}

/* Each of a contributor's elements is its first. */
static void expand_first(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    cc_inputs drawn = *inputs;

    (void)first;
    drawn.source = NULL;
    cc_inputs_fill(&drawn, contributor, 0, cc_min_size(count, 1), out);
    cc_repeat_first_element(inputs->type, out, count);
}

cc_inputs cc_rank_inputs(const cc_rank *rank, const cc_case *c, int contributors, uint64_t data_set)
{
    return (cc_inputs){.type = c->pattern.type,
                       .op = c->pattern.op,
                       .family = c->family,
                       .contributors = contributors,
                       .seed = rank->settings.seed,
                       .data_set = data_set,
                       .kernels = cc_kernels_best(),
                       .source = c->family == CC_USER_DATA      ? cc_user_data_source
                                 : c->idiom == CC_EXPANDED_VIEW ? expand_first
                                                                : NULL,
                       .source_data = &rank->data};
}

cc_loss cc_rank_loss(const cc_rank *rank, const cc_inputs *inputs, uint64_t elements)
{
    const cc_settings *settings = &rank->settings;
    const bool is_quantised = settings->wire_error > 0 && inputs->op && inputs->type->group == CC_FLOAT;

    return (cc_loss){cc_wire_format(settings),
                     is_quantised ? settings->wire_error * cc_sum_of_largest(inputs, elements) : 0};
}

void cc_rank_note_digest(cc_rank *rank, int place, uint64_t digest)
{
    rank->measured.digest += cc_mix(digest, (uint64_t)place);
}

static void close_buffer(cc_rank *rank, cc_buffer *buffer)
{
    if (buffer->host)
        rank->backend->memory->close(rank->backend, buffer);
    *buffer = (cc_buffer){0};
}

cc_status cc_rank_borrow(cc_rank *rank, cc_buffer_id id, size_t bytes, cc_buffer *buffer, cc_error *err)
{
    *buffer = rank->spares[id];
    rank->spares[id] = (cc_buffer){0};
    if (buffer->bytes >= bytes)
        return CC_OK;
    close_buffer(rank, buffer);
    return rank->backend->memory->open(rank->backend, buffer, bytes, err);
}

void cc_rank_hand_back(cc_rank *rank, cc_buffer_id id, cc_buffer *buffer)
{
    /* Beyond this, a spare of one side could crowd out the next case's buffer of the other. */
    enum { LARGEST_SPARE = 64 << 20 };

    if (buffer->registered) {
        close_buffer(rank, buffer);
        return;
    }
    close_buffer(rank, &rank->spares[id]);
    if (buffer->bytes > LARGEST_SPARE)
        close_buffer(rank, buffer);
    rank->spares[id] = *buffer;
    *buffer = (cc_buffer){0};
}

void cc_rank_note_executor(cc_rank *rank, const char *executor)
{
    rank->measured.has_executor = true;
    cc_fact_text(rank->facts, CC_KEY_EXECUTOR, executor);
}

void cc_rank_idle(cc_rank *rank, double seconds)
{
    const double end = cc_now() + seconds;

    do {
        cc_backend_progress(rank->backend);
        cc_sleep(seconds < 2e-4 ? seconds : 2e-4);
    } while (cc_now() < end);
}

void cc_rank_close(cc_rank *rank)
{
    for (size_t i = 0; i < CC_COUNT_OF(rank->comms); i++)
        cc_rank_close_comm(rank, &rank->comms[i]);
    for (size_t i = 0; i < CC_COUNT_OF(rank->spares); i++)
        close_buffer(rank, &rank->spares[i]);
    free(rank->spread.at);
}
