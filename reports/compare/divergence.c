/* "First" goes by the clock of the run that has the line, since a rank's calls on several communicators, or
 * from several threads, have no other order. */
#include "reports/compare/divergence.h"

#include "oracles/model/hash.h"
#include "reports/record/digest_file.h"
#include "reports/record/fields.h"
#include "reports/record/results.h"
#include "support/json.h"
#include "support/map.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>

enum { OLD, NEW };

/* A call is described by the last of these that holds for any of its ranks. */
typedef enum { SAME, OUTPUT_DIFFERS, ARGUMENTS_DIFFER, INPUT_DIFFERS, LOST, CALL_DIFFERS } difference;

typedef struct {
    const cc_digest_line *first, *end;
} span;

typedef struct {
    bool has_all[2]; /* a call that a run's file lacks was then not made */
    bool lacks_some; /* of the other's lines, in a file that may not have all */
    span first[2];   /* the lines of the earliest call that differs */
    difference found;
    double first_at;
} search;

/* Jobs that run side by side start in any order, and NCCL's communicators share names. So communicators are
 * paired by what they have in common, from the most to the least. */
typedef enum { BY_NAME_AND_LINES, BY_LINES, BY_NAME_AND_OPENING, BY_NAME, PAIRINGS } pairing;

static uint64_t key_for(const cc_digest_group *group, pairing how)
{
    return cc_mix(how == BY_LINES ? 0 : group->name, how == BY_NAME               ? 0
                                                     : how == BY_NAME_AND_OPENING ? group->opening
                                                                                  : group->whole);
}

/* The nth of a key in one file goes with the nth in the other. Without `in_order`, only a key's sole holders
 * do. */
static void pair_groups(cc_digest_file files[2], pairing how, bool in_order)
{
    cc_map counts[2] = {{0}, {0}}, places[2] = {{0}, {0}};

    for (int side = OLD; side <= NEW; side++) {
        for (size_t i = 0; i < files[side].group_count; i++) {
            const uint64_t key = key_for(&files[side].groups[i], how);

            if (!files[side].groups[i].partner)
                *cc_map_at(&places[side], cc_mix(key, ++*cc_map_at(&counts[side], key))) = (uint32_t)i + 1;
        }
    }
    for (size_t i = 0; i < files[NEW].group_count; i++) {
        const uint64_t key = key_for(&files[NEW].groups[i], how);
        const uint32_t in_old = cc_map_get(&counts[OLD], key), in_new = cc_map_get(&counts[NEW], key);

        if (cc_map_get(&places[NEW], cc_mix(key, 1)) != i + 1 || (!in_order && (in_old > 1 || in_new > 1)))
            continue;
        for (uint32_t n = 1; n <= in_old && n <= in_new; n++) {
            cc_digest_group *old = &files[OLD].groups[cc_map_get(&places[OLD], cc_mix(key, n)) - 1],
                            *new = &files[NEW].groups[cc_map_get(&places[NEW], cc_mix(key, n)) - 1];

            old->partner = new;
            new->partner = old;
        }
    }
    for (int side = OLD; side <= NEW; side++) {
        cc_map_free(&counts[side]);
        cc_map_free(&places[side]);
    }
}

/* Takes the lines of the lowest rank off both spans, and compares them. A rank has several only where
 * communicators share a group, and then their sums are compared. */
static difference take_rank(span call[2], int *rank)
{
    cc_digest_line sums[2] = {{0}, {0}};

    *rank = call[OLD].first == call[OLD].end ||
                    (call[NEW].first != call[NEW].end && call[NEW].first->rank < call[OLD].first->rank)
                ? call[NEW].first->rank
                : call[OLD].first->rank;
    for (int side = OLD; side <= NEW; side++) {
        for (; call[side].first != call[side].end && call[side].first->rank == *rank; call[side].first++) {
            sums[side].size++;
            sums[side].function += call[side].first->function;
            sums[side].arguments += call[side].first->arguments;
            sums[side].input += call[side].first->input;
            sums[side].output += call[side].first->output;
        }
    }

    const cc_digest_line *old = &sums[OLD], *new = &sums[NEW];
    if (old->size != new->size)
        return old->size > new->size ? LOST : CALL_DIFFERS;
    if (old->function != new->function)
        return CALL_DIFFERS;
    if (old->input != new->input)
        return INPUT_DIFFERS;
    if (old->arguments && new->arguments && old->arguments != new->arguments)
        return ARGUMENTS_DIFFER;
    return old->output != new->output ? OUTPUT_DIFFERS : SAME;
}

