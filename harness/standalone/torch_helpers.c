/* The Python functions that a script's calls use for views and checks. */
#include "harness/standalone/torch_script.h"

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

bool cc_write_torch_helpers(const cc_script *script, const char *calls, cc_text *out)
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
    return !strstr(calls, "outside") || has_outside(script, calls);
}
