#include "reports/compare/archive.h"

#include "reports/compare/settings.h"
#include "reports/record/fields.h"
#include "reports/record/reach.h"
#include "reports/summary/subjects.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

/* Past this many letters, no more missing shards are named. */
enum { LONGEST_COMPLAINT = 500 };

typedef struct {
    cc_archive *archive;
    json_t *run, *summary; /* of the file in hand */
    const char *place;
    json_int_t cases;
    json_t *shards;  /* "2/4", and so on */
    json_t *entered; /* see subjects.h */
    char *repeated;  /* a case that is there twice; or NULL */
    bool lacks_summary;
    bool is_gathered; /* from a folder of result folders */
} reader;

/* The file `name` in the folder of the results. The caller frees it. */
static char *beside(const char *place, const char *name)
{
    char *results = cc_results_path(place),
         *path = cc_format("%.*s%s", (int)(basename(results) - results), results, basename(name));

    free(results);
    return path;
}

static void add_case(reader *r, json_t *record)
{
    cc_archive *a = r->archive;
    const char *id = cc_json_get_text(record, CC_KEY_ID),
               *digests = cc_json_get_text(record, CC_KEY_DIGESTS_FILE);
    const json_t *earlier = json_object_get(a->cases, id);

    /* Each shard has the failed proof of its schedule. */
    if (earlier && cc_json_is(record, CC_KEY_SCENARIO, "prove") && json_object_get(r->run, CC_KEY_SHARD))
        return;
    r->cases++;
    cc_count_entered(r->entered, record);
    if (*digests && !a->digests)
        a->digests = beside(r->place, digests);
    if (earlier && !r->repeated)
        r->repeated = cc_copy_string(id);
    if (cc_json_is(record, CC_KEY_SCENARIO, "watch") && !a->watched)
        a->watched = json_incref(record);
    json_object_set(a->cases, id, json_null());
    if (a->visit)
        a->visit(a->context, record);
}

static void add_record(void *context, json_t *record)
{
    reader *r = context;

    if (cc_json_is(record, CC_KEY_RECORD, "case"))
        add_case(r, record);
    else if (cc_json_is(record, CC_KEY_RECORD, "run"))
        r->run = json_incref(record);
    else if (!r->summary)
        r->summary = json_incref(record);
    if (!r->archive->run)
        r->archive->run = json_incref(r->run);
}

static void add_up(json_t *total, const json_t *part, const char *key)
{
    const json_t *value = json_object_get(part, key);

    if (json_is_integer(value))
        cc_json_set_integer(total, key, cc_json_get_integer(total, key) + json_integer_value(value));
    else if (json_is_array(value))
        json_array_extend(json_object_get(total, key), (json_t *)value);
    else if (value)
        cc_json_set_seconds(total, key, cc_json_get_number(total, key) + json_number_value(value));
}

static long shard_count(const json_t *run)
{
    const char *slash = strchr(cc_json_get_text(run, CC_KEY_SHARD), '/');

    return slash ? strtol(slash + 1, NULL, 10) : 0;
}

static bool says_where_to_run(const char *option)
{
    return strcmp(option, "hosts") == 0 || strcmp(option, "hostfile") == 0 ||
           strcmp(option, "ranks-per-host") == 0;
}

/* The options, less the hosts and paths, which differ from machine to machine. The caller frees it. */
static char *choices_of(const json_t *run)
{
    json_t *entries = cc_entries_of(run), *values;
    cc_text text = {0};
    const char *option;

    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_object_foreach (json_object_get(json_array_get(entries, i), CC_KEY_OPTIONS), option, values) {
            cc_text_add(&text, "\n%zu %s", i, option);
            for (size_t k = 0; !says_where_to_run(option) && k < json_array_size(values); k++)
                if (!strchr(cc_json_text_at(values, k), '/'))
                    cc_text_add(&text, " %s", cc_json_text_at(values, k));
        }
    }
    json_decref(entries);
    return text.bytes ? text.bytes : cc_copy_string("");
}

/* Only shards must agree; folders that the user lists may hold different things. */
static cc_status check_shard_fits(const json_t *first, const json_t *run, const char *place, cc_error *err)
{
    const unsigned own_to_a_shard = CC_SETTING_SHARD | CC_SETTING_HOSTS | CC_SETTING_LAUNCHER |
                                    CC_SETTING_PATHS | CC_SETTING_VISIBLE_DEVICES | CC_SETTING_VARIABLES;

    if (!json_object_get(first, CC_KEY_SHARD) || !json_object_get(run, CC_KEY_SHARD))
        return CC_OK;

    json_t *differences = cc_compare_settings_except(first, run, own_to_a_shard);
    char *ours = choices_of(first), *theirs = choices_of(run);
    const char *flaw = strcmp(ours, theirs) != 0 ? "options"
                       : shard_count(first) != shard_count(run)
                           ? "number of shards"
                           : cc_json_get_text(json_array_get(differences, 0), CC_KEY_WHAT);
    const cc_status status =
        *flaw ? cc_fail(err, CC_ERR_INPUT, "%s is a shard of another run: it differs in the %s", place, flaw)
              : CC_OK;
    json_decref(differences);
    free(ours);
    free(theirs);
    return status;
}

