/* A backend whose worker is a script: its interpreter, and the user's code that it is to load. */
#include "harness/supervisor/job/probe.h"
#include "harness/supervisor/settle/steps.h"
#include "reports/record/fields.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/paths.h"

#include <stdlib.h>
#include <unistd.h>

static const char *const references[] = {CC_KEY_FUNCTION, CC_KEY_HOOK, CC_KEY_SETUP};

/* NULL if none was given. */
static const char *first_option(const cc_script_options *script)
{
    for (size_t i = 0; i < CC_COUNT_OF(references); i++)
        if (json_object_get(script->named, references[i]))
            return references[i];
    return script->interpreter                ? "python"
           : json_array_size(script->imports) ? "import"
           : json_array_size(script->paths)   ? "python-path"
                                              : NULL;
}

cc_status cc_settle_backend(cc_run_config *config, cc_error *err)
{
    const cc_manifests *all = config->manifests;
    const char *option = first_option(&config->script);

    for (size_t i = 0; option && !config->backend && i < all->backend_count; i++)
        config->backend = all->backends[i].interpreter ? &all->backends[i] : NULL;
    if (!config->backend)
        config->backend = all->default_backend;
    if (option && !config->backend->interpreter)
        return cc_fail(err, CC_ERR_INPUT, "--%s cannot go with the backend %s, which runs no Python", option,
                       config->backend->label.name);
    if (config->backend->variants)
        config->backend = cc_backend_variant(all, config->backend, config->script.variant,
                                             config->devices.count || config->share_device);
    return CC_OK;
}

/* As `python -m` does. A rerun from another folder must find it too. */
static void look_here_for(cc_run_config *config, const char *module)
{
    char *package = cc_format("%.*s", (int)strcspn(module, ".:"), module),
         *file = cc_format("%s.py", package), *here = cc_final_path(".");

    if ((cc_is_folder(package) || cc_is_regular_file(file)) && !cc_json_lists(config->script.paths, here)) {
        cc_add_path(config->script.paths, here);
        cc_add_rerun_option(config, "--python-path", "", here);
    }
    free(here);
    free(file);
    free(package);
}

/* Turns FILE.py:NAME into MODULE:NAME, and searches the file's folder first. Returns the reference with an
 * absolute path, which the caller frees. */
static char *refer_by_module(cc_script_options *script, const char *key, const char *path, const char *name)
{
    const char *base = basename(path);
    char *typed = cc_format("%.*s.", (int)(base - path), path), *folder = cc_final_path(typed),
         *file = cc_format("%s/%s", folder, base), *whole = cc_format("%s:%s", file, name);

    json_array_insert_new(script->paths, 0, json_string_nocheck(folder));
    /* The worker checks that the module which it finds is this file. */
    json_object_set_new(cc_json_object_at(script->named, CC_KEY_FILES), key, json_string_nocheck(file));
    json_object_set_new(script->named, key,
                        cc_json_format("%.*s:%s", (int)(strlen(base) - strlen(".py")), base, name));
    free(file);
    free(folder);
    free(typed);
    return whole;
}

static cc_status settle_reference(cc_run_config *config, const char *key, cc_error *err)
{
    const char *given = cc_json_get_text(config->script.named, key), *colon = strrchr(given, ':');

    if (!colon || colon == given || !colon[1])
        return cc_fail(err, CC_ERR_INPUT, "--%s takes MODULE:NAME or FILE.py:NAME, and not '%s'", key, given);

    char *module = cc_format("%.*s", (int)(colon - given), given), *option = cc_format("--%s", key);
    const bool has_suffix = cc_has_suffix(module, ".py");
    cc_status status = CC_OK;

    if (has_suffix && cc_is_regular_file(module)) {
        char *whole = refer_by_module(&config->script, key, module, colon + 1);

        cc_add_rerun_option(config, option, "", whole);
        free(whole);
    } else if (has_suffix && strchr(module, '/')) {
        status = cc_fail(err, CC_ERR_INPUT, "%s: there is no file %s", option, module);
    } else {
        look_here_for(config, module);
        cc_add_rerun_option(config, option, "", given);
    }
    free(option);
    free(module);
    return status;
}

static void add_values_of_case(const char *id, cc_selection *named)
{
    cc_scenario_case s;
    cc_error flaw;

    if (cc_read_case(id, &s, &flaw) != CC_OK)
        return;
    named->collectives |= CC_MEMBER(s.c.pattern.collective);
    named->types |= CC_MEMBER(cc_type_index(s.c.pattern.type));
    named->ops |= s.c.pattern.op ? CC_MEMBER(cc_op_index(s.c.pattern.op)) : 0;
    named->idioms |= CC_MEMBER(s.c.idiom);
    cc_scenario_case_free(&s);
}

