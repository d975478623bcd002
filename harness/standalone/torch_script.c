/* Puts a script's steps into loops, and joins its parts. */
#include "harness/standalone/torch_script.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

/* More would be longer than anyone reads. */
enum { MOST_BLOCKS = 6 };

static bool differ_only_in_count(const cc_step *a, const cc_step *b)
{
    const cc_pattern *p = &a->c.pattern, *q = &b->c.pattern;

    return p->collective == q->collective && p->type == q->type && p->op == q->op && p->form == q->form &&
           p->root == q->root && p->layout == CC_EVEN && q->layout == CC_EVEN && a->c.idiom == b->c.idiom &&
           p->form == CC_BLOCKING;
}

/* Steps that differ only in their counts share a loop. Returns how many loops there are. */
static int add_calls(const cc_script *script, const char **function, cc_text *out)
{
    const cc_outline *outline = script->outline;
    const bool catches = outline->kind == CC_KIND_ERROR, repeats = outline->rounds > 1;
    const char *margin = cc_code(script->source, "%*s", 4 * (catches + repeats), "");
    cc_text counts = {0};
    int blocks = 0;

    cc_text_add(out, "%s", catches ? "try:\n" : "");
    if (repeats)
        cc_text_add(out, "%sfor _ in range(%u):\n", catches ? "    " : "", outline->rounds);
    for (const cc_step *step = outline->steps; step <= cc_last_step(outline); step++) {
        const bool is_last = step == cc_last_step(outline);

        cc_text_add_item(&counts, " + ", "[%zu]", step->c.pattern.count);
        if (step->calls > 1)
            cc_text_add(&counts, " * %u", step->calls);
        if (!is_last && differ_only_in_count(step, step + 1))
            continue;
        cc_text_add(out, "%sfor turn, count in enumerate(%s):\n", margin,
                    cc_keep_text(script->source, &counts));
        *function =
            cc_write_torch_step(script, step, is_last, cc_code(script->source, "%s    ", margin), out);
        blocks += step->has_companion ? MOST_BLOCKS + 1 : 1;
    }
    if (catches)
        cc_text_add(out, "except Exception as error:\n    fail(f\"" CC_ERROR_MARK
                         "{type(error).__name__}: {error}\")\n");
    return blocks;
}

static char *assemble(const cc_script *script, const cc_text *body)
{
    static const char *const modules[] = {"functools", "os", "pkgutil", "signal", "sys", "time"};
    cc_text all = {0};

    for (size_t i = 0; i < CC_COUNT_OF(modules); i++)
        if (strstr(body->bytes, cc_code(script->source, "%s.", modules[i])))
            cc_text_add(&all, "import %s\n", modules[i]);
    cc_text_add(&all, "\nimport torch\nimport torch.distributed as dist\n\n%s", body->bytes);
    return all.bytes;
}

static char *write_script(cc_source *source, const cc_outline *outline, unsigned alarm, const char **function)
{
    const cc_failed_job *job = outline->job;
    cc_rank_part *parts = cc_rank_parts_of(outline, &cc_last_step(outline)->c, false);
    const int reporter = cc_rank_of_process(outline, (int)cc_json_get_integer(job->failure, CC_KEY_PROCESS));
    const cc_script script = {source, outline, &parts[reporter],
                              json_string_value(json_object_get(job->layer, CC_KEY_SIGNATURE)), job->layer};
    cc_text body = {0}, calls = {0};

    cc_write_torch_start(&script, alarm, &body);

    const bool has_values = cc_write_torch_values(&script, &body);
    const bool is_short = add_calls(&script, function, &calls) <= MOST_BLOCKS;
    const bool is_checked = outline->kind != CC_KIND_NOT_REPEATABLE && outline->kind != CC_KIND_LEFT_EARLY;
    const bool has_helpers = cc_write_torch_helpers(&script, calls.bytes, &body);

    /* A rank that left early would look like a failure to the others. */
    cc_text_add(&body,
                "%sdist.barrier(group)\nos._exit(0)  # since tearing a group down can hang by itself\n",
                calls.bytes);

    char *text = has_values && is_short && is_checked && has_helpers ? assemble(&script, &body) : NULL;
    cc_text_free(&body);
    cc_text_free(&calls);
    cc_rank_parts_free(outline, parts);
    return text;
}

const cc_program_interface cc_torch_scripts = {.label = {"torch", NULL, NULL}, .write_script = write_script};
