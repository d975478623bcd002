/* A callback can come from a constructor, an allocator or a signal handler. So its tables are static and take
 * no lock. Only the pages that are used cost memory. */
#include "harness/worker/instrumentation.h"

#include "harness/worker/observation.h"
#include "libraries/coverage/callbacks.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <limits.h>
#include <link.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_POINTS = 1 << 20, SLOTS = 2 * MOST_POINTS, MOST_MODULES = 512, MOST_LOGGED = 1 << 16 };

/* A comparison's context has the last four orderings, and above them the number of a switch's case. */
enum { ORDERING_BITS = 3, CONTEXT_BITS = 4 * ORDERING_BITS };

typedef struct {
    _Atomic bool is_ready;
    uintptr_t base;
    uint64_t key;
    char path[PATH_MAX];
} module;

/* An edge, or a comparison in one context. */
typedef struct {
    uintptr_t pc, before; /* the block before, or the context */
    const module *in;     /* NULL if it lies in none */
    uint64_t context;
    _Atomic uint8_t seen; /* a bit for each ordering */
    uint8_t sent;
    bool is_comparison, has_constant;

    /* In a traced case. Threads that race here only spoil a hint. */
    uint32_t executions, closest;
    double distance;
} point;

typedef struct {
    point *at;
    double left, right;
    uint8_t ordering, turn;
} operands;

static _Atomic uint32_t slots[SLOTS]; /* 0, or 1 more than an index into the points */
static point points[MOST_POINTS];
static module modules[MOST_MODULES];
static operands logged[MOST_LOGGED];
static _Atomic uint32_t point_count, module_count, logged_count;
static _Atomic bool has_news, is_tracing;

static _Thread_local struct {
    const point *block;
    uint32_t orderings;
} last;

/* The index of an item that is now the caller's; `most` if there is none left. */
static uint32_t claim(_Atomic uint32_t *count, uint32_t most)
{
    return *count < most ? (uint32_t)cc_min_size((*count)++, most) : most;
}

static const module *module_named(const char *path, uintptr_t base)
{
    for (size_t i = 0; i < cc_min_size(module_count, MOST_MODULES); i++)
        if (modules[i].is_ready && modules[i].base == base && strcmp(modules[i].path, path) == 0)
            return &modules[i];

    const uint32_t index = strlen(path) < PATH_MAX ? claim(&module_count, MOST_MODULES) : MOST_MODULES;
    if (index == MOST_MODULES)
        return NULL;
    memcpy(modules[index].path, path, strlen(path) + 1);
    modules[index].base = base;
    modules[index].key = cc_key_of(basename(path));
    modules[index].is_ready = true;
    return &modules[index];
}

static int find_module(struct dl_phdr_info *info, size_t size, void *context)
{
    point *p = context;

    (void)size;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        if (part->p_type == PT_LOAD && p->pc - info->dlpi_addr - part->p_vaddr < part->p_memsz) {
            p->in = module_named(info->dlpi_name, info->dlpi_addr);
            return 1;
        }
    }
    return 0;
}

/* Its module is looked up at once, since it may be unloaded before the case ends. */
static uint32_t new_point(uintptr_t pc, uintptr_t before, bool is_comparison)
{
    const uint32_t index = claim(&point_count, MOST_POINTS);
    const point *from = last.block;

    if (index == MOST_POINTS)
        return 0;

    point *p = &points[index];
    p->pc = pc;
    p->before = before;
    p->is_comparison = is_comparison;
    p->context = is_comparison      ? before
                 : from && from->in ? cc_mix(from->in->key, from->pc - from->in->base)
                                    : 0;
    dl_iterate_phdr(find_module, p);
    return index + 1;
}

/* NULL once the table is full. */
static inline point *point_at(uintptr_t pc, uintptr_t before, bool is_comparison)
{
    for (uint64_t slot = (pc + before * CC_WORD_STEP) * CC_MIX_STEP >> 40;; slot++) {
        uint32_t number = atomic_load_explicit(&slots[slot % SLOTS], memory_order_acquire);

        if (!number) {
            const uint32_t made = new_point(pc, before, is_comparison);

            if (!made)
                return NULL;
            if (atomic_compare_exchange_strong(&slots[slot % SLOTS], &number, made))
                number = made;
        }
        if (points[number - 1].pc == pc && points[number - 1].before == before)
            return &points[number - 1];
    }
}

