/* A trigger as a sentence. It says only what was run. */
#include "harness/supervisor/bugs/trigger.h"

#include "harness/supervisor/reproducer/finding.h"
#include "support/memory.h"

#include <stdlib.h>

enum { MOST_NAMED = 8 };

// clang-format off
static const struct {
    const char *noun;
    const char *with, *without, *either; /* of a truth */
} words[CC_VARIABLE_COUNT] = {
    [CC_PARAMETER_COLLECTIVE] = {.noun = "collective"},
    [CC_PARAMETER_IDIOM] = {.noun = "idiom"},
    [CC_PARAMETER_NP] = {.noun = "ranks"},
    [CC_PARAMETER_ALGORITHM] = {.noun = "algorithm"},
    [CC_PARAMETER_SEGMENT] = {.noun = "segment size"},
    [CC_PARAMETER_FORM] = {.noun = "form"},
    [CC_PARAMETER_COMM] = {.noun = "communicator"},
    [CC_PARAMETER_ROOT] = {.noun = "root"},
    [CC_PARAMETER_PLACEMENT] = {.noun = "placement"},
    [CC_PARAMETER_IN_PLACE] = {"in place", "in place", "not in place", "in place or not"},
    [CC_PARAMETER_LAYOUT] = {.noun = "layout"},
    [CC_PARAMETER_MISALIGNED] = {"alignment", "misaligned buffers", "aligned buffers", "any alignment"},
    [CC_PARAMETER_DATATYPE] = {.noun = "shape"},
    [CC_PARAMETER_OP] = {.noun = "op"},
    [CC_PARAMETER_TYPE] = {.noun = "type"},
    [CC_PARAMETER_FAMILY] = {.noun = "inputs"},
    [CC_PARAMETER_SIZE] = {.noun = "size"},
    [CC_PARAMETER_BLOCKING_COMM] = {"blocking communicators", "a blocking communicator",
        "a nonblocking communicator", "a blocking communicator or not"},
    [CC_PARAMETER_BUFFERS] = {.noun = "buffers"},
    [CC_PARAMETER_DEVICE_SCALAR] = {"the scalar's place", "the scalar on the device", "the scalar on the host",
        "the scalar anywhere"},
    [CC_PARAMETER_TOPOLOGY] = {.noun = "topology"},
    [CC_PARAMETER_LARGE_COUNT] = {"large counts", "the large-count call", "the call with int counts",
        "large counts or not"},
    [CC_SITUATION] = {.noun = "situation"},
};
// clang-format on

typedef struct {
    const cc_trigger *trigger;
    cc_text needs, any, unvaried;
} sentence;

static cc_text *next_item(cc_text *text)
{
    cc_text_add_item(text, ", ", "%s", "");
    return text;
}

static void add_number(cc_text *text, uint64_t number)
{
    uint64_t place = 1;

    while (number / place >= 1000)
        place *= 1000;
    cc_text_add(text, "%llu", (unsigned long long)(number / place));
    while (place /= 1000)
        cc_text_add(text, ",%03llu", (unsigned long long)(number / place % 1000));
}

static int ascending(const void *first, const void *second)
{
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;

    return (a > b) - (a < b);
}

/* With "or" between all, since commas part the conditions. */
static void add_levels(cc_text *text, const cc_trigger *trigger, cc_parameter_row parameter,
                       cc_numbers levels)
{
    uint64_t *sorted =
        memcpy(cc_alloc(levels.count, sizeof *sorted), levels.at, levels.count * sizeof *sorted);
    const size_t named = levels.count > MOST_NAMED + 1 ? MOST_NAMED : levels.count;

    qsort(sorted, levels.count, sizeof *sorted, ascending);
    for (size_t i = 0; i < named; i++) {
        json_t *value = cc_level_value(trigger->space, &trigger->minimal, parameter, sorted[i]);

        cc_text_add(text, "%s%s", i ? " or " : "", json_is_string(value) ? json_string_value(value) : "");
        if (json_is_integer(value))
            add_number(text, sorted[i]);
        json_decref(value);
    }
    if (named < levels.count)
        cc_text_add(text, " or %zu more", levels.count - named);
    free(sorted);
}

