/* harness/cli/commands.h - what `collcheck COMMAND` does. Local. */
#ifndef CC_HARNESS_CLI_COMMANDS_H
#define CC_HARNESS_CLI_COMMANDS_H

#include "reports/summary/overview.h"

#include <stdio.h>

/* Gets the whole command line: the command's own arguments start at argv[2]. Sets `verdict` if it has one. */
typedef cc_status cc_command(int argc, char **argv, cc_exit_status *verdict, cc_error *err);

/* Prints what follows the usage line of `collcheck COMMAND --help`. */
typedef void cc_command_help(FILE *out);

cc_command cc_command_run, cc_command_audit, cc_command_compare, cc_command_prove, cc_command_synth,
    cc_command_apply, cc_command_watch, cc_command_list, cc_command_report;
cc_command_help cc_help_run, cc_help_audit, cc_help_compare, cc_help_prove, cc_help_synth, cc_help_apply,
    cc_help_watch, cc_help_list, cc_help_report;

#endif
