#include "harness/backends/mpi/library.h"

#include "harness/backends/mpi/interface.h"
#include "harness/backends/mpi/ulfm.h"
#include "harness/worker/loaded.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <string.h>

const cc_algorithm_control *cc_mpi_identify(json_t *library)
{
    static const struct {
        const char *name;
        const cc_algorithm_control *algorithm_control;
    } known[] = {{"Open MPI", &cc_open_mpi_algorithms}, {"MPICH", &cc_mpich_algorithms}};
    char banner[MPI_MAX_LIBRARY_VERSION_STRING + 1] = "";
    const cc_algorithm_control *algorithm_control = NULL;
    int length;

    MPI_Get_library_version(banner, &length);
    banner[strcspn(banner, "\n,")] = '\0';

    char *version = banner + strcspn(banner, "0123456789");
    size_t name_length = (size_t)(version - banner);
    while (name_length && strchr(" \t:", banner[name_length - 1]))
        name_length--;
    version[strcspn(version, " \t")] = '\0';
    cc_json_set_text(library, CC_KEY_VERSION, version);
    banner[name_length] = '\0';
    cc_json_set_text(library, CC_KEY_NAME, banner);
    for (size_t i = 0; i < CC_COUNT_OF(known); i++) {
        if (cc_starts_with(banner, known[i].name)) {
            cc_json_set_text(library, CC_KEY_NAME, known[i].name);
            algorithm_control = known[i].algorithm_control;
        }
    }
    cc_describe_library_of(cc_mpi_interface.probe, library);
    return algorithm_control;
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
