#include "harness/supervisor/case_list.h"

#include "harness/runtime/signals.h"
#include "harness/supervisor/case_checks.h"
#include "harness/supervisor/id_filters.h"
#include "oracles/judge/digest.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    cc_case_list *case_list;
    const cc_run_config *config;
    const cc_capabilities *capabilities;
    const cc_defects *defects;
    double memory;
    double end; /* or 0 */
    cc_status status;
    cc_error *err;
} intake;

/* Fault cases come last, and those with threads before them. Otherwise fewer ranks come first. */
static int by_job(const void *a, const void *b)
{
    const cc_launch_group *left = a, *right = b;

    if (left->is_fault_case != right->is_fault_case)
        return left->is_fault_case - right->is_fault_case;
    if (left->has_threads != right->has_threads)
        return left->has_threads - right->has_threads;
    return left->processes != right->processes ? left->processes - right->processes
                                               : (int)left->placement - (int)right->placement;
}

static cc_launch_group *group_for(cc_case_list *case_list, const cc_requirements *needs, const cc_case *c)
{
    const cc_launch_group wanted = {.processes = needs->processes,
                                    .is_fault_case = needs->fault_case.steps,
                                    .has_threads = needs->has_threads,
                                    .placement = c->placement};

    for (size_t i = 0; i < case_list->group_count; i++)
        if (by_job(&case_list->groups[i], &wanted) == 0)
            return &case_list->groups[i];
    case_list->groups = cc_reserve(case_list->groups, &case_list->capacity, case_list->group_count + 1,
                                   sizeof *case_list->groups);
    case_list->groups[case_list->group_count] = wanted;
    return &case_list->groups[case_list->group_count++];
}

static void note_levels(cc_case_list *case_list, const cc_case *c)
{
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        if (cc_parameters[parameter].names && cc_has_parameter(c, parameter))
            case_list->levels[parameter] |= CC_MEMBER(cc_level_of(&cc_whole_space, c, parameter));
    if (c->pattern.op && !c->pattern.op->user_defined)
        case_list->reduced_types |= CC_MEMBER(cc_type_index(c->pattern.type));
}

/* A listed case is read back from its id like the user's own, since that is all that the ranks will get. */
static cc_status add_case(const intake *in, const char *id)
{
    cc_requirements requirements = {0};
    cc_scenario_case s;
    const cc_status status = cc_read_case(id, &s, in->err);

    if (status != CC_OK)
        return status;
    cc_inspect_case(&s, &in->config->settings, NULL, &requirements, NULL);
    cc_text_free(&requirements.unsupported);
    note_levels(in->case_list, &s.c);
    if (s.scenario == CC_AUDIT)
        in->case_list->studies |= CC_MEMBER(s.situation);
    cc_spool_add(&group_for(in->case_list, &requirements, &s.c)->ids, id);

    const bool is_users = cc_size_is_users(in->config, &s.c);
    /* The memory of other hosts is known only once they have ranks, and then the case is skipped. */
    const double memory = in->config->control_address || requirements.where_it_fits ? INFINITY : in->memory;
    cc_scenario_case_free(&s);
    return is_users ? cc_check_case_size(&requirements, in->capabilities, memory, in->err) : CC_OK;
}

static void take_id(intake *in, const char *id)
{
    if (in->status == CC_OK && (in->status = add_case(in, id)) != CC_OK)
        cc_fail_at(in->err, in->status, "case %s", id);
}

static bool count_case(void *context, const cc_scenario_case *s)
{
    const intake *in = context;

    (void)s;
    return ++in->case_list->offered <= CC_MOST_CASES &&
           (in->end <= 0 || (cc_now() < in->end && !cc_interrupt_pending()));
}

static bool take_case(void *context, const cc_scenario_case *s)
{
    intake *in = context;

    if (cc_excludes_case(&in->config->selection.without, &s->c)) {
        in->case_list->excluded |= CC_MEMBER(s->scenario);
    } else {
        char *id = cc_id_of(s);

        in->case_list->taken |= CC_MEMBER(s->scenario);
        take_id(in, id);
        if (s->avoids_defect)
            *cc_map_at(&in->case_list->avoiding, cc_key_of(id)) = 1;
        free(id);
    }
    return count_case(in, s) && in->status == CC_OK;
}

static cc_set rules_out(void *context, const cc_case *c)
{
    return cc_defects_rule_out(((const intake *)context)->defects, c);
}

static cc_status list_scenarios(intake *in, bool (*take)(void *, const cc_scenario_case *))
{
    cc_case_sink sink = {.take = take, .context = in, .rules_out = rules_out};

    in->case_list->offered = 0;
    for (sink.scenario = 0; sink.scenario < cc_scenarios.count; sink.scenario++)
        if (in->config->selection.scenarios & CC_MEMBER(sink.scenario))
            cc_scenario_at(sink.scenario)->list(&in->config->selection, in->capabilities, &sink);
    if (!sink.is_full || in->status != CC_OK)
        return in->status;
    in->case_list->offered = CC_MOST_CASES;
    return cc_fail(in->err, CC_ERR_INPUT,
                   "the options make over %d million cases; %sname fewer values of --count or --np",
                   CC_MOST_CASES / 1000000,
                   in->config->selection.strength > CC_USUAL_STRENGTH ? "lower --strength, or " : "");
}

