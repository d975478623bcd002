#include "reports/summary/synthesis.h"

#include "reports/record/fields.h"
#include "reports/text/lines.h"
#include "support/json.h"
#include "support/text.h"

#include <math.h>

enum { FINISHES_SHOWN = 16 };

/* Prints the text, and empties it. */
static void flush(FILE *out, const char *label, cc_text *text)
{
    cc_print_wrapped(out, label, cc_text_string(text));
    cc_text_free(text);
}

void cc_add_time(cc_text *text, double seconds)
{
    if (seconds < 1e-3)
        cc_text_add(text, "%.6g us", seconds * 1e6);
    else if (seconds < 1)
        cc_text_add(text, "%.6g ms", seconds * 1e3);
    else
        cc_text_add(text, "%.6g s", seconds);
}

static bool is_set(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static bool has_delays(const json_t *report)
{
    return is_set(report, CC_KEY_OWN_LATENCIES) || cc_json_get_number(report, CC_KEY_LATENCY_SECONDS) > 0 ||
           cc_json_get_number(report, CC_KEY_MESSAGE_COST_SECONDS) > 0;
}

static void add_count(cc_text *text, const json_t *object, const char *key, const char *noun)
{
    const json_int_t count = cc_json_get_integer(object, key);

    cc_text_add(text, "%lld %s%s", count, noun, cc_plural((unsigned long long)count));
}

static void add_bytes(cc_text *text, double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    cc_text_add(text, "%.4g %s", bytes, units[unit]);
}

static void print_bounds(FILE *out, const json_t *report)
{
    cc_text text = {0};

    cc_add_time(&text, cc_json_get_number(report, CC_KEY_SECONDS));
    if (json_object_get(report, CC_KEY_ALGBW))
        cc_text_add(&text, ", or %.6g GB/s", cc_json_get_number(report, CC_KEY_ALGBW));
    cc_text_add(&text, ", with no latency and divisible data");
    flush(out, "ideal", &text);
    cc_add_time(&text, cc_json_get_number(report, CC_KEY_LOWER_BOUND_SECONDS));
    if (is_set(report, CC_KEY_OPTIMAL))
        cc_text_add(&text, "%s",
                    has_delays(report) || json_object_get(report, CC_KEY_FINISHES) ? ": the ideal meets it"
                                                                                   : ": optimal");
    else
        cc_text_add(&text, ": a gap of %.3g%% remains%s", 100 * cc_json_get_number(report, CC_KEY_GAP),
                    is_set(report, CC_KEY_OUT_OF_TIME) ? ", as the time limit ended the search" : "");
    if (json_object_get(report, CC_KEY_SCOPE))
        cc_text_add(&text, ", among %s", cc_json_get_text(report, CC_KEY_SCOPE));
    flush(out, "bound", &text);
    cc_print_wrapped(out, "busiest", cc_json_get_text(report, CC_KEY_BOTTLENECK));
    cc_text_add(&text, "%lld", cc_json_get_integer(report, CC_KEY_TREES));
    if (cc_json_get_integer(report, CC_KEY_SYMMETRIES) > 1)
        cc_text_add(&text, ", each used in %lld symmetric ways",
                    cc_json_get_integer(report, CC_KEY_SYMMETRIES));
    cc_text_add(&text, "; ");
    add_bytes(&text, 1e9 * cc_json_get_number(report, CC_KEY_LINK_GIGABYTES));
    cc_text_add(&text, " cross links");
    flush(out, "trees", &text);
}

static void add_algorithm(cc_text *text, const json_t *schedule)
{
    if (json_object_get(schedule, CC_KEY_RINGS)) {
        add_count(text, schedule, CC_KEY_RINGS, "ring");
    } else if (!cc_json_is(schedule, CC_KEY_ALGORITHM, "trees")) {
        cc_text_add(text, "%s", cc_json_get_text(schedule, CC_KEY_ALGORITHM));
    } else {
        add_count(text, schedule, CC_KEY_CHUNKS, "chunk");
        cc_text_add(text, " a block in ");
        add_count(text, schedule, CC_KEY_SLICES, "slice");
        cc_text_add(text, ", %lld deep", cc_json_get_integer(schedule, CC_KEY_DEPTH));
    }
}

/* `bound` is 0 for that of the routes. */
static void add_schedule(cc_text *text, const json_t *schedule, double bound)
{
    const double seconds = cc_json_get_number(schedule, CC_KEY_MODELLED_SECONDS);

    cc_text_add(text, "%s", is_set(schedule, CC_KEY_TIMED) ? "" : "about ");
    cc_add_time(text, seconds);
    if (bound > 0 && is_set(schedule, CC_KEY_SCHEDULE_OPTIMAL))
        cc_text_add(text,
                    ", which is optimal%s: ", json_object_get(schedule, CC_KEY_SCOPE) ? " among those" : "");
    else
        cc_text_add(
            text, ", %.2f%% over the bound: ",
            100 * (bound > 0 ? seconds / bound - 1 : cc_json_get_number(schedule, CC_KEY_MODELLED_GAP)));
    add_algorithm(text, schedule);
}

static void print_groups(FILE *out, const json_t *report)
{
    const json_t *groups = json_object_get(report, CC_KEY_GROUPS);
    const double in_turn = cc_json_get_number(report, CC_KEY_IN_TURN_SECONDS),
                 overlay = cc_json_get_number(report, CC_KEY_OVERLAY_SECONDS);
    cc_text text = {0};
    const char *at_least = "";

    if (!groups)
        return;
    for (size_t i = 0; i < json_array_size(groups); i++)
        at_least = is_set(json_array_get(groups, i), CC_KEY_OPTIMAL) ? at_least : "at least ";
    cc_text_add(&text, "%s", at_least);
    cc_add_time(&text, in_turn);
    cc_text_add(&text, ", so together is %s%.3g times as fast", at_least,
                cc_json_get_number(report, CC_KEY_GAIN));
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);

        cc_text_add(&text, "%s %s %s", i ? "," : ". Alone:", cc_json_get_text(group, CC_KEY_GROUP),
                    is_set(group, CC_KEY_OPTIMAL) ? "" : "at least ");
        cc_add_time(&text, cc_json_get_number(group, CC_KEY_SECONDS));
        if (cc_json_get_integer(group, CC_KEY_REPEATS) > 1)
            cc_text_add(&text, " %lld times", cc_json_get_integer(group, CC_KEY_REPEATS));
    }
    flush(out, "in turn", &text);
    if (overlay == in_turn)
        return;
    cc_text_add(&text, "%s", at_least);
    cc_add_time(&text, overlay);
    cc_text_add(&text, " for each group once, so together is %s%.3g times as fast", at_least,
                overlay / cc_json_get_number(report, CC_KEY_SECONDS));
    flush(out, "overlay", &text);
}

