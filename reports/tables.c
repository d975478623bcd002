#include "reports/tables.h"

#include "support/json.h"

#include <string.h>

static bool was_unguarded(const json_t *record)
{
    return json_object_get(record, "behaviours");
}

static bool returned_without_a_rank(const json_t *record)
{
    return json_array_size(json_object_get(record, "returned_early")) &&
           strcmp(cc_json_get_text(record, "form"), "blocking") == 0;
}

static bool averaged_gradients(const json_t *record)
{
    return json_object_get(record, "dividing_by_size");
}

static bool trained_a_model(const json_t *record)
{
    return json_object_get(record, "weight_drift");
}

const cc_report_table cc_report_tables[] = {
    {"What the library did with mismatched calls. This is undefined behaviour: observed, not judged.",
     was_unguarded,
     {"situation", "collective", "np", "actor", "count", "behaviours"}},
    {"A collective is not a barrier: blocking calls that returned before the actor had entered.",
     returned_without_a_rank,
     {"collective", "np", "count", "root", "actor", "returned_early"}},
    {"Averaging gradients. The bias is that of dividing by the communicator size, relative to the gradient.",
     averaged_gradients,
     {"situation", "type", "batch_sizes", "right_weights", "dividing_by_size", "predicted_bias",
      "observed_bias"}},
    {"Training with gradients sent in each type, against one process in long double.",
     trained_a_model,
     {"type", "np", "final_loss", "reference_loss", "excess_loss", "weight_drift"}},
    {0},
};

bool cc_is_tabulated(const json_t *record)
{
    for (const cc_report_table *table = cc_report_tables; table->title; table++)
        if (table->has_row(record))
            return true;
    return false;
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
