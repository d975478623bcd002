/* The order of additions, from outside. One process reads the results, and tells the others what to try next.
 */
#include "scenarios/audit/specimen.h"

#include "oracles/hash.h"
#include "oracles/screen.h"
#include "oracles/tree_recovery.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { REPLAYS = 4, MOST_RUNS = 1 << 14, MOST_LISTED = 64, MOST_SWITCHES = 16 };

typedef enum { TREES, ALL_AT_ONCE, NO_STABLE_TREE } order_kind;

static const char *const order_names[] = {"trees", "none", "unstable"};

/* Neighbouring elements with one reading, or with one tree. */
typedef struct {
    size_t end;
    int value;
} stretch;

typedef struct {
    stretch *at;
    size_t count, capacity;
} stretches;

/* Starts as {0}; ends with survey_free. Only the reader's has anything. */
typedef struct {
    order_kind kind;
    stretches regions; /* their values are places in `trees` */
    cc_tree *trees;
    size_t tree_count, tree_capacity;
    char algorithm[CC_NAME_SIZE]; /* that the backend saw at work; or "" */
} survey;

static void survey_free(survey *found)
{
    for (size_t i = 0; i < found->tree_count; i++)
        cc_tree_free(&found->trees[i]);
    free(found->trees);
    free(found->regions.at);
}

static void extend(stretches *list, size_t end, int value)
{
    if (!list->count || list->at[list->count - 1].value != value)
        list->at = cc_reserve(list->at, &list->capacity, ++list->count, sizeof *list->at);
    list->at[list->count - 1] = (stretch){end, value};
}

/* False if there are more runs than any algorithm would make. */
static bool read_runs(const cc_float_format *format, const cc_held *held, stretches *runs)
{
    const size_t size = format->size;

    for (size_t at = 0, end; at < held->count && runs->count < MOST_RUNS; at = end) {
        end = at + 1;
        for (size_t step = 4096; step; step /= 8)
            while (end + step <= held->count &&
                   memcmp(held->values + (end - 1) * size, held->values + end * size, step * size) == 0)
                end += step;
        extend(runs, end, cc_probe_reading(format, held->contributors, held->values + at * size));
    }
    return runs->count < MOST_RUNS;
}

/* Takes the tree, and returns its place. */
static int place_of(survey *found, cc_tree tree)
{
    for (size_t i = 0; i < found->tree_count; i++) {
        if (memcmp(found->trees[i].codes, tree.codes, tree.length * sizeof *tree.codes) == 0) {
            cc_tree_free(&tree);
            return (int)i;
        }
    }
    found->trees =
        cc_reserve(found->trees, &found->tree_capacity, found->tree_count + 1, sizeof *found->trees);
    found->trees[found->tree_count] = tree;
    return (int)found->tree_count++;
}

static void read_trees(int ranks, const stretches *runs, size_t elements, survey *found)
{
    const size_t pairs = cc_pair_number(0, ranks);
    size_t *next = cc_alloc(pairs, sizeof *next);
    int *readings = cc_alloc(pairs, sizeof *readings);

    for (size_t at = 0, end; at < elements && found->kind == TREES; at = end) {
        bool alike = true;
        cc_tree tree;

        end = elements;
        for (size_t pair = 0; pair < pairs; pair++) {
            next[pair] += runs[pair].at[next[pair]].end <= at;
            readings[pair] = runs[pair].at[next[pair]].value;
            end = cc_min_size(end, runs[pair].at[next[pair]].end);
            alike &= readings[pair] == readings[0];
        }
        if (cc_tree_from_readings(ranks, readings, &tree))
            extend(&found->regions, end, place_of(found, tree));
        else
            found->kind = alike && end - at == elements ? ALL_AT_ONCE : NO_STABLE_TREE;
    }
    free(readings);
    free(next);
}

static cc_status take_survey(cc_specimen *s, size_t count, survey *found, cc_error *err)
{
    const cc_float_format *format = s->data.type->format;
    const int ranks = s->comm.size;
    const bool reads = s->comm.rank == cc_specimen_reader(s);
    long double *values = cc_alloc((size_t)ranks, sizeof *values);
    stretches *runs = cc_alloc(cc_pair_number(0, ranks), sizeof *runs);
    const cc_inputs probe = cc_constant_inputs(s, values);
    cc_way way = cc_usual_way(s);
    cc_status status = CC_OK;
    cc_held held = {0};

    way.data = &probe;
    way.pattern.count = count;
    for (int high = 1; high < ranks; high++) {
        for (int low = 0; status == CC_OK && low < high; low++) {
            for (int rank = 0; rank < ranks; rank++)
                values[rank] = rank == low    ? cc_probe_huge(format)
                               : rank == high ? -cc_probe_huge(format)
                                              : cc_probe_unit(format);
            status = cc_specimen_call_whole(s, &way, &held, err);
            if (reads && !read_runs(format, &held, &runs[cc_pair_number(low, high)]))
                found->kind = NO_STABLE_TREE;
            if (json_object_get(s->seen, "algorithm_seen"))
                snprintf(found->algorithm, sizeof found->algorithm, "%s",
                         cc_json_get_text(s->seen, "algorithm_seen"));
        }
    }
    if (status == CC_OK && reads)
        read_trees(ranks, runs, held.count, found);
    for (size_t pair = 0; pair < cc_pair_number(0, ranks); pair++)
        free(runs[pair].at);
    free(runs);
    free(values);
    return status;
}

