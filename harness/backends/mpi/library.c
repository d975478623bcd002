#include "harness/backends/mpi/library.h"

#include "harness/backends/mpi/banner.h"
#include "harness/backends/mpi/family.h"
#include "harness/backends/mpi/interface.h"
#include "harness/backends/mpi/ulfm.h"
#include "harness/worker/loaded.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#if defined MPI_ABI_VERSION && MPI_ABI_VERSION > 0
#define OWN_FAMILY "mpi-abi"
#elif defined OPEN_MPI
#define OWN_FAMILY "open-mpi"
#else
#define OWN_FAMILY "mpich"
#endif

typedef struct {
    const char *name;
    const cc_algorithm_control *algorithm_control;
    const char *why_none;
} forcing;

static const forcing *forcing_of(const json_t *library)
{
    static const forcing known[] = {{"Open MPI", &cc_open_mpi_algorithms, NULL},
                                    {"MPICH", &cc_mpich_algorithms, NULL},
                                    {"MVAPICH", &cc_mpich_algorithms, NULL},
                                    {"Intel MPI", NULL,
                                     "it reads its choice only as it starts, and does not say what ran. To "
                                     "set one for the whole run, add "
                                     "the like of --env I_MPI_ADJUST_ALLREDUCE=3"}};
    static const forcing unknown = {NULL, NULL, "it works with Open MPI, MPICH and MVAPICH"};

    for (size_t i = 0; i < CC_COUNT_OF(known); i++)
        if (cc_json_is(library, CC_KEY_NAME, known[i].name))
            return &known[i];
    return &unknown;
}

typedef struct {
    const char *stem;
    json_t *paths;
} file_search;

static int add_path(struct dl_phdr_info *file, size_t size, void *context)
{
    const file_search *search = context;

    (void)size;
    if (cc_starts_with(basename(file->dlpi_name), search->stem))
        json_array_append_new(search->paths, json_string_nocheck(file->dlpi_name));
    return 0;
}

/* A new array of the paths of the loaded files whose names start so. */
static json_t *loaded_files(const char *stem)
{
    file_search search = {stem, json_array()};

    dl_iterate_phdr(add_path, &search);
    return search.paths;
}

/* An installation's hwloc may bring a newer libxml2, and its calls would go to the worker's. It has a parser
 * of its own too. */
static void keep_xml_libraries_apart(void)
{
    json_t *paths = loaded_files("libxml2.so");

    if (json_array_size(paths) > 1)
        setenv("HWLOC_LIBXML", "0", 0);
    json_decref(paths);
}

/* Handles of one family are nonsense to another, so a mixture would crash, and look like a finding. */
static void refuse_other_families(json_t *library)
{
    json_t *paths = loaded_files("libmpi");

    for (size_t i = 0; i < json_array_size(paths); i++) {
        void *handle = dlopen(cc_json_text_at(paths, i), RTLD_LAZY | RTLD_NOLOAD);
        const char *family =
            handle && dlsym(handle, cc_mpi_interface.probe) ? cc_mpi_family_of(handle, dlsym) : OWN_FAMILY;

        if (strcmp(family, OWN_FAMILY) != 0)
            json_object_set_new(library, CC_KEY_REFUSAL,
                                cc_json_format("the " OWN_FAMILY
                                               " worker has loaded %s, which has the interface of %s; "
                                               "a preload must be built with the MPI under test",
                                               cc_json_text_at(paths, i), family));
    }
    json_decref(paths);
}

const cc_algorithm_control *cc_mpi_identify(json_t *library)
{
    static char text[16384]; /* more than any library's MPI_MAX_LIBRARY_VERSION_STRING */
    int length;

    MPI_Get_library_version(text, &length);

    const cc_mpi_banner banner = cc_mpi_read_banner(text);
    cc_json_set_text(library, CC_KEY_VERSION, banner.version);
    cc_json_set_text(library, CC_KEY_NAME, banner.name);
    cc_describe_library_of(cc_mpi_interface.probe, library);
    refuse_other_families(library);
    return forcing_of(library)->algorithm_control;
}

cc_status cc_mpi_prepare_library(const json_t *library, bool forces, cc_error *err)
{
    if (json_object_get(library, CC_KEY_REFUSAL))
        return cc_fail(err, CC_ERR_INPUT, "%s", cc_json_get_text(library, CC_KEY_REFUSAL));
    if (forces && !forcing_of(library)->algorithm_control)
        return cc_fail(err, CC_ERR_INPUT, "--algorithm cannot work with %s: %s",
                       cc_json_get_text(library, CC_KEY_NAME), forcing_of(library)->why_none);
    keep_xml_libraries_apart();
    return CC_OK;
}

cc_set cc_mpi_recoveries(const json_t *library)
{
    if (strcmp(cc_json_get_text(library, CC_KEY_NAME), "Open MPI") != 0)
        return 0;
    if (cc_mpi_has_ulfm())
        return CC_MEMBER(CC_RECOVER_ULFM);
    return cc_compare_versions(cc_json_get_text(library, CC_KEY_VERSION), "5") < 0
               ? CC_MEMBER(CC_RECOVER_SURVIVORS)
               : 0;
}
