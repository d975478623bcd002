/* Looking things up in a history, and what a record says about it besides the verdict. */
#include "scenarios/recovery/history.h"

#include "reports/record/fields.h"
#include "support/json.h"

const cc_fault *cc_fault_of_event(const cc_history *history, const json_t *event)
{
    const json_int_t index = cc_json_get_integer(event, CC_KEY_INDEX);

    if (!cc_json_is(event, CC_KEY_EVENT, "fault") || index < 0 || index >= history->fault_case->faults.count)
        return NULL;
    return &history->fault_case->faults.at[index];
}

const json_t *cc_find_event(const cc_history *history, const char *name, int process)
{
    for (size_t i = 0; i < json_array_size(history->events); i++) {
        const json_t *event = json_array_get(history->events, i);

        if (cc_json_is(event, CC_KEY_EVENT, name) && (process < 0 || cc_event_process(event) == process))
            return event;
    }
    return NULL;
}

static bool shows_trouble(const json_t *event)
{
    return cc_json_is(event, CC_KEY_EVENT, "lost") || cc_json_is(event, CC_KEY_EVENT, "expelled") ||
           cc_json_is(event, CC_KEY_EVENT, "rejected") || cc_json_is(event, CC_KEY_EVENT, "interrupted");
}

static bool same_generation(const json_t *a, const json_t *b)
{
    return cc_json_get_integer(a, CC_KEY_GENERATION) == cc_json_get_integer(b, CC_KEY_GENERATION);
}

/* When the fault behind some trouble struck. Its event can be read just after the trouble's, whose time then
 * stands for it. */
static double time_of_cause(const cc_history *history, const json_t *trouble)
{
    double cause = -1;

    for (size_t i = 0; i < json_array_size(history->events); i++) {
        const json_t *event = json_array_get(history->events, i);
        const cc_fault *fault = cc_fault_of_event(history, event);

        if (fault && fault->kind != CC_SLOW && same_generation(event, trouble) &&
            cc_event_time(event) <= cc_event_time(trouble))
            cause = cc_event_time(event);
    }
    return cause < 0 ? cc_event_time(trouble) : cause;
}

/* Borrowed; NULL unless the event is a rejection whose finding has a cause. */
static json_t *diagnosis_of(const json_t *event)
{
    return json_object_get(json_object_get(event, CC_KEY_FINDING), CC_KEY_CAUSE);
}

/* One for each time that the steps resumed. Detection ends when the last survivor knows. */
static json_t *list_recoveries(const cc_history *history)
{
    json_t *recoveries = json_array();
    const json_t *view = NULL, *first_trouble = NULL;
    json_t *diagnosis = NULL;
    double detected = 0;
    bool rebuilding = false;

    for (size_t i = 0; i < json_array_size(history->events); i++) {
        const json_t *event = json_array_get(history->events, i);

        if (shows_trouble(event) && !rebuilding && same_generation(event, view)) {
            first_trouble = first_trouble ? first_trouble : event;
            diagnosis = diagnosis ? diagnosis : diagnosis_of(event);
            detected = cc_event_time(event);
        } else if (cc_json_is(event, CC_KEY_EVENT, "view")) {
            view = event;
            rebuilding = first_trouble;
        } else if (cc_json_is(event, CC_KEY_EVENT, "go") && rebuilding) {
            json_t *recovery = json_copy((json_t *)view);

            json_object_del(recovery, CC_KEY_EVENT);
            json_object_del(recovery, CC_KEY_TIME);
            cc_json_set_seconds(recovery, CC_KEY_DETECT_SECONDS,
                                detected - time_of_cause(history, first_trouble));
            cc_json_set_seconds(recovery, CC_KEY_RECOVER_SECONDS, cc_event_time(event) - detected);
            /* Null and not absent, or the recovery's row in a report would show the case's cause. */
            json_object_set(recovery, CC_KEY_DETECTED_CAUSE, diagnosis ? diagnosis : json_null());
            json_array_append_new(recoveries, recovery);
            first_trouble = diagnosis = NULL;
            rebuilding = false;
        }
    }
    return recoveries;
}

const char *cc_summarise_fault_case(const cc_history *history, json_t *facts)
{
    const json_t *rejection = cc_find_event(history, "rejected", -1);
    const cc_faults *faults = &history->fault_case->faults;
    json_t *unfired = json_array();
    bool had_effect = rejection;
    cc_set fired = 0;

    for (size_t i = 0; i < json_array_size(history->events); i++) {
        const cc_fault *fault = cc_fault_of_event(history, json_array_get(history->events, i));

        fired |= fault ? CC_MEMBER(fault - faults->at) : 0;
        had_effect |= fault && !cc_fault_spoils_data(fault);
    }
    for (int i = 0; i < faults->count; i++) {
        cc_text text = {0};

        cc_fault_write(&faults->at[i], &text);
        if (!(fired & CC_MEMBER(i)))
            json_array_append_new(unfired, json_string(text.bytes));
        cc_text_free(&text);
    }
    json_object_set_new(facts, CC_KEY_RECOVERIES, list_recoveries(history));
    json_object_set_new(facts, CC_KEY_UNFIRED, unfired);
    json_object_set(facts, CC_KEY_DETECTED_CAUSE, diagnosis_of(rejection));
    if (cc_find_event(history, "extinct", -1))
        return "no member survived the faults";
    if (!fired)
        return "no fault struck: its rank or its moment never came";
    return had_effect ? NULL : "the spoiled data reached no output";
}
