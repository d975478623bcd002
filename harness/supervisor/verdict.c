#include "harness/supervisor/verdict.h"

#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "reports/record/results.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_inside(const cc_rank_state *state)
{
    return state->phase.entered > state->phase.left;
}

/* The earliest call that a process was still inside, or else the latest. */
static uint32_t last_call(const cc_outcome *outcome)
{
    uint32_t earliest = UINT32_MAX, latest = 1;

    for (int i = 0; i < outcome->processes; i++) {
        const uint32_t entered = outcome->rank_states[i].phase.entered;

        earliest = is_inside(&outcome->rank_states[i]) && entered < earliest ? entered : earliest;
        latest = entered > latest ? entered : latest;
    }
    return earliest < latest ? earliest : latest;
}

static void describe_standings(const cc_finding *finding, cc_text *text)
{
    static const char *const words[CC_STANDING_COUNT] = {[CC_INSIDE_CALL] = "inside it",
                                                         [CC_RETURNED_FROM_CALL] = "had returned",
                                                         [CC_BEFORE_CALL] = "had not entered"};
    int *processes = cc_alloc((size_t)finding->processes, sizeof *processes);

    for (cc_standing standing = 0; standing < CC_STANDING_COUNT; standing++) {
        size_t count = 0;

        for (int i = 0; i < finding->processes; i++)
            if (finding->standings[i] == standing)
                processes[count++] = i;
        if (!count)
            continue;
        cc_text_add(text, "%s ", text->length ? ";" : "");
        cc_text_add_ranges(text, processes, count);
        cc_text_add(text, " %s", words[standing]);
    }
    free(processes);
}

/* Adds a finding about how the case ended, with where each process then stood. */
static void add_ending(cc_outcome *outcome, cc_finding finding)
{
    const uint32_t call = last_call(outcome);
    cc_text standings = {0};

    finding.call = call;
    finding.processes = outcome->processes;
    finding.standings = cc_alloc((size_t)outcome->processes, sizeof *finding.standings);
    for (int i = 0; i < outcome->processes; i++) {
        const cc_phase phase = outcome->rank_states[i].phase;

        finding.standings[i] = phase.left >= call      ? CC_RETURNED_FROM_CALL
                               : phase.entered >= call ? CC_INSIDE_CALL
                                                       : CC_BEFORE_CALL;
    }
    describe_standings(&finding, &standings);
    cc_finding_reword(&finding, "%s. Call %u, by world rank:%s", finding.message, call,
                      cc_text_string(&standings));
    cc_finding_list_add(&outcome->findings, finding);
    cc_text_free(&standings);
}

static cc_finding crash_finding(const cc_outcome *outcome)
{
    const int process = outcome->first_lost;
    const cc_rank_state *victim = &outcome->rank_states[process];
    const char *where = victim->phase.creating ? "while it created the persistent call"
                        : is_inside(victim)    ? "inside the call"
                                               : "outside the call, so earlier damage may be the cause";
    cc_finding finding =
        victim->signal
            ? cc_finding_new(CC_KIND_CRASH, process, "world rank %d died of signal %d (%s) %s", process,
                             victim->signal, strsignal(victim->signal), where)
            : cc_finding_new(CC_KIND_CRASH, process, "world rank %d exited or was killed %s", process, where);

    finding.process = process;
    finding.signal = victim->signal;
    return finding;
}

/* -1 if no process is known to be in a function of the library. One that has not reached the call under test
 * holds up those that have. */
static int hung_process(const cc_outcome *outcome)
{
    int found = -1;

    for (int i = outcome->processes; outcome->ending == CC_OVERDUE && i--;)
        if (*outcome->rank_states[i].function &&
            (found < 0 || is_inside(&outcome->rank_states[found]) || !is_inside(&outcome->rank_states[i])))
            found = i;
    return found;
}

static cc_finding overdue_finding(const cc_outcome *outcome)
{
    const int hung = hung_process(outcome);

    for (int i = 0; i < outcome->processes; i++)
        if (outcome->rank_states[i].phase.creating)
            return cc_finding_new(CC_KIND_HANG, i,
                                  "world rank %d was still creating the persistent call after %.3g s", i,
                                  outcome->deadline);
    if (hung >= 0 && !is_inside(&outcome->rank_states[hung]))
        return cc_finding_new(CC_KIND_HANG, hung, "world rank %d was still in %s after %.3g s", hung,
                              outcome->rank_states[hung].function, outcome->deadline);
    for (int i = 0; i < outcome->processes; i++)
        if (is_inside(&outcome->rank_states[i]))
            return cc_finding_new(CC_KIND_HANG, -1, "the call had not returned everywhere after %.3g s",
                                  outcome->deadline);
    return cc_finding_new(
        CC_KIND_TIMEOUT, -1,
        "the case was not over after %.3g s, with no rank inside the call; a longer --timeout may help",
        outcome->deadline);
}

