/* libraries/coverage/callbacks.h - what code that GCC or Clang built with
 * -fsanitize-coverage=trace-pc,trace-cmp calls. The compilers fix the names. */
#ifndef CC_LIBRARIES_COVERAGE_CALLBACKS_H
#define CC_LIBRARIES_COVERAGE_CALLBACKS_H

#include <stdint.h>

/* At the start of a basic block. */
void __sanitizer_cov_trace_pc(void);

/* Before a comparison of integers of so many bytes. */
void __sanitizer_cov_trace_cmp1(uint8_t left, uint8_t right);
void __sanitizer_cov_trace_cmp2(uint16_t left, uint16_t right);
void __sanitizer_cov_trace_cmp4(uint32_t left, uint32_t right);
void __sanitizer_cov_trace_cmp8(uint64_t left, uint64_t right);
void __sanitizer_cov_trace_const_cmp1(uint8_t constant, uint8_t value);
void __sanitizer_cov_trace_const_cmp2(uint16_t constant, uint16_t value);
void __sanitizer_cov_trace_const_cmp4(uint32_t constant, uint32_t value);
void __sanitizer_cov_trace_const_cmp8(uint64_t constant, uint64_t value);

/* Only GCC calls these two. */
void __sanitizer_cov_trace_cmpf(float left, float right);
void __sanitizer_cov_trace_cmpd(double left, double right);

/* `cases` has their number, their width in bits, and then their values. */
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases);

#endif
