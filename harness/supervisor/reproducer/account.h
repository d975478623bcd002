/* harness/supervisor/reproducer/account.h - a finding in words, for the head of its program and for its bug
 * report. Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_ACCOUNT_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_ACCOUNT_H

#include "harness/supervisor/reproducer/search.h"

/* Each is empty where it does not apply, and has no secret. It ends with cc_account_free. */
typedef struct {
    cc_text title; /* a sentence without its full stop */
    cc_text trigger, expected, observed, hosts;
    cc_text build, run; /* commands */
    bool is_script;
    const char *suffix; /* of the program's file */
} cc_account;

/* `c` is the case that failed, and `name` is that of the files. */
cc_account cc_account_of(const cc_finding_to_report *finding, const cc_case *c,
                         const cc_program_launch *launch, const cc_found_program *found, const char *name);
void cc_account_free(cc_account *account);

#endif