static cc_finding error_finding(int process, const char *complaint)
{
    cc_finding finding = cc_finding_new(CC_KIND_ERROR, process, "world rank %d: %s", process, complaint);

    finding.process = process;
    return finding;
}

cc_status cc_complete_findings(cc_outcome *outcome, cc_error *err)
{
    bool gave_up = false, has_executor = false;

    if (outcome->ending == CC_INTERRUPTED)
        return cc_fail(err, CC_ERR_INTERRUPTED, "interrupted");
    for (int i = 0; i < outcome->processes; i++)
        has_executor |= outcome->rank_states[i].result.measured.has_executor;
    for (int i = 0; i < outcome->processes; i++) {
        const cc_rank_state *state = &outcome->rank_states[i];

        if (!state->complaint)
            continue;
        /* A library may decline an algorithm on some ranks only. A plugin must not. */
        gave_up |= state->result.status != CC_ERR_UNSUPPORTED || !has_executor;
        if (state->result.status == CC_ERR_LIBRARY)
            cc_finding_list_add(&outcome->findings, error_finding(i, state->complaint));
        else if (state->result.status != CC_ERR_UNSUPPORTED)
            return cc_fail(err, CC_ERR_SYSTEM, "%s", state->complaint);
    }
    if (outcome->ending == CC_PROCESS_LOST)
        add_ending(outcome, crash_finding(outcome));
    else if (outcome->ending == CC_LAUNCHER_LOST)
        add_ending(outcome,
                   cc_finding_new(CC_KIND_CRASH, -1, "the launcher ended while the ranks were running"));
    else if (outcome->ending == CC_OVERDUE && !gave_up)
        add_ending(outcome, overdue_finding(outcome));
    return CC_OK;
}

void cc_record_skip(json_t *record, const char *reason)
{
    cc_set_verdict(record, CC_SKIP);
    cc_json_set_text(record, CC_KEY_REASON, reason);
}

static void record_entries(const cc_outcome *outcome, json_t *record)
{
    if (json_object_size(outcome->entered))
        json_object_set(record, CC_KEY_ENTERED, outcome->entered);
}

/* Sets the key to the names, in alphabetical order; or removes it if there are none. Takes the set. */
static void set_names(json_t *record, const char *key, json_t *names)
{
    cc_text list = {0};

    while (json_object_size(names)) {
        const char *least = NULL, *name;
        json_t *unused;

        json_object_foreach (names, name, unused)
            least = !least || strcmp(name, least) < 0 ? name : least;
        cc_text_add_item(&list, ", ", "%s", least);
        json_object_del(names, least);
    }
    json_object_del(record, key);
    if (list.length)
        cc_json_set_text(record, key, list.bytes);
    cc_text_free(&list);
    json_decref(names);
}

static bool names_algorithm(const char *seen, const char *algorithm)
{
    return cc_starts_with(seen, algorithm) && strlen(algorithm) == strcspn(seen, " ");
}

/* One rank or call in which the forced algorithm ran is enough: the others may be too small for it. */
static void record_what_ran(const cc_outcome *outcome, json_t *record)
{
    const char *forced = cc_json_get_text(record, CC_KEY_ALGORITHM), *name;
    const json_t *handed = cc_calls_handed_on(outcome);
    /* The library has no part in a call that a preload answers itself. */
    json_t *seen = handed && !json_object_size(handed) ? NULL
                   : *forced                           ? outcome->algorithms
                                                       : outcome->choices;
    json_t *algorithms = json_object(), *protocols = json_object(), *calls;
    bool confirmed = false;

    json_object_foreach (seen, name, calls)
        confirmed |= names_algorithm(name, forced);
    json_object_foreach (seen, name, calls) {
        const char *space = strchr(name, ' ');
        char *algorithm = cc_format("%.*s", (int)strcspn(name, " "), name);

        if (!confirmed || names_algorithm(name, forced)) {
            json_object_set_new(algorithms, algorithm, json_null());
            if (space && space[1])
                json_object_set_new(protocols, space + 1, json_null());
        }
        free(algorithm);
    }
    if (*forced)
        cc_json_set_text(record, CC_KEY_ALGORITHM_USE, confirmed ? "confirmed" : "requested");
    set_names(record, CC_KEY_ALGORITHM_SEEN, algorithms);
    set_names(record, CC_KEY_PROTOCOL_SEEN, protocols);
}

