#include "reports/summary/synthesis.h"

#include "reports/record/fields.h"
#include "reports/text/lines.h"
#include "support/json.h"
#include "support/text.h"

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

static void print_bounds(FILE *out, const json_t *report)
{
    cc_text text = {0};

    cc_add_time(&text, cc_json_get_number(report, CC_KEY_SECONDS));
    if (json_object_get(report, CC_KEY_ALGBW))
        cc_text_add(&text, ", or %.6g GB/s", cc_json_get_number(report, CC_KEY_ALGBW));
    cc_text_add(&text, ", with no latency and divisible data");
    flush(out, "ideal", &text);
    cc_add_time(&text, cc_json_get_number(report, CC_KEY_LOWER_BOUND_SECONDS));
    if (json_is_true(json_object_get(report, CC_KEY_OPTIMAL)))
        cc_text_add(&text, ": optimal");
    else
        cc_text_add(&text, ": a gap of %.3g%% remains%s", 100 * cc_json_get_number(report, CC_KEY_GAP),
                    json_is_true(json_object_get(report, CC_KEY_OUT_OF_TIME))
                        ? ", as the time limit ended the search"
                        : "");
    if (json_object_get(report, CC_KEY_SCOPE))
        cc_text_add(&text, ", among %s", cc_json_get_text(report, CC_KEY_SCOPE));
    flush(out, "bound", &text);
    cc_print_wrapped(out, "busiest", cc_json_get_text(report, CC_KEY_BOTTLENECK));
    cc_text_add(&text, "%lld, each with %lld symmetric image%s; %.6g GB cross links",
                cc_json_get_integer(report, CC_KEY_TREES), cc_json_get_integer(report, CC_KEY_SYMMETRIES),
                cc_plural((unsigned long long)cc_json_get_integer(report, CC_KEY_SYMMETRIES)),
                cc_json_get_number(report, CC_KEY_LINK_GIGABYTES));
    flush(out, "trees", &text);
}

static void print_pipeline(FILE *out, const char *label, const json_t *pipeline, const char *remark)
{
    cc_text text = {0};

    cc_text_add(&text, "%s", json_is_true(json_object_get(pipeline, CC_KEY_TIMED)) ? "" : "about ");
    cc_add_time(&text, cc_json_get_number(pipeline, CC_KEY_MODELLED_SECONDS));
    cc_text_add(&text, ", %.2f%% over the bound: %lld chunks a block in %lld slices, %lld deep%s",
                100 * cc_json_get_number(pipeline, CC_KEY_MODELLED_GAP),
                cc_json_get_integer(pipeline, CC_KEY_CHUNKS), cc_json_get_integer(pipeline, CC_KEY_SLICES),
                cc_json_get_integer(pipeline, CC_KEY_DEPTH), remark);
    flush(out, label, &text);
}

static void print_groups(FILE *out, const json_t *report)
{
    const json_t *groups = json_object_get(report, CC_KEY_GROUPS);
    cc_text text = {0};

    if (!groups)
        return;
    cc_add_time(&text, cc_json_get_number(report, CC_KEY_IN_TURN_SECONDS));
    cc_text_add(&text, ", so together is %.3g times as fast", cc_json_get_number(report, CC_KEY_GAIN));
    for (size_t i = 0; i < json_array_size(groups); i++) {
        cc_text_add(&text, "%s %s ",
                    i ? "," : ". Alone:", cc_json_get_text(json_array_get(groups, i), CC_KEY_GROUP));
        cc_add_time(&text, cc_json_get_number(json_array_get(groups, i), CC_KEY_SECONDS));
    }
    flush(out, "in turn", &text);
}

static void print_schedule(FILE *out, const json_t *report)
{
    const bool is_timed = json_is_true(json_object_get(report, CC_KEY_TIMED)),
               uses_others = json_is_true(json_object_get(report, CC_KEY_USES_OTHER_NODES));

    if (is_timed || !uses_others)
        print_pipeline(out, is_timed ? "schedule" : "estimate", report,
                       is_timed ? "" : ". The schedule has too many steps to time");
    if (uses_others)
        cc_print_wrapped(
            out, is_timed ? "" : "schedule",
            "The routes store, copy or reduce at nodes that are no members. A schedule has only the "
            "members, so it may take much longer than they do.");
}

static void print_yardstick(FILE *out, const json_t *report)
{
    const json_t *best = json_array_get(json_object_get(report, CC_KEY_CLASSICS), 0);
    const double seconds =
        best ? cc_json_get_number(best, CC_KEY_SECONDS) : cc_json_get_number(report, CC_KEY_RING_SECONDS);
    const json_int_t rings = cc_json_get_integer(best, CC_KEY_RINGS);
    cc_text text = {0};

    if (seconds <= 0)
        return;
    cc_text_add(&text, "%s", best ? "" : "about ");
    cc_add_time(&text, seconds);
    if (!best)
        cc_text_add(&text, " for one ring in rank order");
    else if (rings)
        cc_text_add(&text, " for the best, %lld ring%s", rings, rings == 1 ? " in another order" : "s");
    else
        cc_text_add(&text, " for the best, %s", cc_json_get_text(best, CC_KEY_NAME));
    if (json_is_true(json_object_get(report, CC_KEY_TIMED)) ||
        !json_is_true(json_object_get(report, CC_KEY_USES_OTHER_NODES)))
        cc_text_add(&text, ": %.3g times as long",
                    seconds / cc_json_get_number(report, CC_KEY_MODELLED_SECONDS));
    flush(out, best ? "classic" : "ring", &text);
}

void cc_print_synthesis(FILE *out, const json_t *report)
{
    const json_t *xml = json_object_get(report, CC_KEY_MSCCL);
    cc_text text = {0};

    if (json_object_get(report, CC_KEY_COLLECTIVE))
        cc_print_line(out, "%s of %.6g GB on %lld ranks of %s", cc_json_get_text(report, CC_KEY_COLLECTIVE),
                      cc_json_get_number(report, CC_KEY_BYTES) / 1e9, cc_json_get_integer(report, CC_KEY_NP),
                      cc_json_get_text(report, CC_KEY_TOPOLOGY));
    else
        cc_print_line(out, "%lld concurrent collectives on %s",
                      cc_json_get_integer(report, CC_KEY_COLLECTIVES),
                      cc_json_get_text(report, CC_KEY_TOPOLOGY));
    print_bounds(out, report);
    print_groups(out, report);
    cc_print_line(out, "Modelled, with %.6g us of latency a link and %.6g us for each message:",
                  1e6 * cc_json_get_number(report, CC_KEY_LATENCY_SECONDS),
                  1e6 * cc_json_get_number(report, CC_KEY_MESSAGE_COST_SECONDS));
    print_schedule(out, report);
    if (xml) {
        cc_text_add(&text,
                    "; within the limits of %s, in %s. It is for %lld to %lld bytes, in a multiple of %lld "
                    "elements a block",
                    cc_json_get_text(xml, CC_KEY_RUNTIME), cc_json_get_text(xml, CC_KEY_PATH),
                    cc_json_get_integer(xml, CC_KEY_LEAST_BYTES),
                    cc_json_get_integer(xml, CC_KEY_MOST_BYTES) - 1,
                    cc_json_get_integer(xml, CC_KEY_CHUNKS) * cc_json_get_integer(xml, CC_KEY_SLICES));
        print_pipeline(out, "XML", xml, text.bytes);
        cc_text_free(&text);
    }
    print_yardstick(out, report);
    if (json_object_get(report, CC_KEY_PLAN))
        cc_print_line(out, "Plan: %s", cc_json_get_text(report, CC_KEY_PLAN));
}
