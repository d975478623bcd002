#include "harness/cli/commands.h"

#include "harness/cli/options.h"
#include "harness/cli/topology_options.h"
#include "harness/supervisor/run_record.h"
#include "reports/record/fields.h"
#include "reports/record/own_files.h"
#include "reports/render/formats.h"
#include "reports/render/terminal.h"
#include "reports/summary/proofs.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/numbers.h"
#include "support/paths.h"
#include "synth/picture.h"
#include "synth/prove_sources.h"
#include "synth/solver/synthesize.h"
#include "synth/source.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cc_proof_sink sink;

    cc_prove_config config;
    cc_run_config run; /* for the options that `run` has too */
    bool json;
    cc_synth_config machine; /* for the options that describe one */

    json_t *proofs, *records;
    json_t *ids;        /* how often each was used */
    json_t *complaints; /* a finding for each file that could not be read */
    json_t *picture;    /* of a plan that is the only source; or NULL */
    size_t failed, unreadable;
    cc_results results; /* with --out */
} prove_command;

static cc_status set_mode(void *target, const char *value, cc_error *err)
{
    prove_command *command = target;
    int index = 0;
    const cc_status status = cc_table_find(&cc_modes, value, &index, err);

    command->run.settings.mode = status == CC_OK ? (cc_mode)index : CC_TOLERANCE;
    command->config.options.bitwise = index == CC_BITWISE;
    return index == CC_EXACT
               ? cc_fail(err, CC_ERR_INPUT, "a schedule rounds at each step, so it has no exact mode")
               : status;
}

static cc_status set_runtime(void *target, const char *value, cc_error *err)
{
    int index = 0;
    const cc_status status = cc_table_find(&cc_runtimes, value, &index, err);

    ((prove_command *)target)->config.options.runtime = status == CC_OK ? (cc_runtime)index : CC_ANY_RUNTIME;
    return status;
}

static cc_status set_collective(void *target, const char *value, cc_error *err)
{
    return cc_add_row(&((prove_command *)target)->config.collectives, &cc_collectives, value, err);
}

static cc_status set_np(void *target, const char *value, cc_error *err)
{
    uint64_t ranks = 0;
    const cc_status status = cc_parse_whole(value, 1, CC_MOST_GENERATED_RANKS, &ranks, err);

    cc_numbers_add(&((prove_command *)target)->run.selection.processes, ranks);
    return status;
}

static cc_status set_root(void *target, const char *value, cc_error *err)
{
    uint64_t root = 0;
    const cc_status status = cc_parse_whole(value, 0, CC_MOST_RANKS - 1, &root, err);

    ((prove_command *)target)->config.root = (int)root;
    return status;
}

static cc_status add_source(void *target, const char *value, cc_error *err)
{
    return cc_append_word(&((prove_command *)target)->config.sources, value, err);
}

#define AT(member) offsetof(prove_command, member)
#define OF_MACHINE(member) offsetof(prove_command, machine.member)

// clang-format off
static const cc_option options[] = {
    {{"--mode", "tolerance (default), or bitwise: all ranks must get the same bits", NULL}, "NAME", CC_RERUN, set_mode, 0},
    {{"--runtime", "also apply the limits and operand order of msccl, rccl or azure", NULL}, "NAME", CC_RERUN, set_runtime, 0},
    {{"--root", "the root of a rooted collective (default: found from the file; 0 for a generator)", NULL}, "RANK", CC_RERUN, set_root, 0},
    {{"--collective", "for a generator: its collectives (default: all that it has)", NULL}, "NAME,...", CC_LIST, set_collective, 0},
    {{"--np", "for a generator: rank counts", NULL}, "N,...", CC_LIST, set_np, 0},
    {{"--schedule", "the same as naming it without an option", NULL}, "FILE", 0, add_source, 0},
    {{"--trees", "list the order of reduction of every chunk", NULL}, NULL, 0, cc_set_true, AT(config.options.all_trees)},
    {{"--json", "print JSON", NULL}, NULL, 0, cc_set_true, AT(json)},
    {{"--msccl", "also write the schedule as MSCCL XML", NULL}, "FILE", 0, cc_set_text, AT(config.msccl)},
    {{"--out", "also write case records to this result folder", NULL}, "DIR", 0, cc_set_text, AT(run.out)},
    CC_MODEL_OPTIONS(OF_MACHINE),
    {{"--ranks", "the topology's ranks to time it on (default: the first ones)", NULL}, "RANK,...", CC_LIST, cc_append_word, OF_MACHINE(ranks)},
    CC_TOPOLOGY_OPTIONS(OF_MACHINE),
};
// clang-format on

static const cc_table option_table = CC_TABLE("option", options);

void cc_help_prove(FILE *out)
{
    fputs("A schedule is an MSCCL XML file, a plan, a folder of them, or a generator ('collcheck list "
          "generators').\nWith --topology it is also timed. A plan has its own topology and size.\n\n",
          out);
    cc_print_options(out, &option_table);
    fputs("\nExamples:\n"
          "  collcheck prove allreduce.xml --mode bitwise --runtime rccl\n"
          "  collcheck prove allgather.xml --topology dgx1 --size 64MiB --latency 1us\n"
          "  collcheck prove ring --collective allreduce --np 8 --msccl ring.xml\n",
          out);
}

