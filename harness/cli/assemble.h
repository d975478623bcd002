/* harness/cli/assemble.h - from the command line of `run` or `audit` to a suite that is ready to run. Local.
 */
#ifndef CC_HARNESS_CLI_ASSEMBLE_H
#define CC_HARNESS_CLI_ASSEMBLE_H

#include "harness/supervisor/run.h"

typedef struct {
    int argc;
    char **argv;
    int first; /* the options start at argv[first] */
    bool is_audit, only_lists;
} cc_command_line;

/* Assembles the suite, and runs it. */
cc_status cc_run_command_line(const cc_command_line *line, cc_exit_status *verdict, cc_error *err);

#endif
