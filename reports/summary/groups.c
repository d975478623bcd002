#include "reports/summary/groups.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* Past so many groups, further hosts get none of their own, which bounds the memory. */
enum { MOST_GROUPS = 8192 };

/* Of a failure that has no listed defect. Takes the reference to the title. */
static void add_failure_title(json_t *titles, const char *where, json_t *title)
{
    if (*where)
        json_array_append_new(titles, cc_json_format("%s on %s", json_string_value(title), where));
    else
        json_array_append(titles, title);
    json_decref(title);
}

/* A new string, for a failure that no cause explains. */
static json_t *causeless_title(const json_t *record)
{
    const char *kind = cc_json_get_text(record, CC_KEY_KIND);

    if (cc_json_is(record, CC_KEY_SCENARIO, "watch"))
        return cc_json_format("%s (%s)", kind, cc_json_get_text(record, CC_KEY_FIELD));
    if (json_object_get(record, CC_KEY_OUTCOME))
        return cc_json_format("%s (%s)", kind, cc_json_get_text(record, CC_KEY_SITUATION));
    return cc_json_format("%s in %s", kind, cc_call_of(record));
}

static bool is_of_bug(const json_t *record)
{
    return *cc_json_get_text(record, CC_KEY_BUG) && !*cc_json_get_text(record, CC_KEY_DEFECT);
}

/* A new array: every title that the record could go under, the likeliest first. A small case can fit several
 * causes. */
static json_t *titles_of(const json_t *record, bool names_hosts)
{
    const json_t *causes = json_object_get(record, CC_KEY_CAUSES);
    const char *where = names_hosts ? cc_json_get_text(record, CC_KEY_WHERE) : "other hosts";

    if (cc_verdict_of(record) == CC_SKIP)
        return json_pack("[s]", cc_json_get_text(record, CC_KEY_REASON));
    if (*cc_json_get_text(record, CC_KEY_DEFECT))
        return json_pack("[s]", cc_json_get_text(record, CC_KEY_DEFECT));
    if (is_of_bug(record))
        return json_pack("[s]", cc_json_get_text(record, CC_KEY_BUG));

    json_t *titles = json_array();
    if (!json_array_size(causes))
        add_failure_title(titles, where, causeless_title(record));
    for (size_t i = 0; i < json_array_size(causes); i++)
        add_failure_title(
            titles, where,
            cc_json_format("%s (%s)", cc_json_get_text(record, CC_KEY_KIND), cc_json_text_at(causes, i)));
    return titles;
}

/* The caller frees it. */
static char *key_of(int verdict, const json_t *titles)
{
    cc_text key = {0};

    cc_text_add(&key, "%d", verdict);
    for (size_t i = 0; i < json_array_size(titles); i++)
        cc_text_add(&key, "\n%s", cc_json_text_at(titles, i));
    return key.bytes;
}

static int place_of(const cc_groups *groups, int verdict, const json_t *titles)
{
    char *key = key_of(verdict, titles);
    const json_t *place = json_object_get(groups->places, key);

    free(key);
    return place ? (int)json_integer_value(place) : -1;
}

static void set_place(cc_groups *groups, int verdict, const json_t *titles, size_t place)
{
    char *key = key_of(verdict, titles);

    groups->places = groups->places ? groups->places : json_object();
    cc_json_set_integer(groups->places, key, (json_int_t)place);
    free(key);
}

int cc_group_of(const cc_groups *groups, const json_t *record)
{
    int place = -1;

    for (int names_hosts = true; place < 0 && names_hosts >= 0; names_hosts--) {
        json_t *titles = titles_of(record, names_hosts);

        place = place_of(groups, cc_verdict_of(record), titles);
        json_decref(titles);
    }
    return place;
}

/* Lower is better: more was found out about it, the diagnosis has few rivals, and the case is small and
 * plain. */
static double example_cost(const json_t *record)
{
    const size_t rivals = cc_min_size(json_array_size(json_object_get(record, CC_KEY_CAUSES)), 3);

    static const char *const telling[] = {CC_KEY_RECURRENCE, CC_KEY_BUG_REPORT, CC_KEY_ISOLATED,
                                          CC_KEY_MINIMAL_CASE, CC_KEY_TRIGGER};
    double lack = 0;

    for (size_t i = 0; i < CC_COUNT_OF(telling); i++)
        lack += json_object_get(record, telling[i]) ? 0 : 1e3 * (double)(1 << i);
    return lack + 30 * (double)rivals + (double)strlen(cc_json_get_text(record, CC_KEY_ID)) +
           3 * (double)cc_json_get_integer(record, CC_KEY_NP);
}

static cc_group *start_group(cc_groups *groups, cc_verdict verdict, const char *title)
{
    groups->at = cc_reserve(groups->at, &groups->capacity, groups->count + 1, sizeof *groups->at);
    groups->at[groups->count] = (cc_group){.verdict = verdict, .title = cc_copy_string(title)};
    return &groups->at[groups->count++];
}

static void offer_example(cc_group *group, json_t *record, double cost)
{
    if (!group->example || cost < group->example_cost) {
        json_decref(group->example);
        group->example = json_incref(record);
        group->example_cost = cost;
    }
}

