/* harness/supervisor/reproducer/commands.h - how a reproducer is built and run. Local.
 *
 * Commands are shell text, with variables for secrets. The caller frees what these functions return. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_COMMANDS_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_COMMANDS_H

#include "harness/standalone/program.h"
#include "harness/supervisor/job/launch.h"
#include "harness/supervisor/reproducer/finding.h"

/* How the failing case was launched. It borrows from the finding, and ends with cc_program_launch_free. */
typedef struct {
    cc_run_config config; /* its environment also forces the case's algorithm */
    cc_job_spec spec;
    cc_hosts hosts; /* with a slot for each rank; none if they are all on this host */
} cc_program_launch;

cc_program_launch cc_program_launch_of(const cc_finding_to_report *finding, const cc_case *c);
void cc_program_launch_free(cc_program_launch *launch);

/* An array of the compilers that may fit the library under test, the likeliest first. */
json_t *cc_compilers_for(const cc_run_config *config);

/* For NAME.c, and the program NAME, in the current folder. */
char *cc_build_command(const cc_run_config *config, const char *compiler, const cc_program *program,
                       const char *name);

/* For that program, or for the script NAME.py. */
char *cc_run_command(const cc_program_launch *launch, const json_t *run, const char *compiler,
                     const cc_program *program, const char *name);

#endif
