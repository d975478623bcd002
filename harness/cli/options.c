#include "harness/cli/options.h"

#include "harness/cli/cluster.h"
#include "harness/cli/parser.h"
#include "harness/cli/subject.h"
#include "reports/factors.h"
#include "scenarios/training.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LIST = CC_LIST,
    PATH = CC_PATH,
    RERUN = CC_RERUN,
    NARROWS = CC_NARROWS,
    RUN = CC_NOT_FOR_AUDIT,
    AUDIT = CC_ONLY_FOR_AUDIT,
    WHOLE = CC_WHOLE_RUN,
    ADDS = CC_ADDS
};

static cc_status add_number(cc_numbers *numbers, const char *text, uint64_t least, uint64_t most,
                            cc_error *err)
{
    uint64_t value = 0;
    cc_status status = cc_parse_whole(text, least, most, &value, err);

    if (status == CC_OK)
        cc_numbers_add(numbers, value);
    return status;
}

static cc_status add_text(json_t *array, const char *text, cc_error *err)
{
    (void)err;
    if (!cc_json_lists(array, text))
        json_array_append_new(array, json_string_nocheck(text));
    return CC_OK;
}

static cc_status set_np(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return add_number(&request->selection.processes, value, 1, CC_MOST_PROCESSES, err);
}

static cc_status set_count(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return add_number(&request->selection.counts, value, 0, CC_LARGEST_COUNT, err);
}

static cc_status set_batch_size(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;
    cc_numbers *sizes = &request->selection.batch_sizes;

    sizes->at = cc_reserve(sizes->at, &sizes->capacity, sizes->count + 1, sizeof *sizes->at);
    return cc_parse_whole(value, 0, CC_LARGEST_BATCH, &sizes->at[sizes->count++], err);
}

static cc_status set_device(void *target, const char *value, cc_error *err)
{
    cc_numbers *devices = target;

    devices->at = cc_reserve(devices->at, &devices->capacity, devices->count + 1, sizeof *devices->at);
    return cc_parse_whole(value, 0, CC_MOST_PROCESSES, &devices->at[devices->count++], err);
}

static cc_status set_scenario(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    if (!cc_same_name(value, "all"))
        return cc_add_row(&request->selection.scenarios, &cc_scenarios, value, err);
    request->selection.scenarios |= CC_MEMBER(CC_AUDIT) - 1;
    return CC_OK;
}

static cc_status set_collective(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return cc_add_row(&request->selection.collectives, &cc_collectives, value, err);
}

static cc_status set_type(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return cc_add_row(&request->selection.types, &cc_types, value, err);
}

static cc_status set_op(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return cc_add_row(&request->selection.ops, &cc_ops, value, err);
}

static cc_status set_form(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return cc_add_row(&request->selection.forms, &cc_forms, value, err);
}

static cc_status set_inputs(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return cc_add_row(&request->selection.families, &cc_families, value, err);
}

static cc_status set_mode(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;
    int index = 0;
    cc_status status = cc_table_find(&cc_modes, value, &index, err);

    request->settings.mode = status == CC_OK ? (cc_mode)index : CC_TOLERANCE;
    return status;
}

static cc_status set_repeat(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;
    uint64_t repeat = 0;
    cc_status status = cc_parse_whole(value, 1, 1000000000, &repeat, err);

    request->settings.repeat = (uint32_t)repeat;
    return status;
}

static cc_status set_trials(void *target, const char *value, cc_error *err)
{
    uint64_t trials = 0;
    const cc_status status = cc_parse_whole(value, 1, 1000000, &trials, err);

    *(uint32_t *)target = (uint32_t)trials;
    return status;
}

static cc_status set_require(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    request->settings.required = request->names_required ? request->settings.required : 0;
    request->names_required = true;
    if (cc_table_index(&cc_factors, value) >= 0)
        request->named_factors |= CC_MEMBER(cc_table_index(&cc_factors, value));
    return cc_same_name(value, "none") ? CC_OK
                                       : cc_add_row(&request->settings.required, &cc_factors, value, err);
}

