#include "harness/backends/nccl/gpu.h"

int main(int argc, char **argv)
{
    return cc_worker_main(argc, argv, cc_nccl_open, cc_nccl_describe);
}
