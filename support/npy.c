#include "support/npy.h"

#include <stdio.h>
#include <stdlib.h>

static const char magic[] = "\x93NUMPY";

/* A file has the magic, a version, the length of the header (shorter in version 1), the header, and the data.
 */
enum { MAGIC_BYTES = sizeof magic - 1, VERSION_BYTES = 2, SHORT_LENGTH_BYTES = 2, LONG_LENGTH_BYTES = 4 };
enum { LONGEST_HEADER = 65536, LARGEST_ITEM = 32, WRITTEN_DATA_OFFSET = 128 };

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

static cc_status read_type(const char *descr, cc_npy *npy, cc_error *err)
{
    const int length = (int)strcspn(descr, "'\"");
    char *end = NULL;

    if (length >= 3 && strchr("<>|=", descr[0]) && strchr("fciubV", descr[1]))
        npy->item_bytes = strtoul(descr + 2, &end, 10);
    if (end != descr + length || !npy->item_bytes || npy->item_bytes > LARGEST_ITEM)
        return cc_fail(err, CC_ERR_INPUT,
                       "its dtype is no plain number; save it with astype('float32') or the like");
    if (descr[0] == '>' && npy->item_bytes > 1)
        return cc_fail(err, CC_ERR_INPUT, "it is big-endian; save it with astype('<%.*s')", length - 1,
                       descr + 1);
    npy->kind = descr[1];
    return CC_OK;
}

static cc_status read_shape(const char *header, cc_npy *npy, cc_error *err)
{
    const char *at = value_of(header, "shape");
    cc_text shape = {0};
    int long_axes = 0;
    bool sound = *at == '(';

    npy->elements = 1;
    for (at += sound; sound && *(at += strspn(at, ", L")) != ')';) {
        char *end;
        const unsigned long long extent = strtoull(at, &end, 10);

        sound = end != at && *at != '-' && !__builtin_mul_overflow(npy->elements, extent, &npy->elements);
        long_axes += extent > 1;
        cc_text_add_item(&shape, ", ", "%llu", extent);
        at = end;
    }
    snprintf(npy->shape, sizeof npy->shape, "(%.120s)%s", cc_text_string(&shape),
             long_axes > 1 && *value_of(header, "fortran_order") == 'T' ? " in Fortran order" : "");
    cc_text_free(&shape);
    return sound ? CC_OK : cc_fail(err, CC_ERR_INPUT, "its header has no valid shape");
}

cc_status cc_npy_read(const char *bytes, size_t length, cc_npy *npy, cc_error *err)
{
    const bool is_version_1 = length > MAGIC_BYTES && bytes[MAGIC_BYTES] == 1;
    const size_t size_bytes = is_version_1 ? SHORT_LENGTH_BYTES : LONG_LENGTH_BYTES,
                 start = MAGIC_BYTES + VERSION_BYTES + size_bytes;
    uint32_t header_length = 0;

    *npy = (cc_npy){0};
    if (length >= start)
        memcpy(&header_length, bytes + start - size_bytes, size_bytes);
    npy->header_bytes = start + header_length;
    if (npy->header_bytes > length || header_length > LONGEST_HEADER)
        return cc_fail(err, CC_ERR_INPUT, "its header is cut off or damaged");

    char *header = cc_format("%.*s", (int)header_length, bytes + start);
    cc_status status = read_type(value_of(header, "descr"), npy, err);
    if (status == CC_OK)
        status = read_shape(header, npy, err);
    free(header);

    const double needed = (double)npy->elements * (double)npy->item_bytes,
                 present = (double)(length - npy->header_bytes);
    if (status == CC_OK && needed != present)
        return cc_fail(err, CC_ERR_INPUT,
                       "it is %s: the shape %s needs %.0f bytes of data, and there are %.0f",
                       present < needed ? "truncated" : "longer than one array", npy->shape, needed, present);
    return status;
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
