/* Finds the smallest set of hosts on which a case fails in the same way. */
#include "harness/supervisor/bugs/replay.h"

#include "reports/record/fields.h"
#include "reports/record/results.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

/* A case of up to FEW_RANKS keeps them all, since many faults need a certain number. */
enum { FEW_RANKS = 16, MOST_PAIRS = 256, MOST_NAMED = 8 };

typedef struct {
    cc_replays *replays;
    const cc_scenario_case *failed;
    const json_t *original;
    cc_hosts used;   /* by the case, with a slot for each rank */
    json_t *failing; /* arrays of names */
    char *rerun;     /* on the first of them */
    char *refusal;   /* why the first one that could not run did not */
    size_t tried, passed;
    size_t untried_alone; /* hosts that gave no answer by themselves, once the pairs are tried */
} search;

/* With the same index twice, on that host alone. */
static void try_hosts(search *s, size_t first, size_t second)
{
    cc_case_runner *runner = s->replays->runner;
    const cc_run_config *whole = runner->config;
    const int processes = s->failed->c.pattern.size,
              theirs = s->used.at[first].slots + (first == second ? 0 : s->used.at[second].slots);
    const bool keeps_all = (processes <= FEW_RANKS && !whole->backend->needs_devices) || whole->data ||
                           runner->capabilities.only_size;
    cc_host chosen[] = {s->used.at[first], s->used.at[second]};
    cc_scenario_case variant =
        cc_resized(s->failed, keeps_all ? processes : theirs, s->failed->c.pattern.count);
    cc_run_config part = *whole;
    json_t *record = NULL;
    cc_error refusal;

    /* One host has no placement, but may well be to blame. */
    if (first == second)
        variant.c.placement = CC_PACKED;

    const bool has_limits = variant.c.placement != CC_PACKED && !keeps_all && whole->hosts.has_limits;
    char *id = cc_id_of(&variant);
    for (size_t i = 0; i < CC_COUNT_OF(chosen); i++)
        chosen[i].slots =
            has_limits ? whole->hosts.at[cc_host_named(&whole->hosts, chosen[i].name)].slots : 0;
    part.hosts = (cc_hosts){chosen, first == second ? 1 : 2, 0, whole->hosts.syntax, has_limits};
    runner->config = runner->jobs.config = &part;
    cc_progress_note(s->replays->progress, "trying %s: %s", chosen[0].name, s->replays->about);

    const cc_status status =
        s->replays->is_interrupted ? CC_ERR_INTERRUPTED : cc_run_case(runner, id, &record, &refusal);
    s->replays->is_interrupted = status == CC_ERR_INTERRUPTED;
    if (status != CC_OK && !s->replays->is_interrupted && !s->refusal)
        s->refusal = cc_copy_string(refusal.message);
    cc_job_kill(&runner->jobs.job);
    runner->config = runner->jobs.config = whole;

    s->tried++;
    s->passed += cc_verdict_of(record) == CC_PASS;
    /* Not cc_same_failure: the likely cause depends on which of the ranks share the bad host. */
    if (cc_verdict_of(record) == CC_FAIL &&
        cc_json_is(record, CC_KEY_KIND, cc_json_get_text(s->original, CC_KEY_KIND))) {
        json_array_append_new(s->failing,
                              json_pack("[ss*]", chosen[0].name, first == second ? NULL : chosen[1].name));
        s->rerun = s->rerun ? s->rerun : cc_copy_string(cc_json_get_text(record, CC_KEY_RERUN));
    }
    json_decref(record);
    free(id);
}

static void conclude(const search *s, const char *sets, bool are_all_tried, json_t *record)
{
    const size_t failed = json_array_size(s->failing);
    cc_text list = {0}, words = {0};

    for (size_t i = 0; i < failed && i < MOST_NAMED; i++) {
        const json_t *set = json_array_get(s->failing, i);

        cc_text_add_item(&list, ", ", "%s", cc_json_text_at(set, 0));
        if (json_array_size(set) > 1)
            cc_text_add(&list, " with %s", cc_json_text_at(set, 1));
    }
    if (!failed && !s->passed && s->refusal)
        cc_text_add(&words, "no host is singled out, since %s", s->refusal);
    else if (!failed)
        cc_text_add(&words, "it fails on no single host, and on none of %zu pairs", s->tried);
    else if (failed == s->tried && failed > 1)
        cc_text_add(&words, "it fails on each of %zu %s, so no one host is to blame", failed, sets);
    else
        cc_text_add(&words, "it fails on %s%s; of %zu %s, %zu passed", list.bytes,
                    failed > MOST_NAMED ? " and more" : "", s->tried, sets, s->passed);
    if (s->passed + failed < s->tried && (failed || s->passed || !s->refusal))
        cc_text_add(&words, "; %zu could not run it, or failed in another way",
                    s->tried - s->passed - failed);
    if (s->untried_alone && (failed || s->passed))
        cc_text_add(&words, "; %zu single host%s could not run it, or failed in another way",
                    s->untried_alone, cc_plural(s->untried_alone));
    if (!are_all_tried)
        cc_text_add(&words, "; the other pairs were not tried");
    json_object_set(record, CC_KEY_ISOLATED, s->failing);
    cc_json_set_text(record, CC_KEY_ISOLATION, words.bytes);
    if (s->rerun)
        cc_json_set_text(record, CC_KEY_ISOLATED_RERUN, s->rerun);
    cc_text_free(&list);
    cc_text_free(&words);
}

void cc_isolate(cc_replays *replays, const cc_scenario_case *failed, json_t *record)
{
    search s = {.replays = replays,
                .failed = failed,
                .original = record,
                .used = cc_hosts_of_job(&replays->config.hosts, failed->c.pattern.size, failed->c.placement)};
    const size_t used = s.used.count;

    if (used < 2 || json_object_get(record, CC_KEY_HISTORY)) {
        cc_hosts_free(&s.used);
        return;
    }
    s.failing = json_array();
    for (size_t host = 0; host < used; host++)
        try_hosts(&s, host, host);

    const bool needs_pairs = !json_array_size(s.failing);
    if (needs_pairs) {
        s.untried_alone = s.tried - s.passed;
        s.tried = s.passed = 0;
    }
    /* Neighbours first, so that every host has been in a pair before any has been in many. */
    for (size_t distance = 1; needs_pairs && distance < used; distance++)
        for (size_t host = 0; host + distance < used && s.tried < cc_max_size(MOST_PAIRS, used); host++)
            try_hosts(&s, host, host + distance);
    if (!replays->is_interrupted)
        conclude(&s, needs_pairs ? "pairs" : "single hosts", !needs_pairs || s.tried == used * (used - 1) / 2,
                 record);
    cc_hosts_free(&s.used);
    json_decref(s.failing);
    free(s.rerun);
    free(s.refusal);
}
