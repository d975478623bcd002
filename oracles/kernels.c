#include "oracles/kernels.h"

const cc_kernels *cc_kernels_portable(void)
{
    static const cc_kernels portable = {"portable", &cc_draw_portable, &cc_screen_portable};

    return &portable;
}

const cc_kernels *cc_kernels_best(void)
{
#ifdef CC_HAVE_AVX2_KERNELS
    static const cc_kernels avx2 = {"avx2", &cc_draw_avx2, &cc_screen_avx2};

    if (__builtin_cpu_supports("avx2"))
        return &avx2;
#endif
    return cc_kernels_portable();
}
