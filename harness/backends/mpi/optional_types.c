#include "harness/backends/mpi/optional_types.h"

#include "harness/backends/mpi/handles.h"
#include "support/memory.h"
#include "support/text.h"

#include <dlfcn.h>

static bool is_library(const char *name)
{
    char banner[MPI_MAX_LIBRARY_VERSION_STRING + 1] = "";
    int length;

    MPI_Get_library_version(banner, &length);
    return cc_starts_with(banner, name);
}

static bool follows_standard(int version, int subversion)
{
    int own = 0, own_subversion = 0;

    MPI_Get_version(&own, &own_subversion);
    return own > version || (own == version && own_subversion >= subversion);
}

/* Where the library would have its f16 or bf16. The numbers are those of its own mpi.h, which need not be
 * the one that this was compiled with. */
static MPI_Datatype half_handle(bool is_bf16)
{
#if defined(MPI_ABI_VERSION)
    /* The standard has neither, so a number means something only in the library that chose it. */
    return !is_library("Intel") ? MPI_DATATYPE_NULL : is_bf16 ? (MPI_Datatype)0x2f9 : (MPI_Datatype)0x2f8;
#elif defined(MPICH)
    if (!is_bf16)
        return 0x4c000246;
    if (is_library("Intel"))
        return 0x4c000247;
    /* An older MPICH does not check that a number lies within its table of datatypes. */
    return follows_standard(5, 0) ? 0x4c00024c : MPI_DATATYPE_NULL;
#elif defined(OPEN_MPI)
    MPI_Datatype handle = is_bf16 ? NULL : dlsym(RTLD_DEFAULT, "ompi_mpi_short_float");

    return handle ? handle : MPI_DATATYPE_NULL;
#else
    (void)is_bf16;
    return MPI_DATATYPE_NULL;
#endif
}

static bool is_named_half(const char *name, const cc_float_format *format)
{
    if (format == &cc_bf16)
        return cc_same_name(name, "MPIX_BFLOAT16") || cc_same_name(name, "MPIX_C_BF16");
    /* MVAPICH gives its f16 no name. Neither does MPICH 4.0, but that aborts when it reduces one. */
    if (!name[0])
        return is_library("MVAPICH") && follows_standard(4, 1);
    return cc_same_name(name, "MPIX_C_FLOAT16") || cc_same_name(name, "MPI_SHORT_FLOAT");
}

/* Only the error code counts: a wrong result is for the cases to find. A preload must not see these calls. */
static bool takes_predefined_ops(MPI_Datatype handle)
{
    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
    uint16_t left = 0, right = 0;

    for (size_t i = 0; i < CC_COUNT_OF(ops); i++)
        if (PMPI_Reduce_local(&left, &right, 1, handle, ops[i]) != MPI_SUCCESS)
            return false;
    return true;
}

/* Built without Fortran, Open MPI keeps the pairs of reals, but not their ops. */
static bool takes_location_ops(MPI_Datatype handle)
{
    double left[2] = {0}, right[2] = {0};

    return PMPI_Reduce_local(left, right, 1, handle, MPI_MAXLOC) == MPI_SUCCESS;
}

/* For a type that it was built without, Open MPI has a handle of size 0, and MPICH one with no name. */
static bool is_usable(MPI_Datatype handle, const cc_type *type)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int size = 0, length = 0;

    if (handle == MPI_DATATYPE_NULL || MPI_Type_size(handle, &size) != MPI_SUCCESS ||
        (size_t)size != type->size || MPI_Type_get_name(handle, name, &length) != MPI_SUCCESS)
        return false;
    if (type->is_fortran)
        return length > 0 && (type->group != CC_PAIR || takes_location_ops(handle));
    return is_named_half(name, type->format) && takes_predefined_ops(handle);
}

MPI_Datatype cc_mpi_optional_type(const cc_type *type)
{
    MPI_Errhandler before;

    if (!type->is_fortran && type->format != &cc_f16 && type->format != &cc_bf16)
        return MPI_DATATYPE_NULL;
    /* Since MPI 4, the errors of calls without a communicator are raised on this one. */
    MPI_Comm_get_errhandler(MPI_COMM_SELF, &before);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

    MPI_Datatype handle =
        type->is_fortran ? cc_mpi_fortran_type(type) : half_handle(type->format == &cc_bf16);
    if (!is_usable(handle, type))
        handle = MPI_DATATYPE_NULL;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, before);
    MPI_Errhandler_free(&before);
    return handle;
}
