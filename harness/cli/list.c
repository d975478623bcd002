#include "harness/cli/commands.h"

#include "harness/cli/assemble.h"
#include "harness/cli/options.h"
#include "harness/cli/subject.h"
#include "harness/cli/suite_file.h"
#include "harness/supervisor/defects/known_defects.h"
#include "harness/supervisor/job/probe.h"
#include "harness/supervisor/run.h"
#include "harness/supervisor/settle/installations.h"
#include "harness/supervisor/settle/settle.h"
#include "oracles/judge/causes.h"
#include "oracles/judge/finding.h"
#include "reports/record/factors.h"
#include "reports/record/fields.h"
#include "reports/render/terminal.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/generators/generators.h"
#include "synth/schedule/msccl.h"
#include "synth/topology/topology.h"

#include <stdlib.h>

static void print_table(FILE *out, const cc_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        cc_print_line(out, "%-22s %s", cc_table_label(table, i)->name, cc_table_label(table, i)->help);
}

static cc_status list_backends(cc_run_config *config, cc_error *err)
{
    const cc_table values = cc_backend_values(config->manifests);

    (void)err;
    print_table(stdout, &values);
    free((void *)values.rows);
    return CC_OK;
}

static void print_library(const char *name, const cc_run_config *config, const char *remark)
{
    json_t *library = NULL;
    cc_error err;

    if (!config->backend->worker)
        cc_print_line(stdout, "%-22s absent from this build", name);
    else if (cc_check_library(config, &library, &err) != CC_OK)
        cc_print_line(stdout, "%-22s %s", name, err.message);
    else
        cc_print_line(stdout, "%-22s %s %s (%s)%s", name, cc_json_get_text(library, CC_KEY_NAME),
                      cc_json_get_text(library, CC_KEY_VERSION), cc_json_get_text(library, CC_KEY_PATH),
                      remark);
    json_decref(library);
}

/* Those that have names; or only the one that the options choose. */
static cc_status list_installations(cc_run_config *config, cc_error *err)
{
    const char *chosen = cc_json_get_text(config->named_builds, config->backend->label.name);

    (void)err;
    if (*chosen) {
        print_library(chosen, config, "");
        return CC_OK;
    }
    for (size_t i = 0; i < config->manifests->backend_count; i++) {
        const cc_backend_manifest *backend = &config->manifests->backends[i];

        for (size_t k = 0; k < backend->other_build.installation_count; k++) {
            const cc_installation *installation = &backend->other_build.installations[k];
            cc_run_config with_it = {0};

            cc_use_installation(&with_it, installation);
            print_library(installation->label.name, &with_it, k == 0 ? "; the default" : "");
            cc_build_free(&with_it.build);
        }
    }
    return CC_OK;
}

static cc_status list_algorithms(cc_run_config *config, cc_error *err)
{
    const cc_set collectives = config->selection.collectives ? config->selection.collectives : CC_EVERYTHING;
    cc_capabilities capabilities;

    if (!config->selection.algorithms)
        config->selection.algorithms = json_pack("[s]", "all");

    cc_status status = cc_ask_capabilities(config, &capabilities, err);
    for (int i = 0; status == CC_OK && i < capabilities.algorithm_count; i++) {
        const cc_algorithm *algorithm = &capabilities.algorithms[i];
        char *forms = cc_names_in(&cc_forms, algorithm->forms);

        if (collectives & CC_MEMBER(algorithm->collective))
            cc_print_line(stdout, "%-22s %-34s %s%s", cc_contract_of(algorithm->collective)->label.name,
                          algorithm->name, forms ? forms : "",
                          algorithm->segmented ? "; takes a segment size" : "");
        free(forms);
    }
    return status;
}

static void print_members(const char *title, const cc_table *table, cc_set members)
{
    char *names = cc_names_in(table, members);

    if (names)
        cc_print_line(stdout, "%-22s %s", title, names);
    free(names);
}

static cc_status list_support(cc_run_config *config, cc_error *err)
{
    cc_capabilities can;
    const cc_status status = cc_ask_capabilities(config, &can, err);

    if (status != CC_OK)
        return status;
    print_members("collectives", &cc_collectives, can.collectives);
    print_members("forms", &cc_forms, can.forms);
    print_members("types", &cc_types, can.types & ~can.emulated_types);
    print_members("emulated types", &cc_types, can.emulated_types);
    print_members("ops", &cc_ops, can.ops);
    print_members("comms", &cc_comm_kinds, cc_comms_of(&can));
    print_members("shapes", &cc_datatype_pairs, can.datatypes);
    print_members("idioms", &cc_idioms, can.idioms);
    print_members("recoveries", &cc_recoveries, can.recoveries | CC_MEMBER(CC_RECOVER_RELAUNCH));
    return CC_OK;
}

static cc_status list_suites(cc_run_config *config, cc_error *err)
{
    (void)config;
    return cc_list_suites(err);
}

static cc_status list_situations(cc_run_config *config, cc_error *err)
{
    (void)config, (void)err;
    for (size_t i = 0; i < cc_scenarios.count; i++) {
        const cc_table *situations = cc_scenario_at(i)->syntax.situations;

        for (size_t k = 0; situations && k < situations->count; k++)
            cc_print_line(stdout, "%-11s %-24s %s", cc_scenario_at(i)->syntax.label.name,
                          cc_table_label(situations, k)->name, cc_table_label(situations, k)->help);
    }
    return CC_OK;
}

