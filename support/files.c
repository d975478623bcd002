#include "support/files.h"

#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_OPEN_FOLDERS = 16, LONGEST_ENTRY = 64 << 10 };

bool cc_is_folder(const char *path)
{
    struct stat about;

    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool cc_is_regular_file(const char *path)
{
    struct stat about;

    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

cc_status cc_make_folders(const char *path, cc_error *err)
{
    char *partial = cc_copy_string(path);
    size_t length = strlen(path);
    cc_status status = CC_OK;

    for (size_t end = 1; end <= length && status == CC_OK; end++) {
        if (path[end] && path[end] != '/')
            continue;
        partial[end] = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            status = cc_fail(err, CC_ERR_SYSTEM, "cannot make the folder %s: %s", partial, strerror(errno));
        partial[end] = path[end];
    }
    free(partial);
    return status;
}

// NOLINTNEXTLINE(readability-non-const-parameter): nftw fixes the signature
static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void cc_remove_tree(const char *path)
{
    nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool cc_write_all(int fd, const void *bytes, size_t length)
{
    for (const char *next = bytes; length;) {
        ssize_t written = write(fd, next, length);

        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        next += written;
        length -= (size_t)written;
    }
    return true;
}

ssize_t cc_read_line(FILE *file, char **line, size_t *capacity, size_t most)
{
    enum { PART = 2048 };
    size_t length = 0;

    while (!length || (*line)[length - 1] != '\n') {
        *line = cc_reserve(*line, capacity, length + PART, 1);

        /* The line may hold NULs, so its end is the last NUL in room that had none. */
        char *part = memset(*line + length, ' ', PART);
        if (!fgets(part, PART, file))
            break;
        length += (size_t)((char *)memrchr(part, '\0', PART) - part);
        if (length > most)
            return CC_LINE_TOO_LONG;
    }
    (*line)[length] = '\0';
    return (ssize_t)length;
}

FILE *cc_open_text(const char *path)
{
    static const unsigned char mark[] = {0xEF, 0xBB, 0xBF};
    FILE *file = fopen(path, "re");
    size_t seen = 0;
    int next = EOF;

    while (file && seen < sizeof mark && (next = getc(file)) == mark[seen])
        seen++;
    if (!file || seen == sizeof mark)
        return file;
    clearerr(file); /* the caller's first read meets the same end or error */
    /* Other characters start as the mark does. A pipe cannot be rewound, but glibc takes back any number. */
    ungetc(next, file);
    while (seen)
        ungetc(mark[--seen], file);
    return file;
}

bool cc_has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');

    return dot && strcasecmp(dot, suffix) == 0;
}

static char *trimmed(char *text)
{
    static const char blanks[] = " \t\n";

    text += strspn(text, blanks);
    for (size_t end = strlen(text); end && strchr(blanks, text[end - 1]);)
        text[--end] = '\0';
    return text;
}

static cc_status visit_lines(FILE *file, const char *path, cc_entry_visitor *visit, void *context,
                             cc_error *err)
{
    size_t capacity = 0, number = 0, entries = 0;
    cc_status status = CC_OK;
    char *line = NULL;

    for (ssize_t length; status == CC_OK && (length = cc_read_line(file, &line, &capacity, LONGEST_ENTRY));) {
        number++;
        if (length == CC_LINE_TOO_LONG)
            status = cc_fail(err, CC_ERR_INPUT, "the line is over 64 KiB");
        else if (strlen(line) != (size_t)length)
            status = cc_fail(err, CC_ERR_INPUT, "the line has a NUL byte, as UTF-16 does; " CC_SAVE_AS_UTF8);
        /* A carriage return ends an entry too. */
        for (char *rest = line; status == CC_OK && rest;) {
            const char *entry = trimmed(strsep(&rest, "\r"));

            if (*entry && *entry != '#') {
                status = visit(context, entry, err);
                entries++;
            }
        }
    }
    free(line);
    if (status != CC_OK)
        return cc_fail_at(err, status, "%s:%zu", path, number);
    if (ferror(file))
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    return entries ? CC_OK : cc_fail(err, CC_ERR_INPUT, "%s: the file lists nothing", path);
}

cc_status cc_read_list(const char *path, cc_entry_visitor *visit, void *context, cc_error *err)
{
    FILE *file = cc_open_text(path);

    if (!file)
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));

    cc_status status = visit_lines(file, path, visit, context, err);
    fclose(file);
    return status;
}

char *cc_pattern_under(const char *folder, const char *pattern)
{
    cc_text whole = {0};

    for (const char *letter = folder; *letter; letter++)
        cc_text_add(&whole, "%s%c", strchr("*?[{\\", *letter) ? "\\" : "", *letter);
    cc_text_add(&whole, "/%s", pattern);
    return whole.bytes;
}

char *cc_path_beside_program(const char *relative)
{
    char program[PATH_MAX] = "";

    if (!realpath("/proc/self/exe", program))
        return cc_copy_string(relative);

    char *path = cc_format("%s/%s", dirname(program), relative), *plain = realpath(path, NULL);
    if (!plain)
        return path;
    free(path);
    return plain;
}

/* A new file beside `path`. The caller frees `*draft`. */
static FILE *open_draft(const char *path, char **draft)
{
    for (int number = (int)getpid();; number++) {
        FILE *out = fopen(*draft = cc_format("%s.%d.part", path, number), "wxe");

        if (out || errno != EEXIST)
            return out;
        free(*draft);
    }
}

cc_status cc_replace_file(const char *path, void (*write)(const void *context, FILE *out),
                          const void *context, cc_error *err)
{
    struct stat about;
    /* A link, a pipe or a device is written to, not replaced. */
    const bool direct = lstat(path, &about) == 0 && !S_ISREG(about.st_mode);
    char *draft = NULL;
    FILE *out = direct ? fopen(path, "we") : open_draft(path, &draft);
    const bool is_drafted = out && !direct;
    bool written = out;

    if (out) {
        write(context, out);
        written = !ferror(out);
        written &= fclose(out) == 0;
    }
    written = written && (direct || rename(draft, path) == 0);

    const cc_status status =
        written ? CC_OK : cc_fail(err, CC_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    if (!written && is_drafted)
        unlink(draft);
    free(draft);
    return status;
}

bool cc_file_is_over(const char *path, double bytes)
{
    struct stat about;

    return stat(path, &about) == 0 && (double)about.st_size > bytes;
}
