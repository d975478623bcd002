/* The start and the end of MPI, and which job this process is of. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/backends/mpi/banner.h"
#include "harness/watch/client/program.h"
#include "harness/watch/client/sleepers.h"
#include "harness/watch/client/threads.h"
#include "oracles/judge/digest.h"
#include "support/memory.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* Hydra names its job only on its proxies' command lines. */
static uint64_t hydra_job(void)
{
    const char *fd = getenv("PMI_FD");
    struct ucred proxy = {0};
    socklen_t length = sizeof proxy;
    char path[64], words[4096] = "";

    if (!fd || getsockopt((int)strtol(fd, NULL, 10), SOL_SOCKET, SO_PEERCRED, &proxy, &length) != 0)
        return 0;
    snprintf(path, sizeof path, "/proc/%d/cmdline", (int)proxy.pid);

    FILE *file = fopen(path, "re");
    const size_t got = file ? fread(words, 1, sizeof words - 2, file) : 0;
    if (file)
        fclose(file);
    for (const char *word = words; word < words + got; word += strlen(word) + 1)
        if (strcmp(word, "--control-port") == 0)
            return cc_key_of(word + strlen(word) + 1);
    return 0;
}

/* From the launcher, since a call of our own would hang if some rank were not watched. */
static uint64_t job_key(void)
{
    static const char *const names[] = {"PMIX_NAMESPACE", "SLURM_STEP_ID"};
    const uint64_t hydra = hydra_job();

    for (size_t i = 0; !hydra && i < CC_COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);

        if (value)
            return cc_key_of(value);
    }
    return hydra;
}

/* False for a library whose handles and constants may not be those that we were built with. */
static bool name_library(cc_event_hello *hello)
{
    static char text[16384]; /* more than any library's MPI_MAX_LIBRARY_VERSION_STRING */
    int length = 0;

    PMPI_Get_library_version(text, &length);

    const cc_mpi_banner banner = cc_mpi_read_banner(text);
    snprintf(hello->library, sizeof hello->library, "%.*s", (int)sizeof hello->library - 1, banner.name);
    snprintf(hello->version, sizeof hello->version, "%.*s", (int)sizeof hello->version - 1, banner.version);
#if defined MPI_ABI_VERSION && MPI_ABI_VERSION > 0
    return true;
#else
    return banner.is_known;
#endif
}

/* Held while an instance is added or removed, but never while the library starts or ends. */
static cc_mutex lock = CC_MUTEX_INITIALIZER;

/* Not all of Open MPI's, among which are the job's keys. */
static void report_variables(void)
{
    static const char *const prefixes[] = {"OMPI_MCA_coll", "OMPI_MCA_op", "OMPI_MCA_pml", "OMPI_MCA_btl",
                                           "MPIR_CVAR_",    "MPICH_",      "MVP_",         "I_MPI_",
                                           "UCX_",          "UCC_",        "FI_"};

    for (char **variable = environ; cc_event_buffer_settings()->verifies && *variable; variable++)
        for (size_t i = 0; i < CC_COUNT_OF(prefixes); i++)
            if (cc_starts_with(*variable, prefixes[i]))
                cc_event_buffer_put(CC_EVENT_VARIABLE, *variable, strlen(*variable), NULL, 0);
}

/* After MPI has been started where nothing had kept it so. Returns why not, or NULL. */
static const char *start_watching(const cc_invocation *invocation, cc_event_hello *hello)
{
    if (!cc_event_buffer_start(hello, ""))
        return "it could not connect to the monitor";
    report_variables();
    cc_types_start(invocation->library);
    cc_comms_start();
    return NULL;
}

static void start_world_model(const cc_event_hello *hello)
{
    MPI_Comm parent = MPI_COMM_NULL;

    cc_comms_join_world(hello->rank, hello->size);
    PMPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        cc_event_buffer_put(CC_EVENT_SPAWNED, &(int){-1}, sizeof(int), NULL, 0);
}

