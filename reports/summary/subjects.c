#include "reports/summary/subjects.h"

#include "reports/record/fields.h"
#include "reports/record/results.h"
#include "support/json.h"

#include <stdlib.h>

void cc_name_preloads(const json_t *entry, cc_text *text)
{
    const json_t *libraries = json_object_get(entry, CC_KEY_LIBRARIES);
    const char *separator = " with";

    for (size_t i = 0; i < json_array_size(libraries); i++) {
        const json_t *library = json_array_get(libraries, i);

        /* The build under test can be preloaded too. */
        if (json_is_true(json_object_get(library, CC_KEY_PRELOADED)) &&
            cc_json_differ(library, json_object_get(entry, CC_KEY_LIBRARY), CC_KEY_PATH)) {
            cc_text_add(text, "%s %s", separator, basename(cc_json_get_text(library, CC_KEY_PATH)));
            separator = ",";
        }
    }
}

void cc_count_entered(json_t *entered, const json_t *record)
{
    if (json_object_get(record, CC_KEY_ENTERED) && cc_verdict_of(record) != CC_SKIP)
        cc_json_add_counts(cc_json_object_at(entered, cc_json_get_text(record, CC_KEY_JOB)),
                           json_object_get(record, CC_KEY_ENTERED));
}

static bool is_loaded_first(const json_t *subject)
{
    return cc_json_is(subject, CC_KEY_KIND, "preload") || cc_json_is(subject, CC_KEY_KIND, "tool");
}

/* A new object with a member for each subject, however many entries have it: the `subject` as its first
 * `entry` has it, and all the `calls`. */
static json_t *subjects_of(const json_t *run, const json_t *entered)
{
    json_t *entries = cc_entries_of(run), *all = json_object();

    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i), *subjects = json_object_get(entry, CC_KEY_SUBJECTS);
        const json_t *calls = json_object_get(entered, cc_json_get_text(entry, CC_KEY_NAME));

        for (size_t k = 0; k < json_array_size(subjects); k++) {
            json_t *subject = json_array_get(subjects, k);
            const char *name = cc_json_get_text(subject, CC_KEY_NAME);
            char *key = cc_format(
                "%s %s %s", cc_json_get_text(subject, CC_KEY_KIND),
                json_object_get(subject, CC_KEY_PATH) ? cc_json_get_text(subject, CC_KEY_PATH) : name,
                is_loaded_first(subject) ? "" : cc_json_get_text(entry, CC_KEY_SCHEDULE));
            json_t *total = cc_json_object_at(all, key);

            json_object_update_missing_new(total,
                                           json_pack("{sO sO}", CC_KEY_SUBJECT, subject, CC_KEY_JOB, entry));
            cc_json_add(total, CC_KEY_CALLS, cc_json_get_integer(calls, name));
            free(key);
        }
    }
    json_decref(entries);
    return all;
}

/* "the preload mine.so". The caller frees it. */
static char *title_of(const json_t *subject)
{
    return is_loaded_first(subject) ? cc_format("the %s %s", cc_json_get_text(subject, CC_KEY_KIND),
                                                cc_json_get_text(subject, CC_KEY_NAME))
                                    : cc_format("the %s", cc_json_get_text(subject, CC_KEY_NAME));
}

json_t *cc_describe_entered(const json_t *run, const json_t *entered)
{
    json_t *all = subjects_of(run, entered), *sentences = json_array(), *total;
    const char *key;

    json_object_foreach (all, key, total) {
        const json_t *subject = json_object_get(total, CC_KEY_SUBJECT);
        const json_int_t calls = cc_json_get_integer(total, CC_KEY_CALLS);
        char *title = title_of(subject);

        if (calls || !cc_json_is(subject, CC_KEY_KIND, "tool"))
            json_array_append_new(sentences, cc_json_format("%lld call%s entered %s.", calls,
                                                            cc_plural((unsigned long long)calls), title));
        free(title);
    }
    json_decref(all);
    return sentences;
}

static void explain_idle_preload(const json_t *subject, const json_t *entry, cc_text *why)
{
    enum { MOST_NAMED = 4 };
    const json_t *library = json_object_get(entry, CC_KEY_LIBRARY),
                 *exports = json_object_get(subject, CC_KEY_EXPORTS);
    const char *earlier = NULL;
    cc_text own = {0};

    for (size_t i = 0, named = 0; i < json_array_size(exports); i++) {
        const json_t *taken =
            json_object_get(json_object_get(library, CC_KEY_REPLACED), cc_json_text_at(exports, i));

        if (taken && !cc_json_is(taken, CC_KEY_BY, cc_json_get_text(subject, CC_KEY_PATH)))
            earlier = cc_json_get_text(taken, CC_KEY_BY);
        else if (named++ <= MOST_NAMED)
            cc_text_add_item(&own, ", ", "%s", named > MOST_NAMED ? "and more" : cc_json_text_at(exports, i));
    }
    if (!json_array_size(exports))
        cc_text_add(why,
                    " It replaces no collective. If it should, check the names that it exports; if it is a "
                    "tool, such as an allocator, load it with --preload-tool.");
    else if (json_object_get(library, CC_KEY_LAYER))
        cc_text_add(why, " The %s makes its collectives without it.",
                    cc_json_get_text(json_object_get(library, CC_KEY_LAYER), CC_KEY_KIND));
    else if (earlier)
        cc_text_add(why, " %s comes first, and passed no call on to it.", earlier);
    else
        cc_text_add(
            why, " It replaces %s; see --collective and --form, or --preload-tool if it is not under test.",
            cc_text_string(&own));
    cc_text_free(&own);
}

json_t *cc_idle_subjects(const json_t *run, const json_t *entered, const json_t *excused)
{
    json_t *all = subjects_of(run, entered), *sentences = json_array(), *total;
    const char *key;

    json_object_foreach (all, key, total) {
        const json_t *subject = json_object_get(total, CC_KEY_SUBJECT);

        if (cc_json_get_integer(total, CC_KEY_CALLS) || cc_json_is(subject, CC_KEY_KIND, "tool") ||
            cc_json_lists(excused, cc_json_get_text(subject, CC_KEY_NAME)))
            continue;

        char *title = title_of(subject);
        cc_text sentence = {0};
        cc_text_add(&sentence, "No call of a judged case entered %s, so it was not tested.", title);
        if (is_loaded_first(subject))
            explain_idle_preload(subject, json_object_get(total, CC_KEY_JOB), &sentence);
        json_array_append_new(sentences, cc_json_text(sentence.bytes));
        cc_text_free(&sentence);
        free(title);
    }
    json_decref(all);
    return sentences;
}

const char *cc_preload_for(const json_t *library, const json_t *traits)
{
    const char *function;
    json_t *taken;

    json_object_foreach (json_object_get(library, CC_KEY_REPLACED), function, taken)
        if (cc_json_is(taken, CC_KEY_COLLECTIVE, cc_json_get_text(traits, CC_KEY_COLLECTIVE)) &&
            !cc_json_differ(taken, traits, CC_KEY_FORM))
            return cc_json_get_text(taken, CC_KEY_BY);
    return NULL;
}