/* The cases of an earlier run, or those that the user named, or else those of the scenarios. */
static cc_status take_all(intake *in)
{
    json_t *reruns = in->config->reruns, *named = in->config->case_ids;
    size_t *offered = &in->case_list->offered;

    if (reruns) {
        *offered = json_object_size(reruns);
        for (void *at = json_object_iter(reruns); at; at = json_object_iter_next(reruns, at))
            take_id(in, json_object_iter_key(at));
    } else if (json_array_size(named)) {
        *offered = json_array_size(named);
        for (size_t i = 0; i < *offered; i++)
            take_id(in, cc_json_text_at(named, i));
    } else {
        /* The first listing is short, unless the options are absurd. Counting shows that soonest. */
        const cc_status status = in->capabilities ? CC_OK : list_scenarios(in, count_case);

        return status == CC_OK ? list_scenarios(in, take_case) : status;
    }
    return in->status;
}

/* Drops the groups that have no case left. */
static void recount(cc_case_list *case_list)
{
    size_t kept = 0;

    case_list->count = 0;
    for (size_t i = 0; i < case_list->group_count; i++) {
        case_list->count += case_list->groups[i].ids.lines;
        if (case_list->groups[i].ids.lines)
            case_list->groups[kept++] = case_list->groups[i];
    }
    case_list->group_count = kept;
}

cc_status cc_case_list_make(cc_case_list *case_list, const cc_run_config *config,
                            const cc_capabilities *capabilities, const cc_defects *defects, cc_error *err)
{
    return cc_case_list_make_by(case_list, config, capabilities, defects, 0, err);
}

cc_status cc_case_list_make_by(cc_case_list *case_list, const cc_run_config *config,
                               const cc_capabilities *capabilities, const cc_defects *defects, double end,
                               cc_error *err)
{
    intake in = {case_list, config, capabilities, defects, cc_machine_memory(), end, CC_OK, err};

    *case_list = (cc_case_list){0};
    if (capabilities && cc_check_algorithm_names(&config->selection, capabilities, err) != CC_OK)
        return CC_ERR_INPUT;

    const cc_status status = take_all(&in);
    if (status != CC_OK)
        return status;
    if (!case_list->group_count && case_list->offered) {
        case_list->offered = 0;
        return cc_fail(err, CC_ERR_INPUT, "--without leaves no case");
    }
    if (!case_list->group_count && config->selection.idioms & ~CC_MEMBER(CC_NO_IDIOM))
        return cc_fail(
            err, CC_ERR_INPUT,
            "no case has all the values asked for: each idiom goes only with some collectives, forms "
            "and counts, and none with a forced algorithm; docs/sweep.md lists them");
    if (!case_list->group_count && (config->selection.comms || config->selection.topologies ||
                                    config->selection.collectives & CC_NEIGHBOURHOOD_COLLECTIVES))
        return cc_fail(
            err, CC_ERR_INPUT,
            "no case has all the values asked for: only the matched scenario has neighbourhood "
            "collectives, which take no op; only they take a topology; an intercommunicator needs two "
            "ranks, and takes no scan, neighbourhood collective or forced algorithm");
    if (!case_list->group_count)
        return cc_fail(err, CC_ERR_INPUT,
                       "no case has all the values asked for: an op needs a collective that reduces, and a "
                       "type and inputs that it applies to; most situations need two ranks, and some factors "
                       "of an audit an allreduce");
    qsort(case_list->groups, case_list->group_count, sizeof *case_list->groups, by_job);
    for (size_t i = 0; i < case_list->group_count; i++)
        cc_drop_repeats(&case_list->groups[i].ids);
    recount(case_list);
    return CC_OK;
}

bool cc_case_list_avoids_defect(const cc_case_list *case_list, const char *id)
{
    return cc_map_get(&case_list->avoiding, cc_key_of(id));
}

void cc_case_list_keep_shard(cc_case_list *case_list, uint64_t shard, uint64_t shards)
{
    if (!shards)
        return;
    for (size_t i = 0; i < case_list->group_count; i++)
        cc_keep_shard(&case_list->groups[i].ids, shard, shards);
    recount(case_list);
}

void cc_case_list_free(cc_case_list *case_list)
{
    for (size_t i = 0; i < case_list->group_count; i++)
        cc_spool_free(&case_list->groups[i].ids);
    free(case_list->groups);
    cc_map_free(&case_list->avoiding);
    *case_list = (cc_case_list){0};
}

const char *cc_case_list_next(cc_case_list_reader *reader)
{
    for (; reader->group < reader->case_list->group_count; reader->group++) {
        reader->ids.spool = &reader->case_list->groups[reader->group].ids;

        const char *id = cc_spool_next(&reader->ids);
        if (id)
            return id;
        cc_case_list_reader_free(reader);
    }
    return NULL;
}

void cc_case_list_reader_free(cc_case_list_reader *reader)
{
    cc_spool_reader_free(&reader->ids);
    reader->ids = (cc_spool_reader){0};
}
