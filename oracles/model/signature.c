#include "oracles/model/signature.h"

#include "oracles/model/hash.h"

#include <inttypes.h>

#define PRIME ((UINT64_C(1) << 61) - 1)

static uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c)
{
    __extension__ const unsigned __int128 whole = (unsigned __int128)a * b + c;
    const uint64_t folded = ((uint64_t)whole & PRIME) + (uint64_t)(whole >> 61);

    return folded % PRIME;
}

static cc_signature of_basic_type(const cc_type *type)
{
    cc_signature signature = {.length = 1, .bytes = type->size, .element = (int64_t)cc_type_index(type)};

    for (size_t i = 0; i < 2; i++) {
        signature.hash[i] = 1 + cc_type_index(type);
        signature.growth[i] = cc_mix(0, i) % PRIME;
    }
    return signature;
}

static const cc_type *value_type_of(const cc_type *pair)
{
    if (pair->is_fortran)
        return cc_type_named(!pair->format             ? "integer"
                             : pair->format == &cc_f32 ? "real"
                                                       : "double_precision");
    if (pair->format)
        return cc_type_named(pair->format->name);
    return cc_type_named(pair->scalar_size == sizeof(short) ? "short"
                         : pair->scalar_size == sizeof(int) ? "int"
                                                            : "long");
}

cc_signature cc_signature_of(const cc_type *type)
{
    if (type->group != CC_PAIR)
        return of_basic_type(type);

    const cc_type *value = value_type_of(type);
    return cc_signature_join(of_basic_type(value),
                             of_basic_type(type->is_fortran ? value : cc_type_named("int")));
}

cc_signature cc_signature_join(cc_signature first, cc_signature second)
{
    if (!first.length || !second.length)
        return first.length ? first : second;
    for (size_t i = 0; i < 2; i++) {
        const uint64_t shift = second.growth[i] + 1;

        first.hash[i] = multiply_add(first.hash[i], shift, second.hash[i]);
        first.growth[i] = multiply_add(first.growth[i], shift, second.growth[i]);
    }
    first.length += second.length;
    first.bytes += second.bytes;
    first.element = first.element == second.element ? first.element : CC_MIXED_ELEMENTS;
    return first;
}

cc_signature cc_signature_repeat(cc_signature signature, uint64_t times)
{
    cc_signature whole = {0};

    for (; times; times /= 2) {
        if (times % 2)
            whole = cc_signature_join(whole, signature);
        signature = cc_signature_join(signature, signature);
    }
    return whole;
}

bool cc_same_signature(const cc_signature *a, const cc_signature *b)
{
    return a->length == b->length && a->hash[0] == b->hash[0] && a->hash[1] == b->hash[1];
}

void cc_signature_describe(const cc_signature *signature, cc_text *text)
{
    if (!signature->length)
        cc_text_add(text, "nothing");
    else if (signature->element != CC_MIXED_ELEMENTS)
        cc_text_add(text, "%" PRIu64 " x %s", signature->length,
                    cc_type_at((size_t)signature->element)->label.name);
    else
        cc_text_add(text, "%" PRIu64 " elements of mixed types (%" PRIu64 " bytes, signature %08" PRIx32 ")",
                    signature->length, signature->bytes, (uint32_t)signature->hash[0]);
}
