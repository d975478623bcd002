/* harness/worker/fatal_signals.h - tells the supervisor which signal is ending a worker. Local. */
#ifndef CC_HARNESS_WORKER_FATAL_SIGNALS_H
#define CC_HARNESS_WORKER_FATAL_SIGNALS_H

#include "harness/runtime/connection.h"

/* From now on, a fatal signal is told to the supervisor before it takes its course. Call it once, after the
 * library has installed its own handlers. */
void cc_report_fatal_signals(const cc_connection *channel, bool ignores_sigpipe);

/* Before the channel is closed. Puts the earlier handlers back, but leaves any that the library has set
 * since. */
void cc_stop_reporting_signals(void);

#endif
