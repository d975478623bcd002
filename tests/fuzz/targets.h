/* tests/fuzz/targets.h - each reader of input, driven from a file. ci/fuzz searches for inputs that break
 * one, and tests/unit/test_corpus.c replays those in corpus/NAME. */
#ifndef CC_TESTS_FUZZ_TARGETS_H
#define CC_TESTS_FUZZ_TARGETS_H

#include "support/names.h"

typedef struct {
    cc_label label;
    /* The file has these bytes, and a NUL follows them. */
    cc_status (*read)(const char *path, const char *bytes, size_t length, cc_error *err);
} cc_fuzz_target;

extern const cc_table cc_fuzz_targets;

#endif
