/* Values are written as JSON, which is YAML too, so that no text needs rules of its own. */
#include "harness/supervisor/reproducer/defect_entry.h"

#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "reports/record/traits.h"
#include "support/json.h"
#include "support/secrets.h"
#include "support/string_lists.h"

#include <stdlib.h>

/* Takes the value. */
static void add_line(const char *start, json_t *value, cc_text *out)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);

    cc_text_add(out, "%s %s\n", start, text ? text : "\"\"");
    free(text);
    json_decref(value);
}

/* Takes the list. */
static void add_list(const char *key, json_t *list, cc_text *out)
{
    cc_text_add(out, "    %s:\n", key);
    for (size_t i = 0; i < json_array_size(list); i++)
        add_line("      -", json_incref(json_array_get(list, i)), out);
    json_decref(list);
}

static json_t *traits_of(const cc_finding_to_report *finding, const cc_scenario_case *last)
{
    json_t *all = json_object(), *traits = json_object();
    cc_requirements requirements = {0};

    cc_inspect_case(last, &finding->config->settings, finding->capabilities, &requirements, all);
    for (const cc_trait *trait = cc_trait_rows; trait < cc_trait_rows + CC_TRAIT_COUNT; trait++)
        if (!trait->redundant && json_object_get(all, trait->label.name))
            json_object_set(traits, trait->label.name, json_object_get(all, trait->label.name));
    cc_text_free(&requirements.unsupported);
    json_decref(all);
    return traits;
}

static json_t *triggers_of(const cc_finding_to_report *finding, const cc_scenario_case *last)
{
    json_t *measured = json_object_get(finding->trigger, CC_KEY_WHEN);

    return json_array_size(measured) ? json_incref(measured) : json_pack("[o]", traits_of(finding, last));
}

static bool is_predicted(const json_t *predictions, const json_t *symptom)
{
    for (size_t i = 0; i < json_array_size(predictions); i++) {
        const json_t *prediction = json_array_get(predictions, i);
        const char *cause = cc_json_get_text(prediction, CC_KEY_CAUSE);

        if (cc_kind_of(prediction) == cc_kind_of(symptom) &&
            (!*cause || strcmp(cause, "any") == 0 ||
             cc_json_lists(json_object_get(symptom, CC_KEY_CAUSES), cause)))
            return true;
    }
    return false;
}

/* A symptom has a `kind` and `causes`, as a finding does. A wrong result that no cause fits may be anything.
 */
static void add_prediction(json_t *predictions, const json_t *symptom)
{
    const json_t *causes = json_object_get(symptom, CC_KEY_CAUSES);

    if (is_predicted(predictions, symptom))
        return;

    json_t *prediction = cc_json_pick(symptom, CC_KEY_KIND);
    if (cc_kind_of(symptom) == CC_KIND_WRONG_RESULT)
        cc_json_set_text(prediction, CC_KEY_CAUSE,
                         json_array_size(causes) ? cc_json_text_at(causes, 0) : "any");
    json_array_append_new(predictions, prediction);
}

static json_t *predictions_of(const cc_finding_to_report *finding)
{
    const json_t *const lists[] = {finding->symptoms,
                                   json_object_get(finding->failure, CC_KEY_OTHER_FINDINGS)};
    json_t *predictions = json_array();

    add_prediction(predictions, finding->failure);
    for (size_t list = 0; list < 2; list++)
        for (size_t i = 0; i < json_array_size(lists[list]); i++)
            add_prediction(predictions, json_array_get(lists[list], i));
    return predictions;
}

/* The failure was seen only with the user's settings. A run does not record a secret, so none is named. */
static void add_environment(const cc_run_config *config, cc_text *out)
{
    json_t *variables = json_object();

    for (size_t i = 0; i < json_array_size(config->environment); i++) {
        const char *setting = cc_json_text_at(config->environment, i), *value = strchr(setting, '=');
        char *name = cc_name_of_setting(setting);

        cc_note_setting(setting);
        json_object_del(variables, name);
        if (value && value[1] && !cc_holds_secret(setting))
            cc_json_set_text(variables, name, value + 1);
        free(name);
    }
    if (json_object_size(variables))
        add_line("    environment:", json_incref(variables), out);
    json_decref(variables);
}

