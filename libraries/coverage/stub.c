/* libcollcheck_coverage lets instrumented code run in any program. A worker has functions of the same names,
 * which the loader prefers. */
#include "libraries/coverage/callbacks.h"

void __sanitizer_cov_trace_pc(void)
{
}

void __sanitizer_cov_trace_cmp1(uint8_t left, uint8_t right)
{
    (void)left, (void)right;
}

void __sanitizer_cov_trace_cmp2(uint16_t left, uint16_t right)
{
    (void)left, (void)right;
}

void __sanitizer_cov_trace_cmp4(uint32_t left, uint32_t right)
{
    (void)left, (void)right;
}

void __sanitizer_cov_trace_cmp8(uint64_t left, uint64_t right)
{
    (void)left, (void)right;
}

void __sanitizer_cov_trace_const_cmp1(uint8_t constant, uint8_t value)
{
    (void)constant, (void)value;
}

void __sanitizer_cov_trace_const_cmp2(uint16_t constant, uint16_t value)
{
    (void)constant, (void)value;
}

void __sanitizer_cov_trace_const_cmp4(uint32_t constant, uint32_t value)
{
    (void)constant, (void)value;
}

void __sanitizer_cov_trace_const_cmp8(uint64_t constant, uint64_t value)
{
    (void)constant, (void)value;
}

void __sanitizer_cov_trace_cmpf(float left, float right)
{
    (void)left, (void)right;
}

void __sanitizer_cov_trace_cmpd(double left, double right)
{
    (void)left, (void)right;
}

void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases)
{
    (void)value, (void)cases;
}