static inline void see(point *p, cc_ordering ordering)
{
    if (p && !(atomic_load_explicit(&p->seen, memory_order_relaxed) & 1 << ordering)) {
        p->seen |= 1 << ordering;
        has_news = true;
    }
}

static void log_operands(point *p, double left, double right, cc_ordering ordering)
{
    const uint32_t turn = (uint32_t)cc_min_size(p->executions, CC_TRACED_TURNS);
    const bool is_further = p->executions++ > CC_TRACED_TURNS;

    if (is_further && !(fabs(left - right) < p->distance))
        return;
    p->distance = fabs(left - right);
    if (!is_further)
        p->closest = claim(&logged_count, MOST_LOGGED);
    if (p->closest < MOST_LOGGED)
        logged[p->closest] = (operands){p, left, right, ordering, (uint8_t)turn};
    else if (!turn)
        p->executions = 0; /* only what is in the log is reset later */
}

static inline void note(uintptr_t pc, uintptr_t context, double left, double right, cc_ordering ordering,
                        bool has_constant)
{
    point *p = point_at(pc, context, true);

    see(p, ordering);
    if (p && atomic_load_explicit(&is_tracing, memory_order_relaxed)) {
        p->has_constant = has_constant;
        log_operands(p, left, right, ordering);
    }
}

static inline cc_ordering ordering_of(int64_t left, int64_t right)
{
    if ((left < 0) != (right < 0))
        return left < 0 ? CC_LESS_BY_SIGN : CC_GREATER_BY_SIGN;
    return left < right ? CC_LESS : left == right ? CC_EQUAL : CC_GREATER;
}

static inline void compare(void *pc, double left, double right, cc_ordering ordering, bool has_constant)
{
    note((uintptr_t)pc, last.orderings, left, right, ordering, has_constant);
    last.orderings = (last.orderings << ORDERING_BITS | (ordering + 1)) & ((1 << CONTEXT_BITS) - 1);
}

static inline void compare_integers(void *pc, int64_t left, int64_t right, bool has_constant)
{
    compare(pc, (double)left, (double)right, ordering_of(left, right), has_constant);
}

static inline void compare_floats(void *pc, double left, double right)
{
    compare(pc, left, right, left < right ? CC_LESS : left == right ? CC_EQUAL : CC_GREATER, false);
}

void __sanitizer_cov_trace_pc(void)
{
    point *p = point_at((uintptr_t)__builtin_return_address(0), last.block ? last.block->pc : 0, false);

    see(p, CC_LESS);
    last.block = p;
    last.orderings = 0;
}

void __sanitizer_cov_trace_cmp1(uint8_t left, uint8_t right)
{
    compare_integers(__builtin_return_address(0), left, right, false);
}

void __sanitizer_cov_trace_cmp2(uint16_t left, uint16_t right)
{
    compare_integers(__builtin_return_address(0), left, right, false);
}

void __sanitizer_cov_trace_cmp4(uint32_t left, uint32_t right)
{
    compare_integers(__builtin_return_address(0), (int32_t)left, (int32_t)right, false);
}

void __sanitizer_cov_trace_cmp8(uint64_t left, uint64_t right)
{
    compare_integers(__builtin_return_address(0), (int64_t)left, (int64_t)right, false);
}

void __sanitizer_cov_trace_const_cmp1(uint8_t constant, uint8_t value)
{
    compare_integers(__builtin_return_address(0), constant, value, true);
}

void __sanitizer_cov_trace_const_cmp2(uint16_t constant, uint16_t value)
{
    compare_integers(__builtin_return_address(0), constant, value, true);
}

void __sanitizer_cov_trace_const_cmp4(uint32_t constant, uint32_t value)
{
    compare_integers(__builtin_return_address(0), (int32_t)constant, (int32_t)value, true);
}

