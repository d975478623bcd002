#include "reports/record/results.h"

#include "reports/record/fields.h"
#include "reports/record/redact.h"
#include "support/files.h"
#include "support/json.h"
#include "support/json_lines.h"
#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const cc_label verdicts[] = {
    [CC_PASS] = {"pass", "every rank judged its part, and found it right", NULL},
    [CC_FAIL] = {"fail", "a check failed", NULL},
    [CC_KNOWN] = {"known", "it failed just as a listed defect of this library predicts", NULL},
    [CC_SKIP] = {"skip", "nothing was judged; the record says why", NULL},
};

const cc_table cc_verdicts = CC_TABLE("verdict", verdicts);

void cc_set_verdict(json_t *record, cc_verdict verdict)
{
    cc_json_set_text(record, CC_KEY_VERDICT, verdicts[verdict].name);
}

int cc_verdict_of(const json_t *record)
{
    const char *name = cc_json_get_text(record, CC_KEY_VERDICT);

    for (int verdict = 0; verdict < CC_VERDICT_COUNT; verdict++)
        if (strcmp(name, verdicts[verdict].name) == 0)
            return verdict;
    return -1;
}

bool cc_fell_back_in(const json_t *record, const json_t *part)
{
    return json_object_get(record, CC_KEY_ALGORITHM) && json_object_get(part, CC_KEY_ALGORITHM_SEEN) &&
           !cc_json_is(part, CC_KEY_ALGORITHM_SEEN, cc_json_get_text(record, CC_KEY_ALGORITHM));
}

bool cc_fell_back(const json_t *record)
{
    return cc_fell_back_in(record, record);
}

json_t *cc_entries_of(const json_t *run)
{
    json_t *entries = json_object_get(run, CC_KEY_JOBS);

    return json_array_size(entries) ? json_copy(entries) : json_pack("[O*]", run);
}

const json_t *cc_entry_of_case(const json_t *run, const json_t *record)
{
    const json_t *entries = json_object_get(run, CC_KEY_JOBS);

    for (size_t i = 0; i < json_array_size(entries); i++)
        if (cc_json_is(json_array_get(entries, i), CC_KEY_NAME, cc_json_get_text(record, CC_KEY_JOB)))
            return json_array_get(entries, i);
    return json_array_size(entries) || json_object_get(record, CC_KEY_JOB) ? NULL : run;
}

