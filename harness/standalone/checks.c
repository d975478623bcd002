#include "harness/standalone/checks.h"

#include "harness/standalone/formula.h"
#include "harness/standalone/loops.h"
#include "harness/standalone/tolerance.h"
#include "reports/record/fields.h"
#include "support/json.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const cc_program_call *call;
    const cc_program_interface *interface;
    cc_source *source;
    const cc_pattern *p;
    int reporter, rank; /* the program's ranks that made the finding, and that it is about */
    cc_sample sample;   /* with no terms, the inputs come from a formula */
    cc_check_lines *lines;
} check;

static cc_regions inputs_of(const cc_rank_part *part, const void *context)
{
    (void)context;
    return part->placement.inputs;
}

/* Rank 0 of an exscan has no result. */
static cc_regions results_of(const cc_rank_part *part, const void *context)
{
    const cc_regions outputs = part->placement.outputs;

    (void)context;
    return outputs.count && outputs.at->contributors.count ? outputs : (cc_regions){0};
}

/* In a reduction, only the ranks with the same contributors have the sample's result. */
static cc_regions results_like(const cc_rank_part *part, const void *context)
{
    const cc_sample *sample = context;
    const cc_regions results = results_of(part, NULL);
    const cc_peers wanted = sample->region->contributors;

    if (!results.count || !part->placement.call.op)
        return results;

    const cc_peers own = results.at->contributors;
    return own.count == wanted.count && part->members[own.first] == sample->part->members[wanted.first]
               ? results
               : (cc_regions){0};
}

static cc_regions writable_of(const cc_rank_part *part, const void *context)
{
    const cc_call *call = &part->placement.call;

    if (call->in_place && call->op && cc_contract_of(call->collective)->sends.per_peer)
        return part->placement.inputs;
    return call->in_place ? results_of(part, context) : part->placement.outputs;
}

/* Each call and each thread has other inputs, so that stale data shows. */
static const char *input_at(const check *k, const char *rank, const char *index)
{
    const cc_step *step = k->call->step;
    const char *turn = step->c.idiom == CC_SAME_INPUTS ? "(call % 4 == 2)" : "call";

    index = step->calls > 1 ? cc_plus(k->source, index, turn) : index;
    index = k->call->outline->rounds > 1 ? cc_plus(k->source, index, "round") : index;
    index = k->call->is_threaded ? cc_plus(k->source, index, "50 * thread") : index;
    return cc_code(k->source, "%s(%s, %s)", cc_input_function(k->source, k->p), rank, index);
}

static void fill(const check *k)
{
    cc_loop loop = cc_loop_over(k->call, k->p->in_place ? "recv" : "send", inputs_of, NULL);

    if (loop.most) {
        const char *head = cc_loop_head(&loop), *place = cc_loop_place(&loop);

        cc_add_line(&k->lines->before, "%s\n%s[%s] = %s;", head, cc_loop_buffer(&loop), place,
                    k->sample.terms ? cc_sample_input(k->source, k->p, &k->sample)
                                    : cc_encoded(k->source, k->p, input_at(k, "rank", cc_loop_index(&loop))));
    }
    cc_loop_free(&loop);
}

static void poison(const check *k, const cc_program_buffer *buffer, const char *byte)
{
    cc_include(k->source, "string.h");
    cc_add_line(&k->lines->before, "memset(%s, %s, %s);", buffer->memory, byte, buffer->size);
}

/* Only a rank's first complaint is printed. */
static void complain(const check *k, const char *condition, const char *format, const char *arguments)
{
    cc_add_line(&k->lines->after, "if (%s && !wrong++)\nprintf(\"" CC_FAILURE_MARK "%%d: %s\\n\", rank%s%s);",
                condition, format, *arguments ? ", " : "", arguments);
}

/* Opens the loop's body. Returns the variable that has the element's place. */
static const char *open_loop(const check *k, const cc_loop *loop)
{
    const char *head = cc_loop_head(loop), *place = cc_loop_place(loop);

    cc_add_line(&k->lines->after, "%s {", head);
    if (strcmp(place, "i") == 0)
        return place;
    cc_add_line(&k->lines->after, "const long at = %s;", place);
    return "at";
}

