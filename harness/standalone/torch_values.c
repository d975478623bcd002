/* A script's inputs, and the results that it allows. */
#include "harness/standalone/tolerance.h"
#include "harness/standalone/torch_script.h"
#include "oracles/reference/float_rules.h"
#include "support/memory.h"

#include <stdlib.h>

enum { LARGEST_INPUT = 7 };

const char *cc_torch_dtype(cc_source *source, const cc_type *type)
{
    static const char *const names[][2] = {{"e5m2", "float8_e5m2"},       {"e4m3", "float8_e4m3fn"},
                                           {"bf16", "bfloat16"},          {"complex_f32", "complex64"},
                                           {"complex_f64", "complex128"}, {"bool", "bool"}};
    const char *name = type->label.name;

    for (size_t i = 0; i < CC_COUNT_OF(names); i++)
        if (strcmp(name, names[i][0]) == 0)
            return cc_code(source, "torch.%s", names[i][1]);
    return cc_code(source, "torch.%s%s", *name == 'f' ? "float" : *name == 'u' ? "uint" : "int", name + 1);
}

static const char *float_text(cc_source *source, double value)
{
    return cc_code(source, isfinite(value) ? "%.17g" : "float(\"%g\")", value);
}

static const char *term_text(cc_source *source, const cc_type *type, const char *term)
{
    cc_text text = {0};

    if (type->group == CC_FLOAT) {
        const double value = (double)cc_float_load(type->format, term);

        return value == 0 && signbit(value) ? "-0.0" : float_text(source, value);
    }
    cc_text_add(&text, type->is_signed ? "%lld" : "%llu", (long long)cc_integer_load(type, term));
    return cc_keep_text(source, &text);
}

static const char *combiner_of(const cc_op *op)
{
    static const char *const names[] = {
        [CC_SUM] = "add",     [CC_AVG] = "add",          [CC_PROD] = "mul",       [CC_MIN] = "minimum",
        [CC_MAX] = "maximum", [CC_BAND] = "bitwise_and", [CC_BOR] = "bitwise_or", [CC_BXOR] = "bitwise_xor"};

    return names[op->arithmetic];
}

static void add_combined(const cc_pattern *p, const char *inputs, cc_text *out)
{
    const bool divides = p->op && p->op->arithmetic == CC_AVG;

    if (!p->op)
        return;
    cc_text_add(out,
                "\n\ndef combined(target, count):\n    blocks = [data(source, target, count)%s for source in "
                "range(size)]\n"
                "    return functools.reduce(torch.%s, blocks)%s\n",
                inputs, combiner_of(p->op),
                !divides          ? ""
                : p->type->format ? " / size"
                                  : " // size");
}

static bool add_real_inputs(const cc_script *script, const cc_pattern *p, cc_text *out)
{
    cc_source *source = script->source;
    cc_sample sample;
    double least, most;

    if (!p->op || p->type->group == CC_COMPLEX || !cc_take_sample(script->outline, script->part, &sample))
        return false;

    const bool is_float = p->type->group == CC_FLOAT;
    const bool has_bound = !is_float || cc_allowed_range(script->outline, &sample, &least, &most);
    cc_text terms = {0};
    for (int i = 0; i < sample.region->contributors.count; i++)
        cc_text_add_item(&terms, ", ", "%s",
                         term_text(source, p->type, sample.terms + (size_t)i * p->type->size));
    free(sample.terms);
    cc_text_add(out,
                "\n\ndef data(source, target, count):\n    inputs = [%s]\n"
                "    return torch.full((count,), inputs[source], dtype=%s)\n",
                cc_keep_text(source, &terms), is_float ? "torch.float64" : cc_torch_dtype(source, p->type));
    add_combined(p, "", out);
    if (!is_float)
        cc_text_add(out, "\n\ndef is_right(got, expected):\n    return got == expected\n");
    else if (has_bound)
        cc_text_add(out, "\n\ndef is_right(got, expected):\n    return %s\n",
                    isnan(least) ? "got.isnan()"
                                 : cc_code(source, "(got.double() >= %s) & (got.double() <= %s)",
                                           float_text(source, least), float_text(source, most)));
    return has_bound && (is_float || p->op->arithmetic != CC_AVG);
}

/* The inputs are positive, so a bound on their magnitudes is one on the result. */
static const char *comparison_of(const cc_script *script, const cc_pattern *p, int ranks)
{
    const cc_settings *settings = script->outline->job->settings;
    const bool adds =
        p->op && p->type->format && (p->op->arithmetic == CC_SUM || p->op->arithmetic == CC_AVG);

    if (!adds || (p->op->arithmetic == CC_SUM && !cc_is_lossy(settings) &&
                  ranks * LARGEST_INPUT <= ldexp(1, p->type->format->precision)))
        return "got == expected.to(got.dtype)";

    const cc_loss loss = {cc_wire_format(settings), settings->wire_error * ranks * LARGEST_INPUT};
    const cc_lossy_bound bound = cc_lossy_bound_of(&loss, p->type->format, p->op->arithmetic, ranks);
    /* More than printing two digits can take away. */
    const double up = 1.1;
    return cc_code(script->source, "(got.to(torch.%s) - expected).abs() <= %.2g * expected + %.2g",
                   p->type->group == CC_COMPLEX ? "complex128" : "float64",
                   up * bound.of_magnitude * (p->op->arithmetic == CC_AVG ? ranks : 1), up * bound.fixed);
}

bool cc_write_torch_values(const cc_script *script, cc_text *out)
{
    const cc_case *c = &cc_last_step(script->outline)->c;
    const cc_pattern *p = &c->pattern;

    if (script->outline->kind == CC_KIND_RANKS_DIFFER) {
        cc_text_add(out, "\n\ndef data(source, target, count):\n    torch.manual_seed(turn * size + source)\n"
                         "    return torch.randn(count, dtype=torch.float64)\n");
        return true;
    }
    if (script->outline->kind == CC_KIND_WRONG_RESULT && script->outline->closeness & CC_WITH_REAL_INPUTS)
        return add_real_inputs(script, p, out);

    const char *form = p->type->group == CC_LOGICAL            ? "% 3 == 0"
                       : p->op && p->op->arithmetic == CC_PROD ? "% 7 // 6 + 1"
                                                               : "% 7 + 1";
    const char *place = c->idiom == CC_EXPANDED_VIEW ? "torch.full((count,), 3 * source + turn)"
                        : cc_contract_of(p->collective)->sends.per_peer
                            ? "(torch.arange(count) + 3 * source + 2 * target + turn)"
                            : "(torch.arange(count) + 3 * source + turn)";
    cc_text_add(out, "\n\ndef data(source, target, count):\n    return %s %s\n", place, form);
    if (script->outline->kind != CC_KIND_WRONG_RESULT)
        return true;
    add_combined(p, p->type->format && p->op && p->op->arithmetic == CC_AVG ? ".double()" : "", out);
    cc_text_add(out, "\n\ndef is_right(got, expected):\n    return %s\n",
                comparison_of(script, p, script->part->placement.call.size));
    return true;
}
