/* harness/standalone/mpi_constructors.h - the functions with which a program makes the types of an idiom.
 * They do what harness/backends/mpi/equivalent_types.h says, and commit the type.
 *
 * The arguments that are text are expressions, and so are the results. Local. */
#ifndef CC_HARNESS_STANDALONE_MPI_CONSTRUCTORS_H
#define CC_HARNESS_STANDALONE_MPI_CONSTRUCTORS_H

#include "harness/standalone/source.h"

const char *cc_row_text(cc_source *source, const char *item, long long count);
const char *cc_row_of_halves_text(cc_source *source, const char *item, long long count);
const char *cc_reversed_row_text(cc_source *source, const char *item, long long count);
const char *cc_descending_text(cc_source *source, const char *item);
const char *cc_at_address_text(cc_source *source, const char *item, const char *address);
const char *cc_nested_text(cc_source *source, const char *item, unsigned first);

#endif