/* The head of a loop over the contributors after the first. */
static const char *further_contributors(const check *k, const cc_loop *loop, const char *first, int step)
{
    cc_source *source = k->source;
    const char *last = cc_operand(source, cc_loop_contributor(loop, true));
    const char *start = cc_plus(source, first, cc_code(source, "%d", step));

    if (step == 1 && strcmp(last, cc_code(source, "%d", source->ranks - 1)) == 0)
        return cc_code(source, "for (int r = %s; r < RANKS; r++)", start);
    return cc_code(source, "for (int r = %s; r %s %s; r%s)", start, step > 0 ? "<=" : ">=", last,
                   step == 1 ? "++" : cc_code(source, " += %d", step));
}

static void compute_expected(const check *k, const cc_loop *loop)
{
    const char *index = cc_loop_index(loop), *first = cc_loop_contributor(loop, false);
    const int step = cc_loop_contributor_step(loop);
    cc_source *source = k->source;
    cc_text *after = &k->lines->after;

    cc_add_line(after, "%s expected = %s;", cc_value_type(source, k->p), input_at(k, first, index));
    if (step)
        cc_add_line(after, "%s\nexpected = %s;", further_contributors(k, loop, first, step),
                    cc_combined(source, k->p, "expected", input_at(k, "r", index)));
    if (k->p->op && k->p->op->arithmetic == CC_PREMUL_SUM)
        cc_add_line(after, "expected *= %.0Lf;", cc_premul_scalar(k->p->type));
    if (k->p->op && k->p->op->arithmetic == CC_AVG)
        cc_add_line(after, "expected /= %s;",
                    k->call->c->comm == CC_SPLIT ? "(RANKS + 1 - rank % 2) / 2" : "RANKS");
}

static bool compare_results(const check *k, const cc_loop *loop)
{
    cc_source *source = k->source;
    const char *buffer = cc_loop_buffer(loop), *at = open_loop(k, loop), *format = cc_print_format(k->p);
    const char *value = cc_decoded(source, k->p, cc_code(source, "%s[%s]", buffer, at));
    const char *arguments = cc_code(source, "%s, %s", at, cc_print_arguments(source, k->p, value));
    cc_tolerance t = {cc_differ(source, k->p, value, "expected"), format};

    if (k->sample.terms) {
        t = cc_tolerance_of(source, k->call->outline, &k->sample, value);
    } else {
        compute_expected(k, loop);
        arguments = cc_code(source, "%s, %s", arguments, cc_print_arguments(source, k->p, "expected"));
    }
    if (!t.is_wrong || (!k->sample.terms && !cc_formula_is_exact(k->p)))
        return false;
    complain(k, t.is_wrong,
             cc_code(source, "%s[%%ld] is %s" CC_EXPECTATION_MARK "%s", buffer, format, t.expected),
             arguments);
    cc_add_line(&k->lines->after, "}");
    return true;
}

static bool check_results(const check *k)
{
    cc_loop loop = cc_loop_over(k->call, "recv", k->sample.terms ? results_like : results_of, &k->sample);

    if (loop.most)
        poison(k, cc_buffer_of(k->call, CC_RECEIVE_BUFFER), "0xff");
    fill(k);

    const bool can_show = !loop.most || compare_results(k, &loop);
    cc_loop_free(&loop);
    return can_show;
}

static cc_buffer_id damaged_buffer(const check *k)
{
    const cc_regions inputs = k->call->parts[k->rank].placement.inputs;

    if (k->call->outline->kind != CC_KIND_INPUT_CHANGED || k->p->collective == CC_BCAST)
        return cc_overwritten_buffer(k->call->outline);
    return inputs.count ? inputs.at->buffer : CC_SEND_BUFFER;
}

