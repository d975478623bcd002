/* harness/standalone/program.h - a standalone program that shows a failure.
 *
 * It is legal, and so exits with 0 on a correct library. Local. */
#ifndef CC_HARNESS_STANDALONE_PROGRAM_H
#define CC_HARNESS_STANDALONE_PROGRAM_H

#include "harness/standalone/interface.h"

typedef struct {
    char *text;     /* from its includes on */
    char *function; /* of the library, in which it is to fail */
    unsigned alarm; /* after so many seconds it ends itself */
    bool has_threads, needs_libm;
    bool is_script; /* in Python, so that there is nothing to build */
} cc_program;

static inline const char *cc_program_suffix(const cc_program *program)
{
    return program->is_script ? ".py" : ".c";
}

/* NULL if there is none of that name, which may be NULL. */
const cc_program_interface *cc_program_interface_named(const char *name);

/* The job's kind of failure must be one of cc_program_can_show. `text` is NULL if no program of this
 * closeness could show it. The caller ends with cc_program_free. */
cc_program cc_write_program(const cc_failed_job *job, const cc_program_interface *interface,
                            unsigned closeness);
void cc_program_free(cc_program *program);

#endif
