/* One call of a script, with the arguments that collcheck_torch/calls.py gives it. */
#include "harness/standalone/torch_script.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <ctype.h>

/* In these, count_of(SOURCE, TARGET) and ROOT stand for what the case needs there. */
typedef struct {
    const char *function;
    const char *given, *expected; /* lists of blocks */
    const char *arguments;
    bool takes_list, gives_list;
} shape;

#define OWN "[data(rank, 0, count_of(rank, 0))]"
#define FROM_EACH(target) "[data(source, " target ", count_of(source, rank)) for source in range(size)]"
#define TO_EACH "[data(rank, target, count_of(rank, target)) for target in range(size)]"
#define SHARE "[combined(rank, count_of(0, rank))]"

static const shape shapes[] = {
    {"barrier", NULL, NULL, "", false, false},
    {"broadcast", OWN, "[data(root, 0, count)]", "given, ROOT, ", false, false},
    {"reduce", OWN, "[combined(0, count)]", "given, ROOT, ", false, false},
    {"all_reduce", OWN, "[combined(0, count)]", "given, ", false, false},
    {"all_reduce_coalesced", OWN, "[combined(0, count)]", "pieces(given), ", false, false},
    {"gather", OWN, FROM_EACH("0"), "given, output if rank == root else None, ROOT, ", false, true},
    {"scatter", TO_EACH, "[data(root, rank, count)]", "output, given if rank == root else None, ROOT, ", true,
     false},
    {"all_gather", OWN, FROM_EACH("0"), "output, given, ", false, true},
    {"all_gather_into_tensor", OWN, FROM_EACH("0"), "output, given, ", false, false},
    {"all_gather_coalesced", OWN, FROM_EACH("0"), "[pieces(block) for block in output], pieces(given), ",
     false, true},
    {"all_to_all", TO_EACH, FROM_EACH("rank"), "output, given, ", true, true},
    {"all_to_all_single", TO_EACH, FROM_EACH("rank"), "output, given, ", false, false},
    {"reduce_scatter", TO_EACH, SHARE, "output, given, ", true, false},
    {"reduce_scatter_tensor", TO_EACH, SHARE, "output, given, ", false, false},
};

static const char *function_of(const cc_case *c)
{
    static const char *const names[CC_COLLECTIVE_COUNT][2] = {
        [CC_BCAST] = {"broadcast"},
        [CC_ALLREDUCE] = {"all_reduce"},
        [CC_ALLGATHER] = {"all_gather_into_tensor", "all_gather"},
        [CC_ALLGATHERV] = {"all_gather"},
        [CC_ALLTOALL] = {"all_to_all_single", "all_to_all"},
        [CC_ALLTOALLV] = {"all_to_all_single", "all_to_all"},
        [CC_REDUCE_SCATTER_BLOCK] = {"reduce_scatter_tensor", "reduce_scatter"}};
    const char *name = names[c->pattern.collective][c->idiom == CC_TENSOR_LISTS];

    if (c->idiom == CC_COALESCED)
        return c->pattern.op ? "all_reduce_coalesced" : "all_gather_coalesced";
    return name ? name : cc_contract_of(c->pattern.collective)->label.name;
}

static const shape *shape_named(const char *function)
{
    const shape *s = shapes;

    while (s + 1 < shapes + CC_COUNT_OF(shapes) && strcmp(s->function, function) != 0)
        s++;
    return s;
}

typedef struct {
    const cc_script *script;
    const cc_step *step;
    const shape *shape;
    const char *indent;
    cc_text *out;
} writer;

#define add_line(w, ...) \
    cc_text_add((w)->out, "%s%s\n", (w)->indent, cc_code((w)->script->source, __VA_ARGS__))

static const char *with_counts(const writer *w, const char *blocks)
{
    static const char *const pairs[] = {"rank, 0", "source, rank", "rank, target", "0, rank"};
    cc_source *source = w->script->source;

    for (size_t i = 0; i < CC_COUNT_OF(pairs); i++)
        blocks = cc_replaced(source, blocks, cc_code(source, "count_of(%s)", pairs[i]),
                             w->step->c.pattern.layout == CC_EVEN
                                 ? "count"
                                 : cc_code(source, "counts[%s]", cc_replaced(source, pairs[i], ", ", "][")));
    return blocks;
}