static void print_finishes(FILE *out, const json_t *report)
{
    const json_t *finishes = json_object_get(report, CC_KEY_FINISHES);
    const double sum = cc_json_get_number(report, CC_KEY_WEIGHTED_SECONDS),
                 bound = cc_json_get_number(report, CC_KEY_WEIGHTED_BOUND_SECONDS);
    cc_text text = {0};

    if (!finishes)
        return;
    cc_print_line(out, "Finish times, each times its weight:");
    cc_add_time(&text, sum);
    cc_text_add(&text, ", where finishing together gives ");
    cc_add_time(&text, cc_json_get_number(report, CC_KEY_WEIGHTED_TOGETHER_SECONDS));
    flush(out, "sum", &text);
    cc_add_time(&text, bound);
    if (is_set(report, CC_KEY_WEIGHTED_OPTIMAL))
        cc_text_add(&text, ": optimal");
    else
        cc_text_add(&text, ": a gap of %.3g%% remains", 100 * (1 - bound / sum));
    flush(out, "bound", &text);
    for (size_t i = 0; i < json_array_size(finishes) && i < FINISHES_SHOWN; i++) {
        const json_t *one = json_array_get(finishes, i);

        cc_text_add(&text, "%s, of weight %g, from ", cc_json_get_text(one, CC_KEY_NAME),
                    cc_json_get_number(one, CC_KEY_WEIGHT));
        cc_add_time(&text, cc_json_get_number(one, CC_KEY_START_SECONDS));
        cc_text_add(&text, " to ");
        cc_add_time(&text, cc_json_get_number(one, CC_KEY_FINISH_SECONDS));
        flush(out, i ? "" : "runs", &text);
    }
    if (json_array_size(finishes) > FINISHES_SHOWN)
        cc_print_wrapped(out, "", "and more; --json shows all");
}

static void print_schedule(FILE *out, const json_t *report)
{
    const bool is_timed = is_set(report, CC_KEY_TIMED), uses_others = is_set(report, CC_KEY_USES_OTHER_NODES);
    const double bound = has_delays(report) ? cc_json_get_number(report, CC_KEY_SCHEDULE_BOUND_SECONDS) : 0;
    cc_text text = {0};

    if (bound > 0) {
        cc_add_time(&text, bound);
        cc_text_add(&text, ", with these delays%s%s", json_object_get(report, CC_KEY_SCOPE) ? ", among " : "",
                    cc_json_get_text(report, CC_KEY_SCOPE));
        flush(out, "bound", &text);
    }
    if (is_timed || !uses_others) {
        add_schedule(&text, report, bound);
        cc_text_add(&text, "%s%s",
                    json_object_get(report, CC_KEY_FINISHES) ? ". That is with all started at once" : "",
                    is_timed                             ? ""
                    : is_set(report, CC_KEY_OUT_OF_TIME) ? ". The schedule was not timed"
                                                         : ". The schedule has too many steps to time");
        flush(out, is_timed ? "schedule" : "estimate", &text);
    }
    if (uses_others)
        cc_print_wrapped(
            out, is_timed ? "" : "schedule",
            "The routes store, copy or reduce at nodes that are no members. A schedule has only the "
            "members, so it may take much longer than they do.");
}

