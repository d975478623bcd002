/* support/yaml_file.h - a YAML file that a person typed, with errors that name the file and line.
 *
 * Limits: one document, at most 4 MiB, nested at most 32 deep. All functions are Local. */
#ifndef CC_SUPPORT_YAML_FILE_H
#define CC_SUPPORT_YAML_FILE_H

#include "support/error.h"
#include "support/names.h"

#include <yaml.h>

typedef struct {
    const char *path; /* borrowed */
    yaml_document_t document;
} cc_yaml_file;

/* On success the caller ends with cc_yaml_close. */
cc_status cc_yaml_open(cc_yaml_file *file, const char *path, cc_error *err);
void cc_yaml_close(cc_yaml_file *file);

/* NULL for a file with no content. */
yaml_node_t *cc_yaml_root(cc_yaml_file *file);

/* Puts "FILE:LINE: " before the message in `err`, and returns CC_ERR_INPUT. */
cc_status cc_yaml_blame(const cc_yaml_file *file, const yaml_node_t *node, cc_error *err);

/* Sets values[i] to the value of key i, or NULL. An unknown or repeated key is an error. */
cc_status cc_yaml_mapping(cc_yaml_file *file, const yaml_node_t *node, const cc_table *keys,
                          yaml_node_t **values, cc_error *err);

/* One value that is not empty. */
cc_status cc_yaml_scalar(const cc_yaml_file *file, const yaml_node_t *node, const char **text, cc_error *err);

/* A list's items. Anything else counts as a list of itself. */
size_t cc_yaml_item_count(const yaml_node_t *node);
yaml_node_t *cc_yaml_item(cc_yaml_file *file, yaml_node_t *node, size_t index);

#endif
