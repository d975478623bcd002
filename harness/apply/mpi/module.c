/* Chooses the plan for each call. The choice rests only on what all ranks share. */
#include "harness/apply/mpi/module.h"

#include "harness/apply/entry.h"
#include "support/memory.h"
#include "synth/routing/cut.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEPT_SCHEDULES = 16 };

/* A library has only so many communicators, and most are to be the program's. */
enum { MOST_PRIVATE_COMMS = 64 };

typedef struct {
    const cc_applied *applied;
    uint64_t elements, used_at;
    size_t element_bytes;
    cc_schedule own; /* unless it is the file's */
    cc_graph graph;  /* has no schedule if the plan is too large */
    int most_count;  /* of any step */
} kept_schedule;

/* Only one thread makes collectives on a communicator at a time. */
typedef struct {
    /* For our messages, so that none meets a receive of the program's; or MPI_COMM_NULL. */
    MPI_Comm private_comm;
    uint64_t calls;
    kept_schedule kept[KEPT_SCHEDULES];
    bool suits_any, suits[]; /* by plan */
} comm_state;

/* Why a call went to the library. */
typedef enum {
    NO_PLAN,
    NOT_BLOCKING,
    OTHER_MEMBERS,
    OTHER_ARGUMENTS,
    OTHER_ROOT_OR_SIZE,
    REASON_COUNT
} reason;

static const char *const reasons[] = {
    [NO_PLAN] = "no plan is for that collective",
    [NOT_BLOCKING] = "plans do only blocking calls",
    [OTHER_MEMBERS] = "the communicator does not have a plan's ranks in their order, or too many use plans",
    [OTHER_ARGUMENTS] = "the call is empty or too large, or plans cannot take its op, type or counts",
    [OTHER_ROOT_OR_SIZE] = "no plan takes that root or size"};

static cc_applied_plans plans;
static int key = MPI_KEYVAL_INVALID;
static _Atomic uint64_t by_plans, by_library[CC_COLLECTIVE_COUNT][REASON_COUNT];
static _Atomic int private_comm_count;

static void forget(kept_schedule *kept)
{
    cc_graph_free(&kept->graph);
    cc_schedule_free(&kept->own);
}

static int free_state(MPI_Comm comm, int own_key, void *attribute, void *unused)
{
    comm_state *state = attribute;

    (void)comm, (void)own_key, (void)unused;
    private_comm_count -= state->private_comm != MPI_COMM_NULL;
    if (state->private_comm != MPI_COMM_NULL)
        PMPI_Comm_free(&state->private_comm);
    for (size_t i = 0; i < KEPT_SCHEDULES; i++)
        forget(&state->kept[i]);
    free(state);
    return MPI_SUCCESS;
}

/* A job that has only a plan's members numbers them from 0. */
static bool has_members(const cc_applied *applied, const int *in_job, int size)
{
    int job_size = 0;

    PMPI_Comm_size(MPI_COMM_WORLD, &job_size);
    for (int rank = 0; applied->ranks == size && rank < size; rank++)
        if (in_job[rank] == MPI_UNDEFINED ||
            (applied->members &&
             in_job[rank] !=
                 (job_size == size && applied->plan->t.rank_count > size ? rank : applied->members[rank])))
            return false;
    return applied->ranks == size;
}

static void find_suited(MPI_Comm comm, comm_state *state)
{
    MPI_Group own, job;
    int size = 0;

    PMPI_Comm_size(comm, &size);

    int *ranks = cc_alloc(2 * (size_t)size, sizeof *ranks), *in_job = ranks + size;
    for (int rank = 0; rank < size; rank++)
        ranks[rank] = rank;
    PMPI_Comm_group(comm, &own);
    PMPI_Comm_group(MPI_COMM_WORLD, &job);
    PMPI_Group_translate_ranks(own, size, ranks, job, in_job);
    for (size_t i = 0; i < plans.count; i++)
        state->suits_any |= state->suits[i] = has_members(&plans.at[i], in_job, size);
    PMPI_Group_free(&own);
    PMPI_Group_free(&job);
    free(ranks);
}

/* NULL if no plan suits it. */
static comm_state *state_of(MPI_Comm comm)
{
    comm_state *state = NULL;
    int found = 0, joins_two_groups = 0;

    if (key == MPI_KEYVAL_INVALID || !comm || comm == MPI_COMM_NULL ||
        PMPI_Comm_get_attr(comm, key, &state, &found) != MPI_SUCCESS)
        return NULL;
    if (!found) {
        state = cc_alloc(1, sizeof *state + plans.count * sizeof *state->suits);
        state->private_comm = MPI_COMM_NULL;
        PMPI_Comm_test_inter(comm, &joins_two_groups);
        if (!joins_two_groups)
            find_suited(comm, state);
        PMPI_Comm_set_attr(comm, key, state);
    }
    return state->suits_any ? state : NULL;
}

