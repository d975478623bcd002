#include "harness/backends/mpi/datatypes.h"

#include "harness/backends/mpi/handles.h"
#include "harness/backends/mpi/optional_types.h"
#include "oracles/fast/kernels.h"
#include "oracles/judge/fp_env.h"
#include "support/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_TYPES = 64, SCRATCH_ELEMENTS = 256 };

/* MPI gives a user function no context, so it finds the element type and the datatype here, by the handle. */
static MPI_Datatype datatypes[MOST_TYPES][CC_DATATYPE_COUNT];
static MPI_Op user_ops[2 * CC_ARITHMETIC_COUNT];
static cc_set emulated;

static struct {
    MPI_Datatype handle;
    const cc_type *type; /* NULL while there is none */
    const cc_datatype *datatype;
    size_t items;
} alias;

static bool is_emulated(const cc_type *type)
{
    return emulated & CC_MEMBER(cc_type_index(type));
}

static bool has_our_size(MPI_Datatype handle, const cc_type *type)
{
    MPI_Aint lower_bound = 0, extent = 0;

    return handle != MPI_DATATYPE_NULL && MPI_Type_get_extent(handle, &lower_bound, &extent) == MPI_SUCCESS &&
           (size_t)extent == type->size;
}

void cc_mpi_declare_types(cc_capabilities *capabilities)
{
    for (size_t i = 0; i < cc_types.count; i++) {
        const cc_type *type = cc_type_at(i);

        for (size_t datatype = 0; datatype < CC_DATATYPE_COUNT; datatype++)
            datatypes[i][datatype] = datatype ? MPI_DATATYPE_NULL : cc_mpi_predefined_type(type);
        if (datatypes[i][0] == MPI_DATATYPE_NULL)
            datatypes[i][0] = cc_mpi_optional_type(type);
        if (datatypes[i][0] == MPI_DATATYPE_NULL && type->group == CC_FLOAT && type->size < sizeof(float)) {
            MPI_Type_contiguous(1, type->size == 1 ? MPI_UINT8_T : MPI_UINT16_T, &datatypes[i][0]);
            MPI_Type_commit(&datatypes[i][0]);
            emulated |= CC_MEMBER(i);
        }
        if (has_our_size(datatypes[i][0], type))
            capabilities->types |= CC_MEMBER(i);
    }
    capabilities->emulated_types = emulated;
    for (size_t i = 0; i < cc_ops.count; i++)
        if (cc_op_at(i)->user_defined || cc_mpi_predefined_op(cc_op_at(i)->arithmetic) != MPI_OP_NULL)
            capabilities->ops |= CC_MEMBER(i);
    for (size_t i = 0; i < CC_COUNT_OF(user_ops); i++)
        user_ops[i] = MPI_OP_NULL;
}

/* Two equal runs of elements, from the item's address to its end. */
static bool is_vector(const cc_datatype *datatype)
{
    const int run = datatype->elements / 2;

    for (int slot = 0; slot < datatype->elements; slot++)
        if (datatype->slots[slot] != (slot < run ? slot : datatype->extent - datatype->elements + slot))
            return false;
    return run && datatype->elements == 2 * run && datatype->lower_bound == 0;
}

/* Through the constructor that a programmer would pick, since each has its own code in the library. */
static MPI_Datatype derive(MPI_Datatype element, const cc_type *type, const cc_datatype *datatype)
{
    const MPI_Aint size = (MPI_Aint)type->size;
    MPI_Datatype derived, slots;

    if (cc_datatype_is_dense(datatype) && datatype->lower_bound == 0) {
        MPI_Type_contiguous(datatype->elements, element, &derived);
    } else if (is_vector(datatype)) {
        MPI_Type_vector(2, datatype->elements / 2, datatype->extent - datatype->elements / 2, element,
                        &derived);
    } else {
        MPI_Type_create_indexed_block(datatype->elements, 1, datatype->slots, element, &slots);
        MPI_Type_create_resized(slots, datatype->lower_bound * size, datatype->extent * size, &derived);
        MPI_Type_free(&slots);
    }
    MPI_Type_commit(&derived);
    return derived;
}

MPI_Datatype cc_mpi_datatype(const cc_type *type, const cc_datatype *datatype)
{
    MPI_Datatype *row = datatypes[cc_type_index(type)], *handle = &row[datatype - cc_datatypes];

    if (*handle == MPI_DATATYPE_NULL)
        *handle = derive(row[0], type, datatype);
    return *handle;
}

