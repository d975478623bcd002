#include "harness/standalone/program.h"

#include "harness/standalone/checks.h"
#include "harness/standalone/layout.h"
#include "support/json.h"
#include "support/memory.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    cc_source source;
    cc_outline outline;
    const cc_program_interface *interface;
    cc_program_buffers own, companions;
    bool has_threads;
} writer;

const cc_program_interface *cc_program_interface_named(const char *name)
{
    static const cc_program_interface *const all[] = {&cc_mpi_programs, &cc_nccl_programs, &cc_torch_scripts};

    for (size_t i = 0; name && i < CC_COUNT_OF(all); i++)
        if (cc_same_name(all[i]->label.name, name))
            return all[i];
    return NULL;
}

/* Takes the lines. */
static void put(writer *w, cc_text *lines)
{
    cc_put(&w->source, CC_SECTION_CALLS, "%s", cc_keep_text(&w->source, lines));
}

static const char *announcement(writer *w, const char *function)
{
    if (w->outline.kind != CC_KIND_CRASH && w->outline.kind != CC_KIND_HANG)
        return "";
    return cc_code(&w->source, "fprintf(stderr, \"rank %%d" CC_PROGRESS_MARK "%s\\n\", rank);", function);
}

/* The one that is not blocking is pending while the other is made. */
static void put_calls(writer *w, cc_call_lines *own, cc_call_lines *companion, bool own_is_pending)
{
    cc_call_lines *outer = own_is_pending ? own : companion, *inner = own_is_pending ? companion : own;

    put(w, &companion->create);
    put(w, &outer->post);
    put(w, &inner->post);
    put(w, &inner->complete);
    put(w, &outer->complete);
    put(w, &companion->settle);
    put(w, &companion->release);
}

static void put_step(writer *w, const cc_step *step, cc_call_lines lines[2], cc_check_lines *check)
{
    const bool outlives_calls = step->c.pattern.form == CC_PERSISTENT && step->c.idiom != CC_REMAPPED &&
                                step->c.idiom != CC_NEW_COMMS;
    cc_source *source = &w->source;

    if (outlives_calls)
        put(w, &lines->create);
    if (step->calls > 1)
        cc_put(source, CC_SECTION_CALLS, "for (int call = 0; call < %u; call++) {", step->calls);
    if (step->c.idiom == CC_REMAPPED)
        cc_put(source, CC_SECTION_CALLS, "%s", cc_remapping(&w->own));
    if (step->c.pattern.form == CC_PERSISTENT)
        put(w, &lines->create);
    put(w, &check->before);
    put(w, &lines->create);
    if (w->has_threads)
        cc_put(source, CC_SECTION_CALLS,
               "usleep((rank + thread) %% 2 * 100); /* neighbours call in opposite orders */");
    put_calls(w, &lines[0], &lines[1], step->c.pattern.form != CC_BLOCKING);
    put(w, &check->after);
    put(w, &lines->settle);
    if (!outlives_calls)
        put(w, &lines->release);
    if (step->calls > 1)
        cc_put(source, CC_SECTION_CALLS, "}");
    put(w, &lines->release);
}

static void write_companion(writer *w, cc_program_call call, cc_call_lines *lines)
{
    cc_rank_part *parts = cc_rank_parts_of(&w->outline, &call.step->companion, false);

    call.c = &call.step->companion;
    call.parts = parts;
    call.buffers = &w->companions;
    w->interface->write_call(&call, lines);
    cc_rank_parts_free(&w->outline, parts);
}

static bool write_step(writer *w, const cc_step *step)
{
    const bool is_last = step == cc_last_step(&w->outline);
    cc_rank_part *parts = cc_rank_parts_of(&w->outline, &step->c, cc_step_reverses(step));
    const cc_program_call call = {&w->source, &w->outline, step, &step->c, parts, &w->own, w->has_threads};
    cc_call_lines lines[2] = {0};
    cc_check_lines check = {0};

    if (w->has_threads && is_last)
        w->interface->prepare_threads(&call);
    w->interface->write_call(&call, &lines[0]);
    if (step->has_companion)
        write_companion(w, call, &lines[1]);

    const bool can_show = !is_last || cc_write_check(&call, w->interface, &check);
    if (is_last && !w->outline.fails_at_end && !w->outline.other_function)
        cc_put(&w->source, CC_SECTION_CALLS, "%s",
               announcement(w, w->interface->function_of(&w->source, &step->c.pattern)));
    put_step(w, step, lines, &check);
    cc_rank_parts_free(&w->outline, parts);
    return can_show;
}

