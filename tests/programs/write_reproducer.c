/* write_reproducer.c - prints the program for a failure that never happened, so that tests can run those of
 * any case on a correct library.
 *
 * Its argument is a JSON object with `interface`, `cases`, `failure`, `tries`, `closeness` and `emulated`,
 * which lists types. It prints nothing if such a program could not show the failure. */
#include "harness/standalone/program.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum { MOST_CASES = 8 };

static void declare(const json_t *request, cc_capabilities *capabilities)
{
    const json_t *emulated = json_object_get(request, "emulated");

    capabilities->collectives = capabilities->forms = capabilities->types = capabilities->ops = CC_EVERYTHING;
    capabilities->datatypes = capabilities->layouts = CC_EVERYTHING;
    capabilities->largest_span = INT32_MAX;
    capabilities->device_count = MOST_CASES;
    capabilities->scatters_to_own_block = capabilities->saturates_fp8 =
        cc_json_is(request, "interface", "nccl");
    for (size_t i = 0; i < json_array_size(emulated); i++)
        capabilities->emulated_types |= CC_MEMBER(cc_type_index(cc_type_named(cc_json_text_at(emulated, i))));
}

int main(int argc, char **argv)
{
    static cc_capabilities capabilities;
    json_t *request = argc == 2 ? json_loads(argv[1], 0, NULL) : NULL;
    const json_t *ids = json_object_get(request, "cases");
    cc_scenario_case cases[MOST_CASES];
    const cc_failed_job job = {.cases = cases,
                               .case_count = cc_min_size(json_array_size(ids), MOST_CASES),
                               .failure = json_object_get(request, "failure"),
                               .tries = (unsigned)cc_json_get_integer(request, "tries"),
                               .settings = &(cc_settings){.repeat = 2},
                               .capabilities = &capabilities};
    cc_error err;

    for (size_t i = 0; i < job.case_count; i++)
        if (cc_read_case(cc_json_text_at(ids, i), &cases[i], &err) != CC_OK)
            return EXIT_FAILURE;
    if (!job.case_count)
        return EXIT_FAILURE;
    declare(request, &capabilities);

    cc_program program =
        cc_write_program(&job, cc_program_interface_named(cc_json_get_text(request, "interface")),
                         (unsigned)cc_json_get_integer(request, "closeness"));
    fputs(program.text ? program.text : "", stdout);
    cc_program_free(&program);
    json_decref(request);
    return EXIT_SUCCESS;
}
