#include "harness/backends/mpi/functions.h"

#include "harness/backends/mpi/signatures.h"
#include "harness/worker/current_function.h"
#include "harness/worker/preloads.h"
#include "support/assert.h"

#include <ctype.h>
#include <dlfcn.h>
#include <ffi.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    void (*address)(void); /* NULL if the library lacks it */
    char name[CC_FUNCTION_NAME_SIZE];
    ffi_cif interface;
    ffi_type *parameters[CC_MOST_PARAMETERS];
} function;

static function functions[CC_COLLECTIVE_COUNT][CC_PERSISTENT + 1][2];

/* A preload that serves several libraries also has the functions that this one lacks. */
static bool library_has(const char *name)
{
    Dl_info about;
    void *library = dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_library_version"), &about)
                        ? dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    const bool has = !library || dlsym(library, name);

    if (library)
        dlclose(library);
    return has;
}

/* Sets the name. */
static void *look_up(const char *prefix, cc_collective collective, cc_form form, bool large_count)
{
    char *name = functions[collective][form][large_count].name;

    snprintf(name, CC_FUNCTION_NAME_SIZE, "%s%s%s%s%s", prefix, form == CC_NONBLOCKING ? "i" : "",
             cc_contract_of(collective)->label.name, form == CC_PERSISTENT ? "_init" : "",
             large_count ? "_c" : "");
    name[strlen(prefix)] = (char)toupper((unsigned char)name[strlen(prefix)]);
    return large_count && !library_has(name) ? NULL : dlsym(RTLD_DEFAULT, name);
}

/* All of a library's handles are alike: pointers, or ints. */
static ffi_type *handle_type(void)
{
    return sizeof(MPI_Comm) == sizeof(void *) ? &ffi_type_pointer : &ffi_type_sint;
}

static ffi_type *type_of(char letter, bool large_count)
{
    _Static_assert(sizeof(MPI_Count) == sizeof(int64_t), "a large count is passed as 64 bits");

    if (strchr("cC", letter))
        return large_count ? &ffi_type_sint64 : &ffi_type_sint;
    if (strchr("tToM", letter))
        return handle_type();
    return letter == 'R' ? &ffi_type_sint : &ffi_type_pointer;
}

static void find(cc_collective collective, cc_form form, bool large_count)
{
    function *f = &functions[collective][form][large_count];
    void *address = look_up("MPI_", collective, form, large_count);
    unsigned count = 0;

    /* Persistent collectives came with MPI 4. Open MPI 4 has them as an extension. */
    if (!address && form == CC_PERSISTENT)
        address = look_up("MPIX_", collective, form, large_count);
    memcpy(&f->address, &address, sizeof address);
    for (const char *letter = cc_mpi_signature(collective); *letter; letter++)
        f->parameters[count++] = type_of(*letter, large_count);
    if (form == CC_PERSISTENT)
        f->parameters[count++] = handle_type();
    if (form != CC_BLOCKING)
        f->parameters[count++] = &ffi_type_pointer;

    const ffi_status status =
        ffi_prep_cif(&f->interface, FFI_DEFAULT_ABI, count, &ffi_type_sint, f->parameters);
    CC_ASSERT(status == FFI_OK);
}

void cc_mpi_find_collectives(void)
{
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++) {
        for (cc_form form = CC_BLOCKING; form <= CC_PERSISTENT; form++) {
            find(collective, form, false);
            find(collective, form, true);
        }
    }
}

bool cc_mpi_has_function(cc_collective collective, cc_form form, bool large_count)
{
    return functions[collective][form][large_count].address;
}

const char *cc_mpi_function_name(cc_collective collective, cc_form form, bool large_count)
{
    return functions[collective][form][large_count].name;
}

int cc_mpi_call_function(cc_collective collective, cc_form form, bool large_count, void **values)
{
    function *f = &functions[collective][form][large_count];
    ffi_arg code = MPI_ERR_UNSUPPORTED_OPERATION;

    cc_enter_function(f->name);
    if (f->address)
        ffi_call(&f->interface, f->address, &code, values);
    return (int)code;
}
