/* Digests, captures and summaries: an input's go on the stream just before its call, and an output's just
 * after. */
#include "harness/watch/nccl/interceptor.h"

#include "oracles/inputs/inputs.h"
#include "support/clock.h"
#include "support/fatal.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

enum { INPUT, OUTPUT };

/* One side's summaries have their places before the device writes them, so that its thread allocates nothing.
 */
typedef struct {
    struct pending *call;
    cc_summary_job job;
    size_t offset; /* of the first among the call's bytes */
} summarised_side;

typedef struct pending {
    struct pending *next;
    cc_nccl_call call;
    cc_event_contents contents;
    summarised_side sides[2];
    _Atomic int holders, digests, missing_summaries;
} pending;

static const cc_device_functions *device_access;
static _Thread_local pending *noted;
static cc_mutex lock = CC_MUTEX_INITIALIZER;
static pending *in_progress;

static void load_module(void)
{
    char path[PATH_MAX];
    Dl_info about;

    if (!dladdr(&device_access, &about))
        return;
    snprintf(path, sizeof path, "%.*swatch-cuda.so", (int)(basename(about.dli_fname) - about.dli_fname),
             about.dli_fname);

    void *module = dlopen(path, RTLD_NOW);
    device_access = module ? dlsym(module, "cc_device_access") : NULL;
    if (!device_access)
        cc_event_buffer_unchecked(
            "what is in NCCL's buffers, as the CUDA runtime that collcheck was built with is missing");
}

static void check_memory(void)
{
    if (device_access->has_lacked_memory())
        cc_out_of_memory();
}

void cc_nccl_prepare_device(int device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    const cc_watch_settings *settings = cc_event_buffer_settings();

    if (settings->digests || settings->capture_call || settings->verifies)
        pthread_once(&once, load_module);
    if (!device_access)
        return;
    device_access->prepare(device, settings->verifies);
    check_memory();
}

static void send_summaries(void *context)
{
    pending *p = context;

    cc_summaries_send(p->call.summaries, !p->missing_summaries);
}

static void let_go(pending *p)
{
    if (--p->holders)
        return;
    if (p->digests == 2)
        cc_event_buffer_put(CC_EVENT_CONTENTS, &p->contents, sizeof p->contents, NULL, 0);
    if (p->call.summaries)
        cc_while_watching(send_summaries, p, NULL);
    cc_summaries_free(p->call.summaries);
    free(p);
}

/* The stream keeps the two in order. */
static void receive_digest(void *context, const void *bytes, size_t length)
{
    pending *p = context;

    memcpy(&p->contents.digests[p->digests], bytes, length);
    p->contents.times[p->digests++] = cc_clock_seconds(CLOCK_REALTIME);
    let_go(p);
}

static void receive_elements(void *context, const void *bytes, size_t length)
{
    cc_event_capture *capture = context;

    cc_event_buffer_put(CC_EVENT_CAPTURE, capture, sizeof *capture, bytes, length);
    if ((capture->done += length) == capture->bytes)
        free(capture);
}

static void receive_summaries(void *context, const void *bytes, size_t length)
{
    const summarised_side *side = context;
    const size_t each = side->job.plan.summary_bytes;
    char *to = side->call->call.summaries->bytes + side->offset;

    for (size_t done = 0; done < length; done += each, to += sizeof(cc_event_block) + each)
        memcpy(to, (const char *)bytes + done, each);
    side->call->missing_summaries--;
    let_go(side->call);
}

static void plan_summaries(pending *p, int side)
{
    cc_summaries *s = p->call.summaries;
    const cc_device_buffer *buffer = &p->call.buffers[side];
    const cc_collective_contract *contract = cc_contract_of(s->definition.head.collective);
    const int blocks = (side == INPUT ? contract->sends : contract->receives).per_peer ? s->call.ranks : 1;

    if (!buffer->count || s->is.is_unjudged)
        return;
    p->sides[side] = (summarised_side){.call = p, .offset = s->length + sizeof(cc_event_block)};
    for (int block = 0; block < blocks; block++)
        cc_summaries_add_block(s, side == OUTPUT, block, buffer->count / (size_t)blocks * buffer->type->size);
    p->sides[side].job =
        (cc_summary_job){s->block.plan, cc_plain_type_of(buffer->type), (uint32_t)blocks, s->call.reduces};
    p->missing_summaries += s->block.plan.summary_bytes > 0;
}

static void look_at(pending *p, int side)
{
    const cc_device_buffer *buffer = &p->call.buffers[side];

    if (p->sides[side].job.plan.summary_bytes) {
        p->holders++;
        if (!device_access->summarise(buffer, &p->sides[side].job, receive_summaries, &p->sides[side])) {
            p->holders--;
            cc_event_buffer_unchecked("the results of calls in CUDA graphs, or on very many streams at once");
        }
    }
    if (cc_event_buffer_settings()->digests && !p->call.is_message) {
        p->holders++;
        if (!device_access->digest(buffer, receive_digest, p)) {
            p->holders--;
            cc_event_buffer_unchecked("digests of calls in CUDA graphs, or far ahead of their stream");
        }
    }
    if (!p->call.is_message && cc_is_captured(&p->call.origin) && buffer->count) {
        cc_event_capture *capture = cc_alloc(1, sizeof *capture);

        *capture =
            (cc_event_capture){p->call.origin.rank, side == OUTPUT, (int64_t)cc_type_index(buffer->type),
                               buffer->count * buffer->type->size, 0};
        if (!device_access->copy(buffer, receive_elements, capture))
            free(capture);
    }
    check_memory();
}

void cc_contents_note(const cc_nccl_call *call)
{
    if (!device_access) {
        cc_summaries_free(call->summaries);
        return;
    }

    pending *p = cc_alloc(1, sizeof *p);
    *p = (pending){.next = noted,
                   .call = *call,
                   .contents = cc_contents_of(&call->origin, call->arguments),
                   .holders = 1};
    for (int side = INPUT; call->summaries && side <= OUTPUT; side++)
        plan_summaries(p, side);
    noted = p;
}

void cc_contents_launching(void)
{
    for (pending *p = noted; p; p = p->next)
        look_at(p, INPUT);
}

static void finish(pending *p, ncclResult_t result)
{
    if (result == ncclSuccess)
        look_at(p, OUTPUT);
    let_go(p);
}

void cc_contents_launched(ncclResult_t result)
{
    for (pending *p; (p = noted);) {
        noted = p->next;
        if (result != ncclInProgress) {
            finish(p, result);
            continue;
        }
        cc_lock(&lock);
        p->next = in_progress;
        in_progress = p;
        cc_unlock(&lock);
    }
}

void cc_contents_settled(ncclComm_t comm, ncclResult_t result)
{
    cc_lock(&lock);
    for (pending **link = &in_progress, *p; (p = *link);) {
        if (p->call.comm == comm) {
            *link = p->next;
            finish(p, result);
        } else {
            link = &p->next;
        }
    }
    cc_unlock(&lock);
}
