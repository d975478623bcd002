#include "harness/cli/synth.h"

#include "harness/cli/commands.h"
#include "harness/cli/topology_options.h"
#include "reports/record/own_files.h"
#include "reports/summary/synthesis.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "support/paths.h"
#include "synth/solver/export.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static cc_status set_layers(void *target, const char *value, cc_error *err)
{
    uint64_t layers = 0;
    const cc_status status = cc_parse_whole(value, 1, CC_MOST_LAYERS, &layers, err);

    *(int *)target = (int)layers;
    return status;
}

static cc_status set_method(void *target, const char *value, cc_error *err)
{
    int index = 0;
    const cc_status status = cc_table_find(&cc_methods, value, &index, err);

    *(cc_method *)target = status == CC_OK ? (cc_method)index : CC_METHOD_TREES;
    return status;
}

static cc_status set_runtime(void *target, const char *value, cc_error *err)
{
    int index = 0;
    const cc_status status = cc_table_find(&cc_runtimes, value, &index, err);

    if (status != CC_OK)
        return status;
    if (index == CC_ANY_RUNTIME)
        return cc_fail(err, CC_ERR_INPUT, "no file suits every runtime; choose msccl, rccl or azure");
    *(cc_runtime *)target = (cc_runtime)index;
    return CC_OK;
}

static cc_status set_sizes(void *target, const char *value, cc_error *err)
{
    double *sizes = target;
    char *least = cc_copy_string(value), *most = strchr(least, '-');

    if (most)
        *most++ = '\0';

    cc_status status = most ? cc_parse_bytes(least, &sizes[0], err)
                            : cc_fail(err, CC_ERR_INPUT, "give a range, such as 1KiB-1GiB");
    if (status == CC_OK)
        status = cc_parse_bytes(most, &sizes[1], err);
    free(least);
    sizes[0] = round(sizes[0]);
    sizes[1] = round(sizes[1]);
    return status == CC_OK && (sizes[0] >= sizes[1] || sizes[1] > 0x1p50)
               ? cc_fail(err, CC_ERR_INPUT, "the range must rise, to at most 1024 TiB")
               : status;
}

static cc_status set_gap(void *target, const char *value, cc_error *err)
{
    char *end;
    const double percent = strtod(value, &end);

    *(double *)target = percent / 100;
    return end > value && (strcmp(end, "%") == 0 || (!*end && percent == 0)) && percent >= 0 && percent < 100
               ? CC_OK
               : cc_fail(err, CC_ERR_INPUT, "give a percentage below 100, such as 0.5%%");
}

#define AT(member) offsetof(cc_synth_arguments, config.member)

// clang-format off
static const cc_option options[] = {
    CC_MODEL_OPTIONS(AT),
    {{"--sizes", "a range, such as 1KiB-1GiB: make a table with the best schedule for each", NULL}, "FROM-TO", 0, set_sizes, AT(sizes)},
    {{"--same-order", "add in one order at every size, so that the bits do not depend on it", NULL}, NULL, 0, cc_set_true, AT(same_order)},
    {{"--collective", "the collective, such as allreduce, or p2p", NULL}, "NAME", 0, cc_set_text, AT(collective)},
    {{"--ranks", "a subgroup, such as 0-3,g8 (default: all)", NULL}, "RANK,...", CC_LIST, cc_append_word, AT(ranks)},
    {{"--root", "the root of a rooted collective (default: the first rank)", NULL}, "RANK", 0, cc_set_text, AT(root)},
    {{"--matrix", "for an alltoallv: the bytes from each rank to each, as CSV or .npy", NULL}, "FILE", CC_MAY_BE_PATH, cc_set_text, AT(matrix)},
    {{"--workload", "concurrent collectives, to optimise jointly", NULL}, "FILE", CC_MAY_BE_PATH, cc_set_text, AT(workload)},
    {{"--method", "how to solve: trees (default) or flow", NULL}, "NAME", 0, set_method, AT(solver.method)},
    {{"--layers", "the most hops from rank to rank (default: no limit)", NULL}, "L", 0, set_layers, AT(layers)},
    {{"--no-symmetry", "solve the whole problem, without using its symmetry", NULL}, NULL, 0, cc_set_true, AT(solver.without_symmetry)},
    {{"--gap", "end the search this close to the bound (default: 0; 1% for large irregular problems)", NULL}, "PERCENT", 0, set_gap, AT(solver.gap)},
    {{"--time-limit", "end after this much wall time, with the best plan so far", NULL}, "SECONDS", 0, cc_set_seconds, AT(time_limit)},
    {{"--json", "print JSON", NULL}, NULL, 0, cc_set_true, offsetof(cc_synth_arguments, json)},
    {{"--out", "write the plan, for prove, apply and run --schedule", NULL}, "PLAN.json", 0, cc_set_text, AT(out)},
    {{"--msccl", "write MSCCL XML within the runtime's limits", NULL}, "FILE.xml", 0, cc_set_text, AT(msccl)},
    {{"--runtime", "the runtime for --msccl: msccl (default), rccl or azure", NULL}, "NAME", 0, set_runtime, AT(runtime)},
    CC_TOPOLOGY_OPTIONS(AT),
};
// clang-format on