/* The one that was made for the nearest size; or NULL. */
static const cc_applied *choose(const comm_state *state, const cc_program_call *call)
{
    const uint64_t bytes =
        call->elements * call->type->size * (cc_has_shares(call->collective) ? (uint64_t)call->size : 1);
    const cc_applied *best = NULL;
    double least = INFINITY;

    for (const cc_applied *a = plans.at; a < plans.at + plans.count; a++) {
        const double distance = cc_distance_from_size(a, (double)bytes);

        if (state->suits[a - plans.at] && a->collective == call->collective &&
            (!cc_is_rooted(a->collective) || a->root == call->root) && distance < least) {
            least = distance;
            best = a;
        }
    }
    return best;
}

static void make_schedule(kept_schedule *kept)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const cc_applied *applied = kept->applied;
    cc_findings none = {.s = applied->plan ? &kept->own : &applied->schedule};

    pthread_mutex_lock(&lock);

    const bool fits = !applied->plan || cc_cut_plan(applied->plan, applied->part, kept->elements,
                                                    kept->element_bytes, &kept->own);
    pthread_mutex_unlock(&lock);
    if (fits)
        cc_graph_make(&kept->graph, none.s, &none);
    for (uint32_t i = 0; fits && i < none.s->step_count; i++)
        kept->most_count =
            none.s->steps[i].count > kept->most_count ? none.s->steps[i].count : kept->most_count;
    cc_findings_free(&none);
}

static const kept_schedule *schedule_for(comm_state *state, const cc_applied *applied,
                                         const cc_program_call *call)
{
    const uint64_t elements = applied->plan ? call->elements : 0;
    kept_schedule *oldest = state->kept;

    for (kept_schedule *k = state->kept; k < state->kept + KEPT_SCHEDULES; k++) {
        if (k->applied == applied && k->elements == elements && k->element_bytes == call->type->size) {
            k->used_at = ++state->calls;
            return k;
        }
        oldest = k->used_at < oldest->used_at ? k : oldest;
    }
    forget(oldest);
    *oldest = (kept_schedule){applied, elements, ++state->calls, call->type->size, {0}, {0}, 0};
    make_schedule(oldest);
    return oldest;
}

/* Collective. A duplicate would run the program's attribute callbacks. */
static bool has_private_comm(comm_state *state, cc_program_call *call)
{
    int has_room = private_comm_count < MOST_PRIVATE_COMMS;
    MPI_Group group;

    if (state->private_comm == MPI_COMM_NULL) {
        PMPI_Allreduce(MPI_IN_PLACE, &has_room, 1, MPI_INT, MPI_LAND, call->comm);
        PMPI_Comm_group(call->comm, &group);
        state->suits_any =
            has_room && PMPI_Comm_create(call->comm, group, &state->private_comm) == MPI_SUCCESS;
        PMPI_Group_free(&group);
        if (!state->suits_any)
            return false;
        PMPI_Comm_set_errhandler(state->private_comm, MPI_ERRORS_RETURN);
        private_comm_count++;
    }
    call->private_comm = state->private_comm;
    return true;
}

/* Collective. A rank that relays a block must know its size. False if no plan can move these blocks. */
static bool share_counts(comm_state *state, cc_program_call *call)
{
    const size_t size = (size_t)call->size;
    uint64_t largest = 0;

    call->elements = 1;
    if (!choose(state, call) || !has_private_comm(state, call))
        return false;
    call->matrix = cc_alloc(size * size, sizeof *call->matrix);
    for (int to = 0; to < call->size; to++)
        call->matrix[(size_t)call->rank * size + (size_t)to] = cc_bytes_of_block(call, &call->input, to);
    PMPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, call->matrix, call->size, MPI_UINT64_T,
                   call->private_comm);
    for (size_t rank = 0; rank < size; rank++) {
        uint64_t sent = 0, received = 0;

        for (size_t peer = 0; peer < size; peer++) {
            if (call->matrix[rank * size + peer] > CC_MOST_BLOCK_BYTES)
                return false;
            sent += call->matrix[rank * size + peer];
            received += call->matrix[peer * size + rank];
        }
        largest = cc_max_size(largest, cc_max_size(sent, received));
    }
    /* The counts may change in every call, and calls of about one size are to share a schedule. */
    call->elements = (uint64_t)exp2(round(log2(fmax(1, (double)largest / (double)size))));
    return largest;
}

/* NULL if the library is to make the call. A step of several blocks may be too large for one message. */
static const cc_graph *graph_for(comm_state *state, cc_program_call *call)
{
    const cc_applied *applied =
        call->collective != CC_ALLTOALLV || share_counts(state, call) ? choose(state, call) : NULL;
    const kept_schedule *kept = applied ? schedule_for(state, applied, call) : NULL;

    if (!kept || !kept->graph.s)
        return NULL;

    const uint64_t chunks = (uint64_t)cc_block_chunks(kept->graph.s),
                   chunk_bytes = (call->elements + chunks - 1) / chunks * call->type->size;
    return (call->matrix || (uint64_t)kept->most_count * chunk_bytes <= INT_MAX) &&
                   has_private_comm(state, call)
               ? &kept->graph
               : NULL;
}

