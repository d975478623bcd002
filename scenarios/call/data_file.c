#include "scenarios/call/data_file.h"

#include "support/files.h"
#include "support/memory.h"
#include "support/npy.h"
#include "support/safetensors.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TEXT_SAMPLE = 4096 };

static cc_status map_open_file(cc_data_file *file, int fd, cc_error *err)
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
    *file = (cc_data_file){.bytes = bytes, .length = (size_t)about.st_size};
    return CC_OK;
}

static cc_status map(cc_data_file *file, const char *path, cc_error *err)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return cc_fail(err, CC_ERR_INPUT, "%s", strerror(errno));

    const cc_status status = map_open_file(file, fd, err);
    close(fd);
    return status;
}

/* Are the array's elements the bits of `given`? `own` is the type that the file names, or NULL. NumPy has no
 * bf16 or fp8, so people save those as integers or as void. */
static bool holds_bits_of(const cc_type *given, const cc_type *own, const cc_array *array)
{
    if (given->size != array->item_bytes)
        return false;
    /* NumPy's widest floats are C's long doubles. */
    if (given->format == &cc_f128 && LDBL_MANT_DIG != cc_f128.precision)
        return array->kind == 'V';
    if (own && given->is_fortran && given->format)
        return given->group == own->group && given->format == own->format;
    if (!own)
        return array->kind == 'V' || given->group == (array->kind == 'c' ? CC_COMPLEX : CC_FLOAT);
    return own->group == CC_INTEGER && (given->format ? given->size <= 2
                                                      : given->group & (CC_INTEGER | CC_ADDRESS | CC_BYTE) &&
                                                            given->is_signed == own->is_signed);
}

static cc_status settle_type(cc_data_file *file, const cc_type *given, cc_error *err)
{
    const cc_array *array = &file->array;
    const cc_type *own = cc_type_named(array->type);

    file->type = given && holds_bits_of(given, own, array) ? given : own;
    if (!file->type)
        return cc_fail(err, CC_ERR_INPUT,
                       "its dtype %s does not say which type it holds; give a --type of %zu byte%s",
                       array->type, array->item_bytes, cc_plural(array->item_bytes));
    if (given && file->type != given)
        return cc_fail(err, CC_ERR_INPUT, "it holds %s, and --type says %s", file->type->label.name,
                       given->label.name);
    return array->elements ? CC_OK : cc_fail(err, CC_ERR_INPUT, "it has no element");
}

/* Positive fp8 numbers can all be printable, so text must also have lines, or be a row of decimal numbers. */
static bool is_text(const cc_data_file *file)
{
    const size_t length = cc_min_size(file->length, TEXT_SAMPLE);
    bool has_lines = false, has_separator = false, is_decimal = true;

    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)file->bytes[i];

        if (!isprint(byte) && !isspace(byte))
            return false;
        has_lines |= byte == '\n';
        has_separator |= strchr(",; \t", byte) != NULL;
        is_decimal &= strchr("0123456789+-.eE,; \t[]", byte) != NULL;
    }
    return length > sizeof(double) && (has_lines || (has_separator && is_decimal));
}

/* What a file that is named as raw plainly is instead; or NULL. Random numbers match less than once in a
 * million files. */
static const char *other_format(const cc_data_file *file)
{
    static const struct {
        const char *magic, *format;
    } formats[] = {{"PK\3\4", "a zip archive, as .npz and .pt files are"},
                   {"\x80\x02\x8a\x0a", "a pickle of torch.save"},
                   {"\x89HDF", "HDF5"},
                   {"GGUF", "GGUF"},
                   {"PAR1", "Parquet"},
                   {"ARROW1", "Arrow"},
                   {"MATLAB", "a MAT-file"},
                   {"\x1f\x8b\x08", "compressed by gzip"},
                   {"\x28\xb5\x2f\xfd", "compressed by zstd"},
                   {"\xfd"
                    "7zXZ",
                    "compressed by xz"},
                   {"BZh9", "compressed by bzip2"},
                   {"\xef\xbb\xbf", "text"}};
    const char *bytes = file->bytes;

    for (size_t i = 0; i < CC_COUNT_OF(formats); i++)
        if (file->length >= strlen(formats[i].magic) && cc_starts_with(bytes, formats[i].magic))
            return formats[i].format;
    /* A pickle opens with its protocol, from 2 to 5, and ends with a full stop. */
    if (file->length > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5 &&
        bytes[file->length - 1] == '.')
        return "a pickle";
    return is_text(file) ? "text" : NULL;
}