/* The selection, with the values of the ids that the user or an earlier run gave. It borrows the lists. */
static cc_selection named_values(const cc_run_config *config)
{
    cc_selection named = config->selection;
    const char *id;
    json_t *seed;

    for (size_t i = 0; i < json_array_size(config->case_ids); i++)
        add_values_of_case(cc_json_text_at(config->case_ids, i), &named);
    json_object_foreach (config->reruns, id, seed)
        add_values_of_case(id, &named);
    return named;
}

static void add_names(json_t *names, const cc_table *table, cc_set set)
{
    for (size_t row = 0; row < table->count; row++)
        if (set & CC_MEMBER(row))
            json_array_append_new(names, json_string(cc_table_label(table, row)->name));
}

/* A function stands for one collective. It gets unusual values only where they are asked for. */
static cc_status settle_collective(cc_run_config *config, cc_error *err)
{
    json_t *options = config->script.named, *names = json_array();
    const char *signature = json_object_get(options, CC_KEY_SIGNATURE)
                                ? cc_json_get_text(options, CC_KEY_SIGNATURE)
                                : config->script.collective;
    const cc_selection named = named_values(config);
    int collective = CC_ALLREDUCE;

    add_names(names, &cc_types, named.types);
    add_names(names, &cc_ops, named.ops);
    add_names(names, &cc_idioms, named.idioms);
    json_object_set_new(options, CC_KEY_NAMED, names);
    if (signature && cc_table_find(&cc_collectives, signature, &collective, err) != CC_OK)
        return cc_fail_at(err, CC_ERR_INPUT, "--signature");
    if (named.collectives & (named.collectives - 1))
        return cc_fail(err, CC_ERR_INPUT,
                       "a function or a hook stands for one collective; name that with --collective");
    if (named.collectives)
        collective = __builtin_ctzll(named.collectives);
    if (json_object_get(options, CC_KEY_HOOK) && collective != CC_ALLREDUCE)
        return cc_fail(err, CC_ERR_INPUT, "a hook stands for an allreduce, and for no other collective");
    if (signature && json_object_get(options, CC_KEY_FUNCTION))
        cc_add_rerun_option(config, "--signature", "", signature);
    json_object_set_new(options, CC_KEY_SIGNATURE, json_string(signature ? signature : ""));
    cc_json_set_text(options, CC_KEY_COLLECTIVE, cc_contract_of((cc_collective)collective)->label.name);
    if (!json_array_size(config->case_ids))
        config->selection.collectives = CC_MEMBER(collective);
    /* The other scenarios start from a sum, and a hook takes the mean. */
    if (json_object_get(options, CC_KEY_HOOK) && !config->selection.ops && !json_array_size(config->case_ids))
        config->selection.ops = CC_MEMBER(cc_op_index(cc_op_named("avg")));
    return CC_OK;
}

static cc_status settle_code(cc_run_config *config, cc_error *err)
{
    const json_t *named = config->script.named;
    cc_status status = CC_OK;

    if (json_object_get(named, CC_KEY_FUNCTION) && json_object_get(named, CC_KEY_HOOK))
        return cc_fail(err, CC_ERR_INPUT, "a run tests a --function or a --hook, and not both");
    if (json_object_get(named, CC_KEY_SETUP) && !cc_has_python_subject(config))
        return cc_fail(err, CC_ERR_INPUT,
                       "--setup makes the state of a --function or a --hook, and there is none");
    for (size_t i = 0; status == CC_OK && i < CC_COUNT_OF(references); i++)
        status = json_object_get(named, references[i]) ? settle_reference(config, references[i], err) : CC_OK;
    for (size_t i = 0; i < json_array_size(config->script.imports); i++)
        look_here_for(config, cc_json_text_at(config->script.imports, i));
    return status == CC_OK && cc_has_python_subject(config) ? settle_collective(config, err) : status;
}

cc_status cc_settle_interpreter(cc_run_config *config, cc_error *err)
{
    json_t *library = NULL;

    if (!config->backend->interpreter)
        return CC_OK;
    config->selection.usual_ranks = config->backend->usual_ranks;
    /* The command that pip installs has its own default, and a rerun may not go through that. */
    if (!config->script.interpreter && getenv(CC_INTERPRETER_VARIABLE))
        cc_add_rerun_option(config, "--python", "", cc_interpreter_of(config));
    if (strchr(cc_interpreter_of(config), '='))
        return cc_fail(err, CC_ERR_INPUT, "--python: a launcher would take the '=' in %s for a setting",
                       cc_interpreter_of(config));

    cc_status status = settle_code(config, err);
    if (status == CC_OK && cc_probe_worker(config, &library, err) != CC_OK)
        status = cc_fail_at(err, CC_ERR_INPUT, "%s does not run the worker; name a Python 3 with --python",
                            cc_interpreter_of(config));
    if (status == CC_OK && json_object_get(library, CC_KEY_REFUSAL))
        status = cc_fail(err, CC_ERR_INPUT, "%s", cc_json_get_text(library, CC_KEY_REFUSAL));
    json_decref(library);
    return status;
}
