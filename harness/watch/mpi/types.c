/* The signature of any datatype, worked out when it is first used, and kept as its attribute. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/backends/mpi/handles.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <stdlib.h>

enum { NAMED_PLACES = 256 };

static int key = MPI_KEYVAL_INVALID;

/* NULL unless the library has large counts. Only these can read a type that was made with them. */
static int (*get_envelope_c)(MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *, int *);
static int (*get_contents_c)(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int *, MPI_Aint *,
                             MPI_Count *, MPI_Datatype *);

static struct {
    MPI_Op handle;
    int row; /* of cc_ops */
} ops[CC_ARITHMETIC_COUNT];
static size_t op_count;
static struct {
    MPI_Datatype handle;
    cc_type_facts facts;
} named[NAMED_PLACES];

static size_t place_of(MPI_Datatype type)
{
    size_t place = cc_mix((uintptr_t)type, 0) % NAMED_PLACES;

    while (named[place].handle && named[place].handle != type)
        place = (place + 1) % NAMED_PLACES;
    return place;
}

static void measure(MPI_Datatype type, cc_type_facts *facts)
{
    MPI_Count lower_bound = 0, true_extent = 0;

    PMPI_Type_size_x(type, &facts->size);
    PMPI_Type_get_extent_x(type, &lower_bound, &facts->extent);
    PMPI_Type_get_true_extent_x(type, &facts->true_lower_bound, &true_extent);
    facts->gapless = facts->size == facts->extent && facts->size == true_extent;
    facts->dense = facts->predefined && facts->size == facts->extent;
}

static cc_type_facts facts_of_repeats(MPI_Datatype handle, const cc_type *type, int times)
{
    cc_type_facts facts = {.signature = cc_signature_repeat(cc_signature_of(type), (uint64_t)times),
                           .comparable = true,
                           .predefined = true,
                           .padded = type->format && type->format->value_size < type->scalar_size,
                           .named = times == 1 ? type : NULL};

    measure(handle, &facts);
    return facts;
}

static void add_named(MPI_Datatype handle, const cc_type *type)
{
    const size_t place = place_of(handle);

    if (handle == MPI_DATATYPE_NULL || named[place].handle)
        return;
    named[place].facts = facts_of_repeats(handle, type, 1);
    named[place].handle = handle;
}

/* False if we do not know it, or the library was built with another size for it. */
static bool know_foreign(MPI_Datatype handle, cc_type_facts *facts)
{
    int times = 0;
    const cc_type *like = cc_foreign_type(handle, &times);

    if (like)
        *facts = facts_of_repeats(handle, like, times);
    return like && (uint64_t)facts->size == facts->signature.bytes;
}

static int forget(MPI_Datatype type, int keyval, void *facts, void *state)
{
    (void)type, (void)keyval, (void)state;
    free(facts);
    return MPI_SUCCESS;
}

void cc_types_start(void *library)
{
    if (cc_look_up(library, "PMPI_Type_get_contents_c", &get_contents_c))
        cc_look_up(library, "PMPI_Type_get_envelope_c", &get_envelope_c);
    PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &key, NULL);
    for (size_t i = 0; i < cc_types.count; i++)
        add_named(cc_mpi_predefined_type(cc_type_at(i)), cc_type_at(i));
    for (size_t row = 0; row < cc_ops.count; row++) {
        MPI_Op handle =
            cc_op_at(row)->user_defined ? MPI_OP_NULL : cc_mpi_predefined_op(cc_op_at(row)->arithmetic);

        if (handle != MPI_OP_NULL && cc_op_row(handle) < 0) {
            ops[op_count].handle = handle;
            ops[op_count++].row = (int)row;
        }
    }
}

int cc_op_row(MPI_Op op)
{
    for (size_t i = 0; i < op_count; i++)
        if (ops[i].handle == op)
            return ops[i].row;
    return -1;
}

/* How a type was made. */
typedef struct {
    int combiner;
    MPI_Count part_count;
    MPI_Datatype *parts;
    int *integers;
    MPI_Count *large; /* NULL unless it was made with large counts */
} recipe;

