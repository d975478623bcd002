/* A task's messages. `collcheck apply` uses these without the rest of an adapter. */
#include "harness/backends/adapters/adapter.h"

/* So many calls can be under way on a communicator before their tags repeat. */
enum { SERIALS = 1024 };

cc_status cc_task_send(cc_task *task, cc_transfer *transfers, int count, cc_traffic **traffic, cc_error *err)
{
    cc_backend *backend = task->adapter->below;

    for (int i = 0; i < count; i++) {
        transfers[i].tag += (int)(task->serial % SERIALS) * CC_ADAPTER_CHANNELS;
        task->messages += transfers[i].sends;
        task->message_bytes += transfers[i].sends ? transfers[i].bytes : 0;
    }
    return backend->p2p->start(backend, &task->on->comm, transfers, count, traffic, err);
}

cc_status cc_task_test(const cc_task *task, cc_traffic **traffic, cc_error *err)
{
    cc_backend *backend = task->adapter->below;
    bool complete = true;
    const cc_status status = *traffic ? backend->p2p->test(backend, *traffic, &complete, err) : CC_OK;

    if (complete || status != CC_OK)
        *traffic = NULL;
    return status;
}

size_t cc_block_elements(const cc_call *call)
{
    const cc_side *side = call->send.block_count ? &call->send : &call->receive;

    return side->block_count ? side->blocks[0].count * (size_t)side->blocks[0].datatype->elements : 0;
}