/* Each entry's times are for the size that it was made for. The last row is for the top of the range. */
static void print_table(FILE *out, const json_t *report)
{
    const json_t *table = json_object_get(report, CC_KEY_TABLE),
                 *sizes = json_object_get(report, CC_KEY_SIZES);

    cc_print_line(out, "  %-11s %-11s %-12s %-12s %-12s %s", "from", "at", "time", "bound", "classic",
                  "schedule");
    for (size_t i = 0, entry = 0; i < json_array_size(sizes); i++) {
        const json_t *size = json_array_get(sizes, i),
                     *classic = json_array_get(json_object_get(size, CC_KEY_CLASSICS), 0);
        cc_text cells[6] = {{0}};

        if (cc_json_get_integer(size, CC_KEY_BYTES) ==
            cc_json_get_integer(json_array_get(table, entry), CC_KEY_BYTES))
            add_bytes(&cells[0], cc_json_get_number(json_array_get(table, entry++), CC_KEY_LEAST_BYTES));
        else if (i + 1 < json_array_size(sizes))
            continue;
        add_bytes(&cells[1], cc_json_get_number(size, CC_KEY_BYTES));
        cc_text_add(&cells[2], "%s", is_set(size, CC_KEY_TIMED) ? "" : "~");
        cc_add_time(&cells[2], cc_json_get_number(size, CC_KEY_MODELLED_SECONDS));
        cc_add_time(&cells[3], cc_json_get_number(size, CC_KEY_SCHEDULE_BOUND_SECONDS));
        if (classic)
            cc_add_time(&cells[4], cc_json_get_number(classic, CC_KEY_SECONDS));
        add_algorithm(&cells[5], size);
        cc_print_line(out, "  %-11s %-11s %-12s %-12s %-12s %s", cc_text_string(&cells[0]), cells[1].bytes,
                      cells[2].bytes, cells[3].bytes, cc_text_string(&cells[4]), cells[5].bytes);
        for (size_t k = 0; k < sizeof cells / sizeof *cells; k++)
            cc_text_free(&cells[k]);
    }
}

static void print_price_of_order(FILE *out, const json_t *report)
{
    const json_t *sizes = json_object_get(report, CC_KEY_SIZES), *worst = report;
    cc_text text = {0};

    for (size_t i = 0; i < json_array_size(sizes); i++)
        if (cc_json_get_number(json_array_get(sizes, i), CC_KEY_SAME_ORDER_PRICE) >
            cc_json_get_number(worst, CC_KEY_SAME_ORDER_PRICE))
            worst = json_array_get(sizes, i);
    if (!json_object_get(worst, CC_KEY_SAME_ORDER_PRICE) || (!sizes && !is_set(report, CC_KEY_SAME_ORDER)))
        return;
    cc_text_add(&text, "%s up to %.2f times as long as the best, at ",
                is_set(report, CC_KEY_SAME_ORDER)
                    ? "every sum is added in one order at every size. That takes"
                    : "the order of additions depends on the size. --same-order keeps one, and takes",
                cc_json_get_number(worst, CC_KEY_SAME_ORDER_PRICE));
    add_bytes(&text, cc_json_get_number(worst, CC_KEY_BYTES));
    flush(out, "order", &text);
}

static void print_export(FILE *out, const json_t *xml, double bound)
{
    cc_text text = {0};

    add_schedule(&text, xml, bound);
    cc_text_add(&text, "; within the limits of %s, in %s. It is for %lld to %lld bytes%s",
                cc_json_get_text(xml, CC_KEY_RUNTIME), cc_json_get_text(xml, CC_KEY_PATH),
                cc_json_get_integer(xml, CC_KEY_LEAST_BYTES), cc_json_get_integer(xml, CC_KEY_MOST_BYTES) - 1,
                !cc_json_is(xml, CC_KEY_RUNTIME, "msccl") ? ""
                : is_set(xml, CC_KEY_IN_PLACE)            ? " in place"
                                                          : " out of place");

    const json_int_t pieces =
        cc_json_get_integer(xml, CC_KEY_CHUNKS) * cc_json_get_integer(xml, CC_KEY_SLICES);
    if (pieces > 1)
        cc_text_add(&text, ", in a multiple of %lld elements a block", pieces);
    flush(out, "XML", &text);
}

