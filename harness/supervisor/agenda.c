#include "harness/supervisor/agenda.h"

#include "oracles/digest.h"
#include "oracles/hash.h"
#include "support/json.h"
#include "support/memory.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static cc_status check_size(const cc_outline *outline, double largest_span, double memory, cc_error *err)
{
    cc_text needed = {0}, available = {0};
    cc_status status = CC_OK;

    cc_text_add_bytes(&needed, outline->memory);
    cc_text_add_bytes(&available, memory);
    if (outline->memory > memory)
        status = cc_fail(err, CC_ERR_INPUT,
                         "its buffers need %s of memory, and this machine has %s; lower --count or --np",
                         needed.bytes, available.bytes);
    else if (outline->span > largest_span)
        status = cc_fail(
            err, CC_ERR_INPUT,
            "it needs a count or displacement of %.0f, and the library takes at most %.0f; lower --count",
            outline->span, largest_span);
    cc_text_free(&needed);
    cc_text_free(&available);
    return status;
}

static cc_status add_item(cc_agenda *agenda, const cc_run_request *request,
                          const cc_backend_contract *contract, double memory, cc_error *err)
{
    cc_item *item = &agenda->items[agenda->count];
    const cc_scenario *scenario;
    cc_outline outline = {0};

    *item = (cc_item){.id = agenda->plan.ids[agenda->count], .place = agenda->count};

    cc_status status = cc_scenario_of(item->id, &scenario, err);
    if (status == CC_OK)
        status = scenario->inspect(item->id, &request->settings, NULL, &outline, NULL, err);
    /* Where other hosts have the ranks, or the sizes are not the user's, a case that does not fit is skipped.
     */
    if (request->control_address || outline.where_it_fits)
        memory = INFINITY;
    if (status == CC_OK && (outline.memory > memory || outline.span > INT_MAX))
        status = check_size(&outline, contract ? contract->largest_span : outline.span, memory, err);
    cc_text_free(&outline.unsupported);
    item->processes = outline.processes;
    item->is_drill = outline.drill.steps;
    agenda->count++;
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "case %s", item->id);
}

static cc_status check_algorithm_names(const cc_selection *selection, const cc_backend_contract *contract,
                                       cc_error *err)
{
    cc_label names[CC_MOST_ALGORITHMS + 1] = {{"all", "", NULL}};
    cc_table table = {"algorithm", names, 1, sizeof *names};
    cc_status status = CC_OK;
    int index;

    for (int i = 0; i < contract->algorithm_count; i++) {
        const cc_algorithm *algorithm = &contract->algorithms[i];

        if ((!selection->collectives || selection->collectives & CC_MEMBER(algorithm->collective)) &&
            cc_table_index(&table, algorithm->name) < 0)
            names[table.count++] = (cc_label){algorithm->name, "", NULL};
    }
    for (size_t i = 0; status == CC_OK && i < json_array_size(selection->algorithms); i++)
        status =
            cc_table_find(&table, json_string_value(json_array_get(selection->algorithms, i)), &index, err);
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "--algorithm");
}

static int by_job(const void *a, const void *b)
{
    const cc_item *left = a, *right = b;

    if (left->is_drill != right->is_drill)
        return left->is_drill - right->is_drill;
    if (left->processes != right->processes)
        return left->processes - right->processes;
    return (left->place > right->place) - (left->place < right->place);
}

cc_status cc_agenda_make(cc_agenda *agenda, const cc_run_request *request,
                         const cc_backend_contract *contract, cc_error *err)
{
    const cc_selection *selection = &request->selection;
    const cc_set scenarios = json_array_size(request->case_ids) || request->reruns ? 0 : selection->scenarios;
    const double memory = cc_machine_memory();
    cc_status status = contract ? check_algorithm_names(selection, contract, err) : CC_OK;

    *agenda = (cc_agenda){0};
    for (void *at = json_object_iter(request->reruns); at; at = json_object_iter_next(request->reruns, at))
        cc_plan_add(&agenda->plan, json_object_iter_key(at));
    for (size_t i = 0; !request->reruns && i < json_array_size(request->case_ids); i++)
        cc_plan_add(&agenda->plan, json_string_value(json_array_get(request->case_ids, i)));
    for (size_t i = 0; status == CC_OK && i < cc_scenarios.count; i++)
        if (scenarios & CC_MEMBER(i))
            cc_scenario_at(i)->plan(selection, contract, &agenda->plan);
    if (status == CC_OK && !agenda->plan.count)
        return cc_fail(err, CC_ERR_INPUT,
                       "no case has all the values asked for: an op needs a collective that reduces, and a "
                       "type and inputs that it applies to; most situations need two ranks, and some factors "
                       "of an audit an allreduce");
    agenda->items = cc_alloc(agenda->plan.count, sizeof *agenda->items);
    while (status == CC_OK && agenda->count < agenda->plan.count)
        status = add_item(agenda, request, contract, memory, err);
    qsort(agenda->items, agenda->count, sizeof *agenda->items, by_job);
    return status;
}

void cc_agenda_keep_shard(cc_agenda *agenda, uint64_t shard, uint64_t shards)
{
    size_t kept = 0;

    for (size_t i = 0; i < agenda->count; i++)
        if (!shards || cc_mix(cc_key_of(agenda->items[i].id), 0) % shards == shard - 1)
            agenda->items[kept++] = agenda->items[i];
    agenda->count = kept;
}

void cc_agenda_free(cc_agenda *agenda)
{
    cc_plan_free(&agenda->plan);
    free(agenda->items);
    *agenda = (cc_agenda){0};
}

static bool has_part(const cc_agenda *agenda, const char *name)
{
    char *part = cc_format("/%s/", name);
    bool found = false;

    for (size_t i = 0; i < agenda->count && !found; i++) {
        const char *id = agenda->items[i].id, *last = strrchr(id, '/');

        found = strstr(id, part) || (last && strcmp(last + 1, name) == 0);
    }
    free(part);
    return found;
}

void cc_agenda_note_gaps(const cc_agenda *agenda, const cc_selection *selection, json_t *notes)
{
    const cc_table *const tables[] = {&cc_collectives, &cc_types, &cc_ops, &cc_families};
    const cc_set named[] = {selection->collectives, selection->types, selection->ops, selection->families};

    for (size_t i = 0; i < CC_COUNT_OF(tables); i++) {
        const bool said_all = named[i] == CC_MEMBER(tables[i]->count) - 1;
        cc_text missing = {0};

        for (size_t row = 0; !said_all && row < tables[i]->count; row++)
            if (named[i] & CC_MEMBER(row) && !has_part(agenda, cc_table_label(tables[i], row)->name))
                cc_text_add_item(&missing, ", ", "%s", cc_table_label(tables[i], row)->name);
        if (missing.length)
            json_array_append_new(
                notes, json_sprintf("No case has the %s %s, because the other options rule it out.",
                                    tables[i]->noun, missing.bytes));
        cc_text_free(&missing);
    }
}
