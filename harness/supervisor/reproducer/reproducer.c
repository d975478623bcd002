#include "harness/supervisor/reproducer/reproducer.h"

#include "harness/supervisor/reproducer/bug_report.h"
#include "harness/supervisor/reproducer/defect_entry.h"
#include "harness/supervisor/reproducer/heading.h"
#include "reports/record/fields.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/paths.h"
#include "support/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROGRAM, SCRIPT, BUG_REPORT, DEFECT_ENTRY, FILE_COUNT };

static const struct {
    const char *suffix, *key;
} files[FILE_COUNT] = {{".c", CC_KEY_REPRODUCER},
                       {".py", CC_KEY_REPRODUCER},
                       {".md", CC_KEY_BUG_REPORT},
                       {".yaml", CC_KEY_DEFECT_ENTRY}};

static bool exists(const char *folder, const char *name, const char *suffix)
{
    char *path = cc_format("%s/%s%s", folder, name, suffix);
    const bool is_there = lstat(path, &(struct stat){0}) == 0;

    free(path);
    return is_there;
}

/* The bare name counts too, since the build command writes the program there. */
static bool is_taken(const char *folder, const char *name)
{
    bool is_there = exists(folder, name, "");

    for (size_t i = 0; i < FILE_COUNT; i++)
        is_there |= exists(folder, name, files[i].suffix);
    return is_there;
}

/* It needs no quoting in a command. The caller frees it. */
static char *free_name(const char *folder, const char *wanted)
{
    char *stem = cc_format("%.100s", *wanted ? wanted : "finding");

    for (char *letter = stem; *letter; letter++)
        if (!strchr(letter > stem ? CC_ALPHANUMERIC "_-" : CC_ALPHANUMERIC, *letter))
            *letter = '_';

    char *name = cc_copy_string(stem);
    for (int number = 2; is_taken(folder, name); number++) {
        free(name);
        name = cc_format("%s-%d", stem, number);
    }
    free(stem);
    return name;
}

static void set_note(json_t *fields, const char *note)
{
    char *safe = cc_redacted(note, NULL);

    cc_json_set_text(fields, CC_KEY_REPRODUCER_NOTE, safe);
    free(safe);
}

static void note_failure(json_t *fields, const cc_error *err)
{
    char *note = cc_format("The finding's files are incomplete: %s.", err->message);

    set_note(fields, note);
    free(note);
}

/* It replaces nothing, even if another process has taken the name meanwhile. */
static cc_status write_new_file(const char *path, const cc_text *text, cc_error *err)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_written = fd >= 0 && cc_write_all(fd, text->bytes, text->length);

    if (fd >= 0 && close(fd) != 0)
        is_written = false;
    if (is_written)
        return CC_OK;
    cc_fail(err, CC_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0)
        unlink(path);
    return CC_ERR_SYSTEM;
}

/* Takes the texts. */
static void write_files(const char *folder, const char *name, cc_text texts[FILE_COUNT], json_t *fields)
{
    for (size_t i = 0; i < FILE_COUNT; i++) {
        char *path = cc_format("%s/%s%s", folder, name, files[i].suffix);
        cc_error err;

        if (texts[i].length && write_new_file(path, &texts[i], &err) != CC_OK)
            note_failure(fields, &err);
        else if (texts[i].length)
            cc_json_set_text(fields, files[i].key, path);
        cc_text_free(&texts[i]);
        free(path);
    }
}

static void write_up(const cc_finding_to_report *finding, const cc_scenario_case *cases, size_t count,
                     const char *folder, json_t *fields)
{
    const cc_scenario_case *last = &cases[count - 1];
    cc_program_launch launch = cc_program_launch_of(finding, &last->c);
    cc_found_program found = cc_find_program(finding, cases, count, &launch, folder);
    char *name = free_name(folder, finding->name);
    cc_account account = cc_account_of(finding, &last->c, &launch, &found, name);
    cc_text texts[FILE_COUNT] = {0};
    cc_text *program = &texts[found.program.is_script ? SCRIPT : PROGRAM];

    if (found.program.text) {
        cc_add_heading(&account, program);
        cc_text_add(program, "%s", found.program.text);
    }
    cc_add_bug_report(finding, &account, &found.trial, cc_text_string(program), name, &texts[BUG_REPORT]);
    cc_add_defect_entry(finding, last, &account, name, &texts[DEFECT_ENTRY]);
    if (found.trial.outcome != CC_TRIAL_NOT_MADE)
        json_object_set_new(fields, CC_KEY_REPRODUCED,
                            json_boolean(found.trial.outcome == CC_TRIAL_SHOWED_FAILURE));
    if (found.trial.note)
        set_note(fields, found.trial.note);
    write_files(folder, name, texts, fields);
    cc_account_free(&account);
    free(name);
    cc_found_program_free(&found);
    cc_program_launch_free(&launch);
}

/* Sets `*count` to how many have been read, also after an error. */
static cc_status read_cases(const json_t *ids, cc_scenario_case *cases, size_t *count, cc_error *err)
{
    cc_status status = json_array_size(ids) ? CC_OK : cc_fail(err, CC_ERR_INPUT, "it has no case");

    for (*count = 0; status == CC_OK && *count < json_array_size(ids); *count += status == CC_OK)
        status = cc_read_case(cc_id_without_entry(cc_json_text_at(ids, *count)), &cases[*count], err);
    return status;
}

json_t *cc_write_reproducer(const cc_finding_to_report *finding)
{
    cc_scenario_case *cases = cc_alloc(json_array_size(finding->cases), sizeof *cases);
    char *run_folder = cc_final_path(finding->folder), *folder = cc_format("%s/findings", run_folder);
    json_t *fields = json_object();
    size_t count;
    cc_error err;

    if (read_cases(finding->cases, cases, &count, &err) == CC_OK && cc_make_folders(folder, &err) == CC_OK)
        write_up(finding, cases, count, folder, fields);
    else
        note_failure(fields, &err);
    while (count)
        cc_scenario_case_free(&cases[--count]);
    free(cases);
    free(folder);
    free(run_folder);
    return fields;
}