const cc_table cc_synth_options = CC_TABLE("option", options);

void cc_help_synth(FILE *out)
{
    cc_print_options(out, &cc_synth_options);
    fputs("\nExamples:\n"
          "  collcheck synth --topology dgx-a100:4 --collective allreduce --out plan.json\n"
          "  collcheck synth --topology dgx1 --collective allgather --degrade g0:g1=50% --msccl "
          "allgather.xml\n"
          "  collcheck synth --topology dgx1 --collective allreduce --sizes 1KiB-1GiB --latency 1us --out "
          "table.json\n",
          out);
}

static cc_status check_outputs(const cc_synth_config *config, const cc_topology *topology, cc_error *err)
{
    json_t *inputs = json_array(), *outputs = json_array();
    cc_status status = CC_OK;

    cc_add_path(inputs, config->workload);
    cc_add_path(inputs, config->matrix);
    cc_add_path(inputs, topology->source); /* the workload may have named it */
    cc_add_path(outputs, config->out);
    for (int number = 1; config->msccl && number <= (config->sizes[0] > 0 ? CC_MOST_ENTRIES : 1); number++) {
        char *path =
            config->sizes[0] > 0 ? cc_export_path(config->msccl, number) : cc_copy_string(config->msccl);

        cc_add_path(outputs, path);
        status = status == CC_OK ? cc_check_named_output(path, CC_OWN_SCHEDULE, NULL, err) : status;
        free(path);
    }
    status = cc_check_apart(inputs, outputs, err) == CC_OK ? status : CC_ERR_INPUT;
    if (status == CC_OK)
        status = cc_check_named_output(config->out, CC_OWN_PLAN, NULL, err);
    json_decref(inputs);
    json_decref(outputs);
    return status;
}

cc_status cc_run_synth(cc_synth_config *config, json_t *report, cc_error *err)
{
    cc_synthesis plan = {0};
    cc_status status = cc_pose_problem(config, &plan, err);

    config->solver.progress = stderr;
    if (status == CC_OK)
        status = check_outputs(config, &plan.t, err);
    if (status == CC_OK)
        status = cc_synthesize(config, &plan, report, err);
    cc_synthesis_free(&plan);
    return status;
}

cc_status cc_command_synth(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    cc_synth_arguments arguments = {.config = cc_new_synth_config()};
    json_t *report = json_object();
    cc_status status = cc_parse_words(&(cc_parser){.options = &cc_synth_options, .target = &arguments},
                                      argc - 2, argv + 2, err);

    if (status == CC_OK)
        status = cc_run_synth(&arguments.config, report, err);
    if (status == CC_OK && arguments.json) {
        json_dumpf(report, stdout, JSON_COMPACT | JSON_REAL_PRECISION(12));
        putchar('\n');
    } else if (status == CC_OK) {
        cc_print_synthesis(stdout, report);
    }
    *verdict = CC_EXIT_HELD;
    json_decref(report);
    cc_synth_config_free(&arguments.config);
    return status;
}
