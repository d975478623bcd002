/* harness/cli/options.h - the options of `run`. One table drives parsing, help and rerun commands. Local. */
#ifndef CC_HARNESS_CLI_OPTIONS_H
#define CC_HARNESS_CLI_OPTIONS_H

#include "harness/supervisor/request.h"

#include <stdio.h>

/* Reads argv[first ..] into a request that has its defaults. */
cc_status cc_parse_options(cc_run_request *request, int argc, char **argv, int first, cc_error *err);

void cc_print_options(FILE *out);

#endif
