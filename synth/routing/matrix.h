/* synth/routing/matrix.h - the bytes of an alltoallv: a row for each sender, and a column for each receiver.
 *
 * Both functions are for a demand that has its members, and set its matrix, which the caller frees whatever
 * the status. Local. */
#ifndef CC_SYNTH_ROUTING_MATRIX_H
#define CC_SYNTH_ROUTING_MATRIX_H

#include "synth/routing/problem.h"

/* CSV or NumPy's format. */
cc_status cc_read_matrix_file(const char *path, const cc_topology *t, cc_demand *demand, cc_error *err);

/* A list of rows. */
void cc_read_matrix(cc_document *d, const json_t *rows, cc_demand *demand);

#endif