static void add_counts(const writer *w)
{
    cc_pattern p = w->step->c.pattern;
    cc_text rows = {0};

    p.size = w->script->part->placement.call.size;
    for (int from = 0; from < p.size; from++) {
        cc_text_add_item(&rows, ", ", "[");
        for (int to = 0; to < p.size; to++)
            cc_text_add(&rows, "%s%zu", to ? ", " : "", cc_elements_between(&p, from, to));
        cc_text_add(&rows, "]");
    }
    add_line(w, "counts = [%s]  # by source and target", cc_keep_text(w->script->source, &rows));
}

static bool has_output(const writer *w)
{
    return strstr(w->shape->arguments, "output") != NULL;
}

static void add_tensors(const writer *w, bool is_checked)
{
    const cc_case *c = &w->step->c;
    const cc_outline *outline = w->script->outline;
    cc_source *source = w->script->source;
    const char *dtype = cc_torch_dtype(source, c->pattern.type);
    const bool is_viewed = is_checked && (c->idiom == CC_STRIDED_VIEW || c->idiom == CC_TRANSPOSED_VIEW ||
                                          outline->kind == CC_KIND_OVERRUN);
    const bool is_compared = is_checked && outline->kind == CC_KIND_WRONG_RESULT;
    const char *opening = is_viewed ? "view(" : "", *closing = is_viewed ? ")" : "";
    const char *whole = c->idiom == CC_EXPANDED_VIEW ? "[:1].expand(len(block))" : "";

    if (c->pattern.layout != CC_EVEN)
        add_counts(w);
    add_line(w, "inputs = %s", with_counts(w, w->shape->given));
    if (w->shape->takes_list || *whole)
        add_line(w, "given = [%sblock.to(%s, copy=True)%s%s for block in %s]%s", opening, dtype, whole,
                 closing, w->shape->takes_list ? "inputs" : "[torch.cat(inputs)]",
                 w->shape->takes_list ? "" : "[0]");
    else
        add_line(w, "given = %storch.cat(inputs).to(%s)%s", opening, dtype, closing);
    if (has_output(w) || is_compared)
        add_line(w, "expected = %s",
                 with_counts(w, is_compared
                                    ? w->shape->expected
                                    : cc_replaced(source, w->shape->expected, "combined(", "data(0, ")));
    if (has_output(w) && w->shape->gives_list)
        add_line(w, "output = [%storch.zeros(len(block), dtype=%s)%s for block in expected]", opening, dtype,
                 closing);
    else if (has_output(w))
        add_line(w, "output = %storch.zeros(sum(map(len, expected)), dtype=%s)%s", opening, dtype, closing);
    if (c->pattern.in_place && strstr(w->shape->function, "all_gather"))
        add_line(w, "given = %s[rank].copy_(given)", w->shape->gives_list ? "output" : "output.chunk(size)");
}

static bool takes(const writer *w, const char *keyword)
{
    return !w->script->layer || cc_json_lists(json_object_get(w->script->layer, CC_KEY_KEYWORDS), keyword);
}

static const char *arguments_of(const writer *w)
{
    const cc_pattern *p = &w->step->c.pattern;
    cc_source *source = w->script->source;
    const bool is_world = w->step->c.comm != CC_SPLIT;
    cc_text text = {0};

    cc_text_add(&text, "%s%s", takes(w, "state first") && w->script->layer ? "state, " : "",
                cc_replaced(source, w->shape->arguments, "ROOT", is_world ? "root" : "members[root]"));
    if (p->collective == CC_ALLTOALLV && !w->shape->takes_list)
        cc_text_add(&text, "list(map(len, expected)), list(map(len, inputs)), ");
    if (p->op && takes(w, "op")) {
        cc_text_add(&text, "op=dist.ReduceOp.");
        for (const char *letter = p->op->label.name; *letter; letter++)
            cc_text_add(&text, "%c", toupper((unsigned char)*letter));
        cc_text_add(&text, "%s, ", p->op->arithmetic == CC_PROD ? "UCT" : "");
    }
    cc_text_add(&text, "%s%s%s", takes(w, "group") ? "group=group, " : "",
                p->form != CC_BLOCKING ? "async_op=True, " : "",
                w->script->layer && takes(w, "state") ? "state=state, " : "");

    const int length = text.length ? (int)(text.length - strlen(", ")) : 0;
    return cc_code(source, "%.*s", length, cc_keep_text(source, &text));
}

