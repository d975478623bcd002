#include "reports/record/digest_file.h"

#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/files.h"
#include "support/json.h"
#include "support/json_lines.h"
#include "support/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static uint64_t key_at(const json_t *line, const char *field)
{
    return json_object_get(line, field) ? cc_key_of(cc_json_get_text(line, field)) : 0;
}

static uint64_t number_at(const json_t *line, const char *field)
{
    return (uint64_t)cc_json_get_integer(line, field);
}

/* The first line that says the same of its place stands for all. */
static const json_t *label_for(cc_digest_file *file, json_t *line)
{
    const uint64_t place = cc_mix(cc_mix(key_at(line, CC_KEY_COMMUNICATOR), number_at(line, CC_KEY_JOB)),
                                  number_at(line, CC_KEY_INSTANCE));
    char key[20];

    snprintf(key, sizeof key, "%" PRIx64,
             cc_mix(cc_mix(place, key_at(line, CC_KEY_FUNCTION)), key_at(line, CC_KEY_SITE)));
    if (!json_object_get(file->labels, key))
        json_object_set(file->labels, key, line);
    return json_object_get(file->labels, key);
}

static bool add_line(cc_digest_file *file, json_t *line)
{
    if (!*cc_json_get_text(line, CC_KEY_INPUT) || !*cc_json_get_text(line, CC_KEY_OUTPUT) ||
        !number_at(line, CC_KEY_CALL))
        return false;
    file->lines = cc_reserve(file->lines, &file->capacity, file->count + 1, sizeof *file->lines);
    file->lines[file->count++] = (cc_digest_line){.call = number_at(line, CC_KEY_CALL),
                                                  .label = label_for(file, line),
                                                  .rank = (int)number_at(line, CC_KEY_RANK),
                                                  .size = (int)number_at(line, CC_KEY_SIZE),
                                                  .function = key_at(line, CC_KEY_FUNCTION),
                                                  .arguments = key_at(line, CC_KEY_ARGUMENTS),
                                                  .input = key_at(line, CC_KEY_INPUT),
                                                  .output = key_at(line, CC_KEY_OUTPUT),
                                                  .entered = cc_json_get_number(line, CC_KEY_ENTERED),
                                                  .completed = cc_json_get_number(line, CC_KEY_COMPLETED)};
    return true;
}

static cc_status take_line(void *file, json_t *line, cc_error *err)
{
    return add_line(file, line) ? CC_OK : cc_fail(err, CC_ERR_INPUT, "this is no line of digests");
}

cc_status cc_digest_file_read(cc_digest_file *file, const char *path, cc_error *err)
{
    FILE *stream = cc_open_text(path);

    if (!stream)
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    file->labels = json_object();

    const cc_status status = cc_read_json_lines(stream, path, take_line, file, err);
    fclose(stream);
    return status;
}

static int by_place(const void *first, const void *second)
{
    const cc_digest_line *a = first, *b = second;

    if (a->group != b->group)
        return a->group > b->group ? 1 : -1;
    if (a->call != b->call)
        return a->call > b->call ? 1 : -1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int by_start(const void *first, const void *second)
{
    const double a = ((const cc_digest_group *)first)->first->entered,
                 b = ((const cc_digest_group *)second)->first->entered;

    return (a > b) - (a < b);
}

static void add_to_group(cc_digest_group *group, const cc_digest_line *line)
{
    const uint64_t before =
        cc_mix(cc_mix(cc_mix(line->function, line->call), (uint64_t)line->rank), line->input);

    group->opening += line->call == group->first->call ? before : 0;
    group->whole += cc_mix(before, line->output);
    group->end = line + 1;
}

void cc_digest_file_group(cc_digest_file *file, bool by_instance)
{
    if (!file->count)
        return;
    for (cc_digest_line *line = file->lines; line < file->lines + file->count; line++)
        line->group = cc_mix(by_instance ? number_at(line->label, CC_KEY_INSTANCE)
                                         : key_at(line->label, CC_KEY_COMMUNICATOR),
                             number_at(line->label, CC_KEY_JOB));
    qsort(file->lines, file->count, sizeof *file->lines, by_place);
    for (const cc_digest_line *line = file->lines; line < file->lines + file->count; line++) {
        if (line == file->lines || line->group != line[-1].group) {
            file->groups =
                cc_reserve(file->groups, &file->group_capacity, file->group_count + 1, sizeof *file->groups);
            file->groups[file->group_count++] =
                (cc_digest_group){.first = line, .name = key_at(line->label, CC_KEY_COMMUNICATOR)};
        }
        add_to_group(&file->groups[file->group_count - 1], line);
    }
    qsort(file->groups, file->group_count, sizeof *file->groups, by_start);
}

void cc_digest_file_free(cc_digest_file *file)
{
    json_decref(file->labels);
    free(file->lines);
    free(file->groups);
}
