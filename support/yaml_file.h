/* support/yaml_file.h - the syntax of a YAML file, for document.h. Errors name the file and line.
 *
 * Limits: one document, at most 4 MiB, nested at most 32 deep. All functions are Local. */
#ifndef CC_SUPPORT_YAML_FILE_H
#define CC_SUPPORT_YAML_FILE_H

#include "support/error.h"

#include <yaml.h>

/* On success the caller ends with yaml_document_delete. */
cc_status cc_yaml_open(yaml_document_t *document, const char *path, cc_error *err);

#endif
