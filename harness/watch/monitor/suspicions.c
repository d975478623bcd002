/* An invalid call is reported before it is made, since the library may crash in it. If it returns an error,
 * the program has asked for error codes and may well handle this one, so it gets only a note. */
#include "harness/watch/monitor/monitor.h"

#include "support/memory.h"

#include <stdlib.h>

/* A library refuses a call at once. */
static const double TO_RETURN = 1;

typedef struct cc_suspicion {
    struct cc_suspicion *next;
    const cc_process *process;
    cc_event_fault fault;
    char *sentence;
    double since;
} suspicion;

void cc_suspect(cc_monitor *m, const cc_process *p, const cc_event_fault *fault, char *sentence)
{
    suspicion **link = &m->suspicions;

    while (*link)
        link = &(*link)->next;
    *link = cc_alloc(1, sizeof **link);
    **link = (suspicion){.process = p, .fault = *fault, .since = m->now};
    (*link)->sentence = sentence;
}

static void settle(cc_monitor *m, suspicion **link, bool is_error)
{
    suspicion *s = *link;
    const cc_process *p = s->process;

    if (!is_error)
        cc_find_fault(m, p, &s->fault, s->sentence);
    else
        cc_add_note(m, s->fault.name, cc_site_number(p, s->fault.site),
                    "%s in %s returned an error to rank %d: %s.", s->fault.name,
                    cc_site_text(p, s->fault.site), cc_process_rank(p), s->sentence);
    *link = s->next;
    free(s->sentence);
    free(s);
}

void cc_settle_suspicion(cc_monitor *m, const cc_process *p, const cc_event_returned *returned)
{
    suspicion **link = &m->suspicions;

    while (*link && ((*link)->process != p || (*link)->fault.site != returned->site))
        link = &(*link)->next;
    if (*link)
        settle(m, link, returned->is_error);
}

void cc_review_suspicions(cc_monitor *m, bool is_end)
{
    for (suspicion **link = &m->suspicions; *link;) {
        const cc_process *p = (*link)->process;

        if (is_end || p->connection.fd < 0 || p->heard_at > (*link)->since + TO_RETURN)
            settle(m, link, false);
        else
            link = &(*link)->next;
    }
}