/* `alone` is as for cc_sleepers_after_start. Returns why the process cannot be watched, or NULL. */
static const char *add_instance(const cc_invocation *invocation, const cc_session *session,
                                cc_event_hello *hello, bool alone)
{
    const bool is_first = !cc_event_buffer_is_open();
    int level = MPI_THREAD_MULTIPLE; /* each session has its own, and Open MPI does not tell it */

    if (!name_library(hello))
        return "its MPI library is of no family that collcheck knows";
    if (!cc_instance_add(invocation->library, session, &hello->rank, &hello->size))
        return "its session has no process set mpi://WORLD";
    if (!session)
        PMPI_Query_thread(&level);
    if (is_first)
        cc_sleepers_after_start(alone, level == MPI_THREAD_MULTIPLE);
    else
        cc_sleepers_allow_concurrency();

    const char *why = is_first ? start_watching(invocation, hello) : NULL;
    if (!why && !session)
        start_world_model(hello);
    return why;
}

int cc_watch_init(const cc_invocation *invocation, const cc_mpi_function *function)
{
    cc_event_hello hello = {.rules = CC_MPI_RULES, .job = job_key(), .family = CC_MPI_FAMILY};
    const uint64_t threads_before = invocation->shim->program_threads();

    cc_lock(&lock);

    const bool was_stopped = !cc_event_buffer_is_open();
    if (was_stopped)
        cc_sleepers_before_start();
    cc_unlock(&lock);

    const int result = cc_proceed(invocation);
    if (result != MPI_SUCCESS)
        return result;
    cc_lock(&lock);

    const char *why = add_instance(invocation, cc_argument_of(invocation, function, 'S').pointer, &hello,
                                   was_stopped && invocation->shim->program_threads() == threads_before);
    cc_unlock(&lock);
    if (why)
        invocation->shim->report_unwatched(why);
    else
        cc_thread_passes(invocation->entry->name, cc_site_of(invocation->caller));
    return result;
}

/* The children may be on other hosts, where only their absence shows. */
int cc_watch_spawn(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Comm *children = cc_argument_of(invocation, function, 'N').pointer;
    const int result = cc_proceed_unmatched(invocation, cc_site_of(invocation->caller));
    int rank = 0, count = 0;

    if (result != MPI_SUCCESS || *children == MPI_COMM_NULL)
        return result;
    PMPI_Comm_rank(*children, &rank);
    PMPI_Comm_remote_size(*children, &count);
    if (rank == 0)
        cc_event_buffer_put(CC_EVENT_SPAWNED, &count, sizeof count, NULL, 0);
    return result;
}

void cc_note_recovery(void)
{
    static _Atomic bool told;

    if (!atomic_exchange(&told, true))
        cc_event_buffer_put(CC_EVENT_RECOVERS, NULL, 0, NULL, 0);
}

int cc_watch_errhandler(const cc_invocation *invocation, const cc_mpi_function *function)
{
    (void)function;
    cc_note_recovery();
    return cc_proceed(invocation);
}

/* MPI cannot tell us which session a communicator is of, so all count as in use until the last has ended.
 * Returns whether this was the last. */
static bool remove_instance(const cc_invocation *invocation, const cc_session *session)
{
    const uint64_t site = cc_site_of(invocation->caller);

    cc_lock(&lock);

    const bool was_last = cc_instance_remove(session);
    if (was_last) {
        cc_requests_end();
        cc_handles_end();
        cc_event_buffer_end(invocation->entry->name, site, false);
    } else if (!session) {
        cc_comms_leave_world(invocation->entry->name, site);
    }
    cc_unlock(&lock);
    return was_last;
}

int cc_watch_session_finalize(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const cc_session *session = cc_argument_of(invocation, function, 'S').pointer;

    if (session && remove_instance(invocation, session))
        return cc_proceed(invocation);
    return cc_proceed_unmatched(invocation, cc_site_of(invocation->caller));
}

static const cc_invocation *finalizing;

void cc_end_if_finalizing(void)
{
    if (finalizing)
        remove_instance(finalizing, NULL);
    finalizing = NULL;
}

/* The program's callbacks on MPI_COMM_SELF may still make calls. Ours was set first, so it runs last. */
int cc_watch_finalize(const cc_invocation *invocation, const cc_mpi_function *function)
{
    (void)function;
    finalizing = invocation;

    const int result = cc_proceed(invocation);
    cc_end_if_finalizing();
    return result;
}
