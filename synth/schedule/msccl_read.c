#include "synth/schedule/msccl.h"

#include "support/memory.h"
#include "support/xml_file.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { ALGO, GPU, TB, STEP };

#define REQUIRED INT64_MIN
#define MSCCL_USUAL_MOST_BYTES (128 << 20)

typedef struct {
    cc_schedule *s;
    size_t lane_capacity, step_capacity;
    int rank;
    int understood; /* the depth down to which the open elements are ours */
    uint64_t cells, work;
    bool counts_channels; /* the file does not say how many it has */

    /* Of the current element. After the first error, reading an attribute does nothing. */
    const cc_xml_element *element;
    cc_status status;
    cc_error *err;
} reader;

static const char *text_of(reader *r, const char *name, bool required)
{
    const char *text = cc_xml_attribute(r->element, name);

    if (!text && required && r->status == CC_OK)
        r->status = cc_fail(r->err, CC_ERR_INPUT, "<%s> has no attribute %s", r->element->name, name);
    return r->status == CC_OK ? text : NULL;
}

static int64_t number_of(reader *r, const char *name, int64_t least, int64_t most, int64_t fallback)
{
    const char *text = text_of(r, name, fallback == REQUIRED);
    char *end;

    if (!text)
        return fallback == REQUIRED ? least : fallback;

    const int64_t value = strtoll(text, &end, 10);
    if (end != text && !end[strspn(end, " ")] && value >= least && value <= most)
        return value;
    r->status =
        cc_fail(r->err, CC_ERR_INPUT, "%s=\"%.40s\" is not a whole number from %" PRId64 " to %" PRId64, name,
                text, least, most);
    return least;
}

static int row_of(reader *r, const char *name, const cc_table *table, bool required)
{
    const char *text = text_of(r, name, required);
    int index = 0;

    for (size_t i = 0; text && i < table->count; i++)
        if (strcmp(text, cc_table_label(table, i)->name) == 0)
            return (int)i;
    if (text)
        r->status = cc_table_find(table, text, &index, r->err);
    /* Each runtime has its own names for the collectives, which read_collective knows. */
    if (text && table != &cc_collectives)
        r->s->respelled_attribute = name;
    return r->status == CC_OK ? index : 0;
}

static void refuse(reader *r, const char *why)
{
    if (r->status == CC_OK)
        r->status = cc_fail(r->err, CC_ERR_INPUT, "%s", why);
}

static bool is_among(const char *name, const char *names)
{
    char *word = cc_format(" %s ", name ? name : "");
    const bool found = strstr(names, word);

    free(word);
    return found;
}

static void read_collective(reader *r)
{
    const char *name = text_of(r, "coll", true);
    cc_schedule *s = r->s;

    if (name && (strcmp(name, "custom") == 0 || strcmp(name, "send") == 0 || strcmp(name, "recv") == 0))
        refuse(r, "coll names no collective, so there is no right result to hold the schedule to");
    s->collective = (cc_collective)row_of(r, "coll", &cc_collectives, true);
    if (!cc_can_be_scheduled(s->collective) || s->collective == CC_ALLTOALLV)
        refuse(r, "coll must be allreduce, allgather, reduce_scatter, alltoall, broadcast, reduce, gather or "
                  "scatter");
    s->msccl_spelling = is_among(name, " allreduce allgather reduce broadcast alltoall reduce_scatter ");
    s->rccl_spelling =
        is_among(name, " allreduce allgather reduce broadcast alltoall reducescatter gather scatter ");
}

