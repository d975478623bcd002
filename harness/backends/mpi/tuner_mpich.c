/* MPICH can be told to return an error instead of falling back, so a call that succeeds is confirmed. */
#include "harness/backends/mpi/algorithms.h"

#include "harness/backends/mpi/tunables.h"
#include "support/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *variable, *value, *otherwise;
} needs[] = {
    {"MPIR_CVAR_DEVICE_COLLECTIVES", "none", "the device's own algorithms would run instead"},
    {"MPIR_CVAR_COLLECTIVE_FALLBACK", "error", "another algorithm could run in silence"},
};

static void prepare(void)
{
    for (size_t i = 0; i < CC_COUNT_OF(needs); i++)
        setenv(needs[i].variable, needs[i].value, 0);
}

static cc_status check(cc_error *err)
{
    for (size_t i = 0; i < CC_COUNT_OF(needs); i++) {
        const char *value = getenv(needs[i].variable);

        if (value && strcasecmp(value, needs[i].value) != 0)
            return cc_fail(err, CC_ERR_INPUT, "--algorithm cannot work with %s=%s: %s", needs[i].variable,
                           value, needs[i].otherwise);
    }
    return CC_OK;
}

static char *variable(cc_collective collective, bool blocking, const char *suffix)
{
    char *name =
        cc_format("MPIR_CVAR_%s%s_%s", blocking ? "" : "I", cc_contract_of(collective)->label.name, suffix);

    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return name;
}

static char *algorithm_variable(cc_collective collective, bool blocking)
{
    return variable(collective, blocking, "INTRA_ALGORITHM");
}

static char *segment_variable(cc_collective collective, bool blocking, const char *algorithm)
{
    if (strstr(algorithm, "sched_") && !strstr(algorithm, "tsp_"))
        return NULL;
    if (strstr(algorithm, "tree"))
        return variable(collective, blocking, "TREE_PIPELINE_CHUNK_SIZE");
    return strstr(algorithm, "ring") ? variable(collective, blocking, "RING_CHUNK_SIZE") : NULL;
}

static void watch(const cc_forcing *forcing)
{
    (void)forcing;
}

static const char *seen(const cc_forcing *forcing)
{
    return forcing->name;
}

static bool declines(int error_class, const char *message)
{
    (void)error_class;
    return strstr(message, "collective algorithm is not usable") != NULL;
}

const cc_mpi_tuner cc_mpich_tuner = {
    prepare, check, algorithm_variable, segment_variable, cc_tunable_set, false, watch, seen, declines};