static bool is_over(const span lines[2])
{
    return lines[OLD].first == lines[OLD].end && lines[NEW].first == lines[NEW].end;
}

static bool outputs_differ(const span call[2])
{
    uint64_t sums[2] = {0, 0};

    for (int side = OLD; side <= NEW; side++)
        for (const cc_digest_line *line = call[side].first; line != call[side].end; line++)
            sums[side] += cc_mix(line->output, (uint64_t)line->rank);
    return sums[OLD] != sums[NEW];
}

static bool has_every_rank(const search *s, const span call[2], int side)
{
    const ptrdiff_t count = call[side].end - call[side].first;

    return s->has_all[side] || (count && call[side].first->size && count >= call[side].first->size) ||
           (count && count == call[!side].first->size);
}

static difference judge_call(search *s, const span call[2])
{
    const bool has_both = call[OLD].first != call[OLD].end && call[NEW].first != call[NEW].end;
    span rest[2] = {call[OLD], call[NEW]};
    difference worst = SAME;
    int rank;

    if (has_both ? !has_every_rank(s, call, OLD) || !has_every_rank(s, call, NEW)
                 : !s->has_all[call[OLD].first == call[OLD].end ? OLD : NEW]) {
        s->lacks_some = true;
        return SAME;
    }
    while (!is_over(rest)) {
        const difference found = take_rank(rest, &rank);

        worst = found > worst ? found : worst;
    }
    return worst == ARGUMENTS_DIFFER && !outputs_differ(call) ? SAME : worst;
}

/* A call that only the old run has goes by another clock, so it counts only if nothing else differs. */
static void consider(search *s, const span call[2])
{
    const difference found = judge_call(s, call);
    const bool is_in_new = call[NEW].first != call[NEW].end,
               first_is_in_new = s->first[NEW].first != s->first[NEW].end;
    double at = INFINITY;

    if (found == SAME || (first_is_in_new && !is_in_new))
        return;
    for (span rest[2] = {call[OLD], call[NEW]}; !is_over(rest);) {
        const cc_digest_line *line = rest[is_in_new].first;
        int rank;

        if (take_rank(rest, &rank) != SAME && line != rest[is_in_new].end)
            at = fmin(at, found == OUTPUT_DIFFERS ? line->completed : line->entered);
    }
    at = isinf(at) ? call[is_in_new].first->entered : at;
    if (s->found == SAME || is_in_new != first_is_in_new || at < s->first_at) {
        s->found = found;
        s->first[OLD] = call[OLD];
        s->first[NEW] = call[NEW];
        s->first_at = at;
    }
}

/* Either may be NULL. */
static void compare_groups(search *s, const cc_digest_group *old, const cc_digest_group *new)
{
    span rest[2] = {{old ? old->first : NULL, old ? old->end : NULL},
                    {new ? new->first : NULL, new ? new->end : NULL}};

    while (!is_over(rest)) {
        uint64_t number = UINT64_MAX;
        span call[2];

        for (int side = OLD; side <= NEW; side++)
            if (rest[side].first != rest[side].end && rest[side].first->call < number)
                number = rest[side].first->call;
        for (int side = OLD; side <= NEW; side++) {
            call[side].first = rest[side].first;
            while (rest[side].first != rest[side].end && rest[side].first->call == number)
                rest[side].first++;
            call[side].end = rest[side].first;
        }
        consider(s, call);
    }
}

