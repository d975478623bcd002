#include "harness/standalone/mpi_constructors.h"

// clang-format off
#define BOUNDS \
    "MPI_Aint lower, extent;\n" \
    "\n" \
    "MPI_Type_get_extent(item, &lower, &extent);\n"

static const char row[] =
    "static MPI_Datatype @(int count, MPI_Datatype item)\n"
    "{\n"
    "MPI_Type_contiguous(count, item, &item);\n"
    "MPI_Type_commit(&item);\n"
    "return item;\n"
    "}";

static const char resized[] =
    "static MPI_Datatype @(MPI_Datatype item, MPI_Aint lower, MPI_Aint extent)\n"
    "{\n"
    "MPI_Type_create_resized(item, lower, extent, &item);\n"
    "MPI_Type_commit(&item);\n"
    "return item;\n"
    "}";

static const char row_of_halves[] =
    "/* A row of items, as two halves and perhaps one more. */\n"
    "static MPI_Datatype @(int count, MPI_Datatype item)\n"
    "{\n"
    BOUNDS
    "if (count < 2)\n"
    "return row(count, item);\n"
    "MPI_Type_create_struct(1 + count % 2, (int[]){2, 1}, (MPI_Aint[]){0, (count - 1) * extent}, "
        "(MPI_Datatype[]){@(count / 2, item), item}, &item);\n"
    "return resized(item, lower, count * extent);\n"
    "}";

static const char reversed_row[] =
    "/* A row of items, from the last to the first. */\n"
    "static MPI_Datatype @(int count, MPI_Datatype item)\n"
    "{\n"
    BOUNDS
    "MPI_Type_create_hvector(count, 1, -extent, item, &item);\n"
    "MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){(count - 1) * extent}, (MPI_Datatype[]){item}, &item);\n"
    "MPI_Type_create_resized(item, lower, count * extent, &item);\n"
    "MPI_Type_commit(&item);\n"
    "return item;\n"
    "}";

static const char descending[] =
    "/* Each item lies before the last. */\n"
    "static MPI_Datatype @(MPI_Datatype item)\n"
    "{\n"
    BOUNDS
    "MPI_Type_create_resized(item, lower, -extent, &item);\n"
    "MPI_Type_commit(&item);\n"
    "return item;\n"
    "}";

static const char at_address[] =
    "static MPI_Datatype @(void *buffer, MPI_Datatype item)\n"
    "{\n"
    "MPI_Aint address, lower, extent;\n"
    "\n"
    "MPI_Get_address(buffer, &address);\n"
    "MPI_Type_get_extent(item, &lower, &extent);\n"
    "MPI_Type_create_struct(1, (int[]){1}, &address, (MPI_Datatype[]){item}, &item);\n"
    "MPI_Type_create_resized(item, address + lower, extent, &item);\n"
    "MPI_Type_commit(&item);\n"
    "return item;\n"
    "}";

static const char nested[] =
    "/* The same item, among empty members and inside each constructor. The levels move it to and fro. */\n"
    "static MPI_Datatype @(int first, MPI_Datatype item)\n"
    "{\n"
    "MPI_Aint lower, extent, start, length;\n"
    "MPI_Datatype empty = row(0, item);\n"
    "int one[] = {1, 1}, three[] = {3};\n"
    "\n"
    "MPI_Type_get_extent(item, &lower, &extent);\n"
    "MPI_Type_get_true_extent(item, &start, &length);\n"
    "MPI_Type_create_struct(5, (int[]){0, 2, 1, 1, 0}, (MPI_Aint[]){start, start, 0, start + length, 0}, "
        "(MPI_Datatype[]){MPI_DOUBLE, empty, item, empty, item}, &item);\n"
    "item = resized(item, lower, extent);\n"
    "for (int level = first; level < first + 10; level++) {\n"
    "if (level % 10 == 0) MPI_Type_contiguous(1, item, &item);\n"
    "if (level % 10 == 1) MPI_Type_vector(1, 1, -2, item, &item);\n"
    "if (level % 10 == 2) MPI_Type_indexed(1, one, (int[]){-3}, item, &item);\n"
    "if (level % 10 == 3) MPI_Type_create_subarray(2, (int[]){2, 3}, one, (int[]){1, 2}, MPI_ORDER_C, item, &item);\n"
    "if (level % 10 == 4) MPI_Type_create_hvector(1, 1, 3 * extent, item, &item);\n"
    "if (level % 10 == 5) MPI_Type_create_hindexed(1, one, (MPI_Aint[]){-4 * extent}, item, &item);\n"
    "if (level % 10 == 6) MPI_Type_create_darray(3, 1, 1, three, (int[]){MPI_DISTRIBUTE_BLOCK}, "
        "(int[]){MPI_DISTRIBUTE_DFLT_DARG}, three, MPI_ORDER_FORTRAN, item, &item);\n"
    "if (level % 10 == 7) MPI_Type_dup(item, &item);\n"
    "if (level % 10 == 8) MPI_Type_create_indexed_block(1, 1, (int[]){2}, item, &item);\n"
    "if (level % 10 == 9) MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){-2 * extent}, item, &item);\n"
    "item = resized(item, 0, extent);\n"
    "}\n"
    "MPI_Type_create_struct(1, one, &extent, (MPI_Datatype[]){item}, &item);\n"
    "return resized(item, lower, extent);\n"
    "}";
// clang-format on

const char *cc_row_text(cc_source *source, const char *item, long long count)
{
    return cc_code(source, "%s(%lld, %s)", cc_define_function(source, "row", row), count, item);
}

const char *cc_row_of_halves_text(cc_source *source, const char *item, long long count)
{
    cc_define_function(source, "row", row);
    cc_define_function(source, "resized", resized);
    return cc_code(source, "%s(%lld, %s)", cc_define_function(source, "row_of_halves", row_of_halves), count,
                   item);
}

const char *cc_reversed_row_text(cc_source *source, const char *item, long long count)
{
    return cc_code(source, "%s(%lld, %s)", cc_define_function(source, "reversed_row", reversed_row), count,
                   item);
}

const char *cc_descending_text(cc_source *source, const char *item)
{
    return cc_code(source, "%s(%s)", cc_define_function(source, "descending", descending), item);
}

const char *cc_at_address_text(cc_source *source, const char *item, const char *address)
{
    return cc_code(source, "%s(%s, %s)", cc_define_function(source, "at_address", at_address), address, item);
}

const char *cc_nested_text(cc_source *source, const char *item, unsigned first)
{
    enum { LEVELS = 10 };

    cc_define_function(source, "row", row);
    cc_define_function(source, "resized", resized);
    return cc_code(source, "%s(%u, %s)", cc_define_function(source, "nested", nested), first % LEVELS, item);
}
