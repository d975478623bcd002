#include "scenarios/user_data.h"

#include "oracles/digest.h"
#include "oracles/hash.h"
#include "scenarios/case.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct cc_data_file {
    char *bytes;
    size_t length;
    const cc_type *type;
    cc_npy npy; /* made up for a raw file */
} data_file;

/* The caller frees it. */
static char *path_of(const char *pattern, int rank)
{
    static const char mark[] = "{rank}";
    cc_text path = {0};

    for (const char *next; (next = strstr(pattern, mark)); pattern = next + strlen(mark))
        cc_text_add(&path, "%.*s%d", (int)(next - pattern), pattern, rank);
    cc_text_add(&path, "%s", pattern);
    return path.bytes;
}

static cc_status map_open_file(data_file *file, int fd, cc_error *err)
{
    struct stat about;

    if (fstat(fd, &about) != 0)
        return cc_fail(err, CC_ERR_INPUT, "%s", strerror(errno));
    if (!S_ISREG(about.st_mode))
        return cc_fail(err, CC_ERR_INPUT, "it is no regular file");
    if (!about.st_size)
        return cc_fail(err, CC_ERR_INPUT, "it is empty");

    void *bytes = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return cc_fail(err, CC_ERR_SYSTEM, "%s", strerror(errno));
    *file = (data_file){.bytes = bytes, .length = (size_t)about.st_size};
    return CC_OK;
}

static cc_status map(data_file *file, const char *path, cc_error *err)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return cc_fail(err, CC_ERR_INPUT, "%s", strerror(errno));

    const cc_status status = map_open_file(file, fd, err);
    close(fd);
    return status;
}

/* NumPy has no bf16 or fp8. People save those as unsigned or signed integers, or as void. */
static cc_status settle_type(data_file *file, const cc_type *given, cc_error *err)
{
    const cc_npy *npy = &file->npy;
    char name[32];

    if (npy->kind == 'c')
        snprintf(name, sizeof name, "complex_f%zu", 4 * npy->item_bytes);
    else
        snprintf(name, sizeof name, "%c%zu", npy->kind, 8 * npy->item_bytes);

    const cc_type *own = npy->kind == 'V' ? NULL : cc_type_named(npy->kind == 'b' ? "bool" : name);
    const bool holds_bits = given && given->size == npy->item_bytes &&
                            (!own || (given->format && given->size <= 2 && !own->format));
    file->type = holds_bits ? given : own;
    if (!file->type)
        return cc_fail(err, CC_ERR_INPUT,
                       "its dtype %c%zu does not say which type it holds; give a --type of %zu byte%s",
                       npy->kind, npy->item_bytes, npy->item_bytes, cc_plural(npy->item_bytes));
    if (given && file->type != given)
        return cc_fail(err, CC_ERR_INPUT, "it holds %s, and --type says %s", file->type->label.name,
                       given->label.name);
    return CC_OK;
}

static cc_status describe(data_file *file, const char *path, const cc_type *given, cc_error *err)
{
    const char *dot = strrchr(path, '.');

    if (cc_is_npy(file->bytes, file->length)) {
        const cc_status status = cc_npy_read(file->bytes, file->length, &file->npy, err);

        if (status == CC_OK && !file->npy.elements)
            return cc_fail(err, CC_ERR_INPUT, "it has no element");
        return status == CC_OK ? settle_type(file, given, err) : status;
    }
    if (file->length >= 4 && memcmp(file->bytes, "PK\3\4", 4) == 0)
        return cc_fail(err, CC_ERR_INPUT,
                       "it is an archive, as .npz and .pt files are; save one array with numpy.save");
    if (dot && strcasecmp(dot, ".npy") == 0)
        return cc_fail(err, CC_ERR_INPUT, "it does not start as a NumPy file does");
    if (!given)
        return cc_fail(err, CC_ERR_INPUT, "it is no NumPy file; for raw elements, give --type");
    if (file->length % given->size)
        return cc_fail(err, CC_ERR_INPUT, "it is truncated: %zu bytes are no whole number of %s",
                       file->length, given->label.name);
    file->type = given;
    file->npy.elements = file->length / given->size;
    snprintf(file->npy.shape, sizeof file->npy.shape, "(%zu)", file->length / given->size);
    return CC_OK;
}

static cc_status add_file(cc_user_data *data, const char *path, const cc_type *given, cc_error *err)
{
    data_file *file = &data->files[data->count];
    cc_status status = map(file, path, err);

    if (status != CC_OK)
        return status;
    data->count++;
    if ((status = describe(file, path, given, err)) != CC_OK)
        return status;
    data->type = data->files->type;
    data->elements = data->files->npy.elements;
    if (file->type != data->type || strcmp(file->npy.shape, data->files->npy.shape) != 0)
        return cc_fail(err, CC_ERR_INPUT, "it holds %s of shape %s, and rank 0's file %s of shape %s",
                       file->type->label.name, file->npy.shape, data->type->label.name,
                       data->files->npy.shape);
    return CC_OK;
}

/* Up to the last that is there, so that a gap shows as a file that is missing. */
static int count_files(const char *pattern)
{
    int count = 1;

    for (int rank = 1; rank < CC_MOST_PROCESSES; rank++) {
        char *path = path_of(pattern, rank);

        count = access(path, F_OK) == 0 ? rank + 1 : count;
        free(path);
    }
    return count;
}

cc_status cc_user_data_open(cc_user_data *data, const json_t *about, cc_error *err)
{
    const char *pattern = cc_json_get_text(about, "pattern");
    const int wanted = (int)cc_json_get_integer(about, "np");
    cc_status status = CC_OK;

    if (!strstr(pattern, "{rank}"))
        return cc_fail(err, CC_ERR_INPUT, "%s needs {rank} in it, as in 'grad.rank{rank}.npy'", pattern);
    data->files = cc_alloc(CC_MOST_PROCESSES, sizeof *data->files);
    for (const int count = wanted ? wanted : count_files(pattern); status == CC_OK && data->count < count;) {
        char *path = path_of(pattern, data->count);

        if ((status = add_file(data, path, cc_type_named(cc_json_get_text(about, "type")), err)) != CC_OK)
            cc_fail_at(err, status, "%s", path);
        free(path);
    }
    return status;
}

void cc_user_data_close(cc_user_data *data)
{
    for (int i = 0; i < data->count; i++)
        munmap(data->files[i].bytes, data->files[i].length);
    free(data->files);
    *data = (cc_user_data){0};
}

uint64_t cc_user_data_digest(const cc_user_data *data)
{
    uint64_t digest = 0;

    for (const data_file *file = data->files; file < data->files + data->count; file++)
        digest = cc_mix(
            digest,
            cc_digest_bytes(file->bytes + file->npy.header_bytes, file->length - file->npy.header_bytes).low);
    return digest;
}

void cc_user_data_source(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    const cc_user_data *data = inputs->source_data;
    const data_file *file = &data->files[contributor % data->count];
    const size_t size = data->type->size;

    for (size_t done = 0, run; done < count; done += run) {
        const size_t at = (first + done) % data->elements;

        run = cc_min_size(count - done, data->elements - at);
        memcpy((char *)out + done * size, file->bytes + file->npy.header_bytes + at * size, run * size);
    }
    cc_type_clear_padding(data->type, out, count);
}
