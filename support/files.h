/* support/files.h - folders and whole writes. All functions are Local. */
#ifndef CC_SUPPORT_FILES_H
#define CC_SUPPORT_FILES_H

#include "support/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

/* Makes `path` and any missing parents. */
cc_status cc_make_folders(const char *path, cc_error *err);

/* Removes `path` and all below it, without following links. */
void cc_remove_tree(const char *path);

/* False, with errno set, unless every byte was written. Safe in a signal handler. */
bool cc_write_all(int fd, const void *bytes, size_t length);

/* As getline, but gives CC_LINE_TOO_LONG past `most` bytes, and 0 at the end. */
enum { CC_LINE_TOO_LONG = -1 };
ssize_t cc_read_line(FILE *file, char **line, size_t *capacity, size_t most);

typedef cc_status cc_entry_visitor(void *context, const char *entry, cc_error *err);

/* Visits each line of a text file, trimmed, but for blank lines and those that start with '#'. An error
 * names the line. A file with no entry is an error too. */
cc_status cc_read_list(const char *path, cc_entry_visitor *visit, void *context, cc_error *err);

/* Writes a file through `write`, beside `path` first, so that a failure leaves any earlier one whole. */
cc_status cc_replace_file(const char *path, void (*write)(const void *context, FILE *out),
                          const void *context, cc_error *err);

bool cc_file_is_over(const char *path, double bytes);

/* The first ASCII character that is not blank, to tell XML from JSON; 0 if there is none, or no regular file.
 */
char cc_first_character(const char *path);

/* `relative`, taken from the folder of the running program. The caller frees it. */
char *cc_path_beside_program(const char *relative);

#endif
