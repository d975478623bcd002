/* harness/worker/current_function.h - tells the supervisor which function of the library a worker is in, so
 * that a hang can be named by it. Local. */
#ifndef CC_HARNESS_WORKER_CURRENT_FUNCTION_H
#define CC_HARNESS_WORKER_CURRENT_FUNCTION_H

#include "harness/worker/status_page.h"

/* Until then, and with a NULL page, the others do nothing. */
void cc_show_functions_on(cc_status_page *status_page, int process);

/* The second returns its argument. A call under test is left when the scenario says so. */
void cc_enter_function(const char *name);
int cc_leave_function(int result);

#define CC_NAMED_CALL(function, ...) (cc_enter_function(#function), cc_leave_function(function(__VA_ARGS__)))

#endif
