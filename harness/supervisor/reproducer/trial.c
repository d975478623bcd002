#include "harness/supervisor/reproducer/trial.h"

#include "harness/supervisor/reproducer/command_run.h"
#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#define PROGRAM "reproducer"

/* From the launch to the alarm's start, at the least. */
#define SECONDS_TO_START 1.0

enum { LONGEST_QUOTE = 200, COMMAND_NOT_FOUND = 127 };

/* The first line that has `words`, from its start; or else the first that has letters. The caller frees it.
 */
static char *quote(const cc_text *output, const char *words)
{
    const char *text = cc_text_string(output), *line = strstr(text, words);

    line = line ? line : strpbrk(text, CC_ALPHANUMERIC);
    while (line && line > text && line[-1] != '\n')
        line--;
    return line ? cc_format("%.*s", (int)cc_min_size(strcspn(line, "\r\n"), LONGEST_QUOTE), line)
                : cc_copy_string("nothing");
}

static cc_program_trial not_made(const cc_command_run *run, const char *doing)
{
    char *line = quote(&run->output, "error");
    char *note = run->has_ended || !run->has_started
                     ? cc_format("The program could not be %s: %s", doing, line)
                     : cc_format("The program was not %s to its end, since the time for it was over.", doing);

    free(line);
    return (cc_program_trial){.note = note};
}

static cc_command_run failed_start(const cc_error *err)
{
    cc_command_run run = {0};

    cc_text_add(&run.output, "%s", err->message);
    return run;
}

static cc_command_run compile(const cc_finding_to_report *finding, const char *compiler,
                              const cc_program *program, const char *folder)
{
    char *command = cc_build_command(finding->config, compiler, program, PROGRAM),
         *script = cc_format("cd \"$0\" && %s", command);
    json_t *words =
               json_pack("[ssoo]", "/bin/sh", "-c", json_string_nocheck(script), json_string_nocheck(folder)),
           *environment = json_array();
    cc_reaper reaper = {.fd = -1};
    cc_error err;
    const cc_command_run run =
        cc_reaper_prepare(&reaper, &err) == CC_OK
            ? cc_run_to_end(&reaper, words, environment, finding->interrupt_fd, finding->end)
            : failed_start(&err);

    cc_reaper_end(&reaper);
    json_decref(words);
    json_decref(environment);
    free(script);
    free(command);
    return run;
}

/* Of the compilers that fail, one that exists has more to say than one that does not. */
static bool build(const cc_finding_to_report *finding, const cc_program *program, const char *folder,
                  json_t *compilers, cc_program_trial *trial)
{
    for (size_t i = 0; i < json_array_size(compilers); i++) {
        cc_command_run run = compile(finding, cc_json_text_at(compilers, i), program, folder);
        const bool is_built = run.has_ended && !run.status;

        if (is_built || !trial->note || run.status != COMMAND_NOT_FOUND) {
            cc_program_trial_free(trial);
            *trial = is_built ? (cc_program_trial){0} : not_made(&run, "built");
        }
        cc_text_free(&run.output);
        while (is_built && i--)
            json_array_remove(compilers, 0);
        if (is_built || !run.has_ended)
            return is_built;
    }
    return false;
}

/* A launcher passes a signal on as its number, or as 128 more. */
static bool ended_by_alarm(const cc_command_run *run, const cc_program *program)
{
    return run->status % 128 == SIGALRM || strstr(cc_text_string(&run->output), strsignal(SIGALRM)) ||
           run->seconds > program->alarm + (run->has_ended ? 0 : SECONDS_TO_START);
}

/* The caller frees it. */
static char *complaint_in(const char *output)
{
    const char *mark = strstr(output, CC_FAILURE_MARK), *rank = mark ? mark + strlen(CC_FAILURE_MARK) : NULL;
    const char *rest = rank ? rank + strspn(rank, "0123456789") : NULL;

    if (!rest || *rest != ':')
        return NULL;
    return cc_format("on rank %.*s,%.*s", (int)(rest - rank), rank, (int)strcspn(rest + 1, "\r\n"), rest + 1);
}

/* The record quotes the start of the library's words. A program that prints only a code has none to compare.
 */
