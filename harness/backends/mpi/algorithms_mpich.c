/* MPICH and MVAPICH 4 can be told to return an error instead of falling back, so a call that succeeds is
 * confirmed. */
#include "harness/backends/mpi/algorithms.h"

#include "support/memory.h"
#include "support/text.h"

#include <ctype.h>
#include <stdio.h>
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

/* Lines that read "name - meaning". */
static int described_choices(char *description, cc_choice *choices)
{
    int count = 0;

    for (char *line; count < CC_MOST_CHOICES && (line = strsep(&description, "\n"));) {
        line += strspn(line, " ");

        size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (!length || length >= CC_NAME_SIZE || line[length + strspn(line + length, " ")] != '-')
            continue;
        choices[count] = (cc_choice){"", count};
        memcpy(choices[count++].name, line, length);
    }
    return count;
}

/* MPICH 4.0 joins the lines: "nb - Force nonblocking algorithmsmp - Force smp algorithm". Each dash is one
 * choice, so an ending that is not known here spoils a name but no value. */
static int run_on_choices(const char *description, cc_choice *choices)
{
    static const char *const line_endings[] = {"algorithm", "Tree", "Allgather", "phase", "receives"};
    int count = 0;

    for (const char *dash = description; count < CC_MOST_CHOICES && (dash = strstr(dash, " - ")); dash++) {
        const char *end = dash, *name;

        while (end > description && end[-1] == ' ')
            end--;
        for (name = end; name > description && name[-1] != ' ' && name[-1] != ')';)
            name--;
        for (size_t i = 0; i < CC_COUNT_OF(line_endings); i++)
            if (cc_starts_with(name, line_endings[i]))
                name += strlen(line_endings[i]);
        name += cc_starts_with(name, "ssched_"); /* the plural of the first ending */
        choices[count] = (cc_choice){"", count};
        snprintf(choices[count++].name, CC_NAME_SIZE, "%.*s", (int)(end - name), name);
    }
    return count;
}

/* Without an enumeration, the description lists the values in their order. */
static int list_choices(const char *name, cc_choice choices[CC_MOST_CHOICES])
{
    char *description = cc_tunable_description(name);
    int count = cc_tunable_choices(name, choices);

    if (!count)
        count = strchr(description, '\n') ? described_choices(description, choices)
                                          : run_on_choices(description, choices);
    free(description);
    return count;
}

static bool cannot_force(cc_collective collective, const char *algorithm)
{
    /* The first two leave the choice to the library. MVAPICH lists the others, and aborts
     * on them unless it was built for their hardware. */
    static const char *const names[] = {"sched_auto", "mvapich_tuned", "osu_mcast", "osu_sharp"};

    for (size_t i = 0; i < CC_COUNT_OF(names); i++)
        if (strcmp(algorithm, names[i]) == 0)
            return true;
    /* MVAPICH 4.1 has no broadcast of that name, and runs another. The smp ones call the same collective
     * within a host, where they need the fallback that forcing turns off. */
    return (collective == CC_BCAST && strcmp(algorithm, "osu_pairwise") == 0) || strstr(algorithm, "smp");
}

static const char *seen(const cc_forced_algorithm *forced)
{
    return forced->name;
}

static bool declines(int error_class, const char *message)
{
    (void)error_class;
    return strstr(message, "collective algorithm is not usable") != NULL;
}

const cc_algorithm_control cc_mpich_algorithms = {.prepare = prepare,
                                                  .check = check,
                                                  .algorithm_variable = algorithm_variable,
                                                  .segment_variable = segment_variable,
                                                  .choices = list_choices,
                                                  .cannot_force = cannot_force,
                                                  .set = cc_tunable_set,
                                                  .seen = seen,
                                                  .declines = declines};