static void record_algorithm(const cc_outcome *outcome, json_t *record)
{
    record_what_ran(outcome, record);
    if (cc_fell_back(record) && cc_verdict_of(record) == CC_PASS) {
        char *reason = cc_format(
            "the library ran %s in place of %s for %s", cc_json_get_text(record, CC_KEY_ALGORITHM_SEEN),
            cc_json_get_text(record, CC_KEY_ALGORITHM), cc_json_get_text(record, CC_KEY_COLLECTIVE));

        cc_record_skip(record, reason);
        free(reason);
    }
}

void cc_record_outcome(const cc_outcome *outcome, json_t *record)
{
    const char *declined = outcome->shows_nothing;
    cc_tally total = {0};
    cc_measured measured = {0};

    for (int i = 0; i < outcome->processes; i++) {
        const cc_rank_state *state = &outcome->rank_states[i];

        cc_tally_add(&total, &state->result.tally);
        measured.digest += state->result.measured.digest;
        measured.check_cpu_seconds += state->result.measured.check_cpu_seconds;
        measured.call_seconds = fmax(measured.call_seconds, state->result.measured.call_seconds);
        declined = state->complaint ? state->complaint : declined;
    }
    cc_json_set_integer(record, CC_KEY_JUDGED, (json_int_t)total.judged);
    cc_json_set_integer(record, CC_KEY_UNJUDGED, (json_int_t)total.unjudged);
    cc_json_set_seconds(record, CC_KEY_SECONDS, outcome->seconds);
    cc_json_set_seconds(record, CC_KEY_CHECK_CPU_SECONDS, measured.check_cpu_seconds);
    if (measured.call_seconds > 0)
        cc_json_set_seconds(record, CC_KEY_CALL_SECONDS, measured.call_seconds);
    if (measured.digest)
        json_object_set_new(record, CC_KEY_DIGEST,
                            cc_json_format("%016llx", (unsigned long long)measured.digest));
    json_object_update_missing(record, outcome->facts);
    if (outcome->findings.count)
        cc_record_failure(record, cc_findings_by_kind(&outcome->findings, outcome->processes));
    else if (declined)
        cc_record_skip(record, declined);
    else if (total.unjudged && !total.judged)
        cc_record_skip(record,
                       "no element could be judged: some order of the operations overflows or underflows, "
                       "or can lose the whole result to rounding");
    else if (cc_relevance_flaw(&total.relevance))
        cc_record_skip(record, cc_relevance_flaw(&total.relevance));
    else
        cc_set_verdict(record, CC_PASS);
    if (cc_kind_of(record) == CC_KIND_HANG && hung_process(outcome) >= 0)
        cc_json_set_text(record, CC_KEY_FUNCTION, outcome->rank_states[hung_process(outcome)].function);
    record_entries(outcome, record);
    record_algorithm(outcome, record);
}

void cc_record_observation(const cc_outcome *outcome, json_t *record)
{
    static const cc_kind named[] = {CC_KIND_ERROR,   CC_KIND_CRASH,       CC_KIND_HANG,
                                    CC_KIND_OVERRUN, CC_KIND_GAP_WRITTEN, CC_KIND_INPUT_CHANGED};
    json_t *behaviours = json_array();
    cc_set seen = outcome->ending == CC_OVERDUE ? CC_MEMBER(CC_KIND_HANG) : 0;

    for (size_t i = 0; i < outcome->findings.count; i++)
        seen |= CC_MEMBER(outcome->findings.at[i].kind);
    for (size_t i = 0; i < CC_COUNT_OF(named); i++)
        if (seen & CC_MEMBER(named[i]))
            json_array_append_new(behaviours, json_string(cc_kind_name(named[i])));
    /* A rank that has returned wrong data knows nothing of another's hang or error. */
    if (seen & CC_MEMBER(CC_KIND_WRONG_RESULT))
        json_array_append_new(behaviours, json_string("silently wrong"));
    if (!seen)
        json_array_append_new(behaviours, json_string("looks right"));
    cc_set_verdict(record, CC_PASS);
    cc_json_set_seconds(record, CC_KEY_SECONDS, outcome->seconds);
    json_object_set_new(record, CC_KEY_BEHAVIOURS, behaviours);
    json_object_set_new(record, CC_KEY_OBSERVATIONS,
                        cc_findings_by_kind(&outcome->findings, outcome->processes));
    record_entries(outcome, record);
    if (!json_object_get(record, CC_KEY_ALGORITHM))
        record_what_ran(outcome, record);
}
