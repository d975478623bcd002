#include "reports/preloads.h"

#include "support/json.h"

#include <string.h>

/* A new array of paths. The build under test can be preloaded too, but is not among them. */
static json_t *preloads_of(const json_t *job)
{
    const json_t *libraries = json_object_get(job, "libraries");
    json_t *paths = json_array();

    for (size_t i = 0; i < json_array_size(libraries); i++) {
        const json_t *library = json_array_get(libraries, i);

        if (json_is_true(json_object_get(library, "preloaded")) &&
            cc_json_differ(library, json_object_get(job, "library"), "path"))
            json_array_append(paths, json_object_get(library, "path"));
    }
    return paths;
}

void cc_name_preloads(const json_t *job, cc_text *text)
{
    json_t *paths = preloads_of(job);

    for (size_t i = 0; i < json_array_size(paths); i++)
        cc_text_add(text, "%s %s", i ? "," : " with", basename(cc_json_text_at(paths, i)));
    json_decref(paths);
}

/* Cases of these scenarios make other calls than the one in their record. */
static bool may_have_other_calls(const cc_profile *judged)
{
    json_t *sorts =
        json_pack("[{ss}{ss}{ss}]", "scenario", "audit", "scenario", "completion", "scenario", "mismatch");
    bool may = false;

    for (size_t i = 0; i < json_array_size(sorts); i++)
        may |= cc_profile_may_have(judged, json_array_get(sorts, i));
    json_decref(sorts);
    return may;
}

static void note_if_idle(const char *path, json_t *replaced, const cc_profile *judged, json_t *notes)
{
    cc_text functions = {0};
    bool is_reached = may_have_other_calls(judged);
    const char *function;
    json_t *call;

    json_object_foreach (replaced, function, call) {
        if (cc_json_is(call, "by", path)) {
            cc_text_add_item(&functions, ", ", "%s", function);
            is_reached |= cc_profile_may_have(judged, call);
        }
    }
    if (!functions.length)
        json_array_append_new(notes, json_sprintf("%s replaces no collective. If it should, check the names "
                                                  "that it exports, and that no preload before it has them.",
                                                  basename(path)));
    else if (!is_reached)
        json_array_append_new(notes,
                              json_sprintf("%s replaces %s, but no case has that collective in that form; "
                                           "see --collective and --form.",
                                           basename(path), functions.bytes));
    cc_text_free(&functions);
}

void cc_note_idle_preloads(const json_t *job, const cc_profile *judged, json_t *notes)
{
    const json_t *library = json_object_get(job, "library");
    json_t *replaced = json_object_get(library, "replaced"), *paths = preloads_of(job);

    /* A schedule or plugin calls no collective of the library, so its preloads are for something else. */
    for (size_t i = 0; replaced && !json_object_get(library, "layer") && i < json_array_size(paths); i++)
        note_if_idle(cc_json_text_at(paths, i), replaced, judged, notes);
    json_decref(paths);
}
