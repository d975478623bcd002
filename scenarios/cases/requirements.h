/* scenarios/cases/requirements.h - what a case will cost, and whether the library can run it. Local. */
#ifndef CC_SCENARIOS_CASES_REQUIREMENTS_H
#define CC_SCENARIOS_CASES_REQUIREMENTS_H

#include "scenarios/cases/case.h"
#include "support/text.h"

/* A case that the supervisor must coordinate, because ranks die or stay away. */
typedef struct {
    cc_case c; /* as it is before any change */
    uint32_t steps;
    cc_faults faults;
    bool replace; /* a lost member's rank goes to a new process; otherwise the others close up */

    /* An omission: one call, in which some neighbouring ranks take no part, and no recovery. */
    bool omission, absent_die;
    int first_absent, absent;
} cc_fault_case;

/* What the supervisor must know before it runs a case. */
typedef struct {
    int processes;
    double memory;      /* bytes, over all processes */
    double span;        /* the largest count or displacement that a call could pass, but as a large count */
    double seconds;     /* a generous estimate of the work, beyond the usual deadline */
    bool only_observes; /* the behaviour is undefined: nothing fails, and the case has a job to itself */
    int launches; /* if not 0, it runs so often, each time in a new job; the last gets `earlier_launches` */
    bool where_it_fits;       /* it is skipped unless the hosts have twice its memory */
    bool forces;              /* it needs a job in which algorithms can be forced */
    bool has_threads;         /* it needs a job in which several threads can call the library */
    bool is_open_ended;       /* `seconds` may not last, so its deadline starts anew when its ranks meet */
    cc_fault_case fault_case; /* with no steps, unless the supervisor must coordinate the case */
    cc_text unsupported;      /* why the backend cannot run it, or empty; the caller frees it */
} cc_requirements;

/* The largest count or displacement that the call could pass. */
double cc_case_span(const cc_case *c);

/* Those of `calls` checked calls of a valid case. `capabilities` may be NULL. */
void cc_case_requirements(const cc_case *c, double calls, const cc_capabilities *capabilities,
                          cc_requirements *requirements);

/* Large blocks take most of a sweep's time. A second call restarts a persistent one, and completes a
 * nonblocking one by testing; a blocking one would only use the same buffers again, as the next case does
 * anyway. */
bool cc_one_call_will_do(const cc_case *c, double block_bytes);

/* The CPU time that a matched case with blocks of so many bytes usually takes, over all ranks. It is only
 * good for telling cheap cases from dear ones. */
double cc_usual_seconds(const cc_case *c, double block_bytes);

/* Products, scaled sums and long doubles take the longest to filter. `op` may be NULL. */
bool cc_is_costly_to_judge(const cc_type *type, const cc_op *op);

#endif
