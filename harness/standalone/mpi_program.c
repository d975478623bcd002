/* The statements of a reproducer for MPI. */
#include "harness/standalone/cells.h"
#include "harness/standalone/mpi_arguments.h"
#include "harness/standalone/mpi_comms.h"
#include "harness/standalone/mpi_types.h"
#include "reports/record/fields.h"
#include "support/json.h"

#include <ctype.h>

static void renumber(cc_source *source, const cc_outline *outline)
{
    const cc_cells ranks = cc_cells_new(source, 1);

    for (int process = 0; process < outline->ranks; process++)
        cc_set_number(ranks, process, 0, cc_rank_of_process(outline, process));

    const char *rank = cc_expression_of(ranks, "int", "new_ranks");
    if (outline->ranks > 1 && strcmp(rank, "rank") != 0)
        cc_put(source, CC_SECTION_START, "rank = %s; /* as in the communicator of the call */", rank);
}

static const char *start(cc_source *source, const cc_outline *outline, bool has_threads)
{
    cc_include(source, "mpi.h");
    if (has_threads)
        cc_include(source, "assert.h");
    cc_put(source, CC_SECTION_START, "%s\nMPI_Comm_rank(MPI_COMM_WORLD, &rank);",
           has_threads ? "int provided;\n\nMPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);\n"
                         "assert(provided == MPI_THREAD_MULTIPLE);"
                       : "int rank, wrong = 0;\n\nMPI_Init(NULL, NULL);");
    /* A fatal error would pass for a crash. */
    if (outline->kind == CC_KIND_ERROR || outline->kind == CC_KIND_CRASH)
        cc_put(source, CC_SECTION_START, "MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);");
    renumber(source, outline);
    return "MPI_Finalize();\nreturn wrong != 0;";
}

static const char *function_of(cc_source *source, const cc_pattern *p)
{
    const char *name = cc_code(source, "%s%s", p->form == CC_NONBLOCKING ? "i" : "",
                               cc_contract_of(p->collective)->label.name);

    return cc_code(source, "MPI_%c%s%s%s", toupper((unsigned char)*name), name + 1,
                   p->form == CC_PERSISTENT ? "_init" : "", p->large_count ? "_c" : "");
}

/* A call as an expression, whose error is looked for if that is the failure. */
static const char *checked(const cc_program_call *call, const char *expression)
{
    static const char check[] =
        "static void @(int rank, int code)\n{\nchar text[MPI_MAX_ERROR_STRING];\n\n"
        "if (code == MPI_SUCCESS)\nreturn;\nMPI_Error_string(code, text, &(int){0});\n"
        "printf(\"" CC_FAILURE_MARK "%d: " CC_ERROR_MARK "%s\\n\", rank, text);\nexit(1);\n}";

    if (call->outline->kind != CC_KIND_ERROR)
        return expression;
    cc_include(call->source, "stdlib.h");
    return cc_code(call->source, "%s(rank, %s)", cc_define_function(call->source, "check", check),
                   expression);
}

/* Persistent collectives came with MPI 4. Open MPI 4 has them as an extension. */
static void allow_extension(cc_source *source, const char *function)
{
    const char *text = cc_code(
        source,
        "#if defined OPEN_MPI && OMPI_MAJOR_VERSION < 5\n#include <mpi-ext.h>\n#define %s MPIX_%s\n#endif",
        function, function + strlen("MPI_"));

    cc_define(source, (cc_definition){CC_SECTION_MACROS, "", text, NULL});
}

/* All ranks take the way that the failing one took. A list has a null request first. */
static void complete_unusually(const cc_program_call *call, const char *request, cc_call_lines *lines)
{
    enum { WAIT_WAYS = 3, STATUS_ONLY = 3, TEST_WAYS };
    static const char *const waits[WAIT_WAYS] = {
        "MPI_Waitall(2, @_list, @_statuses)", "MPI_Waitany(2, @_list, &(int){0}, @_statuses)",
        "MPI_Waitsome(2, @_list, &(int){0}, (int[2]){0}, @_statuses)"};
    static const char *const tests[TEST_WAYS] = {"MPI_Testall(2, @_list, &done, @_statuses)",
                                                 "MPI_Testany(2, @_list, &(int){0}, &done, @_statuses)",
                                                 "MPI_Testsome(2, @_list, &done, (int[2]){0}, @_statuses)",
                                                 "MPI_Request_get_status(@_list[1], &done, @_statuses)"};
    const cc_step *step = call->step;
    const uint32_t way = step->variant +
                         (uint32_t)cc_json_get_integer(call->outline->job->failure, CC_KEY_RANK) +
                         (step->c.pattern.form == CC_PERSISTENT ? step->turn + 1 : 0);
    const bool is_tested = step->turn % 2;
    const char *text = cc_code(
        call->source, "MPI_Request @_list[] = {MPI_REQUEST_NULL, @};\nMPI_Status @_statuses[2];\n%s%s;",
        is_tested ? "for (int done = 0; !done;)\n" : "",
        checked(call, is_tested ? tests[way % TEST_WAYS] : waits[way % WAIT_WAYS]));

    cc_add_line(&lines->complete, "%s", cc_named(call->source, text, request));
    if (is_tested && way % TEST_WAYS == STATUS_ONLY)
        cc_add_line(&lines->settle, "MPI_Wait(&%s, MPI_STATUS_IGNORE);", request);
}