static void excuse_outputs(const check *k, const cc_program_buffer *buffer)
{
    cc_loop loop = cc_loop_over(k->call, "recv", writable_of, NULL);

    if (loop.most) {
        const char *at = open_loop(k, &loop);

        cc_add_line(&k->lines->after, "memcpy(%s + %zu * %s, &%s[%s], sizeof *%s); /* this may change */\n}",
                    cc_plus(k->source, "before", cc_code(k->source, "%zu", buffer->lead)), k->p->type->size,
                    at, buffer->name, at, buffer->name);
    }
    cc_loop_free(&loop);
}

/* The poison differs between ranks and buffers, so that a copy of one onto another shows. */
static bool check_untouched(const check *k)
{
    const cc_program_buffers *buffers = k->call->buffers;
    const cc_program_buffer *buffer = &buffers->at[damaged_buffer(k)];
    const bool has_outputs = buffer == &buffers->at[CC_RECEIVE_BUFFER];
    cc_source *source = k->source;
    const char *bytes = buffer->memory == buffer->name
                            ? cc_code(source, "((unsigned char *)%s)", buffer->name)
                            : buffer->memory;

    /* The library cannot have damaged a buffer that it was never given. */
    if (!buffer->is_declared)
        return false;
    cc_put(source, CC_SECTION_OBJECTS, "unsigned char *before = malloc(%s);", buffer->size);
    poison(k, buffer, "0x50 + rank % 32");
    if (k->call->outline->kind == CC_KIND_INPUT_CHANGED || k->call->outline->closeness & CC_WITH_DETAILS)
        fill(k);
    cc_add_line(&k->lines->before, "memcpy(before, %s, %s);", buffer->memory, buffer->size);
    if (has_outputs)
        excuse_outputs(k, buffer);
    cc_add_line(&k->lines->after, "for (size_t i = 0; i < %s; i++)", buffer->size);
    complain(k, cc_code(source, "%s[i] != before[i]", bytes),
             cc_code(source, "byte %%ld of %s is %%#x" CC_EXPECTATION_MARK "%%#x", buffer->name),
             cc_code(source, "%s, %s[i], before[i]",
                     cc_plus(source, "(long)i", cc_code(source, "%td", -(ptrdiff_t)buffer->lead)), bytes));
    return true;
}

static const char *sampled_element(const check *k)
{
    const cc_region *region = k->sample.region;
    const ptrdiff_t offset =
        region->offset + cc_datatype_offset(region->datatype, k->p->type, k->sample.element);

    return cc_code(k->source, "%s[%td]", cc_buffer_of(k->call, region->buffer)->name,
                   offset / (ptrdiff_t)k->p->type->size);
}

/* Compares the sampled element with `first`, but not in their padding. */
static void compare_bits(const check *k, const char *origin)
{
    const cc_type *type = k->p->type;
    const size_t bytes = type->format ? type->format->value_size : type->scalar_size;
    cc_source *source = k->source;
    const char *own = sampled_element(k), *format = cc_print_format(k->p);
    const char *differs = cc_code(source, "memcmp(&%s, &first, %zu)", own, bytes);

    cc_include(source, "string.h");
    if (type->group == CC_COMPLEX)
        differs = cc_code(source, "(%s || memcmp((char *)&%s + %zu, (char *)&first + %zu, %zu))", differs,
                          own, type->scalar_size, type->scalar_size, bytes);
    complain(k, cc_code(source, "rank == %d && %s", k->rank, differs),
             cc_code(source, "%s is %s" CC_EXPECTATION_MARK "%s, as %s", own, format, format, origin),
             cc_code(source, "%s, %s", cc_print_arguments(source, k->p, cc_decoded(source, k->p, own)),
                     cc_print_arguments(source, k->p, cc_decoded(source, k->p, "first"))));
}

