#include "harness/backends/mpi/tunables.h"

#include "support/json.h"
#include "support/memory.h"

#include <limits.h>
#include <mpi.h>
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

int cc_tunable_choices(const char *name, cc_choice choices[CC_MOST_CHOICES])
{
    int count = 0, length = 0;
    variable found;

    if (!find(name, &found) || found.enumeration == MPI_T_ENUM_NULL)
        return 0;
    MPI_T_enum_get_info(found.enumeration, &count, NULL, &length);
    count = count < CC_MOST_CHOICES ? count : CC_MOST_CHOICES;
    for (int i = 0; i < count; i++) {
        length = CC_NAME_SIZE;
        MPI_T_enum_get_item(found.enumeration, i, &choices[i].value, choices[i].name, &length);
    }
    return count;
}

char *cc_tunable_description(const char *name)
{
    variable found;

    return cc_copy_string(find(name, &found) ? found.description : "");
}

static bool has_any(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words;
}

static bool is_threshold(const char *name)
{
    static const char *const sizes[] = {"_msg",      "eager_limit",   "max_send_size",     "inline_send",
                                        "segsize",   "segmentsize",   "chunk_size",        "pipeline_size",
                                        "cell_size", "p2p_threshold", "buffer_total_size", "pack_buffer_size",
                                        NULL};
    static const char *const unrelated[] = {"rma", "osc_", "gpu", "cuda", "_io_", "oob_", NULL};

    return has_any(name, sizes) && !has_any(name, unrelated);
}

json_t *cc_tunable_thresholds(void)
{
    enum { FEWEST_BYTES = 32 };
    json_t *thresholds = json_object();
    int count = 0, threads;

    if (MPI_T_init_thread(MPI_THREAD_SINGLE, &threads) != MPI_SUCCESS)
        return thresholds;
    MPI_T_cvar_get_num(&count);
    for (int i = 0; i < count; i++) {
        char name[256] = "";
        int name_length = sizeof name, description_length = 0, verbosity, binding, scope;
        variable found = {.index = i};
        long long bytes = 0; /* a narrower number fills its low end */

        if (MPI_T_cvar_get_info(i, name, &name_length, &verbosity, &found.type, &found.enumeration, NULL,
                                &description_length, &binding, &scope) == MPI_SUCCESS &&
            binding == MPI_T_BIND_NO_OBJECT && found.type != MPI_CHAR && is_threshold(name) &&
            transfer(&found, &bytes, 1, false) && bytes >= FEWEST_BYTES && bytes < INT_MAX)
            cc_json_set_integer(thresholds, name, bytes);
    }
    MPI_T_finalize();
    return thresholds;
}