static void add_share_tried(cc_text *text, const cc_levels_seen *seen)
{
    const size_t tried = seen->failing.count + seen->passing.count;

    if (seen->untried)
        cc_text_add(text, " (%zu of %zu tried)", tried, tried + seen->untried);
}

static void add_need(cc_text *text, const cc_trigger *trigger, cc_parameter_row parameter)
{
    const cc_levels_seen *seen = &trigger->seen[parameter];
    const bool lists_passing = cc_is_stated_by_passing(trigger, parameter);

    if (words[parameter].with) {
        cc_text_add(text, "%s", seen->failing.at[0] ? words[parameter].with : words[parameter].without);
        return;
    }
    if (parameter == CC_PARAMETER_IDIOM && seen->failing.count == 1 && !seen->failing.at[0]) {
        cc_text_add(text, "no idiom");
        return;
    }
    if (parameter != CC_PARAMETER_COLLECTIVE)
        cc_text_add(text, "%s %s", words[parameter].noun, lists_passing ? "not " : "");
    add_levels(text, trigger, parameter, lists_passing ? seen->passing : seen->failing);
    if (parameter == CC_PARAMETER_PLACEMENT && !lists_passing && seen->failing.count == 1)
        cc_text_add(text, " (%s)", cc_table_label(&cc_rank_placements, seen->failing.at[0])->help);
    /* The group takes in failures at the levels that were not tried. */
    if (!lists_passing && seen->untried && cc_condition_on(trigger, parameter) == CC_ALL_BUT_PASSING_LEVELS)
        cc_text_add(text, " or perhaps others");
    if (parameter != CC_PARAMETER_COLLECTIVE)
        add_share_tried(text, seen);
}

static void add_named(sentence *s, cc_parameter_row parameter)
{
    const cc_levels_seen *seen = &s->trigger->seen[parameter];

    if (cc_condition_on(s->trigger, parameter) != CC_ANY_LEVEL) {
        add_need(next_item(&s->needs), s->trigger, parameter);
    } else if (seen->failing.count > 1 && words[parameter].either) {
        cc_text_add(next_item(&s->any), "%s", words[parameter].either);
    } else if (seen->passing.count) {
        cc_text_add(next_item(&s->any), "%s ", words[parameter].noun);
        add_levels(&s->any, s->trigger, parameter, seen->failing);
    } else if (seen->failing.count > 1) {
        cc_text_add(next_item(&s->any), "any %s", words[parameter].noun);
        add_share_tried(&s->any, seen);
    } else if (seen->untried) {
        cc_text_add(next_item(&s->unvaried), "%s", words[parameter].noun);
    }
}

static uint64_t extreme(cc_numbers numbers, bool largest)
{
    uint64_t found = largest ? 0 : UINT64_MAX;

    for (size_t i = 0; i < numbers.count; i++)
        found = (numbers.at[i] > found) == largest ? numbers.at[i] : found;
    return found;
}

static void add_ranks(sentence *s)
{
    const cc_levels_seen *seen = &s->trigger->seen[CC_PARAMETER_NP];
    const unsigned long long least = extreme(seen->failing, false), most = extreme(seen->failing, true),
                             most_passing = extreme(seen->passing, true);

    if (!seen->passing.count && least < most) {
        cc_text_add(next_item(&s->any), "%llu to %llu ranks", least, most);
        if (seen->failing.count <= most - least)
            cc_text_add(&s->any, " (%zu of them tried)", seen->failing.count);
    } else if (!seen->passing.count) {
        cc_text_add(next_item(&s->unvaried), "ranks");
    } else if (most_passing < least) {
        cc_text_add(next_item(&s->needs), "%llu ranks or more (tried up to %llu)", least, most);
    } else {
        add_levels(next_item(&s->needs), s->trigger, CC_PARAMETER_NP, seen->failing);
        cc_text_add(&s->needs, " rank%s (tried up to %llu)", cc_plural(most),
                    most > most_passing ? most : most_passing);
    }
}