/* With the terms widened to the type in which the library adds, and the result narrowed again. */
static size_t count_misses(const cc_screen *screen, const cc_tree *tree, const cc_type *wide,
                           const char *results)
{
    const cc_float_format *format = screen->inputs->type->format;
    const size_t count = screen->count, terms = (size_t)screen->terms.count;
    char *rows = cc_alloc(terms * count, wide->size);
    size_t misses = 0;

    for (size_t term = 0; term < terms; term++) {
        const char *row = cc_term(screen->terms, (int)term);

        if (wide->format == format)
            memcpy(rows + term * count * wide->size, row, count * wide->size);
        for (size_t i = 0; wide->format != format && i < count; i++)
            cc_float_store(wide->format, rows + (term * count + i) * wide->size,
                           cc_float_load(format, row + i * format->size));
    }

    const char *sums = cc_tree_replay(tree, &(cc_rule){wide, screen->inputs->op, false},
                                      (cc_terms){rows, count * wide->size, (int)terms}, count);
    for (size_t i = 0; i < count; i++)
        misses += (wide->format != format ||
                   memcmp(sums + i * format->size, results + i * format->size, format->size) != 0) &&
                  !cc_float_same(cc_float_round(format, cc_float_load(wide->format, sums + i * wide->size)),
                                 cc_float_load(format, results + i * format->size));
    free(rows);
    return misses;
}

static size_t replay(const survey *found, const cc_inputs *data, const cc_type *wide, const cc_held *held)
{
    size_t misses = 0, at = 0;
    cc_screen screen;

    cc_screen_init(&screen, data, held->contributors, held->count);
    for (const stretch *region = found->regions.at; region < found->regions.at + found->regions.count;
         region++) {
        for (; at < region->end; at += screen.count) {
            cc_screen_load(&screen, 0, held->contributors, at,
                           cc_min_size(screen.capacity, region->end - at));
            misses += count_misses(&screen, &found->trees[region->value], wide,
                                   held->values + at * data->type->size);
        }
    }
    cc_screen_free(&screen);
    return misses;
}

static const cc_type *type_with(int precision, const cc_type *own)
{
    for (size_t i = 0; precision > own->format->precision && i < cc_types.count; i++)
        if (cc_type_at(i)->group == CC_FLOAT && cc_type_at(i)->format->precision >= precision &&
            cc_type_at(i)->format->min_exponent <= own->format->min_exponent)
            return cc_type_at(i);
    return own;
}

/* The first is the case's own data, and the others random, as that may hide the order. */
static cc_status confirm(cc_specimen *s, survey *found, const cc_type *wide, cc_error *err)
{
    cc_case drawn = s->c;
    cc_way way = cc_usual_way(s);
    size_t misses = 0, replayed = 0;
    cc_held held;

    drawn.family = CC_RANDOM;
    for (uint64_t call = 0; call < REPLAYS; call++) {
        const cc_inputs data = call ? cc_rank_inputs(s->rank, &drawn, s->comm.size, call) : s->data;

        way.data = &data;

        const cc_status status = cc_specimen_call_whole(s, &way, &held, err);
        if (status != CC_OK)
            return status;
        if (!call)
            cc_specimen_judge(s, &held, "in the usual call");
        if (!call && held.count)
            cc_rank_note_digest(s->rank, s->comm.rank,
                                cc_digest_bytes(held.values, held.count * data.type->size).low);
        if (found->kind == TREES && found->regions.count) {
            misses += replay(found, &data, wide, &held);
            replayed += held.count;
        }
    }
    if (replayed)
        json_object_update_new(s->rank->facts, json_pack("{sI sI}", "replayed_elements", (json_int_t)replayed,
                                                         "replay_misses", (json_int_t)misses));
    found->kind = misses ? NO_STABLE_TREE : found->kind;
    return CC_OK;
}

