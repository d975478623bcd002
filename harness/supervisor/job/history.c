#include "harness/supervisor/job/history.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes the file the first time. NULL if it cannot be opened. */
static FILE *open_history(cc_job *job)
{
    if (!job->history_path) {
        char *path = cc_format("%s.XXXXXX.cases", job->log);
        const int fd = mkostemps(path, strlen(".cases"), O_CLOEXEC);

        if (fd >= 0) {
            job->history_path = fchmod(fd, 0644) == 0 ? realpath(path, NULL) : NULL;
            close(fd);
        }
        free(path);
        cc_spool_reader_free(&job->unsaved);
        job->unsaved = (cc_spool_reader){.spool = &job->history};
    }
    return job->history_path ? fopen(job->history_path, "ae") : NULL;
}

const char *cc_job_save_history(cc_job *job)
{
    FILE *file = job->log ? open_history(job) : NULL;

    if (!file)
        return NULL;
    for (const char *id; (id = cc_spool_next(&job->unsaved));)
        fprintf(file, "%s\n", id);

    const bool failed = ferror(file);
    /* A file with a gap would replay another job, so the next attempt starts a new one. */
    if (fclose(file) != 0 || failed) {
        free(job->history_path);
        job->history_path = NULL;
    }
    return job->history_path;
}
