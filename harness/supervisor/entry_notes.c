/* What an entry's verdicts do not show, as notes for the summary. */
#include "harness/supervisor/entry_run.h"

#include "harness/supervisor/id_filters.h"
#include "reports/record/factors.h"
#include "reports/record/fields.h"
#include "reports/summary/subjects.h"
#include "support/json.h"

#include <stdlib.h>

/* The job at hand is the largest packed one, and a placement may reach further hosts. */
static json_t *hosts_with_ranks(const cc_entry_run *run)
{
    json_t *names = json_copy(run->runner.jobs.job.hosts);

    for (size_t i = 0; i < run->case_list.group_count; i++) {
        const cc_launch_group *group = &run->case_list.groups[i];
        cc_hosts used = cc_hosts_of_job(&run->entry->config.hosts, group->processes, group->placement);

        for (size_t host = 0; group->placement != CC_PACKED && host < used.count; host++)
            json_array_append_new(names, json_string(used.at[host].name));
        cc_hosts_free(&used);
    }
    return names;
}

/* A pass says nothing of a host that had no rank, or was another than its name says. */
void cc_entry_run_note_hosts(const cc_entry_run *run)
{
    const cc_hosts *hosts = &run->entry->config.hosts;
    const cc_job *job = &run->runner.jobs.job;
    json_t *used = hosts_with_ranks(run);
    cc_text idle = {0};

    for (size_t i = 0; i < hosts->count; i++)
        if (!cc_json_lists(used, hosts->at[i].name))
            cc_text_add_item(&idle, ", ", "%s", hosts->at[i].name);
    json_decref(used);
    if (idle.length)
        json_array_append_new(
            run->writer->notes,
            cc_json_format("No case has more than %d ranks, so these hosts got none: %.500s.", job->processes,
                           idle.bytes));
    for (int i = 0; hosts->count && i < job->processes; i++)
        if (cc_host_named(hosts, job->places[i].own_name) < 0 &&
            (!i || strcmp(job->places[i - 1].host, job->places[i].host) != 0))
            json_array_append_new(run->writer->notes,
                                  cc_json_format("The ranks for %s ran on a host that calls itself %s.",
                                                 job->places[i].host, job->places[i].own_name));
    cc_text_free(&idle);
}

static void note_idle_option(const cc_entry_run *run, bool is_given, const char *option, const char *why)
{
    if (is_given)
        json_array_append_new(run->writer->notes,
                              cc_json_format("--%s has no effect, since %s.", option, why));
}

static void note_idle_options(const cc_entry_run *run)
{
    static const char no_sweep[] = "only the sweep of matched cases takes it";
    const cc_selection *selection = &run->entry->config.selection;

    if (!(selection->scenarios & CC_MEMBER(CC_MATCHED)) || selection->has_data) {
        note_idle_option(run, selection->strength, "strength", no_sweep);
        note_idle_option(run, selection->idioms & ~CC_MEMBER(CC_NO_IDIOM), "idiom", no_sweep);
        note_idle_option(run, selection->comms & ~CC_MEMBER(CC_WORLD), "comm", no_sweep);
        note_idle_option(run, selection->topologies, "topology", no_sweep);
        note_idle_option(run, selection->largest && !(selection->scenarios & CC_MEMBER(CC_AUDIT)), "largest",
                         no_sweep);
    } else if (selection->counts.count || selection->algorithms) {
        note_idle_option(run, selection->largest, "largest",
                         "a sweep with --count or --algorithm has no ladder");
    }
}

static void note_missing(const cc_entry_run *run, const cc_table *names, cc_set named, cc_set listed)
{
    /* "all" asks for whatever there is. */
    char *missing =
        named && named != CC_MEMBER(names->count) - 1 ? cc_names_in(names, named & ~listed) : NULL;

    if (missing)
        json_array_append_new(run->writer->notes,
                              cc_json_format("No case has the %s %s, because the other options rule it out.",
                                             names->noun, missing));
    free(missing);
}

static void note_missing_levels(const cc_entry_run *run)
{
    const cc_selection *selection = &run->entry->config.selection;

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        note_missing(run, cc_parameters[parameter].names, cc_named_levels(selection, parameter),
                     run->case_list.levels[parameter]);
    note_missing(run, &cc_studies, selection->studies, run->case_list.studies);
}

