/* The rank half of the mismatch scenario. */
#include "scenarios/mismatch/mismatch.h"

#include "oracles/model/hash.h"
#include "scenarios/call/checked_call.h"
#include "scenarios/call/guard.h"

#include <stdlib.h>

typedef struct {
    cc_rank *rank;
    const cc_mismatch_case *m;
    const cc_script *script;
    uint64_t data_set;
    const cc_comm *usual;
    cc_comm extra; /* the twin or the newer one, if the case has it */
    cc_checked calls[2];
    int opened;
} play;

static cc_status open_comms(play *p, cc_error *err)
{
    const cc_comm_choice choice =
        p->m->others.calls[0].comm ? p->m->others.calls[0].comm : p->m->deviant.calls[0].comm;
    cc_status status = cc_rank_comm(p->rank, &p->m->s.c, &p->usual, err);

    if (status != CC_OK || choice == CC_USUAL_COMM)
        return status;
    p->extra = (cc_comm){.id = choice == CC_TWIN_COMM ? CC_FIRST_FREE_COMM_ID : p->usual->id,
                         .generation = choice == CC_NEWER_COMM};
    return cc_rank_open_comm(p->rank, &p->extra, p->usual->members, p->usual->size, err);
}

static cc_status open_calls(play *p, cc_error *err)
{
    /* An overrun can be as long as the largest buffer that any rank passed. */
    const double largest = cc_pattern_bytes(&p->m->others.calls[0].c.pattern) +
                           cc_pattern_bytes(&p->m->deviant.calls[0].c.pattern);
    cc_status status = CC_OK;

    while (status == CC_OK && p->opened < p->script->count) {
        const cc_scripted_call *call = &p->script->calls[p->opened];
        cc_checked *checked = &p->calls[p->opened++];

        cc_checked_init(checked, p->rank, call->comm ? &p->extra : p->usual, &call->c,
                        cc_mix(p->data_set, call->sequence));
        checked->alone = p->m->s.unguarded || p->script->starts_together;
        checked->extra_guard_bytes = p->m->s.unguarded ? (size_t)largest : 0;
        if (call->edit)
            call->edit(&checked->placement.call);
        status = cc_checked_fill(checked, call->step, err);
    }
    return status;
}

static cc_status make_call(play *p, int index, cc_error *err)
{
    cc_status status = cc_checked_prepare(&p->calls[index], err);

    if (status == CC_OK && !p->script->starts_together)
        status = cc_checked_call_and_judge(&p->calls[index], CC_OBSERVE_WAIT, err);
    if (status == CC_ERR_LIBRARY && p->m->s.unguarded)
        cc_checked_judge_surroundings(&p->calls[index]);
    return status;
}

static cc_status start_together(play *p, cc_error *err)
{
    const int count = p->script->starts_together ? p->script->count : 0;
    cc_status status = CC_OK;

    for (int i = 0; status == CC_OK && i < count; i++)
        status = cc_checked_post(&p->calls[p->script->starts_backwards ? count - 1 - i : i], err);
    for (int i = 0; status == CC_OK && i < count; i++)
        status = cc_checked_wait_and_judge(&p->calls[i], err);
    return status;
}

static cc_status play_unguarded(play *p, cc_error *err)
{
    cc_status status = CC_OK;

    for (int i = 0; status == CC_OK && i < p->script->count; i++)
        status = make_call(p, i, err);
    return status == CC_OK ? start_together(p, err) : status;
}

/* Where the evidence names no minority, the deviant must at least stand alone. */
static bool singles_out(const cc_mismatch *mismatch, int deviant)
{
    int minority = 0, companions = 0;

    for (int rank = 0; rank < mismatch->size; rank++) {
        minority += mismatch->in_minority[rank];
        companions += rank != deviant && mismatch->group_of[rank] == mismatch->group_of[deviant];
    }
    if (minority)
        return minority == 1 && mismatch->in_minority[deviant];
    return mismatch->group_of[deviant] >= 0 && !companions && mismatch->groups <= 2;
}

