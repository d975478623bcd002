#include "harness/cli/commands.h"

#include "harness/apply/entry.h"
#include "harness/apply/plans.h"
#include "harness/apply/steps.h"
#include "harness/cli/parser.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    json_t *words;
    bool shows_steps;
    uint64_t step_numbers[3];
} arguments;

static cc_status add_plan(void *target, const char *value, cc_error *err)
{
    json_array_append_new(((arguments *)target)->words, json_string_nocheck(value));
    return strchr(value, '\n') ? cc_fail(err, CC_ERR_INPUT, "a plan's path cannot have a line break") : CC_OK;
}

static cc_status set_steps(void *target, const char *value, cc_error *err)
{
    arguments *a = target;
    char *copy = cc_copy_string(value), *rest = copy;
    cc_status status = CC_OK;

    a->shows_steps = true;
    for (size_t i = 0; status == CC_OK && i < CC_COUNT_OF(a->step_numbers); i++)
        status =
            rest ? cc_parse_whole(i == 2 ? rest : strsep(&rest, ","), i > 0, INT64_MAX >> 16,
                                  &a->step_numbers[i], err)
                 : cc_fail(err, CC_ERR_INPUT, "give a rank, the elements of a block, and the bytes of one");
    free(copy);
    return status;
}

// clang-format off
static const cc_option options[] = {
    {{"--steps", "run nothing, and print a rank's steps for blocks of COUNT elements of BYTES each, as JSON", NULL},
     "RANK,COUNT,BYTES", 0, set_steps, 0},
};
// clang-format on

static const cc_table option_table = CC_TABLE("option", options);

void cc_help_apply(FILE *out)
{
    fputs("Start it on every rank, in place of the program. It proves the plans, and then becomes the "
          "program.\n\n",
          out);
    cc_print_options(out, &option_table);
    fputs("\nExample:\n  mpirun -np 8 collcheck apply allreduce.json allgather.json -- ./app\n", out);
}

static void add_to_variable(const char *name, const char *value)
{
    const char *old = getenv(name);
    char *whole = cc_format("%s%s%s", old ? old : "", old && *old ? ":" : "", value);

    setenv(name, whole, 1);
    free(whole);
}

static cc_status become_program(const json_t *words, char **command, cc_error *err)
{
    char *relative = cc_path_beside_program(CC_LIBEXEC_FROM_BIN "/" CC_APPLY_SHIM_FILE),
         *shim = realpath(relative, NULL);
    cc_status status =
        !shim ? cc_fail(err, CC_ERR_SYSTEM, "this collcheck was built without MPI")
        : strpbrk(shim, " :")
            ? cc_fail(err, CC_ERR_SYSTEM, "LD_PRELOAD cannot name %s, for its space or colon", shim)
            : CC_OK;
    cc_text plans = {0};

    for (size_t i = 0; i < json_array_size(words); i++) {
        char *absolute = cc_absolute_path(cc_json_text_at(words, i));

        cc_text_add_item(&plans, "\n", "%s", absolute);
        free(absolute);
    }
    if (status == CC_OK) {
        setenv(CC_PLANS_VARIABLE, cc_text_string(&plans), 1);
        add_to_variable("LD_PRELOAD", shim);
        /* Otherwise a program built with ASan refuses any preload. */
        add_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
        execvp(*command, command);
        status = cc_fail(err, CC_ERR_INPUT, "cannot start %s: %s", *command, strerror(errno));
    }
    cc_text_free(&plans);
    free(relative);
    free(shim);
    return status;
}

static cc_status print_steps(const cc_applied_plans *plans, const uint64_t numbers[3], cc_error *err)
{
    json_t *steps = NULL;
    const cc_status status = cc_steps_of_rank(plans, numbers[0], numbers[1], numbers[2], &steps, err);

    if (status == CC_OK) {
        json_dumpf(steps, stdout, JSON_COMPACT);
        putchar('\n');
    }
    json_decref(steps);
    return status;
}

cc_status cc_command_apply(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    arguments a = {.words = json_array()};
    cc_applied_plans plans = {0};
    int dashes = 2;

    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;

    cc_status status =
        cc_parse_words(&(cc_parser){.options = &option_table, .target = &a, .take_argument = add_plan},
                       dashes - 2, argv + 2, err);
    if (status == CC_OK && (!json_array_size(a.words) || (dashes + 1 < argc) == a.shows_steps))
        status = cc_fail(
            err, CC_ERR_INPUT,
            "apply needs plans, '--' and then a program: mpirun -np 8 collcheck apply plan.json -- ./app");
    for (size_t i = 0; status == CC_OK && i < json_array_size(a.words); i++)
        status = cc_add_applied_plan(&plans, cc_json_text_at(a.words, i), err);
    if (status == CC_OK)
        status = a.shows_steps ? print_steps(&plans, a.step_numbers, err)
                               : become_program(a.words, argv + dashes + 1, err);
    *verdict = CC_EXIT_HELD;
    cc_applied_plans_free(&plans);
    json_decref(a.words);
    return status;
}
