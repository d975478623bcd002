#include "harness/standalone/mpi_types.h"

#include "harness/standalone/elements.h"
#include "support/memory.h"

#include <ctype.h>

static const char *constant(cc_source *source, const char *name)
{
    cc_text text = {0};

    cc_text_add(&text, "MPI_");
    for (; *name; name++)
        cc_text_add(&text, "%c", toupper((unsigned char)*name));
    return cc_keep_text(source, &text);
}

/* Open MPI has what the standard lacks in a header of its own. */
static void include_extensions(cc_source *source)
{
    cc_define(source,
              (cc_definition){CC_SECTION_MACROS, "", "#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif", NULL});
}

static bool is_emulated(const cc_program_call *call)
{
    return call->outline->job->capabilities->emulated_types & CC_MEMBER(cc_type_index(call->c->pattern.type));
}

/* `making` sets the type that '@' stands for. */
static const char *define_type(cc_source *source, const char *stem, const char *making)
{
    return cc_define(source,
                     (cc_definition){CC_SECTION_OBJECTS, cc_code(source, "%s_type", stem),
                                     cc_code(source, "MPI_Datatype @%s\nMPI_Type_commit(&@);", making),
                                     "MPI_Type_free(&@);"});
}

static const char *element_type(const cc_program_call *call)
{
    // clang-format off
    static const char *const spellings[][2] = {
        {"f32", "MPI_FLOAT"}, {"f64", "MPI_DOUBLE"}, {"bool", "MPI_C_BOOL"}, {"int_int", "MPI_2INT"},
        {"complex_f32", "MPI_C_FLOAT_COMPLEX"}, {"complex_f64", "MPI_C_DOUBLE_COMPLEX"},
        {"complex_long_double", "MPI_C_LONG_DOUBLE_COMPLEX"}, {"f16", "MPIX_C_FLOAT16"}, {"bf16", "MPIX_BFLOAT16"}};
    // clang-format on
    const cc_type *type = call->c->pattern.type;
    const char *name = type->label.name;
    cc_source *source = call->source;

    if (is_emulated(call))
        return define_type(source, name,
                           cc_code(source, ";\nMPI_Type_contiguous(1, MPI_UINT%zu_T, &@);", 8 * type->size));
    if (type->format == &cc_f16)
        include_extensions(source);
    for (size_t i = 0; i < CC_COUNT_OF(spellings); i++)
        if (strcmp(name, spellings[i][0]) == 0)
            return spellings[i][1];
    if (type->group == CC_INTEGER && isdigit((unsigned char)name[1]))
        return cc_code(source, "MPI_%sINT%zu_T", type->is_signed ? "" : "U", 8 * type->size);
    return constant(source, name);
}

static const char *indexed(cc_source *source, const cc_datatype *datatype, const char *element, size_t size)
{
    cc_text slots = {0};

    if (datatype->elements == 1 && !datatype->slots[0])
        return cc_code(source, ";\nMPI_Type_create_resized(%s, %td, %td, &@);", element,
                       datatype->lower_bound * (ptrdiff_t)size, datatype->extent * (ptrdiff_t)size);
    for (int i = 0; i < datatype->elements; i++)
        cc_text_add_item(&slots, ", ", "%d", datatype->slots[i]);
    return cc_code(source,
                   ";\nMPI_Type_create_indexed_block(%d, 1, (int[]){%s}, %s, &@);\n"
                   "MPI_Type_create_resized(@, %td, %td, &@);",
                   datatype->elements, cc_keep_text(source, &slots), element,
                   datatype->lower_bound * (ptrdiff_t)size, datatype->extent * (ptrdiff_t)size);
}

bool cc_has_far_bound(const cc_program_call *call)
{
    static const char far[] =
        "enum { FAR = 1 << 28 }; /* added to the lower bound, so that a library which ignores that faults */";

    if (!(call->outline->closeness & CC_WITH_FAR_BOUND))
        return false;
    cc_define(call->source, (cc_definition){CC_SECTION_TABLES, "", far, NULL});
    return true;
}

const char *cc_mpi_type_text(const cc_program_call *call, const cc_datatype *datatype)
{
    const char *element = element_type(call), *shape = cc_shape_name(datatype);
    const int run = datatype->elements / 2;
    cc_source *source = call->source;

    if (datatype == CC_PLAIN)
        return element;
    if (strcmp(shape, "contiguous") == 0)
        return define_type(
            source, shape,
            cc_code(source, ";\nMPI_Type_contiguous(%d, %s, &@);", datatype->elements, element));
    if (strcmp(shape, "vector") == 0)
        return define_type(
            source, shape,
            cc_code(source, ";\nMPI_Type_vector(2, %d, %d, %s, &@);", run, datatype->extent - run, element));

    const char *making = indexed(source, datatype, element, call->c->pattern.type->size);
    if (cc_has_far_bound(call))
        making =
            cc_code(source, "%s\nMPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){FAR}, @, &@);", making);
    return define_type(source, shape, making);
}

const char *cc_user_function(const cc_program_call *call, long long items)
{
    const cc_pattern *p = &call->c->pattern;
    const long long elements = items * p->datatypes->send->elements;
    cc_source *source = call->source;
    const char *type = cc_stored_type(source, p), *place = cc_place_of_element(source, p->datatypes->send);
    const bool is_dense = strcmp(place, "i") == 0;
    const char *left = cc_decoded(source, p, is_dense ? "left[i]" : "left[at]"),
               *right = is_dense ? "right[i]" : "right[at]";

    /* A signed sum that overflows would be undefined. */
    if (call->c->family == CC_OVERFLOW && !p->type->format)
        left = cc_code(source, "(unsigned long long)%s", left);

    const char *operands = cc_has_far_bound(call)
                               ? "*left = (void *)((char *)in + FAR), *right = (void *)((char *)inout + FAR)"
                               : "*left = in, *right = inout";
    const char *statement =
        cc_code(source, "%s = %s;", right,
                cc_encoded(source, p, cc_combined(source, p, left, cc_decoded(source, p, right))));
    return cc_define_function(
        source, "combine",
        cc_code(source,
                "static void @(void *in, void *inout, int *count, MPI_Datatype *type)\n{\n%s %s;\n"
                "(void)type;\nfor (long i = 0; i < *count%s; i++)%s\n}",
                type, operands, elements == 1 ? "" : cc_code(source, " * %lldL", elements),
                is_dense ? cc_code(source, "\n%s", statement)
                         : cc_code(source, " {\nconst long at = %s;\n%s\n}", place, statement)));
}

const char *cc_mpi_op_text(const cc_program_call *call, long long items)
{
    const cc_op *op = call->c->pattern.op;

    if (!op->user_defined && !is_emulated(call))
        return constant(call->source, op->label.name);

    const char *making = cc_code(call->source, "MPI_Op @;\nMPI_Op_create(%s, %d, &@);",
                                 cc_user_function(call, items), op->arithmetic != CC_COMPOSE);
    return cc_define(call->source, (cc_definition){CC_SECTION_OBJECTS, "op", making, "MPI_Op_free(&@);"});
}
