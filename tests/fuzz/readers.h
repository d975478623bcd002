/* tests/fuzz/readers.h - the list of targets, and what they share. */
#ifndef CC_TESTS_FUZZ_READERS_H
#define CC_TESTS_FUZZ_READERS_H

#include "harness/supervisor/config/suite.h"
#include "support/document.h"

#include <stdio.h>

/* Each has a folder of its name in corpus/. `manifest` must come before any that loads the manifests. */
// clang-format off
#define CC_EACH_FUZZ_TARGET(DO) \
    DO(manifest) DO(id) DO(case_list) DO(without) DO(hosts) DO(host_list) DO(numbers) DO(defects) DO(suite) \
    DO(options) DO(cgroup) DO(data) \
    DO(schedule) DO(plan) DO(applied) DO(topology) DO(workload) DO(matrix) DO(problem) \
    DO(results) DO(earlier_run) DO(digests) \
    DO(handshake) DO(setup) DO(coverage) DO(control) DO(events) \
    DO(watch) DO(watch_report) \
    DO(secrets)
// clang-format on

/* The `read` of a cc_fuzz_target. */
#define CC_FUZZ_TARGET(name)                                                                 \
    cc_status cc_fuzz_read_##name(                                                           \
        const char *path __attribute__((unused)), const char *bytes __attribute__((unused)), \
        size_t length __attribute__((unused)), cc_error *err __attribute__((unused)))

#define CC_DECLARE_FUZZ_TARGET(name) CC_FUZZ_TARGET(name);
CC_EACH_FUZZ_TARGET(CC_DECLARE_FUZZ_TARGET)

/* A new folder, empty or with one file. The caller ends with cc_fuzz_remove. */
char *cc_fuzz_folder(void);
char *cc_fuzz_folder_with(const char *name, const char *bytes, size_t length);
void cc_fuzz_remove(char *folder);

/* A stream for output that nobody reads. */
FILE *cc_fuzz_sink(void);

/* Ends with cc_fuzz_lines_free. */
typedef struct {
    char **at;
    int count;
} cc_fuzz_lines;

cc_fuzz_lines cc_fuzz_split(const char *text);
void cc_fuzz_lines_free(cc_fuzz_lines *lines);

/* Applies each entry's choices. `d` is their file, or NULL. */
cc_status cc_fuzz_take_entries(cc_suite *suite, cc_document *d, cc_error *err);

#endif
