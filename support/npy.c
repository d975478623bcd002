#include "support/npy.h"

#include <stdio.h>
#include <stdlib.h>

static const char magic[] = "\x93NUMPY";

/* A file has the magic, a version, the length of the header (shorter in version 1), the header, and the data.
 */
enum { MAGIC_BYTES = sizeof magic - 1, VERSION_BYTES = 2, SHORT_LENGTH_BYTES = 2, LONG_LENGTH_BYTES = 4 };
enum { LATEST_VERSION = 3, LONGEST_HEADER = 65536, LARGEST_ITEM = 32, WRITTEN_DATA_OFFSET = 128 };

bool cc_is_npy(const char *bytes, size_t length)
{
    return length >= MAGIC_BYTES && memcmp(bytes, magic, MAGIC_BYTES) == 0;
}

/* The header is a Python dictionary. Gives "" for a key that it lacks. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);

    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static cc_status read_type(const char *descr, cc_array *array, cc_error *err)
{
    const size_t length = strcspn(descr, "'\"");
    const char *kind = descr + (length && strchr("<>|=", *descr));
    char *end = NULL;
    const size_t size = *kind && strchr("fciubV", *kind) ? strtoul(kind + 1, &end, 10) : 0;

    if (end != descr + length || !size || size > LARGEST_ITEM || (*kind == 'c' && size % 2))
        return cc_fail(err, CC_ERR_INPUT,
                       "its dtype is no plain number; save it with astype('float32') or the like");
    array->kind = *kind;
    array->item_bytes = size;
    if (*descr == '>') /* also V2, which is how ml_dtypes writes bf16 */
        array->swapped_bytes = *kind == 'c' ? size / 2 : size;

    /* What a float of 16 bytes is depends on the machine that wrote it, and ml_dtypes writes one fp8 as f1.
     */
    const bool is_usual = size <= sizeof(double) && !(size & (size - 1));
    if (*kind == 'b' && size == 1)
        snprintf(array->type, sizeof array->type, "bool");
    else if (*kind == 'c' && (size == 2 * sizeof(float) || size == 2 * sizeof(double)))
        snprintf(array->type, sizeof array->type, "complex_f%zu", 4 * size);
    else if (is_usual && (*kind == 'i' || *kind == 'u' || (*kind == 'f' && size > 1)))
        snprintf(array->type, sizeof array->type, "%c%zu", *kind, 8 * size);
    else
        snprintf(array->type, sizeof array->type, "'%c%zu'", *kind, size);
    return CC_OK;
}

static cc_status read_shape(const char *header, cc_array *array, cc_error *err)
{
    const char *at = value_of(header, "shape");
    bool sound = *at == '(';

    for (at += sound; sound && *(at += strspn(at, ", L")) != ')';) {
        char *end;
        const unsigned long long extent = strtoull(at, &end, 10);

        sound = end != at && *at != '-' && cc_array_add_axis(array, extent);
        at = end;
    }
    array->is_fortran = *value_of(header, "fortran_order") == 'T';
    return sound
               ? CC_OK
               : cc_fail(err, CC_ERR_INPUT, "its header has no valid shape of at most %d axes", CC_MOST_AXES);
}

static cc_status check_length(const cc_array *array, size_t present, cc_error *err)
{
    const size_t needed = array->elements * array->item_bytes;

    if (needed == present)
        return CC_OK;

    char *shape = cc_array_shape(array);
    cc_fail(err, CC_ERR_INPUT, "it is %s: the shape %s needs %zu bytes of data, and there are %zu",
            present < needed ? "truncated" : "longer than one array", shape, needed, present);
    free(shape);
    return CC_ERR_INPUT;
}

cc_status cc_npy_read(const char *bytes, size_t length, cc_array *array, cc_error *err)
{
    const int version = length > MAGIC_BYTES ? (unsigned char)bytes[MAGIC_BYTES] : 1;
    const size_t size_bytes = version == 1 ? SHORT_LENGTH_BYTES : LONG_LENGTH_BYTES,
                 start = MAGIC_BYTES + VERSION_BYTES + size_bytes;
    uint32_t header_length = 0;

    if (version < 1 || version > LATEST_VERSION)
        return cc_fail(err, CC_ERR_INPUT, "it is in version %d of NumPy's format; collcheck reads 1 to %d",
                       version, LATEST_VERSION);
    if (length >= start)
        memcpy(&header_length, bytes + start - size_bytes, size_bytes);
    if (start + header_length > length)
        return cc_fail(err, CC_ERR_INPUT, "its header is cut off or damaged");
    if (header_length > LONGEST_HEADER)
        return cc_fail(err, CC_ERR_INPUT, "its header is over 64 KiB");
    *array = (cc_array){.data = bytes + start + header_length, .elements = 1};

    char *header = cc_format("%.*s", (int)header_length, bytes + start);
    cc_status status = read_type(value_of(header, "descr"), array, err);
    if (status == CC_OK)
        status = read_shape(header, array, err);
    free(header);
    return status == CC_OK ? check_length(array, length - start - header_length, err) : status;
}

void cc_npy_write_header(char kind, size_t item_bytes, uint64_t elements, cc_text *out)
{
    enum { LENGTH = WRITTEN_DATA_OFFSET - MAGIC_BYTES - VERSION_BYTES - SHORT_LENGTH_BYTES };
    char *header =
        cc_format("{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%llu,), }",
                  item_bytes == 1 || kind == 'V' ? '|' : '<', kind, item_bytes, (unsigned long long)elements);

    cc_text_append(out, magic, MAGIC_BYTES);
    cc_text_append(out, (const char[]){1, 0, LENGTH, 0}, VERSION_BYTES + SHORT_LENGTH_BYTES);
    cc_text_add(out, "%-*s\n", LENGTH - 1, header);
    free(header);
}