static void add_hook(const writer *w)
{
    add_line(w, "model = torch.nn.Linear(count, 1, bias=False, dtype=given.dtype)");
    add_line(w, "parallel = torch.nn.parallel.DistributedDataParallel(model, process_group=group)");
    add_line(w, "parallel.register_comm_hook(state, lambda state, bucket: subject(state, bucket))");
    add_line(w, "parallel(given).sum().backward()  # so the gradient is `given`");
    add_line(w, "given = model.weight.grad");
}

static void add_call(const writer *w)
{
    const bool is_async = w->step->c.pattern.form != CC_BLOCKING;
    const json_t *layer = w->script->layer;

    if (cc_json_is(layer, CC_KEY_KIND, CC_KEY_HOOK)) {
        add_hook(w);
        return;
    }
    add_line(w, "%s%s%s(%s)", is_async || layer ? "work = " : "", layer ? "subject" : "dist.",
             layer ? "" : w->shape->function, arguments_of(w));
    if (is_async && w->step->turn % 2) {
        add_line(w, "while hasattr(work, \"is_completed\") and not work.is_completed():");
        add_line(w, "    time.sleep(0.001)");
    }
    if (is_async && !layer)
        add_line(w, "work.wait()");
    if (!layer)
        return;
    add_line(w, "result = work.wait() if hasattr(work, \"wait\") else work");
    if (w->shape->given) {
        add_line(w, "if isinstance(result, (torch.Tensor, list, tuple)):");
        add_line(w, "    %s = result", has_output(w) ? "output" : "given");
    }
}

static void add_check(const writer *w)
{
    const cc_collective collective = w->step->c.pattern.collective;
    const char *result = has_output(w) ? "output" : "given";
    const bool only_root_receives = collective == CC_REDUCE || collective == CC_GATHER;

    switch (w->script->outline->kind) {
    case CC_KIND_WRONG_RESULT:
        if (only_root_receives)
            add_line(w, "if rank == root:");
        add_line(w, "%scheck(\"the result\", %s, expected)", only_root_receives ? "    " : "", result);
        break;
    case CC_KIND_INPUT_CHANGED:
        if (!has_output(w))
            add_line(w, "if rank %s root:", collective == CC_REDUCE ? "!=" : "==");
        add_line(w, "%scheck(\"the input\", given, inputs, torch.eq)", has_output(w) ? "" : "    ");
        break;
    case CC_KIND_RANKS_DIFFER:
        add_line(w, "first = flat(%s).clone()", result);
        add_line(w, "dist.broadcast(first, dist.get_global_rank(group, 0), group)");
        add_line(w, "check(\"the result, next to rank 0's,\", %s, first, torch.eq)", result);
        break;
    case CC_KIND_GAP_WRITTEN:
    case CC_KIND_OVERRUN:
        add_line(w,
                 "check(\"what the views leave out\", outside, torch.zeros_like(flat(outside)), torch.eq)");
        break;
    default:
        break;
    }
}

const char *cc_write_torch_step(const cc_script *script, const cc_step *step, bool is_checked,
                                const char *indent, cc_text *out)
{
    const writer w = {script, step, shape_named(script->function ? script->function : function_of(&step->c)),
                      indent, out};

    if (cc_is_rooted(step->c.pattern.collective))
        add_line(&w, "root = %d", step->c.pattern.root % script->part->placement.call.size);
    if (w.shape->given)
        add_tensors(&w, is_checked);

    const char *name = script->layer ? cc_json_get_text(script->layer, CC_KEY_NAME) : w.shape->function;
    if (is_checked && (script->outline->kind == CC_KIND_HANG || script->outline->kind == CC_KIND_CRASH))
        add_line(&w, "print(f\"rank {rank}" CC_PROGRESS_MARK "%s\", flush=True)",
                 script->layer ? "it" : name);
    add_call(&w);
    if (is_checked && w.shape->given)
        add_check(&w);
    return name;
}
