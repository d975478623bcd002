#include "harness/backends/mpi/tunables.h"

#include "support/memory.h"
#include "support/text.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 8192 };

typedef struct {
    int index;
    MPI_Datatype type;
    MPI_T_enum enumeration;
    char description[LONGEST_TEXT];
} variable;

static bool find(const char *name, variable *found)
{
    int name_length = 0, description_length = sizeof found->description, verbosity, binding, scope;

    found->description[0] = '\0';
    return MPI_T_cvar_get_index(name, &found->index) == MPI_SUCCESS &&
           MPI_T_cvar_get_info(found->index, NULL, &name_length, &verbosity, &found->type,
                               &found->enumeration, found->description, &description_length, &binding,
                               &scope) == MPI_SUCCESS;
}

/* `value` has room for `room` items of the variable's type. */
static bool transfer(const variable *found, void *value, int room, bool write)
{
    MPI_T_cvar_handle handle;
    int count = 0;

    if (MPI_T_cvar_handle_alloc(found->index, NULL, &handle, &count) != MPI_SUCCESS)
        return false;

    bool done = count <= room &&
                (write ? MPI_T_cvar_write(handle, value) : MPI_T_cvar_read(handle, value)) == MPI_SUCCESS;
    MPI_T_cvar_handle_free(&handle);
    return done;
}

bool cc_tunable_exists(const char *name)
{
    variable found;

    return find(name, &found);
}

int cc_tunable_number(const char *name, int fallback)
{
    union {
        bool truth;
        int number;
        long long widest;
    } value = {.widest = 0};
    variable found;

    if (!find(name, &found) || found.type == MPI_CHAR || !transfer(&found, &value, 1, false))
        return fallback;
    return found.type == MPI_C_BOOL ? value.truth : value.number;
}

char *cc_tunable_text(const char *name)
{
    char *text = cc_alloc(LONGEST_TEXT + 1, 1);
    variable found;

    if (find(name, &found) && found.type == MPI_CHAR)
        transfer(&found, text, LONGEST_TEXT, false);
    return text;
}

bool cc_tunable_set(const char *name, int value)
{
    variable found;

    return find(name, &found) && found.type == MPI_INT && transfer(&found, &value, 1, true);
}

static int enumerated_choices(MPI_T_enum enumeration, cc_choice *choices)
{
    int count = 0, length = 0;

    MPI_T_enum_get_info(enumeration, &count, NULL, &length);
    count = count < CC_MOST_CHOICES ? count : CC_MOST_CHOICES;
    for (int i = 0; i < count; i++) {
        length = CC_NAME_SIZE;
        MPI_T_enum_get_item(enumeration, i, &choices[i].value, choices[i].name, &length);
    }
    return count;
}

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

int cc_tunable_choices(const char *name, cc_choice choices[CC_MOST_CHOICES])
{
    variable found;

    if (!find(name, &found))
        return 0;
    if (found.enumeration != MPI_T_ENUM_NULL)
        return enumerated_choices(found.enumeration, choices);
    return strchr(found.description, '\n') ? described_choices(found.description, choices)
                                           : run_on_choices(found.description, choices);
}