static bool write_steps(writer *w)
{
    bool can_show = true;

    w->own = cc_buffers_for(&w->source, &w->outline, false);
    w->companions = cc_buffers_for(&w->source, &w->outline, true);
    if (w->outline.rounds > 1)
        cc_put(&w->source, CC_SECTION_CALLS, "for (int round = 0; round < %u; round++) {", w->outline.rounds);
    for (size_t i = 0; i < w->outline.step_count; i++)
        can_show = write_step(w, &w->outline.steps[i]);
    if (w->outline.rounds > 1)
        cc_put(&w->source, CC_SECTION_CALLS, "}");
    return can_show;
}

/* Generous for the work, also with more ranks than cores. Where a hang is the failure, people wait for it. */
static unsigned alarm_seconds(const cc_outline *outline)
{
    const double timeout = outline->job->timeout, seconds_a_call = 2e-3, seconds_a_byte = 2e-8;
    double seconds = 0;

    for (const cc_step *step = outline->steps; step <= cc_last_step(outline); step++)
        seconds += (double)outline->rounds * step->calls * outline->ranks *
                   (seconds_a_call + seconds_a_byte * cc_pattern_bytes(&step->c.pattern));
    if (outline->kind == CC_KIND_HANG)
        return (unsigned)fmin(INT_MAX, seconds + fmax(2, ceil(timeout)) + outline->ranks / 4.0);
    return (unsigned)fmin(INT_MAX, seconds + 20);
}

/* Only where a reader can change it, and all that depends on it follows. */
static size_t count_to_name(const cc_outline *outline)
{
    const cc_case *c = &outline->steps->c;
    const bool is_plain = outline->step_count == 1 && !c->idiom && c->pattern.layout == CC_EVEN &&
                          c->pattern.datatypes == cc_datatype_pair_at(0) && !c->misaligned;
    const bool has_guards = outline->kind == CC_KIND_OVERRUN || outline->closeness & CC_WITH_DETAILS;

    return is_plain && !has_guards && cc_pattern_bytes(&c->pattern) < INT_MAX ? c->pattern.count : 0;
}

static const char *section(const writer *w, cc_section which)
{
    return cc_text_string(&w->source.sections[which]);
}

static bool uses(const writer *w, const char *name)
{
    for (cc_section which = 0; which < CC_SECTION_COUNT; which++)
        if (strstr(section(w, which), name))
            return true;
    return false;
}

static void add_file_scope(writer *w, cc_text *all)
{
    cc_text constants = {0}, variables = {0};

    if (uses(w, "RANKS"))
        cc_text_add(&constants, "RANKS = %d", w->outline.ranks);
    if (w->source.unit)
        cc_text_add_item(&constants, ", ", "COUNT = %zu", w->source.unit);
    if (constants.length)
        cc_text_add(&variables, "enum { %s };\n", constants.bytes);
    cc_text_add(&variables, "%s%s", section(w, CC_SECTION_TABLES),
                w->has_threads ? "static int rank;\nstatic _Atomic int wrong;\n" : "");
    for (size_t i = 0; i < json_array_size(w->source.headers); i++)
        cc_text_add(all, "#include <%s>\n", cc_json_text_at(w->source.headers, i));
    cc_text_add(all, "%s%s%s%s", section(w, CC_SECTION_MACROS), variables.length ? "\n" : "",
                cc_text_string(&variables), section(w, CC_SECTION_FUNCTIONS));
    cc_text_free(&constants);
    cc_text_free(&variables);
}

