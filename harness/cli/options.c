#include "harness/cli/options.h"

#include "harness/cli/choices.h"
#include "harness/cli/setters.h"
#include "harness/cli/subject.h"
#include "support/memory.h"
#include "support/secrets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Short names, for the table. */
enum {
    LIST = CC_LIST,
    PATH = CC_PATH,
    RERUN = CC_RERUN,
    NARROWS = CC_NARROWS,
    RUN = CC_NOT_FOR_AUDIT,
    AUDIT = CC_ONLY_FOR_AUDIT,
    WHOLE = CC_WHOLE_RUN,
    ADDS = CC_ADDS,
    SETUP = CC_SETUP
};

#define OF_SUITE(member) offsetof(cc_suite, member)
#define AT(member) offsetof(cc_run_config, member)

// clang-format off
static const cc_option options[] = {
    {{"--np", "rank counts, such as 2-4,8 (default: 1-8 for MPI on one host; in an audit, 6)", "--ranks -n"}, "N,...", LIST | NARROWS, cc_add_np, AT(selection.processes)},
    {{"--collective", "only these collectives, such as allreduce", NULL}, "NAME,...", LIST | NARROWS, cc_add_collective, 0},
    {{"--type", "only these types, such as f32,bf16", NULL}, "NAME,...", LIST | NARROWS, cc_add_type, AT(selection.types)},
    {{"--op", "only these ops, such as sum", NULL}, "NAME,...", LIST | NARROWS, cc_add_op, AT(selection.ops)},
    {{"--count", "only these counts, such as 1000,4M", NULL}, "N,...", LIST | NARROWS, cc_add_count, AT(selection.counts)},
    {{"--preload", "test the collectives that this library replaces; can be repeated", NULL}, "LIB", PATH | RERUN | ADDS | CC_FIRST_WINS | SETUP, cc_add_word, AT(preloads)},
    {{"--mpi", "which MPI to test: a name from 'collcheck list mpi', or the folder where one is installed", NULL},
     "NAME|PREFIX", CC_FOLDER_OR_NAME | RERUN | CC_KEYED | SETUP, NULL, AT(named_builds)},
    {{"--backend", "what is tested: mpi (default), nccl, torch:NAME, reproducible, or plugin:LIB.so", NULL}, "NAME", ADDS | CC_PREFIXED_PATH, cc_set_backend, 0},
    {{"--mode", "how results are judged: tolerance (default), bitwise or exact", NULL}, "NAME", RERUN, cc_set_mode, 0},
    {{"--out", "the result folder (default: collcheck-results/TIME)", NULL}, "DIR", WHOLE, cc_set_text, OF_SUITE(out)},

    {{"--require", "factors that must not change the bits, all or none (default: ranks,repeat,relaunch)", NULL},
     "FACTOR,...", AUDIT | LIST | RERUN, cc_add_required, 0},
    {{"--only", "only these factors, or the studies order, switches, accuracy and nan", NULL},
     "NAME,...", AUDIT | LIST | NARROWS, cc_add_study, AT(selection.studies)},
    {{"--trials", "how many repeats and arrival orders to try (default: 64)", NULL}, "N", AUDIT | RERUN, cc_set_trials, 0},

    {{"--case", "just this case, or each that @FILE lists; can be repeated", NULL}, "ID", CC_REPEATS | CC_PREFIXED_PATH, cc_add_cases, 0},
    {{"--scenario", "what to test, or all (default: matched)", NULL}, "NAME,...", RUN | LIST | NARROWS, cc_add_scenario, AT(selection.scenarios)},
    {{"--algorithm", "force these algorithms of the library, or all", NULL},
     "NAME,...", LIST | NARROWS, cc_add_word, AT(selection.algorithms)},
    {{"--form", "only blocking, nonblocking or persistent calls", NULL}, "NAME,...", LIST | NARROWS, cc_add_form, AT(selection.forms)},
    {{"--comm", "only these communicators, such as world or inter", NULL}, "NAME,...", RUN | LIST | NARROWS, cc_add_comm, AT(selection.comms)},
    {{"--inputs", "only these input families, such as witness", NULL}, "NAME,...", LIST | NARROWS, cc_add_family, AT(selection.families)},
    {{"--idiom", "only calls that are made in these ways, such as none or bottom", NULL}, "NAME,...", RUN | LIST | NARROWS, cc_add_idiom, AT(selection.idioms)},
    {{"--topology", "only neighbourhood collectives, on these topologies, such as torus", NULL}, "NAME,...", RUN | LIST | NARROWS, cc_add_process_topology, AT(selection.topologies)},
    {{"--without", "leave these values out, such as shape=vector,negative or comm=split; can be repeated", NULL},
     "TRAIT=VALUE,...", NARROWS | ADDS, cc_add_exclusions, AT(selection.without)},
    {{"--strength", "the sweep runs every combination of the values of any N parameters (default: 3)", NULL}, "N", RUN | NARROWS, cc_set_strength, 0},
    {{"--largest", "the size of the sweep's largest buffers (default: 32M)", NULL}, "BYTES", RUN | NARROWS, cc_set_largest, 0},
    {{"--thorough", "strength 4, on up to 16 ranks; more cases of the other scenarios too", NULL}, NULL, RUN | NARROWS, cc_set_true, AT(selection.thorough)},
    {{"--explore", "after the sweep, search this long for thresholds and unreached code, such as 60s", NULL},
     "TIME", WHOLE | RUN, cc_set_seconds, OF_SUITE(explore)},

    {{"--seed", "changes the inputs, and a campaign's plans (default: 1)", NULL}, "N", 0, cc_set_seed, 0},
    {{"--data", "your own inputs: 'g{rank}.npy', 'g{rank}.safetensors#TENSOR', or with --type 'g{rank}.bin' or 'g{rank}#raw'", NULL},
     "PATTERN", PATH | RERUN, cc_set_text, AT(data_pattern)},
    {{"--repeat", "checked calls in each case (default: 2)", NULL}, "N", RUN | RERUN, cc_set_repeat, 0},
    {{"--wire-type", "the narrowest type that a sum or an average passes through, such as bf16", NULL}, "NAME", RERUN, cc_set_wire_type, AT(settings.wire_type)},
    {{"--wire-error", "what quantising may add to the error, as a share of each rank's largest magnitude, such as 1%", NULL},
     "SHARE", RERUN, cc_set_wire_error, AT(settings.wire_error)},
    {{"--timeout", "deadline for each case (default: 10, more for large ones)", NULL},
     "SECONDS", RERUN, cc_set_seconds, AT(timeout)},
    {{"--strict", "known defects of the library count as failures", NULL}, NULL, RERUN, cc_set_true, AT(strict)},
    {{"--known-defects", "add the entries of this file to the shipped list", NULL},
     "FILE", PATH | RERUN | ADDS | SETUP, cc_add_word, AT(defect_files)},
    {{"--cut-down", "time for shrinking failures and measuring their triggers (default: 30; with --case, 0)", NULL},
     "SECONDS", 0, cc_set_seconds_or_zero, AT(shrink_seconds)},

    {{"--dry-run", "list the cases, and run none", NULL}, NULL, WHOLE, cc_set_true, OF_SUITE(dry_run)},
    {{"--job", "only these entries of the suite", NULL}, "NAME,...", WHOLE | RUN | LIST, cc_add_word, OF_SUITE(chosen_entries)},
    {{"--shard", "only this share of the cases, such as 2/4", NULL}, "K/N", WHOLE, cc_set_shard, 0},
    {{"--fail-fast", "stop at the first failure", NULL}, NULL, WHOLE, cc_set_true, OF_SUITE(fail_fast)},
    {{"--duration", "run again and again with fresh seeds, for a time such as 30m", NULL}, "TIME", WHOLE, cc_set_seconds, OF_SUITE(duration)},
    {{"--resume", "go on with the run in this folder", NULL}, "DIR", WHOLE, cc_set_text, OF_SUITE(resume)},
    {{"--rerun-failed", "run the cases that failed there, with the options that they had", NULL},
     "DIR", WHOLE, cc_set_text, OF_SUITE(rerun_failed)},
    {{"--cases-of", "run exactly the cases of that run, on the library that the other options name", NULL},
     "DIR", WHOLE, cc_set_text, OF_SUITE(cases_of)},
    {{"--optional", "in a suite: leave the entry out, with a note, if the backend cannot run it", NULL}, NULL, RUN, cc_set_true, AT(is_optional)},

    {{"--env", "set this in the ranks; can be repeated", NULL}, "NAME=VALUE", RERUN | ADDS | SETUP, cc_add_variable, 0},
    {{"--preload-tool", "load a library that is not under test, such as an allocator; can be repeated", NULL},
     "LIB", PATH | RERUN | ADDS | CC_FIRST_WINS | SETUP, cc_add_word, AT(tools)},
    {{"--launcher", "how ranks start, such as 'srun -n {np}'", NULL}, "COMMAND", RERUN | SETUP, cc_set_text, AT(launcher)},
    {{"--hosts", "run across these, such as a,b or node[1-4]:8 (default: a Slurm allocation's)", NULL}, "HOST,...", CC_REPEATS | CC_NAMES_HOSTS | SETUP, cc_set_hosts, 0},
    {{"--hostfile", "the same, from a hostfile of Open MPI, MPICH or a scheduler", NULL}, "FILE", PATH | CC_NAMES_HOSTS | SETUP, cc_set_hostfile, 0},
    {{"--ranks-per-host", "one number for all hosts, or one for each", "--ppn"}, "N,...", CC_REPEATS | SETUP, cc_add_to_list, AT(ranks_per_host)},
    {{"--may-differ", "variables that ranks are meant to have differently; * matches any text", NULL}, "NAME,...", RERUN | ADDS | SETUP | CC_LIST, cc_append_word, AT(may_differ)},
    {{"--control-address", "the interface or address at which ranks on other hosts reach collcheck, or any (default: by their routes)", NULL},
     "NAME", RERUN | SETUP, cc_set_text, AT(control_address)},
    {{"--isolate", "rerun a failure on single hosts and on pairs", NULL}, NULL, SETUP, cc_set_true, AT(isolate)},

    {{"--schedule", "run this MSCCL XML, plan, or generator such as ring over the backend's messages", NULL},
     "FILE", CC_MAY_BE_PATH, cc_set_schedule, 0},
    {{"--rounds", "run the schedule as global rounds, as over a transport without tags", NULL},
     NULL, RERUN, cc_set_true, AT(rounds)},

    {{"--python", "the interpreter that has PyTorch (default: python3)", NULL}, "PATH", PATH | RERUN | SETUP, cc_set_text, AT(script.interpreter)},
    {{"--function", "test this Python collective; it takes the arguments of the torch.distributed function that --collective names", NULL},
     "MODULE:NAME", CC_KEYED, NULL, AT(script.named)},
    {{"--hook", "test this DDP communication hook", NULL}, "MODULE:NAME", CC_KEYED, NULL, AT(script.named)},
    {{"--setup", "makes the state of the function or hook, once for each group", NULL}, "MODULE:NAME", CC_KEYED, NULL, AT(script.named)},
    {{"--signature", "the torch.distributed function whose arguments it takes, where --collective does not say", NULL},
     "NAME", CC_KEYED, NULL, AT(script.named)},
    {{"--import", "import this first, such as a module that registers a backend; can be repeated", NULL},
     "MODULE", RERUN | ADDS, cc_add_word, AT(script.imports)},
    {{"--python-path", "look for modules here too; can be repeated", NULL}, "DIR", PATH | RERUN | ADDS | CC_FIRST_WINS, cc_add_word, AT(script.paths)},

    {{"--nccl", "test this build of libnccl.so; chooses --backend nccl", NULL}, "LIB", PATH | RERUN | CC_KEYED | SETUP, NULL, AT(named_builds)},
    {{"--devices", "the CUDA devices of a host's first, second and further ranks (default: 0,1,...)", NULL},
     "N,...", LIST | RERUN | SETUP, cc_add_device_index, AT(devices)},
    {{"--share-device", "let ranks share a device, as a functional test", NULL}, NULL, RERUN | SETUP, cc_set_true, AT(share_device)},

    {{"--inject", "a fault, such as kill:rank=2,call=7 or kill:host=NAME; can be repeated", NULL}, "FAULT", RUN | NARROWS | CC_REPEATS, cc_add_faults, 0},
    {{"--campaign", "draw this many fault plans from --seed", NULL}, "N", RUN | NARROWS, cc_set_campaign, 0},
    {{"--replace", "a new process takes a lost one's rank; otherwise the others close up", NULL},
     NULL, RUN | NARROWS, cc_set_true, AT(selection.replace)},
    {{"--recovery", "how to recover: ulfm, survivors or relaunch (default: the library's best)", NULL},
     "NAME", RUN | RERUN, cc_set_recovery, 0},
    {{"--patience", "silence after which a rank counts as dead or absent (default: 1)", NULL},
     "SECONDS", RUN | RERUN, cc_set_patience, 0},

    {{"--unguarded", "mismatch: let the bad calls reach the library, and show what it does", NULL},
     NULL, RUN | NARROWS, cc_set_true, AT(selection.unguarded)},
    {{"--batch-sizes", "training: examples or tokens on each rank; shows the bias and the right weights", NULL},
     "N,...", RUN | LIST | NARROWS, cc_add_batch_size, AT(selection.batch_sizes)},
    {{"--absent", "membership: how many ranks an omission leaves out (default: 0,1)", NULL},
     "K,...", RUN | LIST | NARROWS, cc_add_absent, AT(selection.absent)},
};