static cc_status list_defects(cc_run_config *config, cc_error *err)
{
    cc_defects defects = {0};
    cc_status status = cc_defects_load(&defects, config->defect_files, err);

    for (size_t i = 0; status == CC_OK && i < defects.count; i++) {
        const cc_defect *defect = &defects.at[i];

        if (defect->is_further_trigger)
            continue;
        cc_print_line(stdout, "%s", defect->id);
        for (const cc_releases *r = defect->releases; r < defect->releases + defect->release_count; r++)
            cc_print_line(stdout, "  %s, %s to %s", r->library, r->first ? r->first : "any version",
                          r->last ? r->last : "the latest");
        cc_print_line(stdout, "  %s", defect->reason);
    }
    cc_defects_free(&defects);
    return status;
}

typedef struct {
    cc_label label;
    const cc_table *tables[2];
    cc_status (*print)(cc_run_config *config, cc_error *err);
} topic;

static const topic topics[] = {
    {{"backends", "libraries that can be tested", "backend"}, {NULL}, list_backends},
    {{"mpi", "values of --mpi, and the library that each loads", "mpis libraries"},
     {NULL},
     list_installations},
    {{"scenarios", "what can be tested", "scenario"}, {&cc_scenarios}, NULL},
    {{"collectives", "values of --collective", "collective"}, {&cc_collectives}, NULL},
    {{"types", "values of --type", "type"}, {&cc_types}, NULL},
    {{"ops", "values of --op", "op"}, {&cc_ops}, NULL},
    {{"forms", "values of --form", "form"}, {&cc_forms}, NULL},
    {{"inputs", "values of --inputs", NULL}, {&cc_families}, NULL},
    {{"modes", "values of --mode", "mode"}, {&cc_modes}, NULL},
    {{"algorithms", "values of --algorithm; asks the library", "algorithm"}, {NULL}, list_algorithms},
    {{"support", "the calls that a backend can make; asks the library", NULL}, {NULL}, list_support},
    {{"cases", "the ids that 'run' would check with the same options; asks the library", "case"},
     {NULL},
     NULL},
    {{"suites", "the installed suites", "suite"}, {NULL}, list_suites},
    {{"situations", "the cases of the scenarios other than matched", NULL}, {NULL}, list_situations},
    {{"factors", "values of audit's --require", "factor"}, {&cc_factors}, NULL},
    {{"generators", "classic algorithms, for --schedule and prove", "schedules"}, {&cc_generators}, NULL},
    {{"topologies", "built-in values of synth's --topology", "topology"}, {&cc_builtin_topologies}, NULL},
    {{"runtimes", "values of prove's --runtime", "runtime"}, {&cc_runtimes}, NULL},
    {{"faults", "kinds and moments of --inject", "fault"}, {&cc_fault_kinds, &cc_moments}, NULL},
    {{"recoveries", "values of --recovery", "recovery"}, {&cc_recoveries}, NULL},
    {{"comms", "values of --comm", NULL}, {&cc_comm_kinds}, NULL},
    {{"neighbours", "values of run's --topology", "neighbors"}, {&cc_process_topologies}, NULL},
    {{"shapes", "derived types in case ids", NULL}, {&cc_datatype_pairs}, NULL},
    {{"idioms", "less usual ways to make a call, for --idiom", NULL}, {&cc_idioms}, NULL},
    {{"placements", "of ranks on several hosts, in case ids", NULL}, {&cc_rank_placements}, NULL},
    {{"layouts", "layouts of variable collectives in case ids", NULL}, {&cc_layouts}, NULL},
    {{"traits", "fields that describe a case", NULL}, {&cc_traits}, NULL},
    {{"kinds", "ways in which a case fails", NULL}, {&cc_kinds}, NULL},
    {{"causes", "likely causes of a wrong or differing result", NULL},
     {&cc_causes, &cc_difference_causes},
     NULL},
    {{"defects", "known defects of libraries", "known-defects"}, {NULL}, list_defects},
};

static const cc_table topic_table = CC_TABLE("list", topics);

void cc_help_list(FILE *out)
{
    print_table(out, &topic_table);
}

cc_status cc_command_list(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    cc_run_config config;
    int index = 0;

    *verdict = CC_EXIT_HELD;
    if (argc == 2) {
        cc_help_list(stdout);
        return CC_OK;
    }

    cc_status status = cc_table_find(&topic_table, argv[2], &index, err);
    if (status != CC_OK)
        return status;
    if (cc_same_name(topics[index].label.name, "cases"))
        return cc_run_command_line(&(cc_command_line){argc, argv, .first = 3, .only_lists = true}, verdict,
                                   err);

    json_t *choices = json_object();
    cc_run_config_init(&config);
    config.only_asks = true;
    status = cc_collect_options(choices, false, NULL, argc - 3, argv + 3, err);
    if (status == CC_OK)
        status = cc_take_choices(&config, choices, NULL, err);
    if (status == CC_OK)
        status = cc_settle_config(&config, err);
    json_decref(choices);
    for (size_t i = 0; status == CC_OK && i < CC_COUNT_OF(topics[index].tables) && topics[index].tables[i];
         i++)
        print_table(stdout, topics[index].tables[i]);
    if (status == CC_OK && topics[index].print)
        status = topics[index].print(&config, err);
    cc_run_config_free(&config);
    return status;
}
