/* support/clock.h - seconds, for deadlines and costs. Local. */
#ifndef CC_SUPPORT_CLOCK_H
#define CC_SUPPORT_CLOCK_H

#include <time.h>

static inline double cc_clock_seconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double cc_now(void)
{
    return cc_clock_seconds(CLOCK_MONOTONIC);
}

static inline double cc_cpu_seconds(void)
{
    return cc_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}

static inline void cc_sleep(double seconds)
{
    struct timespec pause = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};

    nanosleep(&pause, NULL);
}

#endif
