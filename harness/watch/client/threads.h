/* harness/watch/client/threads.h - where each thread of a watched process stands. Local. */
#ifndef CC_HARNESS_WATCH_CLIENT_THREADS_H
#define CC_HARNESS_WATCH_CLIENT_THREADS_H

#include "harness/watch/protocol.h"

/* Around a call that can wait. `name` lasts as long as the process. */
void cc_thread_enters(const char *name, uint64_t site, const cc_wait_need *need);
void cc_thread_leaves(void);

/* Leaves the call that the thread is in, and returns its name; NULL if it is in none. */
const char *cc_thread_steps_out(void);

/* For a call that cannot wait. */
void cc_thread_passes(const char *name, uint64_t site);

/* After the thread has left a call. The library will wait for `need` where we cannot see it, so until its
 * next call the thread counts as waiting whenever it sleeps with no time limit. */
void cc_thread_will_wait(const cc_wait_need *need);

/* Only the relay thread `examines` whether all threads wait. */
void cc_threads_status(cc_event_status *status, bool examines);

#endif
