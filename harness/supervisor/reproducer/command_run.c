#include "harness/supervisor/reproducer/command_run.h"

#include "harness/runtime/event_loop.h"
#include "support/clock.h"
#include "support/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_KEPT_BYTES = 1 << 20 };

/* Only the launcher can end the ranks on other hosts. */
#define SECONDS_TO_STOP 0.5

static cc_status wait_for_end(cc_reaper *reaper, int interrupt_fd, double end, bool *has_ended, cc_error *err)
{
    cc_event_loop loop;
    const cc_status status = cc_event_loop_open(&loop, err);

    loop.interrupt_fd = interrupt_fd;
    loop.command_fd = reaper->fd;
    if (status == CC_OK)
        *has_ended =
            cc_event_loop_wait(&loop, CC_ON_INTERRUPT | CC_ON_COMMAND_END,
                               cc_deadline_in(end - SECONDS_TO_STOP - cc_now())) == CC_ON_COMMAND_END;
    if (status == CC_OK && !*has_ended) {
        cc_reaper_signal(reaper, SIGTERM);
        cc_event_loop_wait(&loop, CC_ON_COMMAND_END, cc_deadline_in(SECONDS_TO_STOP));
    }
    cc_event_loop_close(&loop);
    return status;
}

static void read_log(int fd, cc_text *output)
{
    cc_text plain = {0};
    char bytes[4096];

    for (ssize_t length; plain.length < MOST_KEPT_BYTES &&
                         (length = pread(fd, bytes, sizeof bytes, (off_t)plain.length)) > 0;)
        cc_text_append(&plain, bytes, (size_t)length);
    /* Launchers print zero bytes too. */
    for (size_t i = 0; i < plain.length; i++)
        if (!plain.bytes[i])
            plain.bytes[i] = ' ';

    char *safe = cc_redacted(cc_text_string(&plain), NULL);
    cc_text_add(output, "%s", safe);
    free(safe);
    cc_text_free(&plain);
}

cc_command_run cc_run_to_end(cc_reaper *reaper, const json_t *words, const json_t *environment,
                             int interrupt_fd, double end)
{
    char *log = cc_format("%s/output", reaper->folder);
    const int fd = open(log, O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    const double start = cc_now();
    cc_command_run run = {0};
    cc_error err;
    cc_status status = fd < 0 ? cc_fail(&err, CC_ERR_SYSTEM, "cannot write %s: %s", log, strerror(errno))
                              : cc_reaper_start(reaper, words, environment, fd, &err);

    if (status == CC_OK)
        status = wait_for_end(reaper, interrupt_fd, end, &run.has_ended, &err);
    run.seconds = cc_now() - start;
    if (run.has_ended) {
        const int ending = cc_reaper_status(reaper);

        run.status = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
    }
    run.has_started = status == CC_OK;
    if (run.has_started)
        read_log(fd, &run.output);
    else
        cc_text_add(&run.output, "%s", err.message);
    if (fd >= 0)
        close(fd);
    free(log);
    return run;
}
