#include "harness/worker/serve/serve.h"
#include "harness/worker/serve/variables.h"

#include "harness/backends/adapters/adapter.h"
#include "harness/worker/connection.h"
#include "harness/worker/current_function.h"
#include "harness/worker/evidence.h"
#include "harness/worker/fatal_signals.h"
#include "harness/worker/float_modes.h"
#include "harness/worker/instrumentation.h"
#include "harness/worker/loaded.h"
#include "harness/worker/preloads.h"
#include "reports/record/fields.h"
#include "reports/summary/overview.h"
#include "scenarios/scenario.h"
#include "support/assert.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
/* The libraries under test leak by design, and a preload comes before the sanitizer's runtime. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0:verify_asan_link_order=0";
}
#endif

static void send_hello(cc_worker_connection *supervisor, const json_t *setup, json_t *library,
                       json_t *subjects)
{
    const cc_backend *backend = supervisor->backend;
    json_t *hello = json_object();
    struct utsname system;

    cc_json_set_integer(hello, CC_KEY_PROCESS, backend->process);
    cc_json_set_integer(hello, CC_KEY_PROCESSES, backend->processes);
    cc_json_set_text(hello, CC_KEY_HOST, uname(&system) == 0 ? system.nodename : "");
    json_object_set_new(hello, CC_KEY_MEMORY, json_real(cc_machine_memory()));
    json_object_set(hello, CC_KEY_DEVICE, json_object_get(library, CC_KEY_DEVICE));
    json_object_del(library, CC_KEY_DEVICE);
    json_object_set(hello, CC_KEY_LIBRARY, library);
    json_object_set_new(hello, CC_KEY_ENVIRONMENT,
                        cc_variables_at_start(json_object_get(setup, CC_KEY_COMPARED)));
    json_object_set(hello, CC_KEY_SUBJECTS, subjects);
    json_object_set_new(hello, CC_KEY_LIBRARIES, cc_loaded_libraries(json_object_get(setup, CC_KEY_PRELOAD)));
    json_object_set_new(hello, CC_KEY_CAPABILITIES, cc_write_capabilities(&backend->capabilities));
    cc_worker_send_json(supervisor, CC_MESSAGE_HELLO, NULL, 0, hello);
    json_decref(hello);
    supervisor->has_devices = backend->capabilities.device_count;
    supervisor->is_greeted = true;
}

/* The file may be on the supervisor's host alone, so its text comes along. */
static void take_schedule(json_t *setup)
{
    const char *hex = cc_json_get_text(setup, CC_KEY_SCHEDULE_HEX);
    const size_t length = strlen(hex) / 2;
    const int fd = length ? memfd_create("schedule", MFD_CLOEXEC) : -1;
    unsigned char *bytes = cc_alloc(length, 1);

    for (size_t i = 0; i < length; i++)
        bytes[i] = (unsigned char)strtoul((const char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    if (fd >= 0 && cc_write_all(fd, bytes, length))
        json_object_set_new(
            setup, CC_KEY_SCHEDULE,
            json_sprintf("/proc/self/fd/%d%s", fd, cc_json_get_text(setup, CC_KEY_SCHEDULE_PART)));
    free(bytes);
}

/* A plugin is under test, as a library is. The other adapters are collcheck's own code. */
static cc_status open_plugin(const json_t *setup, cc_rank *rank, json_t *about, cc_error *err)
{
    cc_enter_library();

    const cc_status status = cc_open_plugin_adapter(setup, &rank->backend, about, err);
    cc_leave_library();
    if (status == CC_OK)
        cc_guard_float_modes(rank->backend);
    return status;
}

char *cc_subject_name(const json_t *layer)
{
    return cc_format("%s '%s'", cc_json_get_text(layer, CC_KEY_KIND), cc_json_get_text(layer, CC_KEY_NAME));
}

static void add_layer_to(json_t *subjects, const json_t *about)
{
    char *name = cc_subject_name(about);

    json_array_append_new(subjects,
                          json_pack("{sO ss sO*}", CC_KEY_KIND, json_object_get(about, CC_KEY_KIND),
                                    CC_KEY_NAME, name, CC_KEY_PATH, json_object_get(about, CC_KEY_PATH)));
    free(name);
}

static cc_status open_adapter(const json_t *setup, cc_rank *rank, json_t *library, cc_error *err)
{
    const bool has_schedule = json_object_get(setup, CC_KEY_SCHEDULE),
               has_plugin = json_object_get(setup, CC_KEY_PLUGIN);

    if (!has_schedule && !has_plugin && !json_is_true(json_object_get(setup, CC_KEY_REPRODUCIBLE)))
        return CC_OK;
    if (!rank->backend->p2p)
        return cc_fail(
            err, CC_ERR_INPUT,
            "a schedule, a plugin and the reproducible backend need messages, which the %s backend lacks",
            cc_json_get_text(setup, CC_KEY_BACKEND));

    json_t *about = json_object();
    json_object_set_new(library, CC_KEY_LAYER, about);

    const cc_status status =
        has_schedule ? cc_open_schedule_adapter(setup, rank->settings.seed, &rank->backend, about, err)
        : has_plugin ? open_plugin(setup, rank, about, err)
                     : cc_open_reproducible_adapter(&rank->backend, about);
    if (status == CC_OK)
        ((cc_adapter *)rank->backend)->name = cc_subject_name(about);
    return status;
}

static cc_numbers read_spread(const json_t *ranks)
{
    const size_t hosts = json_array_size(ranks);
    const cc_numbers spread = {cc_alloc(hosts, sizeof *spread.at), hosts, hosts};

    for (size_t i = 0; i < hosts; i++)
        spread.at[i] = (uint64_t)json_integer_value(json_array_get(ranks, i));
    return spread;
}

static cc_status read_setup(json_t *setup, cc_rank *rank, cc_error *err)
{
    /* Ids and verdicts are read and made here, so the same messages are not enough. */
    if (!cc_json_is(setup, CC_KEY_VERSION, CC_VERSION))
        return cc_fail(err, CC_ERR_SYSTEM,
                       "the worker is from collcheck %s, and the supervisor is not; install again",
                       CC_VERSION);
    if (cc_read_settings(setup, &rank->settings, err) != CC_OK)
        return cc_fail_at(err, CC_ERR_SYSTEM, "the supervisor's settings");
    take_schedule(setup);
    return json_object_get(setup, CC_KEY_DATA)
               ? cc_user_data_open(&rank->data, json_object_get(setup, CC_KEY_DATA), err)
               : CC_OK;
}

/* What backend.h marks as required. */
static void assert_is_whole(const cc_backend *backend)
{
    const cc_collective_ops *calls = backend->collective;

    CC_ASSERT(backend->comm && backend->comm->open && backend->comm->close && backend->comm->abort);
    CC_ASSERT(backend->memory && backend->memory->open && backend->memory->close);
    CC_ASSERT(!backend->memory->upload == !backend->memory->download);
    CC_ASSERT(calls && calls->prepare && calls->post && calls->test && calls->wait && calls->release);
    CC_ASSERT(backend->recovery || !(backend->capabilities.recoveries & CC_MEMBER(CC_RECOVER_ULFM)));
    CC_ASSERT(backend->device || !backend->capabilities.has_streams);
}

/* Sets `*opened` to the library's own backend. The rank's is that, or an adapter on top of it. */
static cc_status start(cc_worker_connection *supervisor, cc_rank *rank, const cc_backend_class *backend_class,
                       cc_backend **opened, cc_error *err)
{
    const cc_message message = cc_worker_receive(supervisor);
    json_t *setup = cc_message_json(&message), *library = json_object(), *subjects = json_array();
    cc_status status = read_setup(setup, rank, err);

    if (status == CC_OK)
        status = cc_describe_preloads(setup, subjects, library, err);
    if (status == CC_OK) {
        cc_enter_library();
        status = backend_class->open(setup, opened, library, err);
        cc_leave_library();
    }
    if (status == CC_OK) {
        assert_is_whole(*opened);
        rank->backend = *opened;
        rank->backend->control = rank->control;
        cc_guard_float_modes(rank->backend);
        status = open_adapter(setup, rank, library, err);
    }
    if (status == CC_OK && json_object_get(library, CC_KEY_LAYER))
        add_layer_to(subjects, json_object_get(library, CC_KEY_LAYER));
    if (status == CC_OK) {
        rank->spread = read_spread(json_object_get(setup, CC_KEY_SPREAD));
        supervisor->backend = rank->backend;
        supervisor->process = rank->backend->process;
        cc_show_functions_on(supervisor->status_page, supervisor->process);
        /* Open MPI's TCP transport writes to dead peers without guarding against SIGPIPE. */
        cc_report_fatal_signals(&supervisor->channel, json_is_true(json_object_get(setup, CC_KEY_SURVIVES)));
        send_hello(supervisor, setup, library, subjects);
    }
    json_decref(subjects);
    json_decref(library);
    json_decref(setup);
    return status;
}

/* `joining` is the library's own backend in a job's first case, and otherwise NULL. */
static void run_case(cc_worker_connection *supervisor, cc_rank *rank, cc_message message, cc_backend *joining)
{
    cc_scenario_case s;
    cc_case_flags flags = {0};
    cc_done done = {0};
    cc_error err;

    cc_message_take(&message, &flags, sizeof flags);
    rank->exhaustive = flags.exhaustive;
    cc_worker_begin_case(supervisor, flags);
    cc_evidence_begin_case(supervisor);
    cc_instrumentation_begin_case(supervisor, flags);
    cc_forget_handles();

    char *id = cc_message_text(&message);
    rank->tally = (cc_tally){0};
    rank->has_reported = false;
    rank->measured = (cc_measured){0};
    rank->facts = json_object();
    done.status = joining && joining->comm->join ? joining->comm->join(joining, &err) : CC_OK;
    if (done.status == CC_OK)
        done.status = cc_read_case(id, &s, &err);
    if (done.status == CC_OK) {
        done.status = cc_scenario_at(s.scenario)->run(rank, &s, &err);
        cc_scenario_case_free(&s);
    }
    cc_evidence_end_case();
    cc_instrumentation_end_case(supervisor);
    done.tally = rank->tally;
    done.measured = rank->measured;
    if (json_object_size(rank->facts))
        cc_worker_send_json(supervisor, CC_MESSAGE_FACTS, NULL, 0, rank->facts);
    cc_worker_send(supervisor, CC_MESSAGE_DONE, &done, sizeof done, err.message,
                   done.status == CC_OK ? 0 : strlen(err.message));
    json_decref(rank->facts);
    free(id);
}

static cc_status serve(cc_worker_connection *supervisor, const cc_backend_class *backend_class, cc_error *err)
{
    cc_rank rank = {.control = &supervisor->control};
    cc_backend *opened = NULL;
    cc_message message;
    const cc_status status = start(supervisor, &rank, backend_class, &opened, err);

    if (status != CC_OK) {
        cc_worker_refuse(supervisor, status, err);
        return status;
    }
    for (cc_backend *joining = opened; (message = cc_worker_receive(supervisor)).type == CC_MESSAGE_CASE;
         joining = NULL)
        run_case(supervisor, &rank, message, joining);
    if (message.type == CC_MESSAGE_DIE)
        raise(SIGKILL);
    supervisor->backend = NULL;
    cc_rank_close(&rank);
    cc_enter_library();
    backend_class->close(opened);
    cc_leave_library();
    cc_instrumentation_flush(supervisor);
    cc_worker_say_goodbye(supervisor);
    return CC_OK;
}

int cc_worker_serve(const char *address, const cc_backend_class *backend_class)
{
    cc_worker_connection supervisor;
    cc_error err;

    CC_ASSERT(address && backend_class->open && backend_class->close);
    cc_leave_library();

    cc_status status = cc_worker_connect(&supervisor, address, &err);
    if (status == CC_OK)
        status = serve(&supervisor, backend_class, &err);
    else
        fprintf(stderr, "%s: %s\n", program_invocation_name, err.message);
    cc_show_functions_on(NULL, 0);
    cc_worker_disconnect(&supervisor);
    cc_enter_library();
    return status == CC_OK ? 0 : CC_EXIT_NO_VERDICT;
}

static int print_library(const cc_backend_class *backend_class)
{
    json_t *library = json_object();

    backend_class->describe(library);
    json_dumpf(library, stdout, 0);
    json_decref(library);
    return puts("") < 0;
}

/* Whatever the library has made of the signal. */
static void end_process_after(unsigned seconds)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    alarm(seconds);
}

int cc_worker_main(int argc, char **argv, const cc_backend_class *backend_class)
{
    enum { SECONDS_TO_EXIT = 30 };

    if (argc != 2) {
        fprintf(stderr, "%s: collcheck starts this program; use 'collcheck run'\n", argv[0]);
        return CC_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0)
        return print_library(backend_class);

    /* No watchdog is left to end an exit handler that hangs, as one of a half-started library may. */
    const int status = cc_worker_serve(argv[1], backend_class);
    if (status)
        _exit(status);
    end_process_after(SECONDS_TO_EXIT);
    return 0;
}