static cc_status set_only(void *target, const char *value, cc_error *err)
{
    return cc_add_row(target, &cc_studies, value, err);
}

static cc_status set_seed(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return cc_parse_whole(value, 0, INT64_MAX, &request->settings.seed, err);
}

static cc_status set_timeout(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return cc_parse_seconds(value, &request->timeout, err);
}

static cc_status set_patience(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;
    double *patience = &request->settings.patience;
    cc_status status = cc_parse_seconds(value, patience, err);

    /* A sign of life comes every 20 ms. */
    if (status == CC_OK && (*patience < 0.2 || *patience > 1000))
        return cc_fail(err, CC_ERR_INPUT, "%s is not between 0.2 and 1000 seconds", value);
    return status;
}

static cc_status set_recovery(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;
    int index = 0;
    cc_status status = cc_table_find(&cc_recoveries, value, &index, err);

    request->settings.recovery = status == CC_OK ? (cc_recovery)index : CC_BEST_RECOVERY;
    return status;
}

static cc_status set_inject(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;
    char *copy = cc_copy_string(value), *rest = copy;
    cc_status status = CC_OK;

    for (const char *fault; status == CC_OK && (fault = strsep(&rest, "+"));) {
        if (strcasestr(fault, "host=") && !request->host_faults)
            request->host_faults = json_array();
        status = strcasestr(fault, "host=") ? add_text(request->host_faults, fault, err)
                                            : cc_faults_parse(&request->selection.injected, fault, err);
    }
    free(copy);
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "%.200s", value);
}

static cc_status set_campaign(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return cc_parse_whole(value, 1, 1000000, &request->selection.campaign, err);
}

static cc_status set_absent(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return add_number(&request->selection.absent, value, 0, CC_MOST_PROCESSES, err);
}

static cc_status set_env(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;
    const size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

    if (!length || value[length] != '=' || isdigit((unsigned char)*value))
        return cc_fail(err, CC_ERR_INPUT, "'%s' is not NAME=VALUE", value);
    json_array_append_new(request->environment, json_string_nocheck(value));
    return CC_OK;
}

static cc_status add_case(cc_run_request *request, const char *id, cc_error *err)
{
    const cc_scenario *scenario;
    cc_outline outline = {0};
    cc_status status = cc_scenario_of(id, &scenario, err);

    if (status == CC_OK)
        status = scenario->inspect(id, &request->settings, NULL, &outline, NULL, err);
    if (status == CC_OK)
        json_array_append_new(request->case_ids, cc_json_text(id));
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "%.200s", id);
}

static cc_status add_listed_case(void *request, const char *id, cc_error *err)
{
    return add_case(request, id, err);
}

static cc_status set_case(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return *value == '@' ? cc_read_list(value + 1, add_listed_case, request, err)
                         : add_case(request, value, err);
}

static cc_status set_algorithm(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    if (!request->selection.algorithms)
        request->selection.algorithms = json_array();
    return add_text(request->selection.algorithms, value, err);
}

static cc_status set_preload(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return add_text(request->preloads, value, err);
}

static cc_status set_known_defects(void *target, const char *value, cc_error *err)
{
    cc_run_request *request = target;

    return add_text(request->defect_files, value, err);
}

static cc_status set_cut_down(void *target, const char *value, cc_error *err)
{
    *(double *)target = 0;
    return strcmp(value, "0") == 0 ? CC_OK : cc_parse_seconds(value, target, err);
}

static cc_status set_ranks_per_host(void *target, const char *value, cc_error *err)
{
    char **list = target, *longer = cc_format("%s%s%s", *list ? *list : "", *list ? "," : "", value);

    (void)err;
    free(*list);
    *list = longer;
    return CC_OK;
}

static cc_status set_job(void *target, const char *value, cc_error *err)
{
    json_t **names = target;

    *names = *names ? *names : json_array();
    return add_text(*names, value, err);
}