static void read_algo(reader *r)
{
    const char *name = text_of(r, "name", false);
    cc_schedule *s = r->s;

    s->line = r->element->line;
    s->name = cc_copy_string(name ? name : "");
    read_collective(r);
    s->ranks = (int)number_of(r, "ngpus", 1, CC_MOST_RANKS, REQUIRED);
    s->chunks = (int)number_of(r, "nchunksperloop", 1, CC_MOST_CHUNKS, REQUIRED);
    s->channels = (int)number_of(r, "nchannels", 1, CC_MOST_CHANNELS, 1);
    r->counts_channels = !cc_xml_attribute(r->element, "nchannels");
    s->root = (int)number_of(r, "root", 0, s->ranks - 1, -1);
    s->protocol = (cc_protocol)row_of(r, "proto", &cc_protocols, false);
    s->protocol_is_assumed = !text_of(r, "proto", false);
    s->in_place = number_of(r, "inplace", 0, 1, 0);
    s->out_of_place = number_of(r, "outofplace", 0, 1, !s->in_place);
    s->least_bytes = (uint64_t)number_of(r, "minBytes", 0, INT64_MAX, 0);
    s->most_bytes = (uint64_t)number_of(r, "maxBytes", 0, INT64_MAX, MSCCL_USUAL_MOST_BYTES);
    s->most_bytes = s->most_bytes ? s->most_bytes : INT64_MAX;
    s->has_rccl_attributes =
        text_of(r, "outofplace", false) && text_of(r, "minBytes", false) && text_of(r, "maxBytes", false);
    s->parts = cc_alloc((size_t)s->ranks, sizeof *s->parts);
    r->cells = 2 * (uint64_t)s->ranks * (uint64_t)s->chunks;
    if (!s->in_place && !s->out_of_place)
        refuse(r, "inplace and outofplace are both 0, so the schedule would never be used");
    if (s->least_bytes > s->most_bytes)
        refuse(r, "minBytes is above maxBytes");
    if (cc_has_shares(s->collective) && s->chunks % s->ranks)
        refuse(r, "nchunksperloop must be a multiple of ngpus for this collective");
}

static void check_chunks(reader *r, const char *name, cc_store store)
{
    const int64_t given = number_of(r, name, 0, CC_MOST_CHUNKS, 0);
    const int right = cc_store_chunks(r->s, r->rank, store);

    r->s->parts[r->rank].declared_empty[store] = !given;
    if (r->status == CC_OK && given && given != right)
        r->status =
            cc_fail(r->err, CC_ERR_INPUT, "%s is %" PRId64 "; with this nchunksperloop it must be %d, or 0",
                    name, given, right);
}

static void read_gpu(reader *r)
{
    r->rank = (int)number_of(r, "id", 0, r->s->ranks - 1, REQUIRED);

    cc_rank_part *part = &r->s->parts[r->rank];
    if (part->line)
        refuse(r, "a second <gpu> has this id");
    *part = (cc_rank_part){.scratch_chunks = (int)number_of(r, "s_chunks", 0, CC_MOST_CHUNKS, 0),
                           .line = r->element->line};
    check_chunks(r, "i_chunks", CC_INPUT);
    check_chunks(r, "o_chunks", CC_OUTPUT);
    r->cells += (uint64_t)part->scratch_chunks;
}

static void read_tb(reader *r)
{
    cc_schedule *s = r->s;
    cc_lane lane = {.rank = r->rank, .first_step = s->step_count, .line = r->element->line};

    lane.id = (int)number_of(r, "id", 0, INT_MAX, REQUIRED);
    lane.sends_to = (int)number_of(r, "send", -1, INT_MAX, REQUIRED);
    lane.receives_from = (int)number_of(r, "recv", -1, INT_MAX, REQUIRED);
    lane.channel = (int)number_of(r, "chan", 0, CC_MOST_CHANNELS - 1, 0);
    s->lanes = cc_reserve(s->lanes, &r->lane_capacity, s->lane_count + 1, sizeof lane);
    s->lanes[s->lane_count++] = lane;
    if (r->counts_channels && lane.channel >= s->channels)
        s->channels = lane.channel + 1;
    r->work++;
}