static void print_exports(FILE *out, const json_t *files)
{
    cc_text text = {0};

    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *xml = json_array_get(files, i);

        cc_text_add(&text, "%s: from ", cc_json_get_text(xml, CC_KEY_PATH));
        add_bytes(&text, cc_json_get_number(xml, CC_KEY_LEAST_BYTES));
        cc_text_add(&text, ", ");
        cc_add_time(&text, cc_json_get_number(xml, CC_KEY_MODELLED_SECONDS));
        cc_text_add(&text, " with ");
        add_algorithm(&text, xml);
        flush(out, i ? "" : "XML", &text);
    }
}

static void print_yardstick(FILE *out, const json_t *report)
{
    const json_t *best = json_array_get(json_object_get(report, CC_KEY_CLASSICS), 0);
    const double seconds =
        best ? cc_json_get_number(best, CC_KEY_SECONDS) : cc_json_get_number(report, CC_KEY_RING_SECONDS);
    const json_int_t rings = cc_json_get_integer(best, CC_KEY_RINGS);
    cc_text text = {0};

    if (seconds <= 0 || (!cc_json_is(report, CC_KEY_ALGORITHM, "trees") &&
                         seconds >= cc_json_get_number(report, CC_KEY_MODELLED_SECONDS)))
        return;
    cc_text_add(&text, "%s", best ? "" : "about ");
    cc_add_time(&text, seconds);
    if (!best)
        cc_text_add(&text, " for one ring in rank order");
    else if (rings)
        cc_text_add(&text, " for the best, %lld ring%s", rings, rings == 1 ? " in another order" : "s");
    else
        cc_text_add(&text, " for the best, %s", cc_json_get_text(best, CC_KEY_NAME));
    if (is_set(report, CC_KEY_TIMED) || !is_set(report, CC_KEY_USES_OTHER_NODES))
        cc_text_add(&text, ": %.2f times as long",
                    seconds / cc_json_get_number(report, CC_KEY_MODELLED_SECONDS));
    flush(out, best ? "classic" : "ring", &text);
}

/* In the kind of unit that the user is likely to have typed. */
static void print_collective(FILE *out, const json_t *report)
{
    const double bytes = cc_json_get_number(report, CC_KEY_BYTES);
    cc_text size = {0};

    if (fmod(bytes, 1e6) == 0)
        cc_text_add(&size, "%.6g GB", bytes / 1e9);
    else
        cc_text_add_bytes(&size, bytes);
    cc_print_line(out, "%s of %s on %lld ranks of %s", cc_json_get_text(report, CC_KEY_COLLECTIVE),
                  size.bytes, cc_json_get_integer(report, CC_KEY_NP),
                  cc_json_get_text(report, CC_KEY_TOPOLOGY));
    cc_text_free(&size);
}

void cc_print_synthesis(FILE *out, const json_t *report)
{
    const json_t *xml = json_object_get(report, CC_KEY_MSCCL);

    if (json_object_get(report, CC_KEY_COLLECTIVE))
        print_collective(out, report);
    else
        cc_print_line(out, "%lld concurrent collectives on %s",
                      cc_json_get_integer(report, CC_KEY_COLLECTIVES),
                      cc_json_get_text(report, CC_KEY_TOPOLOGY));
    print_bounds(out, report);
    print_groups(out, report);
    print_finishes(out, report);
    cc_print_line(out, "Modelled, with %.6g us of latency a link%s and %.6g us for each message:",
                  1e6 * cc_json_get_number(report, CC_KEY_LATENCY_SECONDS),
                  is_set(report, CC_KEY_OWN_LATENCIES) ? " that has none of its own," : "",
                  1e6 * cc_json_get_number(report, CC_KEY_MESSAGE_COST_SECONDS));
    if (json_object_get(report, CC_KEY_TABLE))
        print_table(out, report);
    else
        print_schedule(out, report);
    if (xml)
        print_export(out, xml,
                     has_delays(report) ? cc_json_get_number(report, CC_KEY_SCHEDULE_BOUND_SECONDS) : 0);
    print_exports(out, json_object_get(report, CC_KEY_MSCCL_FILES));
    if (!json_object_get(report, CC_KEY_TABLE))
        print_yardstick(out, report);
    if (is_set(report, CC_KEY_OUT_OF_TIME))
        cc_print_wrapped(out, "limit",
                         "The time limit ended the search, so more time may find a faster schedule.");
    else
        print_price_of_order(out, report);
    if (json_object_get(report, CC_KEY_PLAN))
        cc_print_line(out, "Plan: %s", cc_json_get_text(report, CC_KEY_PLAN));
}
