#include "harness/cli/watched_cases.h"

#include "reports/record/fields.h"
#include "scenarios/scenario.h"
#include "support/json.h"

#include <stdlib.h>
#include <unistd.h>

static int row_of(const cc_table *table, const json_t *call, const char *key)
{
    return cc_table_index(table, cc_json_get_text(call, key));
}

const char *cc_case_of_watched_call(const json_t *call, cc_scenario_case *s)
{
    const int collective = row_of(&cc_collectives, call, CC_KEY_COLLECTIVE),
              form = row_of(&cc_forms, call, CC_KEY_FORM), type = row_of(&cc_types, call, CC_KEY_TYPE),
              op = row_of(&cc_ops, call, CC_KEY_OP);
    const json_int_t size = cc_json_get_integer(call, CC_KEY_NP),
                     root = cc_json_get_integer(call, CC_KEY_ROOT),
                     count = cc_json_get_integer(call, CC_KEY_COUNT);

    if (collective < 0 || form < 0 || size < 1 || size > CC_MOST_PROCESSES || root < 0 || root >= size ||
        (uint64_t)count > CC_LARGEST_COUNT)
        return "they are beyond what this release can run";
    *s = (cc_scenario_case){.scenario = CC_MATCHED,
                            .c = cc_plain_case((cc_collective)collective, (int)size, (size_t)count)};

    cc_pattern *pattern = &s->c.pattern;
    pattern->form = (cc_form)form;
    pattern->root = (int)root;
    pattern->in_place = json_is_true(json_object_get(call, CC_KEY_IN_PLACE));
    pattern->layout = cc_json_is(call, CC_KEY_LAYOUT, "uneven") ? CC_UNEVEN : CC_EVEN;
    pattern->type = type < 0 ? pattern->type : cc_type_at((size_t)type);
    pattern->op = op < 0 ? pattern->op : cc_op_at((size_t)op);
    s->c.comm = cc_json_is(call, CC_KEY_COMM, "inter") ? CC_INTER : CC_WORLD;
    return NULL;
}

/* NULL, or why no case that can be run stands for the call. */
static const char *read_call(const json_t *call, cc_scenario_case *s)
{
    const char *why_not = cc_case_of_watched_call(call, s);

    if (why_not || s->c.comm == CC_INTER)
        return why_not ? why_not : "they are on intercommunicators";
    if (cc_reduces(s->c.pattern.collective) && row_of(&cc_ops, call, CC_KEY_OP) < 0)
        return "their op is the program's own, or was hidden";
    return cc_flaw_of(s);
}

static void add_case(cc_suite_entry *entry, const cc_scenario_case *s)
{
    char *id = cc_id_of(s);

    json_object_set_new(entry->config.reruns, id, json_null());
    free(id);
}

/* Witness inputs show whose part is wrong, but only random ones show a loss of precision. */
static void add_cases(cc_suite_entry *entry, cc_scenario_case s)
{
    add_case(entry, &s);
    s.c.family = CC_RANDOM;
    if (cc_reduces(s.c.pattern.collective) && !cc_flaw_of(&s))
        add_case(entry, &s);
}

static json_t *library_of(const json_t *call)
{
    const char *build = cc_json_get_text(call, CC_KEY_BUILD), *python = cc_json_get_text(call, CC_KEY_PYTHON);
    json_t *choices = json_pack("{s[s]}", CC_KEY_BACKEND, cc_json_get_text(call, CC_KEY_BACKEND));

    /* The option that names another build has the backend's name. */
    if (*build)
        json_object_set_new(choices, cc_json_get_text(call, CC_KEY_BACKEND), json_pack("[s]", build));
    if (*python && access(python, X_OK) == 0)
        json_object_set_new(choices, CC_KEY_PYTHON, json_pack("[s]", python));
    return choices;
}

static cc_suite_entry *with_no_cases(cc_suite_entry *entry)
{
    entry->config.reruns = json_object();
    entry->config.explored_reruns = json_object();
    return entry;
}

static cc_suite_entry *entry_for(cc_suite *suite, const json_t *call)
{
    json_t *choices = library_of(call);
    cc_suite_entry *entry = suite->entries;

    while (entry && !json_equal(entry->choices, choices))
        entry = entry->next;
    if (!entry)
        entry = with_no_cases(cc_suite_add(suite, NULL, json_incref(choices)));
    json_decref(choices);
    return entry;
}

static void name_entries(cc_suite *suite)
{
    int number = 0;

    for (cc_suite_entry *entry = suite->entries; entry; entry = entry->next) {
        entry->name =
            cc_format("%s-%d", cc_json_text_at(json_object_get(entry->choices, CC_KEY_BACKEND), 0), ++number);
        for (char *colon; (colon = strchr(entry->name, ':'));)
            *colon = '-';
    }
}

static void note_left_out(cc_suite *suite, json_t *counts)
{
    const char *why;
    json_t *count;

    json_object_foreach (counts, why, count)
        cc_suite_note(suite, cc_json_format("No case stands for %lld of the program's different calls: %s.",
                                            json_integer_value(count), why));
}

cc_status cc_take_watched_cases(cc_suite *suite, const json_t *watched, const json_t *typed, cc_error *err)
{
    const json_t *workload = json_object_get(watched, CC_KEY_WORKLOAD);
    json_t *left_out = json_object();
    bool has_any = false;

    if (!suite->entries && json_object_get(typed, CC_KEY_BACKEND))
        cc_suite_add(suite, NULL, json_object());

    const bool has_own_entries = suite->entries;
    for (cc_suite_entry *entry = suite->entries; entry; entry = entry->next)
        with_no_cases(entry);
    for (size_t i = 0; i < json_array_size(workload); i++) {
        const json_t *call = json_array_get(workload, i);
        cc_scenario_case s;
        const char *why_not = read_call(call, &s);

        has_any |= !why_not;
        if (why_not)
            cc_json_count(left_out, why_not);
        else if (!has_own_entries)
            add_cases(entry_for(suite, call), s);
        for (cc_suite_entry *entry = suite->entries; !why_not && has_own_entries && entry;
             entry = entry->next)
            add_cases(entry, s);
    }
    if (!has_own_entries && suite->entries && suite->entries->next)
        name_entries(suite);
    note_left_out(suite, left_out);
    json_decref(left_out);
    if (!has_any)
        return cc_fail(err, CC_ERR_INPUT, "%s is of a watched run, but %s", suite->cases_of,
                       workload ? "no case stands for any collective call that matched in it"
                                : "it lists no calls; watch the program again");
    return CC_OK;
}