static bool check_agreement(const check *k)
{
    const cc_rank_part *part = &k->call->parts[k->rank];
    const cc_call *own = &part->placement.call;
    const int first = part->members[cc_local_group(own->size, own->first_group, own->rank).first];

    if (!k->sample.terms || first == k->rank)
        return false;

    const cc_message_lines message = k->interface->pass(k->call, first, k->rank, "first");
    fill(k);
    cc_add_line(&k->lines->after, "%s first = %s;\nif (rank == %d)\n%s\nif (rank == %d)\n%s",
                cc_stored_type(k->source, k->p), sampled_element(k), first, message.send, k->rank,
                message.receive);
    compare_bits(k, cc_code(k->source, "on rank %d", first));
    return true;
}

static bool check_repeats(const check *k)
{
    if (!k->sample.terms)
        return false;
    fill(k);
    cc_put(k->source, CC_SECTION_OBJECTS, "%s first = {0};", cc_stored_type(k->source, k->p));
    cc_add_line(&k->lines->after, "if (call == 0)\nfirst = %s;", sampled_element(k));
    compare_bits(k, "in the first call");
    return true;
}

/* It needs no clocks that agree: a message that is sent after the barrier must not arrive before it. */
static bool check_waiting(const check *k)
{
    if (k->rank == k->reporter || k->p->collective != CC_BARRIER)
        return false;

    const cc_message_lines message = k->interface->pass(k->call, k->rank, k->reporter, "token");
    const uint32_t calls = k->call->step->calls;
    cc_include(k->source, "unistd.h");
    cc_add_line(
        &k->lines->before,
        "int token = 0, arrived = 0;\n\n/* Rank %d comes late. Rank %d sends it a token after the barrier. "
        "*/\n"
        "for (int pauses = 0; rank == %d && %s!arrived && pauses < %.0f; pauses++) {\nusleep(1000);\n%s\n}",
        k->reporter, k->rank, k->reporter, calls > 1 ? cc_code(k->source, "call == %u && ", calls - 1) : "",
        fmax(30, 500.0 / k->call->outline->rounds), message.probe);
    cc_add_line(&k->lines->after, "if (rank == %d)\n%s\nif (rank == %d)\n%s", k->rank, message.send,
                k->reporter, message.receive);
    complain(
        k, "arrived",
        cc_code(k->source, "rank %d is past the barrier" CC_EXPECTATION_MARK "waiting for this one", k->rank),
        "");
    return true;
}

/* An error, a crash or a hang shows by itself, and seldom depends on the data. */
static bool check_nothing(const check *k)
{
    if (k->call->outline->closeness & CC_WITH_DETAILS)
        fill(k);
    return true;
}

static bool (*const checks[CC_KIND_COUNT])(const check *k) = {
    [CC_KIND_ERROR] = check_nothing,          [CC_KIND_CRASH] = check_nothing,
    [CC_KIND_HANG] = check_nothing,           [CC_KIND_OVERRUN] = check_untouched,
    [CC_KIND_GAP_WRITTEN] = check_untouched,  [CC_KIND_INPUT_CHANGED] = check_untouched,
    [CC_KIND_WRONG_RESULT] = check_results,   [CC_KIND_RANKS_DIFFER] = check_agreement,
    [CC_KIND_NOT_REPEATABLE] = check_repeats, [CC_KIND_LEFT_EARLY] = check_waiting};

bool cc_program_can_show(cc_kind kind)
{
    return kind < CC_KIND_COUNT && checks[kind];
}

bool cc_write_check(const cc_program_call *call, const cc_program_interface *interface, cc_check_lines *lines)
{
    const cc_outline *outline = call->outline;
    const json_int_t named = cc_json_get_integer(outline->job->failure, CC_KEY_RANK);
    check k = {call, interface, call->source, &call->c->pattern, .lines = lines};

    k.reporter = cc_rank_of_process(outline, (int)cc_json_get_integer(outline->job->failure, CC_KEY_PROCESS));
    k.rank = named < call->parts[k.reporter].placement.call.size ? call->parts[k.reporter].members[named]
                                                                 : k.reporter;
    if (outline->closeness & CC_WITH_REAL_INPUTS && !cc_take_sample(outline, &call->parts[k.rank], &k.sample))
        return false;

    const bool can_show = checks[outline->kind](&k);
    free(k.sample.terms);
    return can_show;
}