static void judge_refusal(const play *p, const cc_mismatch *mismatch)
{
    const cc_field planted = cc_deviation_at((size_t)p->m->s.situation)->field;
    char *said = cc_note_refusal(p->rank, mismatch);

    if (planted == CC_NO_FIELD)
        cc_rank_report(p->rank, cc_finding_new(CC_KIND_FALSE_ALARM, p->usual->rank,
                                               "the guard refused legal calls: %s", said));
    else if (mismatch->field != planted || !singles_out(mismatch, p->m->s.actor))
        cc_rank_report(p->rank,
                       cc_finding_new(CC_KIND_MISDIAGNOSED, p->usual->rank,
                                      "rank %d's %s was planted, but the guard said that %s", p->m->s.actor,
                                      cc_table_label(&cc_fields, planted)->name, said));
    free(said);
}

/* The first call differs, unless the deviation is an extra call after the others'. */
static int first_bad_call(const cc_mismatch_case *m)
{
    return m->deviant.count > m->others.count ? m->others.count : 0;
}

/* Returns whether the calls may go ahead. A planted fault that the guard misses is not let through. */
static bool pass_guard(play *p, int index)
{
    const cc_deviation *deviation = cc_deviation_at((size_t)p->m->s.situation);
    const bool is_bad = deviation->field != CC_NO_FIELD && index == first_bad_call(p->m);
    cc_checked *checked = index < p->script->count ? &p->calls[index] : NULL;
    const cc_digest before = checked ? cc_checked_digest_buffers(checked) : (cc_digest){0};
    cc_mismatch mismatch;
    const bool match =
        cc_guard(p->rank, checked ? checked->comm : p->usual, checked ? &checked->placement.call : NULL,
                 checked ? p->script->calls[index].sequence : 0, &mismatch);

    p->rank->tally.judged++;
    if (!match)
        judge_refusal(p, &mismatch);
    else if (is_bad)
        cc_rank_report(p->rank, cc_finding_new(CC_KIND_UNDETECTED, p->usual->rank,
                                               "the guard let rank %d's call pass: %s", p->m->s.actor,
                                               deviation->label.help));
    if (checked && !cc_same_digest(before, cc_checked_digest_buffers(checked)))
        cc_rank_report(p->rank, cc_finding_new(CC_KIND_INPUT_CHANGED, p->usual->rank,
                                               "rank %d's buffers changed while its call was being guarded",
                                               p->usual->rank));
    cc_mismatch_free(&mismatch);
    return match && !is_bad;
}

/* Shows that the communicator still works, with the call that the others meant to make. */
static cc_status call_again(const play *p, cc_error *err)
{
    cc_checked checked;

    cc_checked_init(&checked, p->rank, p->usual, &p->m->others.calls[0].c, p->data_set);

    cc_status status = cc_checked_once(&checked, 0, err);
    cc_checked_close(&checked);
    return status;
}

static cc_status play_guarded(play *p, cc_error *err)
{
    const int longest = p->m->others.count > p->m->deviant.count ? p->m->others.count : p->m->deviant.count;
    cc_status status = CC_OK;

    for (int i = 0; status == CC_OK && i < longest; i++) {
        if (!pass_guard(p, i))
            return call_again(p, err);
        status = make_call(p, i, err);
    }
    return status == CC_OK ? start_together(p, err) : status;
}

cc_status cc_mismatch_run(cc_rank *rank, const cc_scenario_case *s, cc_error *err)
{
    const cc_mismatch_case m = cc_mismatch_case_of(s);
    play p = {rank, &m, rank->backend->process == m.s.actor ? &m.deviant : &m.others,
              .data_set = s->data_set};
    cc_status status = open_comms(&p, err);

    if (status == CC_OK)
        status = open_calls(&p, err);
    if (status == CC_OK)
        status = s->unguarded ? play_unguarded(&p, err) : play_guarded(&p, err);
    /* The library may still be using everything; the job ends with the case. */
    if (s->unguarded)
        return status;
    for (int i = 0; i < p.opened; i++)
        cc_checked_close(&p.calls[i]);
    cc_rank_close_comm(rank, &p.extra);
    return status;
}
