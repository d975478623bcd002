/* An invalid call is reported before it is made, since the library may crash in it. If it returns an error,
 * the program has asked for error codes and may well handle this one, so it gets only a note. */
#include "harness/watch/monitor/monitor.h"

#include "support/memory.h"

#include <stdlib.h>

/* A library refuses a call at once. */
static const double TO_RETURN = 1;

typedef struct cc_provisional_fault {
    struct cc_provisional_fault *next;
    const cc_process *process;
    cc_event_fault fault;
    char *sentence;
    double since;
} provisional_fault;

void cc_add_provisional_fault(cc_monitor *m, const cc_process *p, const cc_event_fault *fault, char *sentence)
{
    provisional_fault **link = &m->provisional_faults;

    while (*link)
        link = &(*link)->next;
    *link = cc_alloc(1, sizeof **link);
    **link = (provisional_fault){.process = p, .fault = *fault, .since = m->now};
    (*link)->sentence = sentence;
}

static void settle(cc_monitor *m, provisional_fault **link, bool is_error)
{
    provisional_fault *held = *link;
    const cc_process *p = held->process;

    if (!is_error)
        cc_find_fault(m, p, &held->fault, held->sentence);
    else
        cc_add_note(m, held->fault.name, cc_site_number(p, held->fault.site),
                    "%s in %s returned an error to rank %d: %s.", held->fault.name,
                    cc_site_text(p, held->fault.site), cc_process_rank(p), held->sentence);
    *link = held->next;
    free(held->sentence);
    free(held);
}

void cc_settle_provisional_fault(cc_monitor *m, const cc_process *p, const cc_event_returned *returned)
{
    provisional_fault **link = &m->provisional_faults;

    while (*link && ((*link)->process != p || (*link)->fault.site != returned->site))
        link = &(*link)->next;
    if (*link)
        settle(m, link, returned->is_error);
}

void cc_review_provisional_faults(cc_monitor *m, bool is_end)
{
    for (provisional_fault **link = &m->provisional_faults; *link;) {
        const cc_process *p = (*link)->process;

        if (is_end || p->connection.fd < 0 || p->heard_at > (*link)->since + TO_RETURN)
            settle(m, link, false);
        else
            link = &(*link)->next;
    }
}