static cc_status check_is_raw(const cc_data_file *file, const char *path, cc_error *err)
{
    static const char remedy[] =
        "save one array with numpy.save or as safetensors, or add #raw to the pattern "
        "if the file has only little-endian elements";
    const char *format = other_format(file);

    if (format)
        return cc_fail(err, CC_ERR_INPUT, "it is %s; %s", format, remedy);
    if (cc_has_suffix(path, ".npy"))
        return cc_fail(err, CC_ERR_INPUT, "it does not start as a NumPy file does");
    if (!cc_has_suffix(path, ".bin") && !cc_has_suffix(path, ".raw"))
        return cc_fail(err, CC_ERR_INPUT,
                       "it is neither NumPy nor safetensors, and is not named .bin or .raw; %s", remedy);
    return CC_OK;
}

static cc_status describe_raw(cc_data_file *file, const cc_type *given, cc_error *err)
{
    if (!given)
        return cc_fail(err, CC_ERR_INPUT, "for raw elements, give --type");
    if (file->length % given->size)
        return cc_fail(err, CC_ERR_INPUT, "it is truncated: %zu bytes are no whole number of %s",
                       file->length, given->label.name);
    file->type = given;
    file->array = (cc_array){.data = file->bytes, .item_bytes = given->size, .elements = 1};
    cc_array_add_axis(&file->array, file->length / given->size);
    return CC_OK;
}

/* `part` is what follows the '#', or NULL. A file with a header is read by it, whatever its name. */
static cc_status describe(cc_data_file *file, const char *path, const char *part, const cc_type *given,
                          cc_error *err)
{
    const bool is_npy = cc_is_npy(file->bytes, file->length);
    cc_status status;

    if (cc_is_safetensors(file->bytes, file->length) || (!is_npy && cc_has_suffix(path, ".safetensors")))
        status = cc_safetensors_read(file->bytes, file->length, part, &file->array, err);
    else if (part && strcmp(part, "raw") != 0)
        return cc_fail(err, CC_ERR_INPUT, "only a safetensors file has named tensors, and this is none");
    else if (is_npy)
        status = cc_npy_read(file->bytes, file->length, &file->array, err);
    else
        return part || check_is_raw(file, path, err) == CC_OK ? describe_raw(file, given, err) : CC_ERR_INPUT;
    return status == CC_OK ? settle_type(file, given, err) : status;
}

/* Both the path and the name of a tensor may have a '#' of their own. */
size_t cc_data_path_length(const char *word)
{
    if (access(word, F_OK) == 0)
        return strlen(word);
    for (const char *mark = word; (mark = strchr(mark, '#')); mark++) {
        char *path = cc_format("%.*s", (int)(mark - word), word);
        const bool found = cc_is_regular_file(path);

        free(path);
        if (found)
            return (size_t)(mark - word);
    }
    return 0;
}

cc_status cc_data_file_open(cc_data_file *file, const char *word, const cc_type *given, cc_error *err)
{
    const size_t found = cc_data_path_length(word), length = found ? found : strlen(word);
    char *path = cc_format("%.*s", (int)length, word);
    cc_status status = map(file, path, err);

    if (status == CC_OK)
        status = describe(file, path, word[length] ? word + length + 1 : NULL, given, err);
    free(path);
    return status;
}

void cc_data_file_close(cc_data_file *file)
{
    if (file->bytes)
        munmap(file->bytes, file->length);
}