static json_t *describe(const search *s)
{
    static const struct {
        const char *cause, *sentence;
    } words[] = {
        [OUTPUT_DIFFERS] =
            {"collective",
             "Its inputs are the same, so the collective made the difference, in the output of"},
        [ARGUMENTS_DIFFER] = {"calls", "Its op, root, counts or types are not those of the old run, on"},
        [INPUT_DIFFERS] = {"inputs", "Its inputs already differ, so the cause lies before it, on"},
        [LOST] = {"calls", "The new run lacks it on"},
        [CALL_DIFFERS] = {"calls", "The old run has another call there, or none, on"}};
    const cc_digest_line *line = s->first[s->first[NEW].first != s->first[NEW].end].first;
    json_t *ranks = json_array();
    cc_text message = {0};
    int rank;

    for (span rest[2] = {s->first[OLD], s->first[NEW]}; !is_over(rest);)
        if (take_rank(rest, &rank) == s->found)
            json_array_append_new(ranks, json_integer(rank));

    int *numbers = cc_json_to_ints(ranks);
    cc_text_add(&message, "The runs first diverge at call %llu on %s, %s in %s. %s rank%s ",
                (unsigned long long)line->call, cc_json_get_text(line->label, CC_KEY_COMMUNICATOR),
                cc_json_get_text(line->label, CC_KEY_FUNCTION), cc_json_get_text(line->label, CC_KEY_SITE),
                words[s->found].sentence, cc_plural(json_array_size(ranks)));
    cc_text_add_ranges(&message, numbers, json_array_size(ranks));

    json_t *divergence = json_pack("{so ss sO* sI so}", CC_KEY_MESSAGE, cc_json_text(message.bytes),
                                   CC_KEY_CAUSE, words[s->found].cause, CC_KEY_COMMUNICATOR,
                                   json_object_get(line->label, CC_KEY_COMMUNICATOR), CC_KEY_CALL,
                                   (json_int_t)line->call, CC_KEY_RANKS, ranks);
    cc_text_free(&message);
    free(numbers);
    return divergence;
}

/* Returns whether the file has every call that the program made. */
static bool read_run(cc_watched_run run, const char *side, cc_digest_file *file, json_t *damage, json_t *gaps)
{
    const json_int_t written = cc_json_get_integer(run.record, CC_KEY_DIGESTS),
                     due = cc_json_get_integer(run.record, CC_KEY_DIGESTS_DUE);
    cc_error err;

    if (!run.digests)
        json_array_append_new(gaps,
                              cc_json_format("the %s run has no digests; watch it with --digests", side));
    else if (cc_digest_file_read(file, run.digests, &err) != CC_OK)
        json_array_append_new(damage, cc_json_text(err.message));
    else if ((json_int_t)file->count != written)
        json_array_append_new(damage, cc_json_format("the %s run wrote %lld digests, but its file has %zu",
                                                     side, written, file->count));
    else if (written < due)
        json_array_append_new(
            gaps,
            cc_json_format("the %s run has only %lld of the %lld digests of its calls; its notes say why",
                           side, written, due));
    else
        return cc_verdict_of(run.record) == CC_PASS;
    return false;
}

static void search_files(search *s, cc_digest_file files[2])
{
    const bool has_all = s->has_all[OLD] && s->has_all[NEW];

    /* Without sizes, a file has no instances either, and lacks some kinds of call. */
    for (int side = OLD; side <= NEW; side++) {
        cc_digest_file_group(&files[side], files[OLD].lines->size && files[NEW].lines->size);
        s->has_all[side] &= files[side].lines->size || !files[!side].lines->size;
    }
    for (pairing how = 0; how < PAIRINGS; how++)
        pair_groups(files, how, has_all || how <= BY_LINES);
    for (int side = OLD; side <= NEW; side++) {
        for (const cc_digest_group *g = files[side].groups; g < files[side].groups + files[side].group_count;
             g++) {
            if (side == NEW && g->partner)
                compare_groups(s, g->partner, g);
            else if (!g->partner && has_all)
                compare_groups(s, side == OLD ? g : NULL, side == NEW ? g : NULL);
        }
    }
}

json_t *cc_find_divergence(cc_watched_run old, cc_watched_run new, bool required, json_t *doubts,
                           bool *compared)
{
    const size_t undecided_before = json_array_size(doubts);
    cc_digest_file files[2] = {{0}, {0}};
    json_t *gaps = json_array();
    search s = {0};

    s.has_all[OLD] = read_run(old, "old", &files[OLD], doubts, gaps);
    s.has_all[NEW] = read_run(new, "new", &files[NEW], doubts, gaps);
    *compared = files[OLD].count && files[NEW].count;
    if (*compared)
        search_files(&s, files);
    if (s.lacks_some && !json_array_size(gaps) && json_array_size(doubts) == undecided_before)
        json_array_append_new(gaps, json_string("some calls have digests in only one of the runs"));
    if (required)
        json_array_extend(doubts, gaps);

    json_t *divergence = s.found == SAME ? NULL : describe(&s);
    cc_digest_file_free(&files[OLD]);
    cc_digest_file_free(&files[NEW]);
    json_decref(gaps);
    return divergence;
}
