#include "harness/worker/fatal_signals.h"

#include "harness/worker/protocol.h"
#include "support/assert.h"
#include "support/memory.h"

#include <signal.h>

/* A handler has no other way to reach them. */
static const cc_connection *signal_channel;
static struct sigaction earlier_actions[NSIG];

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPIPE};

static void tell_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    cc_connection_send(signal_channel, CC_MESSAGE_SIGNAL, &number, sizeof number, NULL, 0);
    sigaction(number, &earlier_actions[number], NULL);
    /* A real fault strikes again on return, and gives the library's handler the true address. */
    if (info->si_code <= 0)
        raise(number);
}

void cc_report_fatal_signals(const cc_connection *channel, bool ignores_sigpipe)
{
    const struct sigaction action = {.sa_sigaction = tell_signal, .sa_flags = SA_SIGINFO};

    CC_ASSERT(!signal_channel);
    signal_channel = channel;
    for (size_t i = 0; i < CC_COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &earlier_actions[fatal_signals[i]]);
    if (ignores_sigpipe)
        signal(SIGPIPE, SIG_IGN);
}

void cc_stop_reporting_signals(void)
{
    for (size_t i = 0; signal_channel && i < CC_COUNT_OF(fatal_signals); i++) {
        struct sigaction now;

        if (sigaction(fatal_signals[i], NULL, &now) == 0 &&
            (now.sa_sigaction == tell_signal || now.sa_handler == SIG_IGN))
            sigaction(fatal_signals[i], &earlier_actions[fatal_signals[i]], NULL);
    }
    signal_channel = NULL;
}