static bool is_same_error(const char *complaint, const json_t *failure)
{
    const char *mark = strstr(complaint, CC_ERROR_MARK), *words = mark ? mark + strlen(CC_ERROR_MARK) : "";
    char *start = cc_format("%.*s", (int)strcspn(words, ",0123456789"), words);
    const bool is_same = strstr(cc_json_get_text(failure, CC_KEY_MESSAGE), start) != NULL;

    free(start);
    return is_same;
}

static bool shows_failure(const json_t *failure, const cc_program *program, const cc_command_run *run,
                          const char *complaint)
{
    const int kind = cc_kind_of(failure);

    /* A launcher can take seconds to end after a failure, so one that had to be stopped has told enough. */
    if (run->has_ended ? !run->status : kind == CC_KIND_CRASH)
        return false;
    if (kind == CC_KIND_HANG || kind == CC_KIND_CRASH)
        return strstr(cc_text_string(&run->output), CC_PROGRESS_MARK) &&
               ended_by_alarm(run, program) == (kind == CC_KIND_HANG);
    return complaint && (kind != CC_KIND_ERROR || is_same_error(complaint, failure));
}

static cc_program_trial judge(const json_t *failure, const cc_program *program, const cc_command_run *run)
{
    char *complaint = complaint_in(cc_text_string(&run->output));

    if (shows_failure(failure, program, run, complaint))
        return (cc_program_trial){CC_TRIAL_SHOWED_FAILURE, complaint, NULL};
    if (!run->has_ended) {
        free(complaint);
        return not_made(run, "run");
    }

    char *line = quote(&run->output, complaint ? CC_FAILURE_MARK : " signal ");
    char *note = run->status ? cc_format("The program failed in another way, with status %d, and printed: %s",
                                         run->status, line)
                             : cc_copy_string("The program exited with 0, and so did not show the failure.");
    free(line);
    free(complaint);
    return (cc_program_trial){CC_TRIAL_SHOWED_OTHERWISE, NULL, note};
}

static cc_program_trial launch_program(const cc_finding_to_report *finding, const cc_program_launch *how,
                                       const cc_program *program, const char *folder)
{
    char *path = cc_format("%s/" PROGRAM "%s", folder, program->is_script ? ".py" : "");
    cc_reaper reaper = {.fd = -1};
    cc_launch launch = {0};
    cc_error err;
    cc_status status = cc_reaper_prepare(&reaper, &err);

    if (status == CC_OK)
        status = cc_launch_prepare_program(&launch, &how->config, how->spec, reaper.folder, path, &err);

    cc_command_run run = status == CC_OK ? cc_run_to_end(&reaper, launch.words, launch.environment,
                                                         finding->interrupt_fd, finding->end)
                                         : failed_start(&err);
    const cc_program_trial trial = judge(finding->failure, program, &run);
    cc_reaper_end(&reaper);
    cc_launch_free(&launch);
    cc_text_free(&run.output);
    free(path);
    return trial;
}

static void write_text(const void *text, FILE *out)
{
    fputs(text, out);
}

static cc_program_trial try_in(const cc_finding_to_report *finding, const cc_program_launch *launch,
                               const cc_program *program, const char *folder, json_t *compilers)
{
    char *source = cc_format("%s/" PROGRAM "%s", folder, cc_program_suffix(program));
    cc_program_trial trial = {0};
    cc_error err;

    if (cc_replace_file(source, write_text, program->text, &err) != CC_OK)
        trial.note = cc_format("The program could not be built: %s.", err.message);
    else if (program->is_script || build(finding, program, folder, compilers, &trial))
        trial = launch_program(finding, launch, program, folder);
    free(source);
    return trial;
}

cc_program_trial cc_try_program(const cc_finding_to_report *finding, const cc_program_launch *launch,
                                const cc_program *program, const char *folder, json_t *compilers)
{
    char *own = cc_format("%s/.build-XXXXXX", folder);
    cc_program_trial trial = {0};

    if (mkdtemp(own)) {
        trial = try_in(finding, launch, program, own, compilers);
        cc_remove_tree(own);
    } else {
        trial.note = cc_format("The program could not be built in %s: %s.", folder, strerror(errno));
    }
    free(own);
    return trial;
}

void cc_program_trial_free(cc_program_trial *trial)
{
    free(trial->complaint);
    free(trial->note);
    *trial = (cc_program_trial){0};
}