static recipe recipe_of(MPI_Datatype type, bool whole)
{
    recipe r = {0};
    MPI_Count integers = 0, addresses = 0, large = 0, parts = 0;

    if (get_envelope_c) {
        get_envelope_c(type, &integers, &addresses, &large, &parts, &r.combiner);
    } else {
        int narrow[3] = {0};

        PMPI_Type_get_envelope(type, &narrow[0], &narrow[1], &narrow[2], &r.combiner);
        integers = narrow[0], addresses = narrow[1], parts = narrow[2];
    }
    r.part_count = parts;
    if (!whole || !parts)
        return r;

    MPI_Aint *places = cc_alloc((size_t)addresses + 1, sizeof *places);
    r.parts = cc_alloc((size_t)parts, sizeof(MPI_Datatype));
    r.integers = cc_alloc((size_t)integers + 1, sizeof *r.integers);
    r.large = large ? cc_alloc((size_t)large, sizeof *r.large) : NULL;
    if (get_envelope_c)
        get_contents_c(type, integers, addresses, large, parts, r.integers, places, r.large, r.parts);
    else
        PMPI_Type_get_contents(type, (int)integers, (int)addresses, (int)parts, r.integers, places, r.parts);
    free(places);
    return r;
}

/* Every constructor but the struct's repeats one type, so the sizes say how often. */
static MPI_Count repeats_of(const recipe *r, MPI_Count i, MPI_Count whole_size, MPI_Count part_size)
{
    if (r->combiner != MPI_COMBINER_STRUCT)
        return part_size ? whole_size / part_size : 0;
    return r->large ? r->large[1 + i] : r->integers[1 + i];
}

static void free_recipe(const recipe *r)
{
    for (MPI_Count i = 0; r->parts && i < r->part_count; i++) {
        const recipe of_part = recipe_of(r->parts[i], false);

        if (of_part.part_count || of_part.combiner == MPI_COMBINER_STRUCT)
            PMPI_Type_free(&r->parts[i]);
    }
    free(r->parts);
    free(r->integers);
    free(r->large);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the program nests its types
static cc_type_facts work_out(MPI_Datatype type)
{
    const size_t place = place_of(type);

    if (named[place].handle)
        return named[place].facts;

    const bool predefined = recipe_of(type, false).combiner == MPI_COMBINER_NAMED;
    cc_type_facts facts;
    if (predefined && know_foreign(type, &facts))
        return facts;

    const recipe r = recipe_of(type, true);
    facts = (cc_type_facts){.predefined = predefined};
    measure(type, &facts);
    facts.comparable = r.parts || !facts.size;
    for (MPI_Count i = 0; r.parts && i < r.part_count; i++) {
        const cc_type_facts part = work_out(r.parts[i]);
        const MPI_Count times = repeats_of(&r, i, facts.size, part.size);

        facts.comparable &= part.comparable;
        facts.padded |= part.padded;
        facts.signature =
            cc_signature_join(facts.signature, cc_signature_repeat(part.signature, (uint64_t)times));
        facts.dense = part.dense && (r.combiner == MPI_COMBINER_CONTIGUOUS || r.combiner == MPI_COMBINER_DUP);
    }
    free_recipe(&r);
    return facts;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the program nests its types
void cc_clear_padding(MPI_Datatype type, unsigned char *item)
{
    const cc_type_facts facts = work_out(type);
    const cc_type *plain = facts.padded ? facts.named : NULL;

    for (size_t i = 0; plain && i < cc_type_scalars(plain); i++)
        memset(item + i * plain->scalar_size + plain->format->value_size, 0,
               plain->scalar_size - plain->format->value_size);
    if (plain || !facts.padded)
        return;

    const recipe r = recipe_of(type, true);
    for (MPI_Count i = 0; r.parts && i < r.part_count; i++) {
        const MPI_Count size = work_out(r.parts[i]).size, times = repeats_of(&r, i, facts.size, size);

        if (times)
            cc_clear_padding(r.parts[i], item);
        for (MPI_Count k = 1; k < times; k++)
            memcpy(item + k * size, item, (size_t)size);
        item += times * size;
    }
    free_recipe(&r);
}

/* Kept out of line, so that a named type costs only its lookup. */
__attribute__((noinline)) static const cc_type_facts *facts_of_derived(MPI_Datatype type)
{
    static cc_mutex lock = CC_MUTEX_INITIALIZER;
    cc_type_facts *facts = NULL;
    int found = 0;

    cc_lock(&lock);
    PMPI_Type_get_attr(type, key, &facts, &found);
    if (!found) {
        facts = cc_alloc(1, sizeof *facts);
        *facts = work_out(type);
        PMPI_Type_set_attr(type, key, facts);
    }
    cc_unlock(&lock);
    return facts;
}

const cc_type_facts *cc_facts_of(MPI_Datatype type)
{
    const size_t place = place_of(type);

    return named[place].handle ? &named[place].facts : facts_of_derived(type);
}
