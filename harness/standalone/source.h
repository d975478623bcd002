/* harness/standalone/source.h - the text of a C program while it is being written.
 *
 * Lines are given without indentation, and may be long; layout.h sees to both. Every `const char *` that a
 * function of this folder returns lasts as long as the source. Local. */
#ifndef CC_HARNESS_STANDALONE_SOURCE_H
#define CC_HARNESS_STANDALONE_SOURCE_H

#include "support/text.h"

#include <jansson.h>

/* In the order of the file. */
typedef enum {
    CC_SECTION_MACROS,
    CC_SECTION_TABLES,
    CC_SECTION_FUNCTIONS,
    CC_SECTION_START,   /* of the library and its communicators */
    CC_SECTION_OBJECTS, /* buffers, types and ops */
    CC_SECTION_CALLS,
    CC_SECTION_FREEING, /* of the objects */
    CC_SECTION_END,     /* of what was started */
    CC_SECTION_COUNT
} cc_section;

typedef struct {
    int ranks;
    size_t unit; /* if not 0, the program has it as COUNT */
    cc_text sections[CC_SECTION_COUNT];
    json_t *headers; /* an array */
    json_t *kept, *defined, *names;
} cc_source;

/* The caller ends with cc_source_free. */
cc_source cc_source_new(int ranks);
void cc_source_free(cc_source *source);

const char *cc_code(cc_source *source, const char *format, ...) CC_PRINTF(2, 3);

/* Takes the text, and leaves it empty. */
const char *cc_keep_text(cc_source *source, cc_text *text);

/* Adds lines, unless they are "". */
void cc_put(cc_source *source, cc_section section, const char *format, ...) CC_PRINTF(3, 4);

void cc_include(cc_source *source, const char *header);

/* The stem, with a number if it is taken. */
const char *cc_new_name(cc_source *source, const char *stem);

/* In both texts, '@' stands for the name. */
typedef struct {
    cc_section section;
    const char *stem, *text;
    const char *freeing; /* NULL, or how an object ends, or what was started */
} cc_definition;

/* Returns the name. A definition that is there already is not added again. */
const char *cc_define(cc_source *source, cc_definition definition);
const char *cc_define_function(cc_source *source, const char *stem, const char *text);

/* The text, with `value` for each `word`; and with `name` for each '@'. */
const char *cc_replaced(cc_source *source, const char *text, const char *word, const char *value);
const char *cc_named(cc_source *source, const char *text, const char *name);

/* The expression, in parentheses if it is a conditional one. */
const char *cc_operand(cc_source *source, const char *expression);

/* Either term may be "0". */
const char *cc_plus(cc_source *source, const char *left, const char *right);

#endif