static void add_root(sentence *s)
{
    static const char *const conditions[] = {[CC_FIRST_ROOT] = "root 0",
                                             [CC_NOT_FIRST_ROOT] = "root not 0",
                                             [CC_LAST_ROOT] = "the last rank as root",
                                             [CC_ROOT_IN_FIRST_GROUP] = "a root in the first group",
                                             [CC_ROOT_IN_SECOND_GROUP] = "a root in the second group",
                                             [CC_ROOT_NOT_FIRST_IN_GROUP] =
                                                 "a root that is not rank 0 of its group"};
    const cc_levels_seen *seen = &s->trigger->seen[CC_PARAMETER_ROOT];
    const cc_root_condition condition = cc_root_condition_of(s->trigger);

    if (condition == CC_SOME_ROOTS) {
        cc_text_add(next_item(&s->needs), "root ");
        add_levels(&s->needs, s->trigger, CC_PARAMETER_ROOT, seen->failing);
        cc_text_add(&s->needs, " (on %d ranks)", s->trigger->last_root + 1);
    } else if (condition != CC_ANY_ROOT) {
        cc_text_add(next_item(&s->needs), "%s", conditions[condition]);
    } else if (seen->failing.count > 1) {
        cc_text_add(next_item(&s->any), "any root");
        add_share_tried(&s->any, seen);
    } else {
        cc_text_add(next_item(&s->unvaried), "root");
    }
}

static void add_size(cc_text *text, uint64_t size, cc_size_unit unit)
{
    add_number(text, size);
    cc_text_add(text, " %s%s%s", unit == CC_IN_ITEMS ? "item" : "byte", cc_plural(size),
                unit == CC_IN_TOTAL_BYTES ? " over all ranks" : "");
}

static void add_threshold(sentence *s, const cc_threshold *threshold, const char *direction)
{
    if (!threshold->exists)
        return;
    if (!threshold->failing) {
        cc_text_add(next_item(&s->needs), "a count of 0");
        return;
    }
    add_size(next_item(&s->needs), threshold->failing, threshold->unit);
    cc_text_add(&s->needs, " %s", direction);
    if (threshold->moves_with_ranks)
        cc_text_add(&s->needs, " (on %d ranks)", cc_smallest_comm(&s->trigger->minimal.c));
}

static void add_remainders(cc_text *text, const cc_sizes *sizes)
{
    const char *separator = "a count of ";

    if (sizes->remainder == CC_REMAINDER_RANGE) {
        cc_text_add(text, "%s", separator);
        add_number(text, sizes->first_remainder);
        if (sizes->remainder_count > 1) {
            cc_text_add(text, " to ");
            add_number(text, sizes->first_remainder + sizes->remainder_count - 1);
        }
        cc_text_add(text, " modulo ");
        add_number(text, sizes->modulus);
        return;
    }
    if (sizes->remainder == CC_SOME_REMAINDERS) {
        for (unsigned remainder = 0; remainder < sizes->modulus; remainder++) {
            if (sizes->remainders & CC_MEMBER(remainder)) {
                cc_text_add(text, "%s%u", separator, remainder);
                separator = " or ";
            }
        }
        cc_text_add(text, " modulo %llu", (unsigned long long)sizes->modulus);
        return;
    }
    cc_text_add(text, "%s multiple of ", sizes->remainder == CC_MULTIPLES ? "a" : "no");
    if (sizes->modulus)
        add_size(text, sizes->modulus, sizes->modulus_unit);
    else
        cc_text_add(text, "the ranks as count");
}

static void add_certain_counts(cc_text *text, const cc_trigger *trigger)
{
    const cc_sizes *sizes = &trigger->sizes;
    const bool has_values = !sizes->is_refuted || cc_has_drawn_inputs(&trigger->minimal.c);

    cc_text_add(text, "certain counts%s", has_values ? " or values" : "");
    for (size_t i = 0; sizes->is_refuted && i < sizes->examples.count; i++) {
        cc_text_add(text, "%s", i ? " or " : " (such as ");
        add_number(text, sizes->examples.at[i]);
    }
    if (sizes->is_refuted)
        cc_text_add(text, ")");
}

