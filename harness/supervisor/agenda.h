/* harness/supervisor/agenda.h - the cases of a run, checked for sense and put in the order of their jobs.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_AGENDA_H
#define CC_HARNESS_SUPERVISOR_AGENDA_H

#include "harness/supervisor/request.h"

typedef struct {
    const char *id; /* the plan's */
    int processes;
    bool is_drill;
    size_t place; /* in the plan */
} cc_item;

typedef struct {
    cc_plan plan;
    cc_item *items;
    size_t count;
} cc_agenda;

/* With no contract yet, it finds what is wrong with the request itself. An empty agenda, and a case too
 * large to run, are errors. Whatever the status, the caller ends with cc_agenda_free. */
cc_status cc_agenda_make(cc_agenda *agenda, const cc_run_request *request,
                         const cc_backend_contract *contract, cc_error *err);
void cc_agenda_free(cc_agenda *agenda);

/* `shard` counts from 1; with 0 shards, all cases stay. An id never changes its shard between releases. */
void cc_agenda_keep_shard(cc_agenda *agenda, uint64_t shard, uint64_t shards);

/* Adds a note for each option with values that the user named and no case has. */
void cc_agenda_note_gaps(const cc_agenda *agenda, const cc_selection *selection, json_t *notes);

#endif
