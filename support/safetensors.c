#include "support/safetensors.h"

#include "support/json.h"
#include "support/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { LENGTH_BYTES = 8, LONGEST_HEADER = 100000000, MOST_LISTED = 20 };

static const struct {
    const char *dtype, *type;
    size_t bytes;
} dtypes[] = {{"F64", "f64", 8},      {"F32", "f32", 4},      {"F16", "f16", 2},         {"BF16", "bf16", 2},
              {"F8_E4M3", "e4m3", 1}, {"F8_E5M2", "e5m2", 1}, {"C64", "complex_f32", 8}, {"BOOL", "bool", 1},
              {"I64", "i64", 8},      {"I32", "i32", 4},      {"I16", "i16", 2},         {"I8", "i8", 1},
              {"U64", "u64", 8},      {"U32", "u32", 4},      {"U16", "u16", 2},         {"U8", "u8", 1}};

typedef struct {
    json_int_t begin, end;
    const char *name;
} span;

static uint64_t header_length(const char *bytes)
{
    uint64_t length;

    memcpy(&length, bytes, LENGTH_BYTES);
    return length;
}

bool cc_is_safetensors(const char *bytes, size_t length)
{
    if (length < LENGTH_BYTES + strlen("{}") || header_length(bytes) < strlen("{}") ||
        header_length(bytes) > LONGEST_HEADER || bytes[LENGTH_BYTES] != '{')
        return false;

    /* Raw 64-bit integers can start so too, but then a zero byte follows. */
    const size_t seen = cc_min_size(length - LENGTH_BYTES, cc_min_size(header_length(bytes), LENGTH_BYTES));
    return !memchr(bytes + LENGTH_BYTES, 0, seen) && strchr("\"} \t\r\n", bytes[LENGTH_BYTES + 1]);
}

static bool read_span(json_t *tensor, span *s)
{
    return json_unpack(json_object_get(tensor, "data_offsets"), "[II!]", &s->begin, &s->end) == 0 &&
           s->begin >= 0 && s->begin <= s->end;
}

static int by_offset(const void *left, const void *right)
{
    const span *a = left, *b = right;

    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

static cc_status check_offsets(json_t *tensors, size_t present, cc_error *err)
{
    span *spans = cc_alloc(json_object_size(tensors), sizeof *spans);
    size_t count = 0;
    json_int_t end = 0;
    const char *name, *bad = NULL;
    json_t *tensor;

    json_object_foreach (tensors, name, tensor) {
        spans[count].name = name;
        bad = read_span(tensor, &spans[count++]) ? bad : name;
    }
    qsort(spans, count, sizeof *spans, by_offset);
    for (size_t i = 0; !bad && i < count; end = spans[i++].end)
        bad = spans[i].begin == end ? NULL : spans[i].name;
    free(spans);
    if (bad)
        return cc_fail(
            err, CC_ERR_INPUT,
            "the data_offsets of '%.200s' are not [begin, end], with begin where the tensor before it ends",
            bad);
    if ((size_t)end != present)
        return cc_fail(
            err, CC_ERR_INPUT, "it is %s: its data_offsets need %lld bytes of data, and there are %zu",
            present < (size_t)end ? "truncated" : "longer than its tensors", (long long)end, present);
    return CC_OK;
}

static cc_status ask_for_name(json_t *tensors, const char *given, cc_error *err)
{
    const size_t count = json_object_size(tensors);
    cc_text names = {0};
    size_t listed = 0;
    const char *name;
    json_t *tensor;

    json_object_foreach (tensors, name, tensor)
        if (listed++ < MOST_LISTED)
            cc_text_add_item(&names, ", ", "%.80s", name);
    if (count > MOST_LISTED)
        cc_text_add(&names, " and %zu more", count - MOST_LISTED);
    if (!count)
        cc_fail(err, CC_ERR_INPUT, "it has no tensor");
    else if (given)
        cc_fail(err, CC_ERR_INPUT, "it has no tensor '%.200s'; choose from %s", given, names.bytes);
    else
        cc_fail(err, CC_ERR_INPUT, "it has %zu tensors; add #NAME to the pattern, with one of %s", count,
                names.bytes);
    cc_text_free(&names);
    return CC_ERR_INPUT;
}

static cc_status read_tensor(json_t *tensor, const char *data, cc_array *array, cc_error *err)
{
    const json_t *shape = json_object_get(tensor, "shape");
    size_t row = 0;
    span s = {0};

    while (row < CC_COUNT_OF(dtypes) && !cc_json_is(tensor, "dtype", dtypes[row].dtype))
        row++;
    if (row == CC_COUNT_OF(dtypes))
        return cc_fail(err, CC_ERR_INPUT,
                       "collcheck has no type for the dtype '%.40s'; convert it to F32 or the like",
                       cc_json_get_text(tensor, "dtype"));

    bool sound = json_is_array(shape) && read_span(tensor, &s);
    *array = (cc_array){.data = data + s.begin, .item_bytes = dtypes[row].bytes, .elements = 1};
    snprintf(array->type, sizeof array->type, "%s", dtypes[row].type);
    for (size_t i = 0; sound && i < json_array_size(shape); i++) {
        const json_t *extent = json_array_get(shape, i);

        sound = json_is_integer(extent) && json_integer_value(extent) >= 0 &&
                cc_array_add_axis(array, (uint64_t)json_integer_value(extent));
    }
    if (!sound)
        return cc_fail(err, CC_ERR_INPUT, "it has no valid shape of at most %d axes", CC_MOST_AXES);
    if (array->elements * array->item_bytes != (uint64_t)(s.end - s.begin))
        return cc_fail(err, CC_ERR_INPUT, "its shape needs %llu bytes, and its data_offsets give %lld",
                       (unsigned long long)array->elements * array->item_bytes, (long long)(s.end - s.begin));
    return CC_OK;
}

cc_status cc_safetensors_read(const char *bytes, size_t length, const char *name, cc_array *array,
                              cc_error *err)
{
    if (!cc_is_safetensors(bytes, length))
        return cc_fail(err, CC_ERR_INPUT,
                       "it does not start as a safetensors file does, with a header of at most 100 MB");

    const size_t start = LENGTH_BYTES + header_length(bytes);
    if (start > length)
        return cc_fail(err, CC_ERR_INPUT, "its header is cut off or damaged");

    json_error_t problem;
    json_t *tensors =
        json_loadb(bytes + LENGTH_BYTES, start - LENGTH_BYTES, JSON_REJECT_DUPLICATES, &problem);
    if (!tensors)
        return cc_fail(err, CC_ERR_INPUT, "its header is not valid JSON: %s", problem.text);
    json_object_del(tensors, "__metadata__");
    if (!name && json_object_size(tensors) == 1)
        name = json_object_iter_key(json_object_iter(tensors));

    json_t *tensor = name ? json_object_get(tensors, name) : NULL;
    cc_status status =
        tensor ? check_offsets(tensors, length - start, err) : ask_for_name(tensors, name, err);
    if (status == CC_OK && (status = read_tensor(tensor, bytes + start, array, err)) != CC_OK)
        cc_fail_at(err, status, "tensor '%.200s'", name);
    json_decref(tensors);
    return status;
}
