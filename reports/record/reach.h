/* reports/record/reach.h - which lines and functions of instrumented code a run reached. Local.
 *
 * One that is added several times is reached if it ever was. */
#ifndef CC_REPORTS_RECORD_REACH_H
#define CC_REPORTS_RECORD_REACH_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts as {0}; ends with cc_reach_finish. */
typedef struct {
    json_t *libraries, *files; /* by path */
    struct cc_line_row *rows;
    size_t count, capacity;
} cc_line_set;

/* `obstacle` is NULL, or says why its lines are not known. */
void cc_reach_add_library(cc_line_set *reach, const char *path, const char *obstacle);

/* The number of a source file. */
uint32_t cc_reach_file(cc_line_set *reach, const char *path);

/* Adds a line; or, with a name, the function that is declared there. The name must last until the end. */
void cc_reach_add(cc_line_set *reach, uint32_t file, int line, const char *function, bool is_reached);

/* A new object, as docs/results.md describes it; NULL if no library was added. */
json_t *cc_reach_finish(cc_line_set *reach);

/* The same for two such objects together. Either may be NULL. */
json_t *cc_reach_of_both(const json_t *a, const json_t *b);

#endif
