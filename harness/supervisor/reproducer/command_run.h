/* harness/supervisor/reproducer/command_run.h - runs one command to its end, and keeps what it printed.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_COMMAND_RUN_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_COMMAND_RUN_H

#include "harness/runtime/reaper.h"
#include "support/text.h"

typedef struct {
    bool has_started;
    bool has_ended; /* by itself, and was not stopped */
    int status;     /* as a shell gives it */
    double seconds;
    cc_text output; /* its start, and no secrets; or why it did not start. The caller frees it */
} cc_command_run;

/* The reaper must be prepared, and is for the caller to end. The command is stopped at `end`, by cc_now, or
 * once `interrupt_fd` can be read. */
cc_command_run cc_run_to_end(cc_reaper *reaper, const json_t *words, const json_t *environment,
                             int interrupt_fd, double end);

#endif