static cc_status set_shard(void *target, const char *value, cc_error *err)
{
    cc_suite *suite = target;
    char *copy = cc_copy_string(value), *slash = strchr(copy, '/');

    if (slash)
        *slash = '\0';

    const bool valid = slash && cc_parse_whole(slash + 1, 1, 10000, &suite->shards, err) == CC_OK &&
                       cc_parse_whole(copy, 1, suite->shards, &suite->shard, err) == CC_OK;
    free(copy);
    return valid ? CC_OK
                 : cc_fail(err, CC_ERR_INPUT, "'%s' is not K/N, with K from 1 to N, as in 2/4", value);
}

static cc_status set_duration(void *target, const char *value, cc_error *err)
{
    static const cc_label units[] = {{"s", "", "sec"}, {"m", "", "min"}, {"h", "", "hr"}};
    static const cc_table table = CC_TABLE("unit", units);
    char *unit;
    double *seconds = target;

    *seconds = strtod(value, &unit);
    unit += strspn(unit, " ");

    const int index = *unit ? cc_table_index(&table, unit) : 0;
    *seconds *= index == 2 ? 3600 : index == 1 ? 60 : 1;
    return index >= 0 && *seconds > 0 && *seconds < 1e9
               ? CC_OK
               : cc_fail(err, CC_ERR_INPUT, "'%s' is not a time such as 90s, 30m or 8h", value);
}

#define OF_SUITE(member) offsetof(cc_suite, member)
#define AT(member) offsetof(cc_run_request, member)