/* Without it, an entry excuses only the calls that a preload hands on. */
static void add_preload(const cc_finding_to_report *finding, cc_text *out)
{
    const json_t *entered = json_object_get(finding->failure, CC_KEY_ENTERED);

    for (size_t i = 0; !cc_has_adapter(finding->config) && i < json_array_size(finding->config->preloads);
         i++) {
        const char *name = basename(cc_json_text_at(finding->config->preloads, i));

        if (cc_json_get_integer(entered, name)) {
            cc_text_add(out, "    # Remove the next line if the library fails so without the preload too.\n");
            add_line("    preload:", cc_json_text(name), out);
            return;
        }
    }
}

static void add_library(const cc_finding_to_report *finding, cc_text *out)
{
    const json_t *library = json_object_get(finding->run, CC_KEY_LIBRARY);
    const char *version = cc_json_get_text(library, CC_KEY_VERSION);
    const int digits = (int)strspn(version, "0123456789.");

    add_line("    library:", cc_json_text(cc_json_get_text(library, CC_KEY_NAME)), out);
    add_line("    versions:",
             digits ? json_stringn(version, (size_t)digits) : json_pack("{ss}", CC_KEY_FROM, "0"), out);
    add_environment(finding->config, out);
    add_preload(finding, out);
}

/* It goes by the message, so that it excuses nothing in those cases' own calls. */
static void add_entry_beside(const cc_finding_to_report *finding, const char *id, const char *reason,
                             cc_text *out)
{
    const json_t *beside = json_object_get(finding->trigger, CC_KEY_BESIDE);

    if (!beside || cc_json_is(finding->failure, CC_KEY_SCENARIO, "shutdown"))
        return;

    json_t *predictions = predictions_of(finding);
    for (size_t i = 0; i < json_array_size(predictions); i++)
        json_object_update_new(json_array_get(predictions, i), cc_json_pick(beside, CC_KEY_MESSAGE));
    cc_text_add(out, "  - id: %s-beside # these cases make such a call beside their own\n", id);
    add_library(finding, out);
    add_list("when", json_pack("[O]", json_object_get(beside, CC_KEY_WHEN)), out);
    add_list("predicts", predictions, out);
    add_line("    reason:", cc_json_text(reason), out);
}

void cc_add_defect_entry(const cc_finding_to_report *finding, const cc_scenario_case *last,
                         const cc_account *account, const char *name, cc_text *out)
{
    char *reason = cc_format("%s.", cc_text_string(&account->title));
    /* Several runs' entries may be given together, and their names can be the same. */
    const uint64_t tag = cc_mix(
        cc_key_of(reason), cc_key_of(cc_json_text_at(finding->cases, json_array_size(finding->cases) - 1)));
    char *id = cc_format("%s-%06x", name, (unsigned)(tag & 0xFFFFFF));

    cc_text_add(out, "# Pass this file with --known-defects, or add its entry to a file of your own.\n");
    if (cc_has_adapter(finding->config))
        cc_text_add(out, "# No entry applies under a schedule or a plugin.\n");
    if (strstr(cc_text_string(&account->trigger), CC_UNVARIED_MARK))
        cc_text_add(
            out,
            "# Some parameters were not varied, so it may allow too much. --cut-down gives more time.\n");
    cc_text_add(out, "format: 1\ndefects:\n  - id: %s\n", id);
    add_library(finding, out);
    add_list("when", triggers_of(finding, last), out);
    if (cc_json_is(finding->failure, CC_KEY_SCENARIO, "shutdown"))
        cc_text_add(out,
                    "    corrupts_memory: true # the failure comes after the case, so sweeps skip that\n");
    else
        add_list("predicts", predictions_of(finding), out);
    add_line("    reason:", cc_json_text(reason), out);
    add_entry_beside(finding, id, reason, out);
    free(id);
    free(reason);
}
