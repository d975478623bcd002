#include "harness/cli/commands.h"

#include "harness/cli/assemble.h"
#include "harness/cli/options.h"

void cc_help_run(FILE *out)
{
    fputs(
        "SUITE is a YAML file, or a name that 'collcheck list suites' shows. Options replace its values.\n\n",
        out);
    cc_print_run_options(out, false);
    fputs("\nExamples:\n"
          "  collcheck run\n"
          "  collcheck run gate --shard 2/4 --out results/2\n"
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

cc_status cc_command_run(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    return cc_run_command_line(&(cc_command_line){argc, argv, .first = 2}, verdict, err);
}

cc_status cc_command_audit(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    return cc_run_command_line(&(cc_command_line){argc, argv, .first = 2, .is_audit = true}, verdict, err);
}