/* Damage can show only as something is freed. Other failures have shown by then, and need no such lines. */
static bool frees_objects(const writer *w)
{
    return w->outline.kind == CC_KIND_CRASH || w->outline.fails_at_end || w->outline.other_function ||
           w->interface->starts_ranks;
}

static char *assemble(writer *w, const char *ending)
{
    const char *work =
        cc_code(&w->source, "%s%s%s", section(w, CC_SECTION_OBJECTS), section(w, CC_SECTION_CALLS),
                frees_objects(w) ? section(w, CC_SECTION_FREEING) : "");
    cc_text all = {0}, laid_out = {0};

    add_file_scope(w, &all);
    if (w->has_threads) {
        cc_text_add(&all,
                    "\nstatic void *work(void *is_second)\n{\nconst int thread = is_second != "
                    "NULL;\n%sreturn NULL;\n}\n",
                    work);
        work = "pthread_t second;\npthread_create(&second, NULL, work, "
               "\"second\");\nwork(NULL);\npthread_join(second, NULL);\n";
    }
    cc_text_add(&all, "\nint main(void)\n{\n%s\n%s%s%s\n}\n", section(w, CC_SECTION_START), work,
                frees_objects(w) ? section(w, CC_SECTION_END) : "", ending);
    cc_lay_out(all.bytes, &laid_out);
    cc_text_free(&all);
    return laid_out.bytes;
}

/* A second thread could not share the communicators of other steps. */
static bool uses_threads(const writer *w)
{
    return w->interface->prepare_threads && w->outline.step_count == 1 &&
           w->outline.steps->c.idiom == CC_THREADS;
}

static const char *failing_function(writer *w)
{
    if (w->outline.other_function)
        return w->outline.other_function;
    return w->outline.fails_at_end
               ? w->interface->last_function
               : w->interface->function_of(&w->source, &cc_last_step(&w->outline)->c.pattern);
}

/* Returns the statements that end main. */
static const char *start(writer *w, unsigned alarm)
{
    cc_include(&w->source, "stdio.h");
    cc_include(&w->source, "unistd.h");
    if (w->has_threads)
        cc_include(&w->source, "pthread.h");

    const char *ending = w->interface->start(&w->source, &w->outline, w->has_threads);
    cc_put(&w->source, CC_SECTION_START, "alarm(%u);", alarm);
    if (w->outline.other_function && !w->outline.fails_at_end)
        cc_put(&w->source, CC_SECTION_START, "%s", announcement(w, w->outline.other_function));
    return ending;
}

static cc_program write_script(cc_outline outline, const cc_program_interface *interface)
{
    cc_source source = cc_source_new(outline.ranks);
    cc_program program = {.alarm = alarm_seconds(&outline), .is_script = true};
    const char *function = "";

    program.text = interface->write_script(&source, &outline, program.alarm, &function);
    program.function = cc_copy_string(function);
    cc_source_free(&source);
    free(outline.steps);
    return program;
}

cc_program cc_write_program(const cc_failed_job *job, const cc_program_interface *interface,
                            unsigned closeness)
{
    if (interface->write_script)
        return write_script(cc_outline_of(job, closeness), interface);

    writer w = {.outline = cc_outline_of(job, closeness), .interface = interface};
    cc_program program = {.alarm = alarm_seconds(&w.outline), .has_threads = uses_threads(&w)};

    w.source = cc_source_new(w.outline.ranks);
    w.source.unit = count_to_name(&w.outline);
    w.has_threads = program.has_threads;

    const char *ending = start(&w, program.alarm);
    program.function = cc_copy_string(failing_function(&w));
    if (write_steps(&w)) {
        if (w.outline.fails_at_end)
            cc_put(&w.source, CC_SECTION_CALLS, "%s", announcement(&w, program.function));
        program.text = assemble(&w, ending);
    }
    program.needs_libm =
        cc_json_lists(w.source.headers, "math.h") || cc_json_lists(w.source.headers, "complex.h");
    cc_source_free(&w.source);
    free(w.outline.steps);
    return program;
}

void cc_program_free(cc_program *program)
{
    free(program->text);
    free(program->function);
    *program = (cc_program){0};
}
