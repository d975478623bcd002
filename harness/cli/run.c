#include "harness/cli/commands.h"

#include "harness/cli/options.h"
#include "harness/cli/parser.h"
#include "harness/supervisor/run.h"

void cc_help_run(FILE *out)
{
    fputs("Options ('collcheck list' shows the names):\n", out);
    cc_print_options(out, cc_run_options());
    fputs("\nExamples:\n"
          "  collcheck run\n"
          "  collcheck run --np 4 --collective allreduce --type f32,bf16 --count 1000,4M\n"
          "  collcheck run --collective allreduce --algorithm all --mode bitwise\n",
          out);
}

cc_status cc_command_run(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    cc_run_request request;

    cc_request_init(&request);

    cc_status status = cc_parse_options(&request, argc, argv, 2, err);
    if (status == CC_OK)
        status = cc_run(&request, verdict, err);
    cc_request_free(&request);
    return status;
}