static void complete(const cc_program_call *call, const char *request, cc_call_lines *lines)
{
    cc_source *source = call->source;

    if (call->c->idiom == CC_OTHER_COMPLETION)
        complete_unusually(call, request, lines);
    else if (call->step->turn % 2)
        cc_add_line(&lines->complete, "for (int done = 0; !done;)\n%s;",
                    checked(call, cc_code(source, "MPI_Test(&%s, &done, MPI_STATUS_IGNORE)", request)));
    else
        cc_add_line(&lines->complete, "%s;",
                    checked(call, cc_code(source, "MPI_Wait(&%s, MPI_STATUS_IGNORE)", request)));
}

static const char *comm_of(const cc_program_call *call, cc_call_lines *lines)
{
    if (call->is_threaded)
        return "comms[thread]";
    if (call->c->idiom == CC_NEW_COMMS)
        return cc_mpi_new_comm_text(call, lines);
    if (call->c->idiom != CC_FREED_COMM)
        return cc_mpi_comm_text(call);

    const char *name = cc_new_name(call->source, "copy");
    cc_add_line(&lines->create, "MPI_Comm %s;\nMPI_Comm_dup(%s, &%s);", name, cc_mpi_comm_text(call), name);
    cc_add_line(&lines->complete, "MPI_Comm_free(&%s);", name);
    return name;
}

static void write_persistent(const cc_program_call *call, const char *opening, const char *request,
                             cc_call_lines *lines)
{
    cc_source *source = call->source;
    const char *later = cc_keep_text(source, &lines->release), *library = call->outline->job->library;

    if (!library || strcmp(library, "Open MPI") == 0)
        allow_extension(source, function_of(source, &call->c->pattern));
    cc_add_line(&lines->create, "%s;",
                checked(call, cc_code(source, "%s, MPI_INFO_NULL, &%s)", opening, request)));
    cc_add_line(&lines->post, "%s;",
                checked(call, cc_code(source, "MPI_Start%s&%s)",
                                      call->c->idiom == CC_OTHER_COMPLETION ? "all(1, " : "(", request)));
    cc_add_line(&lines->release, "MPI_Request_free(&%s);%s%s", request, *later ? "\n" : "", later);
}

static void write_pending_receive(cc_source *source, const char *comm, cc_call_lines *lines)
{
    const char *request = cc_new_name(source, "pending"), *self = cc_new_name(source, "self");

    cc_add_line(&lines->create,
                "MPI_Request %s;\nMPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, %s, &%s);",
                request, comm, request);
    cc_add_line(&lines->release,
                "int %s;\nMPI_Comm_rank(%s, &%s);\nMPI_Send(NULL, 0, MPI_BYTE, %s, 0, %s);\nMPI_Wait(&%s, "
                "MPI_STATUS_IGNORE);",
                self, comm, self, self, comm, request);
}

static void write_call(const cc_program_call *call, cc_call_lines *lines)
{
    const cc_pattern *p = &call->c->pattern;
    cc_source *source = call->source;
    const char *comm = comm_of(call, lines);
    const char *opening =
        cc_code(source, "%s(%s%s", function_of(source, p), cc_mpi_arguments_text(call, comm, lines), comm);

    if (call->c->idiom == CC_PENDING_RECEIVE)
        write_pending_receive(source, comm, lines);
    if (p->form == CC_BLOCKING) {
        cc_add_line(&lines->post, "%s;", checked(call, cc_code(source, "%s)", opening)));
        return;
    }

    const char *request = cc_new_name(source, "request");
    cc_add_line(&lines->create, "MPI_Request %s;", request);
    if (p->form == CC_PERSISTENT)
        write_persistent(call, opening, request, lines);
    else
        cc_add_line(&lines->post, "%s;", checked(call, cc_code(source, "%s, &%s)", opening, request)));
    complete(call, request, lines);
}

static cc_message_lines pass(const cc_program_call *call, int from, int to, const char *variable)
{
    const int sender = cc_process_of_rank(call->outline, from),
              receiver = cc_process_of_rank(call->outline, to);
    const char *data = cc_code(call->source, "&%s, sizeof %s, MPI_BYTE", variable, variable),
               *channel = call->is_threaded ? "thread, MPI_COMM_WORLD" : "0, MPI_COMM_WORLD";

    return (cc_message_lines){
        cc_code(call->source, "MPI_Send(%s, %d, %s);", data, receiver, channel),
        cc_code(call->source, "MPI_Recv(%s, %d, %s, MPI_STATUS_IGNORE);", data, sender, channel),
        cc_code(call->source, "MPI_Iprobe(%d, %s, &arrived, MPI_STATUS_IGNORE);", sender, channel)};
}

static void prepare_threads(const cc_program_call *call)
{
    const char *text =
        cc_code(call->source, "@[0] = %s;\nMPI_Comm_dup(@[0], &@[1]);", cc_mpi_comm_text(call));

    cc_put(call->source, CC_SECTION_TABLES, "static MPI_Comm comms[2];");
    cc_define(call->source, (cc_definition){CC_SECTION_START, "comms", text, "MPI_Comm_free(&@[1]);"});
}

const cc_program_interface cc_mpi_programs = {.label = {"mpi", "", NULL},
                                              .start = start,
                                              .function_of = function_of,
                                              .last_function = "MPI_Finalize",
                                              .write_call = write_call,
                                              .pass = pass,
                                              .prepare_threads = prepare_threads};
