/* harness/backends/mpi/tunables.h - the library's control variables, through MPI_T. Local. */
#ifndef CC_HARNESS_BACKENDS_MPI_TUNABLES_H
#define CC_HARNESS_BACKENDS_MPI_TUNABLES_H

#include "scenarios/backend.h"

#include <jansson.h>

/* `fallback` if there is no such variable. For ints, enumerations and booleans. */
int cc_tunable_number(const char *name, int fallback);

/* "" if there is no such variable. The caller frees both. */
char *cc_tunable_text(const char *name);
char *cc_tunable_description(const char *name);

bool cc_tunable_exists(const char *name);

/* False if the library refused. */
bool cc_tunable_set(const char *name, int value);

/* A new object: the variables that by their names hold a size at which messages or collectives change their
 * ways, each with its bytes. It starts and ends MPI_T by itself. */
json_t *cc_tunable_thresholds(void);

typedef struct {
    char name[CC_NAME_SIZE];
    int value;
} cc_choice;

enum { CC_MOST_CHOICES = 32 };

/* The values of the variable's enumeration, if it has one. Returns how many. */
int cc_tunable_choices(const char *name, cc_choice choices[CC_MOST_CHOICES]);

#endif