static void add_sizes_tried(cc_text *text, const cc_trigger *trigger)
{
    const cc_sizes *sizes = &trigger->sizes;

    if (sizes->least.exists || sizes->remainder || sizes->is_irregular) {
        cc_text_add(text, "sizes tried");
    } else if (trigger->minimal.c.pattern.count > 1) {
        cc_text_add(text, "any size from ");
        cc_text_add_bytes(text, cc_case_bytes(&trigger->minimal.c));
    } else {
        cc_text_add(text, "any size%s", sizes->zero_fails ? "" : " but 0");
    }
    cc_text_add(text, " up to ");
    cc_text_add_bytes(text, (double)sizes->largest_bytes);
}

static void add_sizes(sentence *s)
{
    const cc_sizes *sizes = &s->trigger->sizes;
    const cc_threshold *least = &sizes->least, *most = &sizes->most;

    if (least->exists && most->exists && least->failing == most->failing && least->unit == most->unit &&
        least->moves_with_ranks == most->moves_with_ranks) {
        add_threshold(s, least, "exactly");
    } else {
        add_threshold(s, least, "or more");
        add_threshold(s, most, "or less");
    }
    if (sizes->remainder)
        add_remainders(next_item(&s->needs), sizes);
    if (sizes->remainder && sizes->is_sparse)
        cc_text_add(&s->needs, " (with %llu-byte items on %d rank%s)",
                    (unsigned long long)sizes->examples.item_bytes, sizes->examples.ranks,
                    cc_plural((size_t)sizes->examples.ranks));
    if (sizes->is_unchecked && (most->exists || sizes->remainder))
        cc_text_add(&s->needs, " (unconfirmed)");
    if (sizes->is_irregular)
        add_certain_counts(next_item(&s->needs), s->trigger);
    if (!sizes->is_measured)
        cc_text_add(next_item(&s->unvaried), "size");
    else if (!sizes->most.exists)
        add_sizes_tried(next_item(&s->any), s->trigger);
}

char *cc_trigger_sentence(const cc_trigger *trigger)
{
    static const cc_parameter_row first[] = {CC_SITUATION,      CC_PARAMETER_COLLECTIVE,
                                             CC_PARAMETER_FORM, CC_PARAMETER_IN_PLACE,
                                             CC_PARAMETER_ROOT, CC_PARAMETER_SIZE};
    sentence s = {.trigger = trigger};
    cc_text text = {0};
    cc_set said = 0;

    for (size_t i = 0; i < CC_COUNT_OF(first) + CC_PARAMETER_COUNT; i++) {
        const cc_parameter_row parameter =
            i < CC_COUNT_OF(first) ? first[i]
                                   : (cc_parameter_row)(CC_COUNT_OF(first) + CC_PARAMETER_COUNT - 1 - i);

        if (said & CC_MEMBER(parameter) || !cc_has_variable(&trigger->minimal, parameter))
            continue;
        said |= CC_MEMBER(parameter);
        if (parameter == CC_PARAMETER_NP)
            add_ranks(&s);
        else if (parameter == CC_PARAMETER_ROOT)
            add_root(&s);
        else if (parameter == CC_PARAMETER_SIZE)
            add_sizes(&s);
        else
            add_named(&s, parameter);
    }
    cc_text_add(&text, "needs %s", cc_text_string(&s.needs));
    if (s.any.length)
        cc_text_add(&text, "; %s", s.any.bytes);
    if (s.unvaried.length)
        cc_text_add(&text, "; " CC_UNVARIED_MARK ": %s", s.unvaried.bytes);
    cc_text_free(&s.needs);
    cc_text_free(&s.any);
    cc_text_free(&s.unvaried);
    return text.bytes;
}
