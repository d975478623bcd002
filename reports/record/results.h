/* reports/record/results.h - results.jsonl: one record a line, appended as a run goes. Local. */
#ifndef CC_REPORTS_RECORD_RESULTS_H
#define CC_REPORTS_RECORD_RESULTS_H

#include "reports/record/own_files.h"
#include "support/names.h"

#include <jansson.h>
#include <stdbool.h>

/* How the reason starts, for a case that was skipped because others had ended too many jobs. */
#define CC_SKIPPED_AFTER_FAILURES "hangs, crashes or errors in "

enum { CC_RESULTS_FORMAT = 1 };

typedef enum { CC_PASS, CC_FAIL, CC_KNOWN, CC_SKIP, CC_VERDICT_COUNT } cc_verdict;

extern const cc_table cc_verdicts;

void cc_set_verdict(json_t *record, cc_verdict verdict);

/* -1 if the record has none. */
int cc_verdict_of(const json_t *record);

/* Was another algorithm seen to run in place of the case's forced one? */
bool cc_fell_back(const json_t *record);
/* The same for a part of the record that has its own `algorithm_seen`, as an audit's range of counts has. */
bool cc_fell_back_in(const json_t *record, const json_t *part);

/* A new array: the records that say how each entry ran. A run that is no suite is its own one entry. */
json_t *cc_entries_of(const json_t *run);
/* The one of those that a case belongs to; NULL if the run has no such entry. */
const json_t *cc_entry_of_case(const json_t *run, const json_t *record);

typedef struct {
    char *folder, *path;
    int fd, lock;
} cc_results;

/* Makes the folder if need be, and holds it against other runs. Results that are already there move to
 * results.N.jsonl at once, so that a run that is killed leaves no earlier verdict. Whatever the status, the
 * caller ends with cc_results_close. */
cc_status cc_results_create(cc_results *results, const char *folder, cc_error *err);

/* As cc_results_create, but goes on after the last case that is there. */
cc_status cc_results_reopen(cc_results *results, const char *folder, cc_error *err);

/* Takes the secrets out of the record first. */
cc_status cc_results_append(const cc_results *results, json_t *record, cc_error *err);
void cc_results_close(cc_results *results);

/* The file that `place`, a result folder or its file, stands for. The caller frees it. */
char *cc_results_path(const char *place);

/* `record` is borrowed. */
typedef void cc_record_visitor(void *context, json_t *record);

/* `place` is a result folder or its file. A last line that was cut off is left out. */
cc_status cc_results_read(const char *place, cc_record_visitor *visit, void *context, cc_error *err);

/* A new folder's name, from the time. The caller frees it. */
char *cc_default_result_folder(void);

/* A new record, with what the first line of all results has. */
json_t *cc_new_run_record(const char *command, size_t planned);

#endif
