#include "reports/archive.h"

#include "support/json.h"
#include "support/memory.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    cc_archive *archive;
    json_t *run, *summary; /* of the file in hand */
    const char *place;
    json_int_t cases;
    json_t *shards; /* "2/4", and so on */
    char *repeated; /* a case that is there twice; or NULL */
    bool lacks_summary;
} reader;

static char *beside(const char *place, const char *name)
{
    struct stat about;

    return stat(place, &about) == 0 && S_ISDIR(about.st_mode)
               ? cc_format("%s/%s", place, basename(name))
               : cc_format("%.*s%s", (int)(basename(place) - place), place, basename(name));
}

static void add_record(void *context, json_t *record)
{
    reader *r = context;
    const char *id = cc_json_get_text(record, "id");

    if (cc_json_is(record, "record", "run"))
        r->run = json_incref(record);
    if (cc_json_is(record, "record", "summary") && !r->summary)
        r->summary = json_incref(record);
    if (!cc_json_is(record, "record", "case"))
        return;
    r->cases++;
    if (*cc_json_get_text(record, "digests_file") && !r->archive->digests)
        r->archive->digests = beside(r->place, cc_json_get_text(record, "digests_file"));
    if (json_object_get(r->archive->cases, id) && !r->repeated)
        r->repeated = cc_copy_string(id);
    json_object_set(r->archive->cases, id, r->archive->visit ? json_null() : record);
    if (r->archive->visit)
        r->archive->visit(r->archive->context, record);
}

static void add_up(json_t *total, const json_t *part, const char *key)
{
    const json_t *value = json_object_get(part, key);

    if (json_is_integer(value))
        cc_json_set_integer(total, key, cc_json_get_integer(total, key) + json_integer_value(value));
    else if (json_is_array(value))
        json_array_extend(json_object_get(total, key), (json_t *)value);
    else if (value)
        cc_json_set_seconds(total, key,
                            json_number_value(json_object_get(total, key)) + json_number_value(value));
}

/* Only shards must agree; folders that the user lists may hold different things. */
static bool is_same_build(const json_t *a, const json_t *b)
{
    const json_t *one = json_object_get(a, "library"), *other = json_object_get(b, "library");

    return !json_object_get(a, "shard") || !json_object_get(b, "shard") ||
           (cc_json_is(one, "build_id", cc_json_get_text(other, "build_id")) &&
            cc_json_is(json_object_get(one, "layer"), "digest",
                       cc_json_get_text(json_object_get(other, "layer"), "digest")));
}

static cc_status merge(reader *r, const char *place, cc_error *err)
{
    static const char *const shared[] = {"seed", "data"};
    cc_archive *a = r->archive;

    if (!r->summary || r->cases < cc_json_get_integer(r->run, "planned"))
        cc_text_add_item(&a->incomplete, "; ", "%s has %lld of %lld cases%s", place, r->cases,
                         cc_json_get_integer(r->run, "planned"), r->summary ? "" : ", and no summary");
    if (json_array_size(json_object_get(r->summary, "doubts")))
        cc_text_add_item(&a->incomplete, "; ", "%s has no verdict", place);
    if (r->repeated && a->run)
        return cc_fail(err, CC_ERR_INPUT, "%s cannot be merged with the others: they share the case %s",
                       place, r->repeated);
    r->lacks_summary |= !r->summary;
    if (json_object_get(r->run, "shard"))
        json_array_append(r->shards, json_object_get(r->run, "shard"));
    if (!a->run) {
        a->run = json_incref(r->run);
        a->summary = json_incref(r->summary);
        return CC_OK;
    }
    for (size_t i = 0; i < CC_COUNT_OF(shared); i++)
        if (json_object_get(a->run, shared[i]) && json_object_get(r->run, shared[i]) &&
            !json_equal(json_object_get(a->run, shared[i]), json_object_get(r->run, shared[i])))
            return cc_fail(err, CC_ERR_INPUT, "%s cannot be merged with the others: its %s differs", place,
                           shared[i]);
    if (!is_same_build(a->run, r->run))
        return cc_fail(err, CC_ERR_INPUT,
                       "%s cannot be merged with the others: it tested another library or schedule", place);
    add_up(a->run, r->run, "planned");
    add_up(a->summary, r->summary, "seconds");
    add_up(a->summary, r->summary, "notes");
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

static cc_status read_place(reader *r, const char *place, cc_error *err)
{
    char *own = cc_format("%s/results.jsonl", place);
    cc_text pattern = {0};
    glob_t found = {0};
    cc_status status = CC_OK;

    for (const char *letter = place; *letter; letter++)
        cc_text_add(&pattern, "%s%c", strchr("*?[\\", *letter) ? "\\" : "", *letter);
    cc_text_add(&pattern, "/*/results.jsonl");
    if (access(own, F_OK) == 0 || !*place || glob(pattern.bytes, 0, NULL, &found) != 0)
        status = read_one(r, place, err);
    for (size_t i = 0; status == CC_OK && i < found.gl_pathc; i++)
        status = read_one(r, found.gl_pathv[i], err);
    /* A folder of earlier runs is no run, and the newest must not hide behind the others. */
    if (status == CC_OK && found.gl_pathc > 1 && json_array_size(r->shards) < found.gl_pathc)
        status = cc_fail(err, CC_ERR_INPUT,
                         "%s holds %zu runs that are not shards; name one, or several with commas", place,
                         found.gl_pathc);
    globfree(&found);
    cc_text_free(&pattern);
    free(own);
    return status;
}

static void check_shards(const reader *r)
{
    const char *first = json_string_value(json_array_get(r->shards, 0)),
               *slash = first ? strchr(first, '/') : NULL;
    const long count = slash ? strtol(slash + 1, NULL, 10) : 0;

    /* One shard alone can be compared with its like. */
    if (json_array_size(r->shards) < 2)
        return;
    json_object_del(r->archive->run, "shard");
    for (long shard = 1; shard <= count && r->archive->incomplete.length < 500; shard++) {
        char *name = cc_format("%ld/%ld", shard, count);

        if (!cc_json_lists(r->shards, name))
            cc_text_add_item(&r->archive->incomplete, "; ", "shard %s is missing", name);
        free(name);
    }
}

cc_status cc_archive_read(cc_archive *archive, const char *place, cc_error *err)
{
    reader r = {.archive = archive, .shards = json_array()};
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
    free(list);
    return status;
}

void cc_archive_free(cc_archive *archive)
{
    json_decref(archive->run);
    json_decref(archive->summary);
    json_decref(archive->cases);
    json_decref(archive->places);
    cc_text_free(&archive->incomplete);
    free(archive->digests);
}
