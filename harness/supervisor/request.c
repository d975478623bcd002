#include "harness/supervisor/request.h"

#include <stdlib.h>

#ifndef CC_MPI_LAUNCHER
#define CC_MPI_LAUNCHER NULL
#endif

static const cc_backend_choice backends[] = {
    {{"mpi", "the MPI library that collcheck was built with", NULL}, "collcheck-worker-mpi", CC_MPI_LAUNCHER},
};

const cc_table cc_backend_choices = CC_TABLE("backend", backends);

void cc_request_init(cc_run_request *request)
{
    /* Two calls, so that stale data and a restart show. */
    *request = (cc_run_request){.settings = {.seed = 1, .mode = CC_TOLERANCE, .repeat = 2},
                                .backend = &backends[0],
                                .case_ids = json_array(),
                                .preloads = json_array(),
                                .environment = json_array(),
                                .defect_files = json_array()};
}

void cc_request_free(cc_run_request *request)
{
    free(request->selection.processes.at);
    free(request->selection.counts.at);
    free(request->selection.batch_sizes.at);
    json_decref(request->selection.algorithms);
    json_decref(request->case_ids);
    json_decref(request->preloads);
    json_decref(request->environment);
    json_decref(request->defect_files);
    free(request->launcher);
    free(request->out);
    cc_text_free(&request->command);
    cc_text_free(&request->program);
    cc_text_free(&request->rerun_options);
}

char *cc_rerun_command(const cc_run_request *request, const char *id)
{
    cc_text command = {0};

    cc_text_add(&command, "%s run --case", cc_text_string(&request->program));
    cc_text_add_shell_word(&command, id);
    if (request->rerun_options.length)
        cc_text_add(&command, " %s", cc_text_string(&request->rerun_options));
    return command.bytes;
}
