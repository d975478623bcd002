/* An NCCL program for 3 ranks, as a module: `run(fault)` takes its rank from $RANK. Rank 2 commits the fault.
 */
#include <nccl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 3, COUNT = 8 };

static const char *fault;
static int rank;

static bool commits(const char *name)
{
    return rank == 2 && strcmp(fault, name) == 0;
}

static void settle(ncclComm_t comm)
{
    for (ncclResult_t state = ncclInProgress; state == ncclInProgress;)
        ncclCommGetAsyncError(comm, &state);
}

static void exchange(ncclComm_t comm, const float *in, float *out, cudaStream_t stream)
{
    ncclGroupStart();
    ncclSend(in, COUNT, commits("message") ? ncclInt32 : ncclFloat, (rank + 1) % RANKS, comm, stream);
    ncclRecv(out, COUNT, ncclFloat, (rank + RANKS - 1) % RANKS, comm, stream);
    ncclGroupEnd();
    settle(comm);
}

int run(const char *chosen);

int run(const char *chosen)
{
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    ncclUniqueId id = {"1.0"};
    ncclComm_t comms[2];
    cudaStream_t stream;
    float host[COUNT] = {0}, *in, *out;

    fault = chosen;
    rank = (int)strtol(getenv("RANK"), NULL, 10);
    host[0] = (float)rank + (commits("input") ? 0.5F : 0);
    config.blocking = strcmp(fault, "blocking") == 0;
    cudaSetDevice(rank);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc((void **)&in, sizeof host);
    cudaMalloc((void **)&out, sizeof host);
    cudaMemcpyAsync(in, host, sizeof host, cudaMemcpyHostToDevice, stream);
    if (strcmp(fault, "grouped") == 0) {
        ncclGroupStart();
        ncclCommInitRank(&comms[0], RANKS, id, rank);
        ncclGroupEnd();
    } else {
        ncclCommInitRankConfig(&comms[0], RANKS, id, rank, &config);
    }
    settle(comms[0]);
    ncclCommSplit(comms[0], 0, rank, &comms[1], &config);
    settle(comms[0]);
    settle(comms[1]);

    ncclAllReduce(in, out, commits("count") ? COUNT / 2 : COUNT, ncclFloat, commits("op") ? ncclMax : ncclSum,
                  comms[0], stream);
    settle(comms[0]);
    cudaMemcpyAsync(host, out, sizeof host, cudaMemcpyDeviceToHost, stream);
    if (rank == 1)
        ncclAllReduce(in, out, 0, ncclFloat, ncclSum, comms[0], stream);
    settle(comms[0]);
    exchange(comms[0], in, out, stream);
    if (strcmp(fault, "receive_first") == 0) {
        ncclRecv(out, COUNT, ncclFloat, (rank + RANKS - 1) % RANKS, comms[0], stream);
        settle(comms[0]);
        ncclSend(in, COUNT, ncclFloat, (rank + 1) % RANKS, comms[0], stream);
        settle(comms[0]);
    }
    for (int i = 0; strcmp(fault, "order") == 0 && i < 2;
         i++) { /* connects them, so that the next calls return */
        ncclBroadcast(in, out, COUNT, ncclFloat, 0, comms[i], stream);
        settle(comms[i]);
    }
    for (int i = 0; i < 2; i++) {
        ncclBroadcast(in, out, COUNT, commits("type") ? ncclInt32 : ncclFloat, commits("root") && i,
                      comms[i ^ commits("order")], stream);
        settle(comms[i ^ commits("order")]);
    }
    if (!commits("skip"))
        ncclAllReduce(in, out, COUNT, ncclFloat, ncclSum, comms[1], stream);
    settle(comms[1]);
    while (cudaStreamQuery(stream) == cudaErrorNotReady)
        continue;
    printf("sum %g\n", (double)host[0]);
    ncclCommDestroy(comms[1]);
    ncclCommDestroy(comms[0]);
    return 0;
}
