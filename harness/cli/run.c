#include "harness/cli/commands.h"

#include "harness/cli/options.h"
#include "harness/cli/parser.h"
#include "harness/supervisor/run.h"

void cc_help_run(FILE *out)
{
    cc_print_run_options(out, false);
    fputs("\nExamples:\n"
          "  collcheck run\n"
          "  collcheck run --np 4 --collective allreduce --type f32,bf16 --count 1000,4M\n"
          "  collcheck run --collective allreduce --algorithm all --mode bitwise\n",
          out);
}

void cc_help_audit(FILE *out)
{
    cc_print_run_options(out, true);
    fputs("\nExamples:\n"
          "  collcheck audit --np 6\n"
          "  collcheck audit --algorithm ring --require position,size\n"
          "  collcheck audit --data 'grad.rank{rank}.npy' --backend reproducible --require all\n",
          out);
}

static cc_status run_scenarios(cc_set scenarios, int argc, char **argv, cc_exit_status *verdict,
                               cc_error *err)
{
    cc_run_request request;

    cc_request_init(&request);
    request.selection.scenarios = scenarios;

    cc_status status = cc_parse_options(&request, argc, argv, 2, err);
    if (status == CC_OK)
        status = cc_run(&request, verdict, err);
    cc_request_free(&request);
    return status;
}

cc_status cc_command_run(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    return run_scenarios(0, argc, argv, verdict, err);
}

cc_status cc_command_audit(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    return run_scenarios(CC_MEMBER(CC_AUDIT), argc, argv, verdict, err);
}