// clang-format off
static const cc_option options[] = {
    {{"--np", "rank counts (default: 1,2,3,4,5,8; in an audit, 6)", NULL}, "N,...", LIST | NARROWS, set_np, 0},
    {{"--backend", "what is tested: mpi (default), nccl, reproducible, or plugin:LIB.so", NULL}, "NAME", ADDS | CC_PREFIXED_PATH, cc_set_backend, 0},
    {{"--mpi", "test the build of the MPI library that is installed here", NULL}, "PREFIX", PATH | RERUN, cc_set_text, AT(mpi_prefix)},
    {{"--nccl", "test this build of libnccl.so; chooses --backend nccl", NULL}, "LIB", PATH | RERUN, cc_set_text, AT(nccl_library)},
    {{"--devices", "nccl: the CUDA devices of a host's first, second and further ranks (default: 0,1,...)", NULL},
     "N,...", LIST | RERUN, set_device, AT(devices)},
    {{"--share-device", "nccl: let ranks share a device, as a functional test", NULL}, NULL, RERUN, cc_set_true, AT(share_device)},
    {{"--schedule", "run this MSCCL XML, plan, or generator such as ring over the backend's messages", NULL},
     "FILE", CC_MAY_BE_PATH, cc_set_schedule, 0},
    {{"--rounds", "run the schedule as global rounds, as over a transport without tags", NULL},
     NULL, RERUN, cc_set_true, AT(rounds)},
    {{"--scenario", "what to test, or all (default: matched)", NULL}, "NAME,...", RUN | LIST | NARROWS, set_scenario, 0},
    {{"--collective", "only these, such as allreduce", NULL}, "NAME,...", LIST | NARROWS, set_collective, 0},
    {{"--type", "only these, such as f32,bf16", NULL}, "NAME,...", LIST | NARROWS, set_type, 0},
    {{"--op", "only these, such as sum", NULL}, "NAME,...", LIST | NARROWS, set_op, 0},
    {{"--count", "only these counts, such as 1000,4M", NULL}, "N,...", LIST | NARROWS, set_count, 0},
    {{"--form", "only blocking, nonblocking or persistent calls", NULL}, "NAME,...", LIST | NARROWS, set_form, 0},
    {{"--inputs", "only these input families, such as witness", NULL}, "NAME,...", LIST | NARROWS, set_inputs, 0},
    {{"--algorithm", "force these algorithms of the library, or all", NULL},
     "NAME,...", LIST | NARROWS, set_algorithm, 0},
    {{"--data", "your own inputs, such as 'grad.rank{rank}.npy'; raw files need --type", NULL},
     "PATTERN", PATH | RERUN, cc_set_text, AT(data_pattern)},
    {{"--require", "factors that must not change the bits, all or none (default: ranks,repeat,relaunch)", NULL},
     "FACTOR,...", AUDIT | LIST | RERUN, set_require, 0},
    {{"--only", "only these factors, or order, switches and accuracy", NULL},
     "NAME,...", AUDIT | LIST | NARROWS, set_only, AT(selection.studies)},
    {{"--trials", "of repeats, and of arrival orders (default: 64)", NULL}, "N", AUDIT | RERUN, set_trials, AT(settings.trials)},
    {{"--unguarded", "mismatch: let the bad calls reach the library, and show what it does", NULL},
     NULL, RUN | NARROWS, cc_set_true, AT(selection.unguarded)},
    {{"--batch-sizes", "training: examples or tokens on each rank; shows the bias and the right weights", NULL},
     "N,...", RUN | LIST | NARROWS, set_batch_size, 0},
    {{"--absent", "membership: how many ranks an omission leaves out (default: 0,1)", NULL},
     "K,...", RUN | LIST | NARROWS, set_absent, 0},
    {{"--inject", "faults: such as kill:rank=2,call=7 or kill:host=NAME; can be repeated", NULL}, "FAULT", RUN | NARROWS | CC_REPEATS, set_inject, 0},
    {{"--campaign", "faults: draw this many fault plans from --seed", NULL}, "N", RUN | NARROWS, set_campaign, 0},
    {{"--replace", "faults: a new process takes a lost one's rank; otherwise the others close up", NULL},
     NULL, RUN | NARROWS, cc_set_true, AT(selection.replace)},
    {{"--recovery", "faults: ulfm, survivors or relaunch (default: the library's best)", NULL},
     "NAME", RUN | RERUN, set_recovery, 0},
    {{"--patience", "faults: silence after which a rank counts as dead (default: 1)", NULL},
     "SECONDS", RUN | RERUN, set_patience, 0},
    {{"--thorough", "about six times the cases, on up to 16 ranks", NULL}, NULL, RUN | NARROWS, cc_set_true, AT(selection.thorough)},
    {{"--case", "just this case, or each that @FILE lists; can be repeated", NULL}, "ID", CC_REPEATS | CC_PREFIXED_PATH, set_case, 0},
    {{"--mode", "tolerance (default), bitwise or exact", NULL}, "NAME", RERUN, set_mode, 0},
    {{"--repeat", "checked calls in each case (default: 2)", NULL}, "N", RUN | RERUN, set_repeat, 0},
    {{"--seed", "changes the inputs, and a campaign's plans (default: 1)", NULL}, "N", RERUN, set_seed, 0},
    {{"--preload", "load this library into the ranks; can be repeated", NULL}, "LIB", PATH | RERUN | ADDS, set_preload, 0},
    {{"--env", "set this in the ranks; can be repeated", NULL}, "NAME=VALUE", RERUN | ADDS, set_env, 0},
    {{"--launcher", "how ranks start, such as 'srun -n {np}'", NULL}, "COMMAND", RERUN, cc_set_text, AT(launcher)},
    {{"--hosts", "run across these, such as a,b or node[1-4]:8 (default: a Slurm allocation's)", NULL}, "HOST,...", CC_REPEATS, cc_set_hosts, 0},
    {{"--hostfile", "the same, with a host on each line", NULL}, "FILE", PATH, cc_set_hostfile, 0},
    {{"--ranks-per-host", "one number for all hosts, or one for each", "--ppn"}, "N,...", CC_REPEATS, set_ranks_per_host, AT(ranks_per_host)},
    {{"--control-address", "the interface or address at which ranks on other hosts reach collcheck (default: any)", NULL},
     "NAME", RERUN, cc_set_text, AT(control_address)},
    {{"--isolate", "rerun a failure on single hosts and on pairs", NULL}, NULL, 0, cc_set_true, AT(isolate)},
    {{"--timeout", "deadline for each case (default: 10, more for large ones)", NULL},
     "SECONDS", RERUN, set_timeout, 0},
    {{"--cut-down", "time for finding the smallest cases that fail alike (default: 30; with --case, 0)", NULL},
     "SECONDS", 0, set_cut_down, AT(cut_down)},
    {{"--strict", "known defects of the library count as failures", NULL}, NULL, RERUN, cc_set_true, AT(strict)},
    {{"--known-defects", "add the entries of this file to the shipped list", NULL},
     "FILE", PATH | RERUN | ADDS, set_known_defects, 0},
    {{"--job", "only these jobs of the suite", NULL}, "NAME,...", WHOLE | RUN | LIST, set_job, OF_SUITE(chosen_jobs)},
    {{"--shard", "only this share of the cases, such as 2/4", NULL}, "K/N", WHOLE, set_shard, 0},
    {{"--dry-run", "list the cases, and run none", NULL}, NULL, WHOLE, cc_set_true, OF_SUITE(dry_run)},
    {{"--fail-fast", "stop at the first failure", NULL}, NULL, WHOLE, cc_set_true, OF_SUITE(fail_fast)},
    {{"--duration", "run again and again with fresh seeds, for a time such as 30m", NULL}, "TIME", WHOLE, set_duration, OF_SUITE(duration)},
    {{"--resume", "go on with the run in this folder", NULL}, "DIR", WHOLE, cc_set_text, OF_SUITE(resume)},
    {{"--rerun-failed", "run the cases that failed there, with the options that they had", NULL},
     "DIR", WHOLE, cc_set_text, OF_SUITE(rerun_failed)},
    {{"--out", "the result folder (default: collcheck-results/TIME)", NULL}, "DIR", WHOLE, cc_set_text, OF_SUITE(out)},
};
// clang-format on