static cc_spot read_spot(reader *r, const char *buffer, const char *offset)
{
    static const cc_label names[] = {
        [CC_INPUT] = {"i", "", NULL}, [CC_OUTPUT] = {"o", "", NULL}, [CC_SCRATCH] = {"s", "", NULL}};
    static const cc_table stores = CC_TABLE("buffer", names);
    const cc_store store = (cc_store)row_of(r, buffer, &stores, true);

    return (cc_spot){store, (int)number_of(r, offset, -CC_MOST_CHUNKS, CC_MOST_CHUNKS, REQUIRED)};
}

static void read_step(reader *r)
{
    static const cc_table types = CC_TABLE("step type", cc_step_meanings);
    cc_schedule *s = r->s;
    cc_lane *lane = &s->lanes[s->lane_count - 1];
    cc_step step = {.type = (cc_step_type)row_of(r, "type", &types, true), .line = r->element->line};

    if (number_of(r, "s", 0, INT_MAX, REQUIRED) != lane->steps && r->status == CC_OK)
        r->status = cc_fail(r->err, CC_ERR_INPUT,
                            "s must be %u here: the runtime counts a block's steps from 0", lane->steps);
    if (cc_step_does(&step)->reads)
        step.source = read_spot(r, "srcbuf", "srcoff");
    if (cc_step_does(&step)->writes)
        step.destination = read_spot(r, "dstbuf", "dstoff");
    if (step.type != CC_NOP)
        step.count = (int)number_of(r, "cnt", 0, CC_MOST_CHUNKS, REQUIRED);
    step.awaited_lane = (int)number_of(r, "depid", -1, INT_MAX, -1);
    step.awaited_step = (int)number_of(r, "deps", -1, INT_MAX, step.awaited_lane < 0 ? -1 : REQUIRED);
    step.publishes = number_of(r, "hasdep", 0, 1, 0);
    s->steps = cc_reserve(s->steps, &r->step_capacity, s->step_count + 1, sizeof step);
    s->steps[s->step_count++] = step;
    lane->steps++;
    r->work += cc_max_size((size_t)step.count, 1);
}

enum { MOST_ATTRIBUTES = 12 };

typedef struct {
    const char *name;
    void (*read)(reader *r);
    const char *attributes[MOST_ATTRIBUTES];
    int needed; /* every runtime needs so many of them, from the first */
} level;

// clang-format off
static const level levels[] = {
    [ALGO] = {"algo", read_algo, {"name", "proto", "nchannels", "nchunksperloop", "ngpus", "coll", "inplace",
                                  "outofplace", "minBytes", "maxBytes", "root"}, 7},
    [GPU] =  {"gpu", read_gpu, {"id", "s_chunks", "i_chunks", "o_chunks"}, 4},
    [TB] =   {"tb", read_tb, {"id", "send", "recv", "chan"}, 4},
    [STEP] = {"step", read_step, {"s", "type", "srcbuf", "srcoff", "dstbuf", "dstoff", "cnt", "depid", "deps", "hasdep"}, 10},
};
// clang-format on

/* The runtimes ignore it. But if it is only a known one in other letters, its author meant that one. */
static void note_unknown_attribute(reader *r, const level *l, const char *name)
{
    for (const char *const *known = l->attributes; *known; known++)
        if (cc_same_name(*known, name) && r->status == CC_OK)
            r->status =
                cc_fail(r->err, CC_ERR_INPUT, "unknown attribute '%.40s'; did you mean '%s'?", name, *known);
    if (!r->s->ignored_attribute)
        r->s->ignored_attribute = cc_format("%s, on line %u", name, r->element->line);
}

static void check_attributes(reader *r, const level *l)
{
    bool present[MOST_ATTRIBUTES] = {false};

    for (int i = 0; r->element->attributes[2 * i]; i++) {
        const char *name = r->element->attributes[2 * i];
        /* Most files have them in this order. */
        int at = i < l->needed && strcmp(name, l->attributes[i]) == 0 ? i : -1;

        for (int k = 0; at < 0 && l->attributes[k]; k++)
            at = strcmp(name, l->attributes[k]) == 0 ? k : -1;
        if (at < 0)
            note_unknown_attribute(r, l, name);
        else
            present[at] = true;
    }
    for (int k = 0; k < l->needed && !r->s->missing_attribute; k++)
        if (!present[k])
            r->s->missing_attribute = l->attributes[k];
}

