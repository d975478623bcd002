/* harness/watch/client/sleepers.h - could a thread that is in no call still make one? Local.
 *
 * Rule:   it cannot if it sleeps with no time limit on a futex that only this process can wake, no signal
 *         handler of the program could wake it, and no such thread has run since the last look.
 * Limits: every other wait, such as on a pipe, a child or a timer, counts as one that may end. */
#ifndef CC_HARNESS_WATCH_CLIENT_SLEEPERS_H
#define CC_HARNESS_WATCH_CLIENT_SLEEPERS_H

#include <stdbool.h>
#include <stddef.h>

/* The name of the thread that sends events. It makes no calls. */
#define CC_RELAY_THREAD "collcheck"

enum { CC_MOST_THREADS = 1024 };

typedef struct {
    int ids[CC_MOST_THREADS];
    size_t count;
} cc_thread_list;

/* Around the start of the library, whose own threads make no calls. `alone` says that the program has made no
 * thread meanwhile, and `concurrent` that one of its threads may call while another waits. */
void cc_sleepers_before_start(void);
void cc_sleepers_after_start(bool alone, bool concurrent);

/* For a further start of a library that is running. */
void cc_sleepers_allow_concurrency(void);

/* For a library that starts threads at other times too: these are all that it has now. */
void cc_sleepers_set_library_threads(const cc_thread_list *threads);

/* Those can call after all while one of the program's callbacks is pending. */
void cc_sleepers_set_callbacks_pending(bool pending);

bool cc_sleeps_without_limit(int id);

/* Of all threads but those that are `waiting` in calls. For one thread to ask, again and again: the first
 * look proves nothing. */
bool cc_others_cannot_call(const cc_thread_list *waiting);

#endif
