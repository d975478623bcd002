/* support/document.h - a YAML or JSON file as one tree of Jansson values, with errors that name the line.
 *
 * After the first error every function does nothing, and gives 0, "" or NULL. All are Local. */
#ifndef CC_SUPPORT_DOCUMENT_H
#define CC_SUPPORT_DOCUMENT_H

#include "support/map.h"
#include "support/names.h"

#include <jansson.h>

typedef struct {
    const char *path; /* borrowed */
    json_t *root;
    cc_map lines, anchored; /* by a value's address */
    cc_status status;
    cc_error *err;
    json_t *kept; /* all that have a line, so that no other value gets their address */
} cc_document;

/* For files that people type: one document, of at most 4 MiB and nested at most 32 deep, also with its
 * aliases written out. Every scalar becomes a string. Keys at the top that start with "x-" or "." are left
 * out. The caller ends with cc_document_close. */
cc_document cc_document_open(const char *path, cc_error *err);

/* For large JSON that a program wrote. Only errors of syntax have a line. */
cc_document cc_document_open_json(const char *path, cc_error *err);

/* Returns the status. */
cc_status cc_document_close(cc_document *d);

/* From 1, or 0 if it is not known. */
uint32_t cc_document_line(cc_document *d, const json_t *value);

/* From now on, errors about `value` have the line of `source`. */
void cc_document_adopt(cc_document *d, json_t *value, const json_t *source);

void cc_document_refuse(cc_document *d, const json_t *where, const char *format, ...) CC_PRINTF(3, 4);

/* Takes on a status whose message is already in d->err. */
void cc_document_check(cc_document *d, const json_t *where, cc_status status);

/* The row of `keys` that a mapping's key names. An unknown key is an error. */
int cc_document_find_key(cc_document *d, const cc_table *keys, const char *key, const json_t *value);

/* Sets values[i] to the value of key i, in any spelling, or to NULL. An unknown or repeated key is an error.
 */
void cc_document_fields(cc_document *d, const json_t *mapping, const cc_table *keys, json_t **values);

/* Refuses anything but a mapping with only these keys, spelled so: at most 24, with spaces between them. */
void cc_document_keys(cc_document *d, const json_t *mapping, const char *keys);

/* A key that must be there. */
json_t *cc_document_need(cc_document *d, const json_t *mapping, const char *key);

/* These take NULL for a key that is absent. */
size_t cc_document_length(cc_document *d, const json_t *list);
const char *cc_document_text(cc_document *d, const json_t *scalar) __attribute__((returns_nonnull));
bool cc_document_truth(cc_document *d, const json_t *scalar, bool fallback);
int64_t cc_document_whole(cc_document *d, const json_t *scalar, int64_t least, int64_t most);
double cc_document_quantity(cc_document *d, const json_t *scalar,
                            cc_status (*parse)(const char *, double *, cc_error *));

#endif