const cc_table cc_run_options = CC_TABLE("option", options);

/* `rows` has room for all. */
static cc_table options_without(unsigned flag, cc_option *rows)
{
    cc_table table = {cc_run_options.noun, rows, 0, sizeof *rows};

    for (size_t i = 0; i < cc_run_options.count; i++)
        if (!(options[i].flags & flag))
            rows[table.count++] = options[i];
    return table;
}

void cc_print_run_options(FILE *out, bool for_audit)
{
    cc_option rows[CC_COUNT_OF(options)];
    const cc_table table = options_without(for_audit ? RUN : AUDIT, rows);

    fputs("Options ('collcheck list' shows the names):\n", out);
    cc_print_options(out, &table);
}

void cc_remember_command(cc_run_request *request, int argc, char **argv)
{
    char *program = strchr(argv[0], '/') ? cc_absolute_path(argv[0]) : cc_copy_string(argv[0]);

    cc_text_add_shell_word(&request->program, program);
    for (int i = 0; i < argc; i++)
        cc_text_add_shell_word(&request->command, argv[i]);
    free(program);
}

static cc_status take_argument(void *target, const char *word, cc_error *err)
{
    const char **argument = target;

    if (*argument || (isdigit((unsigned char)*word) && access(word, F_OK) != 0))
        return cc_fail(err, CC_ERR_INPUT,
                       "unexpected argument '%s'; a run takes one suite, and lists take commas, not spaces",
                       word);
    *argument = word;
    return CC_OK;
}

cc_status cc_collect_options(json_t *choices, bool for_audit, const char **argument, int count, char **words,
                             cc_error *err)
{
    cc_option rows[CC_COUNT_OF(options)];
    const cc_table table = options_without(for_audit ? RUN : 0, rows);

    return cc_parse_words(&(cc_parser){.options = &table,
                                       .target = argument,
                                       .take_argument = argument ? take_argument : NULL,
                                       .collected = choices},
                          count, words, err);
}
