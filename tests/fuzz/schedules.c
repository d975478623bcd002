/* Schedules, plans, and the problems that they solve. */
#include "tests/fuzz/readers.h"

#include "harness/apply/steps.h"
#include "harness/cli/parser.h"
#include "harness/cli/synth.h"
#include "support/memory.h"
#include "support/xml_file.h"
#include "synth/prove/prove.h"
#include "synth/solver/synthesize.h"
#include "synth/source.h"

#include <stdlib.h>

CC_FUZZ_TARGET(schedule)
{
    cc_schedules schedules;
    const cc_status status = cc_schedules_load(path, &schedules, err);

    if (status == CC_OK)
        json_decref(cc_prove(schedules.at, &(cc_proof_options){.runtime = CC_MSCCL, .bitwise = true}));
    cc_schedules_free(&schedules);
    return status;
}

CC_FUZZ_TARGET(plan)
{
    cc_synthesis plan = {0};
    const cc_status status = cc_plan_file_read(path, &plan, true, err);

    if (status == CC_OK)
        json_decref(cc_prove_plan(&plan, cc_part_count(&plan) - 1, &(cc_proof_options){0}));
    cc_synthesis_free(&plan);
    return status;
}

/* What `apply` and its preload make of a plan or a schedule. */
CC_FUZZ_TARGET(applied)
{
    cc_applied_plans plans = {0};
    const cc_status status = cc_add_applied_plan(&plans, path, err);

    for (uint64_t rank = 0; status == CC_OK && rank < 2; rank++) {
        json_t *steps = NULL;

        cc_steps_of_rank(&plans, rank, rank ? 100003 : 1, 4, &steps, err);
        json_decref(steps);
    }
    cc_applied_plans_free(&plans);
    return status;
}

static cc_status pose(const char *path, bool is_workload, cc_error *err)
{
    cc_synth_config config = cc_new_synth_config();
    cc_synthesis plan = {0};

    config.topology = cc_copy_string(is_workload ? "dgx1" : path);
    *(is_workload ? &config.workload : &config.collective) = cc_copy_string(is_workload ? path : "allgather");
    if (cc_is_xml_file(path))
        config.facts.nvlink = 25;

    const cc_status status = cc_pose_problem(&config, &plan, err);
    cc_synthesis_free(&plan);
    cc_synth_config_free(&config);
    return status;
}

CC_FUZZ_TARGET(topology)
{
    return pose(path, false, err);
}

CC_FUZZ_TARGET(workload)
{
    return pose(path, true, err);
}

CC_FUZZ_TARGET(matrix)
{
    cc_synth_config config = cc_new_synth_config();
    cc_synthesis plan = {0};

    config.topology = cc_copy_string("ring:3");
    config.collective = cc_copy_string("alltoallv");
    config.matrix = cc_copy_string(path);

    const cc_status status = cc_pose_problem(&config, &plan, err);
    cc_synthesis_free(&plan);
    cc_synth_config_free(&config);
    return status;
}

/* The command line of `synth`, with a word on each line: built-in topologies, and changes to them. */
CC_FUZZ_TARGET(problem)
{
    if (strchr(bytes, '/'))
        return cc_fail(err, CC_ERR_INPUT, "a path could name any file");

    cc_fuzz_lines words = cc_fuzz_split(bytes);
    cc_synth_arguments arguments = {.config = cc_new_synth_config()};
    cc_synthesis plan = {0};
    cc_status status = cc_parse_words(&(cc_parser){.options = &cc_synth_options, .target = &arguments},
                                      words.count, words.at, err);

    if (status == CC_OK)
        status = cc_pose_problem(&arguments.config, &plan, err);
    cc_synthesis_free(&plan);
    cc_synth_config_free(&arguments.config);
    cc_fuzz_lines_free(&words);
    return status;
}
