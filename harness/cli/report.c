#include "harness/cli/commands.h"

#include "reports/terminal.h"

void cc_help_report(FILE *out)
{
    fputs("DIR is a result folder, or its results.jsonl. The exit status is that of the run;\n"
          "an incomplete run has no verdict unless a case had failed.\n",
          out);
}

static void add_record(void *overview, json_t *record)
{
    cc_overview_add(overview, record);
}

cc_status cc_command_report(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    cc_overview overview = {0};

    if (argc != 3)
        return cc_fail(err, CC_ERR_INPUT, "report takes one result folder");

    cc_status status = cc_results_read(argv[2], add_record, &overview, err);
    if (status == CC_OK) {
        cc_print_heading(stdout, overview.run);
        cc_print_overview(stdout, &overview);
        *verdict =
            overview.summary || overview.counts[CC_FAIL] ? cc_overview_status(&overview) : CC_EXIT_NO_VERDICT;
    }
    cc_overview_free(&overview);
    return status;
}