static cc_status parse(prove_command *s, int argc, char **argv, cc_error *err)
{
    cc_parser parser = {&option_table, s, add_source, &s->run.rerun_options, .narrowing = NULL};

    cc_remember_command(&s->run, argc, argv);

    const cc_status status = cc_parse_words(&parser, argc - 2, argv + 2, err);
    s->config.sizes = s->run.selection.processes.at;
    s->config.size_count = s->run.selection.processes.count;
    if (status == CC_OK && !json_array_size(s->config.sources))
        return cc_fail(err, CC_ERR_INPUT,
                       "prove needs a file, a folder or a generator; see 'collcheck prove --help'");
    return status;
}

static void add_rerun_command(const cc_run_config *run, const json_t *proof, const char *path, cc_text *text)
{
    cc_text_add(text, "%s prove ", run->program.bytes);
    if (path) {
        char *absolute = cc_absolute_path(path);

        cc_text_add_shell_word(text, absolute);
        free(absolute);
    } else {
        cc_text_add(text, "%s --collective %s --np %lld", cc_json_get_text(proof, CC_KEY_SOURCE),
                    cc_json_get_text(proof, CC_KEY_COLLECTIVE), cc_json_get_integer(proof, CC_KEY_NP));
    }
    if (run->rerun_options.length)
        cc_text_add(text, " %s", run->rerun_options.bytes);
}

/* Two folders can have files of one name. The caller frees it. */
static char *new_id(prove_command *s, const json_t *proof, const char *label)
{
    const char *collective = cc_json_get_text(proof, CC_KEY_COLLECTIVE);
    const json_int_t ranks = cc_json_get_integer(proof, CC_KEY_NP);
    char *first = cc_proof_id(collective, ranks, label, 1);
    const json_int_t repeat = cc_json_get_integer(s->ids, first) + 1;

    json_object_set_new_nocheck(s->ids, first, json_integer(repeat));
    free(first);
    return cc_proof_id(collective, ranks, label, repeat);
}

static void take_proof(cc_proof_sink *sink, json_t *proof, const cc_schedule_origin *origin)
{
    prove_command *s = (prove_command *)sink;
    const char *label = origin->label;
    char *id = new_id(s, proof, label);
    cc_text rerun = {0};

    add_rerun_command(&s->run, proof, origin->path, &rerun);
    s->failed += cc_json_is(proof, CC_KEY_VERDICT, "fail");
    if (!s->json)
        cc_print_proof(stdout, proof, s->config.options.all_trees);
    if (s->run.out && origin->plan && !label && !s->picture)
        s->picture = cc_draw_plan(origin->plan);
    json_array_append_new(s->records, cc_proof_record(proof, id, rerun.bytes));
    json_array_append_new(s->proofs, proof);
    free(id);
    cc_text_free(&rerun);
}

static void complain(cc_proof_sink *sink, const char *path, const cc_error *why)
{
    prove_command *s = (prove_command *)sink;

    fflush(stdout);
    cc_print_line(stderr, "collcheck: %s", why->message);
    json_array_append_new(s->complaints,
                          json_pack("{ss so so}", CC_KEY_KIND, "invalid", CC_KEY_MESSAGE,
                                    cc_json_text(why->message), CC_KEY_SOURCE, cc_json_text(path)));
    s->unreadable++;
}

/* The results may go into the folder that is proved. */
static bool is_own_report(const char *path)
{
    cc_error err;

    return strcmp(basename(path), "junit.xml") == 0 && cc_check_own_file(path, CC_OWN_REPORT, &err) == CC_OK;
}