static json_t *tree_json(const cc_tree *tree)
{
    cc_text text = {0};

    cc_tree_describe(tree, &text);

    json_t *described = json_string(cc_text_string(&text));
    cc_text_free(&text);
    return described;
}

static void describe_survey(const survey *found, json_t *into)
{
    cc_json_set_text(into, "order", order_names[found->kind]);
    if (found->kind == TREES)
        cc_json_set_integer(into, "distinct_trees", (json_int_t)found->tree_count);
    if (found->algorithm[0])
        cc_json_set_text(into, "algorithm_seen", found->algorithm);
}

static void record_regions(const survey *found, json_t *facts)
{
    json_t *trees = json_array();

    for (size_t i = 0; i < found->regions.count && i < MOST_LISTED; i++)
        json_array_append_new(trees, json_pack("{sI sI so}", "first",
                                               (json_int_t)(i ? found->regions.at[i - 1].end : 0), "last",
                                               (json_int_t)found->regions.at[i].end - 1, "tree",
                                               tree_json(&found->trees[found->regions.at[i].value])));
    cc_json_set_integer(facts, "regions", (json_int_t)found->regions.count);
    json_object_set_new(facts, "trees", trees);
}

cc_status cc_study_order(cc_specimen *s, cc_error *err)
{
    const cc_way way = cc_usual_way(s);
    cc_status status = cc_specimen_settle(s, &way, err);
    survey found = {0};
    int precision = 0;

    if (status == CC_OK)
        status = take_survey(s, s->c.pattern.count, &found, err);
    if (status == CC_OK)
        status = cc_study_arithmetic(s, &precision, err);
    if (status == CC_OK)
        status = confirm(s, &found, type_with(precision, s->data.type), err);
    if (status == CC_OK && s->comm.rank == cc_specimen_reader(s)) {
        describe_survey(&found, s->rank->facts);
        if (found.kind == TREES)
            record_regions(&found, s->rank->facts);
    }
    survey_free(&found);
    return status;
}

/* Two counts have one order if they have the same trees, wherever those lie. */
typedef struct {
    size_t count;
    uint64_t key;
    json_t *about;
} sounding;

static cc_status sound(cc_specimen *s, size_t count, sounding *at, cc_error *err)
{
    survey found = {0};
    const cc_status status = take_survey(s, count, &found, err);

    *at = (sounding){count, found.kind, json_object()};
    for (size_t i = 0; found.kind == TREES && i < found.tree_count; i++)
        at->key += cc_digest_bytes(found.trees[i].codes, found.trees[i].length * sizeof(int)).low;
    describe_survey(&found, at->about);
    if (found.kind == TREES && found.tree_count)
        json_object_set_new(at->about, "tree", tree_json(found.trees));
    if (status == CC_OK)
        cc_specimen_share(s, cc_specimen_reader(s), &at->key, sizeof at->key);
    survey_free(&found);
    return status;
}

/* Moves `high` down to a count just above one that has the order of `low`. */
static cc_status close_in(cc_specimen *s, sounding low, sounding *high, cc_error *err)
{
    cc_status status = CC_OK;

    while (status == CC_OK && high->count - low.count > 1) {
        /* Most thresholds are powers of two. */
        const bool is_round = !(high->count & (high->count - 1)), was_round = !(low.count & (low.count - 1));
        sounding middle;

        status = sound(s,
                       is_round    ? high->count - 1
                       : was_round ? low.count + 1
                                   : (low.count + high->count) / 2,
                       &middle, err);
        json_decref(middle.key == low.key ? middle.about : high->about);
        *(middle.key == low.key ? &low : high) = middle;
    }
    return status;
}

cc_status cc_study_switches(cc_specimen *s, cc_error *err)
{
    const cc_way way = cc_usual_way(s);
    json_t *ranges = json_array();
    cc_status status = cc_specimen_settle(s, &way, err);
    sounding low = {0};

    while (status == CC_OK && low.count < s->c.pattern.count && json_array_size(ranges) < MOST_SWITCHES) {
        size_t count = 1;
        sounding high;

        while (count <= low.count)
            count *= 2;
        status = sound(s, cc_min_size(count, s->c.pattern.count), &high, err);
        if (status == CC_OK && low.count && high.key != low.key)
            status = close_in(s, low, &high, err);
        if (!low.count || high.key != low.key) {
            cc_json_set_integer(high.about, "from_count", (json_int_t)high.count);
            json_array_append(ranges, high.about);
        }
        json_decref(high.about);
        low = high;
    }
    if (status == CC_OK && s->comm.rank == cc_specimen_reader(s)) {
        json_object_set(s->rank->facts, "switches", ranges);
        cc_json_set_integer(s->rank->facts, "searched_to_count", (json_int_t)low.count);
    }
    json_decref(ranges);
    return status;
}
