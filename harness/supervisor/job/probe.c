#include "harness/supervisor/job/probe.h"

#include "harness/runtime/event_loop.h"
#include "harness/runtime/reaper.h"
#include "harness/supervisor/job/environment.h"
#include "reports/record/fields.h"
#include "support/assert.h"
#include "support/json.h"

#include <sys/mman.h>
#include <unistd.h>

cc_status cc_probe_worker(const cc_run_config *config, json_t **library, cc_error *err)
{
    CC_ASSERT(config->backend->worker);

    const int output = memfd_create("output", MFD_CLOEXEC);
    json_t *words = json_array(),
           *environment = json_pack("[s*]", config->backend->interpreter ? NULL : "LD_BIND_NOW=1");
    char said[1000] = "";
    cc_reaper reaper;
    cc_status status = cc_reaper_prepare(&reaper, err);

    if (config->backend->interpreter) {
        json_array_append_new(words, json_string("/usr/bin/env"));
        json_array_append_new(words, json_string_nocheck(cc_interpreter_of(config)));
    }
    json_array_append_new(words, json_string_nocheck(config->backend->worker));
    json_array_append_new(words, json_string("--version"));
    if (status == CC_OK) {
        const cc_run_config build_alone = {.build = config->build};
        json_t *preloads = cc_preloads_of(&build_alone, reaper.folder);

        cc_add_loader_settings(config, preloads, reaper.folder, environment);
        json_decref(preloads);
        status = cc_reaper_start(&reaper, words, environment, output, err);
    }
    if (status == CC_OK)
        cc_wait_for_input(reaper.fd, cc_deadline_in(30));
    cc_reaper_end(&reaper);
    *library = pread(output, said, sizeof said - 1, 0) > 0 && strchr(said, '{')
                   ? json_loads(strchr(said, '{'), JSON_DISABLE_EOF_CHECK, NULL)
                   : NULL;
    if (status == CC_OK && (!*library || strstr(said, "cannot be preloaded")))
        status = cc_fail(err, CC_ERR_INPUT, "%.*s", (int)strcspn(said, "\n"),
                         strstr(said, "undefined symbol") ? strstr(said, "undefined symbol") : said);
    close(output);
    json_decref(words);
    json_decref(environment);
    return status;
}

cc_status cc_check_library(const cc_run_config *config, json_t **library, cc_error *err)
{
    const char *wanted = config->build.library;
    json_t *said = NULL;
    cc_status status = cc_probe_worker(config, &said, err);

    if (status != CC_OK && wanted)
        cc_fail_at(
            err, status,
            "the worker of this collcheck cannot run with %s; build collcheck against it. The loader says",
            wanted);
    else if (status != CC_OK)
        cc_fail_at(err, status, "the library cannot be loaded");
    else if (wanted && !cc_json_is(said, CC_KEY_PATH, wanted))
        status = cc_fail(err, CC_ERR_INPUT, "%s does not have the functions of %s", wanted,
                         config->backend->library);
    else if (json_object_get(said, CC_KEY_REFUSAL))
        status = cc_fail(err, CC_ERR_INPUT, "%s", cc_json_get_text(said, CC_KEY_REFUSAL));
    if (library)
        *library = said;
    else
        json_decref(said);
    return status;
}