static cc_status merge(reader *r, const char *place, cc_error *err)
{
    cc_archive *a = r->archive;

    if (!r->summary || r->cases < cc_json_get_integer(r->run, CC_KEY_PLANNED))
        cc_text_add_item(&a->incomplete, "; ", "%s has %lld of %lld cases%s", place, r->cases,
                         cc_json_get_integer(r->run, CC_KEY_PLANNED), r->summary ? "" : ", and no summary");
    if (json_array_size(json_object_get(r->summary, CC_KEY_DOUBTS)))
        cc_text_add_item(&a->incomplete, "; ", "%s has no verdict", place);
    if (r->repeated && a->run != r->run)
        return cc_fail(err, CC_ERR_INPUT, "%s cannot be merged with the others: they share the case %s",
                       place, r->repeated);
    r->lacks_summary |= !r->summary;
    if (json_object_get(r->run, CC_KEY_SHARD))
        json_array_append(r->shards, json_object_get(r->run, CC_KEY_SHARD));
    if (a->run == r->run) {
        a->summary = json_incref(r->summary);
        return CC_OK;
    }
    if (cc_json_differ(a->run, r->run, CC_KEY_SEED) || cc_data_differ(a->run, r->run))
        return cc_fail(err, CC_ERR_INPUT, "%s cannot be merged with the others: its %s differs", place,
                       cc_json_differ(a->run, r->run, CC_KEY_SEED) ? "seed" : "data");
    if (check_shard_fits(a->run, r->run, place, err) != CC_OK)
        return CC_ERR_INPUT;
    add_up(a->run, r->run, CC_KEY_PLANNED);
    add_up(a->summary, r->summary, CC_KEY_SECONDS);
    add_up(a->summary, r->summary, CC_KEY_NOTES);
    if (json_object_get(r->summary, CC_KEY_REACH))
        json_object_set_new(a->summary, CC_KEY_REACH,
                            cc_reach_of_both(json_object_get(a->summary, CC_KEY_REACH),
                                             json_object_get(r->summary, CC_KEY_REACH)));
    return CC_OK;
}

static cc_status read_one(reader *r, const char *place, cc_error *err)
{
    r->cases = 0;
    r->place = place;
    json_array_append_new(r->archive->places, json_string_nocheck(place));

    cc_status status = cc_results_read(place, add_record, r, err);
    if (status == CC_OK)
        status = merge(r, place, err);
    free(r->repeated);
    r->repeated = NULL;
    json_decref(r->run);
    json_decref(r->summary);
    r->run = r->summary = NULL;
    return status;
}

static cc_status read_gathered(reader *r, const char *place, const glob_t *found, cc_error *err)
{
    const size_t shards_before = json_array_size(r->shards);
    cc_status status = CC_OK;

    r->is_gathered = true;
    for (size_t i = 0; status == CC_OK && i < found->gl_pathc; i++) {
        status = read_one(r, found->gl_pathv[i], err);
        /* A folder of earlier runs is no run, and the newest must not hide behind the others. */
        if (status == CC_OK && found->gl_pathc > 1 && json_array_size(r->shards) - shards_before <= i)
            return cc_fail(err, CC_ERR_INPUT,
                           "%s holds %zu runs that are not shards; name one, or several with commas", place,
                           found->gl_pathc);
    }
    return status;
}

static cc_status read_place(reader *r, const char *place, cc_error *err)
{
    if (!*place)
        return cc_fail(err, CC_ERR_INPUT, "the name of a result folder is empty");

    char *own = cc_results_path(place), *pattern = cc_pattern_under(place, "*/" CC_RESULTS_FILE);
    glob_t found = {0};
    const bool holds_runs = access(own, F_OK) != 0 && glob(pattern, 0, NULL, &found) == 0;
    const cc_status status = holds_runs ? read_gathered(r, place, &found, err) : read_one(r, place, err);

    globfree(&found);
    free(pattern);
    free(own);
    return status;
}

static void check_shards(const reader *r)
{
    const long count = shard_count(r->archive->run);

    /* One shard that is named by itself can be compared with its like. */
    if (json_array_size(r->shards) < (r->is_gathered ? 1 : 2))
        return;
    json_object_del(r->archive->run, CC_KEY_SHARD);
    for (long shard = 1; shard <= count && r->archive->incomplete.length < LONGEST_COMPLAINT; shard++) {
        char *name = cc_format("%ld/%ld", shard, count);

        if (!cc_json_lists(r->shards, name))
            cc_text_add_item(&r->archive->incomplete, "; ", "shard %s is missing", name);
        free(name);
    }

    /* A shard may leave a subject to the others. */
    json_t *idle = r->archive->incomplete.length ? NULL : cc_idle_subjects(r->archive->run, r->entered, NULL);
    for (size_t i = 0; i < json_array_size(idle); i++)
        cc_text_add_item(&r->archive->incomplete, " ", "%s", cc_json_text_at(idle, i));
    json_decref(idle);
}

cc_status cc_archive_read(cc_archive *archive, const char *place, cc_error *err)
{
    reader r = {.archive = archive, .shards = json_array(), .entered = json_object()};
    char *list = cc_copy_string(place), *rest = list;
    const char *separators = access(place, F_OK) == 0 ? "" : ",";
    cc_status status = CC_OK;

    archive->cases = json_object();
    archive->places = json_array();
    for (const char *next; status == CC_OK && (next = strsep(&rest, separators));)
        status = read_place(&r, next, err);
    if (status == CC_OK)
        check_shards(&r);
    if (r.lacks_summary) {
        json_decref(archive->summary);
        archive->summary = NULL;
    }
    json_decref(r.shards);
    json_decref(r.entered);
    free(list);
    return status;
}

void cc_archive_free(cc_archive *archive)
{
    json_decref(archive->run);
    json_decref(archive->summary);
    json_decref(archive->cases);
    json_decref(archive->watched);
    json_decref(archive->places);
    cc_text_free(&archive->incomplete);
    free(archive->digests);
}
