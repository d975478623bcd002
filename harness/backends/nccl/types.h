/* harness/backends/nccl/types.h - our names for NCCL's types and ops, in the order of its enums. */
#ifndef CC_HARNESS_BACKENDS_NCCL_TYPES_H
#define CC_HARNESS_BACKENDS_NCCL_TYPES_H

static const char *const cc_nccl_type_names[] = {"i8",  "u8",  "i32", "u32",  "i64",  "u64",
                                                 "f16", "f32", "f64", "bf16", "e4m3", "e5m2"};
static const char *const cc_nccl_op_names[] = {"sum", "prod", "max", "min", "avg"};

#endif