static cc_status visit(void *context, const cc_xml_element *element, cc_error *err)
{
    reader *r = context;

    if (element->depth > r->understood)
        return CC_OK;
    r->understood = element->depth;
    if (element->depth > STEP || strcmp(element->name, levels[element->depth].name) != 0) {
        r->s->ignored_elements++;
        return element->depth
                   ? CC_OK
                   : cc_fail(err, CC_ERR_INPUT, "not an MSCCL schedule: the root is <%.40s>, not <algo>",
                             element->name);
    }
    r->understood++;
    r->element = element;
    check_attributes(r, &levels[element->depth]);
    levels[element->depth].read(r);
    /* A short file must not be able to ask for minutes and gigabytes. */
    if (r->cells > CC_MOST_CELLS || r->work > CC_MOST_WORK ||
        r->work > CC_MOST_CHUNKS + 128 * (uint64_t)r->s->step_count)
        refuse(r, "the schedule is too large: its buffers may have 2^25 chunks in all, and its steps may "
                  "move 2^22, and 128 more each");
    return r->status;
}

static int by_rank_and_id(const void *a, const void *b)
{
    const cc_lane *left = a, *right = b;

    if (left->rank != right->rank)
        return left->rank - right->rank;
    return left->id != right->id ? (left->id > right->id) - (left->id < right->id)
                                 : (left->line > right->line) - (left->line < right->line);
}

static cc_status arrange(const char *path, cc_schedule *s, cc_error *err)
{
    if (s->lane_count)
        qsort(s->lanes, s->lane_count, sizeof *s->lanes, by_rank_and_id);
    for (uint32_t i = 0; i < s->lane_count; i++) {
        cc_rank_part *part = &s->parts[s->lanes[i].rank];

        part->first_lane = part->lanes ? part->first_lane : i;
        if ((uint32_t)s->lanes[i].id != part->lanes++)
            return cc_fail(
                err, CC_ERR_INPUT,
                "%s:%u: a GPU's blocks need the ids 0, 1, 2, ..., each once; this is %d, where %u is due",
                path, s->lanes[i].line, s->lanes[i].id, part->lanes - 1);
    }
    for (int rank = 0; rank < s->ranks; rank++)
        if (!s->parts[rank].line)
            return cc_fail(err, CC_ERR_INPUT, "%s:%u: ngpus is %d, but there is no <gpu> with the id %d",
                           path, s->line, s->ranks, rank);
    return CC_OK;
}

/* The format has no root. Data flows from it or to it, so it is the rank that never receives, or never sends.
 */
static int find_root(const cc_schedule *s)
{
    const bool spreads = cc_contract_of(s->collective)->sends.who == CC_ROOT;

    for (int rank = 0; cc_is_rooted(s->collective) && rank < s->ranks; rank++) {
        bool is_end = true;

        for (uint32_t id = 0; id < s->parts[rank].lanes; id++) {
            const cc_lane *lane = cc_lane_of_rank(s, rank, (int)id);

            is_end &= (spreads ? lane->receives_from : lane->sends_to) < 0;
        }
        if (is_end)
            return rank;
    }
    return 0;
}

cc_status cc_msccl_read(const char *path, cc_schedule *schedule, cc_error *err)
{
    reader r = {.s = schedule, .err = err};

    *schedule = (cc_schedule){0};

    cc_status status = cc_xml_read(path, visit, &r, err);
    if (status == CC_OK)
        status = arrange(path, schedule, err);
    if (status == CC_OK && (schedule->root < 0 || !cc_is_rooted(schedule->collective)))
        schedule->root = find_root(schedule);
    return status;
}
