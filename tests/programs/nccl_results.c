/* A correct NCCL program for 3 ranks, which takes its rank from $RANK. It has each collective, and reduces
 * each type with each op. The stand-in's bugs for it strike only where the count is LONG. */
#include <nccl.h>
#include <stdint.h>
#include <stdlib.h>

enum { RANKS = 3, LONG = 6000, BYTES = RANKS * LONG * 8 };

static unsigned char host[BYTES];
static void *in, *out;
static cudaStream_t stream;
static ncclComm_t comm;

static uint32_t draw(void)
{
    static uint64_t state;

    state = (state + (uint64_t)getenv("RANK")[0]) * 6364136223846793005U + 1;
    return (uint32_t)(state >> 32);
}

/* Without `is_ordinary`, any bits: huge, tiny and not finite. */
static void fill(int is_ordinary)
{
    while (cudaStreamQuery(stream) == cudaErrorNotReady)
        continue;
    for (size_t i = 0; i < BYTES / 4; i++)
        ((uint32_t *)host)[i] = is_ordinary ? (draw() & 0x807FFFFF) | 0x3F800000 : draw();
    cudaMemcpyAsync(in, host, BYTES, cudaMemcpyHostToDevice, stream);
}

static void reduce_all_types(void)
{
    for (int type = 0; type < ncclNumTypes; type++) {
        for (int op = 0; op < ncclNumOps; op++) {
            ncclAllReduce(in, out, 1100, type, op, comm, stream);
            ncclReduce(in, out, 9, type, op, 1, comm, stream);
            ncclReduceScatter(in, out, 70, type, op, comm, stream);
        }
    }
}

int main(void)
{
    const int rank = getenv("RANK")[0] - '0';

    cudaSetDevice(rank);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(&in, BYTES);
    cudaMalloc(&out, BYTES);
    ncclCommInitRank(&comm, RANKS, (ncclUniqueId){"1.0"}, rank);
    fill(0);
    reduce_all_types();
    ncclBroadcast(in, out, 77, ncclHalf, 2, comm, stream);
    ncclAllGather(in, out, 77, ncclInt8, comm, stream);
    ncclGather(in, out, 77, ncclDouble, 1, comm, stream);
    ncclScatter(in, out, 77, ncclFloat, 1, comm, stream);
    fill(1);
    reduce_all_types();
    ncclAllReduce(in, out, LONG, ncclFloat, ncclSum, comm, stream);
    ncclAllReduce(in, out, LONG, ncclInt32, ncclSum, comm, stream);
    ncclAlltoAll(in, out, LONG, ncclFloat, comm, stream);
    ncclGroupStart();
    ncclSend(in, 500, ncclFloat, (rank + 1) % RANKS, comm, stream);
    ncclRecv(out, 500, ncclFloat, (rank + 2) % RANKS, comm, stream);
    ncclGroupEnd();
    fill(1);
    return ncclCommDestroy(comm) != ncclSuccess;
}
