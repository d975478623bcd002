/* harness/supervisor/reproducer/reproducer.h - the files that explain a finding to a library's maintainers: a
 * program that needs nothing of collcheck, a draft bug report, and an entry for --known-defects. Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_REPRODUCER_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_REPRODUCER_H

#include "harness/supervisor/reproducer/finding.h"

/* Writes the files, and builds and runs the program where it can. Returns a new object with the fields for
 * the record, which also say if there is no program, and why. It never fails the run. */
json_t *cc_write_reproducer(const cc_finding_to_report *finding);

#endif