static cc_status cannot_write(const char *path, cc_error *err)
{
    return cc_fail(err, CC_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

/* On a full disk, earlier results are worth more than an empty file in their place. */
static cc_status check_room(const cc_results *results, cc_error *err)
{
    char *probe = cc_format("%s.XXXXXX", results->path);
    const int fd = mkostemp(probe, O_CLOEXEC);
    const cc_status status = fd >= 0 && cc_write_all(fd, "\n", 1) ? CC_OK : cannot_write(results->path, err);

    if (fd >= 0) {
        close(fd);
        unlink(probe);
    }
    free(probe);
    return status;
}

static cc_status keep_older_results(const cc_results *results, cc_error *err)
{
    struct stat status;

    /* A pipe or a device is written to, and so is a link that leads to no results yet. */
    if (stat(results->path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return CC_OK;
    if (check_room(results, err) != CC_OK)
        return CC_ERR_SYSTEM;

    char *older = cc_next_older_results(results->folder);
    const cc_status moved = rename(results->path, older) == 0 ? CC_OK : cannot_write(older, err);
    free(older);
    return moved;
}

static cc_status hold_folder(cc_results *results, const char *folder, cc_error *err)
{
    *results = (cc_results){cc_copy_string(folder), cc_format("%s/" CC_RESULTS_FILE, folder), -1, -1};

    cc_status status = cc_check_result_folder(folder, NULL, err);
    if (status == CC_OK)
        status = cc_make_folders(folder, err);
    if (status != CC_OK)
        return status;
    results->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (results->lock < 0)
        return cannot_write(results->path, err);
    if (flock(results->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return cc_fail(err, CC_ERR_SYSTEM, "another run is writing to %s; choose another --out", folder);
    return CC_OK;
}

/* They would speak for the results to come. */
static void remove_reports(const cc_results *results)
{
    for (size_t i = 0; i < CC_COUNT_OF(cc_report_files); i++)
        unlinkat(results->lock, cc_report_files[i], 0);
}

cc_status cc_results_create(cc_results *results, const char *folder, cc_error *err)
{
    cc_status status = hold_folder(results, folder, err);

    if (status == CC_OK)
        status = keep_older_results(results, err);
    if (status != CC_OK)
        return status;
    remove_reports(results);
    results->fd = open(results->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return results->fd < 0 ? cannot_write(results->path, err) : CC_OK;
}

static bool is_blank(const char *line, ssize_t length)
{
    return strspn(line, " \t\r\n") == (size_t)length;
}

/* Where the last whole record ends that is no summary; or 0 if a line is too long to tell. */
static off_t end_of_cases(FILE *file)
{
    size_t capacity = 0;
    char *line = NULL;
    ssize_t length;
    off_t end = 0;

    while ((length = cc_read_line(file, &line, &capacity, CC_LONGEST_JSON_LINE)) > 0 &&
           line[length - 1] == '\n') {
        json_t *record = strstr(line, "\"summary\"") ? json_loads(line, 0, NULL) : NULL;

        if (!is_blank(line, length) && !cc_json_is(record, CC_KEY_RECORD, "summary"))
            end = ftello(file);
        json_decref(record);
    }
    free(line);
    return length == CC_LINE_TOO_LONG ? 0 : end;
}

cc_status cc_results_reopen(cc_results *results, const char *folder, cc_error *err)
{
    cc_status status = hold_folder(results, folder, err);
    FILE *file = status == CC_OK ? fopen(results->path, "re") : NULL;
    const off_t end = file ? end_of_cases(file) : 0;

    if (status == CC_OK &&
        (!file || ferror(file) || (results->fd = open(results->path, O_WRONLY | O_APPEND | O_CLOEXEC)) < 0 ||
         (end && ftruncate(results->fd, end) != 0)))
        status = cannot_write(results->path, err);
    if (status == CC_OK)
        remove_reports(results);
    if (file)
        fclose(file);
    return status;
}

static int add_to_line(const char *bytes, size_t length, void *line)
{
    cc_text_append(line, bytes, length);
    return 0;
}

cc_status cc_results_append(const cc_results *results, json_t *record, cc_error *err)
{
    cc_text line = {0};

    cc_redact_record(record);
    json_dump_callback(record, add_to_line, &line, JSON_COMPACT | JSON_REAL_PRECISION(12));
    cc_text_append(&line, "\n", 1);

    /* One write, so that a killed run leaves whole lines. */
    const cc_status status =
        cc_write_all(results->fd, line.bytes, line.length) ? CC_OK : cannot_write(results->path, err);
    cc_text_free(&line);
    return status;
}

void cc_results_close(cc_results *results)
{
    struct stat about;

    if (results->fd >= 0 && lstat(results->path, &about) == 0 && S_ISREG(about.st_mode) && !about.st_size)
        unlink(results->path);
    if (results->fd >= 0)
        close(results->fd);
    if (results->lock >= 0)
        close(results->lock);
    free(results->folder);
    free(results->path);
    *results = (cc_results){.fd = -1, .lock = -1};
}

static cc_status check_record(const json_t *record, bool first, cc_error *err)
{
    const char *type = cc_json_get_text(record, CC_KEY_RECORD);
    const json_int_t format = cc_json_get_integer(record, CC_KEY_FORMAT);

    if (first && strcmp(type, "run") != 0)
        return cc_fail(err, CC_ERR_INPUT, "not a result file: it must start with a run record");
    if (first && format < 1)
        return cc_fail(err, CC_ERR_INPUT, "the run record needs a whole number for its 'format', such as 1");
    if (first && format > CC_RESULTS_FORMAT)
        return cc_fail(err, CC_ERR_INPUT, "format %lld is from a later collcheck; this one reads up to %d",
                       format, CC_RESULTS_FORMAT);
    if (!first && strcmp(type, "run") == 0)
        return cc_fail(err, CC_ERR_INPUT, "a second run starts here; a file holds one");
    if (!first && strcmp(type, "case") != 0 && strcmp(type, "summary") != 0)
        return cc_fail(err, CC_ERR_INPUT, "the line needs a 'record' field of \"case\" or \"summary\"");
    if (strcmp(type, "case") == 0 && (!*cc_json_get_text(record, CC_KEY_ID) || cc_verdict_of(record) < 0))
        return cc_fail(err, CC_ERR_INPUT,
                       "a case needs an 'id', and a 'verdict' of pass, fail, known or skip");
    return CC_OK;
}

typedef struct {
    cc_record_visitor *visit;
    void *context;
    size_t records;
} reader;

static cc_status take_record(void *context, json_t *record, cc_error *err)
{
    reader *r = context;
    const cc_status status = check_record(record, !r->records++, err);

    if (status == CC_OK) {
        cc_redact_record(record); /* stored results may hold secrets */
        r->visit(r->context, record);
    }
    return status;
}

char *cc_results_path(const char *place)
{
    return cc_is_folder(place) ? cc_format("%s/" CC_RESULTS_FILE, place) : cc_copy_string(place);
}

cc_status cc_results_read(const char *place, cc_record_visitor *visit, void *context, cc_error *err)
{
    char *path = cc_results_path(place);
    FILE *file = cc_open_text(path);
    reader r = {visit, context, 0};
    cc_status status = file ? cc_read_json_lines(file, path, take_record, &r, err)
                            : cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));

    if (status == CC_OK && !r.records)
        status = cc_fail(err, CC_ERR_INPUT, "%s: the file is empty", path);
    if (file)
        fclose(file);
    free(path);
    return status;
}

static struct tm utc_now(void)
{
    const time_t now = time(NULL);
    struct tm parts = {0};

    gmtime_r(&now, &parts);
    return parts;
}

char *cc_default_result_folder(void)
{
    static const char parent[] = "collcheck-results";
    const struct tm now = utc_now();
    char stamp[32] = "";

    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", &now);
    mkdir(parent, 0777);
    for (int number = 1;; number++) {
        char *folder =
            number == 1 ? cc_format("%s/%s", parent, stamp) : cc_format("%s/%s-%d", parent, stamp, number);

        if (mkdir(folder, 0777) == 0 || errno != EEXIST)
            return folder;
        free(folder);
    }
}

json_t *cc_new_run_record(const char *command, size_t planned)
{
    const struct tm now = utc_now();
    char started[32] = "";
    json_t *record = json_pack("{ss si ss}", CC_KEY_RECORD, "run", CC_KEY_FORMAT, CC_RESULTS_FORMAT,
                               CC_KEY_COLLCHECK, CC_VERSION);

    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", &now);
    cc_json_set_text(record, CC_KEY_COMMAND, command);
    cc_json_set_text(record, CC_KEY_STARTED, started);
    cc_json_set_integer(record, CC_KEY_PLANNED, (json_int_t)planned);
    return record;
}
