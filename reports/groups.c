#include "reports/groups.h"

#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* Of a failure that has no listed defect. Takes the reference to the title. */
static void add_failure_title(json_t *titles, const json_t *record, json_t *title)
{
    if (json_object_get(record, "where"))
        json_array_append_new(
            titles, json_sprintf("%s on %s", json_string_value(title), cc_json_get_text(record, "where")));
    else
        json_array_append(titles, title);
    json_decref(title);
}

/* A new string, for a failure that no cause explains. */
static json_t *causeless_title(const json_t *record)
{
    const char *kind = cc_json_get_text(record, "kind");

    if (cc_json_is(record, "scenario", "watch"))
        return json_sprintf("%s (%s)", kind, cc_json_get_text(record, "field"));
    if (json_object_get(record, "outcome"))
        return json_sprintf("%s (%s)", kind, cc_json_get_text(record, "situation"));
    return json_sprintf(
        "%s in %s", kind,
        cc_json_get_text(record, json_object_get(record, "collective") ? "collective" : "scenario"));
}

/* A new array: every title that the record could go under, the likeliest first. A small case can fit several
 * causes. */
static json_t *titles_of(const json_t *record)
{
    const json_t *causes = json_object_get(record, "causes");

    if (cc_verdict_of(record) == CC_SKIP)
        return json_pack("[s]", cc_json_get_text(record, "reason"));
    if (*cc_json_get_text(record, "defect"))
        return json_pack("[s]", cc_json_get_text(record, "defect"));

    json_t *titles = json_array();
    if (!json_array_size(causes))
        add_failure_title(titles, record, causeless_title(record));
    for (size_t i = 0; i < json_array_size(causes); i++)
        add_failure_title(
            titles, record,
            json_sprintf("%s (%s)", cc_json_get_text(record, "kind"), cc_json_text_at(causes, i)));
    return titles;
}

/* The title that most of the ungrouped records could go under, or NULL. It is the likeliest for one of them
 * at least, or a vague cause would gather the cases of several faults. The caller frees it. */
static char *widest_title(json_t **titles, size_t count)
{
    json_t *votes = json_object();
    const char *widest = NULL;
    double most = 0;

    for (size_t i = 0; i < count; i++)
        if (json_array_size(titles[i]))
            json_object_set_new(votes, cc_json_text_at(titles[i], 0), json_real(0));
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < json_array_size(titles[i]); k++) {
            const char *title = cc_json_text_at(titles[i], k);
            /* Among causes that fit the same cases, the likelier wins. */
            const double total = json_real_value(json_object_get(votes, title)) + 1 - 1e-3 * (double)k;

            if (!json_object_get(votes, title))
                continue;
            json_object_set_new(votes, title, json_real(total));
            if (!widest || total > most) {
                most = total;
                widest = title;
            }
        }
    }
    json_decref(votes);
    return widest ? cc_copy_string(widest) : NULL;
}

/* Lower is better: the diagnosis is the group's own, with few rivals, and the case is small and plain. */
static double example_cost(const json_t *record, const json_t *titles, const char *title)
{
    const bool leads = strcmp(cc_json_text_at(titles, 0), title) == 0;
    const size_t rivals = cc_min_size(json_array_size(json_object_get(record, "causes")), 3);

    return (leads ? 0 : 1e6) +
           (json_object_get(record, "minimal_case") || json_object_get(record, "isolated") ? 0 : 1e3) +
           30 * (double)rivals + (double)strlen(cc_json_get_text(record, "id")) +
           3 * (double)cc_json_get_integer(record, "np");
}

static cc_group *start_group(cc_groups *groups, cc_verdict verdict, const char *title)
{
    groups->at = cc_reserve(groups->at, &groups->capacity, groups->count + 1, sizeof *groups->at);
    groups->at[groups->count] = (cc_group){.verdict = verdict, .title = cc_copy_string(title)};
    return &groups->at[groups->count++];
}

static void join_group(cc_group *group, json_t *record, const json_t *titles)
{
    const double cost = example_cost(record, titles, group->title);

    if (!group->example || cost < group->example_cost) {
        json_decref(group->example);
        group->example = json_incref(record);
        group->example_cost = cost;
    }
    cc_profile_add(&group->profile, record);
}

int cc_group_by_title(const cc_groups *groups, const json_t *record)
{
    json_t *titles = titles_of(record);
    int found = -1;

    for (size_t i = 0; found < 0 && i < groups->count; i++)
        if ((int)groups->at[i].verdict == cc_verdict_of(record) &&
            strcmp(groups->at[i].title, cc_json_text_at(titles, 0)) == 0)
            found = (int)i;
    json_decref(titles);
    return found;
}

void cc_groups_add_by_title(cc_groups *groups, json_t *record)
{
    const int index = cc_group_by_title(groups, record);
    json_t *titles = titles_of(record);

    join_group(index >= 0
                   ? &groups->at[index]
                   : start_group(groups, (cc_verdict)cc_verdict_of(record), cc_json_text_at(titles, 0)),
               record, titles);
    json_decref(titles);
}

void cc_groups_add_failures(cc_groups *groups, const json_t *records)
{
    const size_t count = json_array_size(records);
    json_t **titles = cc_alloc(count, sizeof(json_t *));

    for (size_t i = 0; i < count; i++)
        titles[i] = titles_of(json_array_get(records, i));
    for (char *title; (title = widest_title(titles, count)); free(title)) {
        cc_group *group = start_group(groups, CC_FAIL, title);

        group->ids = json_array();
        for (size_t i = 0; i < count; i++) {
            json_t *record = json_array_get(records, i);

            if (!cc_json_lists(titles[i], title))
                continue;
            join_group(group, record, titles[i]);
            json_array_append(group->ids, json_object_get(record, "id"));
            json_array_clear(titles[i]);
        }
    }
    for (size_t i = 0; i < count; i++)
        json_decref(titles[i]);
    free(titles);
}

static int by_verdict_and_size(const void *first, const void *second)
{
    const cc_group *a = first, *b = second;

    if (a->verdict != b->verdict)
        return (int)a->verdict - (int)b->verdict;
    if (a->profile.cases != b->profile.cases)
        return a->profile.cases > b->profile.cases ? -1 : 1;
    return strcmp(a->title, b->title);
}

void cc_groups_add_copies(cc_groups *groups, const cc_groups *others)
{
    for (size_t i = 0; i < others->count; i++) {
        const cc_group *other = &others->at[i];
        cc_group *copy = start_group(groups, other->verdict, other->title);

        copy->example = json_incref(other->example);
        copy->profile = cc_profile_copy(&other->profile);
    }
    if (others->count)
        qsort(groups->at + groups->count - others->count, others->count, sizeof *groups->at,
              by_verdict_and_size);
}

void cc_groups_free(cc_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->at[i].title);
        json_decref(groups->at[i].example);
        json_decref(groups->at[i].ids);
        cc_profile_free(&groups->at[i].profile);
    }
    free(groups->at);
}