void __sanitizer_cov_trace_const_cmp8(uint64_t constant, uint64_t value)
{
    compare_integers(__builtin_return_address(0), (int64_t)constant, (int64_t)value, true);
}

void __sanitizer_cov_trace_cmpf(float left, float right)
{
    compare_floats(__builtin_return_address(0), left, right);
}

void __sanitizer_cov_trace_cmpd(double left, double right)
{
    compare_floats(__builtin_return_address(0), left, right);
}

void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases)
{
    for (uint64_t i = 0; i < cases[0]; i++) {
        const int64_t label = cases[1] == 32 ? (int32_t)cases[2 + i] : (int64_t)cases[2 + i],
                      actual = cases[1] == 32 ? (int32_t)value : (int64_t)value;

        note((uintptr_t)__builtin_return_address(0), i << CONTEXT_BITS | last.orderings, (double)label,
             (double)actual, ordering_of(label, actual), true);
    }
}

/* Sending */

static void add_observation(cc_text *by_module, const point *p, cc_code_observation observation)
{
    if (!p->in)
        return;
    observation.address = p->pc - p->in->base;
    observation.context = p->context;
    cc_text_append(&by_module[p->in - modules], &observation, sizeof observation);
}

static void add_news(cc_text *by_module)
{
    for (point *p = points, *end = points + cc_min_size(point_count, MOST_POINTS); p < end; p++) {
        const uint8_t news = p->seen & ~p->sent;

        for (uint8_t ordering = 0; news >> ordering; ordering++)
            if (news & 1 << ordering)
                add_observation(
                    by_module, p,
                    (cc_code_observation){.kind = p->is_comparison ? CC_NEW_ORDERING : CC_NEW_EDGE,
                                          .ordering = ordering});
        p->sent |= news;
    }
}

static void add_operands(cc_text *by_module)
{
    operands *end = logged + cc_min_size(atomic_exchange(&logged_count, 0), MOST_LOGGED);

    for (const operands *o = logged; o < end; o++)
        if (o->at)
            add_observation(by_module, o->at,
                            (cc_code_observation){.left = o->left,
                                                  .right = o->right,
                                                  .executions = o->at->executions,
                                                  .kind = CC_OPERANDS,
                                                  .ordering = o->ordering,
                                                  .turn = o->turn,
                                                  .has_constant = o->at->has_constant});
    for (const operands *o = logged; o < end; o++)
        if (o->at)
            o->at->executions = 0;
}

static void send_module(cc_worker_connection *supervisor, const module *m, const cc_text *observations,
                        bool is_of_case)
{
    char *real = realpath(m->path, NULL),
         *head =
             cc_format("%c%s", is_of_case ? CC_MARK_OF_CASE : CC_MARK_BETWEEN_CASES, real ? real : m->path);

    cc_worker_send(supervisor, CC_MESSAGE_OBSERVATIONS, head, strlen(head) + 1, observations->bytes,
                   observations->length);
    free(head);
    free(real);
}

static void send_observations(cc_worker_connection *supervisor, bool is_of_case)
{
    if (!has_news && !logged_count)
        return;

    cc_text *by_module = cc_alloc(MOST_MODULES, sizeof *by_module);
    if (atomic_exchange(&has_news, false))
        add_news(by_module);
    add_operands(by_module);
    for (size_t i = 0; i < MOST_MODULES; i++) {
        if (by_module[i].length)
            send_module(supervisor, &modules[i], &by_module[i], is_of_case);
        cc_text_free(&by_module[i]);
    }
    free(by_module);
}

void cc_instrumentation_flush(cc_worker_connection *supervisor)
{
    send_observations(supervisor, false);
}

void cc_instrumentation_begin_case(cc_worker_connection *supervisor, cc_case_flags flags)
{
    cc_instrumentation_flush(supervisor);
    for (size_t i = 0; flags.forgets && i < cc_min_size(point_count, MOST_POINTS); i++)
        points[i].seen = points[i].sent = 0;
    last.block = NULL;
    is_tracing = flags.traces;
}

void cc_instrumentation_end_case(cc_worker_connection *supervisor)
{
    is_tracing = false;
    send_observations(supervisor, true);
}