/* With one schedule, its proof's fields are also at the top. */
static void print_json(const prove_command *s)
{
    const bool alone = json_array_size(s->proofs) == 1 && !s->unreadable;
    json_t *whole = alone ? json_copy(json_array_get(s->proofs, 0)) : json_object(),
           *findings = json_copy(s->complaints);

    for (size_t i = 0; i < json_array_size(s->proofs); i++) {
        const json_t *proof = json_array_get(s->proofs, i), *own = json_object_get(proof, CC_KEY_FINDINGS);

        for (size_t k = 0; k < json_array_size(own); k++) {
            json_t *finding = json_copy(json_array_get(own, k));

            json_object_set(finding, CC_KEY_SOURCE, json_object_get(proof, CC_KEY_SOURCE));
            json_array_append_new(findings, finding);
        }
    }
    cc_json_set_text(whole, CC_KEY_VERDICT, s->failed || s->unreadable ? "fail" : "pass");
    json_object_set_new(whole, CC_KEY_FINDINGS, findings);
    if (!alone)
        json_object_set(whole, CC_KEY_SCHEDULES, s->proofs);
    json_dumpf(whole, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(whole);
}

/* With no summary if a file could not be read, so that the folder counts as incomplete. */
static cc_status write_results(const prove_command *s, double seconds, cc_error *err)
{
    json_t *first = cc_basic_run_record(&s->run, json_array_size(s->records) + s->unreadable);
    cc_overview overview = {0};

    cc_json_set_text(first, CC_KEY_RUNTIME, cc_limits_of(s->config.options.runtime)->label.name);
    if (s->picture)
        json_object_set(first, CC_KEY_PLAN, s->picture);
    cc_overview_add(&overview, first);

    cc_status status = cc_results_append(&s->results, first, err);
    for (size_t i = 0; status == CC_OK && i < json_array_size(s->records); i++) {
        cc_overview_add(&overview, json_array_get(s->records, i));
        status = cc_results_append(&s->results, json_array_get(s->records, i), err);
    }

    json_t *last = cc_summary_record(&overview, seconds);
    if (status == CC_OK && !s->unreadable) {
        status = cc_results_append(&s->results, last, err);
        cc_overview_add(&overview, last);
    }
    if (status == CC_OK)
        status = cc_write_reports(&overview, &s->results, err);
    cc_overview_free(&overview);
    json_decref(first);
    json_decref(last);
    return status;
}

static cc_status describe_machine(prove_command *s, cc_topology *t, cc_error *err)
{
    const cc_synth_config *m = &s->machine;
    const cc_topology_facts *f = &m->facts;

    s->config.timing =
        (cc_timing_config){m->topology ? t : NULL, m->bytes, m->latency, m->message_cost, m->ranks};
    if (m->topology)
        return cc_load_topology(m, t, err);
    return json_array_size(m->degraded) || json_array_size(m->removed) || m->nvlink_peers || f->hosts ||
                   f->nic >= 0 || f->pci >= 0 || f->cpu >= 0 || f->nvlink >= 0 || f->nvswitch >= 0
               ? cc_fail(err, CC_ERR_INPUT, "the options that change or complete a topology need --topology")
               : CC_OK;
}

/* While earlier results are still in place. */
static cc_status check_files(const cc_prove_config *config, const char *out, cc_error *err)
{
    json_t *inputs = json_array(), *outputs = json_array();
    cc_status status = out ? cc_check_result_folder(out, outputs, err) : CC_OK;

    if (status == CC_OK)
        status = cc_check_sources(config, err);
    for (size_t i = 0; i < json_array_size(config->sources); i++) {
        const char *word = cc_json_text_at(config->sources, i);

        json_array_append_new(inputs, json_stringn_nocheck(word, (size_t)(cc_schedule_part(word) - word)));
    }
    cc_add_path(inputs, config->timing.topology ? config->timing.topology->source : NULL);
    cc_add_path(outputs, config->msccl);
    if (status == CC_OK)
        status = cc_check_apart(inputs, outputs, err);
    json_decref(inputs);
    json_decref(outputs);
    return status == CC_OK ? cc_check_named_output(config->msccl, CC_OWN_SCHEDULE, out, err) : status;
}

cc_status cc_command_prove(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    const double start = cc_now();
    prove_command s = {.sink = {take_proof, complain, is_own_report},
                       .config = {.sources = json_array(), .root = -1},
                       .machine = cc_new_synth_config(),
                       .proofs = json_array(),
                       .records = json_array(),
                       .ids = json_object(),
                       .complaints = json_array(),
                       .results = {.fd = -1, .lock = -1}};
    cc_topology topology = {0};

    cc_run_config_init(&s.run);

    cc_status status = parse(&s, argc, argv, err);
    if (status == CC_OK)
        status = describe_machine(&s, &topology, err);
    if (status == CC_OK)
        status = check_files(&s.config, s.run.out, err);
    if (status == CC_OK && s.run.out)
        status = cc_results_create(&s.results, s.run.out, err);
    if (status == CC_OK)
        status = cc_prove_sources(&s.config, &s.sink, err);
    if (status == CC_OK && s.json)
        print_json(&s);
    else if (status == CC_OK && json_array_size(s.proofs) > 1)
        printf("\n%s: %zu passed, %zu failed\n",
               s.failed       ? "FAILED"
               : s.unreadable ? "INCOMPLETE"
                              : "PASSED",
               json_array_size(s.proofs) - s.failed, s.failed);
    if (status == CC_OK && s.run.out)
        status = write_results(&s, cc_now() - start, err);
    if (status == CC_OK && s.unreadable)
        status =
            cc_fail(err, CC_ERR_INPUT, "%zu file%s could not be read", s.unreadable, cc_plural(s.unreadable));
    *verdict = s.failed ? CC_EXIT_FAILED : CC_EXIT_HELD;
    cc_results_close(&s.results);
    json_decref(s.proofs);
    json_decref(s.records);
    json_decref(s.ids);
    json_decref(s.complaints);
    json_decref(s.picture);
    json_decref(s.config.sources);
    free(s.config.msccl);
    cc_topology_free(&topology);
    cc_synth_config_free(&s.machine);
    cc_run_config_free(&s.run);
    return status;
}
