/* The predefined types that are not standard C's. Releases differ in which of them they have, so they are
 * known by name, and not by a handle that the library might fail to export. */
#include "harness/watch/mpi/interceptor.h"

#include "support/memory.h"

/* Programs mix these with C's across languages, so each counts as the C type of its size, if there is one. */
// clang-format off
static const struct { const char *name, *like; int times; } foreign[] = {
    {"MPI_INTEGER", "int", 1}, {"MPI_2INTEGER", "int", 2}, {"MPI_CHARACTER", "char", 1},
    {"MPI_INTEGER1", "i8", 1}, {"MPI_INTEGER2", "i16", 1}, {"MPI_INTEGER4", "int", 1}, {"MPI_INTEGER8", "i64", 1},
    {"MPI_LOGICAL", "int", 1},
    {"MPI_LOGICAL1", "bool", 1}, {"MPI_LOGICAL2", "i16", 1}, {"MPI_LOGICAL4", "int", 1}, {"MPI_LOGICAL8", "i64", 1},
    {"MPI_REAL", "f32", 1}, {"MPI_2REAL", "f32", 2},
    {"MPI_DOUBLE_PRECISION", "f64", 1}, {"MPI_2DOUBLE_PRECISION", "f64", 2},
    {"MPI_REAL2", "f16", 1}, {"MPI_REAL4", "f32", 1}, {"MPI_REAL8", "f64", 1}, {"MPI_REAL16", "real16", 1},
    {"MPI_COMPLEX", "complex_f32", 1}, {"MPI_2COMPLEX", "complex_f32", 2},
    {"MPI_DOUBLE_COMPLEX", "complex_f64", 1}, {"MPI_2DOUBLE_COMPLEX", "complex_f64", 2},
    {"MPI_COMPLEX8", "complex_f32", 1}, {"MPI_COMPLEX16", "complex_f64", 1}, {"MPI_COMPLEX32", "complex32", 1},
    {"MPI_CXX_BOOL", "bool", 1}, {"MPI_CXX_FLOAT_COMPLEX", "complex_f32", 1},
    {"MPI_CXX_DOUBLE_COMPLEX", "complex_f64", 1}, {"MPI_CXX_LONG_DOUBLE_COMPLEX", "complex_long_double", 1},
    {"MPIX_C_FLOAT16", "f16", 1}, {"MPIX_BFLOAT16", "bf16", 1},
    {"MPI_SHORT_FLOAT", "f16", 1}, /* what Open MPI calls its MPIX_SHORT_FLOAT and MPIX_C_FLOAT16 */
};
// clang-format on

const cc_type *cc_foreign_type(MPI_Datatype type, int *times)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;

    PMPI_Type_get_name(type, name, &length);
#if defined MPICH && defined MPIX_C_FLOAT16
    if (type == MPIX_C_FLOAT16) /* a constant, which MPICH 4.0 gives no name */
        strcpy(name, "MPIX_C_FLOAT16");
#endif
    for (size_t i = 0; i < CC_COUNT_OF(foreign); i++) {
        if (strcmp(foreign[i].name, name) == 0) {
            *times = foreign[i].times;
            return cc_type_named(foreign[i].like);
        }
    }
    return NULL;
}
