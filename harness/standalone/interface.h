/* harness/standalone/interface.h - what differs between the programming interfaces that a reproducer can be
 * written for. Local. */
#ifndef CC_HARNESS_STANDALONE_INTERFACE_H
#define CC_HARNESS_STANDALONE_INTERFACE_H

#include "harness/standalone/buffers.h"
#include "harness/standalone/parts.h"

/* A program prints this, and then a rank and what it saw there. */
#define CC_FAILURE_MARK "WRONG on rank "
/* What stands between the observed value and the expected one. */
#define CC_EXPECTATION_MARK ", but should be "
/* Before the library's words for an error. */
#define CC_ERROR_MARK "the call returned "
/* Before a call that may not return. */
#define CC_PROGRESS_MARK " is about to call "

/* One call of a step: its own, or the companion. All is borrowed. */
typedef struct {
    cc_source *source;
    const cc_outline *outline;
    const cc_step *step;
    const cc_case *c;
    const cc_rank_part *parts;
    cc_program_buffers *buffers;
    bool is_threaded; /* it is made in a function that two threads run, with a `comm` and a `thread` each */
} cc_program_call;

/* Statements, in the order in which they run. Each may be empty. */
typedef struct {
    cc_text create; /* once for a persistent call, and otherwise for each */
    cc_text post, complete;
    cc_text settle;  /* after the results have been checked */
    cc_text release; /* as often as `create` */
} cc_call_lines;

/* Each is a statement. */
typedef struct {
    const char *send, *receive;
    const char *probe; /* sets `arrived`, and does not wait */
} cc_message_lines;

typedef struct {
    cc_label label;
    bool starts_ranks; /* the program does, on one host, and so takes no launcher */

    /* Puts the first statements, which set `rank`. Without threads, they declare that and `wrong`. Returns
     * the last ones, which end main. */
    const char *(*start)(cc_source *source, const cc_outline *outline, bool has_threads);

    /* The library's functions for a call, and for shutting down. */
    const char *(*function_of)(cc_source *source, const cc_pattern *p);
    const char *last_function;

    void (*write_call)(const cc_program_call *call, cc_call_lines *lines);

    /* Passes the bytes of a variable between two of the program's ranks, apart from the collective. */
    cc_message_lines (*pass)(const cc_program_call *call, int from, int to, const char *variable);

    /* NULL without threads. Puts what sets `comms`, which has a communicator for each of two. */
    void (*prepare_threads)(const cc_program_call *call);

    /* For scripts, this stands for all of the above. It returns NULL if none could show the failure. */
    char *(*write_script)(cc_source *source, const cc_outline *outline, unsigned alarm,
                          const char **function);
} cc_program_interface;

extern const cc_program_interface cc_mpi_programs, cc_nccl_programs, cc_torch_scripts;

#define cc_add_line(lines, ...) cc_text_add_item(lines, "\n", __VA_ARGS__)

/* The buffer that the call is given for an id. A broadcast has only one. */
static inline const cc_program_buffer *cc_buffer_of(const cc_program_call *call, cc_buffer_id id)
{
    return cc_use_buffer(call->buffers, call->c->pattern.collective == CC_BCAST ? CC_RECEIVE_BUFFER : id);
}

#endif