/* A pass of such a reduction says nothing of the library's arithmetic. */
static void note_emulated_types(const cc_entry_run *run)
{
    char *names =
        cc_names_in(&cc_types, run->runner.capabilities.emulated_types & run->case_list.reduced_types);

    if (names)
        cc_json_add_once(run->writer->notes,
                         cc_json_format("A user op emulates the types that the library lacks: %s.", names));
    free(names);
}

void cc_entry_run_note_gaps(const cc_entry_run *run)
{
    const cc_set emptied = run->case_list.excluded & ~run->case_list.taken;

    for (size_t scenario = 0; scenario < cc_scenarios.count; scenario++)
        if (emptied & CC_MEMBER(scenario))
            json_array_append_new(run->writer->notes,
                                  cc_json_format("--without leaves the scenario %s no case.",
                                                 cc_scenario_at(scenario)->syntax.label.name));
    note_emulated_types(run);
    /* What the command line adds to a suite need not suit each entry. */
    if (!run->entry->may_be_empty) {
        note_missing_levels(run);
        note_idle_options(run);
    }
}

/* A gate on a factor that was never varied would pass by silence. */
static void doubt_untried_factors(const cc_entry_run *run)
{
    const cc_run_config *config = &run->entry->config;
    cc_overview *overview = &run->writer->overview;
    cc_set untried = json_array_size(config->case_ids) || config->reruns || overview->counts[CC_FAIL]
                         ? 0
                         : config->named_factors;
    cc_set listed = run->suite->shards ? 0 : untried;

    for (size_t i = 0; i < json_array_size(overview->tabulated); i++) {
        const json_t *record = json_array_get(overview->tabulated, i);
        const int factor = cc_table_index(&cc_factors, cc_json_get_text(record, CC_KEY_SITUATION));

        if (factor < 0 || (run->entry->name && !cc_json_is(record, CC_KEY_JOB, run->entry->name)))
            continue;
        listed |= CC_MEMBER(factor);
        untried &= json_object_get(record, CC_KEY_OUTCOME) ? ~CC_MEMBER(factor) : untried;
    }
    for (size_t factor = 0; factor < cc_factors.count; factor++)
        if (untried & listed & CC_MEMBER(factor))
            cc_overview_doubt(
                overview,
                cc_json_format(
                    "The factor %s is required, but cannot be varied for these calls on this backend.",
                    cc_table_label(&cc_factors, factor)->name));
}

/* Adds the names of the subjects that take the call of this case. */
static void add_subjects_of_case(const cc_entry_run *run, const char *id, json_t *names)
{
    const json_t *subjects = json_object_get(run->record, CC_KEY_SUBJECTS);
    cc_scenario_case listed;
    cc_error err;

    if (cc_read_case(id, &listed, &err) != CC_OK)
        return;

    json_t *traits = json_object();
    cc_case_traits(&listed.c, traits);
    cc_scenario_case_free(&listed);

    const char *path = cc_preload_for(run->runner.library, traits);
    for (size_t i = 0; i < json_array_size(subjects); i++) {
        const json_t *subject = json_array_get(subjects, i);
        const bool is_adapter = !json_object_get(subject, CC_KEY_EXPORTS);

        if (cc_has_adapter(&run->entry->config) ? is_adapter : path && cc_json_is(subject, CC_KEY_PATH, path))
            cc_json_add_once(names, json_string(cc_json_get_text(subject, CC_KEY_NAME)));
    }
    json_decref(traits);
}

void cc_entry_run_add_subjects_by_shard(const cc_entry_run *run, json_t *here, json_t *elsewhere)
{
    cc_case_list whole = {0};
    cc_case_list_reader reader = {.case_list = &whole};
    cc_error err;

    if (run->suite->shards && json_object_get(run->record, CC_KEY_SUBJECTS) &&
        cc_case_list_make(&whole, &run->entry->config, &run->runner.capabilities, &run->runner.defects,
                          &err) == CC_OK)
        for (const char *id; (id = cc_case_list_next(&reader));)
            add_subjects_of_case(
                run, id, cc_is_in_shard(id, run->suite->shard, run->suite->shards) ? here : elsewhere);
    cc_case_list_reader_free(&reader);
    cc_case_list_free(&whole);
}

void cc_entry_run_conclude(cc_entry_run *run)
{
    if (!run->record)
        return;
    /* A part of the sweep may lack the cases in which a defect shows. */
    if (!run->suite->shards && !run->writer->done)
        cc_defects_list_stale(&run->runner.defects, run->writer->stale);
    doubt_untried_factors(run);
    cc_entry_run_state_coverage(run);
}
