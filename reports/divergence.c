/* "First" goes by the clock of the run that has the line, since a rank's calls on several communicators, or
 * from several threads, have no other order. */
#include "reports/divergence.h"

#include "oracles/digest.h"
#include "oracles/hash.h"
#include "reports/results.h"
#include "support/files.h"
#include "support/json.h"
#include "support/map.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { SAME, OUTPUT_DIFFERS, INPUT_DIFFERS, CALL_DIFFERS } difference;

typedef struct {
    uint64_t function, input, output;
    bool in_new;
} old_line;

typedef struct {
    cc_map places;
    old_line *lines;
    size_t count, capacity;
    json_t *first;
    double first_at;
    json_t *ranks[CALL_DIFFERS + 1]; /* of the first call, by what differs */
} search;

typedef void line_visitor(search *s, json_t *line);

static cc_status read_file(const char *path, line_visitor *visit, search *s, cc_error *err)
{
    FILE *file = fopen(path, "re");
    cc_status status = CC_OK;
    size_t capacity = 0;
    char *text = NULL;

    if (!file)
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    for (size_t number = 1; status == CC_OK && cc_read_line(file, &text, &capacity, CC_LONGEST_RECORD);
         number++) {
        json_t *line = json_loads(text, 0, NULL);

        if (*cc_json_get_text(line, "output"))
            visit(s, line);
        else
            status = cc_fail(err, CC_ERR_INPUT, "%s:%zu: this is no line of digests", path, number);
        json_decref(line);
    }
    if (status == CC_OK && ferror(file))
        status = cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    fclose(file);
    free(text);
    return status;
}

static uint64_t call_key(const json_t *line)
{
    return cc_mix(
        cc_mix(cc_key_of(cc_json_get_text(line, "communicator")), (uint64_t)cc_json_get_integer(line, "job")),
        (uint64_t)cc_json_get_integer(line, "call"));
}

static uint64_t line_key(const json_t *line)
{
    return cc_mix(call_key(line), (uint64_t)cc_json_get_integer(line, "rank"));
}

static old_line summary_of(const json_t *line)
{
    return (old_line){cc_key_of(cc_json_get_text(line, "function")),
                      cc_key_of(cc_json_get_text(line, "input")), cc_key_of(cc_json_get_text(line, "output")),
                      false};
}

static void remember(search *s, json_t *line)
{
    s->lines = cc_reserve(s->lines, &s->capacity, s->count + 1, sizeof *s->lines);
    s->lines[s->count++] = summary_of(line);
    *cc_map_at(&s->places, line_key(line)) = (uint32_t)s->count;
}

static difference compare(search *s, const json_t *line)
{
    const uint32_t place = cc_map_get(&s->places, line_key(line));
    const old_line now = summary_of(line);

    if (!place || !s->lines)
        return CALL_DIFFERS;

    old_line *before = &s->lines[place - 1];
    before->in_new = true;
    return before->function != now.function ? CALL_DIFFERS
           : before->input != now.input     ? INPUT_DIFFERS
           : before->output != now.output   ? OUTPUT_DIFFERS
                                            : SAME;
}

static void propose(search *s, json_t *line, const char *time)
{
    const double at = cc_json_get_number(line, time);

    if (!s->first || at < s->first_at) {
        json_decref(s->first);
        s->first = json_incref(line);
        s->first_at = at;
    }
}

static void find_first(search *s, json_t *line)
{
    const difference found = compare(s, line);

    if (found != SAME)
        propose(s, line, found == OUTPUT_DIFFERS ? "completed" : "entered");
}

static void find_lost(search *s, json_t *line)
{
    const uint32_t place = cc_map_get(&s->places, line_key(line));

    if (place && s->lines && !s->lines[place - 1].in_new)
        propose(s, line, "entered");
}

static void find_ranks(search *s, json_t *line)
{
    if (call_key(line) == call_key(s->first))
        json_array_append(s->ranks[compare(s, line)], json_object_get(line, "rank"));
}

static json_t *describe(const search *s)
{
    static const char *const causes[] = {[SAME] = "calls",
                                         [OUTPUT_DIFFERS] = "collective",
                                         [INPUT_DIFFERS] = "inputs",
                                         [CALL_DIFFERS] = "calls"};
    static const char *const sentences[] = {
        [SAME] = "The new run lacks it, on some or all ranks",
        [OUTPUT_DIFFERS] = "Its inputs are the same, so the collective made the difference, in the output of",
        [INPUT_DIFFERS] = "Its inputs already differ, so the cause lies before it, on",
        [CALL_DIFFERS] = "The old run has another call there, or none, on"};
    difference worst = CALL_DIFFERS;
    cc_text message = {0};

    while (worst > SAME && !json_array_size(s->ranks[worst]))
        worst--;

    const size_t count = worst == SAME ? 0 : json_array_size(s->ranks[worst]);
    int *ranks = cc_json_to_ints(s->ranks[worst]);
    cc_sort_ints(ranks, count);
    cc_text_add(&message, "The runs first diverge at call %lld on %s, %s in %s. %s",
                cc_json_get_integer(s->first, "call"), cc_json_get_text(s->first, "communicator"),
                cc_json_get_text(s->first, "function"), cc_json_get_text(s->first, "site"), sentences[worst]);
    if (count)
        cc_text_add(&message, " rank%s ", cc_plural(count));
    cc_text_add_ranges(&message, ranks, count);

    json_t *divergence =
        json_pack("{so ss sO* sO* so}", "message", cc_json_text(message.bytes), "cause", causes[worst],
                  "communicator", json_object_get(s->first, "communicator"), "call",
                  json_object_get(s->first, "call"), "ranks", cc_json_ints(ranks, (int)count));
    cc_text_free(&message);
    free(ranks);
    return divergence;
}

cc_status cc_find_divergence(const char *old_path, const char *new_path, json_t **divergence, cc_error *err)
{
    search s = {.ranks = {json_array(), json_array(), json_array(), json_array()}};
    cc_status status = read_file(old_path, remember, &s, err);

    if (status == CC_OK)
        status = read_file(new_path, find_first, &s, err);
    if (status == CC_OK && !s.first)
        status = read_file(old_path, find_lost, &s, err);
    if (status == CC_OK && s.first)
        status = read_file(new_path, find_ranks, &s, err);
    *divergence = status == CC_OK && s.first ? describe(&s) : NULL;
    for (size_t i = 0; i < CC_COUNT_OF(s.ranks); i++)
        json_decref(s.ranks[i]);
    json_decref(s.first);
    cc_map_free(&s.places);
    free(s.lines);
    return status;
}