void cc_groups_add(cc_groups *groups, json_t *record)
{
    const cc_verdict verdict = (cc_verdict)cc_verdict_of(record);
    int place = cc_group_of(groups, record);

    if (place < 0) {
        json_t *titles =
            titles_of(record, groups->count < MOST_GROUPS || !json_object_get(record, CC_KEY_WHERE));

        place = (int)groups->count;
        set_place(groups, verdict, titles, groups->count);
        start_group(groups, verdict, cc_json_text_at(titles, 0))->titles = titles;
    }
    offer_example(&groups->at[place], record, example_cost(record));
    cc_profile_add(&groups->at[place].profile, record);
    if (is_of_bug(record))
        cc_symptom_tally_add(&groups->at[place].symptoms, record);
}

/* A title, and the groups that could go under it. */
typedef struct {
    const char *title;
    cc_verdict verdict;
    size_t order; /* in which they came up */
    double cases;
    json_t *members; /* indices */
} candidate;

static int by_verdict_and_cases(const void *first, const void *second)
{
    const candidate *a = first, *b = second;

    if (a->verdict != b->verdict)
        return (int)a->verdict - (int)b->verdict;
    if (a->cases != b->cases)
        return a->cases > b->cases ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* The widest first. The caller frees the array, and its members. */
static candidate *candidates_of(const cc_groups *groups, size_t *count)
{
    json_t *places = json_object();
    candidate *all = NULL;
    size_t capacity = 0;

    for (size_t i = 0; i < groups->count; i++) {
        const cc_group *group = &groups->at[i];

        for (size_t k = 0; k < json_array_size(group->titles); k++) {
            const char *title = cc_json_text_at(group->titles, k);
            json_t *of_verdict =
                cc_json_object_at(places, cc_table_label(&cc_verdicts, group->verdict)->name);

            all = cc_reserve(all, &capacity, *count + 1, sizeof *all);
            if (!json_object_get(of_verdict, title)) {
                cc_json_set_integer(of_verdict, title, (json_int_t)*count);
                all[*count] = (candidate){title, group->verdict, *count, 0, json_array()};
                ++*count;
            }

            candidate *c = &all[cc_json_get_integer(of_verdict, title)];
            /* Among causes that fit the same cases, the likelier wins. */
            c->cases += (double)group->profile.cases * (1 - 1e-3 * (double)k);
            json_array_append_new(c->members, json_integer((json_int_t)i));
        }
    }
    if (all)
        qsort(all, *count, sizeof *all, by_verdict_and_cases);
    json_decref(places);
    return all;
}

/* Drops the members that another title has taken. A title must be the likeliest for one of the rest, or a
 * vague cause would gather the cases of several faults. */
static void claim_members(candidate *c, const cc_groups *groups, bool *taken)
{
    json_t *left = json_array();
    bool leads = false;

    for (size_t i = 0; i < json_array_size(c->members); i++) {
        const json_int_t member = json_integer_value(json_array_get(c->members, i));

        leads |= !taken[member] && strcmp(groups->at[member].title, c->title) == 0;
    }
    c->cases = 0;
    for (size_t i = 0; leads && i < json_array_size(c->members); i++) {
        const json_int_t member = json_integer_value(json_array_get(c->members, i));

        if (!taken[member]) {
            json_array_append(left, json_array_get(c->members, i));
            c->cases += (double)groups->at[member].profile.cases;
        }
        taken[member] = true;
    }
    json_decref(c->members);
    c->members = left;
}

static void merge_members(const candidate *c, const cc_groups *groups, cc_groups *merged)
{
    /* The example should have the group's own diagnosis. */
    const double other_diagnosis = 1e6;
    const cc_symptom_tally *symptoms =
        &groups->at[json_integer_value(json_array_get(c->members, 0))].symptoms;
    char *title = symptoms->cases ? cc_title_of_symptoms(symptoms) : cc_copy_string(c->title);
    cc_group *group = start_group(merged, c->verdict, title);

    free(title);
    group->symptoms = *symptoms;
    group->is_merged = true;
    for (size_t i = 0; i < json_array_size(c->members); i++) {
        const cc_group *member = &groups->at[json_integer_value(json_array_get(c->members, i))];

        offer_example(group, member->example,
                      member->example_cost + (strcmp(member->title, c->title) == 0 ? 0 : other_diagnosis));
        cc_profile_merge(&group->profile, &member->profile);
        set_place(merged, c->verdict, member->titles, merged->count - 1);
    }
}

cc_groups cc_groups_merged(const cc_groups *groups)
{
    size_t count = 0;
    candidate *all = candidates_of(groups, &count);
    bool *taken = cc_alloc(groups->count, sizeof *taken);
    cc_groups merged = {0};

    for (size_t i = 0; i < count; i++)
        claim_members(&all[i], groups, taken);
    if (all)
        qsort(all, count, sizeof *all, by_verdict_and_cases);
    for (size_t i = 0; i < count; i++) {
        if (json_array_size(all[i].members))
            merge_members(&all[i], groups, &merged);
        json_decref(all[i].members);
    }
    free(taken);
    free(all);
    return merged;
}

void cc_groups_free(cc_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->at[i].title);
        json_decref(groups->at[i].example);
        json_decref(groups->at[i].titles);
        cc_profile_free(&groups->at[i].profile);
        if (!groups->at[i].is_merged)
            cc_symptom_tally_free(&groups->at[i].symptoms);
    }
    free(groups->at);
    json_decref(groups->places);
}
