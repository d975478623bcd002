#include "harness/supervisor/bugs/symptoms.h"

#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "support/json.h"

static bool has_kind_among(const json_t *record, cc_set kinds)
{
    const int kind = cc_kind_of(record);

    return kind >= 0 && kinds & CC_MEMBER(kind);
}

bool cc_ends_job(const json_t *record)
{
    return has_kind_among(record, CC_KINDS_THAT_END_A_JOB);
}

bool cc_are_related(const json_t *a, const json_t *b)
{
    const cc_set wrong_data = CC_MEMBER(CC_KIND_OVERRUN) | CC_MEMBER(CC_KIND_GAP_WRITTEN) |
                              CC_MEMBER(CC_KIND_INPUT_CHANGED) | CC_MEMBER(CC_KIND_WRONG_RESULT) |
                              CC_MEMBER(CC_KIND_RANKS_DIFFER) | CC_MEMBER(CC_KIND_NOT_REPEATABLE);

    return cc_json_is(a, CC_KEY_DEFECT, cc_json_get_text(b, CC_KEY_DEFECT)) &&
           (cc_kind_of(a) == cc_kind_of(b) ||
            (has_kind_among(a, wrong_data) && has_kind_among(b, wrong_data)));
}

bool cc_are_alike(const json_t *a, const json_t *b)
{
    const json_t *causes = json_object_get(a, CC_KEY_CAUSES), *others = json_object_get(b, CC_KEY_CAUSES);
    bool share = !json_array_size(causes) && !json_array_size(others);

    for (size_t i = 0; i < json_array_size(causes); i++)
        share |= cc_json_lists(others, cc_json_text_at(causes, i));
    return share && cc_kind_of(a) == cc_kind_of(b) && cc_are_related(a, b);
}

bool cc_is_among_symptoms(const json_t *symptoms, const json_t *record)
{
    for (size_t i = 0; i < json_array_size(symptoms); i++)
        if (cc_are_alike(json_array_get(symptoms, i), record))
            return true;
    return false;
}

static void add_once(json_t *symptoms, const json_t *finding, const json_t *record)
{
    json_t *symptom = cc_json_pick(finding, CC_KEY_KIND, CC_KEY_CAUSES);
    bool is_new = true;

    json_object_update_new(symptom, cc_json_pick(record, CC_KEY_DEFECT));
    for (size_t i = 0; i < json_array_size(symptoms); i++)
        is_new &= !json_equal(json_array_get(symptoms, i), symptom);
    if (is_new)
        json_array_append(symptoms, symptom);
    json_decref(symptom);
}

void cc_add_symptom(json_t *symptoms, const json_t *record)
{
    const json_t *others = json_object_get(record, CC_KEY_OTHER_FINDINGS);

    add_once(symptoms, record, record);
    for (size_t i = 0; i < json_array_size(others); i++)
        add_once(symptoms, json_array_get(others, i), record);
}
