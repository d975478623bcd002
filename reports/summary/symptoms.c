#include "reports/summary/symptoms.h"

#include "reports/record/fields.h"
#include "support/json.h"

enum { MOST_NAMED = 3, MOST_COUNTED = 64 };

static const char *collective_of(const json_t *record)
{
    return cc_json_get_text(record,
                            json_object_get(record, CC_KEY_COLLECTIVE) ? CC_KEY_COLLECTIVE : CC_KEY_SCENARIO);
}

const char *cc_call_of(const json_t *record)
{
    return *cc_json_get_text(record, CC_KEY_FUNCTION) ? cc_json_get_text(record, CC_KEY_FUNCTION)
                                                      : collective_of(record);
}

static void count(json_t **counts, const char *name)
{
    *counts = *counts ? *counts : json_object();
    if (*name && (json_object_size(*counts) < MOST_COUNTED || json_object_get(*counts, name)))
        cc_json_count(*counts, name);
}

void cc_symptom_tally_add(cc_symptom_tally *tally, const json_t *record)
{
    const json_t *causes = json_object_get(record, CC_KEY_CAUSES);

    tally->cases++;
    count(&tally->kinds, cc_json_get_text(record, CC_KEY_KIND));
    count(&tally->likeliest_causes, cc_json_get_text(record, CC_KEY_CAUSE));
    count(&tally->calls, cc_call_of(record));
    count(&tally->collectives, collective_of(record));
    count(&tally->places, cc_json_get_text(record, CC_KEY_WHERE));
    for (size_t i = 0; i < json_array_size(causes); i++)
        count(&tally->causes, cc_json_text_at(causes, i));
}

void cc_symptom_tally_free(cc_symptom_tally *tally)
{
    json_decref(tally->kinds);
    json_decref(tally->causes);
    json_decref(tally->likeliest_causes);
    json_decref(tally->calls);
    json_decref(tally->collectives);
    json_decref(tally->places);
}

/* Of the names that every case has, the one with the highest of the `ranks`, which may be NULL; or NULL. */
static const char *shared(const cc_symptom_tally *tally, json_t *counts, const json_t *ranks)
{
    const char *best = NULL, *name;
    const json_t *cases;

    json_object_foreach (counts, name, cases)
        if ((size_t)json_integer_value(cases) == tally->cases &&
            (!best || cc_json_get_integer(ranks, name) > cc_json_get_integer(ranks, best)))
            best = name;
    return best;
}

/* NULL if there is none. */
static const char *commonest(json_t *counts)
{
    const char *best = NULL, *name;
    const json_t *cases;

    json_object_foreach (counts, name, cases)
        best = !best || json_integer_value(cases) > cc_json_get_integer(counts, best) ? name : best;
    return best;
}

/* The commonest first. */
static void add_names(cc_text *text, json_t *counts, const char *separator, bool with_counts)
{
    json_t *left = json_copy(counts);

    for (size_t named = 0; named < MOST_NAMED && json_object_size(left); named++) {
        const char *best = commonest(left);

        cc_text_add(text, "%s%s", named ? separator : "", best);
        if (with_counts)
            cc_text_add(text, " (%lld case%s)", cc_json_get_integer(left, best),
                        cc_plural((unsigned long long)cc_json_get_integer(left, best)));
        json_object_del(left, best);
    }
    if (json_object_size(left))
        cc_text_add(text, " and %zu more", json_object_size(left));
    json_decref(left);
}

char *cc_title_of_symptoms(const cc_symptom_tally *tally)
{
    const char *cause = shared(tally, tally->causes, tally->likeliest_causes),
               *place = shared(tally, tally->places, NULL);
    cc_text title = {0};

    add_names(&title, tally->kinds, " or ", false);
    if (cause)
        cc_text_add(&title, " (%s)", cause);
    cc_text_add(&title, " in ");
    add_names(&title, shared(tally, tally->calls, NULL) ? tally->calls : tally->collectives, ", ", false);
    if (place)
        cc_text_add(&title, " on %s", place);
    return title.bytes;
}

void cc_describe_usual_symptom(const cc_symptom_tally *tally, cc_text *text)
{
    const char *cause = commonest(tally->likeliest_causes);
    const json_int_t fit = cause ? cc_json_get_integer(tally->causes, cause) : 0;

    if (!shared(tally, tally->causes, NULL) && 2 * (size_t)fit > tally->cases)
        cc_text_add(text, "no cause fits all %zu cases; %lld look like %s (%s)", tally->cases, fit,
                    commonest(tally->kinds), cause);
}

void cc_describe_places(const cc_symptom_tally *tally, cc_text *text)
{
    if (!shared(tally, tally->places, NULL))
        add_names(text, tally->places, "; ", true);
}
