#include "harness/backends/mpi/handles.h"

#include "support/memory.h"

typedef struct {
    const char *name;
    MPI_Datatype handle;
} named_handle;

static MPI_Datatype handle_of(const cc_type *type, const named_handle *named, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cc_same_name(named[i].name, type->label.name))
            return named[i].handle;
    return MPI_DATATYPE_NULL;
}

MPI_Datatype cc_mpi_predefined_type(const cc_type *type)
{
    // clang-format off
    const named_handle named[] = {
        {"i8", MPI_INT8_T}, {"u8", MPI_UINT8_T}, {"i16", MPI_INT16_T}, {"u16", MPI_UINT16_T},
        {"i32", MPI_INT32_T}, {"u32", MPI_UINT32_T}, {"i64", MPI_INT64_T}, {"u64", MPI_UINT64_T},
        {"f32", MPI_FLOAT}, {"f64", MPI_DOUBLE}, {"long_double", MPI_LONG_DOUBLE},
        {"complex_f32", MPI_C_FLOAT_COMPLEX}, {"complex_f64", MPI_C_DOUBLE_COMPLEX},
        {"complex_long_double", MPI_C_LONG_DOUBLE_COMPLEX},
        {"signed_char", MPI_SIGNED_CHAR}, {"unsigned_char", MPI_UNSIGNED_CHAR},
        {"short", MPI_SHORT}, {"unsigned_short", MPI_UNSIGNED_SHORT},
        {"int", MPI_INT}, {"unsigned", MPI_UNSIGNED}, {"long", MPI_LONG}, {"unsigned_long", MPI_UNSIGNED_LONG},
        {"long_long", MPI_LONG_LONG}, {"unsigned_long_long", MPI_UNSIGNED_LONG_LONG},
        {"aint", MPI_AINT}, {"offset", MPI_OFFSET}, {"count", MPI_COUNT},
        {"bool", MPI_C_BOOL}, {"byte", MPI_BYTE}, {"char", MPI_CHAR}, {"wchar", MPI_WCHAR},
        {"float_int", MPI_FLOAT_INT}, {"double_int", MPI_DOUBLE_INT}, {"long_double_int", MPI_LONG_DOUBLE_INT},
        {"short_int", MPI_SHORT_INT}, {"int_int", MPI_2INT}, {"long_int", MPI_LONG_INT},
    };
    // clang-format on

    return handle_of(type, named, CC_COUNT_OF(named));
}

MPI_Datatype cc_mpi_fortran_type(const cc_type *type)
{
    // clang-format off
    const named_handle named[] = {
        {"integer", MPI_INTEGER}, {"real", MPI_REAL}, {"double_precision", MPI_DOUBLE_PRECISION},
        {"complex", MPI_COMPLEX}, {"logical", MPI_LOGICAL}, {"character", MPI_CHARACTER},
        {"2real", MPI_2REAL}, {"2double_precision", MPI_2DOUBLE_PRECISION}, {"2integer", MPI_2INTEGER},
#ifdef MPI_DOUBLE_COMPLEX
        {"double_complex", MPI_DOUBLE_COMPLEX},
#endif
#ifdef MPI_INTEGER1
        {"integer1", MPI_INTEGER1},
#endif
#ifdef MPI_INTEGER2
        {"integer2", MPI_INTEGER2},
#endif
#ifdef MPI_INTEGER4
        {"integer4", MPI_INTEGER4},
#endif
#ifdef MPI_INTEGER8
        {"integer8", MPI_INTEGER8},
#endif
#ifdef MPI_REAL4
        {"real4", MPI_REAL4},
#endif
#ifdef MPI_REAL8
        {"real8", MPI_REAL8},
#endif
#ifdef MPI_REAL16
        {"real16", MPI_REAL16},
#endif
#ifdef MPI_COMPLEX8
        {"complex8", MPI_COMPLEX8},
#endif
#ifdef MPI_COMPLEX16
        {"complex16", MPI_COMPLEX16},
#endif
#ifdef MPI_COMPLEX32
        {"complex32", MPI_COMPLEX32},
#endif
    };
    // clang-format on

    return handle_of(type, named, CC_COUNT_OF(named));
}

MPI_Op cc_mpi_predefined_op(cc_arithmetic arithmetic)
{
    // clang-format off
    const MPI_Op ops[CC_ARITHMETIC_COUNT] = {
        [CC_SUM] = MPI_SUM, [CC_PROD] = MPI_PROD, [CC_MIN] = MPI_MIN, [CC_MAX] = MPI_MAX,
        [CC_AVG] = MPI_OP_NULL, [CC_PREMUL_SUM] = MPI_OP_NULL, [CC_COMPOSE] = MPI_OP_NULL,
        [CC_LAND] = MPI_LAND, [CC_LOR] = MPI_LOR, [CC_LXOR] = MPI_LXOR,
        [CC_BAND] = MPI_BAND, [CC_BOR] = MPI_BOR, [CC_BXOR] = MPI_BXOR,
        [CC_MINLOC] = MPI_MINLOC, [CC_MAXLOC] = MPI_MAXLOC,
    };
    // clang-format on

    return ops[arithmetic];
}
