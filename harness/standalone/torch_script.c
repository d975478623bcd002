#include "harness/standalone/torch_script.h"

#include "reports/record/fields.h"
#include "support/json.h"

#include <stdlib.h>

/* More would be longer than anyone reads. */
enum { MOST_BLOCKS = 6 };

/* JSON's strings and lists of them are Python's too. */
static const char *literal(cc_source *source, const json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    const char *kept = cc_code(source, "%s", text ? text : "[]");

    free(text);
    return kept;
}

static void add_users_code(const cc_script *script, cc_text *out)
{
    static const char *const keys[][2] = {
        {CC_KEY_FUNCTION, "subject"}, {CC_KEY_HOOK, "subject"}, {CC_KEY_SETUP, "setup"}};
    const json_t *options = script->outline->job->script, *imports = json_object_get(options, "import");
    cc_source *source = script->source;

    if (json_array_size(json_object_get(options, "python-path")))
        cc_text_add(out, "sys.path[:0] = %s\n", literal(source, json_object_get(options, "python-path")));
    for (size_t i = 0; i < json_array_size(imports); i++)
        cc_text_add(out, "__import__(%s)\n", literal(source, json_array_get(imports, i)));
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (!json_object_get(options, keys[i][0]))
            continue;
        cc_text_add(out, "%s = pkgutil.resolve_name(%s)\n", keys[i][1],
                    literal(source, json_object_get(options, keys[i][0])));
    }
}

static void add_group(const cc_script *script, cc_text *out)
{
    const cc_case *c = &cc_last_step(script->outline)->c;
    const bool is_world = c->comm == CC_WORLD || script->outline->job->capabilities->has_only_world;

    if (c->comm == CC_SPLIT) {
        cc_text members = {0};

        for (int i = 0; i < script->part->placement.call.size; i++)
            cc_text_add_item(&members, ", ", "%d", script->part->members[i]);
        cc_text_add(out,
                    "members = sorted([%s])\ngroup = dist.new_group(members)\n"
                    "if dist.get_rank() not in members:\n    sys.exit()\n",
                    cc_keep_text(script->source, &members));
    } else {
        cc_text_add(out, "group = %s\n",
                    is_world && c->idiom != CC_NEW_COMMS ? "dist.group.WORLD" : "dist.new_group()");
    }
    cc_text_add(out, "rank, size = dist.get_rank(group), dist.get_world_size(group)\n");
}

static void add_start(const cc_script *script, unsigned alarm, cc_text *out)
{
    const cc_failed_job *job = script->outline->job;
    const json_t *backend = json_object_get(job->script, CC_KEY_BACKEND);

    add_users_code(script, out);
    if (job->capabilities->device_count) {
        const char *kind = cc_json_is(job->script, CC_KEY_BACKEND, "xccl") ? "xpu" : "cuda";

        cc_text_add(out,
                    "torch.%s.set_device(int(os.environ[\"LOCAL_RANK\"]) %% torch.%s.device_count())\n"
                    "torch.set_default_device(\"%s\")\n",
                    kind, kind, kind);
    }
    cc_text_add(out, "dist.init_process_group(%s)\nsignal.alarm(%u)\n", literal(script->source, backend),
                alarm);
    add_group(script, out);
    if (json_object_get(job->script, CC_KEY_SETUP))
        cc_text_add(out, "state = setup(group)\n");
    else if (json_object_get(job->script, CC_KEY_HOOK))
        cc_text_add(out, "state = group\n");
}

static const char *view_of(const cc_script *script)
{
    const cc_case *c = &cc_last_step(script->outline)->c;

    if (c->idiom == CC_TRANSPOSED_VIEW)
        return "    rows = next((rows for rows in range(2, count) if count % rows == 0), 1)\n"
               "    matrix = tensor.view(-1, count // rows)\n"
               "    return matrix if rank % 2 else matrix.t().contiguous().t()\n";
    if (c->idiom == CC_STRIDED_VIEW)
        return "    matrix = tensor.new_zeros(len(tensor), 2)\n    outside.append(matrix[:, 1])\n"
               "    return matrix[:, 0].copy_(tensor)\n";
    return "    before, inside, after = tensor.new_zeros(len(tensor) + 128).split([64, len(tensor), 64])\n"
           "    outside.extend([before, after])\n    return inside.copy_(tensor)\n";
}

static bool has_outside(const cc_script *script, const char *calls)
{
    return strstr(calls, "view(") && strstr(view_of(script), "outside");
}

static void add_helpers(const cc_script *script, const char *calls, cc_text *out)
{
    if (strstr(calls, "view("))
        cc_text_add(out, "\n\ndef view(tensor):\n%s", view_of(script));
    if (strstr(calls, "pieces("))
        cc_text_add(out, "\n\ndef pieces(tensor):\n    return list(tensor.tensor_split([len(tensor) // 7, "
                         "len(tensor) // 2]))\n");
    if (strstr(calls, "check("))
        cc_text_add(
            out,
            "\n\ndef flat(tensors):\n"
            "    return tensors.reshape(-1) if torch.is_tensor(tensors) else torch.cat([flat(one) for one in "
            "tensors])\n"
            "\n\ndef check(name, got, expected, agree%s):\n    got, expected = flat(got), flat(expected)\n"
            "    for i in (~agree(got, expected)).nonzero()[:1, 0].tolist():\n"
            "        fail(f\"element {i} of {name} is {got[i].item()}" CC_EXPECTATION_MARK
            "{expected[i].item()}\")\n",
            script->outline->kind == CC_KIND_WRONG_RESULT ? "=is_right" : "");
    if (strstr(calls, "check(") || strstr(calls, "fail("))
        cc_text_add(out, "\n\ndef fail(words):\n    print(f\"" CC_FAILURE_MARK
                         "{rank}: {words}\", flush=True)\n    os._exit(1)\n");
    cc_text_add(out, "\n\n%s", has_outside(script, calls) ? "outside = []\n" : "");
}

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

    for (size_t i = 0; i < sizeof modules / sizeof *modules; i++)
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

    add_start(&script, alarm, &body);

    const bool has_values = cc_write_torch_values(&script, &body);
    const bool is_short = add_calls(&script, function, &calls) <= MOST_BLOCKS;
    const bool is_checked = outline->kind != CC_KIND_NOT_REPEATABLE && outline->kind != CC_KIND_LEFT_EARLY &&
                            (!strstr(calls.bytes, "outside") || has_outside(&script, calls.bytes));
    add_helpers(&script, calls.bytes, &body);
    /* A rank that left early would look like a failure to the others. */
    cc_text_add(&body,
                "%sdist.barrier(group)\nos._exit(0)  # since tearing a group down can hang by itself\n",
                calls.bytes);

    char *text = has_values && is_short && is_checked ? assemble(&script, &body) : NULL;
    cc_text_free(&body);
    cc_text_free(&calls);
    cc_rank_parts_free(outline, parts);
    return text;
}

const cc_program_interface cc_torch_scripts = {.label = {"torch", NULL, NULL}, .write_script = write_script};
