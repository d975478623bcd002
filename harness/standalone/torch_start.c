/* A script's first statements: the user's code, the device and the process group. */
#include "harness/standalone/torch_script.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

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
    for (size_t i = 0; i < CC_COUNT_OF(keys); i++) {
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

void cc_write_torch_start(const cc_script *script, unsigned alarm, cc_text *out)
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
