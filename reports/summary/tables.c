#include "reports/summary/tables.h"

#include "reports/record/fields.h"
#include "support/json.h"

#include <stdlib.h>
#include <string.h>

static bool was_unguarded(const json_t *record)
{
    return json_object_get(record, CC_KEY_BEHAVIOURS);
}

static bool returned_without_a_rank(const json_t *record)
{
    return json_array_size(json_object_get(record, CC_KEY_RETURNED_EARLY)) &&
           strcmp(cc_json_get_text(record, CC_KEY_FORM), "blocking") == 0;
}

static bool averaged_gradients(const json_t *record)
{
    return json_object_get(record, CC_KEY_DIVIDING_BY_SIZE);
}

static bool trained_a_model(const json_t *record)
{
    return json_object_get(record, CC_KEY_WEIGHT_DRIFT);
}

static bool changed_members(const json_t *record)
{
    return json_object_get(record, CC_KEY_MOVES);
}

static bool omitted_ranks(const json_t *record)
{
    return json_object_get(record, CC_KEY_CALL_OUTCOME);
}

static bool had_faults(const json_t *record)
{
    return json_object_get(record, CC_KEY_RECOVERIES) && !cc_json_is(record, CC_KEY_SITUATION, "campaign");
}

static bool was_timed(const json_t *record)
{
    return json_object_get(record, CC_KEY_BUSBW);
}

static bool met_nans(const json_t *record)
{
    return json_object_get(record, CC_KEY_NAN);
}

const cc_report_table cc_report_tables[] = {
    {"What min and max do with a NaN that one rank has, and from which ranks it reaches every result, or "
     "some.",
     met_nans, .columns = {"op", "type", "np", "count", "nan", "nan_kept_from", "nan_partly_kept_from"}},
    {"Measured bandwidth in GB/s, as nccl-tests defines it. The spread between repeats is a share of the "
     "time.",
     was_timed, .columns = {"collective", "np", "type", "size", "microseconds", "algbw", "busbw", "spread"}},
    {"What the library did with mismatched calls. This is undefined behaviour: observed, not judged.",
     was_unguarded, .columns = {"situation", "collective", "np", "actor", "count", "behaviours"}},
    {"A collective is not a barrier: blocking calls that returned before the actor had entered.",
     returned_without_a_rank, .columns = {"collective", "np", "count", "root", "actor", "returned_early"}},
    {"Averaging gradients. The bias is that of dividing by the communicator size, relative to the gradient.",
     averaged_gradients,
     .columns = {"situation", "type", "batch_sizes", "right_weights", "dividing_by_size", "predicted_bias",
                 "observed_bias"}},
    {"Training with gradients sent in each type, against one process in long double.", trained_a_model,
     .columns = {"type", "np", "final_loss", "reference_loss", "excess_loss", "weight_drift"}},
    {"Changes of membership. Each makes a new communicator, in which a process has a new rank.",
     changed_members,
     {"situation", "process", "old_rank", "new_rank", "old_size", "new_size", "made_by"},
     .parts = "moves",
     .once = true},
    {"Ranks left out of an unchanged call.",
     omitted_ranks,
     {"situation", "collective", "form", "available", "majority", "required", "call_outcome"},
     .footnote = "why"},
    {"Recoveries from faults. The steps go on after the one shown; with no route, none was needed.",
     had_faults,
     {"situation", "route", "members", "step", "detect_seconds", "recover_seconds", "detected_cause",
      "unfired"},
     .parts = "recoveries"},
    {0},
};

bool cc_is_tabulated(const json_t *record)
{
    if (cc_json_is(record, CC_KEY_SCENARIO, "audit"))
        return true;
    for (const cc_report_table *table = cc_report_tables; table->title; table++)
        if (table->has_row(record))
            return true;
    return false;
}

static void add_rows(const cc_report_table *table, json_t *record, json_t *rows)
{
    const json_t *parts = table->parts ? json_object_get(record, table->parts) : NULL;

    if (!json_array_size(parts))
        json_array_append(rows, record);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_t *row = json_copy(record);

        json_object_update(row, json_array_get(parts, i));
        json_array_append_new(rows, row);
    }
}

json_t *cc_table_rows(const cc_report_table *table, const json_t *records)
{
    json_t *rows = json_array(), *seen = json_object();

    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        char *sort = cc_format("%s %lld", cc_json_get_text(record, CC_KEY_SITUATION),
                               cc_json_get_integer(record, CC_KEY_NP));

        if (table->has_row(record) && !(table->once && json_object_get(seen, sort))) {
            json_object_set_new(seen, sort, json_true());
            add_rows(table, record, rows);
        }
        free(sort);
    }
    json_decref(seen);
    return rows;
}

static void add_scalar(const json_t *value, cc_text *text)
{
    if (json_is_string(value))
        cc_text_add(text, "%s", json_string_value(value));
    else if (json_is_integer(value))
        cc_text_add(text, "%lld", json_integer_value(value));
    else if (json_is_real(value))
        cc_text_add(text, "%.4g", json_real_value(value));
    else
        cc_text_add(text, "%s", json_is_true(value) ? "yes" : json_is_false(value) ? "no" : "-");
}

void cc_add_cell(const json_t *value, size_t most, cc_text *text)
{
    if (!json_array_size(value))
        add_scalar(value, text);
    for (size_t i = 0; i < json_array_size(value) && i < most; i++) {
        cc_text_add(text, "%s", i ? ", " : "");
        add_scalar(json_array_get(value, i), text);
    }
    if (json_array_size(value) > most)
        cc_text_add(text, ", ...");
}
