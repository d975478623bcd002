#include "harness/watch/monitor/wrong_results.h"

#include "oracles/inputs/families.h"
#include "oracles/judge/causes.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

cc_description *cc_descriptions_of(const cc_verified_call *v)
{
    cc_description *calls = cc_alloc((size_t)v->channel->size, sizeof *calls);

    for (int rank = 0; rank < v->channel->size; rank++) {
        calls[rank] = cc_description_of(v->monitor, v->parts[rank].definition);
        calls[rank].neighbours = v->channel->members[rank].neighbours;
    }
    return calls;
}

static bool repeats_neighbour(const cc_channel *channel)
{
    for (const cc_member *member = channel->members; member < channel->members + channel->size; member++) {
        const cc_peers sources = member->neighbours.sources;

        for (int i = 0; i < sources.count; i++)
            if (cc_peer_at(sources, i) != CC_NO_PEER &&
                cc_place_of_peer(sources, cc_peer_at(sources, i)) != i)
                return true;
    }
    return false;
}

/* Libraries name such a variable after the call, as in MPIR_CVAR_IBCAST_INTRA_ALGORITHM. */
static void add_forced_algorithm(const cc_verified_call *v, json_t *traits)
{
    const bool is_blocking = v->parts->definition->is.head.form == CC_BLOCKING;
    char *pattern = cc_format("*_%s%s_?(intra_)algorithm", is_blocking ? "" : "i",
                              cc_contract_of(v->collective)->label.name);
    const char *name;
    json_t *value;

    json_object_foreach (v->channel->members->process->variables, name, value)
        if (fnmatch(pattern, name, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
            json_object_set(traits, CC_KEY_ALGORITHM, value);
    free(pattern);
}

/* A trait that no case has meets no trigger. */
static json_t *traits_of(const cc_verified_call *v)
{
    const cc_channel *channel = v->channel;
    const cc_family family = !v->is_unusual                         ? CC_RANDOM
                             : v->call.type && v->call.type->format ? CC_SPECIAL
                                                                    : CC_OVERFLOW;
    json_t *traits = json_pack("{ss}", CC_KEY_INPUTS, cc_table_label(&cc_families, family)->name);

    for (int rank = 0; rank < channel->size; rank++) {
        if (v->parts[rank].is.is_derived)
            cc_json_set_text(traits, CC_KEY_SHAPE, "derived");
        if (channel->split && v->parts[rank].definition->is.head.root >= 0)
            cc_json_set_integer(traits, CC_KEY_ROOT_IN_GROUP, v->parts[rank].definition->is.head.root);
    }
    add_forced_algorithm(v, traits);
    if (cc_is_neighbourhood(v->collective)) {
        const bool repeats = repeats_neighbour(channel);

        json_object_set_new(traits, CC_KEY_REPEATED_NEIGHBOUR, json_boolean(repeats));
        cc_json_set_text(traits, CC_KEY_TOPOLOGY,
                         !repeats                               ? "other"
                         : channel->members->neighbours.on_grid ? "torus"
                                                                : "multigraph");
    }
    return traits;
}

/* One sample cannot tell what was in a buffer before, or elsewhere, nor which partial sums have saturated. A
 * digest or a checksum can rule no cause out. */
static cc_set possible_causes(const cc_finding *finding)
{
    static const char *const untested[] = {"unwritten", "unwritten-at-source", "stale", "misplaced",
                                           "saturation"};
    cc_set causes = finding->has_element ? finding->causes : ~(cc_set)0;

    for (size_t i = 0; finding->kind == CC_KIND_WRONG_RESULT && i < CC_COUNT_OF(untested); i++)
        causes |= CC_MEMBER(cc_table_index(&cc_causes, untested[i]));
    return causes;
}

static json_t *find_defect(const cc_verified_call *v, cc_finding finding)
{
    const cc_watch_config *config = v->monitor->config;
    const cc_event_hello *hello = &v->channel->members->process->hello;

    if (!config->find_defect)
        return NULL;

    cc_description *calls = cc_descriptions_of(v);
    cc_workload_call call = cc_workload_call_of(v->channel, calls);
    const char *backend = strchr(v->channel->backend, ':');
    char *name = cc_format("%s %s", hello->library, backend ? backend + 1 : "");
    if (v->call.type)
        call.type = v->call.type->label.name;
    finding.causes = possible_causes(&finding);

    json_t *setting = json_pack("{s{so so} sO*}", CC_KEY_LIBRARY, CC_KEY_NAME, cc_json_text(name),
                                CC_KEY_VERSION, cc_json_text(hello->version), CC_KEY_ENVIRONMENT,
                                v->channel->members->process->variables),
           *described = cc_workload_call_to_json(&call), *traits = traits_of(v),
           *defect = config->find_defect(config->defects, setting, described, traits, &finding);
    json_decref(setting);
    json_decref(described);
    json_decref(traits);
    free(name);
    free(calls);
    return defect;
}

static void keep_known(cc_monitor *m, cc_watch_finding finding)
{
    cc_watch_findings *known = &m->known;

    m->verified.with_known_defect++;
    for (size_t i = 0; i < known->count; i++) {
        if (json_equal(known->at[i].defect, finding.defect)) {
            cc_watch_finding_free(&finding);
            return;
        }
    }
    known->at = cc_reserve(known->at, &known->capacity, known->count + 1, sizeof *known->at);
    known->at[known->count++] = finding;
}

static void add_rank(const cc_verified_call *v, int rank, cc_rank_groups *groups)
{
    const cc_member *member = &v->channel->members[rank];
    const cc_call_definition *definition = v->parts[rank].definition;
    cc_text what = {0};

    cc_describe_definition(definition, member, &what);
    cc_add_member_to_group(groups, member, what.bytes, definition->site_number, 0);
}

/* Takes `is` and `ranks`. */
static void report(const cc_verified_call *v, cc_finding is, cc_rank_list ranks)
{
    cc_watch_finding finding = {.field = cc_copy_string("result"),
                                .communicator = cc_copy_string(v->channel->name),
                                .at_fault = ranks,
                                .has_range = true,
                                .defect = find_defect(v, is)};

    is.call = (int64_t)v->parts->is.number;
    cc_finding_reword(&is, "call %" PRId64 " on %s: %s", is.call, v->channel->name, is.message);
    finding.is = is;
    for (size_t i = 0; i < ranks.count; i++)
        add_rank(v, ranks.at[i], &finding.groups);
    if (finding.defect)
        keep_known(v->monitor, finding);
    else
        cc_find_wrong_result(v->monitor, v->channel, finding);
}

static const char *host_of(const cc_verified_call *v, int rank)
{
    return v->channel->members[rank].process->hello.host;
}

/* "ranks 1, 2 on node7". */
static void add_ranks(const cc_verified_call *v, const cc_rank_list *ranks, cc_text *text)
{
    enum { MOST_HOSTS = 4 };
    json_t *hosts = json_array();

    cc_text_add(text, "rank%s ", cc_plural(ranks->count));
    cc_text_add_ranges(text, ranks->at, ranks->count);
    for (size_t i = 0; i < ranks->count && json_array_size(hosts) <= MOST_HOSTS; i++)
        cc_json_add_once(hosts, cc_json_text(host_of(v, ranks->at[i])));
    for (size_t i = 0; i < json_array_size(hosts); i++)
        cc_text_add(text, "%s%s", i ? ", " : " on ", i < MOST_HOSTS ? cc_json_text_at(hosts, i) : "and more");
    json_decref(hosts);
}

/* Ends the message with the range. `size` is that of an element, or 0 where they differ. */
static void add_range(cc_finding *finding, cc_byte_range range, size_t size)
{
    finding->index = range.first / (size ? size : 1);
    finding->last_index = (range.end - 1) / (size ? size : 1);
    if (finding->index == finding->last_index)
        cc_finding_reword(finding, "%s, in %s %" PRIu64, finding->message, size ? "element" : "byte",
                          finding->index);
    else
        cc_finding_reword(finding, "%s, within %s %" PRIu64 " to %" PRIu64, finding->message,
                          size ? "elements" : "bytes", finding->index, finding->last_index);
}

void cc_report_wrong_block(const cc_verified_call *v)
{
    const cc_block_edge edge = v->first_edge;
    const int row = v->parts[edge.to].is.type;
    const cc_type *type = row == CC_NO_ROW ? NULL : cc_type_at((size_t)row);
    cc_finding is =
        cc_finding_new(CC_KIND_WRONG_RESULT, edge.to,
                       "the block that rank %d on %s received is not the one that rank %d on %s sent",
                       edge.to, host_of(v, edge.to), edge.from, host_of(v, edge.from));
    cc_rank_list ranks = {0};

    add_range(&is, v->first_range, type && type->group != CC_PAIR ? type->size : 0);
    if (v->wrong > 1)
        cc_finding_reword(&is, "%s. %zu more block%s wrong", is.message, v->wrong - 1,
                          v->wrong == 2 ? " is" : "s are");
    if (edge.from != edge.to)
        cc_rank_list_add(&ranks, edge.from < edge.to ? edge.from : edge.to);
    cc_rank_list_add(&ranks, edge.from < edge.to ? edge.to : edge.from);
    report(v, is, ranks);
}

void cc_report_wrong_reduction(const cc_verified_call *v, cc_rank_list ranks)
{
    cc_finding is = v->first_finding;
    cc_text who = {0};

    add_ranks(v, &ranks, &who);
    cc_finding_reword(&is, "the result is wrong on %s. On %s", who.bytes, is.message);
    is.last_index = is.has_element ? is.index : is.last_index;
    cc_text_free(&who);
    report(v, is, ranks);
}

/* Of a short result, all is known. */
static cc_byte_range narrow_down(const cc_summary *a, const cc_summary *b, size_t size)
{
    const size_t offset = cc_samples_offset(&a->plan);
    cc_byte_range range = {0};

    for (size_t at = 0; a->plan.samples == a->plan.elements && at < a->plan.bytes; at += size)
        if (memcmp(a->at + offset + at, b->at + offset + at, size) != 0)
            range = (cc_byte_range){range.end ? range.first : at, at + size};
    return range.end ? range : cc_differing_bytes(a, b);
}

void cc_report_difference(const cc_verified_call *v, cc_rank_list odd, int usual, bool are_minority,
                          const cc_summary *of_first_odd, const cc_summary *of_usual)
{
    cc_text who = {0};

    add_ranks(v, &odd, &who);

    cc_finding is = cc_finding_new(CC_KIND_RANKS_DIFFER, odd.at[0],
                                   "the result of %s has other bits than that of rank %d on %s%s", who.bytes,
                                   usual, host_of(v, usual), are_minority ? " and of most others" : "");
    add_range(&is, narrow_down(of_first_odd, of_usual, v->call.type->size), v->call.type->size);
    if (!are_minority)
        cc_rank_list_add(&odd, usual);
    cc_sort_ints(odd.at, odd.count);
    cc_text_free(&who);
    report(v, is, odd);
}