void cc_mpi_set_alias(MPI_Datatype handle, const cc_type *type, const cc_datatype *datatype, size_t items)
{
    alias.handle = handle;
    alias.type = type;
    alias.datatype = datatype;
    alias.items = items;
}

void cc_mpi_clear_alias(void)
{
    alias.type = NULL;
}

static void combine_items(cc_arithmetic arithmetic, const cc_type *type, const cc_datatype *datatype,
                          const void *left, void *right, size_t elements)
{
    char lefts[SCRATCH_ELEMENTS * CC_LARGEST_ELEMENT], rights[SCRATCH_ELEMENTS * CC_LARGEST_ELEMENT];
    const cc_filter_kernels *kernels = cc_filter_kernels_for(cc_kernels_best());
    const fenv_t theirs = cc_fp_env_reset();

    for (size_t at = 0; at < elements; at += SCRATCH_ELEMENTS) {
        const size_t count = cc_min_size(SCRATCH_ELEMENTS, elements - at);
        void *results = (void *)cc_datatype_read(datatype, type, right, at, count, rights);

        kernels->combine(arithmetic, type, cc_datatype_read(datatype, type, left, at, count, lefts), results,
                         count);
        if (results == rights)
            cc_datatype_write(datatype, type, right, at, count, rights);
    }
    cc_fp_env_restore(&theirs);
}

static void combine(cc_arithmetic arithmetic, const void *left, void *right, int items, MPI_Datatype handle)
{
    if (alias.type && handle == alias.handle) {
        combine_items(arithmetic, alias.type, alias.datatype, left, right,
                      (size_t)items * alias.items * (size_t)alias.datatype->elements);
        return;
    }
    for (size_t type = 0; type < cc_types.count; type++) {
        for (size_t datatype = 0; datatype < CC_DATATYPE_COUNT; datatype++) {
            if (datatypes[type][datatype] == handle) {
                combine_items(arithmetic, cc_type_at(type), &cc_datatypes[datatype], left, right,
                              (size_t)items * (size_t)cc_datatypes[datatype].elements);
                return;
            }
        }
    }
    fputs("collcheck: the library gave a user op a datatype that was never passed to it\n", stderr);
    abort();
}

// NOLINTBEGIN(readability-non-const-parameter): MPI fixes the signature
static void user_sum(void *left, void *right, int *items, MPI_Datatype *handle)
{
    combine(CC_SUM, left, right, *items, *handle);
}

static void user_prod(void *left, void *right, int *items, MPI_Datatype *handle)
{
    combine(CC_PROD, left, right, *items, *handle);
}

static void user_min(void *left, void *right, int *items, MPI_Datatype *handle)
{
    combine(CC_MIN, left, right, *items, *handle);
}

static void user_max(void *left, void *right, int *items, MPI_Datatype *handle)
{
    combine(CC_MAX, left, right, *items, *handle);
}

static void user_compose(void *left, void *right, int *items, MPI_Datatype *handle)
{
    combine(CC_COMPOSE, left, right, *items, *handle);
}
// NOLINTEND(readability-non-const-parameter)

MPI_Op cc_mpi_new_user_op(const cc_op *op)
{
    static MPI_User_function *const functions[CC_ARITHMETIC_COUNT] = {[CC_SUM] = user_sum,
                                                                      [CC_PROD] = user_prod,
                                                                      [CC_MIN] = user_min,
                                                                      [CC_MAX] = user_max,
                                                                      [CC_COMPOSE] = user_compose};
    MPI_Op handle = MPI_OP_NULL;

    MPI_Op_create(functions[op->arithmetic], op->arithmetic != CC_COMPOSE, &handle);
    return handle;
}

MPI_Op cc_mpi_op(const cc_op *op, const cc_type *type, bool second_handle)
{
    MPI_Op *user_op = &user_ops[2 * op->arithmetic + second_handle];

    if (!op->user_defined && !is_emulated(type))
        return cc_mpi_predefined_op(op->arithmetic);
    if (*user_op == MPI_OP_NULL)
        *user_op = cc_mpi_new_user_op(op);
    return *user_op;
}

void cc_mpi_free_types(void)
{
    for (size_t type = 0; type < cc_types.count; type++)
        for (size_t datatype = !is_emulated(cc_type_at(type)); datatype < CC_DATATYPE_COUNT; datatype++)
            if (datatypes[type][datatype] != MPI_DATATYPE_NULL)
                MPI_Type_free(&datatypes[type][datatype]);
    for (size_t i = 0; i < CC_COUNT_OF(user_ops); i++)
        if (user_ops[i] != MPI_OP_NULL)
            MPI_Op_free(&user_ops[i]);
}
