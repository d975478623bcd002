/* harness/cli/options.h - the options of `run`. One table drives parsing, help and rerun commands. Local. */
#ifndef CC_HARNESS_CLI_OPTIONS_H
#define CC_HARNESS_CLI_OPTIONS_H

#include "harness/supervisor/request.h"

/* Reads argv[first ..] into a request that has its defaults. For an audit, its scenario is set already. */
cc_status cc_parse_options(cc_run_request *request, int argc, char **argv, int first, cc_error *err);

void cc_print_run_options(FILE *out, bool for_audit);

/* Sets how the command was typed, and how to start collcheck again. */
void cc_remember_command(cc_run_request *request, int argc, char **argv);

#endif
