/* harness/worker/instrumentation.h - takes the callbacks of code that was built with -fsanitize-coverage.
 *
 * Each edge, and each ordering of a comparison, is sent only when it is new to this process. So a case costs
 * no message once the code has shown what it does. Local, and for the main thread; the callbacks are safe in
 * any thread and in signal handlers. */
#ifndef CC_HARNESS_WORKER_INSTRUMENTATION_H
#define CC_HARNESS_WORKER_INSTRUMENTATION_H

#include "harness/worker/connection.h"

/* Sends what ran since the last case, as when the library started. */
void cc_instrumentation_flush(cc_worker_connection *supervisor);

void cc_instrumentation_begin_case(cc_worker_connection *supervisor, cc_case_flags flags);
void cc_instrumentation_end_case(cc_worker_connection *supervisor);

#endif