static reason why_no_plan(cc_collective collective, bool is_blocking, const comm_state *state,
                          bool is_readable)
{
    bool has_plan = false, suits = false;

    for (size_t i = 0; i < plans.count; i++) {
        const bool is_for_it = plans.at[i].collective == cc_scheduled_as(collective);

        has_plan |= is_for_it;
        suits |= is_for_it && state && state->suits_any && state->suits[i];
    }
    return !has_plan      ? NO_PLAN
           : !is_blocking ? NOT_BLOCKING
           : !suits       ? OTHER_MEMBERS
           : !is_readable ? OTHER_ARGUMENTS
                          : OTHER_ROOT_OR_SIZE;
}

static bool call_by_plan(cc_collective collective, void *const *arguments, bool is_large, int *result)
{
    comm_state *state = arguments ? state_of(cc_comm_of_call(collective, arguments)) : NULL;
    cc_program_call call = {0};
    const bool is_readable = state && cc_read_program_call(collective, arguments, is_large, &call);
    const cc_graph *graph = is_readable ? graph_for(state, &call) : NULL;

    ++*(graph ? &by_plans : &by_library[collective][why_no_plan(collective, arguments, state, is_readable)]);
    if (graph && (*result = cc_execute(&call, graph)) != MPI_SUCCESS)
        PMPI_Comm_call_errhandler(call.comm, *result);
    free(call.matrix);
    return graph;
}

static cc_status load_plans(cc_error *err)
{
    const char *value = getenv(CC_PLANS_VARIABLE);
    char *words = cc_copy_string(value ? value : ""), *rest = words;
    cc_status status = *words ? CC_OK : cc_fail(err, CC_ERR_INPUT, CC_PLANS_VARIABLE " names no plan");

    for (const char *word; status == CC_OK && (word = strsep(&rest, "\n"));)
        status = *word ? cc_add_applied_plan(&plans, word, err) : CC_OK;
    free(words);
    return status;
}

/* Ranks with different plans would hang, or mix up their data. */
static cc_status compare_plans(cc_error *err)
{
    const uint64_t own[] = {plans.digest, ~plans.digest};
    uint64_t all[2] = {0};

    PMPI_Allreduce(own, all, 2, MPI_UINT64_T, MPI_BAND, MPI_COMM_WORLD);
    return all[0] == ~all[1] ? CC_OK : cc_fail(err, CC_ERR_INPUT, "the ranks were given different plans");
}

static void start(void)
{
    cc_error err;

    if (load_plans(&err) != CC_OK || compare_plans(&err) != CC_OK) {
        fprintf(stderr, "collcheck apply: %s\n", err.message);
        PMPI_Abort(MPI_COMM_WORLD, 2);
    }
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_state, &key, NULL);
}

/* Rank 0 does. So does each plan's lowest member, if any of its calls went to a plan. */
static bool prints_summary(int rank)
{
    bool is_first = !rank;

    for (const cc_applied *a = plans.at; by_plans && a < plans.at + plans.count; a++) {
        int lowest = a->members ? a->members[0] : 0;

        for (int i = 0; a->members && i < a->ranks; i++)
            lowest = a->members[i] < lowest ? a->members[i] : lowest;
        is_first |= lowest == rank;
    }
    return is_first;
}

static void print_summary(int rank)
{
    unsigned long long all = 0;

    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++) {
        for (reason why = 0; why < REASON_COUNT; why++) {
            const unsigned long long count = by_library[collective][why];

            all += count;
            if (count)
                fprintf(stderr, "collcheck apply: the library made %llu call%s of %s: %s\n", count,
                        cc_plural(count), cc_contract_of(collective)->label.name, reasons[why]);
        }
    }
    fprintf(
        stderr,
        "collcheck apply: on rank %d, %llu collective call%s went to the plans, and %llu to the library\n",
        rank, (unsigned long long)by_plans, cc_plural(by_plans), all);
}

/* Later calls, as from the program's attribute callbacks, go to the library. */
static void end(void)
{
    void *state;
    int rank = 0, found = 0;

    if (key == MPI_KEYVAL_INVALID)
        return;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (prints_summary(rank))
        print_summary(rank);
    PMPI_Comm_get_attr(MPI_COMM_WORLD, key, &state, &found);
    if (found)
        PMPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    PMPI_Comm_free_keyval(&key);
}

__attribute__((visibility("default"))) const cc_apply_functions cc_apply_module = {start, end, call_by_plan};
