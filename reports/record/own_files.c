#include "reports/record/own_files.h"

#include "support/memory.h"
#include "support/paths.h"
#include "support/text.h"

#include <fcntl.h>
#include <libgen.h>
#include <regex.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const cc_report_files[CC_REPORT_FILE_COUNT] = {"report.html", "junit.xml", "summary.md"};

#define CLOSING "(PASSED|FAILED|NO VERDICT|INCOMPLETE)"
#define HEAD_OF_SCHEDULE(in_place)                                                                          \
    "\" proto=\"Simple\" nchannels=\"[0-9]+\" nchunksperloop=\"[0-9]+\" ngpus=\"[0-9]+\" coll=\"[a-z_]+\" " \
    "inplace=\"" in_place "\" outofplace=\"1\" minBytes=\"0\" maxBytes=\"1099511627776\""

/* How each kind of file starts, or ends. */
static const struct {
    cc_own_file kind;
    bool at_end;
    const char *pattern;
} signatures[] = {
    {CC_OWN_RESULTS, false, "^[^\n]*\"record\": ?\"run\", ?\"format\""},
    {CC_OWN_REPORT, false, "^<!doctype html>\n<html lang=en>.*<title>collcheck " CLOSING},
    {CC_OWN_REPORT, false, "^<\\?xml[^>]*>\n<testsuites name=\"collcheck\""},
    {CC_OWN_REPORT, false, "^## collcheck " CLOSING ": [0-9]+ "},
    {CC_OWN_REPORT, false, "^::(notice|error) title=" CLOSING},
    {CC_OWN_REPORT, false, "^TN:collcheck\n"},
    {CC_OWN_REPORT, true, "\n" CLOSING ": [0-9]+ [a-z]+, [0-9]+ failed, [0-9]+ known, [^\n]*\n$"},
    {CC_OWN_PLAN, false, "^[{][[:space:]]*\"format\": ?\"collcheck-plan\""},
    {CC_OWN_SCHEDULE, true, "</algo>\n<!-- Written by collcheck\\. -->\n$"},
    /* Without the mark, what a generator or a plan gives: others' schedules have other names and placements.
     */
    {CC_OWN_SCHEDULE, false, "^<algo name=\"[^\"]*" HEAD_OF_SCHEDULE("1")},
    {CC_OWN_SCHEDULE, false, "^<algo name=\"(pairwise|alltoall)" HEAD_OF_SCHEDULE("0")},
};

static bool has_signature(const char *path, off_t size, cc_own_file kind)
{
    enum { SAMPLE_BYTES = 1024 };
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool found = false;

    for (size_t i = 0; fd >= 0 && !found && i < CC_COUNT_OF(signatures); i++) {
        const off_t from = signatures[i].at_end && size > SAMPLE_BYTES ? size - SAMPLE_BYTES : 0;
        char sample[SAMPLE_BYTES + 1] = "";
        regex_t pattern;

        if (signatures[i].kind != kind || pread(fd, sample, SAMPLE_BYTES, from) <= 0 ||
            regcomp(&pattern, signatures[i].pattern, REG_EXTENDED | REG_NOSUB) != 0)
            continue;
        found = regexec(&pattern, sample, 0, NULL, 0) == 0;
        regfree(&pattern);
    }
    if (fd >= 0)
        close(fd);
    return found;
}

cc_status cc_check_own_file(const char *path, cc_own_file kind, cc_error *err)
{
    static const char *const nouns[] = {[CC_OWN_RESULTS] = "result file",
                                        [CC_OWN_REPORT] = "report",
                                        [CC_OWN_PLAN] = "plan",
                                        [CC_OWN_SCHEDULE] = "schedule"};
    struct stat about;

    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || !about.st_size ||
        has_signature(path, about.st_size, kind))
        return CC_OK;
    return cc_fail(err, CC_ERR_INPUT,
                   "%s is no %s that collcheck wrote, and would be lost; move it, or name another output",
                   path, nouns[kind]);
}

static bool holds_results(const char *folder)
{
    static const char *const names[] = {CC_RESULTS_FILE, "results.1.jsonl"};
    bool holds = false;
    cc_error err;

    for (size_t i = 0; i < CC_COUNT_OF(names); i++) {
        char *path = cc_format("%s/%s", folder, names[i]);

        holds |= access(path, F_OK) == 0 && cc_check_own_file(path, CC_OWN_RESULTS, &err) == CC_OK;
        free(path);
    }
    return holds;
}

/* Is `path` a result folder or `known`, or anywhere below one? */
static bool is_in_result_folder(const char *path, const char *known)
{
    char *final = cc_final_path(path), *final_known = cc_final_path(known ? known : "/");
    bool is_inside = false;

    for (char *folder = final; !is_inside && strlen(folder) > 1; folder = dirname(folder))
        is_inside = strcmp(folder, final_known) == 0 || holds_results(folder);
    free(final);
    free(final_known);
    return is_inside;
}

cc_status cc_check_named_output(const char *path, cc_own_file kind, const char *folder, cc_error *err)
{
    if (!path)
        return CC_OK;

    /* A link can lead into such a folder, or out of it. */
    char *copy = cc_copy_string(path);
    const bool is_inside = is_in_result_folder(path, folder) || is_in_result_folder(dirname(copy), folder);
    free(copy);
    return is_inside ? cc_check_own_file(path, kind, err) : CC_OK;
}

char *cc_next_older_results(const char *folder)
{
    for (int number = 1;; number++) {
        char *path = cc_format("%s/results.%d.jsonl", folder, number);

        if (lstat(path, &(struct stat){0}) != 0)
            return path;
        free(path);
    }
}

cc_status cc_check_result_folder(const char *folder, json_t *outputs, cc_error *err)
{
    json_t *paths = json_array();
    char *path = cc_format("%s/" CC_RESULTS_FILE, folder);
    cc_status status = cc_check_own_file(path, CC_OWN_RESULTS, err);
    struct stat about;

    cc_add_path(paths, path);
    free(path);
    cc_add_path(paths, path = cc_next_older_results(folder));
    for (size_t i = 0; status == CC_OK && i < CC_REPORT_FILE_COUNT; i++) {
        free(path);
        path = cc_format("%s/%s", folder, cc_report_files[i]);
        cc_add_path(paths, path);
        status = lstat(path, &about) == 0 && !S_ISREG(about.st_mode)
                     ? cc_fail(err, CC_ERR_INPUT,
                               "%s is in the way of a report; move it, or name another output", path)
                     : cc_check_own_file(path, CC_OWN_REPORT, err);
    }
    if (status == CC_OK)
        status = cc_check_apart(NULL, paths, err);
    json_array_extend(outputs, paths);
    json_decref(paths);
    free(path);
    return status;
}
