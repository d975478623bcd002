#include "harness/cli/commands.h"
#include "harness/runtime/signals.h"
#include "harness/supervisor/job/probe.h"
#include "reports/record/fields.h"
#include "reports/render/terminal.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/secrets.h"

#include <fcntl.h>
#include <mpfr.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    cc_label label;
    const char *arguments;
    cc_command *run;
    cc_command_help *help;
} command;

static const command commands[] = {
    {{"run", "check collectives on real ranks", NULL}, "[SUITE] [OPTION]...", cc_command_run, cc_help_run},
    {{"audit", "find what changes the bits, and the library's order of additions", NULL},
     "[OPTION]...",
     cc_command_audit,
     cc_help_audit},
    {{"watch", "check the collective calls of an unmodified program", NULL},
     "[OPTION]... -- COMMAND",
     cc_command_watch,
     cc_help_watch},
    {{"prove", "prove a schedule right, without running it", NULL},
     "SCHEDULE... [OPTION]...",
     cc_command_prove,
     cc_help_prove},
    {{"synth", "find the fastest schedule for a topology, with a certificate", NULL},
     "OPTION...",
     cc_command_synth,
     cc_help_synth},
    {{"apply", "run an unmodified MPI program with its collectives done by plans", NULL},
     "PLAN... -- PROGRAM",
     cc_command_apply,
     cc_help_apply},
    {{"compare", "show what changed between two result folders", NULL},
     "OLD NEW [OPTION]...",
     cc_command_compare,
     cc_help_compare},
    {{"report", "render a result folder again", NULL}, "DIR [OPTION]...", cc_command_report, cc_help_report},
    {{"list", "show names, algorithms or case ids", NULL},
     "[WHAT] [OPTION]...",
     cc_command_list,
     cc_help_list},
};

static const cc_table command_table = CC_TABLE("command", commands);

static void print_usage(FILE *out)
{
    fputs("collcheck checks that collective communication is right and reproducible.\n\nCommands:\n", out);
    for (size_t i = 0; i < CC_COUNT_OF(commands); i++)
        fprintf(out, "  %-8s %-24s %s\n", commands[i].label.name, commands[i].arguments,
                commands[i].label.help);
    fputs("\n'collcheck COMMAND --help' says more.\n"
          "Exit status: 0 all held; 1 a check failed; 2 wrong usage or input; 3 no verdict.\n",
          out);
}

static void print_library(FILE *out, const cc_backend_manifest *backend)
{
    json_t *library = NULL;
    cc_error err;

    if (!backend->worker)
        cc_print_line(out, "%s: not in this build", backend->library);
    else if (cc_probe_worker(&(cc_run_config){.backend = backend}, &library, &err) != CC_OK)
        cc_print_line(out, "%s: cannot be loaded: %s", backend->library, err.message);
    else if (!json_object_get(library, CC_KEY_VERSION))
        cc_print_line(out, "%s: %s", backend->library, cc_json_get_text(library, CC_KEY_REFUSAL));
    else
        cc_print_line(out, "%s: %s %s (%s)", backend->library, cc_json_get_text(library, CC_KEY_NAME),
                      cc_json_get_text(library, CC_KEY_VERSION), cc_json_get_text(library, CC_KEY_PATH));
    json_decref(library);
}

/* collcheck's, and those of the libraries that it would use here. */
static cc_status print_versions(FILE *out, cc_error *err)
{
    const cc_manifests *manifests;
    const cc_status status = cc_load_manifests(&manifests, err);

    fputs("collcheck " CC_VERSION "\n", out);
    for (size_t i = 0; status == CC_OK && i < manifests->backend_count; i++)
        print_library(out, &manifests->backends[i]);
    cc_print_line(out, "MPFR: %s", mpfr_get_version());
    return status;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static cc_status dispatch(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    bool help = asks_for_help(argv[1]) || strcmp(argv[1], "help") == 0;
    int index = 0;

    if (strcmp(argv[1], "--version") == 0)
        return print_versions(stdout, err);
    if (help && argc == 2) {
        print_usage(stdout);
        return CC_OK;
    }

    cc_status status = cc_table_find(&command_table, argv[help ? 2 : 1], &index, err);
    if (status != CC_OK)
        return status;

    const command *chosen = &commands[index];
    for (int i = 2; i < argc && strcmp(argv[i], "--") != 0; i++)
        help |= asks_for_help(argv[i]);
    if (!help)
        return chosen->run(argc, argv, verdict, err);
    printf("collcheck %s %s: %s\n\n", chosen->label.name, chosen->arguments, chosen->label.help);
    chosen->help(stdout);
    return CC_OK;
}

/* Otherwise the next file to be opened would get the output meant for a closed stream. */
static void fill_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

int main(int argc, char **argv)
{
    cc_exit_status verdict = CC_EXIT_HELD;
    cc_error err;

    fill_standard_streams();
    cc_note_own_secrets(argc, argv);
    if (argc < 2) {
        print_usage(stderr);
        return CC_EXIT_USAGE;
    }

    cc_status status = dispatch(argc, argv, &verdict, &err);
    /* Only these keep their results elsewhere. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == CC_OK && strcmp(argv[1], "run") != 0 &&
        strcmp(argv[1], "audit") != 0)
        status = cc_fail(&err, CC_ERR_SYSTEM, "cannot write the output");
    if (status == CC_OK)
        return (int)verdict;

    char *message = cc_safe_message(err.message);
    cc_print_line(stderr, "collcheck: %s", message);
    free(message);
    if (status == CC_ERR_INTERRUPTED)
        return 128 + cc_interrupt_pending();
    return status == CC_ERR_INPUT ? CC_EXIT_USAGE : CC_EXIT_NO_VERDICT;
}