/* The parts of the help: the first option of each, and its heading. */
static const cc_label groups[] = {
    {"--np", "Everyday options", NULL},
    {"--require", "What an audit asks", NULL},
    {"--case", "Choosing cases", NULL},
    {"--seed", "Inputs and verdicts", NULL},
    {"--dry-run", "Suites and parts of a run", NULL},
    {"--env", "Starting the ranks", NULL},
    {"--schedule", "Schedules", NULL},
    {"--python", "PyTorch", NULL},
    {"--nccl", "NCCL", NULL},
    {"--inject", "Faults", NULL},
    {"--unguarded", "Other scenarios", NULL},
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
    const char *heading = NULL;
    size_t next = 0;

    for (const cc_option *o = options; o < options + CC_COUNT_OF(options); o++) {
        if (next < CC_COUNT_OF(groups) && strcmp(o->label.name, groups[next].name) == 0)
            heading = groups[next++].help;
        if (o->flags & (for_audit ? RUN : AUDIT))
            continue;
        if (heading)
            fprintf(out, "%s%s:\n", o == options ? "" : "\n", heading);
        heading = NULL;
        cc_print_option(out, o);
    }
    fputs("\n'collcheck list' shows the names that these options take.\n", out);
}

void cc_remember_command(cc_run_config *config, int argc, char **argv)
{
    char *program = strchr(argv[0], '/') ? cc_absolute_path(argv[0]) : cc_copy_string(argv[0]);

    cc_text_add_shell_word(&config->program, program);
    cc_text_add_own_command(&config->command, argc, argv);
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

cc_status cc_take_choices(cc_run_config *config, json_t *choices, cc_document *d, cc_error *err)
{
    cc_parser parser = {.options = &cc_run_options, .target = config, .rerun = &config->rerun_options};
    json_t *own = cc_choices_with(&cc_run_options, choices, CC_WHOLE_RUN, false);
    const cc_status status = cc_apply_choices(&parser, own, d, err);

    json_decref(own);
    if (status == CC_OK && parser.narrowing && json_array_size(config->case_ids))
        return cc_fail(err, CC_ERR_INPUT, "--case says all about its case, so %s cannot go with it",
                       parser.narrowing->label.name);
    return status;
}
