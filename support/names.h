/* support/names.h - tables of named things, for lookup, suggestions and listing. All functions are Local. */
#ifndef CC_SUPPORT_NAMES_H
#define CC_SUPPORT_NAMES_H

#include "support/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of every table row. */
typedef struct {
    const char *name;
    const char *help;
    const char *alias; /* other common spellings, with spaces between them; or NULL */
} cc_label;

typedef struct {
    const char *noun; /* "collective", for messages */
    const void *rows;
    size_t count, row_size;
} cc_table;

/* Bit i stands for row i of a table. */
typedef uint64_t cc_set;

#define CC_MEMBER(index) ((cc_set)1 << (index))
#define CC_EVERYTHING (~(cc_set)0)

#define CC_TABLE(noun, rows)                                            \
    {                                                                   \
        noun, rows, sizeof(rows) / sizeof((rows)[0]), sizeof((rows)[0]) \
    }

/* `index` is that of a row. */
const cc_label *cc_table_label(const cc_table *table, size_t index);

/* With commas between them; NULL for none. The caller frees it. */
char *cc_names_in(const cc_table *table, cc_set members);

/* Letter case, '-' and '_' do not count, so all_reduce and AllReduce are allreduce. */
bool cc_same_name(const char *a, const char *b);

/* The row's index, or -1. A leading "MPI_" does not count either, nor a module such as "torch.". */
int cc_table_index(const cc_table *table, const char *name);

/* A miss leaves `index` alone, and is an error that suggests the nearest name or lists them all. */
cc_status cc_table_find(const cc_table *table, const char *name, int *index, cc_error *err);

/* What follows a leading "MPI_" in any letter case; or the whole name. */
const char *cc_without_mpi_prefix(const char *name);

#endif
